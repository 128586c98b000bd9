"""Steps of CI, of commit hooks and of the usual scripts that can no longer fail a change."""

from collections.abc import Iterator

from sayso.checks.lines import quote
from sayso.checks.shortcuts.model import NAME, for_a_person
from sayso.git import Change
from sayso.report import Finding, advisory
from sayso.runners.gates.losses import Loss, lost_steps

_WHAT = {
    Loss.DROPPED: "no longer runs",
    Loss.FORGIVEN: "now ignores a failure of",
    Loss.NARROWED: "now leaves some out of",
}


def find(change: Change) -> Iterator[Finding]:
    for loss, step in lost_steps(change):
        command = quote(step.command)
        message = (
            f"{step.entry} {_WHAT[loss]} the {step.job.value}."
            " Restore the step, or ask a person to approve this."
        )
        rule = f"{loss.value}-step"
        yield for_a_person(
            advisory(NAME, rule, message, path=step.source, evidence=command, subject=command)
        )
