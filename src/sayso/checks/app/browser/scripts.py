"""Takes places in the scripts of a page back to the project's files and lines."""

import http.client
import json
import re
import urllib.request
from bisect import bisect_right
from collections.abc import Callable, Iterator
from contextlib import suppress
from functools import cached_property
from itertools import accumulate
from urllib.parse import urljoin, urlsplit

from sayso.checks.app.browser.connection import Json
from sayso.checks.app.browser.project_files import ProjectFiles
from sayso.checks.app.browser.source_maps import MapSection, sections

_MAX_UNMAPPED = 300_000  # characters; a longer script is a copy of a library
_NO_PROXY = urllib.request.build_opener(urllib.request.ProxyHandler({}))
_BAD_MAP = (OSError, ValueError, LookupError, TypeError, AttributeError, http.client.HTTPException)


class Script:
    def __init__(
        self, parsed: Json, origin: str, files: ProjectFiles, read: Callable[[], str]
    ) -> None:
        """`parsed` is the event `Debugger.scriptParsed`, and `read` gets the script's text."""
        self._parsed, self._origin, self._files, self._read = parsed, origin, files, read
        self._url: str = parsed["url"]

    def place(self, line: int, column: int) -> tuple[str, int]:
        """The file and line, from 1, of a place in a stack, from 0. No file for a library's."""
        line -= 0 if self._parsed.get("hasSourceURL") else self._parsed["startLine"]
        if not self._sections:
            path, above = self._unmapped
            return path, above + line + 1
        index = bisect_right(self._sections, (line, column), key=lambda section: section.start)
        section = self._sections[max(index - 1, 0)]
        with suppress(*_BAD_MAP):
            if segment := section.at(line, column):
                return self._file(section, segment.source), segment.source_line + 1
        return "", 0

    def lines(self, functions: list[Json]) -> Iterator[tuple[str, int, bool]]:
        """A file's line with True if its start ran, and with False if any of its code did not."""
        starts = sorted(self._line_starts())
        if not starts:
            return
        lengths = [_utf16_length(line) + 1 for line in self._text.split("\n")]
        offsets = [0, *accumulate(lengths)]
        ran = ran_by_offset(functions, offsets[-1])
        first: dict[tuple[str, int], int] = {}
        for path, number, source_column, line, column in starts:
            is_start = first.setdefault((path, number), source_column) == source_column
            offset = offsets[min(line, len(lengths))] + column
            if offset < len(ran) and (is_start or not ran[offset]):
                yield path, number, bool(ran[offset])

    def _line_starts(self) -> Iterator[tuple[str, int, int, int, int]]:
        """A file, its line and column, and the line and column that they have in the script."""
        for section in self._sections:
            paths = [self._file(section, index) for index in range(len(section.sources))]
            with suppress(*_BAD_MAP):
                for s in section.segments if any(paths) else ():
                    if s.source >= 0 and paths[s.source]:
                        yield paths[s.source], s.source_line + 1, s.source_column, s.line, s.column
        if not self._sections and self._unmapped[0] and len(self._text) < _MAX_UNMAPPED:
            path, above = self._unmapped
            for number, line in enumerate(self._text.split("\n")):
                for word in re.finditer(r"\w+|^\s*\S", line):
                    column = word.end() - 1
                    yield path, above + number + 1, column, number, column

    def _file(self, section: MapSection, index: int) -> str:
        name = section.sources[index]
        return self._files.find(urljoin(self._url, name), section.contents[index]) if name else ""

    @cached_property
    def _text(self) -> str:
        return self._read()

    @cached_property
    def _unmapped(self) -> tuple[str, int]:
        """The file, and its lines above the script."""
        if self._parsed["startLine"] or self._parsed["startColumn"]:
            return self._files.holding(self._url, self._text)
        return self._files.find(self._url, self._text), 0

    @cached_property
    def _sections(self) -> list[MapSection]:
        if not (named := self._parsed.get("sourceMapURL")):
            return []
        with suppress(*_BAD_MAP):
            url = named if named.startswith("data:") else urljoin(self._url, named)
            if url.startswith("data:") or urlsplit(url)[:2] == urlsplit(self._origin)[:2]:
                with _NO_PROXY.open(url, timeout=10) as reply:
                    return list(sections(json.load(reply)))
        return []


def ran_by_offset(functions: list[Json], length: int) -> bytearray:
    """V8's ranges nest, and the innermost one holds."""
    ran = bytearray(length)
    ranges = [block for function in functions for block in function["ranges"]]
    for block in sorted(ranges, key=lambda block: (block["startOffset"], -block["endOffset"])):
        start, end = block["startOffset"], min(block["endOffset"], length)
        ran[start:end] = bytes([block["count"] > 0]) * (end - start)
    return ran


def _utf16_length(text: str) -> int:
    return len(text) if text.isascii() else len(text.encode("utf-16-le", "surrogatepass")) // 2
