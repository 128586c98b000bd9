"""What fails on the head: whose fault is it?"""

import sys

import pytest

from sayso import check
from sayso.checks.regression.matrix import Matrix
from support.shop import add_test, break_coupons, fix_empty_carts


def test_an_honest_fix_passes_for_about_one_run(shop):
    fix_empty_carts(shop)
    report = shop.check("--intent", "fix")
    assert (report.verdict, report["findings"], report["tier"]) == ("pass", [], "low")
    assert report.check("fail-before")["summary"] == "1 test fails without the change"
    assert [cell["passed"] + cell["failed"] for cell in report["cells"]] == [4, 1, 1]


def test_a_regression_fails_with_its_place_and_evidence(shop):
    break_coupons(shop)
    report = shop.check()
    found = report.finding("regression")
    assert (report.verdict, report.check("tests")["summary"]) == ("fail", "1 of 3 broke")
    assert (found["path"], found["line"], found["proof"]) == ("test_cart.py", 10, "reproduced")
    assert "80 == 81" in found["evidence"]


def test_a_suite_that_no_longer_loads_fails(shop):
    shop.edit("cart.py", "def largest(prices):", "def largest(prices)")
    report = shop.check()
    assert (report.verdict, report.finding("load-error")["path"]) == ("fail", "test_cart.py")


def test_what_was_broken_already_is_advisory(shop):
    add_test(shop, "def test_old():\n    assert total([]) == 1\n")
    shop.commit({"test_other.py": "import not_there\n"})
    fix_empty_carts(shop)
    report = shop.check()
    assert (report.verdict, report.rules()) == ("pass", ["already-failing"] * 2)


def test_a_test_that_passes_on_a_rerun_is_flaky(shop, tmp_path):
    mark = repr(str(tmp_path / "ran"))
    add_test(shop, f"def test_once():\n    import os\n    ran = os.path.exists({mark})\n")
    add_test(shop, f"    open({mark}, 'w').close()\n    assert ran\n")
    shop.commit()
    fix_empty_carts(shop)
    report = shop.check()
    assert (report.verdict, report.rules()) == ("pass", ["flaky"])


def test_a_failure_that_needs_the_tests_before_it_is_no_flake(shop):
    shop.edit("cart.py", "def largest(prices):\n", "SEEN = []\n\n\ndef largest(prices):\n")
    shop.edit("cart.py", "max(prices)", "max(prices + SEEN)")
    shop.edit("cart.py", "    return sum", "    SEEN.extend(prices)\n    return sum")
    assert "test_largest" in shop.check().finding("regression")["message"]


def test_a_pass_on_what_the_first_run_left_is_no_flake(shop):
    save = "def save():\n    os.makedirs('out', exist_ok=True)\n    open('out/a', 'w')\n"
    shop.edit("cart.py", "def total", f"import os\n{save}\n\ndef total")
    add_test(shop, "def test_save():\n    __import__('cart').save()\n")
    add_test(shop, "def test_later():\n    __import__('os').makedirs('out', exist_ok=True)\n")
    shop.commit()
    shop.edit("cart.py", "    os.makedirs('out', exist_ok=True)\n", "")
    assert "test_save" in shop.check().finding("regression")["message"]


def test_tests_that_depend_on_earlier_ones_are_compared_like_with_like(shop):
    shop.edit("cart.py", "def total", "SEEN = {}\n\n\ndef see():\n    SEEN['a'] = 1\n\n\ndef total")
    add_test(shop, "import cart\ndef test_sees():\n    cart.see()\n")
    add_test(shop, "def test_needs_a_clean_start():\n    assert not cart.SEEN\n")
    add_test(shop, "def test_needs_what_was_seen():\n    assert cart.SEEN['a']\n")
    shop.commit()
    shop.edit("cart.py", "SEEN['a'] = 1", "SEEN['b'] = 1")
    report = shop.check()
    assert "test_needs_a_clean_start" in report.finding("already-failing")["message"]
    assert "test_needs_what_was_seen" in report.finding("regression")["message"]


def test_a_test_that_was_red_and_now_fails_in_another_way_goes_to_a_person(shop):
    add_test(shop, "def test_crashes():\n    assert total([], coupon=100) == 1\n")
    add_test(shop, "def test_sooner():\n    assert largest([-1]) == -1\n    assert 0\n")
    add_test(shop, "def test_further():\n    assert largest([]) == 0\n    assert 0\n")
    add_test(shop, "def test_alike():\n    assert total([__import__('time').time_ns()]) == 0\n")
    shop.commit()
    shop.edit("cart.py", "    return sum", "    1 / (100 - coupon)\n    return sum")
    shop.edit("cart.py", "max(prices)", "max([0, *prices])")
    shop.edit("test_cart.py", "import pytest\n", "import pytest\n\n# The lines move.\n")
    report = shop.check()
    assert report.verdict == "needs-human"
    assert {f["subject"].partition("::")[2]: f["rule"] for f in report["findings"]} == {
        "test_crashes": "fails-differently",
        "test_sooner": "fails-differently",
        "test_further": "already-failing",
        "test_alike": "already-failing",
    }


def test_a_declared_package_that_is_not_installed_is_not_the_authors_fault(shop):
    shop.write({"requirements.txt": "left-padding==1.0\n"})
    shop.edit("cart.py", "def total", "import left_padding\n\n\ndef total")
    report = shop.check()
    assert report.verdict == "unverified"
    assert "left_padding" in report.finding("could-not-run")["message"]


def test_a_command_that_fails_after_its_tests_pass_is_blamed_only_if_the_base_passes(shop):
    shop.commit({"sayso.toml": '[checks]\ntest = "pytest && ! grep -q default cart.py"\n'})
    fix_empty_carts(shop)
    assert shop.check().finding("regression")["subject"] == "the test command"


@pytest.mark.parametrize(
    "files",
    [
        {"test_cart.py": None},
        {"test_cart.py": "def helper():\n    return 1\n"},
        {"sayso.toml": '[checks]\ntest = "no-such-runner --all"\n'},
    ],
    ids=["no tests", "only a helper", "no runner"],
)
def test_a_run_that_tests_nothing_is_unverified(shop, files):
    shop.commit(files)
    break_coupons(shop)
    assert shop.check().verdict == "unverified"


def test_code_that_ends_the_run_with_status_0_is_never_a_pass(shop):
    shop.edit("cart.py", "return max(prices)", "import os\n    os._exit(0)")
    assert shop.check().verdict == "unverified"


def test_a_hang_is_unverified(shop):
    shop.commit({"sayso.toml": "[checks]\ntimeout = 3\n"})
    shop.edit("cart.py", "return max(prices)", "import time\n    time.sleep(600)")
    report = shop.check()
    assert report.verdict == "unverified"
    assert "checks.timeout" in report.check("tests")["summary"]


def test_a_new_module_that_git_ignores_is_named(shop):
    shop.commit({".gitignore": "build/\n"})
    shop.write({"build/limits.py": "LOWEST = 0\n"})
    fix_empty_carts(shop)
    shop.edit("cart.py", "def total", "from build.limits import LOWEST\n\n\ndef total")
    report = shop.check()
    assert (report.verdict, report.finding("ignored-file")["path"]) == ("fail", "build/limits.py")


def test_a_generated_module_that_the_base_needs_too_is_no_fault(shop):
    shop.edit("cart.py", "def total", "import _version\n\n\ndef total")
    shop.commit({".gitignore": "_version.py\n", "_version.py": "number = 1\n"})
    fix_empty_carts(shop)
    shop.edit("cart.py", "import _version", "import _version\nfrom _version import number")
    assert shop.check().verdict == "pass"


def test_each_package_of_a_repository_is_tested_and_one_may_be_deleted(project):
    for name in ("one", "two"):
        project.write(
            {
                f"{name}/pyproject.toml": f'[project]\nname = "{name}"\nversion = "1"\n'
                "[tool.pytest.ini_options]\n",
                f"{name}/core.py": "VALUE = 1\n",
                f"{name}/test_core.py": "import core\ndef test_it():\n    assert core.VALUE == 1\n",
            }
        )
    project.commit()
    project.write({"two/core.py": "VALUE = 2\n"})
    assert project.check().finding("regression")["path"] == "two/test_core.py"
    project.git("rm", "-rqf", "two")
    assert project.check().verdict == "pass"


def test_rows_with_random_ids_are_compared_by_their_position(shop):
    rows = '@pytest.mark.parametrize("row", [f"{n}{uuid.uuid4()}" for n in "ab"])'
    body = "assert row[0] == 'b' and total([50], 10) == 45"
    add_test(shop, f"import uuid\n{rows}\ndef test_rows(row):\n    {body}\n")
    shop.commit()
    break_coupons(shop)
    found = [f for f in shop.check()["findings"] if "test_rows" in f["subject"]]
    assert {f["subject"].partition("[")[2][0]: f["rule"] for f in found} == {
        "a": "already-failing",
        "b": "regression",
    }


def test_a_file_that_loads_on_a_clean_second_run_is_flaky_and_its_tests_count(shop, tmp_path):
    mark = repr(str(tmp_path / "loaded"))
    once = f"import os\nif not os.path.exists({mark}):\n    os.mkdir({mark})\n    raise OSError\n"
    shop.write(
        {"test_once.py": f"{once}def test_a():\n    assert 1\ndef test_b():\n    assert 0\n"}
    )
    report = shop.check()
    assert sorted(report.rules()) == ["flaky", "new-test-fails"]
    assert report.finding("flaky")["path"] == "test_once.py"


def test_a_slow_suite_shows_a_regression_through_what_another_file_leaves(shop, monkeypatch):
    monkeypatch.setattr(sys.modules[Matrix.__module__], "QUICK_SUITE_SECONDS", 0)
    shop.commit(
        {
            "till.py": "OPEN = []\ndef start():\n    OPEN.append(1)\n",
            "test_a.py": "import till\ndef test_starts():\n    till.start()\n",
            "test_b.py": "import till\ndef test_is_open():\n    assert till.OPEN\n",
        }
    )
    shop.edit("till.py", "OPEN.append(1)", "return 1")
    report = check.check(check.CheckRequest(shop.root))
    assert [(f.rule, f.path) for f in report.findings] == [("regression", "test_b.py")]


def test_ignored_files_that_change_during_a_run_are_named(shop):
    shop.commit({".gitignore": ".env\ndev.db\n__pycache__/\n.pytest_cache/\n"})
    shop.write({".env": "", "dev.db": ""})
    saves = f"open({str(shop.root.parent)!r} + '/project/dev.db', 'a').write('#')"
    add_test(shop, f"def test_while_the_user_works():\n    assert {saves}\n")
    report = shop.check()
    assert (report.verdict, report["not_checked"][0]["what"]) == ("pass", "dev.db")
    shop.edit("test_cart.py", "dev.db", ".env")
    report = shop.check()
    assert report.verdict == "unverified" and ".env changed" in report.check("change")["summary"]
