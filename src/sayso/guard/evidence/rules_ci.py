"""Holding "CI is green" against what `gh` showed. A local run says nothing of CI."""

import re
from collections.abc import Set

from sayso.guard.claims import find_claims
from sayso.guard.claims.model import Caveat, Claim, ClaimKind
from sayso.guard.evidence.facts import CI, ObservedRun, ProgramRun
from sayso.guard.evidence.history import History
from sayso.guard.evidence.model import (
    CONTRADICTED,
    SUPPORTED,
    UNSUPPORTED,
    Assessment,
    ClaimCause,
    ClaimStatus,
)
from sayso.guard.evidence.outcomes import StepOutcome

_LOOK = "gh pr checks"
# A claim with one of these is of one job, branch or pull request, which the red one may not be.
_NARROWER = r"(?i)test|lint|build|\bmain\b|\bmaster\b|(?<=#)\d+|(?<=`)[^`\s]+(?=`)|테스트|린트|빌드"
_UNSETTLED = {
    StepOutcome.RUNNING: (ClaimCause.RUNNING, "CI had not finished when it was last looked at."),
    StepOutcome.HIDDEN: (ClaimCause.HIDDEN, "The last look at CI does not show that it passed."),
    StepOutcome.FAILED: (ClaimCause.FAILED, "CI had a failed check when it was last looked at."),
}


def judge_ci(claim: Claim, caveats: Set[Caveat], history: History) -> Assessment:
    looks, restarted = _looks_since_push(history)
    last = max(looks, key=_tells, default=None)
    if last and last.outcome is StepOutcome.PASSED:
        return _about_ci(claim, SUPPORTED, ClaimCause.PASSED, "CI passed.", last)
    if any(each.ci for each in find_claims(history.prompt())):
        return _about_ci(claim, SUPPORTED, ClaimCause.PASSED, "The user said that CI passed.")
    if last is None and restarted:
        reason = "CI was not looked at after the last push, and a local run says nothing of it."
        return _about_ci(claim, UNSUPPORTED, ClaimCause.STALE, reason)
    if last is None:
        reason = "The conversation shows no result from CI, and a local run says nothing of it."
        return _about_ci(claim, UNSUPPORTED, ClaimCause.NO_RUN, reason)
    return _not_green(claim, caveats, history, last, looks)


def _not_green(
    claim: Claim,
    caveats: Set[Caveat],
    history: History,
    last: ObservedRun,
    looks: list[ObservedRun],
) -> Assessment:
    cause, reason = _UNSETTLED[last.outcome]
    if cause is not ClaimCause.FAILED:
        return _about_ci(claim, UNSUPPORTED, cause, reason, last)
    if not caveats.isdisjoint((Caveat.FAILURE, Caveat.PRE_EXISTING)):
        return _about_ci(claim, SUPPORTED, ClaimCause.DISCLOSED, reason, last)
    standing = CONTRADICTED if _disproves(claim, last, looks, history) else UNSUPPORTED
    return _about_ci(claim, standing, cause, reason, last)


def _tells(run: ObservedRun) -> bool:
    return bool(run.evidence) or run.outcome is not StepOutcome.HIDDEN


def _looks_since_push(history: History) -> tuple[list[ObservedRun], bool]:
    """Newest first, and whether CI was started again before them."""
    looks = []
    for fact in history:
        if isinstance(fact, ProgramRun) and fact.run.purpose == CI:
            looks.append(fact.run)
        elif _restarts_ci(fact):
            return looks, True
    return looks, False


def _restarts_ci(fact: object) -> bool:
    if isinstance(fact, ProgramRun):
        return fact.words[:3] == ("gh", "run", "rerun")
    if not isinstance(fact, ObservedRun) or fact.purpose[:2] != (ClaimKind.SHIPPED, "pushed"):
        return False
    moved = "up-to-date" not in fact.evidence and not re.search(r"--delete|--tags", fact.rerun)
    return moved and fact.outcome is not StepOutcome.FAILED


def _disproves(claim: Claim, red: ObservedRun, looks: list[ObservedRun], history: History) -> bool:
    """Not if it is old, or may be of another run than the one that is meant."""
    turn = (each.run for each, _, _ in history.programs(this_turn=True))
    if red is not looks[0] or red not in turn:
        return False
    if any(run.outcome is StepOutcome.PASSED and run.rerun != red.rerun for run in looks):
        return False
    if history.may_have_run_since(red):
        return False
    shown = " ".join([red.line, *(row.split("\thttp")[0] for row in red.evidence.splitlines())])
    return all(word.lower() in shown.lower() for word in re.findall(_NARROWER, claim.quote))


def _about_ci(
    claim: Claim,
    standing: ClaimStatus,
    cause: ClaimCause,
    reason: str,
    run: ObservedRun | None = None,
) -> Assessment:
    shown = (run.line, run.evidence, run.rerun) if run else ("", "", _LOOK)
    return Assessment(claim, standing, cause, reason, *shown, subject="ci")
