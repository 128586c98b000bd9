"""Which of the project's files a URL or a source map means.

Every server and bundler spells a path its own way, but all keep its end.
"""

import os
from collections.abc import Iterator
from functools import cached_property
from itertools import takewhile
from operator import eq
from pathlib import Path
from urllib.parse import unquote, urlsplit

from sayso.paths import INSTALLED

_PAGES = (".html", ".htm", ".ejs", ".hbs", ".j2", ".jinja", ".jinja2", ".njk")


def is_library(url: str) -> bool:
    return "node_modules" in url or "/@vite/" in url or url.endswith("/@react-refresh")


class ProjectFiles:
    def __init__(self, root: Path) -> None:
        """Paths are from `root`, or absolute for the other packages of a workspace."""
        self._root = root
        self._texts: dict[str, str] = {}

    def find(self, url: str, text: str | None = None) -> str:
        """Empty for a file that is not the project's."""
        if is_library(url):
            return ""
        spelled = unquote(urlsplit(url).path).removeprefix("/@fs")
        if spelled.startswith("/") and os.path.isfile(spelled):
            return spelled.removeprefix(f"{self._root}/")
        parts = spelled.lstrip("/").split("/")

        def fit(path: str) -> tuple[bool, int, int]:
            shared = sum(takewhile(bool, map(eq, parts[::-1], path.split("/")[::-1])))
            return text is not None and self._text(path) == _plain(text), shared, -len(path)

        best = max(self._by_name.get(parts[-1], ()), key=fit, default="")
        same, shared, _ = fit(best)
        # A name alone, such as index.js, is too little, unless it is all of one of the paths.
        return best if same or shared >= min(best.count("/") + 1, len(parts), 2) else ""

    def holding(self, url: str, script: str) -> tuple[str, int]:
        """The page or template in which an inline script stands, and the lines above it."""
        script = _plain(script)
        pages = [p for name, paths in self._by_name.items() if name.endswith(_PAGES) for p in paths]
        found = [page for page in pages if script.strip() and script in self._text(page)]
        named = self.find(url + "index.html" if url.endswith("/") else url)
        path = named if named in found else found[0] if len(found) == 1 else ""
        return path, self._text(path).partition(script)[0].count("\n") if path else 0

    @cached_property
    def _by_name(self) -> dict[str, list[str]]:
        found: dict[str, list[str]] = {}
        for path in self._walk():
            found.setdefault(path.name, []).append(path.relative_to(self._root).as_posix())
        return found

    def _walk(self) -> Iterator[Path]:
        for folder, inner, names in os.walk(self._root):
            inner[:] = sorted(n for n in inner if n[0] != "." and n not in INSTALLED)
            yield from (Path(folder, name) for name in names)

    def _text(self, path: str) -> str:
        if path not in self._texts:
            file = self._root / path
            data = file.read_bytes() if os.path.isfile(file) else b""
            self._texts[path] = _plain(data.decode(errors="replace"))
        return self._texts[path]


def _plain(text: str) -> str:
    return text.removeprefix("\ufeff").replace("\r\n", "\n")
