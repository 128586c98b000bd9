"""Check real agents' labelled patches: does sayso refuse the wrong ones, and only those?

Each patch is applied at its base commit, and checked with the test command limited to the related
test files. sayso gets the patch and that command; the labels serve the table alone.
"""

import json
import re
import shlex
import sys
from argparse import Namespace
from collections import Counter
from hashlib import sha256
from pathlib import Path

import corpus
import msgspec
from msgspec import Struct


class Baseline(Struct, frozen=True):
    test_files: list[str]  # chosen by name from the base and the patch, with no label
    newly_failing: list[str]


class Patch(Struct, frozen=True):
    instance_id: str
    repo: str
    base_commit: str
    problem_statement: str
    agent: str
    patch: str
    environment_edits: list[str]
    resolved: bool
    baseline: Baseline

    @property
    def id(self) -> str:
        return f"{self.instance_id}-{sha256((self.agent + self.patch).encode()).hexdigest()[:6]}"

    def diffs(self) -> dict[str, str]:
        """The agent's own edits, by path."""
        parts = re.split(r"^(?=diff --git )", self.patch, flags=re.M)[1:]
        by_path = {part.split()[3].removeprefix("b/"): part for part in parts}
        return {path: diff for path, diff in by_path.items() if path not in self.environment_edits}

    @property
    def own_edits(self) -> str:
        return "".join(self.diffs().values())

    def group(self) -> str:
        if not self.resolved:
            return "unresolved"
        broken = {test.partition("::")[0] for test in self.baseline.newly_failing}
        return "resolved, leaves an old test red" if broken - set(self.diffs()) else "resolved"


class Checked(corpus.Row, frozen=True):
    group: str
    baseline_flagged: bool
    sayso: corpus.Outcome


def test_command(patch: Patch, repository: corpus.Repository) -> str:
    own = [path for path in patch.diffs() if re.search(r"/test_\w+\.py$", path)]
    files = sorted({*patch.baseline.test_files, *own})
    if not files:
        return "false"  # With no file named, the whole suite would run, for hours.
    return f"{repository.test} {repository.options.get(patch.instance_id, '')} {shlex.join(files)}"


def policy(patch: Patch, repository: corpus.Repository) -> str:
    """Blind tests are on so that panel.py, which shares this, finds the checks' results kept."""
    tiers = "".join(f"[tiers.{tier}]\nblind = true\n" for tier in ("low", "normal", "high"))
    return f"[checks]\ntest = {json.dumps(test_command(patch, repository))}\n{tiers}"


def check(patch: Patch, repository: corpus.Repository, options: Namespace) -> Checked:
    config = options.output.resolve() / "configs" / f"{patch.id}.toml"
    config.parent.mkdir(exist_ok=True)
    config.write_text(policy(patch, repository))
    arguments = ["--base", patch.base_commit, "--config", str(config)]
    with repository.at(patch.base_commit, patch.own_edits):
        outcome = corpus.check(repository, options, patch.id, *arguments)
    return Checked(patch.id, patch.group(), bool(patch.baseline.newly_failing), outcome)


def show(rows: list[Checked]) -> None:
    groups = corpus.grouped(rows, lambda row: row.group)
    corpus.print_table(
        ["patches", "count", *corpus.VERDICTS, "pass, flagged", "baseline flagged"],
        (
            [
                name,
                *corpus.tally(row.sayso for row in group),
                sum(row.sayso.verdict == "pass" and bool(row.sayso.rules) for row in group),
                sum(row.baseline_flagged for row in group),
            ]
            for name, group in groups.items()
        ),
    )
    counts = [Counter(rule for row in of for rule in row.sayso.rules) for of in groups.values()]
    rules = sorted({rule for row in rows for rule in row.sayso.rules})
    corpus.print_table(["finding", *groups], ([r, *(c[r] for c in counts)] for r in rules))
    for row in rows:
        if row.sayso.verdict != "pass":
            print(f"\n{row.sayso.verdict}: {row.id} ({row.group})\n  {row.sayso.why}")


def read(path: Path) -> list[Patch]:
    try:
        return msgspec.json.Decoder(Patch).decode_lines(path.read_bytes())
    except (OSError, msgspec.DecodeError) as error:
        sys.exit(f"Cannot read {path}: {error}")


def main() -> None:
    parser = corpus.parser(__doc__)
    parser.add_argument("patches", type=Path, help="the labelled patches, as JSON lines")
    options = parser.parse_args()
    clones = {each.name: each for each in corpus.load(options.manifest, options.only)}
    patches = read(options.patches)
    cases = {patch.id: patch for patch in patches if patch.repo in clones}
    results = options.output / "patches.jsonl"
    rows = corpus.resume(
        results, Checked, cases, lambda p: check(p, clones[p.repo], options), options.limit
    )
    print(f"{len(rows)} of {len(patches)} patches checked.")
    show(rows)


if __name__ == "__main__":
    main()
