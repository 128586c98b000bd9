"""Whether the agent's own runs have passed every suite on this tree, so that sayso need not."""

import os
import posixpath
import re
from collections.abc import Iterable, Sequence

from sayso import runners
from sayso.checks.importers import test_files
from sayso.config import Config
from sayso.guard.claims import ClaimKind
from sayso.guard.context import HookContext
from sayso.guard.edits import TurnEdits, changed_at, events_with
from sayso.guard.evidence.facts import ObservedRun, facts_of
from sayso.guard.evidence.history import History
from sayso.guard.evidence.outcomes import StepOutcome
from sayso.guard.evidence.steps import steps_of
from sayso.programs import tools
from sayso.programs.classify import purposes_of
from sayso.runners.base import Suite
from sayso.shell import unwrapped


def tests_left(
    call: HookContext, edits: TurnEdits, config: Config, message: str
) -> list[str] | None:
    """None for all. Else the new test files, which even a whole run may never have loaded."""
    change = edits.change
    suites = runners.find_suites(change.head, config.checks)
    if edits.touched_tests or not suites:
        return None
    runs = _fresh_runs(call, edits, message)
    tests = test_files(change.head)
    if not all(has_passed(suite, runs, call.place.root, tests) for suite in suites):
        return None
    added = {file.path for file in change.files if file.old is None}
    new = sorted(added.intersection(tests))
    return new if not new or all(suite.runner.can_select for suite in suites) else None


def has_passed(suite: Suite, runs: Sequence[ObservedRun], root: str, tests: Iterable[str]) -> bool:
    """By the newest whole run of its own program in its own folder, with no red run since."""
    folder = os.path.realpath(os.path.join(root, suite.root))
    for run in runs:
        if run.outcome is not StepOutcome.PASSED:
            return False
        is_whole = not run.purpose.selection and os.path.realpath(run.cwd or root) == folder
        if is_whole and _is_run_of(suite, run) and not may_leave_out(suite, run.line, tests):
            return True
    return False


def may_leave_out(suite: Suite, line: str, tests: Iterable[str]) -> bool:
    """By what it adds to the suite's command: an unknown option, or one folder of several."""
    own = steps_of(suite.command)
    known, added = {word for step in own for word in step.words}, list[str]()
    for step in steps_of(line):
        is_test = any(each.kind is ClaimKind.TESTS for each in purposes_of(step.words))
        if is_test or any(step.words[: len(each.words)] == each.words for each in own):
            added += [word for word in unwrapped(step.words) if word not in known]
    options = (word.partition("=")[0] for word in added if word.startswith("-"))
    if not all(re.fullmatch(tools.KEEPS_ALL_TESTS, option) for option in options):
        return True
    folders = tuple(posixpath.normpath(posixpath.join(suite.root, word)) + "/" for word in added)
    inside = {
        path.startswith(folders) for path in tests if suite.holds(path) and suite.may_run(path)
    }
    has_options = re.search(r"(?:OPTS|FLAGS)=", line.replace(suite.command, ""))
    return len(inside) > 1 or bool(has_options)


def _is_run_of(suite: Suite, run: ObservedRun) -> bool:
    if " ".join(suite.command.split()) in " ".join(run.line.split()):
        return True
    own = (purpose for step in steps_of(suite.command) for purpose in purposes_of(step.words))
    return not suite.configured and any(purpose.tool == run.purpose.tool for purpose in own)


def _fresh_runs(call: HookContext, edits: TurnEdits, message: str) -> list[ObservedRun]:
    summary, transcript = edits.summary, call.transcript
    facts = facts_of(
        events_with(call, summary, message),
        call.place.root,
        summary.settings.commands,
        call.is_in_another_checkout,
    )
    history = History(facts, changed_at(summary.times, transcript.newest.time, transcript.written))
    return list(history.fresh_runs(ClaimKind.TESTS))
