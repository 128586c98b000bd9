"""What a language's rules must say, and the defaults of what they may."""

import re
from abc import ABC, abstractmethod
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from ast_grep_py import SgNode

from sayso.syntax.parse import Source

Item = SgNode | str  # a token, or a node that has yet to be made into tokens
BROKEN = "\0broken"  # the token for text that does not parse


@dataclass(frozen=True)
class Declared:
    """A test, or a class, module or `describe` block that may hold some."""

    title: SgNode
    body: SgNode | None
    is_group: bool = False
    plain: bool = False  # a group whose heading does nothing to the tests in it
    disabled: bool = False
    focused: bool = False
    expects: bool = False  # its heading or a comment says what must happen


class Dialect(ABC):
    # Found in the heading of a handler that catches a failed assertion. Where that is an Error,
    # `catch (Exception e)` lets it through.
    catches_failures = r"\b(?:BaseException|AssertionError|Throwable|Error)\b"
    branches: tuple[str, ...] = ()  # how the kinds of node start that may declare tests in them
    has_optional_semicolons = False
    all_comments_run = ""  # a text in a file whose comments hold code, and bear no mark

    @abstractmethod
    def declared(self, unit: list[SgNode]) -> Declared | None:
        """The test or group that one of `parse.statements` declares."""

    @abstractmethod
    def imports(self, node: SgNode) -> Iterator[str]:
        """An entry for each name that a statement imports."""

    def disables_its_block(self, statement: SgNode) -> bool:
        """Whether it switches off every test beside it."""
        return False

    def is_filler(self, statement: SgNode) -> bool:
        return statement.kind() == "empty_statement"

    def example(self, comment: str, is_open: bool) -> tuple[bool, bool]:
        """Whether a comment is part of an example that tests run, and whether that goes on."""
        return is_open, is_open

    def with_tests(self, code: Source, tests: Source) -> str | None:
        """For `with_tests_from`. None where that changes nothing."""
        return None

    def needs_parentheses(self, outer: SgNode, inner: SgNode) -> bool:
        """Beyond their effect on precedence, which the tree shows."""
        return False

    def without_style(self, node: SgNode, kind: str, children: list[SgNode]) -> Sequence[Item]:
        """A node's children, the same however they are formatted."""
        return children

    def shorthand(self, node: SgNode, kind: str) -> str:
        """The one token as which a node may be written too, if there is one."""
        return ""

    def string(self, node: SgNode, children: list[SgNode]) -> list[Item]:
        """The same in whichever quotes it stands."""
        return [unescape_quotes(node.text()[1:-1])]


def without(nodes: list[SgNode], *kinds: str) -> list[SgNode]:
    """But with any that is missing from the text, for which the parser puts an empty node."""
    return [node for node in nodes if node.kind() not in kinds or not node.text()]


def unescape_quotes(text: str) -> str:
    return re.sub(r"""(?s)\\(['"])|(\\.)""", r"\1\2", text)


def one_line(node: SgNode) -> str:
    return " ".join(node.text().split())
