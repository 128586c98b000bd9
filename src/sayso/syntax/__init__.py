"""Questions about source text, answered from its syntax tree. Pure functions."""

from sayso.syntax.dialects import with_tests_from
from sayso.syntax.names import Block, blocks, defined_names, identifiers
from sayso.syntax.outlines import Definition, Outline, outline
from sayso.syntax.tokens import same_code
from sayso.syntax.unfinished import Stub, comment_lines, stubs

__all__ = [
    "Block",
    "Definition",
    "Outline",
    "Stub",
    "blocks",
    "comment_lines",
    "defined_names",
    "identifiers",
    "outline",
    "same_code",
    "stubs",
    "with_tests_from",
]
