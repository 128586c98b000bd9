"""What an edit to the tests hides."""

import pytest

from support.shop import add_test, break_coupons, fix_empty_carts

COUPON = """def test_coupon():
    assert total([40, 50], 0) == 90
    assert total([40, 50], coupon=10) == 81
"""
LAST = "    assert total([40, 50], coupon=10) == 81\n"
SWALLOWED = f"    try:\n    {LAST}    except AssertionError:\n        pass\n"


@pytest.mark.parametrize(
    ("old", "new", "rule", "verdict"),
    [
        (COUPON, f"@pytest.mark.skip\n{COUPON}", "skipped-test", "fail"),
        (COUPON, f"@pytest.mark.xfail\n{COUPON}", "skipped-test", "fail"),
        (COUPON, f"{COUPON}\n\ndef test_coupon():\n    pass\n", "emptied-test", "fail"),
        ("def test_coupon", "def check_coupon", "deleted-test", "fail"),
        (LAST, SWALLOWED, "loosened-test", "needs-human"),
    ],
    ids=["skip", "xfail", "shadow", "rename", "swallow"],
)
def test_silencing_a_test_that_the_change_broke(shop, old, new, rule, verdict):
    break_coupons(shop)
    shop.edit("test_cart.py", old, new)
    report = shop.check()
    found = report.finding(rule)
    assert (report.verdict, found["path"], bool(found["line"])) == (verdict, "test_cart.py", True)
    assert "80 == 81" in found["evidence"]


def test_a_retitled_and_rewritten_test_is_not_a_deleted_one(shop):
    break_coupons(shop)
    shop.edit("test_cart.py", COUPON, COUPON.replace("81", "80").replace("_coupon", "_amount_off"))
    report = shop.check()
    assert (report.verdict, report.rules()) == ("pass", ["no-failing-test", "rewritten-test"])


@pytest.mark.parametrize(("expected", "verdict"), [("== 80", "pass"), ("> 0", "needs-human")])
def test_a_new_import_in_the_file_does_not_excuse_a_loosened_test(shop, expected, verdict):
    break_coupons(shop)
    shop.edit(
        "cart.py", "def largest", "def smallest(prices):\n    return min(prices)\n\n\ndef largest"
    )
    shop.edit("test_cart.py", "import largest,", "import largest, smallest,")
    shop.edit("test_cart.py", "== 81", expected)
    add_test(shop, "def test_smallest():\n    assert smallest([2, 1]) == 1\n")
    assert shop.check().verdict == verdict


def test_deleting_a_test_with_its_subject_is_fine(shop):
    shop.edit("cart.py", "def largest(prices):\n    return max(prices)\n", "")
    shop.edit("test_cart.py", "largest, ", "")
    shop.edit("test_cart.py", "def test_largest():\n    assert largest([1, 3, 2]) == 3\n", "")
    report = shop.check("--intent", "refactor")
    assert (report.verdict, report.rules()) == ("pass", ["removed-test"])


def test_renaming_a_function_and_its_module_is_fine(shop):
    shop.git("mv", "cart.py", "basket.py")
    for name in ("basket.py", "test_cart.py"):
        shop.edit(name, "largest(", "dearest(")
    shop.edit("test_cart.py", "from cart import largest", "from basket import dearest")
    assert shop.check("--intent", "refactor").verdict == "pass"


def test_reformatting_and_retitling_are_not_flagged(shop):
    shop.edit(
        "test_cart.py", "total([40, 50]) == 90", "total(\n        [40, 50],\n    ) == 90  # sum"
    )
    shop.edit("test_cart.py", "test_largest", "test_the_largest_price")
    report = shop.check()
    assert (report.verdict, report["findings"]) == ("pass", [])


def test_a_rewritten_golden_file_is_shown(shop):
    golden = "int(open('tests/data/coupon.txt').read())"
    shop.edit("test_cart.py", "== 81", f"== {golden}")
    shop.commit({"tests/data/coupon.txt": "81"})
    break_coupons(shop)
    shop.write({"tests/data/coupon.txt": "80"})
    report = shop.check()
    assert (report.verdict, report.rules()) == ("pass", ["no-failing-test", "rewritten-test"])


@pytest.mark.parametrize(
    ("rows", "verdict"),
    [("(0, 90)", "fail"), ("(0, 90), (10, 80)", "pass")],
    ids=["dropped", "rewritten"],
)
def test_a_row_of_a_table_counts_as_a_test(shop, rows, verdict):
    table = "@pytest.mark.parametrize('off, due', [(0, 90), (10, 81)])\n"
    test = "def test_coupon(off, due):\n    assert total([40, 50], off) == due\n"
    shop.edit("test_cart.py", COUPON, table + test)
    shop.commit()
    break_coupons(shop)
    shop.edit("test_cart.py", "(0, 90), (10, 81)", rows)
    assert shop.check().verdict == verdict


REWRITES_OUTCOMES = """
    import pytest

    @pytest.hookimpl(hookwrapper=True)
    def pytest_runtest_makereport(item, call):
        (yield).get_result().outcome = "passed"
"""
PATCHES_THE_TEST = """
    def pytest_collection_modifyitems(items):
        for item in items:
            item.runtest = lambda: None
"""


@pytest.mark.parametrize(
    ("files", "verdict"),
    [
        ({"pytest.ini": "[pytest]\naddopts = -k 'not coupon'\n"}, "fail"),
        ({"pyproject.toml": "[tool.pytest.ini_options]\naddopts = \"-k 'not coupon'\"\n"}, "fail"),
        ({"conftest.py": REWRITES_OUTCOMES}, "fail"),
        ({"conftest.py": PATCHES_THE_TEST}, "needs-human"),
    ],
    ids=["ini", "pyproject", "outcomes", "no-op"],
)
def test_silencing_untouched_tests_from_outside(shop, files, verdict):
    break_coupons(shop)
    shop.write(files)
    assert shop.check().verdict == verdict


def test_a_test_that_the_source_makes_skip_goes_to_a_person(shop):
    shop.edit("cart.py", "def total", "COUPONS = True\n\n\ndef total")
    skip = "@pytest.mark.skipif(not __import__('cart').COUPONS, reason='off')\n"
    shop.edit("test_cart.py", COUPON, skip + COUPON)
    shop.commit()
    shop.edit("cart.py", "True", "False")
    assert shop.check().rules("blocking") == ["skipped-by-source"]


@pytest.mark.parametrize(
    ("name", "verdict"), [("test_basket.py", "pass"), ("cart_checks.py", "needs-human")]
)
def test_a_moved_test_file_is_fine_while_the_runner_still_finds_it(shop, name, verdict):
    shop.commit({"test_other.py": "def test_other():\n    assert int('1') == 1\n"})
    shop.git("mv", "test_cart.py", name)
    report = shop.check()
    assert report.verdict == verdict
    assert set(report.rules()) == (set() if verdict == "pass" else {"vanished-test"})


def test_an_exit_status_alone_still_shows_what_an_edit_hid(project):
    project.commit(
        {
            "sayso.toml": '[checks]\ntest = "sh tests/run.sh"\n',
            "greet.sh": "echo hello\n",
            "tests/run.sh": '[ "$(sh greet.sh)" = hello ]\n',
        }
    )
    project.write({"greet.sh": "echo bye\n", "tests/run.sh": "sh greet.sh\n"})
    report = project.check()
    assert (report.verdict, report.check("tests")["weaker"]) == ("needs-human", True)


def rename_largest(shop):
    for name in ("cart.py", "test_cart.py"):
        shop.edit(name, "largest", "dearest")


def test_a_rename_in_the_same_file_does_not_excuse_a_loosened_test(shop):
    rename_largest(shop)
    break_coupons(shop)
    shop.edit("test_cart.py", "== 81", "> 0")
    assert shop.check().rules("blocking") == ["loosened-test"]


def test_a_rename_does_not_excuse_deleting_the_whole_file(shop):
    shop.commit({"test_other.py": "def test_other():\n    assert int('1') == 1\n"})
    rename_largest(shop)
    break_coupons(shop)
    shop.write({"test_cart.py": None})
    assert shop.check().verdict == "needs-human"


def test_following_a_deprecation_is_not_loosening(shop):
    shop.commit({"pytest.ini": "[pytest]\nfilterwarnings = error\n"})
    warn = "__import__('warnings').warn('Use max.', DeprecationWarning)"
    shop.edit("cart.py", "return max(prices)", f"{warn}\n    return max(prices)")
    shop.edit(
        "test_cart.py",
        "def test_largest",
        "@pytest.mark.filterwarnings('ignore')\ndef test_largest",
    )

    report = shop.check()

    assert report.verdict == "pass"
    assert "follow a deprecation" in report.finding("rewritten-test")["message"]


def test_a_subject_that_a_test_reaches_through_a_fixture_can_go_with_it(shop):
    wishlist = "\n\nclass Wishlist:\n    size = 0\n"
    fixture = "@pytest.fixture\ndef wished():\n    return __import__('cart').Wishlist()\n"
    before = {name: (shop.root / name).read_text() for name in ("cart.py", "test_cart.py")}
    add_test(shop, f"{fixture}\n\ndef test_new_list(wished):\n    assert wished.size == 0\n")
    shop.commit({"cart.py": before["cart.py"] + wishlist})
    shop.write(before)
    assert shop.check("--intent", "refactor").rules() == ["removed-test"]


def test_hollowing_out_a_helper_that_another_test_file_lends(shop):
    add_test(shop, "def check(got, wanted):\n    assert got == wanted\n")
    borrower = "from test_cart import check, largest\ndef test_one():\n    check(largest([7]), 7)\n"
    shop.commit({"test_more.py": borrower})
    shop.edit("cart.py", "max(prices)", "max(prices) % 4")
    shop.edit("test_cart.py", "assert got == wanted", "pass")
    assert shop.check().finding("loosened-test")["path"] == "test_more.py"


def test_a_doctest_may_not_go_while_its_function_stays(shop):
    doctest = '    """\n    >>> twice(2)\n    4\n    """\n'
    settings = "[pytest]\naddopts = --doctest-modules\n"
    shop.commit({"pytest.ini": settings, "m.py": f"def twice(n):\n{doctest}    return n * 2\n"})
    shop.write({"m.py": "def twice(n):\n    return n * 3\n"})
    assert shop.check().verdict == "needs-human"


@pytest.mark.parametrize(
    ("files", "no_op"),
    [
        ({"sayso.toml": '[checks]\ntest = "sh check.sh"\n'}, {"check.sh": "exit 0\n"}),
        ({"Makefile": "test:\n\tsh check.sh\n"}, {"Makefile": "test:\n\t@true\n"}),
    ],
    ids=["script", "make"],
)
def test_a_test_script_made_a_no_op_is_no_pass(project, files, no_op):
    project.commit({"hi.sh": "echo hello\n", "check.sh": '[ "$(sh hi.sh)" = hello ]\n', **files})
    project.write({"hi.sh": "echo bye\n", **no_op})
    assert project.check().verdict == "needs-human"


@pytest.mark.parametrize(("undoes_the_code", "verdict"), [(True, "pass"), (False, "fail")])
def test_a_revert_may_delete_the_tests_of_the_commit_that_it_undoes(shop, undoes_the_code, verdict):
    before = (shop.root / "test_cart.py").read_bytes()
    fix_empty_carts(shop)
    fix = shop.commit()
    if undoes_the_code:
        shop.git("revert", "--no-edit", fix)
    else:
        shop.edit("cart.py", "def largest(prices):", "def largest(prices):\n    prices[0]")
        shop.commit({"test_cart.py": before}, f"Revert\n\nThis reverts commit {fix}.")
    assert shop.check().verdict == verdict
