"""A test file as its tests, what they share, and what it imports."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import lru_cache

from ast_grep_py import SgNode

from sayso.syntax.assertions import read_body
from sayso.syntax.dialects import DIALECTS
from sayso.syntax.dialects.base import Declared, Dialect
from sayso.syntax.names import mentioned
from sayso.syntax.parse import STRINGS, Source, is_comment, parse, parts, statements
from sayso.syntax.tokens import Comments, fingerprint, tokens

MAX_NESTING = 50  # of classes, modules and `describe` blocks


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
class _Enclosing:
    name: tuple[str, ...] = ()
    disabled: bool = False
    focused: bool = False

    def enter(self, declared: Declared) -> "_Enclosing":
        title = declared.title.text()
        if declared.title.kind() in STRINGS:
            title = title[1:-1].replace(f"\\{title[0]}", title[0])
        return _Enclosing(
            (*self.name, title),
            self.disabled or declared.disabled,
            self.focused or declared.focused,
        )


_Scoped = tuple[list[SgNode], _Enclosing]


@lru_cache(maxsize=64)  # several checks ask about the same file
def outline(path: str, text: str) -> Outline | None:
    """None for an unknown language, and for a file past the limits of size or nesting."""
    source = parse(path, text)
    if source is None or source.language not in DIALECTS:
        return None
    dialect, comments = DIALECTS[source.language], Comments(source)
    texts = (node.text() for node in source.root.children() if is_comment(node.kind()))
    shared = {fingerprint([text.strip()]) for text in filter(comments.does_something, texts)}
    tests: list[Definition] = []
    imports: set[str] = set()
    pending = _block(dialect, source.root, _Enclosing())
    while pending:
        unit, scope = pending.pop()
        if len(scope.name) > MAX_NESTING:
            return None
        declared = dialect.declared(unit)
        if declared and not declared.is_group:
            tests.append(_definition(source, unit, declared, scope.enter(declared)))
        elif bound := set(dialect.imports(unit[-1])):
            imports |= bound
        else:
            inner, fingerprints = _opened(source, unit, declared, scope)
            pending += inner
            shared.update(fingerprints)
    tests.sort(key=lambda test: test.line)
    return Outline(tuple(tests), frozenset(shared), frozenset(imports))


def _opened(
    source: Source, unit: list[SgNode], group: Declared | None, scope: _Enclosing
) -> tuple[list[_Scoped], list[str]]:
    """Of a statement that is no test: those in it that may be, and a fingerprint of the rest."""
    dialect = DIALECTS[source.language]
    if group and group.body:
        inner, omit = _block(dialect, group.body, scope.enter(group)), [group.body]
    else:
        omit = list(_nested(dialect, unit[-1]))
        inner = [([node], scope) for node in omit]
    if group.plain if group else dialect.is_filler(unit[-1]):
        return inner, []
    return inner, [fingerprint([*scope.name, *tokens(source, unit, set(omit))])]


def _block(dialect: Dialect, block: SgNode, scope: _Enclosing) -> list[_Scoped]:
    if any(map(dialect.disables_its_block, parts(block))):
        scope = replace(scope, disabled=True)
    return [(unit, scope) for unit in reversed(list(statements(block)))]


def _nested(dialect: Dialect, statement: SgNode) -> Iterator[SgNode]:
    """The tests and groups that a loop, a condition or a callback declares."""
    pending = [statement]
    while pending:
        node = pending.pop()
        if node is not statement and dialect.declared([node]):
            yield node
        elif node.kind().startswith(dialect.branches):
            pending += node.named_children()


def _definition(
    source: Source, unit: list[SgNode], declared: Declared, scope: _Enclosing
) -> Definition:
    start, end = unit[0].range().start, unit[-1].range().end
    body = read_body(declared.body, DIALECTS[source.language].catches_failures)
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
