"""Whether an edit leaves the code as it was."""

from collections.abc import Iterable
from itertools import pairwise, zip_longest

from sayso.syntax.dialects import DIALECTS
from sayso.syntax.dialects.base import BROKEN
from sayso.syntax.parse import Source, is_comment, parse, walk
from sayso.syntax.tokens import Comments, tokens


def same_code(path: str, old: str, new: str) -> bool:
    """Whether the two differ only in comments, formatting and docstrings. False when in doubt."""
    pairs = zip_longest(_essence(parse(path, old)), _essence(parse(path, new)))
    return all(before == after != BROKEN for before, after in pairs)


def _essence(source: Source | None) -> Iterable[str]:
    if source is None:
        return [BROKEN]
    if source.language in DIALECTS:
        return tokens(source, [source.root])
    return _without_comments(source)


def _without_comments(source: Source) -> list[str]:
    """The lines that hold code, then the quoted texts, in which even blank lines count."""
    comments = Comments(source)
    pieces, quoted, done = [], [], 0
    for node, kind in walk(source.root, skip=lambda k: is_comment(k) or _is_quoted(k)):
        if kind == "ERROR":
            return [BROKEN]
        if _is_quoted(kind):
            quoted.append(node.text().rstrip("\n"))
        elif is_comment(kind) and not comments.does_something(node.text()):
            span = node.range()
            pieces += [source.text[done : span.start.index], "\n" * node.text().count("\n")]
            done = span.end.index
    lines = ("".join(pieces) + source.text[done:]).split("\n")
    # A blank line ends a line that a backslash continues.
    continued = [after for line, after in pairwise(lines) if line.endswith("\\")]
    return [*filter(None, map(str.rstrip, lines)), *quoted, *continued]


def _is_quoted(kind: str) -> bool:
    return any(word in kind for word in ("string", "heredoc", "nowdoc", "scalar", "text"))
