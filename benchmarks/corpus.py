"""Prepared clones, the commits chosen from them, and how the benchmarks run sayso there.

A manifest is TOML, with one `[[repositories]]` table (see `Repository`) for each clone. The clones
are disposable: each case overwrites the working tree. `python corpus.py MANIFEST` counts commits.
"""

import argparse
import os
import re
import shlex
import subprocess
import sys
import time
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor, as_completed
from contextlib import contextmanager, suppress
from itertools import islice, zip_longest
from pathlib import Path
from typing import Literal, TypeVar

import msgspec
import psutil
from filelock import FileLock
from msgspec import Struct

CODE = re.compile(r"\.(py|[cm]?[jt]sx?|go|rs)$")
TEST = re.compile(r"(^|/)(tests?|testing|__tests__)/|(^|/)test_|_test\.go$|\.(te?st|spec)[.-]")
VERDICTS = ("pass", "fail", "needs-human", "unverified", "error")

Runner = Literal["pytest", "unittest", "vitest", "jest", "node", "go", "cargo"]


class Run(Struct, frozen=True):
    status: int | None  # None where it timed out
    seconds: float
    stdout: str
    stderr: str


class Clone(Struct, frozen=True, kw_only=True, forbid_unknown_fields=True):
    name: str  # owner/name
    path: str
    tip: str = "HEAD"
    env: dict[str, str] = {}  # $NAME is expanded
    wrap: tuple[str, ...] = ()  # goes before each command: to turn the network off, say
    prepare: str | None = None  # writes ignored files after each checkout

    def git(self, *arguments: str, stdin: str = "") -> str:
        command = ["git", "-C", self.path, "-c", "core.quotePath=false", *arguments]
        done = subprocess.run(command, input=stdin.encode(), stdout=subprocess.PIPE, check=True)
        return done.stdout.decode()

    def start(self, command: Sequence[str]) -> subprocess.Popen[str]:
        env = {name: os.path.expandvars(value) for name, value in self.env.items()}
        return subprocess.Popen(
            [*self.wrap, *command],
            cwd=self.path,
            env=os.environ | env,
            stdin=subprocess.DEVNULL,
            stdout=subprocess.PIPE,
            stderr=subprocess.PIPE,
            errors="replace",
        )

    def run(self, command: Sequence[str], timeout: float = 1800) -> Run:
        started = time.monotonic()
        with self.start(command) as process:
            try:
                stdout, stderr = process.communicate(timeout=timeout)
            except subprocess.TimeoutExpired:
                for member in process_tree(process.pid):
                    with suppress(psutil.NoSuchProcess):
                        member.kill()
                return Run(None, timeout, "", f"No result in {timeout:.0f} s.")
        return Run(process.returncode, round(time.monotonic() - started, 3), stdout, stderr)

    def reset(self, commit: str) -> None:
        self.git("checkout", "--quiet", "--force", "--detach", commit)
        self.git("clean", "--quiet", "--force", "-d")

    @contextmanager
    def at(self, commit: str, patch: str = "") -> Iterator[None]:
        """Hold the clone at `commit` plus `patch`. Benchmarks that share a clone take turns."""
        with FileLock(Path(self.path, ".git", "benchmark.lock")):
            try:
                self.reset(commit)
                if self.prepare:
                    subprocess.run(self.prepare, shell=True, cwd=self.path, check=True)
                if patch:
                    self.git("apply", "--whitespace=nowarn", stdin=patch)
                yield
            finally:
                self.reset(self.tip)


class Repository(Clone, frozen=True, kw_only=True):
    test: str  # the plain test command, for a shell
    runner: Runner
    count: int = 20  # how many of the newest commits that touch source or tests
    others: int = 2  # how many of the prose, CI or dependency commits among them
    latest: int | None = None  # in place of those two: the newest commits, whatever they touch
    options: dict[str, str] = {}  # further test options, by instance id, for patches.py

    def run_tests(self, timeout: float = 1800) -> Run:
        return self.run(["sh", "-c", self.test], timeout)


class Manifest(Struct, frozen=True, forbid_unknown_fields=True):
    repositories: list[Repository]


def process_tree(pid: int) -> list[psutil.Process]:
    root = psutil.Process(pid)
    return [root, *root.children(recursive=True)]


class Commit(Struct, frozen=True):
    repository: Repository
    sha: str
    subject: str
    paths: tuple[str, ...]

    @property
    def id(self) -> str:
        return f"{self.repository.name.replace('/', '+')}-{self.sha[:10]}"

    @property
    def parent(self) -> str:
        return f"{self.sha}~1"

    @property
    def touches_code(self) -> bool:
        return any(CODE.search(path) or TEST.search(path) for path in self.paths)


def history(repository: Repository) -> Iterator[Commit]:
    """First-parent commits, newest first, as far back as `latest` or `count` says."""
    log = ["log", "--first-parent", "--min-parents=1", "--name-only", "--format=%x00%H %s"]
    wanted = repository.latest or repository.count
    for entry in repository.git(*log, "-n", "1000", repository.tip).split("\0")[1:]:
        title, *paths = filter(None, entry.split("\n"))
        sha, _, subject = title.partition(" ")
        commit = Commit(repository, sha, subject, tuple(paths))
        yield commit
        wanted -= bool(repository.latest) or commit.touches_code
        if not wanted:
            return


def chosen(repository: Repository) -> list[Commit]:
    commits = [commit for commit in history(repository) if commit.paths]
    if repository.latest:
        return commits
    others = [commit for commit in commits if not commit.touches_code]
    return [commit for commit in commits if commit.touches_code] + others[: repository.others]


def commits(repositories: Iterable[Repository]) -> list[Commit]:
    """One from each repository in turn, so that a partial run covers them all."""
    return [commit for turn in zip_longest(*map(chosen, repositories)) for commit in turn if commit]


class Finding(Struct, frozen=True):
    source: str
    rule: str
    severity: str
    message: str


class Check(Struct, frozen=True):
    name: str
    verdict: str
    summary: str


class Cell(Struct, frozen=True):
    seconds: float


class Route(Struct, frozen=True):
    app: str
    status: str


class Report(Struct, frozen=True):
    """The part of sayso's JSON report that the benchmarks read."""

    verdict: str
    checks: tuple[Check, ...] = ()
    findings: tuple[Finding, ...] = ()
    cells: tuple[Cell, ...] = ()
    routes: tuple[Route, ...] = ()


class Outcome(Struct, frozen=True):
    verdict: str  # "error" where sayso gave no report
    why: str
    rules: tuple[str, ...]  # of all findings, advisory ones too
    seconds: float
    test_seconds: float


def check_command(options: argparse.Namespace, *arguments: str) -> list[str]:
    return [options.sayso, "check", "--json", *arguments, *shlex.split(options.extra)]


def outcome(run: Run, output: Path, name: str) -> Outcome:
    """Read a run of sayso, and keep all that it printed under `output`."""
    folder = output / "reports"
    folder.mkdir(parents=True, exist_ok=True)
    (folder / f"{name}.json").write_text(run.stdout)
    (folder / f"{name}.stderr").write_text(run.stderr)
    try:
        report = msgspec.json.decode(run.stdout, type=Report)
    except msgspec.DecodeError:
        last_line = run.stderr.strip().rpartition("\n")[2]
        return Outcome("error", f"exit {run.status}: {last_line}", (), run.seconds, 0)
    reasons = [f"{f.rule}: {f.message}" for f in report.findings if f.severity == "blocking"]
    reasons += [f"{c.name}: {c.summary}" for c in report.checks if c.verdict != "pass"]
    rules = tuple(sorted({f"{finding.source}/{finding.rule}" for finding in report.findings}))
    in_tests = sum(cell.seconds for cell in report.cells)
    return Outcome(report.verdict, next(iter(reasons), ""), rules, run.seconds, in_tests)


def check(
    repository: Repository, options: argparse.Namespace, name: str, *arguments: str
) -> Outcome:
    return outcome(repository.run(check_command(options, *arguments)), options.output, name)


class Row(Struct, frozen=True):
    id: str


R = TypeVar("R", bound=Row)
C = TypeVar("C")


def read_rows(path: Path, kind: type[R]) -> list[R]:
    return msgspec.json.Decoder(kind).decode_lines(path.read_bytes()) if path.exists() else []


def resume(
    path: Path,
    kind: type[R],
    cases: dict[str, C],
    measure: Callable[[C], R],
    limit: int | None,
    *,
    jobs: int = 1,
) -> list[R]:
    """Measure up to `limit` of the cases that `path` lacks, and return the rows of all so far."""
    path.parent.mkdir(parents=True, exist_ok=True)
    done = {row.id for row in read_rows(path, kind)}
    wanted = islice((case for name, case in cases.items() if name not in done), limit)
    pool = ThreadPoolExecutor(jobs)
    try:
        # Only this thread writes, so a case that Ctrl-C cut short leaves no row.
        for future in as_completed([pool.submit(measure, case) for case in wanted]):
            row = future.result()
            print(time.strftime("%X"), row.id, file=sys.stderr, flush=True)
            with path.open("ab") as file:
                file.write(msgspec.json.encode(row) + b"\n")
    finally:
        pool.shutdown(cancel_futures=True)
    return [row for row in read_rows(path, kind) if row.id in cases]


def parser(description: str | None, *, manifest: bool = True) -> argparse.ArgumentParser:
    result = argparse.ArgumentParser(
        description=description, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    if manifest:
        result.add_argument(
            "manifest", type=Path, help="the prepared clones, which get overwritten"
        )
        result.add_argument("--only", metavar="NAME", help="one repository, as name or owner/name")
    result.add_argument("output", type=Path, help="a folder for the results; a run resumes from it")
    result.add_argument("--limit", type=int, metavar="N", help="stop after N new cases")
    result.add_argument("--extra", default="", help="as in --extra=--deep; give it its own output")
    installed = Path(sys.executable).with_name("sayso")
    result.add_argument("--sayso", type=os.path.abspath, default=str(installed), metavar="PATH")
    return result


def load(manifest: Path, only: str | None = None) -> list[Repository]:
    try:
        listed = msgspec.toml.decode(manifest.read_bytes(), type=Manifest).repositories
    except (OSError, msgspec.DecodeError) as error:
        sys.exit(f"Cannot read {manifest}: {error}")
    wanted = [each for each in listed if only in (None, each.name, each.name.split("/")[-1])]
    return wanted or sys.exit(f"Choose --only from: {', '.join(each.name for each in listed)}")


def print_table(header: Sequence[str], rows: Iterable[Sequence[object]]) -> None:
    print()
    for row in (header, ["---"] * len(header), *rows):
        print("|", " | ".join(f"{x:.2f}" if isinstance(x, float) else str(x) for x in row), "|")


def tally(outcomes: Iterable[Outcome]) -> list[int]:
    """The total, then a count for each of `VERDICTS`."""
    counts = Counter(each.verdict for each in outcomes)
    return [counts.total(), *(counts[verdict] for verdict in VERDICTS)]


def grouped(rows: Sequence[R], key: Callable[[R], str]) -> dict[str, Sequence[R]]:
    groups = {name: [r for r in rows if key(r) == name] for name in sorted(set(map(key, rows)))}
    return {**groups, "all": rows} if rows else {}


def describe(repository: Repository) -> list[object]:
    seen, taken = list(history(repository)), chosen(repository)
    code = sum(commit.touches_code for commit in taken)
    counts = [code, len(taken) - code, len(seen) - len(taken)]
    return [repository.name, repository.runner, seen[0].sha[:10], *counts]


if __name__ == "__main__":
    arguments = argparse.ArgumentParser(description=__doc__)
    arguments.add_argument("manifest", type=Path)
    print_table(
        ["repository", "runner", "tip", "code commits", "other commits", "others passed over"],
        map(describe, load(arguments.parse_args().manifest)),
    )
