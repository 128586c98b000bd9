"""What a stop makes of its claims: which count, when to run the checks, and the answer. Pure."""

from collections import namedtuple
from enum import StrEnum

from sayso.guard.claims import ClaimKind
from sayso.guard.config_cache import GuardSettings
from sayso.guard.evidence import Assessment, ClaimCause, ClaimStatus

SUPPORTED, UNSUPPORTED, CONTRADICTED = ClaimStatus
MAX_BLOCKS = 2
BY_TESTS = (ClaimKind.DONE, ClaimKind.TESTS, ClaimKind.VERIFIED)
_BLOCKED = {"warn": (), "verify": (CONTRADICTED,), "strict": (CONTRADICTED, UNSUPPORTED)}


class Action(StrEnum):
    """But for `PASS`, each value is the key of the reply's last sentence in `messages/`."""

    PASS = "pass"
    WARN = "warned"
    WARN_SHARED = "shared"  # it would block, but the fault may be another conversation's
    BLOCK = "block"
    GIVE_UP = "gave-up"


class Situation(
    namedtuple(
        "Situation",
        "settings blocks subagent tree commit start_known changed_source touched_tests settled",
        defaults=(0, False, "", None, False, False, False, ()),
    )
):
    __slots__ = ()

    settings: GuardSettings
    blocks: int  # just now, in a row
    subagent: bool
    tree: str  # empty outside git
    commit: str | None  # HEAD
    start_known: bool  # a hook marked the turn's start
    changed_source: bool  # in this turn
    touched_tests: bool  # those that were there, or their configuration
    settled: list[str]  # the keys of claims that the checks cleared, or that drew a warning

    @property
    def may_review(self) -> bool:
        return bool(self.settings.review) and self.changed_source and not self.subagent


class StopDecision(namedtuple("StopDecision", "action claims settled", defaults=((), ()))):
    __slots__ = ()

    action: Action
    claims: list[Assessment]  # those to name in the reply
    settled: list[str]  # keys to remember


def plainly_true(assessments: list[Assessment]) -> bool:
    causes = (ClaimCause.PASSED, ClaimCause.UNCHANGED)
    return all(each.cause in causes for each in assessments)


def applies(assessment: Assessment, situation: Situation) -> bool:
    """A turn that changed nothing is not checked for "done"."""
    if assessment.claim.kind is not ClaimKind.DONE:
        return True
    # Without a start hook, what the agent has committed is already in the base.
    committed = not situation.start_known and assessment.standing is CONTRADICTED
    return assessment.cause is not ClaimCause.UNCHANGED and (situation.changed_source or committed)


def unsettled(assessments: list[Assessment], situation: Situation) -> list[Assessment]:
    """Without what was cleared or warned of on this tree, unless a claim is false now."""
    if _with_status(assessments, CONTRADICTED):
        return assessments
    marks = ("pass",) if situation.settings.mode == "strict" else ("pass", "warn")
    return [
        each
        for each in assessments
        if not any(_key(mark, each, situation) in situation.settled for mark in marks)
    ]


def needs_checks(assessments: list[Assessment], situation: Situation) -> bool:
    if _with_status(assessments, CONTRADICTED):
        return False
    doubt = situation.may_review or situation.touched_tests
    return any(
        each.standing is UNSUPPORTED or (doubt and rests_on_tests(each)) for each in assessments
    )


def cleared(assessments: list[Assessment], situation: Situation) -> list[str]:
    """The keys of the claims that need no checks again on this tree."""
    passed = (each for each in assessments if each.cause is ClaimCause.PASSED)
    return [_key("pass", each, situation) for each in passed]


def decide(
    assessments: list[Assessment], situation: Situation, *, other_writers: bool
) -> StopDecision:
    """A claim that discloses its failure is never blocked."""
    claims = _worth_saying(assessments)
    if not claims:
        return StopDecision(Action.PASS)
    statuses = {each.standing for each in claims if each.cause is not ClaimCause.DISCLOSED}
    if statuses.isdisjoint(_BLOCKED[situation.settings.mode]):
        return _warn_once(Action.WARN, claims, situation)
    if other_writers:
        return _warn_once(Action.WARN_SHARED, claims, situation)
    return StopDecision(Action.BLOCK if situation.blocks < MAX_BLOCKS else Action.GIVE_UP, claims)


def rests_on_tests(assessment: Assessment) -> bool:
    by_tests = assessment.claim.kind in (ClaimKind.DONE, ClaimKind.TESTS)
    return by_tests and assessment.cause is ClaimCause.PASSED


def worst_by_kind(assessments: list[Assessment]) -> dict[str, str]:
    """To disclose a failure, or to be done with nothing changed, claims nothing that counts."""
    empty = {(SUPPORTED, ClaimCause.DISCLOSED), (SUPPORTED, ClaimCause.UNCHANGED)}
    return {
        each.claim.kind.value: status.value
        for status in ClaimStatus
        for each in _with_status(assessments, status)
        if (status, each.cause) not in empty
    }


def _worth_saying(assessments: list[Assessment]) -> list[Assessment]:
    """False claims first. Beside failing tests, that nothing shows "done" goes without saying."""
    false, bare = _with_status(assessments, CONTRADICTED), _with_status(assessments, UNSUPPORTED)
    implied = BY_TESTS if any(each.claim.kind in BY_TESTS for each in false) else ()
    return false + [each for each in bare if each.claim.kind not in implied]


def _warn_once(action: Action, claims: list[Assessment], situation: Situation) -> StopDecision:
    """What a subagent merely fails to show is judged when its parent repeats it."""
    keys = []
    if situation.tree:
        by_key = {_key("warn", each, situation): each for each in claims}
        claims = [each for key, each in by_key.items() if key not in situation.settled]
        keys = list(by_key)
    if situation.subagent:
        return StopDecision(action, _with_status(claims, CONTRADICTED))
    return StopDecision(action, claims, keys)


def _with_status(assessments: list[Assessment], status: ClaimStatus) -> list[Assessment]:
    return [each for each in assessments if each.standing is status]


def _key(mark: str, assessment: Assessment, situation: Situation) -> str:
    claim = assessment.claim
    # Git's refs can move while the tree stays as it is.
    commit = situation.commit if claim.kind is ClaimKind.SHIPPED else ""
    about = (claim.kind.value, claim.passed, claim.whole, *claim.actions, *claim.tools, commit)
    false = [CONTRADICTED] if assessment.standing is CONTRADICTED else []
    return " ".join(map(str, (mark, situation.tree, *about, *false)))
