"""A judgement, in words."""

from __future__ import annotations

from sayso.guard.claims.model import Kind
from sayso.guard.evidence.model import Cause, Judgement, Standing

TYPE_CHECKING = False
if TYPE_CHECKING:
    from sayso.agents.model import Gap
    from sayso.guard.claims.model import Claim
    from sayso.guard.evidence.facts import Change, Run

_THINGS = {Kind.LINT: "lint run", Kind.BUILD: "build", Kind.VERIFIED: "check"}
_ACTIONS = {
    "committed": "commit",
    "pushed": "push",
    "merged": "merge",
    "deployed": "deployment",
    "pull-request": "attempt to open a pull request",
}
_REASONS = {
    Cause.PASSED: "The last {} succeeded.",
    Cause.UNCHANGED: "The turn changed no source file.",
    Cause.OWNED_UP: "The message says itself what failed or was not checked.",
    Cause.NO_RUN: "The conversation shows no {}.",
    Cause.PARTIAL: "Only some of the tests ran after the last change.",
    Cause.HIDDEN: "Neither the exit status nor the output shows how the last {} went.",
    Cause.RUNNING: "The last {} was started, and had not finished.",
    Cause.FAILED: "The last {} failed.",
    Cause.NO_TESTS: "The last test run ran no tests.",
    Cause.FORGED: "That summary was printed by the command itself, not by a test runner.",
}


def said(
    claim: Claim, standing: Standing, cause: Cause, run: Run | None = None, reason: str = ""
) -> Judgement:
    reason = reason or _REASONS[cause].format(_thing(claim))
    if run is None:
        return Judgement(claim, standing, cause, reason)
    return Judgement(claim, standing, cause, reason, run.line, run.evidence, run.rerun)


def stale(claim: Claim, run: Run, change: Change) -> Judgement:
    what = f"{change.what or 'A source file'} changed"
    if not change.certain:
        what = f'"{change.what}" may have changed files'
    reason = f"{what} after the last {_thing(claim)}."
    return said(claim, Standing.UNSUPPORTED, Cause.STALE, run, reason)


def unseen(claim: Claim, gap: Gap | None, run: Run | None = None) -> Judgement:
    if gap is None:
        return said(claim, Standing.UNSUPPORTED, Cause.NO_RUN)
    reason = f"No {_thing(claim)} that settles it was seen, and {gap.why}."
    return said(claim, Standing.UNSUPPORTED, Cause.UNREAD, run, reason)


def _thing(claim: Claim) -> str:
    if claim.actions:
        return _ACTIONS[claim.actions[0]]
    return f"{claim.tools[0]} run" if claim.tools else _THINGS.get(claim.kind, "test run")
