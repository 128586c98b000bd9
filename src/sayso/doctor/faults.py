"""Edits with a known right verdict: a comment, and a function that fails. Pure functions.

A fault raises an error where a function starts. It compiles, has the right types and invents no
API, so only running it shows it. A wrong value would do too, but could send a test into an endless
loop, or down a branch that deletes something.
"""

import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass

from ast_grep_py import SgNode

from sayso import languages
from sayso.languages.python import PYTHON
from sayso.syntax.parse import Source, body_of, first_field, parse, parts, text_of, walk

_MESSAGE = '"planted by sayso doctor"'
_COMMENT = "A harmless line from sayso doctor."
_FUNCTION = re.compile(
    r"(generator_)?function(_declaration|_definition|_expression|_item)?|arrow_function"
    r"|method_(declaration|definition)|(singleton_)?method"
)
_BLOCKS = ("block", "statement_block", "compound_statement", "body_statement", "function_body")
# Where a statement cannot come first, or runs while compiling, before any test, or in none.
_UNFIT_NAME = re.compile(r"constructor|init|__init_subclass__|__set_name__")
_UNFIT_HEADING = re.compile(r"\bconst(expr|eval| fn)\b|@(\w+\.)?(overload|abstractmethod)")


@dataclass(frozen=True)
class Site:
    """A function, and the text that takes the place of `start` to `end` to make it fail."""

    name: str
    line: int
    start: int
    end: int
    faulty: str


def with_comment(path: str, content: bytes) -> bytes | None:
    """At the end, where it moves no line, and spaced as formatters want it."""
    language, code = languages.of(path), content.rstrip()
    if not (language.fault and code) or code.endswith(b"?>"):
        return None
    end = b"\r\n" if b"\r\n" in content else b"\n"
    gap = 3 if language is PYTHON else 2
    return code + end * gap + f"{language.comment} {_COMMENT}".encode() + end


def sites(path: str, text: str) -> list[Site]:
    """Each function that can take a fault. A script with none can take one at its end."""
    language, source = languages.of(path), parse(path, text)
    if not language.fault or source is None:
        return []
    fault = language.fault.format(_MESSAGE)
    functions = (node for node, kind in walk(source.root) if _FUNCTION.fullmatch(kind))
    found = [site for function in functions for site in _sites_in(source, function, fault)]
    if found or not language.is_script or not source.text.strip():
        return found
    size = len(source.text)
    return [Site("", source.text.rstrip().count("\n") + 1, size, size, f"\n{fault}\n")]


def with_faults(text: str, chosen: Iterable[Site]) -> str:
    """`chosen` are among this text's `sites`."""
    faulty = text.removeprefix("\ufeff").replace("\r\n", "\n")
    limit = len(faulty)
    for site in sorted(chosen, key=lambda site: -site.start):
        if site.end <= limit:  # otherwise it holds a function that is faulty already
            faulty, limit = faulty[: site.start] + site.faulty + faulty[site.end :], site.start
    return faulty.replace("\n", "\r\n") if "\r\n" in text else faulty


def _sites_in(source: Source, function: SgNode, fault: str) -> Iterator[Site]:
    name, line = _name(function), function.range().start.line + 1
    body = function.field("body") or next(iter(parts(function, *_BLOCKS)), None)
    if not (name and body) or _is_unfit(source, function, name, body):
        return
    if body.kind() in _BLOCKS and not body.text().startswith("="):
        yield from _at_the_start(source, name, line, body, fault)
    elif function.kind() == "arrow_function":
        span = body.range()
        block = f"{{ {fault} return {body.text()}; }}"
        yield Site(name, line, span.start.index, span.end.index, block)


def _is_unfit(source: Source, function: SgNode, name: str, body: SgNode) -> bool:
    parent = function.parent()
    whole = parent if parent and parent.kind() == "decorated_definition" else function
    heading = source.text[whole.range().start.index : body.range().start.index]
    return bool(
        _UNFIT_NAME.fullmatch(name) or _UNFIT_HEADING.search(heading) or _in_a_test(function)
    )


def _at_the_start(source: Source, name: str, line: int, body: SgNode, fault: str) -> Iterator[Site]:
    # A docstring or a directive has to stay first.
    first = next((each for each in body_of(body) if not _is_string(each)), None)
    if first is None:
        return
    at = first.range().start.index
    indent = source.text[source.text.rfind("\n", 0, at) + 1 : at]
    own_line = source.language == PYTHON.name and not indent.strip()
    yield Site(name, line, at, at, f"{fault[:-1]}\n{indent}" if own_line else f"{fault} ")


def _is_string(statement: SgNode) -> bool:
    only_text = [part.kind() for part in parts(statement)] == ["string"]
    return statement.kind() == "expression_statement" and only_text


def _name(function: SgNode) -> str:
    """Its own, or that of what it is assigned to."""
    parent = function.parent()
    named = first_field(function, "name", "declarator")
    if named is None and function.kind() == "function_declaration":
        named = next((p for p in parts(function) if p.kind().endswith("identifier")), None)
    named = named or first_field(parent, "name", "left", "key")
    if named is None and parent and parent.kind() == "export_statement":
        return "default"
    words = re.findall(r"[\w$]+", text_of(named).partition("(")[0])
    return "".join(words[-1:])


def _in_a_test(function: SgNode) -> bool:
    """By an attribute, where a language keeps tests in the file of the code."""
    for item in (function, *function.ancestors()):
        before = item.prev()
        while before and before.kind() == "attribute_item":
            if re.search(r"test\b", before.text()):
                return True
            before = before.prev()
    return False
