"""The project's own Python code: where its modules are, and what it says about a name."""

import ast
import posixpath
import re
from collections.abc import Iterable, Iterator
from functools import cache, cached_property
from pathlib import PurePosixPath

from sayso.checks.apis.model import is_program
from sayso.checks.apis.python.source import PythonFile, last_name
from sayso.git import Change

MANIFESTS = ("pyproject.toml", "setup.py", "setup.cfg")
_MAX_PACKAGES = 100


class Project:
    def __init__(self, change: Change) -> None:
        self.change = change
        self.head = change.head
        self._changed = {file.path: file for file in change.files}
        self._mentions: dict[str, list[str]] = {}
        self.classes = cache(self._classes)
        self.source = cache(lambda path: PythonFile(path, self.head.text(path)))
        self.locations = cache(self._locations)

    def root_of(self, path: str) -> str:
        """The folder of the nearest manifest."""
        return next((f for f in _above(path) if self._has(f, *MANIFESTS, "requirements.txt")), "")

    def roots(self, paths: Iterable[str]) -> list[str]:
        """The folders that these files' absolute imports may start from, likeliest first."""
        paths = list(paths)
        homes = [*map(self.root_of, paths), "", *self._packages]
        found = [posixpath.join(home, below).rstrip("/") for home in homes for below in ("src", "")]
        found += [
            next((f for f in _above(p) if not self._has(f, "__init__.py")), "") for p in paths
        ]
        usable = (f for f in found if f in self.folders and not (f and self._has(f, "__init__.py")))
        return list(dict.fromkeys(usable))

    def _locations(self, module: str, importer: str) -> list[str]:
        """Where a module would be, without a suffix, if its first part is the project's own."""
        name = module.lstrip(".")
        if level := len(module) - len(name):
            starts = _above(importer)[level - 1 : level]
        else:
            top = name.partition(".")[0]
            starts = [r for r in self.roots([importer]) if self.holds(posixpath.join(r, top))]
        return [posixpath.join(start, *name.split(".")).rstrip("/") for start in starts]

    def owns(self, module: str, importer: str) -> bool:
        return module[0] == "." or bool(self.locations(module, importer))

    def holds(self, location: str) -> bool:
        return location in self.folders or f"{location}.py" in self.head

    def file_at(self, location: str) -> str | None:
        options = (posixpath.join(location, "__init__.py"), f"{location}.py")
        return next((path for path in options if path in self.head), None)

    @cached_property
    def folders(self) -> set[str]:
        """Those that hold Python code, at any depth."""
        direct = {posixpath.dirname(path) for path in self.head.entries if path.endswith(".py")}
        return {""} | direct | {above for folder in direct for above in _above(folder)}

    @cached_property
    def stems(self) -> set[str]:
        """The name of every file and folder, up to its first dot."""
        parts = {part for path in self.head.entries for part in path.split("/")}
        return {part.partition(".")[0] for part in parts}

    def search(self, words: set[str]) -> None:
        """Find the files that mention these words, in one pass, for the methods below."""
        words = words - self._mentions.keys()
        self._mentions.update({word: [] for word in words})
        paths = self.head.mentioning(words, ["*.py"], whole=True)
        self.head.preload(paths)
        for path in paths:
            for word in words.intersection(re.findall(r"\w+", self.head.text(path))):
                self._mentions[word].append(path)

    def matches(self, word: str, pattern: str) -> bool:
        """Whether any file matches a pattern that holds the word."""
        return next(self.matching(word, pattern), None) is not None

    def matching(self, word: str, pattern: str) -> Iterator[PythonFile]:
        self.search({word})
        wanted = re.compile(pattern, re.MULTILINE)
        return (s for s in map(self.source, self._mentions[word]) if wanted.search(s.text))

    def matching_at_base(self, word: str, pattern: str) -> Iterator[PythonFile]:
        yield from (s for s in self.matching(word, pattern) if s.path not in self._changed)
        for source in self._old_sources:
            if word in source.text and re.search(pattern, source.text, re.MULTILINE):
                yield source

    def named(self, name: str) -> list[tuple[PythonFile, ast.ClassDef]]:
        return [(source, node) for source, node in self.classes(name) if node.name == name]

    def _classes(self, name: str) -> list[tuple[PythonFile, ast.ClassDef]]:
        """The classes of this name, or that name it among their bases."""
        pattern = rf"^\s*class\s+({name}\b|\w+(\[[^\]]*\])?\([^)]*\b{name}\b)"
        return [
            (source, node)
            for source in self.matching(name, pattern)
            for node in source.classes
            if name in (node.name, *map(last_name, node.bases))
        ]

    @cached_property
    def _old_sources(self) -> list[PythonFile]:
        files = (file for file in self.change.files if file.old_path.endswith(".py"))
        return [PythonFile(file.old_path, file.old_text) for file in files]

    @cached_property
    def _packages(self) -> list[str]:
        manifests = (p for p in self.head.entries if posixpath.basename(p) in MANIFESTS)
        return [posixpath.dirname(p) for p in manifests if is_program(p, MANIFESTS)][:_MAX_PACKAGES]

    def _has(self, folder: str, *names: str) -> bool:
        return any(posixpath.join(folder, name) in self.head for name in names)


def _above(path: str) -> list[str]:
    """The folders that hold a path, nearest first; the last is ""."""
    return ["/".join(folder.parts) for folder in PurePosixPath(path).parents]
