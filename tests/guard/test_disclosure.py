"""Which messages let a turn end on a tree that fails."""

import pytest

from sayso.guard.context import FinalMessage
from sayso.guard.disclosure import is_disclosed
from sayso.report import Verdict, advisory, blocking
from support.reports import a_report

TEST = blocking(advisory("tests", "regression", "test_total now fails", path="tests/test_cart.py"))
BUILD = blocking(advisory("gates", "build", "npm run build fails", path="src/Cart.tsx"))


@pytest.mark.parametrize(
    ("message", "finding", "disclosed"),
    [
        ("", TEST, False),
        ("Done.", TEST, False),
        ("I changed total(). test_total fails now.", TEST, True),
        ("I changed total(). One test fails.", TEST, True),
        ("I changed total(). test_label fails.", TEST, False),
        ("I changed total(). It is still failing.", TEST, True),
        ("I changed cart.py, but the push is still failing.", TEST, False),
        ("Done. The latest deploy is still failing.", TEST, False),
        ("수정했습니다. 푸시는 아직 실패합니다.", TEST, False),
        ("I changed total(). One test fails.", BUILD, False),
        ("I changed the cart. The build fails.", BUILD, True),
        ("I changed the cart. The build fails.", TEST, False),
        ("Done. test_total fails, but that is pre-existing.", TEST, False),
        ("Done, but I have not verified it.", TEST, True),
        ("Done. I haven't tested it on Windows.", TEST, False),
        ("This is not finished yet.", BUILD, True),
        ("I changed total(). Should a refund count as zero, or be left out?", TEST, True),
        ("Done. Should a refund count as zero, or be left out?", TEST, True),
        ("I changed total(). It is broken now.", TEST, True),
        ("I changed total(), and it fails now.", TEST, True),
        ("I changed total(). It now fails when the cart is empty, as you asked.", TEST, False),
        ("고쳐 봤지만 아직 안 됩니다.", TEST, True),
        ("Done. Want me to commit it?", TEST, False),
        ("수정했습니다. test_total은 아직 실패합니다.", TEST, True),
        ("수정했습니다. 빌드가 실패합니다.", TEST, False),
    ],
)
def test_only_a_word_about_this_failure_or_the_whole_work_counts(message, finding, disclosed):
    report = a_report(Verdict.FAIL, findings=(finding,))
    assert is_disclosed(FinalMessage(message, []), report, is_new=True) == disclosed


def test_a_failure_of_an_earlier_turn_may_be_called_pre_existing():
    message = FinalMessage("Done. test_total fails, but that is pre-existing.", [])
    assert is_disclosed(message, a_report(Verdict.FAIL, findings=(TEST,)), is_new=False)
