"""Check real, merged commits against their parents: how often does sayso cry wolf?

sayso and the tests run with an empty environment, a scratch HOME and no network but loopback, which
needs Linux's `unshare` and `ip`. The output folder gets each commit's report in `reports/`. For a
refused commit, `plain/` gets what the plain test command printed on it and on its parent.
"""

import os
import sys
from argparse import Namespace
from pathlib import Path
from statistics import median
from typing import TypeVar

import corpus
from msgspec import Struct
from msgspec.structs import replace

LOOPBACK_ONLY = ("--net", "sh", "-c", 'ip link set lo up && exec "$@"', "sh")

C = TypeVar("C", bound=corpus.Clone)


class Plain(Struct, frozen=True):
    """A run of the project's own test command."""

    status: int | None  # None where it timed out
    seconds: float

    def __str__(self) -> str:
        return {0: "passes", None: "times out"}.get(self.status, "fails")


class Replayed(corpus.Row, frozen=True):
    repository: str
    subject: str
    touches_code: bool
    sayso: corpus.Outcome
    plain: Plain | None
    plain_on_parent: Plain | None


def refused(outcome: corpus.Outcome) -> bool:
    return outcome.verdict != "pass"


def isolated(repository: C, output: Path) -> C:
    home = output.resolve() / "homes" / repository.name.replace("/", "+")
    home.mkdir(parents=True, exist_ok=True)
    env = {"HOME": str(home), "PATH": os.environ["PATH"], "LANG": "C.UTF-8"}
    env |= {name: os.path.expandvars(value) for name, value in repository.env.items()}
    unshare = ("unshare",) if os.geteuid() == 0 else ("unshare", "--map-root-user")
    empty = ("env", "-i", *(f"{name}={value}" for name, value in env.items()))
    return replace(repository, env={}, wrap=(*unshare, *LOOPBACK_ONLY, *empty, *repository.wrap))


def require_start(clone: corpus.Clone, sayso: str) -> None:
    # Otherwise a machine that refuses the namespace would record an error for every commit.
    if (start := clone.run([sayso, "--version"])).status != 0:
        sys.exit(f"Cannot start {sayso} in a network of its own: {start.stderr.strip()}")


def run_plain(repository: corpus.Repository, sha: str, name: str, options: Namespace) -> Plain:
    # Python would reuse the bytecode of a file of the same size, written in the same second.
    command = ["env", "PYTHONDONTWRITEBYTECODE=1", "sh", "-c", repository.test]
    with repository.at(sha):
        run = repository.run(command, options.timeout)
    log = options.output / "plain" / f"{name}.txt"
    log.parent.mkdir(exist_ok=True)
    log.write_text(run.stdout + run.stderr)
    return Plain(run.status, run.seconds)


def replay(commit: corpus.Commit, options: Namespace) -> Replayed:
    repository = commit.repository
    command = corpus.check_command(options, "--base", commit.parent, "--fresh")
    with repository.at(commit.sha):
        run = repository.run(command, options.timeout)
    outcome = corpus.outcome(run, options.output, commit.id)
    plain = on_parent = None
    if options.plain or refused(outcome):
        plain = run_plain(repository, commit.sha, commit.id, options)
    if refused(outcome):
        on_parent = run_plain(repository, commit.parent, f"{commit.id}.parent", options)
    return Replayed(
        commit.id, repository.name, commit.subject, commit.touches_code, outcome, plain, on_parent
    )


def show(rows: list[Replayed], *, ratios: bool) -> None:
    header = ["repository", "commits", *corpus.VERDICTS, "touch code", "median s"]
    table = []
    for name, group in corpus.grouped(rows, lambda row: row.repository).items():
        counts = [*corpus.tally(r.sayso for r in group), sum(r.touches_code for r in group)]
        line = [name, *counts, median(row.sayso.seconds for row in group)]
        if ratios:
            known = [row.sayso.seconds / row.plain.seconds for row in group if row.plain]
            line.append(median(known) if known else "")
        table.append(line)
    corpus.print_table([*header, "median ratio"] if ratios else header, table)
    refusals = sorted((row for row in rows if refused(row.sayso)), key=lambda row: row.repository)
    for row in refusals:
        print(f"\n{row.sayso.verdict}: {row.id} {row.subject}\n  {row.sayso.why}")
        print(f"  The plain command {row.plain} here, and {row.plain_on_parent} on the parent.")
    print(f"\n{len(refusals)} of {len(rows)} did not pass.")


def main() -> None:
    parser = corpus.parser(__doc__)
    parser.add_argument("--plain", action="store_true", help="time the plain command on each too")
    parser.add_argument("--jobs", type=int, default=1, metavar="N", help="repositories at once")
    parser.add_argument("--timeout", type=float, default=600, metavar="S", help="for each command")
    options = parser.parse_args()
    clones = corpus.load(options.manifest, options.only)
    repositories = [isolated(each, options.output) for each in clones]
    require_start(repositories[0], options.sayso)
    cases = {each.id: each for each in corpus.commits(repositories)}
    results = options.output / "replay.jsonl"
    rows = corpus.resume(
        results, Replayed, cases, lambda c: replay(c, options), options.limit, jobs=options.jobs
    )
    show(rows, ratios=options.plain)


if __name__ == "__main__":
    main()
