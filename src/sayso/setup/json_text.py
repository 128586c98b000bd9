"""Adding to and removing from a JSON file's text, so that all the rest stays byte for byte."""

import json
import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Any

MAX_NESTING = 64
_TOKEN = re.compile(r'"(?:[^"\\]|\\.)*+"|//.*|/\*(?s:.*?)\*/|[{}\[\],:]|[^\s{}\[\],:"/]+')


@dataclass
class Node:
    """A value. One in an object starts at its key."""

    start: int
    opening: int  # where the value itself starts
    end: int = 0
    key: str | None = None
    comma: int | None = None  # the one before it
    children: list["Node"] = field(default_factory=list)


class JsonText:
    """Raises `ValueError` for text that is not JSON. A path is a list of keys and indexes."""

    def __init__(self, text: str, *, comments: bool) -> None:
        self.text, self._comments = text, comments
        self._newline = "\r\n" if "\r\n" in text else "\n"
        indented = re.search(r'^([ \t]+)"', text, re.MULTILINE)
        self._step = indented[1] if indented else "  "
        self._read()

    def add(self, path: list[str | int], value: object, key: str | None = None) -> None:
        """Put a value at the end of the array or, with a key, the object."""
        parent, indent = self._find(path), self._step * (len(path) + 1)
        text = json.dumps(value, indent=self._step, ensure_ascii=False)
        item = f"\n{json.dumps(key)}: {text}" if key else f"\n{text}"
        item = item.replace("\n", self._newline + indent)
        if parent.children:
            self._splice(parent.children[-1].end, parent.children[-1].end, f",{item}")
        else:
            closing = self._newline + self._step * len(path)
            self._splice(parent.opening + 1, parent.opening + 1, item + closing)

    def remove(self, path: list[str | int]) -> None:
        """The inverse of `add`."""
        node, siblings = self._find(path), self._find(path[:-1]).children
        start, end = len(self.text[: node.start].rstrip()), node.end
        if "//" in self.text[self.text.rfind("\n", 0, start) + 1 : start].rpartition('"')[2]:
            start = node.start  # a comment needs its line's end
        comma = node.comma if node.comma is not None or not siblings[1:] else siblings[1].comma
        closing = self._newline + self._step * (len(path) - 1)
        if comma is None and self.text.startswith(closing, end):
            end += len(closing)
        cuts = [(start, end), *([] if comma is None else [(comma, comma + 1)])]
        for first, last in sorted(cuts, reverse=True):
            self.text = self.text[:first] + self.text[last:]
        self._read()

    def replace(self, path: list[str | int], value: str | int) -> None:
        node = self._find(path)
        self._splice(node.opening, node.end, json.dumps(value, ensure_ascii=False))

    def _splice(self, start: int, end: int, new: str) -> None:
        self.text = self.text[:start] + new + self.text[end:]
        self._read()

    def _read(self) -> None:
        plain = _TOKEN.sub(_blank_comment, self.text) if self._comments else self.text
        try:
            self.value: Any = json.loads(plain)
        except RecursionError:
            raise ValueError(f"it nests over {MAX_NESTING} levels") from None
        tokens = _TOKEN.finditer(plain)
        self._root = _node(next(tokens), tokens, 0)

    def _find(self, path: list[str | int]) -> Node:
        node = self._root
        for step in path:
            # Of a repeated key, the last counts.
            named = [child for child in node.children if child.key == step]
            node = node.children[step] if isinstance(step, int) else named[-1]
        return node


def _blank_comment(token: re.Match[str]) -> str:
    return re.sub(r"[^\n]", " ", token[0]) if token[0][0] == "/" else token[0]


def _node(first: re.Match[str], rest: Iterator[re.Match[str]], depth: int) -> Node:
    if depth > MAX_NESTING:
        raise ValueError(f"it nests over {MAX_NESTING} levels")
    node, last = Node(first.start(), first.start()), first
    if first[0] in ("{", "["):
        comma = None
        while (last := next(rest))[0] not in ("}", "]"):
            if last[0] == ",":
                comma = last.start()
                continue
            if first[0] == "{":
                next(rest)  # the colon
                child = _node(next(rest), rest, depth + 1)
                child.start, child.key = last.start(), json.loads(last[0])
            else:
                child = _node(last, rest, depth + 1)
            child.comma = comma
            node.children.append(child)
    node.end = last.end()
    return node
