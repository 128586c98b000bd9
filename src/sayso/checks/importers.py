"""The test files that lead to some files, nearest first. It reads names, and parses nothing."""

import posixpath
import re
from collections.abc import Collection, Iterable, Iterator

from sayso import languages
from sayso.checks.kinds import has_runner
from sayso.git import Tree
from sayso.paths import is_test_file, tested_name

MAX_HOPS, MAX_NAMES = 3, 200
_NAMED_BY_FOLDER = ("__init__", "index", "mod", "lib", "main")
_CODE = tuple(filter(has_runner, languages.PROGRAM_GLOBS))
# A line that imports, or stands alone in a list of imports.
_IMPORT = re.compile(
    r"^.{0,200}\b(?:import|from|require|use|mod)\b.*|^\s*(?:\w+ )?\"[\w./-]+\"$|^\s*\w+,$",
    re.MULTILINE,
)


def test_files(tree: Tree) -> list[str]:
    return [path for path in tree.entries if _holds_tests(path)]


def rings(tree: Tree, tests: Collection[str], paths: Collection[str]) -> Iterator[list[str]]:
    """Those of `tests` that are among `paths` or named after one, then one import away, and on."""
    reached = set(paths)
    names = _names(reached)
    folders = {posixpath.dirname(path) for path in reached if languages.of(path).package_is_folder}
    first = [path for path in tests if path in reached]
    first += [path for path in tests if path not in reached and _is_named(path, names, folders)]
    yield first
    asked: set[str] = set()
    for _ in range(MAX_HOPS):
        if len(names := names - asked) > MAX_NAMES:
            break
        asked |= names
        importers = [path for path in _importers(tree, names) if path not in reached]
        reached.update(importers)
        yield [path for path in importers if _holds_tests(path) and path not in first]
        names = _names(path for path in importers if not _holds_tests(path))


def naming(tree: Tree, path: str) -> list[str]:
    """The code that gives a file's whole name, as it does for a script, a template or data."""
    return tree.mentioning([posixpath.basename(path)], _CODE, whole=True)


def _importers(tree: Tree, names: set[str]) -> list[str]:
    mentioning = tree.mentioning(names, _CODE, whole=True)
    tree.preload(mentioning)
    return [
        path
        for path in mentioning
        if not names.isdisjoint(re.findall(r"[\w-]+", " ".join(_IMPORT.findall(tree.text(path)))))
    ]


def _holds_tests(path: str) -> bool:
    named = is_test_file(path) or "/__tests__/" in f"/{path}"
    return named and has_runner(path) and not re.search(r"(?i)conftest|setup", _stem(path))


def _is_named(test: str, names: set[str], packages: set[str]) -> bool:
    return tested_name(_stem(test)) in names or posixpath.dirname(test) in packages


def _names(paths: Iterable[str]) -> set[str]:
    """What other files call these."""
    return {
        posixpath.basename(posixpath.dirname(path))
        if languages.of(path).package_is_folder or _stem(path) in _NAMED_BY_FOLDER
        else _stem(path)
        for path in paths
    } - {""}


def _stem(path: str) -> str:
    return posixpath.splitext(posixpath.basename(path))[0]
