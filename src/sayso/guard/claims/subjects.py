"""Which checks a good result is said of: "I ran ruff and the tests, and both came back clean"."""

from sayso.guard.claims.matching import Phrasebook, Span
from sayso.guard.claims.model import ClaimKind
from sayso.guard.claims.scope import Scope, asserted
from sayso.guard.claims.words import Sentence

Check = tuple[int, int, ClaimKind]  # where it is named, and its kind
_NAMES = {ClaimKind.TESTS: "@tests", ClaimKind.BUILD: "@build", ClaimKind.LINT: "@lint"}
_MAX_DISTANCE = 16


def checks_that_held(book: Phrasebook, sentence: Sentence) -> list[Check]:
    """Each runs from the check's name to the end of the result."""
    named = sorted(
        (*span, kind) for kind, name in _NAMES.items() for span in book.find(name, sentence)
    )
    results = asserted(book, "result", sentence) if named else []
    if not results:
        return []
    filler = _positions(book.find("filler", sentence))
    return [
        (start, result[1], kind)
        for result in results
        for start, _, kind in _subjects(book, sentence, named, result, filler)
        if _positions(book.find(f"not {kind}", sentence)).isdisjoint(range(start, result[1]))
    ]


def _subjects(
    book: Phrasebook, sentence: Sentence, named: list[Check], result: Span, filler: set[int]
) -> list[Check]:
    """The nearest check before the result, and those listed with it."""
    before = [each for each in named if 0 <= result[0] - each[1] <= _MAX_DISTANCE]
    if not before or not _is_subject(book, sentence, range(before[-1][1], result[0]), filler):
        return []
    listed = [before.pop()]
    joins = filler - _positions(book.find("new thought", sentence))
    while before and joins.issuperset(range(before[-1][1], listed[-1][0])):
        listed.append(before.pop())
    scope = Scope(book, sentence)
    return [each for each in listed if scope.asserts(each[:2])]


def _is_subject(book: Phrasebook, sentence: Sentence, gap: range, filler: set[int]) -> bool:
    """Not in "the test plan is fine", nor in "I added tests and the page is fine"."""
    others = [at for at in gap if at not in filler]
    if not others:
        return True
    if not _positions(book.find("failure", sentence)).isdisjoint(gap):
        return False
    clause = max(at for at in book.clause_starts(sentence) if at <= gap.stop)
    return others[0] in _positions(book.find("aside", sentence)) and (
        clause <= others[0] or clause > others[-1]
    )


def _positions(spans: list[Span]) -> set[int]:
    return {at for span in spans for at in range(*span)}
