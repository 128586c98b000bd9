"""Rust keeps tests in the file that they test: pairing one version's code with another's tests."""

import re
from collections import defaultdict

from ast_grep_py import SgNode

from sayso.syntax.dialects import is_rust_test
from sayso.syntax.parse import Source, is_comment, language_of, parse, statements, text_of

Place = tuple[str, ...]  # the modules and `impl` blocks round an item
Span = tuple[int, int]

_FOR_TESTS = re.compile(r"#\[cfg\((?:test|all\((?:[^()]*,)?test(?:,.*)?\))\)\]")
_MAX_NESTING = 50


def with_tests_from(path: str, code: str, tests: str) -> str:
    """`code`, with its `#[cfg(test)]` items and `#[test]` functions replaced by those of `tests`.

    Tests of a module that `code` lacks are left out. Other languages give `code`.
    """
    if language_of(path) != "rust":
        return code
    target, donor = parse(path, code), parse(path, tests)
    if target is None or donor is None:
        return code
    (own, ends), (theirs, _) = _test_items(target), _test_items(donor)
    edits = [(start, end, "") for spans in own.values() for start, end in spans]
    for place in theirs.keys() & ends.keys():
        items = "".join(f"\n{donor.text[start:end]}\n" for start, end in theirs[place])
        edits.append((ends[place], ends[place], items))
    pieces, done = [], 0
    for start, end, replacement in sorted(edits):
        pieces += [target.text[done:start], replacement]
        done = end
    return "".join(pieces) + target.text[done:] if edits else code


def _test_items(source: Source) -> tuple[dict[Place, list[Span]], dict[Place, int]]:
    """Where the test items of each place lie, and where more can be added to it."""
    items: dict[Place, list[Span]] = defaultdict(list)
    ends: dict[Place, int] = {(): len(source.text)}
    pending: list[tuple[Place, SgNode]] = [((), source.root)]
    while pending:
        place, block = pending.pop()
        for unit in statements(block):
            item, marks = unit[-1], ["".join(mark.text().split()) for mark in unit[:-1]]
            body = item.field("body") if item.kind() in ("mod_item", "impl_item") else None
            if is_rust_test(unit) or any(map(_FOR_TESTS.fullmatch, marks)):
                items[place].append((_start(unit[0]), item.range().end.index))
            elif body and len(place) < _MAX_NESTING:
                heading = " ".join(text_of(item.field(f)) for f in ("name", "trait", "type"))
                inner = (*place, heading + "".join(m for m in marks if m.startswith("#[cfg")))
                ends[inner] = body.range().end.index - 1
                pending.append((inner, body))
    return items, ends


def _start(node: SgNode) -> int:
    """A doc comment goes with its item: left behind, it would not compile."""
    first, before = node, node.prev()
    while before and is_comment(before.kind()) and not before.text().startswith(("//!", "/*!")):
        if before.text().startswith(("///", "/**")):
            first = before
        before = before.prev()
    return first.range().start.index
