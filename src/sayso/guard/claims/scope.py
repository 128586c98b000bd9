"""How far a denial, a condition or a hedge reaches in a sentence."""

from sayso.guard.claims.matching import Phrasebook, Span
from sayso.guard.claims.words import PAUSES, Sentence


class Scope:
    """Whether a phrase that matched is asserted, or only denied, planned, asked or reported.

    A sentence is a run of thoughts ("…, but …"), and a thought a run of clauses (commas).
    """

    def __init__(self, book: Phrasebook, sentence: Sentence) -> None:
        code = {at for at, text in sentence.literals.items() if text != "e.g"}

        def ends(section: str) -> list[int]:
            # The last word of `make check` is no order.
            return [end for _, end in book.find(section, sentence) if end - 1 not in code]

        size = len(sentence.words)
        thoughts = set(ends("new thought")) - {size}
        pauses = (at for at, word in enumerate(sentence.words, 1) if word in PAUSES)
        clauses = {*thoughts, *pauses, *ends("new clause")}
        self._question = max(thoughts, default=0) if sentence.is_question else size
        self._next = {start for start, _ in book.find("unless next", sentence)}
        self._cancelled = _reach(ends("unless earlier"), thoughts | {size})
        self._cancelled |= _reach(ends("unless earlier in clause"), clauses | {size})
        self._cancelled.update(*(range(*span) for span in book.find("denied list", sentence)))
        later = [start - 1 for start, _ in book.find("unless later", sentence)]
        self._cancelled |= _reach(later, {at - 1 for at in (0, *thoughts)}, step=-1)

    def asserts(self, span: Span) -> bool:
        last = span[1] - 1
        return not (last >= self._question or last in self._cancelled or span[1] in self._next)


def _reach(starts: list[int], stops: set[int], step: int = 1) -> set[int]:
    """The positions from each start up to the next stop."""
    reached: set[int] = set()
    for start in starts:
        at = start
        while at not in stops and at not in reached:
            reached.add(at)
            at += step
    return reached


def asserted(book: Phrasebook, section: str, sentence: Sentence) -> list[Span]:
    spans = book.find(section, sentence)
    return spans and list(filter(Scope(book, sentence).asserts, spans))
