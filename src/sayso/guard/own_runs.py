"""Whether the agent's own runs have passed every suite on this tree, so that sayso need not."""

import os
from collections.abc import Sequence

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
from sayso.programs.classify import purposes_of
from sayso.runners.base import Suite


def tests_left(
    call: HookContext, edits: TurnEdits, config: Config, message: str
) -> list[str] | None:
    """None for all. Else the new test files, which even a whole run may never have loaded."""
    change = edits.change
    suites = runners.find_suites(change.head, config.checks)
    if edits.touched_tests or not suites:
        return None
    runs = _fresh_runs(call, edits, message)
    if not all(has_passed(suite, runs, call.place.root) for suite in suites):
        return None
    added = {file.path for file in change.files if file.old is None}
    new = sorted(added.intersection(test_files(change.head)))
    return new if not new or all(suite.runner.can_select for suite in suites) else None


def has_passed(suite: Suite, runs: Sequence[ObservedRun], root: str) -> bool:
    """By the newest whole run of its own program in its own folder, with no red run since."""
    folder = os.path.realpath(os.path.join(root, suite.root))
    for run in runs:
        if run.outcome is not StepOutcome.PASSED:
            return False
        is_whole = not run.purpose.selection and os.path.realpath(run.cwd or root) == folder
        if is_whole and _is_run_of(suite, run):
            return True
    return False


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
