"""From the seats' reviews and findings to the panel's verdict. Pure functions."""

from collections import Counter
from collections.abc import Collection, Iterator, Sequence

from msgspec.structs import replace

from sayso.panel.response import is_untested, undecided
from sayso.panel.rules import RULES
from sayso.panel.select import TierRules
from sayso.report import (
    PANEL,
    CheckResult,
    Finding,
    Proof,
    Result,
    Review,
    Severity,
    Tier,
    Verdict,
    Vote,
    blocking,
    demoted,
    worst,
)

_VOTED = (Vote.GO, Vote.NO_GO)


def one_vote_each(reviews: Sequence[Review], barred: Collection[str]) -> Iterator[Review]:
    """By who really answered: a `barred` family has no vote, and any other has one."""
    voted: set[str] = set()
    # Of two answers from one family, an objection is the one to keep.
    order = sorted(range(len(reviews)), key=lambda at: reviews[at].vote is not Vote.NO_GO)
    void = {}
    for at in (at for at in order if reviews[at].vote in _VOTED):
        family = reviews[at].family
        if family in barred or family in voted:
            void[at] = "the author's family" if family in barred else "a family that has voted"
        voted.add(family)
    for at, review in enumerate(reviews):
        why = f"{review.model} answered, which is of {void.get(at)} ({review.family})."
        yield replace(review, vote=Vote.UNKNOWN, why=why) if at in void else review


def by_rule(reviews: Sequence[Review], terms: TierRules) -> Verdict:
    return RULES[terms.rule]([review.vote for review in reviews])


def conclude(
    reviews: Sequence[Review],
    findings: Sequence[Finding],
    terms: TierRules,
    *,
    authors: Collection[str],
    confirmed: Collection[str],
    weaker: str = "",
) -> Result:
    """`confirmed` are the ids of the failing tests with which a second family agrees."""
    voted = by_rule(reviews, terms)
    judged = tuple(_judged(finding, voted, finding.id in confirmed) for finding in findings)
    tally = Counter(review.vote for review in reviews)
    said = [", ".join(f"{tally[vote]} {vote}" for vote in Vote if tally[vote]) + f" ({terms.rule})"]
    floor, person = voted, _wants_a_person(reviews, terms, authors)
    if voted is Verdict.UNVERIFIED and (unsettled := _unsettled(reviews)):
        floor = Verdict.NEEDS_HUMAN
        said.append(f"no reviewer can tell whether requirement {unsettled} is met")
    elif remark := _remark(voted, judged):
        said.append(remark)
    if person:
        floor = worst([floor, Verdict.NEEDS_HUMAN])
        said += [person] if floor is not Verdict.FAIL else []
    check = CheckResult(
        name=PANEL,
        verdict=worst([floor, *(finding.verdict for finding in judged)]),
        summary="; ".join([*said, weaker] if weaker else said),
        weaker=bool(weaker),
        floor=floor,
    )
    return Result((check,), judged)


def with_blind_tests(panel: Result, blind: Result) -> Result:
    """The blind tests' own line, whose verdict is what the panel made of their failures."""
    ids = {finding.id for finding in blind.findings}
    judged = [finding.verdict for finding in panel.findings if finding.id in ids]
    checks = tuple(replace(c, verdict=worst([c.floor, *judged])) for c in blind.checks)
    return panel + Result(checks, not_checked=blind.not_checked)


def is_proven(finding: Finding) -> bool:
    return finding.severity is Severity.BLOCKING and finding.proof is Proof.REPRODUCED


def _unsettled(reviews: Sequence[Review]) -> str:
    """A requirement on which asking again would not help: all have answered, and none can tell."""
    if any(review.vote is Vote.ERROR for review in reviews):
        return ""
    unknown = undecided([answered for review in reviews for answered in review.requirements])
    return unknown[0].item if unknown else ""


def _remark(voted: Verdict, findings: Sequence[Finding]) -> str:
    if voted is Verdict.FAIL:
        return ""
    if any(map(is_proven, findings)):
        return "a failing test cannot be outvoted"
    if any(map(is_untested, findings)):
        return "a finding whose test could not be run is for a person to decide"
    if voted is Verdict.UNVERIFIED:
        return "too few votes: fix the cause below, and run it again"
    return "the reviewers are split" if voted is Verdict.NEEDS_HUMAN else ""


def _judged(finding: Finding, voted: Verdict, confirmed: bool) -> Finding:
    if is_proven(finding):
        sure = confirmed or voted is Verdict.FAIL
        note = "a second family agrees with its test" if confirmed else finding.note
        return blocking(replace(finding, note=note), Verdict.FAIL if sure else Verdict.NEEDS_HUMAN)
    if is_untested(finding):
        return blocking(finding, worst([voted, Verdict.NEEDS_HUMAN]))
    if finding.severity is Severity.ADVISORY:
        return finding
    if voted is Verdict.PASS:
        return demoted(finding, "; ".join(filter(None, ["outvoted", finding.note])))
    return blocking(finding, voted)


def _wants_a_person(reviews: Sequence[Review], terms: TierRules, authors: Collection[str]) -> str:
    voters = {review.family for review in reviews if review.vote in _VOTED}
    if not reviews:
        return ""  # nobody could be seated, which has its own remedy
    if terms.person:
        return f"tiers.{terms.tier}.person asks for a person"
    if terms.tier is Tier.HIGH and len(voters - set(authors)) < 2:
        return "a high tier needs two other families, or a person"
    return ""
