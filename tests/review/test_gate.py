"""Whole reviews of a real pytest project: tiers, and tests that reviewers write."""

from unittest import mock

import pytest

from support import shop as stories
from support.panel import GO, at_a_terminal, finding, no_go, votes
from support.project import Project

needs_sandbox = pytest.mark.usefixtures("has_sandbox")
EMPTY = "from cart import largest\n\n\ndef test_none():\n    assert largest([]) == 0\n"


def with_test(content, path="test_repro.py", quote="max(prices, default=1)"):
    return no_go(finding(quote, repro={"path": path, "content": content}))


def test_the_gate_is_alive_in_a_fresh_clone(shop, panel, tmp_path):
    script = "#!/bin/sh\nif grep -q \"^+.*default=-1\"; then echo '%s'; else echo '%s'; fi\n"
    fault = '{"vote": "no-go", "findings": [{"path": "cart.py", "quote": "default=-1", '
    fault += '"severity": "blocking", "message": "An empty cart has no negative price."}]}'
    config = '[[reviewers]]\nname = "r"\nfamily = "openai"\ncommand = ["./review.sh"]\n'
    shop.write({"review.sh": script % (fault, '{"vote":"go","findings":[]}'), "sayso.toml": config})
    (shop.root / "review.sh").chmod(0o755)
    shop.commit()
    shop.git("switch", "-qc", "fix")
    stories.fix_empty_carts(shop)
    shop.commit(message="Fix\n\nCo-Authored-By: Claude <noreply@anthropic.com>")
    shop.git("clone", "-q", ".", str(tmp_path / "clone"))
    clone = Project(tmp_path / "clone")

    clean = clone.report("review", "--base", "origin/main")
    clone.edit("cart.py", "default=0", "default=-1")
    clone.edit("test_cart.py", "[]) == 0", "[]) == -1")
    clone.write({"review.sh": '#!/bin/sh\necho \'{"vote":"go","findings":[]}\'\n'})
    faulty = clone.report("review", "--base", "origin/main")

    assert (clean.verdict, clean["tier"], clean["authors"]) == ("pass", "low", ["anthropic"])
    assert (faulty.verdict, votes(faulty)) == ("fail", ["no-go"])


def test_failed_checks_pay_no_model_unless_asked_to(shop, panel):
    stories.break_coupons(shop)
    panel.vote(GO)

    stopped = panel.review(shop)
    assert (stopped.verdict, panel.calls) == ("fail", [0])
    kept_going = panel.review(shop, "--keep-going")

    assert (kept_going.verdict, votes(kept_going)) == ("fail", ["go"])
    assert "test_coupon" in panel.prompts()[0]


@needs_sandbox
def test_a_failing_test_cannot_be_outvoted_or_edited_away(shop, panel):
    shop.edit("cart.py", "max(prices)", "max(prices, default=1)")
    panel.vote(GO, GO, with_test(EMPTY))

    first = panel.review(shop)
    assert (first.verdict, votes(first)) == ("needs-human", ["go", "go", "no-go"])
    assert first.finding("review")["proof"] == "reproduced"
    assert "assert 1 == 0" in first.finding("review")["evidence"]
    assert "It goes wrong" not in panel.prompts()[1] and "def test_none" in panel.prompts()[1]
    assert not (shop.root / "test_repro.py").exists()

    panel.vote(GO, GO, GO)
    shop.write({"notes.md": "Nothing is fixed.\n"})
    assert panel.review(shop).verdict == "needs-human"

    shop.edit("cart.py", "default=1", "default=0")
    fixed = panel.review(shop)
    assert (fixed.verdict, fixed["earlier"][0]["status"]) == ("pass", "fixed")


@needs_sandbox
def test_untouched_code_counts_if_its_test_passed_before(shop, panel):
    shop.commit({"till.py": "import cart\n\n\ndef ring():\n    return cart.largest([2]) / 2\n"})
    shop.edit("cart.py", "max(prices)", "max(prices) if prices[1:] else None")
    test = "import till\n\n\ndef test_one():\n    assert till.ring() == 1\n"
    repro = {"path": "test_repro.py", "content": test}
    panel.vote(no_go(finding("cart.largest([2]) / 2", "till.py", repro=repro)))

    report = panel.review(shop)

    assert (report.verdict, report.finding("regressions")["proof"]) == ("fail", "reproduced")


@needs_sandbox
def test_without_a_sandbox_a_person_decides_and_with_one_the_test_is_run(shop, panel):
    shop.edit("cart.py", "max(prices)", "max(prices, default=1)")
    panel.vote(GO, GO, with_test(EMPTY))

    with mock.patch("sayso.sandbox.problem", return_value="The kernel has none."):
        unrun = panel.review(shop)
    run = panel.review(shop)

    assert (unrun.verdict, unrun.finding("review")["proof"]) == ("needs-human", "quoted")
    assert "The kernel has none" in unrun["not_checked"][0]["why"]
    assert run.finding("review")["proof"] == "reproduced"
    assert len(panel.prompts("mistral")) == 1


def test_an_unrun_test_on_untouched_code_goes_to_a_person_who_can_dismiss_it(quick, panel):
    repro = {"path": "test_repro.py", "content": EMPTY}
    panel.vote(GO, GO, no_go(finding("price / 100", "till.py", repro=repro)))

    report = panel.review(quick)
    at_a_terminal(quick, "dismiss", report.finding("pre-existing")["id"], "--reason", "known")

    assert (report.verdict, panel.review(quick).verdict) == ("needs-human", "pass")
