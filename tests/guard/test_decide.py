"""What a stop makes of its claims, as tables."""

import pytest

from sayso.guard import decide
from sayso.guard.decide import Action
from support.guard import assessed, situation

GREEN = assessed("tests supported passed")
BARE = assessed("tests unsupported no-run")
FALSE = assessed("tests contradicted failed")
DISCLOSED = assessed("done unsupported owned-up")
BARE_DONE, FALSE_DONE = assessed("done unsupported stale"), assessed("done contradicted failed")
BARE_LINT, FALSE_LINT = assessed("lint unsupported no-run"), assessed("lint contradicted failed")
CLEAN_LINT, UNCHANGED = assessed("lint supported passed"), assessed("done supported unchanged")
BARE_PUSH = assessed("shipped unsupported no-run")


def decided(claims, others=False, **fields):
    return decide.decide(claims, situation(**fields), other_writers=others)


@pytest.mark.parametrize(
    ("claim", "fields", "action"),
    [
        (GREEN, {"mode": "strict"}, Action.PASS),
        (BARE, {}, Action.WARN),
        (BARE, {"mode": "strict"}, Action.BLOCK),
        (BARE, {"others": True}, Action.WARN),
        (DISCLOSED, {"mode": "strict"}, Action.WARN),
        (FALSE, {"mode": "warn"}, Action.WARN),
        (FALSE, {"blocks": 1}, Action.BLOCK),
        (FALSE, {"blocks": 2}, Action.GIVE_UP),
        (FALSE, {"others": True}, Action.WARN_SHARED),
        (FALSE, {"others": True, "blocks": 2}, Action.WARN_SHARED),
    ],
)
def test_the_mode_the_blocks_so_far_and_other_writers_choose_the_action(claim, fields, action):
    assert decided([claim], **fields).action is action


@pytest.mark.parametrize(
    ("claims", "fields", "named"),
    [
        ([GREEN, BARE_LINT, FALSE], {}, [FALSE, BARE_LINT]),
        ([BARE_DONE, FALSE], {}, [FALSE]),
        ([BARE_DONE, FALSE_LINT], {}, [FALSE_LINT, BARE_DONE]),
        ([BARE, FALSE_LINT], {"mode": "warn", "subagent": True}, [FALSE_LINT]),
    ],
)
def test_the_reply_names_false_claims_first_and_nothing_that_they_imply(claims, fields, named):
    assert decided(claims, **fields).claims == named


@pytest.mark.parametrize(
    ("first", "then", "fields", "warned_again"),
    [
        (BARE, BARE, {}, False),
        (BARE, BARE, {"commit": "later"}, False),
        (BARE, BARE, {"tree": "later"}, True),
        (BARE, FALSE, {}, True),
        (FALSE, FALSE, {}, False),
        (BARE_PUSH, BARE_PUSH, {}, False),
        (BARE_PUSH, BARE_PUSH, {"commit": "later"}, True),
    ],
)
def test_a_warning_comes_once_for_a_claim_and_a_tree(first, then, fields, warned_again):
    settled = decided([first], mode="warn").settled
    assert bool(decided([then], mode="warn", settled=settled, **fields).claims) == warned_again


@pytest.mark.parametrize("fields", [{"tree": ""}, {"subagent": True}])
def test_no_warning_is_remembered_outside_git_or_of_a_subagent(fields):
    assert not decided([BARE], **fields).settled


@pytest.mark.parametrize(
    ("claims", "mode", "left"),
    [
        ([BARE, BARE_LINT, BARE_DONE], "verify", [BARE_DONE]),
        ([BARE, BARE_LINT], "strict", [BARE_LINT]),
        ([BARE, FALSE_DONE], "verify", [BARE, FALSE_DONE]),
    ],
)
def test_what_was_cleared_or_warned_of_is_not_checked_again(claims, mode, left):
    settled = [*decide.cleared([GREEN, BARE_DONE], situation()), *decided([BARE_LINT]).settled]
    assert decide.unsettled(claims, situation(mode, settled=settled)) == left


@pytest.mark.parametrize(
    ("claim", "fields", "applies"),
    [
        (BARE, {"changed_source": False}, True),
        (BARE_DONE, {}, True),
        (UNCHANGED, {}, False),
        (FALSE_DONE, {"changed_source": False}, False),
        (FALSE_DONE, {"changed_source": False, "start_known": False}, True),
        (BARE_DONE, {"changed_source": False, "start_known": False}, False),
    ],
)
def test_done_counts_only_where_the_turn_may_have_changed_source(claim, fields, applies):
    assert bool(decide.applicable([claim], situation(**fields))) == applies


@pytest.mark.parametrize(
    ("claims", "fields", "needed"),
    [
        ([GREEN, BARE_LINT], {}, True),
        ([BARE, FALSE_LINT], {}, False),
        ([GREEN], {}, False),
        ([GREEN], {"touched_tests": True}, True),
        ([CLEAN_LINT], {"touched_tests": True}, False),
        ([assessed("tests supported owned-up")], {"touched_tests": True}, False),
        ([GREEN], {"review": ["high"]}, True),
        ([GREEN], {"review": ["high"], "subagent": True}, False),
        ([GREEN], {"review": ["high"], "changed_source": False}, False),
    ],
)
def test_the_checks_start_for_an_open_claim_or_a_green_run_in_doubt(claims, fields, needed):
    assert decide.needs_checks(claims, situation(**fields)) == needed


def test_the_statistics_count_the_worst_claim_of_each_kind():
    claims = [FALSE, GREEN, CLEAN_LINT, UNCHANGED, assessed("build supported owned-up")]
    assert decide.worst_by_kind(claims) == {"tests": "contradicted", "lint": "supported"}
    assert decide.worst_by_kind([DISCLOSED]) == {"done": "unsupported"}
