"""What a test runner and an environment are, and what they take and give."""

import re
from collections.abc import Callable, Iterable, Mapping, Sequence
from contextlib import AbstractContextManager
from dataclasses import dataclass, field
from enum import StrEnum
from pathlib import Path
from typing import NamedTuple

from sayso import process
from sayso.git import Tree
from sayso.runners.coverage import MutantResult
from sayso.snapshot import Snapshot
from sayso.snapshot.moves import moved_command

# The id of a case that stands for the command's exit status, where no test explains it.
WHOLE_COMMAND = "the test command"
# What differs between two runs of one failure: paths, numbers and ids.
VARYING = re.compile(r"/\S+|\w*\d\w*")
_NOT_STARTED_BY_MAKE = re.compile(r"\*\*\* \[.*\] Error 12[67]\s*\Z")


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


def whole_command(code: int, output: str) -> Case:
    outcome = Outcome.FAILED if code else Outcome.PASSED
    message = f"exit status {code}\n{process.tail(output, 8)}" if code else ""
    return Case(WHOLE_COMMAND, None, (WHOLE_COMMAND,), outcome, message=message.strip())


def worse(one: Outcome, other: Outcome) -> Outcome:
    return max(one, other, key=list(Outcome).index)


def worst_of_each(cases: Iterable[Case]) -> dict[str, Case]:
    """By id, in the order in which the ids first appear."""
    worst: dict[str, Case] = {}
    for case in cases:
        known = worst.setdefault(case.id, case)
        if worse(known.outcome, case.outcome) is not known.outcome:
            worst[case.id] = case
    return worst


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

    @property
    def any_red(self) -> bool:
        """Whether a test failed, or a file of tests did not load."""
        return bool(self.load_errors) or any(case.outcome.red for case in self.cases.values())


def merged(runs: Sequence[Run]) -> Run:
    """One run, of the several commands that a job took."""
    return Run(
        worst_of_each(case for run in runs for case in run.cases.values()),
        list(dict.fromkeys(error for run in runs for error in run.load_errors)),
        next(filter(None, (run.problem for run in runs)), ""),
        next(filter(None, (run.exit_code for run in runs)), 0),
        "\n".join(run.output for run in runs),
    )


@dataclass(frozen=True)
class Suite:
    """One test command. Equal suites in two trees are run in the same way."""

    runner: "Runner"
    root: str  # the folder that it runs in, from the repository's root ("" is the root)
    command: str  # a shell command, as a person would type it there
    configured: bool = False  # from `checks.test`, and not detected
    reports: tuple[str, ...] = ()  # from `checks.junit`: globs for the command's JUnit XML

    def holds(self, path: str) -> bool:
        return within(path, self.root)

    def may_run(self, path: str) -> bool:
        """Whether its tests may run this source file, which need not be in its folder."""
        return self.runner.owns(path) or not self.runner.per_test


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
            self.snapshot.wrap(self.confine(moved_command(self.snapshot, command), self.cwd, env)),
            cwd=self.cwd,
            env=env,
            timeout=self.timeout,
            on_output=self.on_output,
        )

    def result(self, done: process.Finished, cases: Iterable[Case] = ()) -> Run:
        """The run of a command that reported these cases."""
        output = process.tail(done.output, 40)
        return Run(worst_of_each(cases), (), self.unfinished(done), done.code, output)

    def unfinished(self, done: process.Finished) -> str:
        """Why a command never started or never reached its end, with the remedy; mostly empty."""
        command = self.suite.command
        if done.timed_out:
            return self.timed_out(command)
        # make reports a recipe's missing program with its own status, 2.
        if done.code in (126, 127) or _NOT_STARTED_BY_MAKE.search(done.output[-500:]):
            return (
                f'"{command}" could not start ({process.tail(done.output, 2)}). '
                "Install what it needs, or set checks.test."
            )
        if done.code in (-9, 128 + 9):
            return f'"{command}" was killed, perhaps because memory ran out. Run it again.'
        return ""

    def timed_out(self, command: str, where: str = "") -> str:
        return (
            f'"{command}" timed out after {self.timeout:g} s{where}. '
            "Look for a test that hangs, or raise checks.timeout in sayso.toml."
        )


@dataclass(frozen=True)
class Swap:
    """A mutant that lies in the body of one function."""

    path: str
    old: range  # the lines to replace, from 1
    lines: Sequence[str]
    within: int  # a line of that function
    cases: Sequence[Case]  # to run in this order, up to the first failure
    is_local: bool  # all that it does is done while a test runs, in that test's process


@dataclass(frozen=True)
class SwapJob:
    """Many mutants for one suite."""

    swaps: Sequence[Swap]
    tree: Tree  # the head
    head: Run  # the suite's run on it
    head_seconds: float
    case_seconds: Mapping[str, float]
    deadline: float
    thorough: bool  # every failure must be shown to come and go with its mutant
    open_job: Callable[[], AbstractContextManager[Job]]  # in the head's snapshot
    run_files: Callable[[Tree, Sequence[str]], Run]


class DeepAdapter:
    """What `--deep` can do for one language beyond undoing hunks. Each part is optional."""

    language: str  # as `sayso.syntax` names it
    takes_files = True  # to be given every test file is as good as to be given none

    def loadable(self, path: str, text: str) -> str:
        """A mutated file, in a form that the tests' compiler does not refuse."""
        return text

    def try_swaps(self, job: SwapJob) -> dict[int, MutantResult]:
        """By each swap's place in the job. One without a result gets a run of its own."""
        return {}


class Version(NamedTuple):
    kind: str  # "interpreter" or "toolchain"
    text: str


class Runner:
    """A test tool. A new one needs `name`, `suffixes`, `detect`, `recognises` and `run`."""

    name: str
    suffixes: tuple[str, ...] = ()  # of the source files that it tests
    # It names each test and its outcome. Otherwise the command is opaque: it may test any language.
    per_test = True
    can_select = True  # it runs little more than the `cases` and `files` of a job
    lone_call = False  # it recognises its tool only where the command holds nothing else
    version_command: tuple[str, ...] = ()  # prints the version that `sayso doctor` shows
    deep: DeepAdapter | None = None  # without one, each mutant takes a run of its own

    def detect(self, tree: Tree) -> list[Suite]:
        """This runner's suites, found from the files alone."""
        raise NotImplementedError

    def recognises(self, command: str, tree: Tree) -> bool:
        """Whether a configured command, run at the root, is one that this runner can report on."""
        raise NotImplementedError

    def run(self, job: Job) -> Run:
        """Run tests. Trouble comes back as `Run.problem`, never as an exception."""
        raise NotImplementedError

    def owns(self, path: str) -> bool:
        """Whether a file is source code of a language that this runner tests."""
        return path.endswith(self.suffixes)

    def list_cases(self, job: Job) -> Run | None:
        """Every case, as `LISTED`, without running any; None if the runner has no such mode."""
        return None

    def mix(self, path: str, code: bytes | None, tests: bytes | None) -> bytes | None:
        """A file that is not itself a test, with what steers testing taken from another version.

        `code` and `tests` are two versions of the file (None where it does not exist). Most
        files steer nothing, and `code` comes back as it is. A runner's configuration file gives
        `tests`; a manifest or source file with a part for tests gives that part from `tests`.
        """
        return code

    def version(self, checkout: Snapshot, root: str, env: Mapping[str, str]) -> Version | None:
        """Of the program that runs the tests of the folder `root`; None if there is none."""
        if not (command := self.version_command):
            return None
        done = process.run(command, cwd=checkout.path, env=env, timeout=30)
        number = process.tail(done.output, 1).removeprefix(f"{command[0]} ")
        return Version("toolchain", f"{command[0]} {number}") if done.ok else None

    def installed_builds(self, job: Job) -> list[Path]:
        """Built files that the tests load from an installed copy of the project."""
        return []


def upwards(folder: str) -> list[str]:
    """A folder, then each one above it, down to the repository's root."""
    parts = folder.split("/") if folder else []
    return ["/".join(parts[:length]) for length in range(len(parts), -1, -1)]


def within(path: str, folder: str) -> bool:
    return not folder or f"{path}/".startswith(f"{folder}/")


def files_named(tree: Tree, *names: str) -> list[str]:
    return [path for path in tree.entries if path.rpartition("/")[2] in names]


class Environment:
    """Makes one ecosystem's installed dependencies serve a snapshot, for every command."""

    def activate(
        self, snapshot: Snapshot, root: str, env: Mapping[str, str], scratch: Path
    ) -> Mapping[str, str]:
        """The variables to set for a command that runs in the folder `root` of the snapshot.

        Puts stand-ins for the user's environments into the snapshot, and is quick when they are
        there already or the project has none. Two threads may call it for one snapshot.
        """
        raise NotImplementedError

    def problem(self, snapshot: Snapshot, scratch: Path) -> str:
        """After the command: how it loaded the user's checkout, with the remedy. Mostly empty."""
        return ""

    def sandbox_needs(
        self, snapshot: Snapshot, root: str, env: Mapping[str, str]
    ) -> tuple[list[Path], list[Path]]:
        """What a sandbox must show under the activated `env`: folders, and toolchains."""
        return [], []

    def libraries(self, snapshot: Snapshot, roots: set[str], env: Mapping[str, str]) -> list[str]:
        """The interpreters and folders of packages that commands in `roots` may use."""
        return []

    def installed_version(
        self, snapshot: Snapshot, manifest: str, package: str, env: Mapping[str, str]
    ) -> str:
        """Of a package that a manifest asks for; empty if it is not installed, or not ours."""
        return ""
