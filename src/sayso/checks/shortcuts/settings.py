"""A coverage floor that is lowered, and strictness that is switched off."""

from collections.abc import Iterator

from sayso.checks.lines import quote
from sayso.checks.shortcuts.model import NAME, for_a_person
from sayso.git import Change
from sayso.report import Finding, advisory
from sayso.runners.gates.strictness import loosened


def find(change: Change) -> Iterator[Finding]:
    for each in loosened(change):
        rule = "lowered-floor" if each.is_floor else "less-strict"
        what = "A coverage floor is lowered" if each.is_floor else "A check is made less strict"
        yield for_a_person(
            advisory(
                NAME,
                rule,
                f"{what}. Restore it and fix the code, or ask a person to approve this.",
                path=each.path,
                line=each.line,
                evidence=(shown := quote(f"{each.old or 'not set'} → {each.new or 'not set'}")),
                subject=shown,
            )
        )
