"""Reads source maps (ECMA-426), plain and in sections. Lines and columns count from 0."""

from bisect import bisect_right
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from typing import Any, NamedTuple

_ALPHABET = "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789+/"
_DIGITS = {letter: value for value, letter in enumerate(_ALPHABET)}


class Segment(NamedTuple):
    line: int  # in the script
    column: int
    source: int  # among the section's sources; -1 for code that a compiler added
    source_line: int
    source_column: int


@dataclass
class MapSection:
    start: tuple[int, int]
    sources: list[str]
    contents: list[str | None]
    mappings: str

    @cached_property
    def segments(self) -> list[Segment]:
        """Decoded only when asked for, since most of a bundle is libraries."""
        found = []
        source = source_line = source_column = 0
        for number, line in enumerate(self.mappings.split(";")):
            column = 0 if number else self.start[1]
            for step, *rest in map(_numbers, filter(None, line.split(","))):
                column += step
                if rest:
                    source += rest[0]
                    source_line += rest[1]
                    source_column += rest[2]
                origin = (source if rest else -1), source_line, source_column
                found.append(Segment(self.start[0] + number, column, *origin))
        return sorted(found)

    def at(self, line: int, column: int) -> Segment | None:
        index = bisect_right(self.segments, (line, column), key=lambda segment: segment[:2])
        near = self.segments[max(index - 1, 0) : index + 1]
        return next((s for s in near if s.line == line and s.source >= 0), None)


def sections(source_map: dict[str, Any], start: tuple[int, int] = (0, 0)) -> Iterator[MapSection]:
    for part in source_map.get("sections", ()):
        line, column = part["offset"]["line"], part["offset"]["column"]
        yield from sections(part["map"], (start[0] + line, column + (0 if line else start[1])))
    if "mappings" in source_map:
        root = (source_map.get("sourceRoot") or "").rstrip("/")
        sources = [f"{root}/{name}" if root else name or "" for name in source_map["sources"]]
        contents = [*(source_map.get("sourcesContent") or ()), *[None] * len(sources)]
        yield MapSection(start, sources, contents, source_map["mappings"])


def _numbers(text: str) -> list[int]:
    numbers, value, shift = [], 0, 0
    for digit in map(_DIGITS.__getitem__, text):
        value |= (digit & 31) << shift
        shift += 5
        if not digit & 32:
            numbers.append(-(value >> 1) if value & 1 else value >> 1)
            value = shift = 0
    return numbers
