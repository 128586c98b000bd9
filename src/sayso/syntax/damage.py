"""Where a grammar cannot make sense of a file. It may only be older than the file's syntax."""

from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass

from ast_grep_py import SgNode

from sayso.syntax.parse import parse, text_of

_PAIRS = ((("(",), ")"), (("[",), "]"), (("{", "${"), "}"))
_TAGS = ("jsx_opening_element", "jsx_closing_element")


@dataclass(frozen=True)
class Damage:
    line: int
    # A bracket or a tag has no partner, which no newer syntax explains.
    is_unbalanced: bool


def find_damage(path: str, text: str) -> Damage | None:
    """None for a sound file, and for one with no grammar."""
    if not (source := parse(path, text)):
        return None
    has_tags = source.language == "javascript" and not path.endswith("ts")
    crossed = list(
        filter(_is_crossed, source.root.find_all(kind="jsx_element") if has_tags else ())
    )
    # The grammar's own search is many times faster than a walk.
    if not (crossed or source.root.find(any=[{"kind": "ERROR"}, {"regex": "^$"}])):
        return None
    nodes = list(_every_node(source.root))
    errors = [node for node, kind in nodes if kind == "ERROR" or _is_made_up(node, kind)]
    if not (crossed or errors):
        return None
    kinds = Counter(kind for node, kind in nodes if not _is_made_up(node, kind))
    pairs = (*_PAIRS, (_TAGS[:1], _TAGS[1]))
    is_uneven = any(sum(kinds[each] for each in opens) != kinds[close] for opens, close in pairs)
    # An error that spans the whole file tells less than the first one inside it.
    first = min(crossed or errors, key=lambda node: node.range().end.index)
    return Damage(first.range().start.line + 1, is_uneven or bool(crossed and not errors))


def _every_node(root: SgNode) -> Iterator[tuple[SgNode, str]]:
    pending = root.children()
    yield from [(root, "ERROR")] if root.kind() == "ERROR" else ()
    while pending:
        node = pending.pop()
        yield node, node.kind()
        pending += node.children()


def _is_made_up(node: SgNode, kind: str) -> bool:
    """The parser recovers by supposing a token that has no text."""
    may_be = kind in (")", "]", "}", ";", ">", ":", '"', "'", "identifier", "end", "fi")
    return may_be and not node.text()


def _is_crossed(element: SgNode) -> bool:
    tags = (element.field("open_tag"), element.field("close_tag"))
    return len({text_of(tag.field("name")) for tag in tags if tag}) > 1
