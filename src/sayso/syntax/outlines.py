"""A test file as its tests, what they share, and what it imports."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import lru_cache

from ast_grep_py import SgNode

from sayso.syntax.assertions import read_body
from sayso.syntax.comments import Comments
from sayso.syntax.dialects import DIALECTS, Declared, disables_its_block
from sayso.syntax.imports import bindings
from sayso.syntax.names import mentioned
from sayso.syntax.parse import Source, is_comment, parse, parts, statements
from sayso.syntax.tokens import fingerprint, is_docstring, tokens

MAX_NESTING = 50  # of classes, modules and `describe` blocks

# The kinds of node in which a test may be declared conditionally. JavaScript allows any.
_PYTHON_BRANCHES = ("if_", "elif_", "else_", "try_", "except_", "with_", "for_", "block")


@dataclass(frozen=True)
class Definition:
    """One test, as it is written."""

    name: tuple[str, ...]  # the enclosing classes, modules or titles, then its own
    line: int  # from 1, decorators included
    end_line: int
    source: str
    fingerprint: str  # of everything but its name, comments and formatting
    assertions: int  # those that run and can fail it
    names: frozenset[str]
    empty: bool  # its body does nothing that could fail
    disabled: bool  # by a marker (even a conditional one) on it or round it, or by a skip call
    focused: bool


@dataclass(frozen=True)
class Outline:
    tests: tuple[Definition, ...]
    shared: frozenset[str]  # a fingerprint for each statement outside the tests
    imports: frozenset[str]  # an entry for each imported binding


@dataclass(frozen=True)
class _Scope:
    name: tuple[str, ...] = ()
    disabled: bool = False
    focused: bool = False

    def enter(self, declared: Declared) -> "_Scope":
        title = declared.title.text()
        if declared.title.kind() in ("string", "template_string"):
            title = title[1:-1].replace(f"\\{title[0]}", title[0])
        return _Scope(
            (*self.name, title),
            self.disabled or declared.disabled,
            self.focused or declared.focused,
        )


@lru_cache(maxsize=64)  # several checks ask about the same file
def outline(path: str, text: str) -> Outline | None:
    """None for an unknown language, and for a file past the limits of size or nesting."""
    source = parse(path, text)
    if source is None or source.language not in DIALECTS:
        return None
    tests: list[Definition] = []
    shared: set[str] = set()
    imports: set[str] = set()
    pending = list(_block(source, source.root, _Scope()))
    comments = Comments(source)
    for node in source.root.children():
        if is_comment(node.kind()) and comments.does_something(node.text()):
            shared.add(fingerprint([node.text().strip()]))
    while pending:
        unit, scope = pending.pop()
        if len(scope.name) > MAX_NESTING:
            return None
        declared = DIALECTS[source.language](unit)
        if declared is None:
            if bound := bindings(source.language, unit[-1]):
                imports.update(bound)
            elif not _is_filler(source, unit[-1]):
                nested = list(_nested(source, unit[-1]))
                pending += [([node], scope) for node in nested]
                shared.add(fingerprint([*scope.name, *tokens(source, unit, set(nested))]))
        elif declared.is_group and declared.body:
            pending += _block(source, declared.body, scope.enter(declared))
            if not declared.plain:
                shared.add(fingerprint([*scope.name, *tokens(source, unit, {declared.body})]))
        else:
            tests.append(_definition(source, unit, declared, scope.enter(declared)))
    tests.sort(key=lambda test: test.line)
    return Outline(tuple(tests), frozenset(shared), frozenset(imports))


def _block(source: Source, block: SgNode, scope: _Scope) -> list[tuple[list[SgNode], _Scope]]:
    if source.language == "python" and any(map(disables_its_block, parts(block))):
        scope = replace(scope, disabled=True)
    return [(unit, scope) for unit in reversed(list(statements(block)))]


def _is_filler(source: Source, node: SgNode) -> bool:
    if source.language == "python" and is_docstring(node):
        return ">>>" not in node.text()
    return node.kind() in ("pass_statement", "empty_statement")


def _nested(source: Source, statement: SgNode) -> Iterator[SgNode]:
    """The tests and groups that a loop, a condition or a callback declares."""
    pending = [statement]
    while pending:
        node = pending.pop()
        if node is not statement and DIALECTS[source.language]([node]):
            yield node
        elif source.language == "javascript" or (
            source.language == "python" and node.kind().startswith(_PYTHON_BRANCHES)
        ):
            pending += node.named_children()


def _definition(
    source: Source, unit: list[SgNode], declared: Declared, scope: _Scope
) -> Definition:
    start, end = unit[0].range().start, unit[-1].range().end
    body = read_body(source.language, declared.body)
    return Definition(
        name=scope.name,
        line=start.line + 1,
        end_line=end.line + 1,
        source=source.text[start.index : end.index],
        fingerprint=fingerprint(tokens(source, unit, {declared.title})),
        assertions=body.assertions + declared.expects,
        names=mentioned(*unit) - {declared.title.text()},
        empty=body.empty and not declared.expects,
        disabled=scope.disabled or body.skips,
        focused=scope.focused,
    )
