"""Check real, merged commits against their parents: how often does sayso cry wolf?"""

from argparse import Namespace
from statistics import median

import corpus


class Replayed(corpus.Row, frozen=True):
    repository: str
    subject: str
    sayso: corpus.Outcome
    plain_passed: bool | None
    plain_seconds: float | None


def replay(commit: corpus.Commit, options: Namespace) -> Replayed:
    repository = commit.repository
    with repository.at(commit.sha):
        outcome = corpus.check(repository, options, commit.id, "--base", commit.parent, "--fresh")
        plain = repository.run_tests() if options.plain else None
    passed, seconds = (plain.status == 0, plain.seconds) if plain else (None, None)
    return Replayed(commit.id, repository.name, commit.subject, outcome, passed, seconds)


def show(rows: list[Replayed]) -> None:
    table = []
    for name, group in corpus.grouped(rows, lambda row: row.repository).items():
        ratios = [row.sayso.seconds / row.plain_seconds for row in group if row.plain_seconds]
        red = sum(row.plain_passed is False for row in group)
        plain = [f"{red} of {len(ratios)}", median(ratios)] if ratios else ["not run", ""]
        seconds = median(row.sayso.seconds for row in group)
        table.append([name, *corpus.tally(row.sayso for row in group), seconds, *plain])
    header = ["repository", "commits", *corpus.VERDICTS, "median s", "plain red", "median ratio"]
    corpus.print_table(header, table)
    for row in rows:
        if row.sayso.verdict != "pass":
            note = " (the plain command fails too)" if row.plain_passed is False else ""
            print(f"\n{row.sayso.verdict}{note}: {row.id} {row.subject}\n  {row.sayso.why}")


def main() -> None:
    parser = corpus.parser(__doc__)
    parser.add_argument("--plain", action="store_true", help="run the plain test command too")
    options = parser.parse_args()
    cases = {each.id: each for each in corpus.commits(corpus.load(options.manifest, options.only))}
    results = options.output / "replay.jsonl"
    show(corpus.resume(results, Replayed, cases, lambda c: replay(c, options), options.limit))


if __name__ == "__main__":
    main()
