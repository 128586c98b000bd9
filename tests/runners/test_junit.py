import sys

import pytest

from sayso.runners import junit
from sayso.runners.command import COMMAND
from support import jobs
from support.tools import need


@pytest.fixture
def read(project):
    def read(reports):
        project.write(reports)
        with jobs.job(project, COMMAND, command="true") as job:
            return junit.read_junit([job.cwd / name for name in reports], job.snapshot)

    return read


def test_surefires_reruns_nested_classes_and_rows(project, read):
    project.write({"src/test/java/shop/CartTest.java": ""})
    cases = """
        <testcase classname="shop.CartTest" name="flaky"><flakyFailure message="once"/></testcase>
        <testcase classname="shop.CartTest" name="broken">
          <error message="null" type="NPE">trace</error><rerunError/></testcase>
        <testcase classname="shop.CartTest$Empty" name="total(int)[1]"><skipped/></testcase>
        <testcase classname="shop.CartTest" name=""><error message="no database"/></testcase>"""
    run = read({"TEST-a.xml": f"\ufeff<testsuite name='shop.CartTest'>{cases}</testsuite>"})
    assert [(case.name, case.outcome) for case in run.cases.values()] == [
        (("CartTest", "flaky"), "passed"),
        (("CartTest", "broken"), "failed"),
        (("CartTest", "Empty", "total"), "skipped"),
        (("CartTest", ""), "error"),
    ]
    assert {case.path for case in run.cases.values()} == {"src/test/java/shop/CartTest.java"}


def test_namesakes_in_two_modules_stay_apart_and_the_worst_duplicate_wins(project, read):
    project.write({"a/src/T.java": "", "b/src/T.java": ""})
    good = '<testcase classname="T" name="x()"/>'
    bad = '<testcase classname="T" name="x()"><failure/></testcase>'
    run = read(
        {
            "a/r.xml": f"<testsuite>{good}{bad}{good}</testsuite>",
            "b/r.xml": f"<testsuite>{good}</testsuite>",
        }
    )
    assert jobs.outcomes(run) == {
        "a/src/T.java::T::x()": "failed",
        "b/src/T.java::T::x()": "passed",
    }


def test_jest_junit_repeats_the_title_as_the_class(read):
    case = '<testcase classname="cart adds" name="cart adds"/>'
    run = read({"junit.xml": f"<testsuites><testsuite name='cart'>{case}</testsuite></testsuites>"})
    assert jobs.outcomes(run) == {"cart adds": "passed"}


def test_pytests_own_report(project):
    project.write(
        {
            "tests/test_a.py": """
                import pytest
                class TestCart:
                    @pytest.mark.parametrize("n", [1])
                    def test_rows(self, n): assert n == 2
                def test_set_up(absent): pass
                """,
            "tests/test_b.py": "import absent",
        }
    )
    command = f"{sys.executable} -m pytest --continue-on-collection-errors --junitxml=junit.xml"
    run = jobs.run(project, COMMAND, command=command)
    assert jobs.outcomes(run) == {
        "tests/test_a.py::TestCart::test_rows[1]": "failed",
        "tests/test_a.py::test_set_up": "error",
    }
    assert [error.path for error in run.load_errors] == ["tests/test_b.py"]


def test_buns_own_report(project):
    need("bun")
    project.write({"a.test.js": 'describe("cart", () => {\n  test("adds", () => {});\n});'})
    command = "bun test --reporter=junit --reporter-outfile=junit.xml"
    (case,) = jobs.run(project, COMMAND, command=command).cases.values()
    assert (case.path, case.name, case.line) == ("a.test.js", ("cart", "adds"), 2)


LAUGHS = "".join(f'<!ENTITY e{n + 1} "{f"&e{n};" * 10}">' for n in range(12))


@pytest.mark.parametrize(
    "text",
    [
        "",
        "<testsuite><testcase",
        "<coverage/>",
        '<?xml version="1.0" encoding="nonsense"?><testsuite/>',
        "<testsuite>" * 200 + "</testsuite>" * 200,
        f'<!DOCTYPE x [<!ENTITY e0 "ha">{LAUGHS}]><testsuite name="&e12;"/>',
        "<testsuite/>" + " " * 10_000,
    ],
    ids=["empty", "cut", "other", "encoding", "deep", "entities", "huge"],
)
def test_a_bad_report_is_a_problem(read, monkeypatch, text):
    monkeypatch.setattr(junit, "MAX_BYTES", 10_000)
    assert read({"junit.xml": text}).problem.startswith("The test report junit.xml ")
