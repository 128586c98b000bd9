"""`guard.review`: after the checks pass, the panel, for the tiers that the policy names."""

import time
from pathlib import Path

from sayso.checks.options import Options
from sayso.config import Config
from sayso.errors import CannotCheck, UsageError
from sayso.git import Change
from sayso.guard import rulings
from sayso.guard.evidence import Judgement
from sayso.guard.outcome import Outcome
from sayso.guard.turns import Call
from sayso.panel.options import ReviewOptions
from sayso.review import review_change


def ask_the_panel(call: Call, change: Change, policy: Config, judgement: Judgement) -> Outcome:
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
        return Outcome(
            [judgement], (f"guard.review asks for the panel, which did not sit. {error}",)
        )
    return Outcome([rulings.reviewed(judgement, report)], tuple(rulings.left_to_a_person(report)))
