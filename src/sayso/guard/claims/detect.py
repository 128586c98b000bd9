"""From a message to its claims."""

from collections.abc import Iterator

from sayso.guard.claims import phrasebook
from sayso.guard.claims.details import falls_short, kinds_of_command, with_details
from sayso.guard.claims.language import language_of, languages_in
from sayso.guard.claims.matching import Phrasebook, Span
from sayso.guard.claims.model import ACTIONS, Caveat, Claim, ClaimKind
from sayso.guard.claims.phrasebook import CLAIM_SECTIONS, IMPLIED, Paths
from sayso.guard.claims.prose import ProseLine, lines_of
from sayso.guard.claims.scope import asserted
from sayso.guard.claims.subjects import checks_that_held
from sayso.guard.claims.words import HASH, Sentence

_last_read: dict[tuple[str, Phrasebook], list[ProseLine]] = {}


def read(text: str, extra: Paths) -> tuple[Phrasebook, list[ProseLine]]:
    """A stop puts several questions to one message, which is parsed once."""
    book = phrasebook.load(languages_in(text), extra)
    lines = _last_read.get((text, book)) or list(lines_of(text))
    _last_read.clear()
    _last_read[text, book] = lines
    return book, lines


def find_claims(text: str, extra: Paths = ()) -> list[Claim]:
    """The claims in a message, in order. `extra` names more phrase files."""
    book, lines = read(text, extra)
    claims: list[Claim] = []
    shipping: list[Sentence] = []  # "Committed:" has its hashes on the lines below
    for line in lines:
        found = _of_line(book, line, claims)
        if any(lead in shipping for lead in line.leads):
            claims[-1] = _with_hashes(claims[-1], line)
        if any(claim.kind is ClaimKind.SHIPPED for claim in found):
            shipping = line.sentences
        claims += found
    language = language_of(text) if claims else "en"
    return [claim._replace(language=_language(claim.quote, language)) for claim in claims]


def _of_line(book: Phrasebook, line: ProseLine, earlier: list[Claim]) -> list[Claim]:
    if line.is_code:
        found = _pasted_result(book, line)
    else:
        found = list(_not_taken_back(book, line)) or _listed_as_verified(book, line, earlier)
    return [] if found and any(book.find("unless under", lead) for lead in line.leads) else found


def _with_hashes(claim: Claim, line: ProseLine) -> Claim:
    hashes = [each.spellings[0] for each in line.sentences if each.words[0] == HASH]
    is_shipping = claim.kind is ClaimKind.SHIPPED
    return claim._replace(commits=(*claim.commits, *hashes)) if is_shipping else claim


def _not_taken_back(book: Phrasebook, line: ProseLine) -> Iterator[Claim]:
    """The claims that the next sentence does not take back: "Tests pass. (Unverified.)"."""
    for at, sentence in enumerate(line.sentences, 1):
        claims, following = list(claims_in(book, sentence)), line.sentences[at : at + 1]
        if claims and not (following and book.find("unless followed by", following[0])):
            yield from claims


def claims_in(book: Phrasebook, sentence: Sentence) -> Iterator[Claim]:
    held = _asserted(book, sentence)
    for kind in ClaimKind if held else ():
        if sections := [name for name in held if CLAIM_SECTIONS[name] is kind]:
            actions = tuple(name for name in sections if name in ACTIONS)
            claim = Claim(kind, sentence.text, implicit=sections == [IMPLIED], actions=actions)
            claim = with_details(claim, book, sentence, held[sections[0]])
            if claim.total in (None, claim.passed):  # "38 of 42 pass" reports a failure.
                yield claim


def _asserted(book: Phrasebook, sentence: Sentence) -> dict[str, list[Span]]:
    held = {name: spans for name in CLAIM_SECTIONS if (spans := asserted(book, name, sentence))}
    for start, end, checked in checks_that_held(book, sentence):
        held.setdefault(checked, []).append((start, end))
    # "`make check` passes": the command says what kind of claim it is.
    for span in asserted(book, "command", sentence) if sentence.literals else ():
        code = sentence.literals.get(span[0])
        kinds = kinds_of_command(code) if code else []
        if kinds:
            kind = next((each for each in kinds if each in held), kinds[0])
            held.setdefault(kind, []).append(span)
    return held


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
    if not claims or not _is_own_green_output(book, block):
        return []
    counted = [claim for claim in claims if claim.passed]
    return counted if len(counted) == 1 else [claims[-1]._replace(passed=None, total=None)]


def _is_own_green_output(book: Phrasebook, block: ProseLine) -> bool:
    is_own = any(asserted(book, "own output", lead) for lead in block.leads)
    return is_own and not any(
        book.find("not test output", each) or falls_short(book, each) for each in block.sentences
    )


def _language(quote: str, of_message: str) -> str:
    """A line such as "pytest: 12 passed" is in the language of the message round it."""
    own = language_of(quote)
    return of_message if own == "en" or (own, of_message) == ("zh", "ja") else own
