"""A rewritten expected value is no proof, and no refactor."""

import pytest

from sayso.checks.regression.expectations import in_a_refactor
from sayso.checks.regression.fail_before import judge_fail_before
from sayso.checks.regression.old_tests import judge_old_tests
from sayso.report import Intent
from support.scenes import FILE, LISTED, PASSED, evidence_of, ran, verdicts
from support.shop import break_coupons

TEST = "def test_total():\n    assert total([40, 50], 10) == 81\n"
FILES = {"cart.py": "def total(a, b):\n    return 81\n", FILE: TEST, "tests/golden/total.txt": "81"}
BREAKS, RENAMES = ("cart.py", "81", "80"), ("cart.py", "total", "due")
VALUE, CALL = (FILE, "81", "80"), (FILE, "total([", "due([")
WRONG, NO_NAME = "assert 80 == 81", "NameError: name 'total' is not defined"
KEPT, BROKEN, DOUBTED = "rewritten-test", "rewritten-test:fail", "rewritten-test:needs-human"
EDITS = {
    "a value": ([BREAKS, VALUE], WRONG, BROKEN),
    "a value, for a name": ([BREAKS, (FILE, "81", "OTHER")], WRONG, BROKEN),
    "a golden file": ([BREAKS, ("tests/golden/total.txt", "81", "80")], WRONG, BROKEN),
    "a value, behind a rename": ([RENAMES, BREAKS, CALL, VALUE], NO_NAME, DOUBTED),
    "a rename": ([RENAMES, CALL], NO_NAME, KEPT),
    "an argument dropped": ([RENAMES, CALL, (FILE, ", 10", "")], NO_NAME, KEPT),
    "a call that is wrapped": ([BREAKS, (FILE, "10) ==", "10).result() ==")], WRONG, KEPT),
}


@pytest.mark.parametrize(("edits", "failure", "found"), EDITS.values(), ids=EDITS)
def test_what_a_refactor_may_edit_in_a_test_is_what_still_proves(context_of, edits, failure, found):
    context = context_of(FILES, *edits)
    ends = {"head": PASSED, "listing": LISTED, "base": PASSED, "hidden": failure, "before": failure}
    evidence = evidence_of(context, **{c: ran({"test_total": end}) for c, end in ends.items()})
    assert verdicts(in_a_refactor(judge_old_tests(context.code, evidence), evidence)) == [found]
    proof = judge_fail_before(evidence, Intent.FIX).checks[0]
    assert proof.verdict == ("pass" if found == KEPT else "needs-human")


def test_a_refactor_that_edits_the_expected_sum_fails(shop):
    break_coupons(shop)
    shop.edit("test_cart.py", "== 81", "== 80")
    report = shop.check("--intent", "refactor")
    assert (report.verdict, report.rules()) == ("fail", ["rewritten-test"])
