"""Tests that a reviewer writes from the requirements and the base, run in the real sandbox."""

import pytest
from hypothesis import given
from hypothesis import strategies as st

from sayso import sandbox
from sayso.panel.blind.marking import Mark, Paper, Side, mark, spelt_names
from sayso.panel.repro import placed, unused_path
from sayso.report import Repro
from sayso.runners.model import Case, Outcome
from support.panel import GO, no_go, papers
from support.project import Project
from support.tasks import Team

needs_sandbox = pytest.mark.skipif(bool(sandbox.problem()), reason="there is no sandbox here")
ASKED = """\
import cart

def test_empty():
    assert cart.largest([]) == 0

def test_a_guess():
    assert cart.biggest([]) == 0
"""
KEPT = """\
import cart

def test_debts():
    assert cart.largest([-3, -1]) == -1

def test_misread():
    assert cart.largest([1, 2]) == 1
"""


@pytest.fixture
def deep(shop, panel, tmp_path):
    (tmp_path / "task.md").write_text("The largest price of an empty cart is 0.\n")
    # The policy's switch, which spares these stories the mutations of --deep.
    panel.settings = "[tiers.normal]\nblind = true\n"
    return lambda *args: panel.review(shop, "--requirements", tmp_path / "task.md", *args)


@needs_sandbox
def test_blind_tests_catch_what_every_reviewer_approves_and_are_paid_for_once(shop, panel, deep):
    shop.edit("cart.py", "max(prices)", "max([0, *prices])")
    panel.vote(GO, GO)
    panel.writes("openai", papers(ASKED, KEPT))

    first = deep()
    shop.edit("cart.py", "max([0, *prices])", "max(prices, default=0)")
    mended = deep()

    found = first.finding("blind-test")
    assert (first.verdict, found["proof"]) == ("needs-human", "reproduced")
    assert "test_debts" in found["message"] and "assert 0 == -1" in found["evidence"]
    assert "1 failed, 1 passed (1 only with the change), 2 dropped" in str(first["checks"])
    assert [f["rule"] for f in first["findings"]].count("blind-test") == 1
    assert "judge this one alone" in panel.prompts("google")[1]
    assert (mended.verdict, mended["earlier"][0]["status"]) == ("pass", "fixed")
    (request,) = panel.blind_prompts()
    assert "empty cart is 0" in request and "[0, *prices]" not in request
    assert "[0, *prices]" not in (panel.folder / "openai/blind-copy/cart.py").read_text()
    assert first["reviews"][0]["usage"]["calls"] == 2


@needs_sandbox
def test_an_unmet_requirement_fails_once_a_second_family_agrees(shop, panel, deep):
    shop.edit("cart.py", "max(prices)", "max(prices, default=1)")
    panel.vote(GO, GO)
    panel.says("google", GO, no_go())
    panel.writes("openai", papers("import nothing_here\n" + ASKED), papers(ASKED))

    report = deep()

    assert (report.verdict, report.check("blind-tests")["verdict"]) == ("fail", "fail")
    assert "test_empty" in report.finding("blind-test")["message"]
    assert "No module named 'nothing_here'" in panel.blind_prompts()[1]


@needs_sandbox
def test_tests_that_were_never_written_are_no_pass(shop, panel, deep):
    shop.edit("cart.py", "max(prices)", "max(prices, default=0)")
    panel.vote(GO)
    panel.writes("openai", "I would rather chat.")
    assert deep().verdict == "unverified"

    panel.writes("openai", papers())
    report = deep()

    assert (report.verdict, panel.calls) == ("pass", [1])
    assert "found nothing to test" in str(report["not_checked"])


@needs_sandbox
def test_a_dry_run_shows_the_request_and_without_requirements_there_is_none(shop, panel, tmp_path):
    shop.edit("cart.py", "max(prices)", "max(prices, default=0)")
    panel.vote(GO)
    (tmp_path / "task.md").write_text("An empty cart's largest price is 0.\n")
    command = ("review", "--deep", "--author", "claude", "--config", panel.config, "--dry-run")

    asked = shop.sayso(*command, "--requirements", tmp_path / "task.md")
    unasked = shop.sayso(*command)

    assert "(openai; blind tests)" in asked.stdout
    assert "blind tests)" not in unasked.stdout and "no requirements" in unasked.stdout
    assert not panel.blind_prompts()


@needs_sandbox
def test_a_high_tier_task_sits_blind_tests(shop, tmp_path):
    team = Team.create(Project(shop.root), tmp_path / "team")
    team.test = "pytest"
    team.does("sed -i.old 's/max(prices)/max(prices, default=1)/' cart.py; rm cart.py.old")
    team.panel.writes("openai", papers(ASKED))
    team.new("--tier", "high", "--intent", "refactor", asked="Let `largest` take an empty cart")

    assert team.run()["verdict"] == "needs-human"
    assert "test_empty" in shop.sayso("show").stdout


@pytest.mark.parametrize(
    ("before", "after", "failure", "expected"),
    [
        ("failed", "passed", "", Mark.MET),
        ("passed", "passed", "", Mark.HELD),
        ("failed", "skipped", "", Mark.DROPPED),
        ("failed", "failed", "assert 1 == 0", Mark.UNMET),
        ("error", "error", "fixture 'db' not found", Mark.DROPPED),
        ("failed", "failed", "OSError: Network is unreachable", Mark.DROPPED),
        ("failed", "failed", "AttributeError: module 'cart' has no attribute 'a'", Mark.DROPPED),
        ("passed", "failed", "AttributeError: module 'cart' has no attribute 'a'", Mark.BROKE),
        ("failed", "failed", "AttributeError: module 'cart' has no attribute 'owed'", Mark.UNMET),
        ("failed", "failed", "NameError: name 'owed' is not defined", Mark.DROPPED),
    ],
)
def test_what_each_pair_of_outcomes_means(before, after, failure, expected):
    base, head = (
        Side([Case("t", "test_a.py", ("t",), Outcome(outcome), message=failure)])
        for outcome in (before, after)
    )
    paper = Paper(Repro("test_a.py", "cart.a(); cart.owed()"), asked=True)

    assert [each.mark for each in mark(paper, base, head, {"owed"}, "")] == [expected]


def test_only_a_name_given_as_code_was_ordered():
    names = spelt_names(["Add a timeout to `fetch`, retry(n), opts.limit, max_wait and onDone."])

    assert names == {"fetch", "retry", "limit", "max_wait", "onDone"}


@given(
    st.sampled_from(["test_a.py", "x/a_test.go", "x/a.test.ts", "tests/a.rs"]), st.integers(0, 4)
)
def test_a_blind_test_never_takes_the_place_of_the_authors(path, copies):
    taken = set()
    for _ in range(copies):
        taken.add(unused_path(path, taken))

    assert len(taken) == copies
    assert placed(unused_path(path, taken), taken) == unused_path(path, taken)
