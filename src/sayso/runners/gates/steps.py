"""Every program that CI, the commit hooks and the usual scripts start, the tests included."""

import posixpath
import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace
from enum import StrEnum

from sayso import shell
from sayso.git import Tree
from sayso.programs import ClaimKind
from sayso.programs import tools as programs
from sayso.programs.classify import purposes_of
from sayso.report import GateKind
from sayso.runners.gates import hooks, tools, usual, workflows
from sayso.runners.gates.expand import NO_GATES, Expander, kind_of
from sayso.runners.gates.makefile import Makefile
from sayso.runners.gates.model import Gate, Line, Origin
from sayso.runners.node.packages import MANAGERS, packages_of
from sayso.runners.node.steps import ScriptStep

CI, HOOKS = "CI", "A commit hook"
# Each runs whatever its own file says.
_RUNS_ALL_CHECKS = {"tox", "nox"}
_RUNS_ANYTHING = {"pre-commit", "prek", "lefthook", "lint-staged", "eval", "hatch"}
# Such an end forgives all that `&&` joins before it.
_FORGIVES_ALL = r"\|\|\s*(?:exit 0|true|:|echo [^;&|\n]*)\s*$"
_FORGIVEN_LINE = re.compile(rf"^[^\s#;][^;\n]*{_FORGIVES_ALL}")
_ENDS_WELL = re.compile(rf";\s*(exit 0|true)\s*$|{_FORGIVES_ALL}")
_GOES_ON = re.compile(r"(?m)^\s*set \+e\b")
_READS_STATUS = re.compile(r"\$\?|PIPESTATUS|set -e|\|\||\bif\b")


class StepJob(StrEnum):
    TESTS = "tests"
    BUILD = "build"
    TYPES = "type check"
    LINT = "linter"
    FORMAT = "format check"
    MIGRATIONS = "check of migrations"
    CHECKS = "checks"  # several of the others
    UNKNOWN = "unknown"  # it may do any of the others


@dataclass(frozen=True)
class GateStep:
    entry: str  # what starts it: `CI`, `HOOKS`, or a script such as "npm run test"
    source: str  # the file that asks for it
    folder: str
    command: str
    tool: str
    job: StepJob
    selection: tuple[str, ...]  # the arguments that choose some of the tests
    enforced: bool  # its failure fails the entry
    reads: tuple[str, ...] = ()  # the suffixes of its sources; empty if they are unknown
    is_open: bool = False  # it is known by its name alone, and may do other jobs too


def steps_of(tree: Tree) -> list[GateStep]:
    entries = [(CI, line) for line in workflows.lines(tree)]
    entries += [(HOOKS, line) for line in hooks.lines(tree)]
    entries += [(_title(line), line) for line in (*_test_scripts(tree), *usual.scripts(tree))]
    return list(_steps(tree, entries))


def _title(line: Line) -> str:
    command, origin = line
    return f'"{command}"' + (f" in {origin.folder}/" if origin.folder else "")


def _test_scripts(tree: Tree) -> Iterator[Line]:
    for package in packages_of(tree).by_root.values():
        if "test" in package.scripts and usual.is_own(package.root):
            yield "npm run test", Origin(package.path("package.json"), package.root)
    if "test" in (makefile := Makefile.read(tree, "")).rules:
        yield "make test", Origin(makefile.path)


def _steps(tree: Tree, entries: Iterable[tuple[str, Line]]) -> Iterator[GateStep]:
    lister = _StepLister(tree)
    for entry, (line, origin) in entries:
        is_forgiven = _GOES_ON.search(line) and not _READS_STATUS.search(line)
        lister.programs.clear()
        list(lister.gates(line, replace(origin, enforced=False) if is_forgiven else origin))
        for words, inner in lister.programs:
            if job := _job(words, inner):
                yield _step(entry, words, inner, job)


class _StepLister(Expander):
    """Keeps the programs at which following a line ends."""

    def __init__(self, tree: Tree) -> None:
        super().__init__(tree)
        self.programs: list[tuple[list[str], Origin]] = []

    def gates(self, line: str, origin: Origin, depth: int = 0) -> Iterator[Gate]:
        lines = line.replace("\\\n", " ").split("\n")
        for at, each in enumerate(lines):
            if _FORGIVEN_LINE.match(each[:1000]):
                moves = [earlier for earlier in lines[:at] if earlier.startswith("cd ")]
                forgiven = "\n".join([*moves, each.rpartition("||")[0]])
                yield from super().gates(forgiven, replace(origin, enforced=False), depth)
                lines[at] = "true"
        yield from super().gates("\n".join(lines), origin, depth)

    def of_step(self, step: ScriptStep, outer: Origin, depth: int = 0) -> Iterator[Gate]:
        packages = packages_of(self._tree).by_root
        if any(_ENDS_WELL.search(packages[root].scripts.get(x, "")) for root, x in step.scripts):
            outer = replace(outer, enforced=False)
        if step.scripts:
            outer = replace(outer, source=packages[step.scripts[-1][0]].path("package.json"))
        if tools.never_checks(step.words):
            self.programs.append((["true"], outer))
        return super().of_step(step, outer, depth)

    def _of_program(self, words: list[str], origin: Origin, depth: int) -> Iterator[Gate]:
        before = len(self.programs)
        yield from super()._of_program(words, origin, depth)
        if len(self.programs) == before:
            self.programs.append((words, origin))


def _job(words: list[str], origin: Origin) -> StepJob | None:
    """None for a program that checks nothing."""
    name, *rest = shell.unwrapped(words) or [""]
    step, purposes = ScriptStep(origin.folder, tuple(words)), purposes_of(words)
    kinds = {purpose.kind for purpose in purposes}
    if name in _RUNS_ANYTHING or any(purpose.tool == programs.ANY for purpose in purposes):
        return StepJob.UNKNOWN
    if name in _RUNS_ALL_CHECKS:
        return StepJob.CHECKS
    installs = rest[:1] in (["install"], ["ci"], ["i"], ["add"], ["mod"], ["get"], ["sync"])
    if installs or "--if-present" in words or not kinds - {ClaimKind.SHIPPED}:
        return None
    if ClaimKind.TESTS in kinds or step.runner or step.is_other_runner or rest[:1] == ["test"]:
        return StepJob.TESTS
    if kind := call.tool.kind if (call := tools.recognise(words)) else kind_of(words):
        return None if kind is GateKind.PREPARE else StepJob[kind.name]
    is_idle = step.is_chore or name in NO_GATES or (name in MANAGERS and "run" not in rest)
    return None if is_idle and not name.startswith("docker") else StepJob.UNKNOWN


def _step(entry: str, words: list[str], origin: Origin, job: StepJob) -> GateStep:
    name, call = shell.unwrapped(words)[0], tools.recognise(words)
    is_a_file = "/" in words[0] and "bin/" not in words[0]
    return GateStep(
        entry,
        origin.source,
        origin.folder,
        " ".join(words),
        posixpath.basename(name),
        job,
        tuple(shell.unquote(word) for each in purposes_of(words) for word in each.selection),
        enforced=origin.enforced is not False,
        reads=call.tool.reads if call else (),
        is_open=is_a_file or name in (*programs.TASK_RUNNERS, *programs.INTERPRETERS),
    )
