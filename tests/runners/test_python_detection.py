import json
import tomllib

import pytest
from hypothesis import given
from hypothesis import strategies as st

from sayso.runners.python import PYTEST, UNITTEST
from support import jobs

FUNCTION = "def test_a(): pass"
CLASS = "import unittest\nclass A(unittest.TestCase):\n    def test_a(self): pass"
RUN = "python -m pytest"
DISCOVER = "python -m unittest discover"
LAYOUTS = {
    "no tests": ({"shop.py": "", "test_data.py": "X = 1"}, []),
    "functions": ({"tests/test_a.py": FUNCTION}, [("", RUN)]),
    "classes in a folder": ({"tests/test_a.py": CLASS}, [("", f"{DISCOVER} -s tests")]),
    "classes in a package": ({"a/__init__.py": "", "a/tests.py": CLASS}, [("", DISCOVER)]),
    "both styles": ({"test_a.py": CLASS, "test_b.py": FUNCTION}, [("", RUN)]),
    "configured": (
        {"setup.cfg": b"\xef\xbb\xbf[tool:pytest]\r\n", "test_a.py": CLASS},
        [("", RUN)],
    ),
    "other names": ({"pytest.ini": "[pytest]\npython_files = check_*.py"}, [("", RUN)]),
    "django": (
        {"site/manage.py": "import django", "site/a/tests.py": CLASS},
        [("site", "python manage.py test --noinput")],
    ),
    "django with pytest": (
        {"manage.py": "import django", "pytest.ini": "", "a/test_a.py": CLASS},
        [("", RUN)],
    ),
    "packages": (
        {"test_a.py": FUNCTION, "my api/pyproject.toml": "", "my api/test_a.py": FUNCTION},
        [("", f"{RUN} '--ignore=my api'"), ("my api", RUN)],
    ),
    "a workspace": (
        {
            "pyproject.toml": "[tool.pytest.ini_options]\ntestpaths = ['libs/*/tests']",
            "libs/a/pyproject.toml": "",
            "libs/a/tests/test_a.py": FUNCTION,
        },
        [("", RUN)],
    ),
    "other people's": (
        {
            "examples/a/setup.py": "",
            "examples/a/test_a.py": FUNCTION,
            "vendor/b/test_b.py": FUNCTION,
            "tests/fixtures/c/pytest.ini": "",
            "tests/fixtures/c/test_c.py": FUNCTION,
        },
        [],
    ),
}


@pytest.mark.parametrize(("files", "expected"), LAYOUTS.values(), ids=list(LAYOUTS))
def test_each_suite_is_detected_by_one_runner(project, files, expected):
    project.write(files)
    tree = jobs.head_tree(project)
    suites = PYTEST.detect(tree) + UNITTEST.detect(tree)
    assert [(suite.root, suite.command) for suite in suites] == expected


def test_commands_are_recognised_through_wrappers(project):
    makefile = "RUN = uv run pytest\nall: test\ntest:\n\t$(RUN) -q\ngo:\n\tgo test # not pytest\n"
    project.write(
        {
            "Makefile": makefile,
            "tox.ini": "[testenv]\ncommands = python -m unittest",
            "bin/test": "#!/bin/sh\nmake test",
        }
    )
    tree = jobs.head_tree(project)
    expected = {
        ".venv/bin/pytest -q": [PYTEST],
        "coverage run -m pytest": [PYTEST],
        "make": [PYTEST],
        "./bin/test": [PYTEST],
        "tox -e py": [UNITTEST],
        "python manage.py test": [UNITTEST],
        "make go": [],
        "pip install pytest && ./check": [],
        "cat pytest.ini": [],
        "docker compose run app pytest": [],
    }
    runners = (PYTEST, UNITTEST)
    assert {c: [r for r in runners if r.recognises(c, tree)] for c in expected} == expected


def test_mix_takes_only_pytests_settings_from_the_other_version():
    code = b"[metadata]\nversion = 2\n[tool:pytest]\naddopts = -k nothing\n[flake8]\n"
    mixed = PYTEST.mix("setup.cfg", code, b"[metadata]\nversion = 1\n")
    assert mixed.split() == b"[metadata] version = 2 [flake8]".split()
    assert PYTEST.mix("api/pytest.ini", b"[pytest]", None) is None
    assert PYTEST.mix("shop.py", b"new", b"old") == b"new"
    assert PYTEST.mix("pyproject.toml", b"not [toml", b"[tool.pytest]") == b"not [toml"


SPELLINGS = [
    "",
    "[tool.pytest.ini_options]\naddopts = {}\n",
    "[tool.pytest]\r\naddopts = [\r\n{},\r\n]\r\n",
    '[tool."pytest".ini_options]\naddopts = {}\n',
    "[tool]\npytest.ini_options.addopts = {}\n",
]
tables = st.builds(
    lambda spelling, text: spelling.format(json.dumps(text, ensure_ascii=False)),
    st.sampled_from(SPELLINGS),
    st.text("ab[]\n\"'é😀", max_size=5),
)


@given(tables, tables)
def test_mixing_a_pyproject_holds_for_any_spelling(ours, theirs):
    code = f"[project]\nversion = '2'\n{ours}[tool.ruff]\nfix = true\n"
    tests = f"[project]\nversion = '1'\n{theirs}"
    mixed = tomllib.loads(PYTEST.mix("pyproject.toml", code.encode(), tests.encode()).decode())
    assert mixed["project"] == {"version": "2"}
    assert mixed["tool"] == {"ruff": {"fix": True}, **tomllib.loads(tests).get("tool", {})}
