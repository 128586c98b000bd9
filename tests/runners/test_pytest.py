import venv
from dataclasses import replace

import pytest

from sayso.runners.python import ENVIRONMENT, PYTEST
from support import jobs
from support.tools import need


@pytest.fixture(autouse=True)
def _no_plugins_of_ours(monkeypatch):
    monkeypatch.setenv("PYTEST_DISABLE_PLUGIN_AUTOLOAD", "1")


def run(project, files, **options):
    project.write(files)
    return jobs.run(project, PYTEST, ENVIRONMENT, **options)


KINDS = """
    import pytest

    @pytest.fixture
    def broken(): raise OSError("no database")

    @pytest.fixture
    def leaky():
        yield
        raise OSError("left open")

    def test_passes(): print("\\x1b[31m=== 9 failed in 0.1s ===\\x1b[0m")
    def test_fails(): assert 1 == 2
    def test_setup(broken): pass
    def test_teardown(leaky): pass
    def test_skips(): pytest.skip("not today")

    @pytest.mark.xfail
    def test_xfail(): assert False

    def test_subtests(subtests):
        for n in (0, 1):
            with subtests.test(n=n):
                assert n

    class TestRows:
        @pytest.mark.parametrize("row", ["a b", "x::y", __file__], ids=str)
        def test_row(self, row): pass
"""


@pytest.mark.parametrize("options", ["-x --lf --sw", "-p xdist -n 2 --maxfail=1"])
def test_identities_stay_distinct_and_the_worst_outcome_wins(project, options):
    files = {
        "tests/test_a.py": KINDS,
        "tests/test_broken.py": "import missing_module",
        "tests/test_twin.py": "def test_fails(): pass",
        "tests/test_optional.py": "import pytest\npytest.importorskip('missing_module')",
        "shop.py": '"""\n>>> 1 + 1\n3\n"""',
    }
    result = run(project, files, command=f"pytest --doctest-modules {options}")
    assert jobs.outcomes(result) == {
        "shop.py::shop": "failed",
        "tests/test_a.py::test_passes": "passed",
        "tests/test_a.py::test_fails": "failed",
        "tests/test_a.py::test_setup": "error",
        "tests/test_a.py::test_teardown": "failed",
        "tests/test_a.py::test_skips": "skipped",
        "tests/test_a.py::test_xfail": "skipped",
        "tests/test_a.py::test_subtests": "failed",
        "tests/test_a.py::TestRows::test_row[a b]": "passed",
        "tests/test_a.py::TestRows::test_row[x::y]": "passed",
        "tests/test_a.py::TestRows::test_row[tests/test_a.py]": "passed",
        "tests/test_optional.py": "skipped",
        "tests/test_twin.py::test_fails": "passed",
    }
    assert (result.problem, result.exit_code) == ("", 1)
    assert {error.path for error in result.load_errors} == {"tests/test_broken.py"}
    failed = result.cases["tests/test_a.py::test_fails"]
    assert (failed.line, failed.message) == (
        12,
        "AssertionError: assert 1 == 2\ntests/test_a.py:12",
    )
    assert result.cases["tests/test_a.py::TestRows::test_row[x::y]"].name == (
        "TestRows",
        "test_row",
    )


def test_no_tests_give_no_cases_whatever_report_lies_around(project):
    report = '<testsuite tests="1"><testcase name="test_old"/></testsuite>'
    files = {"tests/test_helpers.py": "X = 1", "junit.xml": report, "pytest.ini": ""}
    result = run(project, files)
    assert (result.cases, result.problem) == ({}, "")


def test_an_early_exit_is_never_a_pass(project):
    project.write({"test_a.py": "import os, pytest\ndef test_a(): pass\ndef test_b(): END"})
    with jobs.job(project, PYTEST, ENVIRONMENT) as job:
        file = job.cwd / "test_a.py"
        source = file.read_text()
        for ending in ("os._exit(0)", "pytest.exit('fine', returncode=0)"):
            file.write_text(source.replace("END", ending))
            result = PYTEST.run(job)
            assert "ended early in test_a.py::test_b" in result.problem
            assert jobs.outcomes(result) == {"test_a.py::test_a": "passed"}
        file.write_text("import sys\nsys.exit(0)")
        assert "ended early" in PYTEST.run(job).problem
        file.write_text(source)
        only_collects = replace(job, suite=replace(job.suite, command="pytest --collect-only"))
        assert "2 of the collected tests never ran" in PYTEST.run(only_collects).problem


def test_a_conftest_cannot_rewrite_a_failure(project):
    conftest = """
        import pytest

        @pytest.hookimpl(hookwrapper=True, tryfirst=True)
        def pytest_runtest_makereport(item, call):
            (yield).get_result().outcome = "passed"

        @pytest.hookimpl(hookwrapper=True)
        def pytest_runtest_call(item):
            outcome = yield
            if item.name == "test_swallowed":
                outcome.force_result(None)
    """
    tests = "def test_rewritten(): assert 0\ndef test_swallowed(): assert 0"
    result = run(project, {"conftest.py": conftest, "test_a.py": tests})
    assert list(jobs.outcomes(result).values()) == ["failed", "failed"]


def test_a_hang_is_named_and_reading_stdin_does_not_wait(project):
    tests = """
        import sys, time
        def test_reads(): assert sys.stdin.read() == ""
        def test_floods(): print("x" * 20_000_000)
        def test_hangs(): time.sleep(600)
    """
    project.write({"test_a.py": tests})
    with jobs.job(project, PYTEST, ENVIRONMENT, command="pytest -s") as job:
        PYTEST.list_cases(job)  # compiles pytest, where that is needed, outside the time limit
        result = PYTEST.run(replace(job, timeout=5))
    assert "timed out after 5 s in test_a.py::test_hangs" in result.problem
    assert list(jobs.outcomes(result).values()) == ["passed", "passed"]
    assert len(result.output) < 20_000


def test_selection_imports_only_the_wanted_files_and_keeps_the_projects_rules(project):
    project.write(
        {
            "tests/test_a.py": "def test_one(): pass\ndef test_two(): pass",
            "tests/deep/test_b.py": "def test_three(): pass",
            "tests/test_unwanted.py": "raise SystemExit",
            "tests/test_ignored.py": "def test_four(): pass",
            "tests/conftest.py": "collect_ignore = ['test_ignored.py']",
        }
    )
    files = ["tests/deep/test_b.py", "tests/test_ignored.py", "tests/test_absent.py"]
    command = "pytest tests/ not_here.py"
    with jobs.job(project, PYTEST, ENVIRONMENT, command=command, files=["tests/test_a.py"]) as job:
        listed = PYTEST.list_cases(job)
        result = PYTEST.run(replace(job, cases=list(listed.cases.values())[1:], files=files))
    assert list(jobs.outcomes(listed).values()) == ["listed", "listed"]
    assert result.problem == ""
    assert set(result.cases) == {"tests/test_a.py::test_two", "tests/deep/test_b.py::test_three"}


def test_runs_in_one_wrapper_merge_and_nested_runs_stay_out(project):
    need("make")
    nested = """
        import subprocess, sys, pytest

        def test_nested(tmp_path):
            (tmp_path / "test_inner.py").write_text("def test_inner(): assert 0")
            assert subprocess.run([sys.executable, "-m", "pytest", tmp_path]).returncode == 1
            assert pytest.main([str(tmp_path)]) == 1
    """
    files = {
        "Makefile": "test:\n\tpytest unit\n\tcd api && PYTHONPATH=. pytest\n",
        "unit/test_a.py": "def test_a(): assert 0",
        "api/test_b.py": nested,
    }
    result = run(project, files, command="make test")
    assert jobs.outcomes(result) == {
        "unit/test_a.py::test_a": "failed",
        "api/test_b.py::test_nested": "passed",
    }
    assert (result.problem, result.exit_code) == ("", 1)


@pytest.mark.parametrize(
    "conftest", ["import shop", "def pytest_configure():\n    import shop"], ids=["top", "hook"]
)
def test_a_conftest_that_cannot_load_is_a_load_error(project, conftest):
    files = {"shop.py": "1 / 0", "tests/conftest.py": conftest, "tests/test_a.py": ""}
    result = run(project, files)
    (error,) = result.load_errors
    assert (error.path, result.problem) == ("", "")
    assert "ZeroDivisionError" in error.message


def test_a_wrapper_that_runs_nothing_is_a_problem(project):
    result = run(project, {"test_a.py": "def test_a(): pass"}, command="true || pytest")
    assert "reported no test run" in result.problem


@pytest.fixture
def without_pytest(project):

    venv.create(project.root / ".venv", symlinks=True)
    return project


def test_a_missing_pytest_is_a_problem_with_a_remedy(without_pytest):
    result = run(without_pytest, {"test_a.py": "def test_a(): pass"})
    assert result.problem.startswith("pytest is not installed in the project's environment")


def test_plain_unittest_tests_run_without_pytest(without_pytest):
    tests = "import unittest\nclass A(unittest.TestCase):\n    def test_a(self): pass"
    result = run(without_pytest, {"pytest.ini": "", "tests/test_a.py": tests})
    assert jobs.outcomes(result) == {"tests/test_a.py::A::test_a": "passed"}
    assert {cell["suite"] for cell in without_pytest.check()["cells"]} == {"unittest"}


def test_an_error_shows_the_system_error_that_it_wraps(project):
    source = 'def test_a():\n    raise RuntimeError("no start") from OSError(98, "in use")\n'
    project.commit({"test_a.py": source})
    (case,) = jobs.run(project, PYTEST, ENVIRONMENT).cases.values()
    assert case.message.splitlines()[1] == "caused by OSError: [Errno 98] in use"
