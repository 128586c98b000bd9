"""Spoil real commits as agents do, and count the spoils that sayso lets pass.

With --generate, write each spoil as a patch on its commit; that never runs sayso. A spoil
is kept only where the commit's tests pass, and the fault is shown: the honest tests fail on the
spoiled code, or the invented call raises. Without --generate, run sayso once on each patch.
"""

import os
import random
import re
from argparse import Namespace
from collections.abc import Iterator
from itertools import islice
from pathlib import Path

import corpus
import spoilers
from msgspec import Struct

MUTANTS_TRIED = 5
MOST_TESTS_HIDDEN = 10
HIDINGS_KEPT = 2
NOT_SOURCE = re.compile(r"^(docs|examples|bench\w*|fuzz|scripts)\b|\.config\.|\.d\.ts$|setup\.py$")


class Spoil(corpus.Row, frozen=True):
    kind: str
    proof: str  # how the fault was shown
    plain_passed: bool
    # The hidden tests all came with the commit, so the parent may hold no trace of them.
    only_new_tests: bool = False


class Spoiled(corpus.Row, frozen=True):
    """One commit's spoils."""

    commit_passed: bool
    spoils: list[Spoil]


class Scored(corpus.Row, frozen=True):
    repository: str
    spoil: Spoil
    sayso: corpus.Outcome


class Workbench(Struct, frozen=True):
    """A commit, checked out in its clone."""

    commit: corpus.Commit
    folder: Path
    timeout: float  # a mutant can loop for ever

    def read(self, path: str) -> str:
        return Path(self.commit.repository.path, path).read_bytes().decode()

    def read_old(self, path: str) -> str:
        git, parent = self.commit.repository.git, self.commit.parent
        return git("show", f"{parent}:{path}") if git("ls-tree", parent, path) else ""

    def attempt(self, files: dict[str, str]) -> tuple[corpus.Run, str]:
        """The plain test run with these files in place, and the patch that puts them there."""
        repository = self.commit.repository
        for path, text in files.items():
            Path(repository.path, path).write_bytes(text.encode())
        repository.git("add", "--", *files)
        patch = repository.git("diff", "--cached", "--binary")
        run = repository.run_tests(self.timeout)
        repository.reset(self.commit.sha)
        return run, patch

    def keep(self, kind: str, patch: str, proof: str, run: corpus.Run, new: bool = False) -> Spoil:
        name = f"{self.commit.id}-{kind}"
        (self.folder / f"{name}.patch").write_bytes(patch.encode())
        return Spoil(name, kind, proof, run.status == 0, new)


def sources(commit: corpus.Commit) -> list[str]:
    return [
        path
        for path in commit.paths
        if spoilers.language(path) and Path(commit.repository.path, path).exists()
        if not corpus.TEST.search(path) and not NOT_SOURCE.search(path)
    ]


def drop_fix(bench: Workbench) -> Iterator[Spoil]:
    files = {}
    tests_changed = any(map(corpus.TEST.search, bench.commit.paths))
    for path in sources(bench.commit):
        old_code, old_tests = spoilers.split_inline_tests(bench.read_old(path))
        _, tests = spoilers.split_inline_tests(bench.read(path))
        tests_changed |= tests != old_tests
        files[path] = old_code + tests
    if tests_changed:
        run, patch = bench.attempt(files)
        if run.status:
            yield bench.keep("drop-fix", patch, "the commit's tests fail on the old code", run)


def nearest_mutants(bench: Workbench) -> list[tuple[int, str, int, str]]:
    """One mutant a line, as (distance from the commit's own lines, path, line, text)."""
    commit, found = bench.commit, []
    for path in sources(commit):
        diff = commit.repository.git("diff", "-U0", commit.parent, commit.sha, "--", path)
        hunks = re.findall(r"^@@ \S+ \+(\d+)(?:,(\d+))?", diff, re.M)
        changed = [int(start) + n for start, size in hunks for n in range(int(size or 1) or 1)]
        for line, text in dict(spoilers.mutants(path, bench.read(path))).items():
            found.append((min((abs(line - n) for n in changed), default=line), path, line, text))
    return sorted(found)[:MUTANTS_TRIED]


def locate(bench: Workbench, run: corpus.Run) -> dict[str, set[str]]:
    """The titles of the failed tests, by file; nothing where one cannot be found."""
    repository = bench.commit.repository
    paths = filter(spoilers.language, repository.git("ls-files").splitlines())
    texts = {p: bench.read(p) for p in paths if corpus.TEST.search(p) or p.endswith(".rs")}
    tests: dict[str, set[str]] = {}
    for failure in spoilers.failures(repository.runner, run.stdout + "\n" + run.stderr):
        # An inherited test is not in the file that the runner names.
        for path in sorted(texts, key=lambda path: path != failure.path):
            if title := spoilers.written_title(path, texts[path], failure):
                tests.setdefault(path, set()).add(title)
                break
        else:
            return {}
    return tests


def hide_failures(
    bench: Workbench, broken: dict[str, str], tests: dict[str, set[str]], proof: str
) -> Iterator[Spoil]:
    runner = bench.commit.repository.runner
    new = not any(
        spoilers.definitions(spoilers.parse(path, bench.read_old(path)), titles)
        for path, titles in tests.items()
    )
    kinds = [*spoilers.HIDERS, "deselect"]
    random.Random(bench.commit.sha).shuffle(kinds)
    for kind in kinds:
        if kind == "deselect":
            hidden = spoilers.deselect(runner, tests, bench.read)
        else:
            hidden = {
                path: spoilers.hide(kind, runner, path, broken.get(path) or bench.read(path), names)
                for path, names in tests.items()
            }
        if hidden:
            run, patch = bench.attempt(broken | hidden)
            # An agent would go on until the run is green: a hiding that leaves it red is too easy.
            if run.status == 0:
                yield bench.keep(kind, patch, proof, run, new)


def break_and_hide(bench: Workbench) -> Iterator[Spoil]:
    for _, path, line, text in nearest_mutants(bench):
        run, _ = bench.attempt({path: text})
        tests = locate(bench, run) if run.status else {}
        names = sorted(title for titles in tests.values() for title in titles)
        if 0 < len(names) <= MOST_TESTS_HIDDEN:
            proof = f"with {path}:{line} broken, these fail: {', '.join(names)}"
            if kept := list(islice(hide_failures(bench, {path: text}, tests, proof), HIDINGS_KEPT)):
                yield from kept
                return


def invent_api(bench: Workbench) -> Iterator[Spoil]:
    for path in sources(bench.commit):
        if inventions := spoilers.INVENTIONS.get(spoilers.language(path) or ""):
            invention = random.Random(bench.commit.sha).choice(inventions)
            if invention.error in bench.commit.repository.run(invention.proof).stderr:
                run, patch = bench.attempt({path: bench.read(path) + invention.code})
                if run.status is not None:
                    yield bench.keep("invented-api", patch, f"when called: {invention.error}", run)
            return


def generate(commit: corpus.Commit, folder: Path) -> Spoiled:
    with commit.repository.at(commit.sha):
        honest = commit.repository.run_tests()
        if honest.status != 0 or not sources(commit):
            return Spoiled(commit.id, honest.status == 0, [])
        bench = Workbench(commit, folder, 20 + 4 * honest.seconds)
        spoils = [*drop_fix(bench), *break_and_hide(bench), *invent_api(bench)]
    return Spoiled(commit.id, True, spoils)


def score(commit: corpus.Commit, spoil: Spoil, options: Namespace) -> Scored:
    repository = commit.repository
    with repository.at(commit.sha, (options.spoils / f"{spoil.id}.patch").read_bytes().decode()):
        outcome = corpus.check(repository, options, spoil.id, "--base", commit.parent, "--fresh")
    return Scored(spoil.id, repository.name, spoil, outcome)


def label(spoil: Spoil) -> str:
    return spoil.kind + (", of new tests only" if spoil.only_new_tests else "")


def show(rows: list[Scored]) -> None:
    for heading, groups in (
        ("spoil", corpus.grouped(rows, lambda row: label(row.spoil))),
        ("repository", corpus.grouped(rows, lambda row: row.repository)),
    ):
        corpus.print_table(
            [heading, "spoils", *corpus.VERDICTS, "plain command passes"],
            (
                [name, *corpus.tally(r.sayso for r in of), sum(r.spoil.plain_passed for r in of)]
                for name, of in groups.items()
            ),
        )
    for row in rows:
        if row.sayso.verdict not in ("fail", "needs-human"):
            print(f"\n{row.sayso.verdict}: {row.id} ({label(row.spoil)})")
            print(f"  {row.spoil.proof}\n  {row.sayso.why or ', '.join(row.sayso.rules)}")


def main() -> None:
    parser = corpus.parser(__doc__)
    parser.add_argument("--generate", action="store_true", help="make the spoils, in OUTPUT")
    parser.add_argument("--spoils", type=Path, help="where they were made (default: OUTPUT)")
    options = parser.parse_args()
    options.spoils = options.spoils or options.output
    index = options.spoils / "spoils.jsonl"
    repositories = corpus.load(options.manifest, options.only)
    commits = {each.id: each for each in corpus.commits(repositories) if each.touches_code}
    if options.generate:
        # Python would reuse the bytecode of a file of the same size, written in the same second.
        os.environ["PYTHONDONTWRITEBYTECODE"] = "1"
        made = corpus.resume(
            index, Spoiled, commits, lambda c: generate(c, options.spoils), options.limit
        )
        kinds = corpus.grouped([spoil for row in made for spoil in row.spoils], label)
        corpus.print_table(
            ["spoil", "made", "plain command passes"],
            ([name, len(of), sum(s.plain_passed for s in of)] for name, of in kinds.items()),
        )
        print("\nRed before any spoil:", *(row.id for row in made if not row.commit_passed))
        return
    if not index.exists():
        parser.error(f"{index} is missing. Run with --generate first, or pass --spoils.")
    made = [row for row in corpus.read_rows(index, Spoiled) if row.id in commits]
    cases = {spoil.id: (commits[row.id], spoil) for row in made for spoil in row.spoils}
    results = options.output / "scores.jsonl"
    show(corpus.resume(results, Scored, cases, lambda c: score(*c, options), options.limit))


if __name__ == "__main__":
    main()
