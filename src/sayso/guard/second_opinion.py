"""`guard.review`: after the checks pass, the panel, for the tiers that the policy names."""

import time
from pathlib import Path

from sayso.checks.options import Options
from sayso.config import Config
from sayso.errors import CannotCheck, UsageError
from sayso.git import Change
from sayso.guard.decide import StopResult
from sayso.guard.events import HookContext
from sayso.guard.evidence import Assessment, from_report
from sayso.panel.options import ReviewOptions
from sayso.review import review_change


def ask_the_panel(
    call: HookContext, change: Change, policy: Config, judgement: Assessment
) -> StopResult:
    """The panel has its own time, `panel.timeout`, on top of the budget."""
    call.save()  # the panel reads the authors and the prompts from the record
    call.clock.allow((time.monotonic() - call.clock.started + policy.panel.timeout) / 0.9)
    options = ReviewOptions(
        checks=Options(deadline=call.clock.deadline),
        config=Path(call.config) if call.config else None,
    )
    try:
        report = review_change(change, policy, options)
    except (CannotCheck, UsageError) as error:
        return StopResult(
            [judgement], (f"guard.review asks for the panel, which did not sit. {error}",)
        )
    return StopResult(
        [from_report.reviewed(judgement, report)], tuple(from_report.left_to_a_person(report))
    )
