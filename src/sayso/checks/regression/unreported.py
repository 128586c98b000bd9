"""The test files of which a supplied report says nothing, for runners that cannot list tests."""

import re
from collections import defaultdict
from collections.abc import Collection, Iterable

from sayso import syntax
from sayso.checks.kinds import is_test_side
from sayso.git import Tree
from sayso.paths import is_test_file
from sayso.runners.base import Case

# A title that is filled in as its file loads.
_TEMPLATE = re.compile(r"%[a-z#]|\$[{\w]")


def unreported_files(paths: Iterable[str], tree: Tree, cases: Collection[Case]) -> set[str]:
    """Of these files, those with tests that no case is known to be from.

    jest-junit names no file by default, so a case without one is known by its titles.
    """
    named = {case.path for case in cases}
    unknown = [path for path in paths if path not in named and is_test_side(path, tree)]
    tree.preload(unknown)
    reported = _Titles(case for case in cases if case.path is None)
    missing, writers = set(), defaultdict(list)
    for path in unknown:
        outline = syntax.outline(path, tree.text(path))
        names = [test.name for test in outline.tests] if outline else []
        plain = [words(" ".join(name)) for name in names if not _TEMPLATE.search("".join(name))]
        if not plain and (names or is_test_file(path)):
            missing.add(path)
        for title in plain:
            writers[title].append(path)
    # Where two files share a title and one case has it, either may be the one that is missing.
    short = (paths for title, paths in writers.items() if reported.count(title) < len(set(paths)))
    return missing.union(*short)


class _Titles:
    def __init__(self, cases: Iterable[Case]) -> None:
        self._by_last_word = defaultdict(list)
        for case in cases:
            # A reporter gives the enclosing titles in the case's name, or else beside it.
            forms = {words(case.name[-1]), words(" ".join(case.name))}
            self._by_last_word[words(case.name[-1])[-1:]].append(forms)

    def count(self, title: tuple[str, ...]) -> int:
        return sum(title in forms for forms in self._by_last_word[title[-1:]])


def words(text: str) -> tuple[str, ...]:
    return tuple(re.findall(r"\w+", text))
