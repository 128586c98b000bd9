"""What changed in an app, and which of its files load that. It reads names, and parses nothing."""

import posixpath
import re
from collections import defaultdict
from collections.abc import Collection, Iterator, Sequence

from sayso import paths
from sayso.checks.app.base import App
from sayso.checks.app.driver.messages import AppEdits
from sayso.checks.app.find import is_for_browsers
from sayso.git import FileChange, Tree

MAX_FILES = 5000  # beyond this, any route may be affected
_READ = re.compile(r".*\.([cm]?[jt]sx?|vue|svelte|py|html?|jinja2?|j2|ejs|hbs|njk|s?css|mdx)")
_NAMED = re.compile(
    r"""\b(?:from|import|require|render|include)\s*\(?\s*["'`]([^"'`\s]{1,200})["'`]"""
    r"""|["'`]([\w@$~./\[\]()+-]{1,200}\.[a-z]\w{1,6})(?:\?\w*)?["'`]"""
)
_PYTHON_IMPORT = re.compile(
    r"^[ \t]*(?:from[ \t]+(\.*)([\w.]*)[ \t]+)?import[ \t]+(\([^)]*\)|[\w., \t]+)", re.MULTILINE
)
_ALIAS = re.compile(r"^(?:[@~#]/?|\$|/)")
_STANDS_FOR_FOLDER = re.compile(r"/(index|__init__)$")


def edits_of(
    app: App, changed: Sequence[FileChange], files: Collection[str], tree: Tree
) -> AppEdits:
    """`files` are the app's own, in the head's `tree`."""
    lines = {file.path: _lines(file) for file in changed}
    scripts = (file.path for file in changed if is_for_browsers(file.path) and file.added())
    return AppEdits(
        lines=lines,
        loaded_by=loaded_by(lines, files, tree),
        scripts=tuple(path for path in scripts if not paths.is_tool_code(path)),
        entry=app.entry,
    )


def loaded_by(
    changed: Collection[str], files: Collection[str], tree: Tree
) -> dict[str, tuple[str, ...]]:
    """For the changed files, their importers, and so on: the files that name each."""
    read = [
        p for p in files if _READ.fullmatch(p) and not (paths.is_test(p) or paths.is_generated(p))
    ]
    if len(read) > MAX_FILES:
        return {}
    tree.preload(read)
    naming: dict[str, set[str]] = defaultdict(set)
    for path in read:
        for name in _names_in(path, tree.text(path)):
            naming[name].add(path)
    found: dict[str, tuple[str, ...]] = {}
    pending = list(changed)
    for path in pending:
        if path not in found:
            found[path] = tuple(sorted({p for name in _names_of(path) for p in naming[name]}))
            pending += found[path]
    return found


def _lines(file: FileChange) -> tuple[int, ...]:
    """Where lines were only removed, the place that they had."""
    return tuple(number for number, text in file.added() or file.removed() if text.strip())


def _names_of(path: str) -> Iterator[str]:
    """A name with "/" first is from the root. Any other is the end of a path."""
    stem = posixpath.splitext(path)[0]
    # TypeScript imports "./cart.ts" as "./cart.js".
    for whole in {path, stem, f"{stem}.js", _STANDS_FOR_FOLDER.sub("", stem)}:
        parts = whole.split("/")
        yield f"/{whole}"
        yield from ("/".join(parts[start:]) for start in range(len(parts)))


def _names_in(path: str, text: str) -> Iterator[str]:
    folder = posixpath.dirname(path)
    for imported, quoted in _NAMED.findall(text):
        name = imported or quoted
        yield _from(folder, name) if name.startswith(".") else _ALIAS.sub("", name)
    for dots, module, names in _PYTHON_IMPORT.findall(text) if path.endswith(".py") else ():
        listed = re.findall(r"[\w.]+", re.sub(r"\bas\s+\w+|#.*", "", names))
        for name in (module, *(f"{module}.{each}" for each in listed)):
            inner = name.strip(".").replace(".", "/")
            yield _from(folder, "../" * (len(dots) - 1) + inner) if dots else inner


def _from(folder: str, relative: str) -> str:
    return f"/{posixpath.normpath(posixpath.join(folder, relative))}"
