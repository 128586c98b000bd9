"""Failures on both sides that a changed dependency may cause: both run with what is installed."""

import posixpath
import re
from collections.abc import Iterator

from sayso.checks.obstacles import is_a_dependency, is_manifest
from sayso.git import Change, FileChange
from sayso.runners import failures

_LOCKFILE = re.compile(
    r"(package-lock\.json|pnpm-lock\.yaml|(yarn|bun|uv|poetry|pdm|Pipfile)\.lock)"
)
_IMPORTED = re.compile(
    r"""^\s*(?:from|import) (\w+)|(?:from |require\(|import\()["']((?:@[\w.-]+/)?\w[\w.-]*)""",
    re.MULTILINE,
)
# Every test imports one, whatever it fails on.
_RUNNERS = {"pytest", "vitest", "mocha", "chai", "@jest/globals"}


def upgraded(message: str, change: Change) -> str:
    """A package whose version the change moves, and that the file in which a test failed uses."""
    words = {word for file in change.files for word in _repinned(file)}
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


def _repinned(file: FileChange) -> Iterator[str]:
    """The words of the lines that a manifest or a lockfile loses."""
    is_lock = _LOCKFILE.fullmatch(posixpath.basename(file.old_path))
    if not (is_lock or is_manifest(file.old_path)):
        return
    lines, kept = file.old_text.split("\n"), {line.strip(" ,") for _, line in file.added()}
    for number, line in file.removed():
        if line.strip(" ,") in kept:
            continue  # it only moved, or gained a comma
        # A lockfile gives the version on the line after the name.
        before = lines[number - 2] if re.match(r'\s*"?version\b', line) and is_lock else ""
        text = f"{before} {line}".replace("node_modules/", "")
        yield from map(_plain, re.findall(r"(?:@[\w.-]+/)?[A-Za-z][\w.-]*", text))


def _plain(name: str) -> str:
    return re.sub(r"[-_.]", "-", name.lower())
