"""Where a repository's Python tests are, and which command runs them, from its files alone."""

import functools
import posixpath
import re
import shlex
from collections.abc import Iterator, Sequence
from fnmatch import fnmatch
from typing import NamedTuple

from sayso.git import Tree
from sayso.paths import DOCS, TESTS, is_other_project, under
from sayso.runners.base import upwards, within
from sayso.runners.python import pytest_config

_MANIFESTS = ("pyproject.toml", "setup.py", "setup.cfg", "tox.ini", "Pipfile", "requirements.txt")
_DECLARE = (*_MANIFESTS, "requirements-dev.txt", "requirements-test.txt")
_MARKERS = frozenset({*_MANIFESTS, *pytest_config.FILES, "manage.py"})
# What pytest or unittest collects.
_TEST_FILE = re.compile(r"(test_.*|.*_test|tests?|test[A-Z].*)\.py")
_NEEDS_PYTEST = re.compile(r"^(import pytest|from pytest\b|(async )?def test)", re.M)
_BARE_CLASS = re.compile(r"^class Test\w*(\(object\))?:", re.M)
_HAS_TESTS = re.compile(r"^\s*(async )?def test|\bTestCase\b", re.M)
_SAMPLE = 200  # test files that are read, in each project, to tell its style


class SuitePlan(NamedTuple):
    root: str
    command: str
    uses_pytest: bool


def is_aside(folder: str) -> bool:
    """Whether a project in this folder is an example, a fixture or somebody else's."""
    return _is_foreign(folder) or under(f"{folder}/", TESTS)


def _is_foreign(folder: str) -> bool:
    return is_other_project(folder) or under(f"{folder}/", DOCS)


@functools.lru_cache(maxsize=2)  # both runners ask
def plans(tree: Tree) -> tuple[SuitePlan, ...]:
    tests = _tests_by_suite(tree)
    roots = sorted(root for root, files in tests.items() if files or _names_tests(tree, root))
    undecided = {root for root in roots if not _chose_pytest(tree, root, tests[root])}
    tree.preload(path for root in undecided for path in tests[root][:_SAMPLE])
    found = (
        _by_style(tree, root, tests[root], roots) if root in undecided else _pytest(root, roots)
        for root in roots
    )
    return tuple(filter(None, found))


def _tests_by_suite(tree: Tree) -> dict[str, list[str]]:
    """An inner project's tests join the outer one's, where that one's command runs them."""
    tests = _tests_by_project(tree)
    tree.preload(posixpath.join(root, name) for root in tests for name in {*_MARKERS, *_DECLARE})
    for root in sorted(filter(None, tests), key=len, reverse=True):
        if _runs_with(tree, parent := _nearest(posixpath.dirname(root), tests), root):
            tests[parent] += tests.pop(root)
    return tests


def unittest_command(tree: Tree, root: str) -> str | None:
    """How to run a project's tests without pytest; None if they need it."""
    files = _tests_by_project(tree).get(root, [])
    tree.preload(files[:_SAMPLE])
    return _without_pytest(tree, root, files) if files and _are_plain(tree, files) else None


def _tests_by_project(tree: Tree) -> dict[str, list[str]]:
    tests: dict[str, list[str]] = {"": []}
    files = []
    for path in tree.entries:
        folder, _, name = path.rpartition("/")
        if name in _MARKERS and not is_aside(folder):
            # A requirements.txt inside a package does not make it a project.
            if name != "requirements.txt" or f"{folder}/__init__.py" not in tree:
                tests[folder] = []
        elif _TEST_FILE.fullmatch(name) and not _is_foreign(folder):
            files.append(path)
    for path in files:
        tests[_nearest(posixpath.dirname(path), tests)].append(path)
    return tests


def _nearest(folder: str, projects: dict[str, list[str]]) -> str:
    return next(above for above in upwards(folder) if above in projects)


def _runs_with(tree: Tree, parent: str, root: str) -> bool:
    """Whether the outer project's pytest configuration is meant for the inner one's tests too."""
    outer = pytest_config.read(tree, parent)
    if outer is None:
        return False
    if not (paths := outer.get("testpaths")):
        return pytest_config.read(tree, root) is None
    inner = _below(parent, root).split("/")
    patterns = (posixpath.normpath(path).split("/") for path in paths)
    return any(parts == ["."] or all(map(fnmatch, inner, parts)) for parts in patterns)


def _names_tests(tree: Tree, root: str) -> bool:
    """Whether pytest is told to find tests in files with other names than the usual ones."""
    settings = pytest_config.read(tree, root) or {}
    doctests = any(word.startswith("--doctest") for word in settings.get("addopts", ()))
    return doctests or "python_files" in settings


def _by_style(tree: Tree, root: str, files: list[str], roots: list[str]) -> SuitePlan | None:
    if not any(_HAS_TESTS.search(tree.text(path)) for path in files[:_SAMPLE]):
        return None
    if _django_command(tree, root) or _are_plain(tree, files):
        return SuitePlan(root, _without_pytest(tree, root, files), uses_pytest=False)
    return _pytest(root, roots)


def _pytest(root: str, roots: list[str]) -> SuitePlan:
    inner = [other for other in roots if other != root and within(other, root)]
    ignored = (f"--ignore={_below(root, other)}" for other in inner)
    return SuitePlan(root, shlex.join(["python", "-m", "pytest", *ignored]), uses_pytest=True)


def _chose_pytest(tree: Tree, root: str, files: list[str]) -> bool:
    folders = {root, *map(posixpath.dirname, files)}
    if pytest_config.read(tree, root) is not None:
        return True
    if any(posixpath.join(folder, "conftest.py") in tree for folder in folders):
        return True
    if _django_command(tree, root):
        return False  # unconfigured, pytest cannot find Django's settings
    declared = any("pytest" in tree.text(posixpath.join(root, name)) for name in _DECLARE)
    return declared and any(re.search(r"(^|/)test_[^/]*$|_test\.py$", path) for path in files)


def _are_plain(tree: Tree, files: Sequence[str]) -> bool:
    """Whether unittest finds the same tests in these files as pytest."""
    return not any(
        _NEEDS_PYTEST.search(text) or (_BARE_CLASS.search(text) and "TestCase" not in text)
        for text in map(tree.text, files[:_SAMPLE])
    )


def _django_command(tree: Tree, root: str) -> str | None:
    for script in ("runtests.py", "tests/runtests.py"):
        if "django" in tree.text(posixpath.join(root, script)):
            return f"python {script}"
    if "django" in tree.text(posixpath.join(root, "manage.py")):
        return "python manage.py test --noinput"
    for module in ("tests/settings", "tests/test_settings"):
        if "INSTALLED_APPS" in tree.text(posixpath.join(root, f"{module}.py")):
            return f"python -m django test --noinput --settings={module.replace('/', '.')}"
    return None


def _without_pytest(tree: Tree, root: str, files: Sequence[str]) -> str:
    # Joined with `;`, so that a failure in one folder does not hide the next.
    return _django_command(tree, root) or "; ".join(sorted(set(_discoveries(tree, root, files))))


def _discoveries(tree: Tree, root: str, files: Sequence[str]) -> Iterator[str]:
    """unittest descends only into packages, so each folder that is none needs its own command."""
    for path in files:
        top, name = posixpath.split(path)
        while top != root and f"{top}/__init__.py" in tree:
            top = posixpath.dirname(top)
        start = ["-s", _below(root, top)] if top != root else []
        pattern = [] if name.startswith("test") else ["-p", "*_test.py"]
        yield shlex.join(["python", "-m", "unittest", "discover", *start, *pattern])


def _below(folder: str, path: str) -> str:
    return path.removeprefix(f"{folder}/") if folder else path
