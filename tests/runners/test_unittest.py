from dataclasses import replace

import pytest

from sayso.runners.python import ENVIRONMENT, UNITTEST
from support import jobs

KINDS = """
    import subprocess, sys, unittest

    class Kinds(unittest.TestCase):
        def test_fails(self): self.assertEqual(1, 2)
        def test_passes(self): print("FAILED (failures=9)")
        def test_raises(self): raise OSError
        def test_skips(self): self.skipTest("not today")

        @unittest.expectedFailure
        def test_expected(self): self.fail()

        def test_subtests(self):
            for n in (0, 1):
                with self.subTest(n=n):
                    self.assertTrue(n)

        def test_nested(self):
            unittest.TestSuite([Kinds("test_fails")])(unittest.TestResult())
            subprocess.run([sys.executable, "-m", "unittest", "tests.inner"])

    class SetUp(unittest.TestCase):
        def setUp(self): raise OSError
        def test_a(self): pass

    class SetUpClass(unittest.TestCase):
        @classmethod
        def setUpClass(cls): raise OSError("no database")
        def test_a(self): pass

    class TearDownClass(unittest.TestCase):
        @classmethod
        def tearDownClass(cls): raise OSError
        def test_a(self): pass
"""


def one_test(body):
    return f"import os, unittest\nclass A(unittest.TestCase):\n    def test_a(self): {body}\n"


def test_every_kind_of_outcome_is_reported_test_by_test(project):
    project.write(
        {
            "tests/test_a.py": KINDS,
            "tests/inner.py": one_test("self.fail()"),
            "tests/test_broken.py": "import missing_module",
            "tests/test_optional.py": "import unittest\nraise unittest.SkipTest('no GPU')",
        }
    )
    result = jobs.run(
        project, UNITTEST, ENVIRONMENT, command="python -m unittest discover -fs tests"
    )
    assert jobs.outcomes(result) == {
        "tests/test_a.py::Kinds::test_fails": "failed",
        "tests/test_a.py::Kinds::test_passes": "passed",
        "tests/test_a.py::Kinds::test_raises": "failed",
        "tests/test_a.py::Kinds::test_skips": "skipped",
        "tests/test_a.py::Kinds::test_expected": "skipped",
        "tests/test_a.py::Kinds::test_subtests": "failed",
        "tests/test_a.py::Kinds::test_nested": "passed",
        "tests/test_a.py::SetUp::test_a": "error",
        "tests/test_a.py::SetUpClass::test_a": "error",
        "tests/test_a.py::TearDownClass::test_a": "failed",
        "tests/test_optional.py": "skipped",
    }
    assert result.problem == ""
    assert [error.path for error in result.load_errors] == ["tests/test_broken.py"]
    failed = result.cases["tests/test_a.py::Kinds::test_fails"]
    assert (failed.line, failed.message) == (4, "AssertionError: 1 != 2\ntests/test_a.py:4")


@pytest.mark.parametrize("body", ["os._exit(0)", "self._outcome.result.stop()"])
def test_an_early_exit_is_never_a_pass(project, body):
    project.write({"test_a.py": one_test(body)})
    assert "ended early in test_a.py::A::test_a" in jobs.run(project, UNITTEST, ENVIRONMENT).problem


def test_listing_runs_nothing_and_selection_imports_only_what_is_wanted(project):
    project.write({"test_a.py": one_test("pass"), "more/test_b.py": one_test("os._exit(1)")})
    with jobs.job(project, UNITTEST, ENVIRONMENT) as job:
        listed = UNITTEST.list_cases(job)
        (job.cwd / "test_c.py").write_text("import os\nos._exit(1)")
        result = UNITTEST.run(replace(job, cases=[listed.cases["test_a.py::A::test_a"]]))
    assert list(jobs.outcomes(listed).values()) == ["listed", "listed"]
    assert (jobs.outcomes(result), result.problem) == ({"test_a.py::A::test_a": "passed"}, "")


def test_a_test_file_run_as_a_script(project):
    project.write({"check.py": one_test("pass") + "unittest.main()"})
    assert UNITTEST.recognises("python check.py", jobs.head_tree(project))
    result = jobs.run(project, UNITTEST, ENVIRONMENT, command="python check.py")
    assert jobs.outcomes(result) == {"check.py::A::test_a": "passed"}


DJANGO = {
    "manage.py": """
        import os
        from django.core.management import execute_from_command_line

        if __name__ == "__main__":
            os.environ["DJANGO_SETTINGS_MODULE"] = "settings"
            execute_from_command_line()
    """,
    "settings.py": """
        INSTALLED_APPS = ["shop"]
        DATABASES = {"default": {"ENGINE": "django.db.backends.sqlite3", "NAME": ":memory:"}}
    """,
    "shop/__init__.py": "",
    "shop/models.py": "from django.db import models\nclass Item(models.Model): pass",
    "shop/tests.py": """
        from django.test import TestCase
        from shop.models import Item

        class Bad(TestCase):
            def test_count(self): self.assertEqual(Item.objects.count(), 1)

        class Good(TestCase):
            def test_count(self): self.assertEqual(Item.objects.count(), 0)
    """,
}


def test_django_is_detected_listed_selected_and_run_in_parallel(project):
    bad, good = "shop/tests.py::Bad::test_count", "shop/tests.py::Good::test_count"
    project.write(DJANGO)
    with jobs.job(project, UNITTEST, ENVIRONMENT) as job:
        listed = UNITTEST.list_cases(job)
        assert jobs.outcomes(listed) == {bad: "listed", good: "listed"}
        selected = UNITTEST.run(replace(job, cases=[listed.cases[good]]))
        assert jobs.outcomes(selected) == {good: "passed"}

        suite = replace(job.suite, command="python manage.py test --parallel 2 --failfast")
        result = UNITTEST.run(replace(job, suite=suite))
        assert (jobs.outcomes(result), result.problem) == ({bad: "failed", good: "passed"}, "")

        (job.cwd / "shop/models.py").write_text("import missing_module")
        broken = UNITTEST.run(job)
        assert "missing_module" in broken.load_errors[0].message


def test_a_database_that_is_down_is_not_the_codes_fault(project):
    project.write(DJANGO)
    project.edit("settings.py", '":memory:"', '"a", "TEST": {"NAME": "absent/folder/db"}')
    result = jobs.run(project, UNITTEST, ENVIRONMENT)
    assert "OperationalError: unable to open database file" in result.problem
    assert not result.load_errors
