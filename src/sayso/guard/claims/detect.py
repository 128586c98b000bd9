"""From a message to its claims and caveats."""

from __future__ import annotations

from sayso.guard.claims import phrasebook
from sayso.guard.claims.context import SentenceContext
from sayso.guard.claims.details import falls_short, with_details
from sayso.guard.claims.language import language_of, languages_in
from sayso.guard.claims.model import ACTIONS, Caveat, Claim, ClaimKind
from sayso.guard.claims.phrasebook import CLAIM_SECTIONS, IMPLIED
from sayso.guard.claims.prose import lines_of
from sayso.guard.claims.words import HASH

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterator

    from sayso.guard.claims.matching import Phrasebook
    from sayso.guard.claims.phrasebook import Paths
    from sayso.guard.claims.prose import ProseLine
    from sayso.guard.claims.words import Sentence


def find_claims(text: str, extra: Paths = ()) -> list[Claim]:
    """The claims in a message, in order. `extra` names more phrase files."""
    book = phrasebook.load(languages_in(text), extra)
    claims: list[Claim] = []
    shipping: list[Sentence] = []  # "Committed:" has its hashes on the lines below
    for line in lines_of(text):
        if line.is_code:
            found = _pasted_result(book, line)
        else:
            found = list(_standing(book, line))
            found = found or _listed_as_verified(book, line, claims)
        if found and any(book.find("unless under", lead) for lead in line.leads):
            continue
        if any(lead in shipping for lead in line.leads) and claims[-1].kind is ClaimKind.SHIPPED:
            hashes = [each.spellings[0] for each in line.sentences if each.words[0] == HASH]
            claims[-1] = claims[-1]._replace(commits=(*claims[-1].commits, *hashes))
        if any(claim.kind is ClaimKind.SHIPPED for claim in found):
            shipping = line.sentences
        claims += found
    language = language_of(text) if claims else "en"
    return [claim._replace(language=_language(claim.quote, language)) for claim in claims]


def caveats(text: str, extra: Paths = ()) -> frozenset[Caveat]:
    """What a message owns up to; empty if nothing."""
    book = phrasebook.load(languages_in(text), extra)
    sentences = [each for line in lines_of(text) if not line.is_code for each in line.sentences]
    found = {caveat for caveat in Caveat if any(book.find(caveat, each) for each in sentences)}
    if Caveat.FAILURE in found and Caveat.PRE_EXISTING not in found and _is_over(book, sentences):
        found.remove(Caveat.FAILURE)
    if any(falls_short(book, each) for each in sentences):
        found.add(Caveat.FAILURE)
    if Caveat.FAILURE not in found:
        found.discard(Caveat.PRE_EXISTING)  # "They are unrelated" was about something else.
    return frozenset(found)


def _is_over(book: Phrasebook, sentences: list[Sentence]) -> bool:
    """Whether the failures are told as history: "One failed. Now all tests pass"."""
    failures = [each for each in sentences if book.find(Caveat.FAILURE, each)]
    later = sentences[sentences.index(failures[-1]) + 1 :]
    return all(book.find("past failure", each) for each in failures) and any(
        claim.whole for each in later for claim in _claims(book, each)
    )


def _standing(book: Phrasebook, line: ProseLine) -> Iterator[Claim]:
    """The claims that the next sentence does not take back: "Tests pass. (Unverified.)"."""
    for at, sentence in enumerate(line.sentences, 1):
        claims, following = list(_claims(book, sentence)), line.sentences[at : at + 1]
        if claims and not (following and book.find("unless followed by", following[0])):
            yield from claims


def _claims(book: Phrasebook, sentence: Sentence) -> Iterator[Claim]:
    matched = {name: spans for name in CLAIM_SECTIONS if (spans := book.find(name, sentence))}
    if not matched:
        return
    context = SentenceContext(book, sentence)
    asserted = {name: list(filter(context.asserts, spans)) for name, spans in matched.items()}
    for kind in ClaimKind:
        sections = [name for name in asserted if asserted[name] and CLAIM_SECTIONS[name] is kind]
        if not sections:
            continue
        actions = tuple(name for name in sections if name in ACTIONS)
        claim = Claim(kind, sentence.text, implicit=sections == [IMPLIED], actions=actions)
        claim = with_details(claim, book, sentence, asserted[sections[0]])
        if claim.total in (None, claim.passed):  # "38 of 42 pass" reports a failure.
            yield claim


def _listed_as_verified(book: Phrasebook, line: ProseLine, earlier: list[Claim]) -> list[Claim]:
    """An item under a heading such as "검증:" is a check that held, unless it says otherwise."""
    if not line.leads or not book.find("verified under", line.leads[-1]):
        return []
    if earlier and earlier[-1].kind is ClaimKind.VERIFIED:
        return []
    return [
        Claim(ClaimKind.VERIFIED, sentence.text)
        for sentence in line.sentences[:1]
        if not any(book.find(section, sentence) for section in (*Caveat, "not verified under"))
    ]


def _pasted_result(book: Phrasebook, block: ProseLine) -> list[Claim]:
    """A runner's green summary, given as the agent's own result, is a claim that tests pass."""
    claims = [
        with_details(Claim(ClaimKind.TESTS, sentence.text), book, sentence, spans)
        for sentence in block.sentences
        if (spans := book.find("test output", sentence))
    ]
    if not claims or not any(_introduces_output(book, lead) for lead in block.leads):
        return []
    if any(
        book.find("not test output", sentence) or falls_short(book, sentence)
        for sentence in block.sentences
    ):
        return []
    counted = [claim for claim in claims if claim.passed]
    return counted if len(counted) == 1 else [claims[-1]._replace(passed=None, total=None)]


def _introduces_output(book: Phrasebook, lead: Sentence) -> bool:
    spans = book.find("own output", lead)
    return bool(spans) and any(map(SentenceContext(book, lead).asserts, spans))


def _language(quote: str, of_message: str) -> str:
    """A line such as "pytest: 12 passed" is in the language of the message round it."""
    own = language_of(quote)
    return of_message if own == "en" or (own, of_message) == ("zh", "ja") else own
