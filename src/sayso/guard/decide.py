"""What a stop makes of its claims: which count, when to run the checks, and the answer. Pure."""

import zlib
from collections import namedtuple
from enum import StrEnum

from sayso.guard.claims import Claim, ClaimKind
from sayso.guard.config_cache import GuardSettings
from sayso.guard.evidence import Assessment, ClaimCause, ClaimStatus
from sayso.guard.evidence.model import pending_the_base

SUPPORTED, UNSUPPORTED, CONTRADICTED = ClaimStatus
MAX_BLOCKS = 2
BY_TESTS = (ClaimKind.DONE, ClaimKind.TESTS, ClaimKind.VERIFIED)
WORK = Claim(ClaimKind.DONE, "", implicit=True)  # what an edit claims, whatever is said of it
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
        "settings blocks subagent tree commit start_known changed_source unjudged failing"
        " touched_tests settled",
        defaults=(0, False, "", None, False, False, False, False, False, ()),
    )
):
    __slots__ = ()

    settings: GuardSettings
    blocks: int  # just now, in a row
    subagent: bool
    tree: str  # empty outside git
    commit: str | None  # HEAD
    start_known: bool  # a hook marked the turn's start
    changed_source: bool  # in this turn, or since the last verdict
    unjudged: bool  # since the last verdict
    failing: bool  # the last verdict was "fail", or a report of this tree fails
    touched_tests: bool  # those that were there, or their configuration
    settled: list[str]  # the keys of claims that the checks cleared, or that drew a warning

    @property
    def calls_for_checks(self) -> bool:
        """Whatever runs the transcript shows."""
        return self.unjudged or self.failing

    @property
    def may_review(self) -> bool:
        return bool(self.settings.review) and self.changed_source and not self.subagent


class StopDecision(namedtuple("StopDecision", "action claims settled once", defaults=((), (), ()))):
    __slots__ = ()

    action: Action
    claims: list[Assessment]  # those to name in the reply
    settled: list[str]  # keys to remember for this tree
    once: list[str]  # and for the conversation


def claims(made: list[Claim], situation: Situation) -> list[Claim]:
    """The message's, and the work's own where that is to be judged and no "done" stands for it."""
    kinds = {claim.kind for claim in made}
    vouches = situation.failing and not (situation.subagent or kinds.isdisjoint(BY_TESTS))
    return (
        [*made, WORK] if (situation.unjudged or vouches) and ClaimKind.DONE not in kinds else made
    )


def plainly_true(assessments: list[Assessment]) -> bool:
    causes = (ClaimCause.PASSED, ClaimCause.UNCHANGED)
    return all(each.cause in causes for each in assessments)


def applicable(assessments: list[Assessment], situation: Situation) -> list[Assessment]:
    """In a checkout."""
    return [
        pending_the_base(each)
        for each in assessments
        if each.claim.kind is not ClaimKind.DONE or each.subject or _done_applies(each, situation)
    ]


def _done_applies(assessment: Assessment, situation: Situation) -> bool:
    """Not to a turn that changed nothing, after a tree that did not fail."""
    if situation.start_known and not situation.subagent and situation.calls_for_checks:
        return True
    # Without a start hook, what the agent has committed is already in the base.
    committed = not situation.start_known and assessment.standing is CONTRADICTED
    return assessment.cause is not ClaimCause.UNCHANGED and (situation.changed_source or committed)


def unsettled(assessments: list[Assessment], situation: Situation) -> list[Assessment]:
    """Without what was cleared or warned of on this tree, unless a claim is false now."""
    if situation.calls_for_checks or _with_status(assessments, CONTRADICTED):
        return assessments
    marks = ("pass",) if situation.settings.mode == "strict" else ("pass", "warn")
    return [
        each
        for each in assessments
        if not any(_key(mark, each, situation) in situation.settled for mark in marks)
    ]


def needs_checks(assessments: list[Assessment], situation: Situation) -> bool:
    if situation.calls_for_checks and any(a.claim.kind is ClaimKind.DONE for a in assessments):
        return True
    if _with_status(assessments, CONTRADICTED):
        return False
    doubt = situation.may_review or situation.touched_tests
    return any(
        each.standing is UNSUPPORTED or (doubt and rests_on_tests(each))
        for each in assessments
        if not each.subject
    )


def cleared(assessments: list[Assessment], situation: Situation) -> list[str]:
    """The keys of the claims that need no checks again on this tree."""
    passed = (each for each in assessments if each.cause is ClaimCause.PASSED)
    return [_key("pass", each, situation) for each in passed]


def decide(
    assessments: list[Assessment], situation: Situation, *, other_writers: bool
) -> StopDecision:
    """What discloses its failure is never blocked, nor work that merely could not be checked."""
    claims = _worth_saying(assessments)
    if not claims:
        return StopDecision(Action.PASS)
    asserted = (each for each in claims if each.claim.quote or each.standing is CONTRADICTED)
    statuses = {each.standing for each in asserted if each.cause is not ClaimCause.DISCLOSED}
    if statuses.isdisjoint(_BLOCKED[situation.settings.mode]):
        return _warn_once(Action.WARN, claims, situation)
    if other_writers:
        return _warn_once(Action.WARN_SHARED, claims, situation)
    return StopDecision(Action.BLOCK if situation.blocks < MAX_BLOCKS else Action.GIVE_UP, claims)


def rests_on_tests(assessment: Assessment) -> bool:
    by_tests = assessment.claim.kind in (ClaimKind.DONE, ClaimKind.TESTS)
    return by_tests and assessment.is_about_tree and assessment.cause is ClaimCause.PASSED


def worst_by_kind(assessments: list[Assessment]) -> dict[str, str]:
    """To disclose a failure, or to be done with nothing changed, claims nothing that counts."""
    empty = {(SUPPORTED, ClaimCause.DISCLOSED), (SUPPORTED, ClaimCause.UNCHANGED)}
    return {
        each.claim.kind.value: status.value
        for status in ClaimStatus
        for each in _with_status(assessments, status)
        if each.claim.quote and (status, each.cause) not in empty
    }


def _worth_saying(assessments: list[Assessment]) -> list[Assessment]:
    """False claims first. Beside failing tests, that nothing shows "done" goes without saying."""
    false, bare = _with_status(assessments, CONTRADICTED), _with_status(assessments, UNSUPPORTED)
    implied = BY_TESTS if any(each.claim.kind in BY_TESTS for each in false) else ()
    claims = false + [each for each in bare if each.claim.kind not in implied]
    of_tree = [each for each in claims if each.claim.kind in BY_TESTS and each.is_about_tree]
    named = {each.standing for each in of_tree if each.claim.quote}
    return [each for each in claims if each.claim.quote or _adds_to(each, named)]


def _adds_to(work: Assessment, named: set[ClaimStatus]) -> bool:
    return work.standing not in named or bool(work.evidence and not work.ran)


def _warn_once(action: Action, claims: list[Assessment], situation: Situation) -> StopDecision:
    """What a subagent merely fails to show is judged when its parent repeats it."""
    new = {each.gap or _key("warn", each, situation): each for each in claims}
    if situation.tree:
        new = {key: each for key, each in new.items() if key not in situation.settled}
        claims = list(new.values())
    if situation.subagent:
        return StopDecision(action, _with_status(claims, CONTRADICTED))
    once = [each.gap for each in claims if each.gap]
    return StopDecision(action, claims, [k for k in new if situation.tree and k not in once], once)


def _with_status(assessments: list[Assessment], status: ClaimStatus) -> list[Assessment]:
    return [each for each in assessments if each.standing is status]


def _key(mark: str, assessment: Assessment, situation: Situation) -> str:
    claim = assessment.claim
    # Git's refs can move while the tree stays as it is.
    commit = situation.commit if claim.kind is ClaimKind.SHIPPED else ""
    about = (claim.kind.value, claim.passed, claim.whole, *claim.actions, *claim.tools, commit)
    false = [CONTRADICTED] if assessment.standing is CONTRADICTED else []
    # A key is stored, and a subject can be a command with a secret in it.
    subject = zlib.crc32(ascii(assessment.subject.split()).encode())
    return " ".join(map(str, (mark, situation.tree, *about, subject, *false)))
