"""From a message to its claims and caveats."""

from __future__ import annotations

from sayso.guard.claims import phrasebook
from sayso.guard.claims.context import Context
from sayso.guard.claims.language import language_of, languages_in
from sayso.guard.claims.model import ACTIONS, Caveat, Claim, Kind
from sayso.guard.claims.prose import lines_of
from sayso.guard.claims.words import HASH, NUMBER

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterator

    from sayso.guard.claims.matching import Phrasebook, Span
    from sayso.guard.claims.phrasebook import Paths
    from sayso.guard.claims.prose import Line
    from sayso.guard.claims.words import Sentence

_TOOL_LISTS = {Kind.LINT: ("@linter", "@typecheck", "@format"), Kind.BUILD: ("@builder",)}


def find_claims(text: str, extra: Paths = ()) -> list[Claim]:
    """The claims in a message, in order. `extra` names more phrase files."""
    text = phrasebook.composed(text)
    book = phrasebook.load(languages_in(text), extra)
    claims: list[Claim] = []
    introduced: tuple[Sentence, ...] = ()  # "Committed:" has its hashes on the lines below
    for line in lines_of(text):
        found: list[Claim] = []
        if line.is_code:
            if any(_introduces_output(book, lead) for lead in line.leads):
                found = list(_reported_results(book, line.sentences))
        else:
            found = [claim for each in line.sentences for claim in _claims(book, each)]
            found = found or _listed_as_verified(book, line, claims)
        if found and any(book.find("unless under", lead) for lead in line.leads):
            continue
        if not found and line.sentences and any(lead in introduced for lead in line.leads):
            _add_leading_hash(claims, line.sentences[0])
        if any(claim.kind is Kind.SHIPPED for claim in found):
            introduced = tuple(line.sentences)
        claims += found
    language = language_of(text) if claims else "en"
    return [claim._replace(language=_language(claim.quote, language)) for claim in claims]


def caveats(text: str, extra: Paths = ()) -> frozenset[Caveat]:
    """What a message owns up to; empty if nothing."""
    text = phrasebook.composed(text)
    book = phrasebook.load(languages_in(text), extra)
    sentences = [each for line in lines_of(text) if not line.is_code for each in line.sentences]
    return frozenset(
        caveat for caveat in Caveat if any(book.find(caveat, each) for each in sentences)
    )


def _claims(book: Phrasebook, sentence: Sentence) -> Iterator[Claim]:
    matched = {name: book.find(name, sentence) for name in phrasebook.CLAIM_SECTIONS}
    if not any(matched.values()):
        return
    context = Context(book, sentence)
    asserted = {name: list(filter(context.asserts, spans)) for name, spans in matched.items()}
    for kind in Kind:
        sections = [
            name for name, of in phrasebook.CLAIM_SECTIONS.items() if of is kind and asserted[name]
        ]
        if not sections:
            continue
        claim = Claim(kind, sentence.text, implicit=sections == [phrasebook.IMPLIED])
        if kind is Kind.TESTS:
            claim = _with_counts(claim, book, sentence, asserted[kind])
            if claim.passed != claim.total and claim.total is not None:
                continue  # "38 of 42 pass" reports a failure.
        elif kind is Kind.SHIPPED:
            actions = tuple(name for name in sections if name in ACTIONS)
            claim = claim._replace(actions=actions, commits=_hashes(sentence))
        elif kind in _TOOL_LISTS:
            claim = claim._replace(tools=_tools(book, kind, sentence, asserted[kind]))
        yield claim


def _with_counts(claim: Claim, book: Phrasebook, sentence: Sentence, spans: list[Span]) -> Claim:
    claimed = {at for span in spans for at in range(*span)}

    def touching(section: str) -> list[Span]:
        found = book.find(section, sentence)
        return [span for span in found if not claimed.isdisjoint(range(*span))]

    def numbers(section: str) -> set[tuple[int, ...]]:
        return {
            tuple(
                int(sentence.spellings[at].replace(",", ""))
                for at in range(*span)
                if sentence.words[at] in (NUMBER, "0")
            )
            for span in touching(section)
        } - {()}

    claim = claim._replace(whole=bool(touching("whole")))
    ratios = {(each[0], each[-1]) for each in numbers("passed of total")}
    ratios |= {(each[-1], each[0]) for each in numbers("total then passed")}
    short = sorted(ratio for ratio in ratios if ratio[0] != ratio[1])
    if short or len(ratios) == 1:
        passed, total = short[0] if short else ratios.pop()
        return claim._replace(passed=passed, total=total)
    # "12 unit tests and 3 browser tests pass" has no one count to hold against a run.
    counts = {each[0] for each in numbers("passed")}
    return claim._replace(passed=counts.pop()) if len(counts) == 1 and not ratios else claim


def _tools(book: Phrasebook, kind: Kind, sentence: Sentence, spans: list[Span]) -> tuple[str, ...]:
    """Programs by their own name, and the jobs `typecheck` and `format` however they are put."""
    claimed = {at for span in spans for at in range(*span)}
    programs, *jobs = _TOOL_LISTS[kind]
    tools = [sentence.words[at] for at, _ in book.find(programs, sentence) if at in claimed]
    for job in jobs:
        if any(start in claimed for start, _ in book.find(job, sentence)):
            tools.append(job.removeprefix("@"))
    return tuple(dict.fromkeys(tools))


def _hashes(sentence: Sentence) -> tuple[str, ...]:
    pairs = zip(sentence.words, sentence.spellings, strict=True)
    return tuple(dict.fromkeys(spelling for word, spelling in pairs if word == HASH))


def _add_leading_hash(claims: list[Claim], sentence: Sentence) -> None:
    if sentence.words[0] == HASH and claims[-1].kind is Kind.SHIPPED:
        claims[-1] = claims[-1]._replace(commits=(*claims[-1].commits, sentence.spellings[0]))


def _listed_as_verified(book: Phrasebook, line: Line, earlier: list[Claim]) -> list[Claim]:
    """An item under a heading such as "검증:" is a check that held, unless it says otherwise."""
    if not any(book.find("verified under", lead) for lead in line.leads[-1:]):
        return []
    if any(claim.kind is Kind.VERIFIED for claim in earlier):
        return []
    return [
        Claim(Kind.VERIFIED, sentence.text)
        for sentence in line.sentences[:1]
        if not any(book.find(section, sentence) for section in (*Caveat, "not verified under"))
    ]


def _introduces_output(book: Phrasebook, lead: Sentence) -> bool:
    spans = book.find("own output", lead)
    return bool(spans) and any(map(Context(book, lead).asserts, spans))


def _reported_results(book: Phrasebook, sentences: list[Sentence]) -> Iterator[Claim]:
    """A runner's summary, pasted as the agent's own result, is a claim that tests pass."""
    for sentence in sentences:
        if spans := book.find("test output", sentence):
            yield _with_counts(Claim(Kind.TESTS, sentence.text), book, sentence, spans)


def _language(quote: str, of_message: str) -> str:
    """A line such as "pytest: 12 passed" is in the language of the message round it."""
    own = language_of(quote)
    return of_message if own == "en" or (own, of_message) == ("zh", "ja") else own
