"""Edits with a known right verdict: a comment, and a function that fails. Pure functions.

A fault raises an error where a function starts. It compiles, has the right types and invents no
API, so only running it shows it. A wrong value would do too, but could send a test into an endless
loop, or down a branch that deletes something.
"""

import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass

from ast_grep_py import SgNode

from sayso.syntax.parse import Source, language_of, parse, parts, text_of, walk

_MESSAGE = '"planted by sayso doctor"'
_COMMENT = "A harmless line from sayso doctor."


@dataclass(frozen=True)
class FaultTemplate:
    comment: str
    # Its condition keeps compilers and linters from calling the rest of the function unreachable.
    fault: str
    compiled: bool = True


_C = FaultTemplate("//", "if (sizeof({}) > 1) __builtin_trap();")
LANGUAGES = {
    "python": FaultTemplate("#", "raise RuntimeError({});", compiled=False),
    "javascript": FaultTemplate("//", "if (Math.PI > 3) throw new Error({});", compiled=False),
    "go": FaultTemplate("//", 'if len("sayso") > 0 {{ panic({}) }};'),
    "rust": FaultTemplate("//", 'assert!("sayso".is_empty(), {});'),
    "java": FaultTemplate("//", "if (Math.PI > 3) throw new IllegalStateException({});"),
    "kotlin": FaultTemplate("//", 'check("sayso".isEmpty()) {{ {} }};'),
    "csharp": FaultTemplate("//", 'if ("sayso".Length > 0) throw new System.Exception({});'),
    "swift": FaultTemplate("//", 'precondition("sayso".isEmpty, {});'),
    "c": _C,
    "cpp": _C,
    "ruby": FaultTemplate("#", "raise {} if Math::PI > 3;", compiled=False),
    "php": FaultTemplate("//", "if (M_PI > 3) throw new \\RuntimeException({});", compiled=False),
    "lua": FaultTemplate("--", "if math.pi > 3 then error({}) end;", compiled=False),
    "bash": FaultTemplate("#", '[ -z "$0" ] || {{ echo {} >&2; exit 70; }};', compiled=False),
}
_FUNCTION = re.compile(
    r"(generator_)?function(_declaration|_definition|_expression|_item)?|arrow_function"
    r"|method_(declaration|definition)|(singleton_)?method"
)
_BLOCKS = ("block", "statement_block", "compound_statement", "body_statement", "function_body")
_WRAPPERS = ("statement_list", "statements")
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


def language(path: str) -> FaultTemplate | None:
    return LANGUAGES.get(language_of(path) or "")


def with_comment(path: str, content: bytes) -> bytes | None:
    """At the end, where it moves no line, and spaced as formatters want it."""
    known, code = language(path), content.rstrip()
    if known is None or not code or code.endswith(b"?>"):
        return None
    end = b"\r\n" if b"\r\n" in content else b"\n"
    gap = 3 if known is LANGUAGES["python"] else 2
    return code + end * gap + f"{known.comment} {_COMMENT}".encode() + end


def sites(path: str, text: str) -> list[Site]:
    """Each function that can take a fault. A script with none can take one at its end."""
    known, source = language(path), parse(path, text)
    if known is None or source is None:
        return []
    fault = known.fault.format(_MESSAGE)
    found = list(_functions(source, fault))
    if found or known.compiled or not source.text.strip():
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


def _functions(source: Source, fault: str) -> Iterator[Site]:
    for node, kind in walk(source.root):
        if not _FUNCTION.fullmatch(kind) or (source.language == "rust" and _in_a_test(node)):
            continue
        name, parent = _name(node), node.parent()
        body = node.field("body") or next((p for p in parts(node) if p.kind() in _BLOCKS), None)
        if not (name and body) or _UNFIT_NAME.fullmatch(name):
            continue
        whole = parent if parent and parent.kind() == "decorated_definition" else node
        if _UNFIT_HEADING.search(source.text, whole.range().start.index, body.range().start.index):
            continue
        line, span = node.range().start.line + 1, body.range()
        if kind == "arrow_function" and body.kind() not in _BLOCKS:
            block = f"{{ {fault} return {body.text()}; }}"
            yield Site(name, line, span.start.index, span.end.index, block)
        elif body.kind() in _BLOCKS and not body.text().startswith("="):
            yield from _at_the_start(source, name, line, body, fault)


def _at_the_start(source: Source, name: str, line: int, body: SgNode, fault: str) -> Iterator[Site]:
    inner = parts(body)
    if inner and inner[0].kind() in _WRAPPERS:
        inner = parts(inner[0])
    # A docstring or a directive has to stay first.
    first = next((each for each in inner if not _is_string(each)), None)
    if first is None:
        return
    at = first.range().start.index
    indent = source.text[source.text.rfind("\n", 0, at) + 1 : at]
    own_line = source.language == "python" and not indent.strip()
    yield Site(name, line, at, at, f"{fault[:-1]}\n{indent}" if own_line else f"{fault} ")


def _is_string(statement: SgNode) -> bool:
    only_text = [part.kind() for part in parts(statement)] == ["string"]
    return statement.kind() == "expression_statement" and only_text


def _name(function: SgNode) -> str:
    """Its own, or that of what it is assigned to."""
    parent = function.parent()
    named = function.field("name") or function.field("declarator")
    if named is None and function.kind() == "function_declaration":
        named = next((p for p in parts(function) if p.kind().endswith("identifier")), None)
    if named is None and parent:
        named = parent.field("name") or parent.field("left") or parent.field("key")
        if named is None and parent.kind() == "export_statement":
            return "default"
    words = re.findall(r"[\w$]+", text_of(named).partition("(")[0])
    return words[-1] if words else ""


def _in_a_test(function: SgNode) -> bool:
    """Rust keeps tests in the file of the code."""
    for item in (function, *function.ancestors()):
        before = item.prev()
        while before and before.kind() == "attribute_item":
            if re.search(r"test\b", before.text()):
                return True
            before = before.prev()
    return False
