"""Where to plant a fault: in the functions that tests are likeliest to call."""

import posixpath
import re
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from pathspec import GitIgnoreSpec

from sayso.checks import importers
from sayso.checks.kinds import is_test_side
from sayso.config import Config
from sayso.doctor import faults
from sayso.git import Tree
from sayso.runners.base import Suite

MAX_TESTS_READ, MAX_FILES, NEAREST_TESTS = 400, 60, 2
_WORD = re.compile(r"[\w$]+")
_ASIDE = re.compile(
    r"(^|/)(\.|(docs?|examples?|bench(es|marks?)?|scripts|tools|vendor|third_party|dist|build"
    r"|migrations)/|(setup|noxfile|manage|build)\.\w+$)|\.(config|min|d|pb|bench)\.\w+$|\.pyi$"
)


@dataclass(frozen=True)
class FaultTarget:
    path: str
    sites: Sequence[faults.Site]  # the likeliest first
    named: int  # how many of them a test names
    tests: tuple[str, ...]  # the files that are likeliest to reach the first


def find_targets(tree: Tree, policy: Config, suites: Sequence[Suite]) -> list[FaultTarget]:
    """The likeliest first."""
    code = [path for path, entry in tree.entries.items() if entry.is_file and faults.language(path)]
    chosen = tuple(f"{path}/" for path in _in_the_commands(suites))
    tests = [path for path in code if is_test_side(path, tree)]
    sources = _editable(sorted(set(code) - set(tests)), policy, suites)
    tests = [path for path in tests if f"{path}/".startswith(chosen)] or tests
    tests = (_holding_tests(tree, tests) or tests)[:MAX_TESTS_READ]
    tree.preload(tests)
    words = {path: Counter(_WORD.findall(tree.text(path))) for path in tests}
    for path in tests:
        words[path].update(_WORD.findall(path.replace("_", " ")))
    used = Counter(word for counted in words.values() for word in counted)
    namesakes = {_subject(path) for path in tests}

    def closeness(path: str) -> tuple[bool, bool, int]:
        return not _ASIDE.search(path), _subject(path) in namesakes, used[_subject(path)]

    likely = sorted(sources, key=closeness, reverse=True)[:MAX_FILES]
    tree.preload(likely)
    found = list(_targets(tree, likely, words))
    return sorted(found, key=lambda t: (closeness(t.path)[0], t.named > 0), reverse=True)


def _targets(
    tree: Tree, paths: Sequence[str], words: dict[str, Counter[str]]
) -> Iterator[FaultTarget]:
    for path in paths:
        text = tree.text(path)
        sites = [] if "\ufffd" in text else faults.sites(path, text)
        if not sites:
            continue
        subject = _subject(path)
        near = {test: words[test] for test in words if _subject(test) == subject}
        near = near or {test: words[test] for test in words if subject in words[test]} or words
        if inline := path.endswith(".rs") and text.partition("#[cfg(test)]")[2]:
            near = {path: Counter(_WORD.findall(inline))}
        calls = {s.name: sum(counted[s.name] for counted in near.values()) for s in sites}
        sites.sort(key=lambda site: -calls[site.name])
        callers = sorted(near, key=lambda test: -near[test][sites[0].name])
        named = sum(calls[site.name] > 0 for site in sites)
        yield FaultTarget(path, sites, named, tuple(callers[:NEAREST_TESTS]) if named else ())


def _holding_tests(tree: Tree, paths: list[str]) -> list[str]:
    """Without helpers and fixtures, where the language's runner can tell them apart."""
    real = set(importers.test_files(tree))
    return [path for path in paths if path in real or not path.endswith((".py", ".go"))]


def _editable(sources: list[str], policy: Config, suites: Sequence[Suite]) -> list[str]:
    """Those that the project's rules let change, in a language that a suite tests if any are."""
    closed = [path for rule in policy.rules if not rule.pattern for path in rule.paths]
    frozen = set(GitIgnoreSpec.from_lines(closed).match_files(sources))
    scripts = _in_the_commands([suite for suite in suites if "doctest" not in suite.command])
    # A script that the test command names is the tests, whatever it is called.
    free = [path for path in sources if path not in frozen and path not in scripts]
    tested = [p for p in free if any(p.startswith(s.root) and s.runner.owns(p) for s in suites)]
    return tested or free or [path for path in sources if path not in frozen]


def _in_the_commands(suites: Sequence[Suite]) -> set[str]:
    """Each word of the test commands, read as a path."""
    return {
        posixpath.normpath(posixpath.join(suite.root, word))
        for suite in suites
        for word in re.findall(r"[\w./-]+", suite.command)
    }


def _subject(path: str) -> str:
    """What a file is called in an import, and what a test file is named after."""
    folder, name = posixpath.split(path)
    stem = re.sub(r"^tests?[-_]|^_|[-_](tests?|spec)$|Tests?$", "", name.partition(".")[0])
    return posixpath.basename(folder) if stem in ("_init__", "index", "mod", "lib") else stem
