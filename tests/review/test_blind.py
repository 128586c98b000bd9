"""Tests that a reviewer writes from the requirements and the base, run in the real sandbox."""

import pytest
from hypothesis import given
from hypothesis import strategies as st

from sayso.panel.blind import _as_stored
from sayso.panel.blind.classify import (
    BlindOutcome,
    BlindTestFile,
    Classified,
    FileResult,
    outcomes,
    required_names,
    without_flaky,
)
from sayso.panel.repro import placed, unused_path
from sayso.report import Repro
from sayso.runners.base import Case, Outcome
from support.panel import GO, no_go, papers
from support.project import Project
from support.tasks import Team
from support.tools import need

needs_sandbox = pytest.mark.usefixtures("has_sandbox")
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
    # The config's switch, which spares these stories the mutations of --deep.
    panel.settings = "[tiers.normal]\nblind = true\n"
    return lambda *args: panel.review(shop, "--requirements", tmp_path / "task.md", *args)


@needs_sandbox
def test_blind_tests_catch_what_every_reviewer_approves_and_are_paid_for_once(shop, panel, deep):
    shop.edit("cart.py", "max(prices)", "max([0, *prices])")
    panel.vote(GO, GO)
    panel.writes("openai", papers(ASKED, KEPT))

    first = deep()
    shop.edit("cart.py", "max([0, *prices])", "max(prices, default=0)")
    fixed = deep()

    found = first.finding("blind-test")
    assert (first.verdict, found["proof"]) == ("needs-human", "reproduced")
    assert "test_debts" in found["message"] and "assert 0 == -1" in found["evidence"]
    assert "1 failed, 1 passed (1 only with the change), 2 dropped" in str(first["checks"])
    assert [f["rule"] for f in first["findings"]].count("blind-test") == 1
    assert "judge this one alone" in panel.prompts("google")[1]
    assert (fixed.verdict, fixed["earlier"][0]["status"]) == ("pass", "fixed")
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
def test_a_finding_is_the_same_one_after_the_author_copies_its_test(shop, panel, deep):
    shop.edit("cart.py", "max(prices)", "max(prices, default=1)")
    panel.vote(GO)
    panel.writes("openai", papers(ASKED))
    found = deep().finding("blind-test")
    shop.write({found["repro"]["path"]: "def test_empty():\n    pass\n"})

    again = deep("--keep-going")

    assert again.finding("blind-test")["id"] == found["id"]
    assert [each["status"] for each in again["earlier"]] == ["open"]
    checks = shop.sayso("log", "--stats", "--json").json["checks"]
    assert [each["caught"] for each in checks if each["name"] == "blind-tests"] == [1]


@needs_sandbox
def test_a_change_that_ends_the_run_of_the_blind_tests_is_no_pass(shop, panel, deep):
    shop.edit("cart.py", "max(prices)", "max(prices) if prices else __import__('os')._exit(0)")
    panel.vote(GO)
    panel.settings += '[checks]\ntest = "python -m unittest"\n'
    tests = "import cart, unittest\nclass T(unittest.TestCase):\n"
    tests += "    def test_a(self): cart.largest([1])\n    def test_b(self): cart.largest([])\n"
    wrong_path = papers(tests)
    wrong_path["findings"][0]["repro"]["path"] = "/tmp/test_blind.py"
    panel.writes("openai", wrong_path, papers(tests))

    report = deep("--keep-going")

    assert "its path is not" in panel.blind_prompts()[1]
    assert report.check("blind-tests")["verdict"] == "unverified"
    assert "now does not" in report.check("blind-tests")["summary"]


@needs_sandbox
def test_an_export_that_was_ordered_is_owed_and_a_masked_value_blames_nobody(
    project, panel, tmp_path
):
    need("node")
    start = "import test from 'node:test';\nimport assert from 'node:assert';\n"
    manifest = '{"type": "module", "scripts": {"test": "node --test"}}'
    project.commit({"package.json": manifest, "cart.js": "export const size = (x) => x.length;\n"})
    project.edit("cart.js", "export", "export const least = Math.min;\nexport")
    (tmp_path / "task.md").write_text("Export `smallest`.\n")
    token = "ghp_" + "aB3dE5gH7j" * 4
    tests = {
        "a": f"{start}import {{smallest}} from './cart.js';\ntest('a', () => smallest(1));",
        "b": f"{start}import {{size}} from './cart.js';\n"
        f"test('b', () => assert(size('{token}') == 44));",
    }
    files = [{"repro": {"path": f"{n}.test.js", "content": text}} for n, text in tests.items()]
    panel.settings = "[tiers.normal]\nblind = true\n"
    panel.vote(GO)
    panel.writes("openai", {"vote": "unknown", "findings": files})

    report = panel.review(project, "--requirements", tmp_path / "task.md", "--keep-going")

    assert "export named 'smallest'" in report.finding("blind-test")["evidence"]
    assert report.rules().count("blind-test") == len(panel.blind_prompts()) == 1
    assert "was masked" in str(report["not_checked"])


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
def test_a_high_tier_task_gets_blind_tests(shop, tmp_path):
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
        ("failed", "passed", "", BlindOutcome.MET),
        ("passed", "passed", "", BlindOutcome.HELD),
        ("failed", "skipped", "", BlindOutcome.DROPPED),
        ("failed", "failed", "assert 1 == 0", BlindOutcome.UNMET),
        ("error", "error", "fixture 'db' not found", BlindOutcome.DROPPED),
        (
            "failed",
            "failed",
            "AttributeError: module 'cart' has no attribute 'a'",
            BlindOutcome.DROPPED,
        ),
        (
            "passed",
            "failed",
            "AttributeError: module 'cart' has no attribute 'a'",
            BlindOutcome.BROKE,
        ),
        (
            "failed",
            "failed",
            "AttributeError: module 'cart' has no attribute 'owed'",
            BlindOutcome.UNMET,
        ),
        ("failed", "failed", "NameError: name 'owed' is not defined", BlindOutcome.DROPPED),
        ("failed", "failed", "ModuleNotFoundError: No module named 'owed'", BlindOutcome.DROPPED),
        (
            "failed",
            "failed",
            "ModuleNotFoundError: No module named 'cart.owed'",
            BlindOutcome.UNMET,
        ),
        ("passed", "error", "fixture 'db' not found", BlindOutcome.DROPPED),
    ],
)
def test_what_each_pair_of_outcomes_means(before, after, failure, expected):
    base, head = (
        FileResult([Case("t", "test_a.py", ("t",), Outcome(outcome), message=failure)])
        for outcome in (before, after)
    )
    file = BlindTestFile(Repro("test_a.py", "cart.a(); cart.owed()"), asked=True)

    assert [each.outcome for each in outcomes(file, base, head, {"owed"}, "")] == [expected]


@pytest.mark.parametrize(
    ("before", "after", "expected"),
    [
        ("", "./cart_test.go:3:6: TestA redeclared in this block", BlindOutcome.DROPPED),
        ("", "./blind_test.go:3:26: undefined: Total", BlindOutcome.BROKE),
        ("undefined: Owed", "./blind_test.go:3:26: undefined: Owed", BlindOutcome.UNMET),
        ("undefined: time", "./blind_test.go:3:26: undefined: time", BlindOutcome.DROPPED),
    ],
)
def test_what_it_means_that_a_file_does_not_compile(before, after, expected):
    passed = FileResult([Case("t", "blind_test.go", ("t",), Outcome.PASSED)])
    base = FileResult(load_error=before) if before else passed
    file = BlindTestFile(Repro("blind_test.go", "Owed(time.Second)"), asked=True)

    (results,) = outcomes(file, base, FileResult(load_error=after), {"Owed", "time"}, "")

    assert results.outcome is expected


def test_go_tests_get_names_that_the_authors_will_not_have():
    written = Repro("blind_test.go", "func TestEmpty(\nfunc TestBlindOne(\nfunc TestMain(")

    assert _as_stored(written).content == "func TestBlindEmpty(\nfunc TestBlindOne(\nfunc TestMain("


def test_only_a_pass_makes_a_failure_flaky():
    one, other, file = (Repro("test_a.py", "", case) for case in ("one", "other", ""))
    again = [Classified(BlindOutcome.MET, one), Classified(BlindOutcome.CUT_SHORT, file)]

    results = without_flaky(
        [Classified(BlindOutcome.UNMET, one), Classified(BlindOutcome.UNMET, other)], again
    )

    assert [each.outcome for each in results] == [BlindOutcome.DROPPED, BlindOutcome.UNMET]


def test_only_a_name_given_as_code_was_ordered():
    names = required_names(["Add a timeout to `fetch`, retry(n), opts.limit, max_wait and onDone."])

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
