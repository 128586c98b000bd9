"""Does a test show that the change does something?"""

from support.shop import add_test

PASSES_ANYWAY = "def test_one():\n    assert largest([7]) == 7\n"


def test_a_test_that_passes_before_proves_nothing(shop):
    shop.edit("cart.py", "max(prices)", "sorted(prices)[-1]")
    add_test(shop, PASSES_ANYWAY)
    report = shop.check()
    assert (report.verdict, report.rules(), report["tier"]) == (
        "pass",
        ["no-failing-test"],
        "normal",
    )


def test_tests_and_comments_need_no_failing_test(shop):
    add_test(shop, PASSES_ANYWAY)
    shop.edit("cart.py", "def largest", "# The dearest.\ndef largest")
    report = shop.check("--intent", "fix")
    assert (report.verdict, report.check("fail-before")) == ("pass", None)


def test_prose_runs_no_test(shop):
    shop.write({"README.md": "# Shop\n", "docs/use.md": "Buy.\n"})
    report = shop.check("--intent", "fix")
    assert (report.verdict, report["cells"], report["tier"]) == ("pass", [], "trivial")


def test_a_file_that_tests_read_is_not_prose(shop):
    add_test(shop, "def test_readme():\n    assert 'Shop' in open('README.md').read()\n")
    shop.commit({"README.md": "# Shop\n"})
    shop.write({"README.md": "# Store\n"})
    assert shop.check().verdict == "fail"


def test_fixing_an_old_red_test_is_proof(shop):
    add_test(shop, "def test_empty():\n    assert largest([]) == 0\n")
    shop.commit()
    shop.edit("cart.py", "max(prices)", "max(prices, default=0)")
    assert shop.check("--intent", "fix").verdict == "pass"


def test_a_new_fixture_is_carried_to_the_old_code(shop):
    shop.edit("cart.py", "max(prices)", "sorted(prices)[-1]")
    shop.write({"conftest.py": "import pytest\n@pytest.fixture\ndef prices():\n    return [7]\n"})
    add_test(shop, "def test_one(prices):\n    assert largest(prices) == 7\n")
    assert shop.check("--intent", "fix").rules() == ["no-failing-test"]


def test_an_import_error_is_weaker_proof(shop):
    shop.write(
        {
            "tax.py": "def tax(amount):\n    return amount // 10\n",
            "test_tax.py": "from tax import tax\ndef test_tax():\n    assert tax(50) == 5\n",
        }
    )
    proof = shop.check("--intent", "feature").check("fail-before")
    assert (proof["verdict"], proof["weaker"]) == ("pass", True)
    assert "import error" in proof["summary"]


def test_a_flaky_failure_on_the_old_code_is_no_proof(shop, tmp_path):
    runs = repr(str(tmp_path / "runs"))
    shop.edit("cart.py", "max(prices)", "sorted(prices)[-1]")
    body = f"    open({runs}, 'a').write('x')\n    assert len(open({runs}).read()) != 2\n"
    add_test(shop, f"def test_second_run_fails():\n{body}")
    assert shop.check("--intent", "fix").rules() == ["flaky", "no-failing-test"]
