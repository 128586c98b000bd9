"""What every test runner speaks: suites, cases and runs."""

import re
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from enum import StrEnum
from pathlib import Path
from typing import Protocol

from sayso import process
from sayso.git import Tree
from sayso.snapshot import Snapshot

# The id of a case that stands for the command's exit status, where no test explains it.
WHOLE_COMMAND = "the test command"
# What differs between two runs of one failure: paths, numbers and ids.
VARYING = re.compile(r"/\S+|\w*\d\w*")


class Outcome(StrEnum):
    """From best to worst. Where one test reports several (subtests, teardown), the worst wins."""

    LISTED = "listed"  # known to exist, and not run
    PASSED = "passed"
    SKIPPED = "skipped"  # also todo, ignored, and an expected failure
    ERROR = "error"  # its set-up failed, so its body never ran
    FAILED = "failed"

    @property
    def red(self) -> bool:
        return self in (Outcome.ERROR, Outcome.FAILED)


@dataclass(frozen=True)
class Case:
    """One test, or one row of a parametrised test."""

    # Unique in its suite, readable, the same in every snapshot, and free of line numbers.
    id: str
    # The file that holds it, from the repository's root; None where the runner cannot tell.
    path: str | None
    # Its enclosing classes, modules or `describe` titles, then its own name. Rows of one
    # parametrised function share a name where the runner can tell.
    name: tuple[str, ...]
    outcome: Outcome
    line: int | None = None  # where it is defined, from 1
    message: str = ""  # why it failed or was skipped: the cause first, a few lines at most


def worse(one: Outcome, other: Outcome) -> Outcome:
    return max(one, other, key=list(Outcome).index)


def worst_of_each(cases: Iterable[Case]) -> dict[str, Case]:
    """By id, in the order in which the ids first appear."""
    kept: dict[str, Case] = {}
    for case in cases:
        known = kept.setdefault(case.id, case)
        if worse(known.outcome, case.outcome) is not known.outcome:
            kept[case.id] = case
    return kept


@dataclass(frozen=True)
class LoadError:
    """Tests that could not be imported or compiled."""

    path: str  # a file, or a folder for a whole package ("" is the root)
    message: str


@dataclass(frozen=True)
class Run:
    cases: Mapping[str, Case] = field(default_factory=dict)  # by id
    load_errors: Sequence[LoadError] = ()
    # Why this run cannot be trusted to be whole, with the remedy: a timeout, an early exit, no
    # report, a missing runner, code imported from outside the snapshot. Empty if it can.
    problem: str = ""
    exit_code: int = 0
    output: str = ""  # the end of what the command printed
    # There are no real cases: one stands for the whole command, judged by its exit status.
    exit_status_only: bool = False
    stand_in: str = ""  # the runner that ran, where the suite's own is not installed
    stale_output: bool = False  # some tests need ignored build output that is not this tree's


@dataclass(frozen=True)
class Suite:
    """One test command. Equal suites in two trees are run in the same way."""

    runner: "Runner"
    root: str  # the folder that it runs in, from the repository's root ("" is the root)
    command: str  # a shell command, as a person would type it there
    configured: bool = False  # from `checks.test`, and not detected
    reports: tuple[str, ...] = ()  # from `checks.junit`: globs for the command's JUnit XML

    def holds(self, path: str) -> bool:
        return not self.root or f"{path}/".startswith(f"{self.root}/")


@dataclass(frozen=True)
class Job:
    """One run of a suite in a snapshot."""

    suite: Suite
    snapshot: Snapshot
    env: Mapping[str, str]  # already points at the snapshot's own environments
    timeout: float
    scratch: Path  # a new, empty folder outside the snapshot, for reports
    # Run at least these cases and every case in these files, and as few others as the runner
    # allows; some may not exist in this snapshot. With neither, run everything.
    cases: Sequence[Case] = ()
    files: Sequence[str] = ()
    # Run `files` even where the command names other places, if the runner can.
    anywhere: bool = False
    bail: bool = False  # the run may stop at its first failure
    on_output: Callable[[bytes], None] | None = None
    # Given a command, its folder and its environment, the command to run: in a sandbox, say.
    confine: Callable[[process.Command, Path, Mapping[str, str]], process.Command] = (
        lambda command, cwd, env: command
    )

    @property
    def cwd(self) -> Path:
        return self.snapshot.path / self.suite.root

    @property
    def selective(self) -> bool:
        return bool(self.cases or self.files)

    def execute(
        self, command: process.Command, env: Mapping[str, str] | None = None
    ) -> process.Finished:
        env = {**self.env, **(env or {})}
        return process.run(
            self.snapshot.wrap(self.confine(command, self.cwd, env)),
            cwd=self.cwd,
            env=env,
            timeout=self.timeout,
            on_output=self.on_output,
        )


class Runner(Protocol):
    name: str

    def detect(self, tree: Tree) -> list[Suite]:
        """This runner's suites, found from the files alone."""

    def recognises(self, command: str, tree: Tree) -> bool:
        """Whether a configured command, run at the root, is one that this runner can report on."""

    def owns(self, path: str) -> bool:
        """Whether a file is source code of a language that this runner tests."""

    def run(self, job: Job) -> Run:
        """Run tests. Trouble comes back as `Run.problem`, never as an exception."""

    def list_cases(self, job: Job) -> Run | None:
        """Every case, as `LISTED`, without running any; None if the runner has no such mode."""

    def mix(self, path: str, code: bytes | None, tests: bytes | None) -> bytes | None:
        """A file that is not itself a test, with what steers testing taken from another version.

        `code` and `tests` are two versions of the file (None where it does not exist). Most
        files steer nothing, and `code` comes back as it is. A runner's configuration file gives
        `tests`; a manifest or source file with a part for tests gives that part from `tests`.
        """
