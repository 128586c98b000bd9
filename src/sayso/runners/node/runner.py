"""What the JavaScript runners share: find the runner in a script, run it, read its report."""

import json
import os
import posixpath
import re
import shlex
import time
from collections import Counter
from collections.abc import Collection, Iterable, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any, ClassVar

import msgspec

from sayso import process, shell
from sayso.git import Tree
from sayso.runners.base import Case, Job, LoadError, Outcome, Run, Runner, Suite, merged
from sayso.runners.node.deep import NodeDeep
from sayso.runners.node.detection import EXTENSIONS, own_steps, test_commands
from sayso.runners.node.environment import ASSETS
from sayso.runners.node.execution import execute, not_installed, refresh
from sayso.runners.node.packages import manifest
from sayso.runners.node.scripts import resolve
from sayso.runners.node.steps import ScriptStep
from sayso.shell import unquote
from sayso.snapshot import Snapshot

# Past this many bytes a selection does not fit on a command line, and more tests run.
MAX_SELECTION = 40_000
_TEST_SCRIPT = re.compile(r"^(pre|post)?(tests?|unit|coverage|cover)($|[:_-])")
_KEYS = ("jest", "vitest", "mocha")
_MESSAGE_LINES = 8


class ReportedTest(msgspec.Struct, frozen=True):
    """A line that js/report.cjs writes: a test or, with no name, a file that did not load."""

    file: str = ""  # absolute; empty where the trouble belongs to no file
    name: tuple[str, ...] = ()
    outcome: Outcome = Outcome.ERROR
    line: int | None = None
    message: str = ""
    problem: str = ""  # the run is not whole
    end: bool = False  # the runner got to its end


def _to_run(results: Iterable[ReportedTest], snapshot: Snapshot, folder: str) -> Run:
    cases: dict[str, Case] = {}
    load_errors, problems = [], []
    repeats: Counter[str] = Counter()
    for result in results:
        path = snapshot.relative(os.path.normpath(result.file))
        message = _cause(result.message.replace(f"{snapshot.path}/", ""))
        if result.problem:
            problems.append(f"{path}: {result.problem}" if path else result.problem)
        elif not result.name:
            load_errors.append(LoadError(folder if path is None else path, message))
        else:
            id = title = " > ".join([path, *result.name] if path else result.name)
            while id in cases:
                repeats[title] += 1
                id = f"{title} #{repeats[title] + 1}"
            cases[id] = Case(id, path, result.name, result.outcome, result.line or None, message)
    return Run(cases, load_errors, "".join(problems[:1]))


def _cause(message: str) -> str:
    """The first lines of an error, without the frames of Node.js and of dependencies."""
    lines = [
        line.rstrip()[:300]
        for line in process.plain(message).splitlines()
        if line.strip()
        if not (line.lstrip().startswith("at ") and ("node_modules" in line or "node:" in line))
    ]
    return "\n".join(lines[:_MESSAGE_LINES])


class ScriptRunner(Runner):
    """It lists no cases: that means loading every file, which is most of the cost of a run."""

    suffixes = tuple(f".{extension}" for extension in (*EXTENSIONS, "vue", "svelte", "astro"))
    version_command = ("node", "--version")
    deep = NodeDeep()
    config: ClassVar[re.Pattern[str]]  # the names of its configuration files

    def arguments(self, own: list[str], job: Job, report: Path) -> list[str]:
        """The runner's arguments, as shell words, given the project's own."""
        raise NotImplementedError

    def results(self, report: Path, cwd: Path, done: process.Finished) -> list[ReportedTest] | None:
        """What the runner reported; None if it did not get to its end."""
        try:
            results = msgspec.json.Decoder(ReportedTest).decode_lines(report.read_bytes())
        except (OSError, msgspec.DecodeError):
            return None
        return [r for r in results if not r.end] if any(r.end for r in results) else None

    def detect(self, tree: Tree) -> list[Suite]:
        found = test_commands(tree)
        return [Suite(self, test.root, test.command) for test in found if self.name in test.runners]

    def recognises(self, command: str, tree: Tree) -> bool:
        # All that a person asked for must run, so nothing may follow the last run of the runner.
        steps = [step for step in resolve(command, "", tree) if not step.is_lint]
        runners = {step.runner[0] for step in steps if step.runner}
        foreign = any(step.is_other_runner for step in steps)
        asked = [step for step in steps if step.is_test_script or not step.follows_its_script]
        return runners == {self.name} and not foreign and any(step.runner for step in asked[-1:])

    def mix(self, path: str, code: bytes | None, tests: bytes | None) -> bytes | None:
        if self.config.fullmatch(posixpath.basename(path)):
            return tests
        return _mix_manifest(code, tests) if posixpath.basename(path) == "package.json" else code

    def run(self, job: Job) -> Run:
        steps = self._steps(job.suite, job.snapshot.tree)
        if not any(step.runner for step in steps):
            return Run(problem=f'"{job.suite.command}" does not start {self.name} in this tree.')
        deadline = time.monotonic() + job.timeout
        if failure := refresh(job, steps, deadline):
            return Run(problem=failure) if isinstance(failure, str) else _unprepared(job, *failure)
        runs = []
        for number, step in enumerate(steps):
            if step.runner:
                runs.append(self._test(job, step, job.scratch / f"report-{number}", deadline))
            elif step.checks_coverage:
                runs.append(_coverage_checked(job, step, merged(runs), deadline))
            elif not (done := execute(job, step, deadline)).ok:
                return _unprepared(job, step, done)
        return merged(runs)

    def _steps(self, suite: Suite, tree: Tree) -> list[ScriptStep]:
        """This runner's steps, those that they may depend on, and checks of their coverage."""
        follow = resolve if suite.configured else own_steps
        steps = [
            step
            for step in follow(suite.command, suite.root, tree)
            if not step.is_lint and not step.is_other_runner
            if not step.runner or step.runner[0] == self.name
        ]
        while steps and not (steps[-1].runner or steps[-1].checks_coverage):
            steps.pop()
        return steps

    def _test(self, job: Job, step: ScriptStep, report: Path, deadline: float) -> Run:
        assert step.runner
        start = step.runner[1]
        moved = replace(job, suite=replace(job.suite, root=step.folder))
        words = (*step.words[:start], *self.arguments(list(step.words[start:]), moved, report))
        wrappers = [
            wrapper
            for wrapper in step.wrappers
            if not (
                job.selective and shell.wrapper_of(list(map(unquote, wrapper)))[0] == shell.MEASURES
            )
        ]
        selection = job.scratch / "selection"
        paths = [f"{job.snapshot.path / path}\0" for path in selected_files(job)]
        selection.write_text("".join(paths), encoding="utf-8", errors="replace")
        # With CI set, no runner watches, asks a question, or writes a missing snapshot.
        env = {"CI": "true", "SAYSO_REPORT": str(report), "SAYSO_SELECTION": str(selection)}
        command = replace(step, words=words, wrappers=tuple(wrappers), tail="")
        done = execute(job, command.keeping_watch(), deadline, env)
        results = self.results(report, job.snapshot.path / step.folder, done)
        run = _to_run(results or [], job.snapshot, step.folder)
        problem = _stopped(job, step, done) or run.problem or self._doubt(run, results, done)
        run = replace(
            run, problem=problem, exit_code=done.code, output=process.tail(done.output, 40)
        )
        return _without_unselected(run, job)

    def _doubt(self, run: Run, results: list[ReportedTest] | None, done: process.Finished) -> str:
        if results is None:
            return (
                f"{self.name} ended with status {done.code} before it finished its report. Look "
                f"for an error in its configuration, or a call to process.exit:\n"
                f"{process.tail(done.output)}"
            )
        if done.code and not run.any_red:
            return (
                f"{self.name} ended with status {done.code}, though no test failed. Run it, and "
                f"fix what it reports:\n{process.tail(done.output)}"
            )
        return ""


def asset(name: str) -> str:
    """One of the files that run inside the runners, as a shell word."""
    return shlex.quote(str(ASSETS / name))


def without(
    words: Sequence[str], flags: Collection[str], valued: Collection[str] = ()
) -> list[str]:
    """The words without some options. A flag may have a number or truth value after it."""
    rest, pending = [], list(words)
    while pending:
        word = pending.pop(0)
        option, equals, _ = unquote(word).partition("=")
        if option not in flags and option not in valued:
            rest.append(word)
        elif pending and not equals:
            takes = option in valued or re.fullmatch(r"\d+|true|false", pending[0])
            pending = pending[1:] if takes else pending
    return rest


def selected_files(job: Job) -> list[str]:
    """The files that a selective job needs. None of them means that everything runs."""
    paths = {*job.files, *(case.path for case in job.cases)}
    return [] if None in paths else sorted(path for path in paths if path)


def file_filters(job: Job) -> list[str]:
    """The selected files as words, for a runner that takes the end of a path as a filter."""
    # Vitest reads a colon as the start of a line number, and Bun a leading dot as a path to force.
    paths = [path.removeprefix(f"{job.suite.root}/") for path in selected_files(job)]
    names = {path.rpartition(":")[2].lstrip("-./") for path in paths}
    fits = "" not in names and len(" ".join(names).encode(errors="replace")) < MAX_SELECTION
    return [shlex.quote(name) for name in sorted(names)] if fits else []


def name_filter(own: Sequence[str], job: Job) -> list[str]:
    """The option that selects a job's cases by name, unless the project selects by name itself."""
    taken = ("-t", "--testNamePattern", "--test-name-pattern")
    if job.files or not job.cases or without(own, taken) != list(own):
        return []
    # Runners differ in how they join a test's titles, so only its own title is matched.
    titles = {re.sub(r"[\\^$.*+?()[\]{}|]", r"\\\g<0>", case.name[-1]) for case in job.cases}
    pattern = f"({'|'.join(sorted(titles))})$"
    fits = pattern.isprintable() and len(pattern.encode()) < MAX_SELECTION
    return ["-t", shlex.quote(pattern)] if fits else []


def _without_unselected(run: Run, job: Job) -> Run:
    """Runners report the tests that a name filter leaves out as skipped."""
    if job.files or not job.cases:
        return run
    names = {case.name for case in job.cases}
    rest = [c for c in run.cases.values() if c.outcome != Outcome.SKIPPED or c.name in names]
    return replace(run, cases={case.id: case for case in rest})


def _stopped(job: Job, step: ScriptStep, done: process.Finished) -> str:
    if done.timed_out:
        return job.timed_out(" ".join(step.words))
    return not_installed(job.snapshot, step, done)


def _coverage_checked(job: Job, step: ScriptStep, tests: Run, deadline: float) -> Run:
    """Only a whole run that passed can be held to a threshold."""
    if job.selective or tests.any_red or (done := execute(job, step, deadline)).ok:
        return Run()
    output = process.tail(done.output)
    problem = f'"{" ".join(step.words)}" fails. Run the tests, and fix what it reports:\n{output}'
    return Run(problem=_stopped(job, step, done) or problem, exit_code=done.code, output=output)


def _unprepared(job: Job, step: ScriptStep, done: process.Finished) -> Run:
    """A step that the tests need has failed, so none of them could be loaded."""
    output, problem = process.tail(done.output), _stopped(job, step, done)
    error = LoadError(job.suite.root, f'"{" ".join(step.words)}" failed:\n{output}')
    return Run({}, [] if problem else [error], problem, done.code, output)


def _mix_manifest(code: bytes | None, tests: bytes | None) -> bytes | None:
    """A `package.json` with the test scripts and the runners' settings of another version."""
    ours, theirs = manifest(code), manifest(tests)
    if ours is None or theirs is None:
        return code
    mixed = _taking(ours, theirs, set(_KEYS))
    old, new = _scripts(ours), _scripts(theirs)
    if names := _test_scripts(old) | _test_scripts(new):
        # What else the test scripts call, such as a build, belongs to the code where it has one.
        called = {name for name in new if name not in old}
        mixed["scripts"] = _taking(old, new, names | (called & _reached(new)))
    return code if mixed == ours else f"{json.dumps(mixed, indent=2)}\n".encode()


def _scripts(fields: dict[str, Any]) -> dict[str, Any]:
    return scripts if isinstance(scripts := fields.get("scripts"), dict) else {}


def _test_scripts(scripts: dict[str, Any]) -> set[str]:
    runs_tests = re.compile(r"\b(jest|vitest|mocha|bun test)\b|\s--test\b")
    return {
        n for n, text in scripts.items() if _TEST_SCRIPT.search(n) or runs_tests.search(f"{text}")
    }


def _reached(scripts: dict[str, Any]) -> set[str]:
    pending = list(_test_scripts(scripts))
    for name in pending:
        pending += sorted(set(f"{scripts[name]}".split()) & scripts.keys() - set(pending))
    return set(pending)


def _taking(ours: dict[str, Any], theirs: dict[str, Any], keys: set[str]) -> dict[str, Any]:
    staying = {key: value for key, value in ours.items() if key not in keys or key in theirs}
    return staying | {key: value for key, value in theirs.items() if key in keys}
