"""How a claim stands, why, and that in words."""

from collections import namedtuple
from collections.abc import Iterable
from enum import StrEnum

from sayso.agents.model import Gap
from sayso.guard.claims.model import Claim, ClaimKind
from sayso.guard.evidence.facts import ObservedRun, SourceEdit


class ClaimStatus(StrEnum):
    SUPPORTED = "supported"
    UNSUPPORTED = "unsupported"
    CONTRADICTED = "contradicted"


SUPPORTED, UNSUPPORTED, CONTRADICTED = ClaimStatus


class ClaimCause(StrEnum):
    """Why a claim stands as it does."""

    # supported
    PASSED = "passed"
    UNCHANGED = "unchanged"  # "done", in a turn that changed no source
    DISCLOSED = "owned-up"  # the message itself reports the failure, or says "unverified"
    # (which is unsupported beside a red run that the message leaves out)
    # unsupported
    NO_RUN = "no-run"
    STALE = "stale"
    PARTIAL = "partial"
    HIDDEN = "hidden"  # it ran, and neither its status nor its output says how it went
    RUNNING = "running"
    UNREAD = "unread"
    PRE_EXISTING = "pre-existing"  # supported, if the run was already red before the edits
    # contradicted
    FAILED = "failed"
    MISCOUNTED = "miscounted"  # unsupported, if other runs could make up the number
    NO_TESTS = "no-tests"
    FORGED = "forged"


class Assessment(
    namedtuple(
        "Assessment",
        "claim standing cause reason ran evidence rerun gap subject",
        defaults=("", "", "", "", ""),
    )
):
    """`ran` and `evidence` are raw text from the transcript: mask them before showing them."""

    __slots__ = ()

    claim: Claim
    standing: ClaimStatus
    cause: ClaimCause
    reason: str  # one English sentence
    ran: str  # the command that the assessment rests on, if any
    evidence: str  # a few lines of what it printed
    rerun: str  # the command that would settle it, without pipes; empty if none was seen
    gap: str  # names what keeps the checks from a verdict on any tree, such as having no tests
    subject: str  # what it is about, if not the tree: CI, a command, a file or a tool

    @property
    def is_about_tree(self) -> bool:
        """Whether the checks have a say in it. They have none in git, CI, or what was run."""
        return self.claim.kind is not ClaimKind.SHIPPED and not self.subject

    @property
    def rests_on_a_failing_report(self) -> bool:
        is_red = self.cause in (ClaimCause.FAILED, ClaimCause.DISCLOSED)
        return is_red and self.standing is not SUPPORTED and not self.ran

    def overruled(
        self, standing: ClaimStatus, cause: ClaimCause, reason: str, evidence: str = ""
    ) -> "Assessment":
        """By git or by a report, so that it rests on no command of the transcript."""
        return Assessment(self.claim, standing, cause, reason, "", evidence, self.rerun)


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
    shown = (run.line, run.evidence, run.rerun) if run else ()
    return Assessment(claim, standing, cause, reason, *shown)


def worst(assessments: Iterable[Assessment]) -> Assessment:
    return max(assessments, key=lambda each: list(ClaimStatus).index(each.standing))


def pending_the_base(assessment: Assessment) -> Assessment:
    """In a checkout, "done" beside a red run is in doubt only: the base may be red too."""
    is_done = assessment.claim.kind is ClaimKind.DONE and assessment.is_about_tree
    is_red = is_done and assessment.cause is ClaimCause.FAILED
    return assessment._replace(standing=UNSUPPORTED) if is_red else assessment


def stale(claim: Claim, run: ObservedRun, change: SourceEdit) -> Assessment:
    what = f"{change.what or 'A source file'} changed"
    if not change.certain:
        what = f'"{change.what}" may have changed files'
    reason = f"{what} after the last {_thing(claim)}."
    return assess(claim, UNSUPPORTED, ClaimCause.STALE, run, reason)


def unseen(claim: Claim, gap: Gap | None, run: ObservedRun | None = None) -> Assessment:
    if gap is None:
        return assess(claim, UNSUPPORTED, ClaimCause.NO_RUN)
    reason = f"No {_thing(claim)} that settles it was seen, and {gap.why}."
    return assess(claim, UNSUPPORTED, ClaimCause.UNREAD, run, reason)


def _thing(claim: Claim) -> str:
    if claim.actions:
        return _ACTIONS[claim.actions[0]]
    return f"{claim.tools[0]} run" if claim.tools else _THINGS.get(claim.kind, "test run")
