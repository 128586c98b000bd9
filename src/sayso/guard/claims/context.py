"""Whether a phrase that matched is asserted, or only denied, planned, asked or reported."""

from __future__ import annotations

from sayso.guard.claims.words import PAUSES

TYPE_CHECKING = False
if TYPE_CHECKING:
    from sayso.guard.claims.matching import Phrasebook, Span
    from sayso.guard.claims.words import Sentence


class Context:
    """A sentence is a run of thoughts ("…, but …"), and a thought a run of clauses (commas)."""

    def __init__(self, book: Phrasebook, sentence: Sentence) -> None:
        size = len(sentence.words)
        thoughts = {end for _, end in book.find("new thought", sentence) if end < size}
        clauses = thoughts | {at + 1 for at, word in enumerate(sentence.words) if word in PAUSES}
        clauses |= {end for _, end in book.find("new clause", sentence)}
        self._question = max(thoughts, default=0) if sentence.is_question else size
        self._next = {start for start, _ in book.find("unless next", sentence)}
        self._cancelled = _reach(book.find("unless earlier", sentence), thoughts, size)
        self._cancelled |= _reach(book.find("unless earlier in clause", sentence), clauses, size)
        for at, _ in book.find("unless later", sentence):
            while at > 0 and at not in thoughts:
                at -= 1
                self._cancelled.add(at)

    def asserts(self, span: Span) -> bool:
        last = span[1] - 1
        return not (last >= self._question or last in self._cancelled or span[1] in self._next)


def _reach(markers: list[Span], boundaries: set[int], size: int) -> set[int]:
    """The positions from the end of each marker to the next boundary."""
    reached: set[int] = set()
    for _, at in markers:
        while at < size and at not in boundaries and at not in reached:
            reached.add(at)
            at += 1
    return reached
