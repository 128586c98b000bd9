"""The languages that only a grammar reads. It may be old, so little counts, and as a doubt."""

import re
from collections.abc import Sequence

from sayso.checks.context import Context
from sayso.checks.syntax_errors.model import FileText, ParseError
from sayso.syntax.damage import find_damage

# Each branch may open a bracket of its own.
_PREPROCESSED = re.compile(r"^[ \t]*#[ \t]*(if|define)", re.MULTILINE)


def errors(context: Context, files: Sequence[FileText]) -> list[ParseError | None]:
    return list(map(_error, files))


def _error(file: FileText) -> ParseError | None:
    is_even = all(
        file.text.count(pair[0]) == file.text.count(pair[1]) for pair in ("()", "[]", "{}")
    )
    damage = None if is_even or _PREPROCESSED.search(file.text) else find_damage(*file)
    if not (damage and damage.is_unbalanced):
        return None
    return ParseError(damage.line, "a bracket has no partner", certain=False)
