"""Tests that a reviewer writes from the requirements and the base, run in the real sandbox."""

import pytest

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
