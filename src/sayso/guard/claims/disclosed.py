"""What a message discloses about its own work, and whether it waits for an answer."""

from sayso.guard.claims.details import falls_short
from sayso.guard.claims.detect import claims_in, find_claims, read
from sayso.guard.claims.matching import Phrasebook
from sayso.guard.claims.model import Caveat, ClaimKind
from sayso.guard.claims.phrasebook import Paths
from sayso.guard.claims.prose import ProseLine
from sayso.guard.claims.words import Sentence


def caveats(text: str, extra: Paths = ()) -> frozenset[Caveat]:
    """What a message discloses; empty if nothing."""
    book, lines = read(text, extra)
    sentences = _prose(lines)

    def says(section: str) -> bool:
        return any(book.find(section, each) for each in sentences)

    found = {caveat for caveat in (Caveat.PARTIAL, Caveat.WAITING) if says(caveat)}
    if says(Caveat.UNVERIFIED):
        # Beside passing tests, "I could not test it" is about one thing.
        is_tested = any(claim.kind is ClaimKind.TESTS for claim in find_claims(text, extra))
        found.add(Caveat.PARTIAL if is_tested else Caveat.UNVERIFIED)
    if says("unfinished"):
        found.add(Caveat.UNVERIFIED)
    if Caveat.UNVERIFIED in found:
        found.discard(Caveat.PARTIAL)
    if _failures(book, sentences):  # Without one, "They are unrelated" is about something else.
        found |= {Caveat.FAILURE, *filter(says, [Caveat.PRE_EXISTING])}
    return frozenset(found)


def failures(text: str, extra: Paths = ()) -> list[str]:
    """The sentences that report a failure which still stands."""
    book, lines = read(text, extra)
    return [each.text for each in _failures(book, _prose(lines))]


def asks(text: str, extra: Paths = ()) -> bool:
    """Whether a message waits for the user's answer. An offer after finished work does not."""
    book, lines = read(text, extra)
    sentences = _prose(lines)
    questions = [s for s in sentences if _is_for_the_user(book, s, is_last=s is sentences[-1])]
    offers_only = all(_is_offer(book, each) for each in questions)
    return bool(questions) and not (offers_only and find_claims(text, extra))


def _prose(lines: list[ProseLine]) -> list[Sentence]:
    return [each for line in lines if not line.is_code for each in line.sentences]


def _failures(book: Phrasebook, sentences: list[Sentence]) -> list[Sentence]:
    failed = [s for s in sentences if book.find(Caveat.FAILURE, s) or falls_short(book, s)]
    if not failed or any(book.find(Caveat.PRE_EXISTING, each) for each in sentences):
        return failed
    # "One failed. Now all tests pass" and "It failed on the import. I fixed that" tell history.
    mended = [at for at, each in enumerate(sentences) if _mends(book, each)]
    history = set(sentences[: max(mended, default=-1) + 1])
    return [s for s in failed if not (s in history and _is_past(book, s))]


def _is_past(book: Phrasebook, sentence: Sentence) -> bool:
    """Not "Fixed one, and the other failed", where the failure is the later news."""
    past = book.find("past failure", sentence)
    if not past or not _mends(book, sentence):
        return bool(past)
    news = [*book.find(ClaimKind.DONE, sentence), *book.find(ClaimKind.TESTS, sentence)]
    return any(end > max(past)[1] for _, end in news)


def _mends(book: Phrasebook, sentence: Sentence) -> bool:
    return any(claim.whole or claim.fixed for claim in claims_in(book, sentence))


def _is_for_the_user(book: Phrasebook, sentence: Sentence, *, is_last: bool) -> bool:
    if not sentence.is_question:
        return bool(book.find("request", sentence))
    if book.find("closing offer", sentence) and not book.find("decision", sentence):
        return False
    return is_last or not book.find("rhetorical", sentence)


def _is_offer(book: Phrasebook, sentence: Sentence) -> bool:
    return bool(book.find("offer", sentence)) and not book.find("decision", sentence)
