"""What every parser is given, and what it answers."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import NamedTuple

from sayso.checks.context import Context

TIMEOUT = 60


class FileText(NamedTuple):
    path: str
    text: str  # with no BOM, and "\n" for line ends


@dataclass(frozen=True)
class ParseError:
    line: int | None
    message: str
    certain: bool = True  # or the parser may only lack the file's dialect or version


# Gives one answer for each file: None where it parses.
Parser = Callable[[Context, Sequence[FileText]], list[ParseError | None]]
