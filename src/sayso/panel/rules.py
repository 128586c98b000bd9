"""From votes to a verdict. A missing vote keeps its seat, and never counts as `go`."""

from collections.abc import Callable, Mapping, Sequence

from sayso.config.schema import RuleName
from sayso.report import Verdict, Vote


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


RULES: Mapping[RuleName, Callable[[Sequence[Vote]], Verdict]] = {
    "unanimous": unanimous,
    "majority": majority,
}
