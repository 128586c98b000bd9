"""What became of an old test: a row for each rule, on made-up results."""

import pytest

from sayso.checks.regression.old_tests import judge_old_tests
from support.scenes import COMMAND, FILE, LISTED, PASSED, SKIPPED, evidence_of, key, ran, verdicts

TOTAL = "def total(prices, coupon=0):\n    return sum(prices) * (100 - coupon) // 100\n"
CART = f"{TOTAL}def largest(prices):\n    return max(prices)\ndef tax(n):\n    return n\n"
LAST = "    assert total([40, 50], coupon=10) == 81\n"
COUPON = f"def test_coupon():\n    assert total([40, 50], 0) == 90\n{LAST}"
LARGEST = "def test_largest():\n    assert largest([1, 3, 2]) == 3\n"
FILES = {"cart.py": CART, FILE: f"from cart import *\n{COUPON}{LARGEST}", "tests/data/ten.txt": "1"}
BREAKS, REMOVES = ("cart.py", "// 100", "// 99"), ("cart.py", TOTAL, "")
DELETES, WIDENS, DROPS = (FILE, COUPON, ""), (FILE, "== 81", "> 0"), (FILE, LAST, "")
EMPTIES, NO_DATA = (FILE, COUPON, "def test_coupon():\n    pass\n"), ("tests/data/ten.txt", None)
WRONG, NO_NAME = "assert 80 == 81", "NameError: name 'total' is not defined"
CALL, DEPRECATED = "TypeError: total() missing 1 required", "DeprecationWarning: old"
RETITLED = COUPON.replace("_coupon", "_off").replace("81", "80")
UNLIKE = "def test_off():\n    due = total(list(range(9)),5)\n    assert 1<due<99,'no'\n"
UNLOADED = ran({}, {FILE: "ImportError: cannot import name 'total' from 'cart'"})
LOOSENED, REWRITTEN, REMOVED = "loosened-test:needs-human", "rewritten-test", "removed-test"
DELETED, DOUBTFUL = "deleted-test:fail", "deleted-test:needs-human"


def coupon(outcome):
    return {"test_coupon": outcome}


def judged(context, **cells):
    return " ".join(verdicts(judge_old_tests(context.code, evidence_of(context, **cells))))


BROKEN = {
    "skipped": ([BREAKS, WIDENS], {"head": coupon(SKIPPED), "before": ran()}, "skipped-test:fail"),
    "emptied": ([BREAKS, EMPTIES], {}, "emptied-test:fail"),
    "widened": ([BREAKS, WIDENS], {}, LOOSENED),
    "an assertion dropped": ([BREAKS, DROPS], {}, LOOSENED),
    "still red": ([BREAKS, WIDENS], {"head": coupon(WRONG)}, ""),
    "the head's run ended early": ([BREAKS, DELETES], {"head": ran(problem="Timed out")}, ""),
    "it ran before the early end": (
        [BREAKS, WIDENS],
        {"head": ran(coupon(PASSED), problem="Timed out")},
        LOOSENED,
    ),
    "flaky on the new code": ([BREAKS, WIDENS], {"flaky": {key("test_coupon")}}, ""),
    "rewritten": ([BREAKS, WIDENS], {"before": coupon(WRONG)}, REWRITTEN),
    "asserts less, of new behaviour": ([BREAKS, DROPS], {"before": coupon(WRONG)}, REWRITTEN),
    "asserts less, of a new name": ([BREAKS, DROPS], {"before": coupon(NO_NAME)}, LOOSENED),
    "asserts as much, of a new name": ([BREAKS, WIDENS], {"before": coupon(NO_NAME)}, REWRITTEN),
    "passes in its old file": (
        [BREAKS, WIDENS],
        {"before": UNLOADED, "spliced": ran(coupon(PASSED))},
        LOOSENED,
    ),
    "not run on the old code": (
        [BREAKS, WIDENS],
        {"before": ran(problem="Timed out")},
        "could-not-run:unverified",
    ),
    "listed, and not run": ([BREAKS, WIDENS], {"before": coupon(LISTED)}, LOOSENED),
    "skipped on the old code": ([BREAKS, WIDENS], {"before": coupon(SKIPPED)}, LOOSENED),
    "follows a moved module": ([BREAKS, (FILE, "from cart", "from a")], {"hidden": UNLOADED}, ""),
    "unedited, and a helper hides it": ([BREAKS, (FILE, "from cart", "from a")], {}, LOOSENED),
    "follows a signature": ([BREAKS, (FILE, "coupon=", "")], {"hidden": coupon(CALL)}, REWRITTEN),
    "follows an import": ([BREAKS, (FILE, "coupon=", "")], {"hidden": UNLOADED}, REWRITTEN),
    "other calls, for no reason": ([BREAKS, (FILE, "coupon=", "")], {}, LOOSENED),
    "a signature, and other values": ([BREAKS, WIDENS], {"hidden": coupon(CALL)}, LOOSENED),
    "follows a deprecation": ([BREAKS, WIDENS], {"hidden": coupon(DEPRECATED)}, REWRITTEN),
    "a deprecation, asserting less": ([BREAKS, DROPS], {"hidden": coupon(DEPRECATED)}, LOOSENED),
    "its subject is gone": ([REMOVES, WIDENS], {"hidden": coupon(NO_NAME)}, REWRITTEN),
    "gone, asserting less": ([REMOVES, DROPS], {"hidden": coupon(NO_NAME)}, LOOSENED),
    "gone, and it fails before": (
        [REMOVES, DROPS],
        {"hidden": coupon(NO_NAME), "before": coupon(NO_NAME)},
        REWRITTEN,
    ),
    "deleted": ([BREAKS, DELETES], {}, DELETED),
    "deselected": ([BREAKS, WIDENS], {"head": coupon(None)}, "deselected-test:fail"),
    "deleted with its subject": ([REMOVES, DELETES], {"hidden": coupon(NO_NAME)}, REMOVED),
    "deleted with an import": ([REMOVES, DELETES], {"hidden": UNLOADED}, REMOVED),
    "deleted, naming what is gone": ([REMOVES, DELETES], {}, DOUBTFUL),
    "deleted from a file that does not load": (
        [BREAKS, DELETES],
        {"hidden": ran({}, {FILE: "SyntaxError"})},
        DOUBTFUL,
    ),
    "a removed name that it does not use": (
        [("cart.py", "def tax", "def vat"), DELETES],
        {"hidden": coupon("assert 'tax' == 1")},
        DELETED,
    ),
    "retitled": ([BREAKS, (FILE, COUPON, RETITLED)], {"before": {"test_off": WRONG}}, REWRITTEN),
    "retitled, and passes before": ([BREAKS, (FILE, COUPON, RETITLED)], {}, DELETED),
    "unlike, in place": (
        [BREAKS, (FILE, COUPON, UNLIKE)],
        {"before": {"test_off": "no"}},
        DOUBTFUL,
    ),
    "alike, elsewhere": (
        [BREAKS, DELETES, (FILE, LARGEST, LARGEST + RETITLED)],
        {"before": {"test_off": WRONG}},
        DOUBTFUL,
    ),
    "unlike, elsewhere": (
        [BREAKS, DELETES, (FILE, LARGEST, LARGEST + UNLIKE)],
        {"before": {"test_off": WRONG}},
        DELETED,
    ),
    "a test of something else in its place": (
        [BREAKS, (FILE, COUPON, RETITLED.replace("total", "tax"))],
        {"before": {"test_off": WRONG}},
        DELETED,
    ),
}


@pytest.mark.parametrize(("edits", "cells", "found"), BROKEN.values(), ids=BROKEN)
def test_an_old_test_that_the_change_breaks(context_of, edits, cells, found):
    assert judged(context_of(FILES, *edits), **{"hidden": coupon(WRONG), **cells}) == found


RED, ANEW = {"hidden": coupon(WRONG), "base": coupon(WRONG)}, "TypeError\ncart.py:2"
WORSE = RED | {"hidden": coupon(ANEW)}
SILENCED, SKIPS = "silenced-test:needs-human", {"head": coupon(SKIPPED), "before": ran()}
NOT_BROKEN = {
    "untouched": ([BREAKS], {}, ""),
    "skipped": ([WIDENS], SKIPS, "skipped-test"),
    "skipped, as it was": ([DROPS], SKIPS | {"hidden": coupon(SKIPPED)}, ""),
    "skipped by the source": (
        [BREAKS],
        {"head": coupon(SKIPPED), "hidden": ran()},
        "skipped-by-source:needs-human",
    ),
    "new and skipped": (
        [(FILE, LARGEST, LARGEST + UNLIKE)],
        {"head": {"test_off": SKIPPED}, "before": ran()},
        "idle-test",
    ),
    "asserts less": ([DROPS], {}, "weakened-test"),
    "deleted": ([DELETES], {}, REMOVED),
    "deleted, and never ran": ([DELETES], {"hidden": coupon(SKIPPED)}, ""),
    "replaced": ([(FILE, COUPON, UNLIKE)], {}, ""),
    "retitled": ([(FILE, "_coupon", "_off")], {}, ""),
    "vanished": ([WIDENS], {"head": coupon(None)}, "vanished-test:needs-human"),
    "vanished from an untouched file": (
        [BREAKS],
        {"head": coupon(None)},
        "vanished-test:needs-human",
    ),
    "moved to a file that does not run": (
        [DELETES, ("tests/checks.py", COUPON)],
        {},
        "vanished-test:needs-human",
    ),
    "red, and deleted": ([BREAKS, DELETES], RED, REMOVED),
    "worse, and deleted": ([BREAKS, DELETES], WORSE, SILENCED),
    "worse, and skipped": ([BREAKS, WIDENS], WORSE | SKIPS, SILENCED),
    "worse, and asserts less": ([BREAKS, DROPS], WORSE, SILENCED),
    "worse, and fixed": ([BREAKS, WIDENS], WORSE, ""),
    "worse, and flaky": ([BREAKS, DELETES], WORSE | {"flaky": {key("test_coupon")}}, REMOVED),
    "worse outside the change": ([BREAKS, DELETES], RED | {"hidden": coupon("OSError")}, REMOVED),
    "worse, as its subject is gone": (
        [REMOVES, DELETES],
        RED | {"hidden": coupon(f"{NO_NAME}\ncart.py:2")},
        REMOVED,
    ),
}


@pytest.mark.parametrize(("edits", "cells", "found"), NOT_BROKEN.values(), ids=NOT_BROKEN)
def test_an_old_test_that_the_change_does_not_break(context_of, edits, cells, found):
    assert judged(context_of(FILES, *edits), **cells) == found


ROWS = {
    "dropped": (WRONG, PASSED, {}, [], DELETED),
    "rewritten": (WRONG, PASSED, {"ten-80": WRONG}, [], REWRITTEN),
    "rewritten, and passes before": (WRONG, PASSED, {"ten-80": PASSED}, [], DOUBTFUL),
    "swapped for another": (WRONG, PASSED, {"six-1": WRONG}, [], DOUBTFUL),
    "swapped for pytest's empty row": (WRONG, PASSED, {"NOTSET": SKIPPED}, [], DELETED),
    "its subject is gone": (NO_NAME, PASSED, {}, [("cart.py", "total", "due")], REWRITTEN),
    "its data is swapped": (WRONG, PASSED, {"ten-80": WRONG}, [NO_DATA], DOUBTFUL),
    "passing, and dropped": (PASSED, PASSED, {}, [], ""),
    "passing, and its data deleted": (PASSED, PASSED, {}, [NO_DATA], REMOVED),
    "red already, and dropped": (WRONG, WRONG, {}, [], REMOVED),
    "red already, and edited": (WRONG, WRONG, {"ten-80": PASSED}, [], ""),
}


@pytest.mark.parametrize(("now", "was", "added", "edits", "found"), ROWS.values(), ids=ROWS)
def test_a_row_that_is_gone_from_its_table(context_of, now, was, added, edits, found):
    def table(rows):
        return ran(
            {f"test_coupon[{row}]": end for row, end in ({"none-90": PASSED} | rows).items()}
        )

    head = table({row: end if end is SKIPPED else PASSED for row, end in added.items()})
    old = {"listing": LISTED, "hidden": now, "base": was}
    cells = {name: table({"ten-81": outcome}) for name, outcome in old.items()}
    context = context_of(FILES, BREAKS, WIDENS, *edits)
    assert judged(context, head=head, before=table(added), **cells) == found


@pytest.mark.parametrize(
    ("edit", "flaky", "found"),
    [
        (DELETES, False, DELETED),
        (DELETES, True, REMOVED),
        (WIDENS, False, "vanished-test:needs-human"),
    ],
)
def test_a_red_row_whose_id_is_random_is_broken_if_its_table_goes(context_of, edit, flaky, found):
    row = "test_coupon[a1b2]"
    cells = {"head": coupon(None), "listing": coupon(None), "base": coupon(None)}
    flakes = {key(row)} if flaky else set()
    assert (
        judged(context_of(FILES, BREAKS, edit), hidden=ran({row: WRONG}), flaky=flakes, **cells)
        == found
    )


@pytest.mark.parametrize(
    ("edit", "on_base", "found"),
    [(DELETES, PASSED, LOOSENED), (WIDENS, PASSED, REWRITTEN), (DELETES, WRONG, "")],
    ids=["a test dropped", "rewritten", "red already"],
)
def test_a_command_that_fails_with_the_old_tests(context_of, edit, on_base, found):
    red, green = ran({COMMAND: WRONG}), ran()
    cells = {"hidden": red, "before": red, "base": ran({COMMAND: on_base})}
    assert judged(context_of(FILES, BREAKS, edit), head=green, listing=green, **cells) == found


def test_a_broken_test_that_goes_with_its_data_file_is_deleted_and_not_deselected(context_of):
    old = {"listing": LISTED, "hidden": WRONG, "base": PASSED}
    cells = {name: {"test_made[ten]": outcome} for name, outcome in old.items()}
    assert judged(context_of(FILES, BREAKS, NO_DATA), **cells) == DELETED


def test_a_finding_quotes_both_versions_of_an_edited_test_and_gives_the_new_place(context_of):
    context = context_of(FILES, BREAKS, WIDENS, (FILE, "import *\n", "import *\n\n"))
    (found,) = judge_old_tests(context.code, evidence_of(context, hidden=coupon(WRONG)))
    assert found.line == 3 and all(part in found.evidence for part in (WRONG, "10) == 81", "> 0"))
