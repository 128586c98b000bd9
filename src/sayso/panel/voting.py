"""From the reviewers' responses and findings to the panel's verdict. Pure functions."""

from collections import Counter
from collections.abc import Callable, Collection, Iterable, Mapping, Sequence

from msgspec.structs import replace

from sayso.config.schema import RuleName
from sayso.panel.repro_result import is_proven, is_untested
from sayso.panel.response import VOTED, Response, undecided, vote_on_all, worst_answers
from sayso.panel.reviewer_session import ReviewerSession
from sayso.panel.select import TierRules, family_of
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

_NEAR_LINES = 10


def unanimous(votes: Sequence[Vote]) -> Verdict:
    if Vote.NO_GO in votes:
        return Verdict.NEEDS_HUMAN if Vote.GO in votes else Verdict.FAIL
    return Verdict.PASS if set(votes) == {Vote.GO} else Verdict.UNVERIFIED


def majority(votes: Sequence[Vote]) -> Verdict:
    go, no_go, seats = votes.count(Vote.GO), votes.count(Vote.NO_GO), len(votes)
    if 2 * go > seats:
        return Verdict.PASS
    if 2 * no_go > seats:
        return Verdict.FAIL
    return Verdict.NEEDS_HUMAN if 0 < go + no_go == seats else Verdict.UNVERIFIED


# A missing vote keeps its seat, and never counts as `go`.
RULES: Mapping[RuleName, Callable[[Sequence[Vote]], Verdict]] = {
    "unanimous": unanimous,
    "majority": majority,
}


def by_rule(reviews: Sequence[Review], rules: TierRules) -> Verdict:
    return RULES[rules.rule]([review.vote for review in reviews])


def review_of(session: ReviewerSession, parts: Sequence[Response]) -> Review:
    about, (vote, why) = session.about, vote_on_all(parts)
    # If any part fell back on another family's model, the vote is that family's.
    model = max(parts, key=lambda part: family_of(about, part.model) != family_of(about)).model
    return Review(
        reviewer=about.name,
        family=family_of(about, model),
        lens=", ".join(session.lenses),
        vote=vote,
        why=why,
        model=model,
        checklist=worst_answers([a for part in parts for a in part.checklist]),
        requirements=worst_answers([a for part in parts for a in part.requirements]),
        earlier=worst_answers([a for part in parts for a in part.earlier]),
        reused=all(part.reused for part in parts) and not session.spent.calls,
        not_isolated=about.not_isolated,
    )


def one_vote_each(reviews: Sequence[Review], barred: Collection[str]) -> list[Review]:
    """By who really answered: a `barred` family has no vote, and any other has one."""
    counted, void = list(reviews), dict.fromkeys(barred, "the author's family")
    # Of two answers from one family, an objection is the one to keep.
    for at, review in sorted(enumerate(reviews), key=lambda each: each[1].vote is not Vote.NO_GO):
        if review.vote not in VOTED:
            continue
        if whose := void.get(review.family):
            why = f"{review.model} answered, which is of {whose} ({review.family})."
            counted[at] = replace(review, vote=Vote.UNKNOWN, why=why)
        void.setdefault(review.family, "a family that has voted")
    return counted


def decide(
    reviews: Sequence[Review],
    findings: Sequence[Finding],
    rules: TierRules,
    authors: Collection[str],
    confirmed: str | None = None,
    weaker: str = "",
) -> Result:
    """`confirmed` is the id of a failing test with which a second family agrees."""
    voted = by_rule(reviews, rules)
    judged = tuple(_judged(finding, voted, finding.id == confirmed) for finding in findings)
    floor, remark = voted, _remark(voted, judged)
    if voted is Verdict.UNVERIFIED and (item := _unsettled(reviews)):
        floor = Verdict.NEEDS_HUMAN
        remark = f"no reviewer can tell whether requirement {item} is met"
    person = "" if floor is Verdict.FAIL else _wants_a_person(reviews, rules, authors)
    floor = worst([floor, Verdict.NEEDS_HUMAN]) if person else floor
    check = CheckResult(
        name=PANEL,
        verdict=worst([floor, *(finding.verdict for finding in judged)]),
        summary="; ".join(filter(None, [_tally(reviews, rules), remark, person, weaker])),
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


def _tally(reviews: Sequence[Review], rules: TierRules) -> str:
    votes = Counter(review.vote for review in reviews)
    return ", ".join(f"{votes[vote]} {vote}" for vote in Vote if votes[vote]) + f" ({rules.rule})"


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
        note = "; ".join(filter(None, ["outvoted", finding.note]))
        return replace(demoted(finding, note), outvoted=True)
    return blocking(finding, voted)


def _wants_a_person(reviews: Sequence[Review], rules: TierRules, authors: Collection[str]) -> str:
    voters = {review.family for review in reviews if review.vote in VOTED}
    if rules.person:
        return f"tiers.{rules.tier}.person asks for a person"
    if rules.tier is Tier.HIGH and len(voters - set(authors)) < 2:
        return "a high tier needs two other families, or a person"
    return ""


def group(findings: Iterable[Finding]) -> list[list[Finding]]:
    """The findings of each fault, however many reviewers saw it, with the best founded first."""
    groups: list[list[Finding]] = []
    for finding in sorted(findings, key=_weakness):
        if same := next((g for g in groups if _belongs(finding, g)), None):
            same.append(finding)
        else:
            groups.append([finding])
    return groups


def merge(same: Sequence[Finding]) -> Finding:
    """The first of a group, with every other wording kept in its evidence."""
    lead = same[0]
    others = {f.message: f"{f.source}: {f.message}" for f in same if f.message != lead.message}
    return replace(
        lead,
        reviewers=tuple(dict.fromkeys(name for finding in same for name in finding.reviewers)),
        evidence="\n".join(filter(None, [lead.evidence, *others.values()])),
        merged=tuple(sorted({finding.id for finding in same} - {lead.id})),
    )


def _weakness(finding: Finding) -> tuple[bool, bool, bool, int]:
    advisory, rank = finding.severity is Severity.ADVISORY, list(Proof).index(finding.proof)
    return not is_proven(finding), not is_untested(finding), advisory, rank


def _belongs(finding: Finding, same: Sequence[Finding]) -> bool:
    lead = same[0]
    if any(finding.id == other.id for other in same):
        return True
    # One reviewer's findings on different lines are different faults.
    if finding.path != lead.path or any(finding.source == other.source for other in same):
        return False
    alike = (finding.severity, finding.dismissed) == (lead.severity, lead.dismissed)
    return alike and (_covers(lead, finding) or _covers(finding, lead))


def _covers(wide: Finding, narrow: Finding) -> bool:
    lines = [" ".join(line.split()) for line in wide.quote.splitlines()]
    near = abs((wide.line or 0) - (narrow.line or 0)) <= _NEAR_LINES
    return near and len(lines) > 1 and bool(narrow.subject) and narrow.subject in lines
