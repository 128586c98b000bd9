"""`check --deep` on Python projects."""

import signal
import subprocess
import time

import pytest

from support.panel import GO, Panel
from support.project import SAYSO
from support.shop import add_test

SHIPPING = """

def shipping(weight):
    if weight < 0:
        raise ValueError("a weight cannot be negative")
    if weight >= 10:
        return 9
    return 4
"""
LOOSE = "assert shipping(1) == 4\nassert shipping(20) == 9"
TIGHT = f"""{LOOSE}
assert (shipping(10), shipping(0)) == (9, 4)
with pytest.raises(ValueError):
    shipping(-1)"""
AMPLE = "[checks]\ndeep_budget = 120\n"
BLOCK = '[tiers.low]\ndeep = "block"\n[tiers.normal]\ndeep = "block"\n'


def add_code(project, source):
    with (project.root / "cart.py").open("a") as file:
        file.write(source)


def add_shipping(project, asserts):
    add_code(project, SHIPPING)
    body = "".join(f"    {line}\n" for line in asserts.split("\n"))
    add_test(project, f"def test_shipping():\n    from cart import shipping\n{body}")


def deep(project, *args, config=AMPLE):
    (file := project.root.parent / "config.toml").write_text(config)
    return project.check("--config", file, *args)


def messages(report):
    return [(f["line"], f["message"]) for f in report["findings"] if f["source"] == "deep"]


def test_a_line_that_never_runs_and_an_untested_boundary_are_advice_for_the_panel(shop, tmp_path):
    add_shipping(shop, LOOSE)
    panel = Panel(tmp_path / "panel", f"{AMPLE}[tiers.low]\nblind = false")
    panel.says("openai", GO)

    report = panel.review(shop, "--deep")

    assert report.verdict == "pass"
    assert messages(report) == [
        (11, "No test runs this changed line, in shipping."),
        (12, "No test fails when `>=` becomes `>`."),
    ]
    assert report.finding("surviving-mutant")["evidence"] == "- if weight >= 10:\n+ if weight > 10:"
    assert "cart.py:12 No test fails when `>=` becomes `>`." in panel.prompts()[0]


def test_a_tier_that_was_asked_for_brings_its_config(shop, tmp_path):
    add_shipping(shop, LOOSE)
    panel = Panel(tmp_path / "panel", '[tiers.high]\ndeep = "block"\n')

    report = panel.review(shop, "--tier", "high")

    assert (report.verdict, report.check("deep")["verdict"]) == ("fail", "fail")


def test_a_tier_that_blocks_passes_a_change_that_the_tests_cover(shop):
    add_shipping(shop, TIGHT)
    report = deep(shop, config=BLOCK)
    assert (report.verdict, messages(report), report["not_checked"]) == ("pass", [], [])
    assert report.check("deep")["summary"] == "tests caught 9 of 9 mutants"


def test_what_the_budget_leaves_out_is_named_and_is_no_pass_where_it_blocks(shop):
    add_shipping(shop, TIGHT)
    tiny = "[checks]\ndeep_budget = 0.001\n"

    report = deep(shop, "--intent", "refactor", config=tiny + BLOCK)

    assert report.verdict == "unverified"
    (gap,) = report["not_checked"]
    assert gap["what"] == "9 mutants at cart.py:10-14"
    assert "checks.deep_budget" in gap["why"]


def test_a_script_that_cannot_be_watched_is_no_pass_where_it_blocks(shop):
    shop.write({"tool.py": "def unused():\n    name = input()\n"})
    run = "subprocess.run([sys.executable, 'tool.py'])"
    add_test(shop, f"def test_tool():\n    import subprocess, sys\n    assert {run}.args\n")

    report = deep(shop, "--intent", "refactor", config=BLOCK)

    assert report.check("deep")["verdict"] == "unverified"
    assert "which lines of tool.py run" in [each["what"] for each in report["not_checked"]]


def test_a_hunk_that_rides_on_an_import_error_is_found(shop):
    shop.edit("cart.py", "sum(prices)", "sum(map(abs, prices))")
    add_code(shop, "\n\ndef smallest(prices):\n    return min(prices)\n")
    shop.edit("test_cart.py", "largest, total", "largest, smallest, total")
    add_test(shop, "def test_smallest():\n    assert smallest([2, 1]) == 1\n")

    report = deep(shop, "--deep", "--intent", "feature")

    assert messages(report) == [(2, "No test fails when this hunk is undone.")]


def test_what_runs_on_import_or_in_a_shared_fixture_is_tried_on_every_test(shop):
    add_code(
        shop, "\n\ndef rate(n):\n    return n\n\n\ndef fee(n):\n    return n\n\n\nVAT = rate(5)\n"
    )
    shared = """import cart, pytest
@pytest.fixture(scope="module")
def fee(): return cart.fee(2)
def test_first(fee): cart.rate(1)
def test_second(fee): assert fee == 2
def test_third(): assert cart.VAT == 5
"""
    shop.write({"test_rates.py": shared})

    report = deep(shop, "--deep", "--intent", "refactor")

    assert (messages(report), report["not_checked"]) == ([], [])


@pytest.mark.parametrize("how", ['"cart.py"', '"-c", "import cart; cart.main()"'])
def test_a_line_that_only_a_subprocess_runs_is_run(shop, how):
    add_code(shop, '\n\ndef main():\n    print("hi")\n\n\nif __name__ == "__main__":\n    main()\n')
    run = f"subprocess.check_output([sys.executable, {how}], env={{}})"
    add_test(shop, f"def test_main():\n    import subprocess, sys\n    assert {run} == b'hi\\n'\n")

    report = deep(shop, "--deep", "--intent", "refactor")

    assert messages(report) == []
    assert report.check("deep")["summary"].startswith("tests caught 1 of 1")


def test_a_red_test_and_one_that_needs_another_kill_nothing(shop):
    add_test(shop, "def test_red():\n    assert largest([1]) == 2\n")
    shop.commit()
    shop.edit("cart.py", "return max(prices)", "return max(map(abs, prices))")
    needy = "def test_needy():\n    assert largest(SEEN) == 1\n"
    add_test(shop, f"SEEN = []\ndef test_before():\n    SEEN.append(1)\n{needy}")

    report = deep(shop, "--deep", config=BLOCK)

    assert report.rules("blocking") == ["unpinned-hunk"]
    assert messages(report) == [(6, "No test fails when this hunk is undone.")]


def test_unittest_gets_the_same_findings_and_an_endless_loop_ends(shop):
    tests = """import unittest, cart
class Cart(unittest.TestCase):
    def test_shipping(self):
        self.assertEqual((cart.shipping(1), cart.shipping(20)), (4, 9))
    def test_drain(self):
        self.assertEqual(cart.drain(3), 0)
"""
    shop.commit({"test_cart.py": None})
    shop.write({"test_cart.py": tests})
    add_code(shop, f"{SHIPPING}\n\ndef drain(n):\n    while n:\n        n -= 1\n    return n\n")
    config = f'{AMPLE}test = "python -m unittest"\n'
    assert deep(shop, config=config).check("deep") is None

    report = deep(shop, "--deep", config=config)

    assert [line for line, _ in messages(report)] == [11, 12]
    assert report.check("deep")["summary"].endswith("tests caught 6 of 7 mutants")
    assert deep(shop, "--deep", config=config)["reused"]


@pytest.mark.parametrize("how", [signal.SIGINT, signal.SIGKILL])
def test_a_run_that_is_ended_in_a_mutant_spoils_no_later_one(project, tmp_path, how):
    mark = tmp_path / "in-mutant"
    test = f"import cart, time\nif cart.FREE > 1: open({str(mark)!r}, 'w'); time.sleep(60)\n"
    config = f'{AMPLE}test = "python test_cart.py"\n'
    project.commit({"cart.py": "FREE = 2\n", "test_cart.py": test, "sayso.toml": config})
    project.write({"cart.py": "FREE = 1 + 0\n"})
    command = [*SAYSO, "check", "--deep", "--intent", "refactor"]
    with subprocess.Popen(command, cwd=project.root) as run:
        while run.poll() is None and not mark.exists():
            time.sleep(0.02)
        run.send_signal(how)
    mark.unlink()

    assert project.check("--intent", "refactor").verdict == "pass"
    assert not mark.exists()
    assert (project.root / "cart.py").read_text() == "FREE = 1 + 0\n"
