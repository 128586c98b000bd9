"""Several versions of a JavaScript file in one, of which a function call chooses as it runs."""

from collections.abc import Mapping

from ast_grep_py import SgNode

from sayso.syntax.behaviour import FUNCTIONS
from sayso.syntax.parse import parse

_FUNCTIONS = tuple(FUNCTIONS - {"function_definition"})  # which is Python's
_LOOPS = ("while_statement", "do_statement", "for_statement", "for_in_statement")


def switched(path: str, text: str, versions: Mapping[int, str], call: str) -> tuple[str, set[int]]:
    """The text with each version that differs in one function's body alone, and their numbers.

    `call` gives the number of the version to run. It is also made in each turn of a version's
    loops, so that it can end one that never would.
    """
    source = parse(path, text)
    bodies = [_inside(body) for body in _blocks(source.root, _FUNCTIONS)] if source else []
    branches: dict[range, str] = {}
    taken = set()
    for number, version in versions.items():
        start = _in_common(text, version)
        stop = len(text) - _in_common(text[start:][::-1], version[start:][::-1])
        body = next((b for b in bodies if b.start <= start and stop <= b.stop), None)
        other = parse(path, version)
        if body is None or other is None or other.root.find(kind="ERROR"):
            continue
        own = version[body.start : body.stop + len(version) - len(text)]
        turns = [_inside(loop).start - body.start for loop in _blocks(other.root, _LOOPS)]
        for at in sorted((at for at in turns if 0 <= at < len(own)), reverse=True):
            own = f"{own[:at]}{call};{own[at:]}"
        branches[body] = f"{branches.get(body, '')}if ({call} === {number}) {{{own}}} else "
        taken.add(number)
    # Bodies come outermost first, so no two of the chosen ones overlap.
    for body in sorted(branches, key=lambda body: -body.start):
        usual = text[body.start : body.stop]
        text = f"{text[: body.start]}{branches[body]}{{{usual}}}{text[body.stop :]}"
    return text, taken


def _in_common(one: str, other: str) -> int:
    differing = (at for at, (a, b) in enumerate(zip(one, other, strict=False)) if a != b)
    return next(differing, min(len(one), len(other)))


def _blocks(root: SgNode, kinds: tuple[str, ...]) -> list[SgNode]:
    bodies = (node.field("body") for node in root.find_all(any=[{"kind": kind} for kind in kinds]))
    return [body for body in bodies if body and body.kind() == "statement_block"]


def _inside(block: SgNode) -> range:
    # The parser counts a comment after the closing brace as a part of the block.
    braces = [child.range() for child in block.children() if child.kind() in ("{", "}")]
    return range(braces[0].end.index, braces[-1].start.index)
