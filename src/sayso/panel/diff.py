"""A file as reviewers see it, its diff, and the parts into which large work is split. Pure."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property

from sayso.llm import estimate_tokens

CONTEXT_LINES = 8


@dataclass(frozen=True)
class Shown:
    """Both sides of a file, with its secrets masked. Lines are numbered from 1."""

    path: str
    new: Sequence[str] = ()
    old: Sequence[str] = ()
    added: frozenset[int] = frozenset()
    removed: frozenset[int] = frozenset()

    @cached_property
    def rows(self) -> list[tuple[str, int, int]]:
        """Every line's sign, and its number, or the next line's, on the old and the new side."""
        rows, old, new = [], 1, 1
        while old <= len(self.old) or new <= len(self.new):
            gone = old <= len(self.old) and (old in self.removed or new > len(self.new))
            sign = "-" if gone else "+" if new in self.added or old > len(self.old) else " "
            rows.append((sign, old, new))
            old, new = old + (sign != "+"), new + (sign != "-")
        return rows

    @cached_property
    def touched(self) -> frozenset[int]:
        """The new side's lines that were added, or after which something was taken out."""
        cuts = set()
        for (sign, _, new), following in zip(self.rows, [*self.rows[1:], None], strict=False):
            if sign == "-" and (following is None or following[0] == " "):
                cuts.add(max(new - 1, 1))
        return self.added | cuts

    def hunks(self) -> Iterator[str]:
        for start, end in self._spans():
            rows = self.rows[start:end]
            old, new = (sum(row[0] != other for row in rows) for other in "+-")
            yield f"@@ -{rows[0][1] - (not old)},{old} +{rows[0][2] - (not new)},{new} @@"
            yield from (s + (self.old[o - 1] if s == "-" else self.new[n - 1]) for s, o, n in rows)

    def _spans(self) -> list[list[int]]:
        spans: list[list[int]] = []
        for at in (at for at, row in enumerate(self.rows) if row[0] != " "):
            start = max(at - CONTEXT_LINES, 0)
            if spans and start <= spans[-1][1]:
                start = spans.pop()[0]
            spans.append([start, at + CONTEXT_LINES + 1])
        return spans


@dataclass(frozen=True)
class PromptFile:
    """What a prompt holds of one file."""

    path: str
    heading: str
    body: str = ""

    @property
    def text(self) -> str:
        return f"{self.heading}\n{self.body}"


def one_line(path: str) -> str:
    """A path that cannot pass for more of the diff."""
    return path if path.isprintable() else ascii(path)


def split(pieces: Iterable[PromptFile], tokens: int) -> list[list[PromptFile]]:
    """Parts of about `tokens` at most, which hold everything. Only an oversized file is divided."""
    parts: list[list[PromptFile]] = [[]]
    used = 0
    for piece in (each for whole in pieces for each in _divided(whole, tokens)):
        size = estimate_tokens(piece.text)
        if parts[-1] and used + size > tokens:
            parts.append([])
            used = 0
        parts[-1].append(piece)
        used += size
    return parts


def _divided(piece: PromptFile, tokens: int) -> Iterator[PromptFile]:
    if estimate_tokens(piece.text) <= tokens:
        yield piece
        return
    heading = f"{piece.heading}\n(One stretch of a long file. Other parts hold the rest.)"
    room = max(tokens - estimate_tokens(heading) - 1, 2) * 3
    body, at = piece.body.encode(errors="replace"), 0
    while at < len(body):
        stretch = body[at : at + room]
        if at + room < len(body):
            stretch = stretch[: stretch.rfind(b"\n") + 1] or stretch
        text = stretch.decode(errors="ignore")  # half a character goes to the next stretch
        yield PromptFile(piece.path, heading, text)
        at += len(text.encode())
