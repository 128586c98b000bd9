"""Whether an earlier report of this tree can settle a claim."""

from datetime import datetime

from sayso.checks.reuse import Inputs
from sayso.config import Config
from sayso.git import Change
from sayso.guard.budget import SHARE
from sayso.guard.events import HookContext
from sayso.guard.timings import ALL, Timings
from sayso.record.reports import Record
from sayso.report import Report
from sayso.snapshot import Snapshots


def still_holds(report: Report, call: HookContext, change: Change, config: Config) -> bool:
    """By the rule for any reuse, unless the guard cannot run the tests again.

    An agent's shell has other variables than its hooks have. Then the "sayso check"
    that it ran in this turn is the only evidence that it can bring.
    """
    inputs = Inputs(change, config, Snapshots(change, share=config.snapshot.share))
    slow = (Timings(Record.of(change.repository)).of(ALL) or 0) > config.guard.budget * SHARE
    made = datetime.fromisoformat(report.created).timestamp()
    if (slow or config.guard.mode == "warn") and made > call.conversation.turn_started:
        return inputs.same_files(report)
    return inputs.find([report]) is not None
