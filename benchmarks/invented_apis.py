"""Run the check for invented APIs over the latest commits of real repositories.

    python benchmarks/invented_apis.py [--commits N] [--plant] CLONE...

Each clone needs its environment (a virtual one, or node_modules); its files are only read. Every
finding on a merged commit is printed, to be read. With --plant, one name on one added line of each
commit is changed, at random, into one that does not exist.
"""

import argparse
import os
import random
import re
import statistics
from collections import Counter
from pathlib import Path

from sayso.checks import apis
from sayso.checks.apis.model import is_program
from sayso.checks.context import Context
from sayso.checks.options import Options
from sayso.config import Config
from sayso.git import Repository, between
from sayso.snapshot import Snapshots

SUFFIXES = (".py", ".ts", ".tsx")
PLANTS = {
    "module": r"^\s*(?:from [\w.]*\w(?= import)|import .* from ['\"][^'\"]*\w(?=['\"]))",
    "imported name": r"^\s*(?:from [\w.]+ import \w+|import \{ \w+)",
    "method": r"^[^#'\"`/*>]*\.\w+(?=\()",
    "keyword": r"^(?!\s*def )[^#'\"`/*>]*\w\((?:[^()'\"]*, )?\w+(?==[^=>])",
}


def changes(clone, limit):
    repository = Repository.find(Path(clone))
    log = [
        "log",
        "--first-parent",
        "--format=%T %P",
        f"-{limit}",
        "--",
        *(f"*{s}" for s in SUFFIXES),
    ]
    for tree, *parents in map(str.split, repository.text(*log).splitlines()):
        if parents:
            yield between(repository, repository.resolve(parents[0], "tree"), tree)


def planted(change):
    """The change with one invented name, and the kind of that name."""
    places = {}
    for file in (file for file in change.files if is_program(file.path, SUFFIXES)):
        for number, line in file.added():
            for kind, pattern in PLANTS.items():
                if match := re.match(pattern, line):
                    places.setdefault(kind, []).append((file, number, match.end()))
    if not places:
        return None, None
    chance = random.Random(change.head.id)
    kind = chance.choice(sorted(places))
    file, number, column = chance.choice(places[kind])
    lines = file.new_text.split("\n")
    lines[number - 1] = f"{lines[number - 1][:column]}_safely{lines[number - 1][column:]}"
    head = change.head.with_entries({file.path: change.head.store("\n".join(lines).encode())})
    return between(change.repository, change.base.id, head.id), (kind, lines[number - 1].strip())


def check(change):
    """The result, and the processor time that it took once the snapshot was there."""
    with Snapshots(change) as snapshots:
        snapshots.head()
        started = sum(os.times()[:4])
        found = apis.check(Context(change, Config(), Options(), snapshots))
        return found, sum(os.times()[:4]) - started


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("clones", nargs="+")
    parser.add_argument("--commits", type=int, default=20)
    parser.add_argument("--plant", action="store_true")
    options = parser.parse_args()
    for clone in options.clones:
        totals, seconds = Counter(), []
        for merged in changes(clone, options.commits):
            change, plant = planted(merged) if options.plant else (merged, None)
            if change is None:
                continue
            found, took = check(change)
            seconds.append(took)
            if plant:
                caught = [f.severity for f in found.findings if "_safely" in f.subject]
                totals[f"{plant[0]}: {max(caught, default='missed')}"] += 1
                if "blocking" not in caught:
                    print("  not blocked:", *plant)
                continue
            totals["checked" if found.checks else "not checked"] += 1
            totals.update({str(finding.severity) for finding in found.findings})
            for f in found.findings:
                print(f"  {change.head.id[:8]} {f.severity} {f.path}:{f.line} {f.message}")
            for entry in () if found.checks else found.not_checked:
                print(f"  {change.head.id[:8]} {entry.what}: {entry.why}")
        cost = f"median {statistics.median(seconds or [0]):.2f} s, most {max(seconds or [0]):.2f} s"
        print(Path(clone).name, dict(sorted(totals.items())), cost, flush=True)


if __name__ == "__main__":
    main()
