"""Where to plant a fault: in the functions that tests are likeliest to call."""

import posixpath
import re
from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import dataclass

from pathspec import GitIgnoreSpec

from sayso import languages
from sayso.checks import importers
from sayso.checks.kinds import is_test_side
from sayso.config import Config
from sayso.doctor import faults
from sayso.git import Tree
from sayso.paths import BENCHMARKS, DOCS, SCRIPTS, is_beside_product, is_hidden, tested_name, under
from sayso.runners.base import Suite

MAX_TESTS_READ, MAX_FILES, NEAREST_TESTS = 400, 60, 2
_Words = dict[str, Counter[str]]  # by the path of a test
_WORD = re.compile(r"[\w$]+")
_NOT_CALLED = DOCS | BENCHMARKS | SCRIPTS | {"build", "migrations"}


@dataclass(frozen=True)
class FaultTarget:
    path: str
    sites: Sequence[faults.Site]  # the likeliest first
    named: int  # how many of them a test names
    tests: tuple[str, ...]  # the files that are likeliest to reach the first


def find_targets(tree: Tree, config: Config, suites: Sequence[Suite]) -> list[FaultTarget]:
    """The likeliest first."""
    code = [
        path for path, each in tree.entries.items() if each.is_file and languages.of(path).fault
    ]
    tests = [path for path in code if is_test_side(path, tree)]
    sources = _editable(sorted(set(code) - set(tests)), config, suites)
    tests = _likely_to_run(tree, tests, suites)[:MAX_TESTS_READ]
    tree.preload(tests)
    words = {p: Counter(_WORD.findall(f"{tree.text(p)} {p.replace('_', ' ')}")) for p in tests}
    used = Counter(word for counted in words.values() for word in counted)
    namesakes = set(map(_subject, words))

    def closeness(path: str) -> tuple[bool, bool, int]:
        return _is_product(path), _subject(path) in namesakes, used[_subject(path)]

    likely = sorted(sources, key=closeness, reverse=True)[:MAX_FILES]
    tree.preload(likely)
    found = filter(None, (_target(path, tree.text(path), words) for path in likely))
    return sorted(found, key=lambda each: (_is_product(each.path), each.named > 0), reverse=True)


def _is_product(path: str) -> bool:
    return not (is_beside_product(path) or is_hidden(path) or under(path, _NOT_CALLED))


def _target(path: str, text: str, words: _Words) -> FaultTarget | None:
    sites = [] if "\ufffd" in text else faults.sites(path, text)
    if not sites:
        return None
    near = _nearest_tests(path, text, words)
    calls = {site.name: sum(counted[site.name] for counted in near.values()) for site in sites}
    sites.sort(key=lambda site: -calls[site.name])
    callers = sorted(near, key=lambda test: -near[test][sites[0].name])
    named = sum(calls[site.name] > 0 for site in sites)
    return FaultTarget(path, sites, named, tuple(callers[:NEAREST_TESTS]) if named else ())


def _nearest_tests(path: str, text: str, words: _Words) -> _Words:
    """Those in the file itself, or named after it, or that name it, or all."""
    mark, subject = languages.of(path).inline_tests, _subject(path)
    if mark and (inline := text.partition(mark)[2]):
        return {path: Counter(_WORD.findall(inline))}
    near = {test: words[test] for test in words if _subject(test) == subject}
    return near or {test: words[test] for test in words if subject in words[test]} or words


def _likely_to_run(tree: Tree, tests: list[str], suites: Sequence[Suite]) -> list[str]:
    """Those that the commands name, without helpers and fixtures where names tell them apart."""
    chosen = tuple(f"{path}/" for path in _in_the_commands(suites))
    real = set(importers.test_files(tree))
    tests = _preferring(tests, lambda path: f"{path}/".startswith(chosen))
    return _preferring(
        tests, lambda path: path in real or not languages.of(path).runs_only_test_files
    )


def _editable(sources: list[str], config: Config, suites: Sequence[Suite]) -> list[str]:
    """Those that the project's rules let change, in a language that a suite tests if any are."""
    closed = [path for rule in config.rules if not rule.pattern for path in rule.paths]
    free = list(GitIgnoreSpec.from_lines(closed).match_files(sources, negate=True))
    # A script that the test command names is the tests, whatever it is called.
    scripts = _in_the_commands([suite for suite in suites if "doctest" not in suite.command])
    free = _preferring(free, lambda path: path not in scripts)
    return _preferring(
        free, lambda p: any(p.startswith(s.root) and s.runner.owns(p) for s in suites)
    )


def _preferring(paths: list[str], is_better: Callable[[str], bool]) -> list[str]:
    return list(filter(is_better, paths)) or paths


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
    stem = tested_name(name.partition(".")[0]).removeprefix("_")
    return posixpath.basename(folder) if stem in ("_init__", "index", "mod", "lib") else stem
