"""Who sits on the panel, under which rule, and with which emphasis. Pure functions."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass

from sayso.config.schema import Config, RuleName
from sayso.llm import Description
from sayso.report import NotChecked, Tier

# Reviewers whose family nobody can tell might all be one model, so they share a vote.
UNKNOWN_FAMILY = "unknown"
_SEATS = {Tier.TRIVIAL: 0, Tier.LOW: 1, Tier.NORMAL: 3, Tier.HIGH: 3}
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
    seated: tuple[Description, ...] = ()
    bench: tuple[Description, ...] = ()  # other families, for which the tier has no seat
    left_out: tuple[NotChecked, ...] = ()
    weaker: str = ""  # why independence from the author is not assured
    problem: str = ""  # why nobody sits, with the remedy


def terms_for(
    tier: Tier, policy: Config, rule: RuleName | None, *, author_known: bool
) -> TierRules:
    chosen = getattr(policy.tiers, tier)
    seats = _SEATS[tier]
    if seats == 1 and not (author_known or policy.panel.allow_same_family):
        seats = 2  # either one could be the author's own family
    return TierRules(
        tier=tier,
        rule=rule or chosen.rule or ("unanimous" if tier is Tier.HIGH else "majority"),
        seats=seats if chosen.reviewers is None else chosen.reviewers,
        person=chosen.person,
    )


def family_of(reviewer: Description) -> str:
    return reviewer.family or UNKNOWN_FAMILY


def seat(
    reviewers: Sequence[Description], authors: Collection[str], seats: int, *, allow_same: bool
) -> PanelChoice:
    """One reviewer for each family, in the configured order, with those that are ready first."""
    first: dict[str, Description] = {}
    for reviewer in sorted(reviewers, key=lambda reviewer: bool(reviewer.problem)):
        first.setdefault(family_of(reviewer), reviewer)
    others = [reviewer for family, reviewer in first.items() if family not in authors]
    if not allow_same and not others:
        return PanelChoice(
            problem=f"Every reviewer is of the author's family ({', '.join(first)}). "
            f"Add a reviewer of another family, or {_ALLOW}."
        )
    if not allow_same and not authors and len(others) == 1:
        return PanelChoice(
            problem=f"The author is unknown, and may be of the only family at hand "
            f'({family_of(others[0])}). Pass --author (a vendor, a model or "human"), add a '
            f"reviewer of another family, or {_ALLOW}."
        )
    able = others or list(first.values())
    left_out = tuple(
        NotChecked(f"{reviewer.name}'s opinion", _why_left_out(reviewer, authors))
        for reviewer in reviewers
        if reviewer not in able
    )
    seated = tuple(able[:seats])
    return PanelChoice(seated, tuple(able[seats:]), left_out, _weaker(seated, authors))


def share_lenses(names: Sequence[str], seats: int) -> list[tuple[str, ...]]:
    """Every lens goes to a seat, and every seat gets a lens."""
    return [tuple(names[at::seats]) or (names[at % len(names)],) for at in range(seats)]


def _why_left_out(reviewer: Description, authors: Collection[str]) -> str:
    if reviewer.family is None:
        return 'reviewers of unknown family share one vote; give each its "family"'
    if reviewer.family in authors:
        return f"{reviewer.family} is the author's family"
    return f"{reviewer.family} has one vote, which another reviewer casts"


def _weaker(seated: Sequence[Description], authors: Collection[str]) -> str:
    if any(reviewer.family in authors for reviewer in seated):
        return "the author's own family reviewed, in a fresh context"
    if len(seated) == 1 and not authors:
        return "the author is unknown, and may be of the reviewer's family"
    unknown = next((reviewer.name for reviewer in seated if reviewer.family is None), None)
    return f"the family of {unknown} is unknown" if unknown and set(authors) != {"human"} else ""
