"""An assessment, in words."""

from sayso.agents.model import Gap
from sayso.guard.claims.model import Claim, ClaimKind
from sayso.guard.evidence.facts import ObservedRun, SourceEdit
from sayso.guard.evidence.model import Assessment, ClaimCause, ClaimStatus

_THINGS = {ClaimKind.LINT: "lint run", ClaimKind.BUILD: "build", ClaimKind.VERIFIED: "check"}
_ACTIONS = {
    "committed": "commit",
    "pushed": "push",
    "merged": "merge",
    "deployed": "deployment",
    "pull-request": "attempt to open a pull request",
}
_REASONS = {
    ClaimCause.PASSED: "The last {} succeeded.",
    ClaimCause.UNCHANGED: "The turn changed no source file.",
    ClaimCause.DISCLOSED: "The message says itself what failed or was not checked.",
    ClaimCause.NO_RUN: "The conversation shows no {}.",
    ClaimCause.PARTIAL: "Only some of the tests ran after the last change.",
    ClaimCause.HIDDEN: "Neither the exit status nor the output shows how the last {} went.",
    ClaimCause.RUNNING: "The last {} was started, and had not finished.",
    ClaimCause.FAILED: "The last {} failed.",
    ClaimCause.NO_TESTS: "The last test run ran no tests.",
    ClaimCause.FORGED: "That summary was printed by the command itself, not by a test runner.",
}


def assess(
    claim: Claim,
    standing: ClaimStatus,
    cause: ClaimCause,
    run: ObservedRun | None = None,
    reason: str = "",
) -> Assessment:
    reason = reason or _REASONS[cause].format(_thing(claim))
    if run is None:
        return Assessment(claim, standing, cause, reason)
    return Assessment(claim, standing, cause, reason, run.line, run.evidence, run.rerun)


def stale(claim: Claim, run: ObservedRun, change: SourceEdit) -> Assessment:
    what = f"{change.what or 'A source file'} changed"
    if not change.certain:
        what = f'"{change.what}" may have changed files'
    reason = f"{what} after the last {_thing(claim)}."
    return assess(claim, ClaimStatus.UNSUPPORTED, ClaimCause.STALE, run, reason)


def unseen(claim: Claim, gap: Gap | None, run: ObservedRun | None = None) -> Assessment:
    if gap is None:
        return assess(claim, ClaimStatus.UNSUPPORTED, ClaimCause.NO_RUN)
    reason = f"No {_thing(claim)} that settles it was seen, and {gap.why}."
    return assess(claim, ClaimStatus.UNSUPPORTED, ClaimCause.UNREAD, run, reason)


def _thing(claim: Claim) -> str:
    if claim.actions:
        return _ACTIONS[claim.actions[0]]
    return f"{claim.tools[0]} run" if claim.tools else _THINGS.get(claim.kind, "test run")
