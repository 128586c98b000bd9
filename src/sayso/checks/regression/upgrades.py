"""Failures on both sides that a changed dependency may cause: both run with what is installed."""

import re
from collections.abc import Iterator

from sayso.checks.obstacles import is_a_dependency
from sayso.git import Change, FileChange
from sayso.paths import is_lockfile, lists_packages
from sayso.runners import failures

_IMPORTED = re.compile(
    r"""^\s*(?:from|import) (\w+)|(?:from |require\(|import\()["']((?:@[\w.-]+/)?\w[\w.-]*)""",
    re.MULTILINE,
)
_PIN = re.compile(r"((?:@[\w.-]+/)?[A-Za-z][\w.-]*)(?:\[[\w, -]*\])?([^A-Za-z]*)")
# Every test imports one, whatever it fails on.
_RUNNERS = {"pytest", "vitest", "mocha", "chai", "@jest/globals"}


def upgraded(message: str, change: Change) -> str:
    """A package whose version the change moves, and that the file in which a test failed uses."""
    words = _repinned(change)
    if not words:
        return ""
    places = [path for path, _ in failures.frames(message) if path in change.head][:1]
    imported = (name for path in places for name in imported_packages(change.head.text(path)))
    named = re.findall(r"""['"]((?:@[\w.-]+/)?\w[\w-]*)['"./]""", message)
    for name in dict.fromkeys([*named, *imported]):
        spellings = {_plain(prefix + name) for prefix in ("", "py", "python-")}
        if name not in _RUNNERS and spellings & words and is_a_dependency(name, change.base):
            return str(name)
    return ""


def imported_packages(source: str) -> list[str]:
    return [name for a, b in _IMPORTED.findall(source) if (name := a or b) not in _RUNNERS]


def _repinned(change: Change) -> set[str]:
    """The words that manifests and lockfiles lose, or keep with another version."""
    files = [f for f in change.files if is_lockfile(f.old_path) or lists_packages(f.old_path)]
    old = {pin for file in files for pin in _pins(file, file.old_text, file.removed())}
    new = {pin for file in files for pin in _pins(file, file.new_text, file.added())}
    return {name for name, _ in old - new}


def _pins(file: FileChange, whole: str, lines: list[tuple[int, str]]) -> Iterator[tuple[str, str]]:
    """Each word of some lines, with the version that follows it."""
    every = whole.split("\n")
    for number, line in lines:
        # A lockfile gives the version on the line after the name.
        version = is_lockfile(file.old_path) and re.match(r'\s*"?version\b(.*)', line)
        text = f"{every[number - 2]} {version[1]}" if version else line
        for name, rest in _PIN.findall(text.replace("node_modules/", "")):
            yield _plain(name), " ".join(re.findall(r"\d+", rest))


def _plain(name: str) -> str:
    return re.sub(r"[-_.]", "-", name.lower())
