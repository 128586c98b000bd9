"""Run the secrets and stubs checks over the latest commits of real repositories.

    python benchmarks/static_checks.py [--commits N] REPOSITORY...

Prints every finding, to be read, and then the totals. The repositories are only read.
"""

import argparse
import statistics
import subprocess
import tempfile
import time
from collections import Counter
from pathlib import Path
from types import SimpleNamespace

from sayso.checks import secrets, stubs
from sayso.checks.kinds import FileKind, classify
from sayso.git import Repository, between


def changes(source, limit):
    with tempfile.TemporaryDirectory() as folder:
        subprocess.run(["git", "clone", "-q", "--shared", "-n", source, folder], check=True)
        repository = Repository.find(Path(folder))
        rows = repository.text("rev-list", "--first-parent", "--parents", f"-{limit}", "HEAD")
        for commit, *parents in map(str.split, rows.splitlines()):
            if parents:
                yield commit, between(repository, parents[0], commit)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("repositories", nargs="+")
    parser.add_argument("--commits", type=int, default=100)
    options = parser.parse_args()
    totals, seconds = Counter(), []
    for source in options.repositories:
        for commit, change in changes(source, options.commits):
            kinds = classify(change)
            readable = [f for f in change.files if f.new and kinds[f.path] is not FileKind.BINARY]
            said = []
            context = SimpleNamespace(
                change=change, kinds=kinds, readable=readable, progress=said.append
            )
            started = time.monotonic()
            found = secrets.check(context) + stubs.check(context)
            seconds.append(time.monotonic() - started)
            totals.update(["commits", *["started Kingfisher"] * len(said)])
            totals.update({f"{f.severity} {f.source}" for f in found.findings})
            for f in found.findings:
                print(source, commit[:8], f"{f.path}:{f.line}", f.rule, f.evidence, flush=True)
    print(dict(totals), f"median {statistics.median(seconds):.3f} s, most {max(seconds):.1f} s")


if __name__ == "__main__":
    main()
