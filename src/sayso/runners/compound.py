"""A configured command that starts several runners, as one suite for each."""

import re
from collections.abc import Callable
from dataclasses import replace
from typing import NamedTuple

from sayso import shell
from sayso.git import Tree
from sayso.runners import jvm, node, python
from sayso.runners.base import Job, Run, Runner, Suite, whole_command
from sayso.runners.command import COMMAND, CommandRunner
from sayso.runners.node.packages import MANAGERS
from sayso.runners.node.scripts import resolve
from sayso.runners.node.steps import ScriptStep
from sayso.runners.python import wrappers

_NOT_PYTHON = re.compile(
    r"(?<![\w.-])(?:(?:npm|pnpm|yarn|bun|deno|node|tsx|playwright)\s[^\n;&|]*(?:\b|_)(?:test|spec)"
    r"|(?:go|cargo|dotnet|swift|mix|rake|rails) (?:\+\S+ )?(?:test|nextest)\b"
    r"|(?:mvnw?|gradlew?)\s[^\n;&|]*\b(?:test|verify|check)\b"
    r"|(?:jest|vitest|mocha|ava|cypress|bats|ctest|rspec|phpunit|gotestsum)(?![\w.-]))"
)
_PYTHON = (python.PYTEST, python.UNITTEST)


class _Part(NamedTuple):
    """One command of a list."""

    step: ScriptStep
    before: tuple[str, ...]  # the commands that set its folder and variables


class _BesidePython(CommandRunner):
    """What else a wrapper of Python tests runs, judged by the wrapper's exit status."""

    def run(self, job: Job) -> Run:
        run = None
        # Those tests have a suite of their own, so pytest is asked for a file that is none.
        if python.PYTEST.recognises(job.suite.command, job.snapshot.tree):
            run = python.PYTEST.run(replace(job, cases=(), files=["/"], anywhere=False))
        # A later step may need what the Python tests leave, such as their coverage.
        if run is None or run.problem or run.exit_code:
            run = job.result(job.execute(job.suite.command))
        whole = whole_command(run.exit_code, run.output)
        return replace(run, cases={} if run.problem else {whole.id: whole}, exit_status_only=True)


_BESIDE_PYTHON = _BesidePython()


def configured_suites(command: str, tree: Tree, runner_of: Callable[[str], Runner]) -> list[Suite]:
    """A list of nothing but test commands is split. Other steps may be what the tests need."""
    parts = _parts(command)
    suites = [_suite(part, runner_of) for part in parts]
    whole = Suite(runner_of(command), "", command, configured=True)
    are_tests = all(_is_testing(p, s, tree) for p, s in zip(parts, suites, strict=True))
    one_runner = all(suite.runner is whole.runner and not suite.root for suite in suites)
    chosen = suites if are_tests and not one_runner else [whole]
    return [each for suite in chosen for each in _with_the_rest(suite, tree)]


def _with_the_rest(suite: Suite, tree: Tree) -> list[Suite]:
    """So that the tests of a second runner, which the first does not report, are judged too."""
    if suite.runner in _PYTHON and _runs_more(suite.command, tree):
        return [suite, replace(suite, runner=_BESIDE_PYTHON)]
    if suite.runner in node.RUNNERS:
        steps = [step for step in resolve(suite.command, "", tree) if not step.runner]
        if any(_starts_tests(step, tree) for step in steps if not step.is_lint):
            return [replace(suite, runner=COMMAND)]
    return [suite]


def _starts_tests(step: ScriptStep, tree: Tree) -> bool:
    line = " ".join(step.words)
    if step.program in ("node", "tsx", *MANAGERS):  # more likely to prepare the tests
        return False
    return bool(_NOT_PYTHON.match(line)) or any(r.recognises(line, tree) for r in _PYTHON)


def _parts(line: str) -> list[_Part]:
    return [
        _Part(
            replace(ScriptStep("").running(command), prelude=()),
            tuple(" ".join(setting.words) + setting.tail for setting in command.before),
        )
        for command in shell.commands_of(line)
    ]


def _suite(part: _Part, runner_of: Callable[[str], Runner]) -> Suite:
    own, folder = part.step.line(), part.step.folder
    # Build tools are read only where the command is a lone call.
    is_lone = all(re.fullmatch(r"cd \w[\w./-]*|cd \.[\w./-]*", line) for line in part.before)
    if is_lone and not folder.startswith("..") and (runner_of(own).lone_call or jvm.tool(own)):
        return Suite(runner_of(own), folder, own, configured=True)
    line = " && ".join([*part.before, own])
    return Suite(runner_of(line), "", line, configured=True)


def _is_testing(part: _Part, suite: Suite, tree: Tree) -> bool:
    return suite.runner is not COMMAND or wrappers.runs(_NOT_PYTHON, part.step.line(), tree)


def _runs_more(command: str, tree: Tree) -> bool:
    """Whether a command that starts a Python runner starts tests of another kind too."""
    steps = [part.step for part in _parts(command)]
    scripts = (step.line() for step in steps if step.is_test_script)
    return wrappers.runs(_NOT_PYTHON, command, tree) or any(
        not any(runner.recognises(script, tree) for runner in _PYTHON) for script in scripts
    )
