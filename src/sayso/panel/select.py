"""Who is on the panel, under which rule, and with which emphasis. Pure functions."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass

from sayso.config.schema import Config, RuleName
from sayso.llm import Description, families
from sayso.report import NotChecked, Tier

# Reviewers whose family nobody can tell might all be one model, so they share a vote.
UNKNOWN_FAMILY = "unknown"
_SEATS = {Tier.TRIVIAL: 0, Tier.LOW: 1, Tier.NORMAL: 3, Tier.HIGH: 3}
PASS_AUTHOR = 'Pass --author (a vendor, a model or "human")'
_ALLOW = "set panel.allow_same_family = true"


@dataclass(frozen=True)
class TierRules:
    """What a tier asks for."""

    tier: Tier
    rule: RuleName
    seats: int  # at most
    person: bool


@dataclass(frozen=True)
class PanelChoice:
    voters: tuple[Description, ...] = ()
    reserves: tuple[Description, ...] = ()  # other families, for which the tier has no seat
    left_out: tuple[NotChecked, ...] = ()
    weaker: str = ""  # why independence from the author is not assured
    problem: str = ""  # why nobody can review, with the remedy


def rules_for(
    tier: Tier, config: Config, rule: RuleName | None, *, author_known: bool
) -> TierRules:
    chosen = getattr(config.tiers, tier)
    seats = _SEATS[tier]
    if seats == 1 and not (author_known or config.panel.allow_same_family):
        seats = 2  # either one could be the author's own family
    return TierRules(
        tier=tier,
        rule=rule or chosen.rule or ("unanimous" if tier is Tier.HIGH else "majority"),
        seats=seats if chosen.reviewers is None else chosen.reviewers,
        person=chosen.person,
    )


def family_of(reviewer: Description, answered_by: str = "") -> str:
    """A provider may fall back on another model, and then that model's family counts."""
    return families.of_model(answered_by) or reviewer.family or UNKNOWN_FAMILY


def choose(
    reviewers: Sequence[Description],
    authors: Collection[str],
    seats: int,
    allow_same: bool,
    name_the_author: str = PASS_AUTHOR,
) -> PanelChoice:
    """One reviewer for each family, in the configured order, with those that are ready first."""
    first: dict[str, Description] = {}
    for reviewer in sorted(reviewers, key=lambda reviewer: bool(reviewer.problem)):
        first.setdefault(family_of(reviewer), reviewer)
    if not allow_same and (problem := _not_independent(list(first), authors, name_the_author)):
        return PanelChoice(problem=problem)
    able = [each for family, each in first.items() if family not in authors] or [*first.values()]
    left_out = tuple(_left_out(each, authors) for each in reviewers if each not in able)
    voters = tuple(able[:seats])
    return PanelChoice(voters, tuple(able[seats:]), left_out, _weaker(voters, authors))


def share_lenses(names: Sequence[str], seats: int) -> list[tuple[str, ...]]:
    """Every lens goes to a voter, and every voter gets a lens."""
    return [tuple(names[at::seats]) or (names[at % len(names)],) for at in range(seats)]


def _not_independent(offered: Sequence[str], authors: Collection[str], name_the_author: str) -> str:
    if all(family in authors for family in offered):
        return (
            f"Every reviewer is of the author's family ({', '.join(offered)}). "
            f"Add a reviewer of another family, or {_ALLOW}."
        )
    if not authors and len(offered) == 1:
        return (
            f"The author is unknown, and may be of the only family at hand ({offered[0]}). "
            f"{name_the_author}, add a reviewer of another family, or {_ALLOW}."
        )
    return ""


def _left_out(reviewer: Description, authors: Collection[str]) -> NotChecked:
    why = f"{reviewer.family} has one vote, which another reviewer casts"
    if reviewer.family is None:
        why = 'reviewers of unknown family share one vote; give each its "family"'
    elif reviewer.family in authors:
        why = f"{reviewer.family} is the author's family"
    return NotChecked(f"{reviewer.name}'s opinion", why)


def _weaker(voters: Sequence[Description], authors: Collection[str]) -> str:
    if any(reviewer.family in authors for reviewer in voters):
        return "the author's own family reviewed, in a fresh context"
    if len(voters) == 1 and not authors:
        return "the author is unknown, and may be of the reviewer's family"
    unknown = next((reviewer.name for reviewer in voters if reviewer.family is None), None)
    return f"the family of {unknown} is unknown" if unknown and set(authors) != {"human"} else ""
