"""Whether a change touched what a green run rests on: existing tests, or their configuration.

The checks classify files with more care, and take too long to import for a claim that is true.
"""

from __future__ import annotations

import os
import re

from sayso.guard.evidence import is_source

TYPE_CHECKING = False
if TYPE_CHECKING:
    from sayso.git import FileChange

_TEST_WORDS = ("test", "spec", "e2e", "fixture", "golden", "snap", "mock", "cypress", "playwright")
_TEST_SIDE = (
    r"(?:^|[/_.-])(?:(?:conf|setup|vi|unit|doc)?tests?|testing|testdata|specs?|e2e|fixtures?"
    r"|goldens?|snap(?:shots?)?|mocks?|cypress|playwright)(?:$|[/_.-])|[a-z\d](?:Tests?|Spec)\."
)
_SETTINGS = (
    *("conftest.py", "pytest.", ".pytest.", "tox.ini", "noxfile.py", "sitecustomize.py", "jest."),
    *("vitest.", "vite.config.", ".mocharc", "karma.conf", "bunfig.toml", "phpunit.", ".rspec"),
)
_MANIFESTS = (
    *("pyproject.toml", "setup.cfg", "package.json", "cargo.toml", "pom.xml", "build.gradle"),
    *("makefile", "justfile", "rakefile", "cmakelists.txt", "deno.json"),
)
_ABOUT_TESTS = r"(?i)test|spec|jest|mocha|addopts|ignore|exclude|deselect|skip|markers|check"
_SILENCING = (
    r"(?i)skip|xfail|expectedFailure|\.(?:only|todo|fails|failing)\b|\b[xf](?:it|test|describe)\("
    r"|#\[ignore|@Disabled|@Ignore|go:build|^\s*(?:return\b|except\b|#.*assert|//.*(?:assert|expect))"
)


def touched_tests(files: list[FileChange]) -> list[FileChange]:
    return [file for file in files if _steers_tests(file) or _was_test(file)]


def may_touch_tests(path: str) -> bool:
    """Whether a changed file could be among `touched_tests`, without reading it."""
    name = os.path.basename(path).lower()
    return name.startswith(_SETTINGS + _MANIFESTS) or name.endswith(".rs") or _is_test_side(path)


def may_be_weakened(files: list[FileChange]) -> FileChange | None:
    """One of `touched_tests` that does more than add tests, for where the checks cannot say."""
    for file in files:
        added = [line for _, line in file.added()]
        kept = {"".join(line.split()) for line in added}
        lost = [
            line
            for _, line in file.removed()
            if "".join(line.split()) not in kept | {""} and not re.search(r"\bimport\b", line)
        ]
        if lost or _steers_tests(file) or any(re.search(_SILENCING, line) for line in added):
            return file
    return None


def _was_test(file: FileChange) -> bool:
    path = file.old_path
    if file.old is None or not is_source(path):
        return False
    if path.endswith(".rs") and (at := file.old_text.find("#[cfg(test)]")) >= 0:
        return not file.new_text.endswith(file.old_text[at:])
    return _is_test_side(path)


def _is_test_side(path: str) -> bool:
    return any(word in path.lower() for word in _TEST_WORDS) and bool(re.search(_TEST_SIDE, path))


def _steers_tests(file: FileChange) -> bool:
    name = file.old_path.rpartition("/")[2].lower()
    if name.startswith(_SETTINGS):
        return True
    if not name.startswith(_MANIFESTS):
        return False
    return any(re.search(_ABOUT_TESTS, line) for _, line in (*file.added(), *file.removed()))
