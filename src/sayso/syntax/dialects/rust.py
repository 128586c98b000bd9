"""Rust keeps tests in the file that they test, so one version's code can take another's tests."""

import re
from collections import defaultdict
from collections.abc import Iterator

from ast_grep_py import SgNode

from sayso.syntax.dialects.base import Declared, Dialect, one_line
from sayso.syntax.parse import Source, is_comment, parts, statements, text_of

Place = tuple[str, ...]  # the modules and `impl` blocks round an item
Span = tuple[int, int]

_TEST = re.compile(r"#\[(?:\w+::)*(?:\w*test|test_case|quickcheck)[\](]")
_IGNORED = re.compile(r"#\[(?:cfg_attr\(.*,)?ignore\b|#\[cfg\(any\(\)\)")
_FOR_TESTS = re.compile(r"#\[cfg\((?:test|all\((?:[^()]*,)?test(?:,.*)?\))\)\]")
_DOC = re.compile(r"//[/!](?!/)(.*)")
_MAX_NESTING = 50


class RustDialect(Dialect):
    def declared(self, unit: list[SgNode]) -> Declared | None:
        title, body, marks = unit[-1].field("name"), unit[-1].field("body"), _marks(unit)
        if title and body and unit[-1].kind() == "mod_item":
            return Declared(title, body, True, plain=set(marks) <= {"#[cfg(test)]"})
        if not (title and _is_test(unit)):
            return None
        expects = any(mark.startswith("#[should_panic") for mark in marks)
        return Declared(title, body, disabled=any(map(_IGNORED.match, marks)), expects=expects)

    def imports(self, node: SgNode) -> Iterator[str]:
        is_use = node.kind() == "use_declaration"
        pending = [("", argument) for argument in node.field_children("argument") if is_use]
        while pending:
            prefix, item = pending.pop()
            if item.kind() == "scoped_use_list":
                path = f"{prefix}{text_of(item.field('path'))}::"
                pending += [(path, inner) for inner in item.field_children("list")]
            elif item.kind() == "use_list":
                pending += [(prefix, inner) for inner in parts(item)]
            else:
                yield (prefix + one_line(item)).removesuffix("::self")

    def example(self, comment: str, is_open: bool) -> tuple[bool, bool]:
        if doc := _DOC.match(comment):
            is_fence = doc[1].lstrip().startswith(("```", "~~~"))
            return is_fence or is_open or doc[1].startswith(" " * 5), is_open ^ is_fence
        return comment.startswith(("/**", "/*!")) and "```" in comment, is_open

    def needs_parentheses(self, outer: SgNode, inner: SgNode) -> bool:
        return inner.kind() == "field_expression"  # `(a.b)()` calls a field, not a method

    def with_tests(self, code: Source, tests: Source) -> str | None:
        """Tests of a module that `code` lacks are left out."""
        (own, ends), (theirs, _) = _test_items(code), _test_items(tests)
        edits = [(start, end, "") for spans in own.values() for start, end in spans]
        for place in theirs.keys() & ends.keys():
            items = "".join(f"\n{tests.text[start:end]}\n" for start, end in theirs[place])
            edits.append((ends[place], ends[place], items))
        pieces, done = [], 0
        for start, end, replacement in sorted(edits):
            pieces += [code.text[done:start], replacement]
            done = end
        return "".join(pieces) + code.text[done:] if edits else None


def _marks(unit: list[SgNode]) -> list[str]:
    return ["".join(attribute.text().split()) for attribute in unit[:-1]]


def _is_test(unit: list[SgNode]) -> bool:
    return unit[-1].kind() == "function_item" and any(map(_TEST.match, _marks(unit)))


def _test_items(source: Source) -> tuple[dict[Place, list[Span]], dict[Place, int]]:
    """Where the test items of each place lie, and where more can be added to it."""
    items: dict[Place, list[Span]] = defaultdict(list)
    ends: dict[Place, int] = {(): len(source.text)}
    pending: list[tuple[Place, SgNode]] = [((), source.root)]
    while pending:
        place, block = pending.pop()
        for unit in statements(block):
            item, marks = unit[-1], _marks(unit)
            body = item.field("body") if item.kind() in ("mod_item", "impl_item") else None
            if _is_test(unit) or any(map(_FOR_TESTS.fullmatch, marks)):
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
