"""Which panel is recommended, from votes alone."""

from hypothesis import given
from hypothesis import strategies as st

from sayso.calibrate import intervals, scores
from sayso.calibrate.scores import advise
from sayso.record.calibration import CaseResult, Sample
from sayso.report import Usage, Vote


def advice(faults, **reviewers):
    """Each reviewer is its price, the share of faults that it catches, and its vote on controls."""
    cases = [
        Sample(
            **dict.fromkeys(("commit", "subject", "diff"), ""),
            faulty=faulty,
            tested=True,
            added=1,
            removed=1,
            heard={
                name: CaseResult(
                    vote=(Vote.NO_GO if n < share * faults else Vote.GO) if faulty else vote,
                    usage=Usage(cost=cost),
                )
                for name, (cost, share, vote) in reviewers.items()
            },
        )
        for n in range(faults)
        for faulty in (True, False)
    ]
    return advise(list(scores.panels({name: name for name in reviewers}, 1, cases)))[1]


def test_the_cheaper_reviewer_wins_once_the_sample_shows_it_to_be_as_good():
    reviewers = {"dear": (1.0, 0.95, Vote.GO), "cheap": (0.1, 0.9, Vote.GO)}
    few, many = advice(20, **reviewers), advice(200, **reviewers)
    assert (few.reviewers, few.settled) == (("dear",), False) and "too small" in few.why
    assert (many.reviewers, many.settled) == (("cheap",), True)


def test_a_cheaper_reviewer_that_is_worse_does_not_win():
    for cheap in [(0.1, 0.5, Vote.GO), (0.1, 1, Vote.NO_GO), (0.1, 1, Vote.ERROR)]:
        given = advice(30, cheap=cheap, dear=(1.0, 0.9, Vote.GO))
        assert (given.reviewers, given.settled) == (("dear",), True)


def test_a_rubber_stamp_and_a_refuser_are_never_recommended():
    assert advice(50, stamp=(0, 0, Vote.GO), refuser=(0, 1, Vote.NO_GO)).reviewers == ()


@given(st.lists(st.tuples(st.booleans(), st.booleans()), max_size=40))
def test_every_interval_holds_its_estimate(outcomes):
    one, other = ([pair[at] for pair in outcomes] for at in (0, 1))
    rate, (least, most) = intervals.rate(one), intervals.loss(one, other)
    assert 0 <= rate.low <= rate.value <= rate.high <= 1 and rate.low < rate.high
    assert least < (sum(one) - sum(other)) / max(len(one), 1) < most
    table = outcomes.count((True, True)), sum(one), sum(other), len(outcomes)
    assert 0 < intervals.by_chance(*table) <= 1 and -1 <= (intervals.phi(*table) or 0) <= 1
