"""From a message to its claims and caveats."""

from collections.abc import Callable, Iterator

from sayso.guard.claims import phrasebook
from sayso.guard.claims.language import language_of, languages_in
from sayso.guard.claims.matching import Phrasebook, Span
from sayso.guard.claims.model import ACTIONS, Caveat, Claim, ClaimKind
from sayso.guard.claims.phrasebook import CLAIM_SECTIONS, IMPLIED, Paths
from sayso.guard.claims.prose import ProseLine, lines_of
from sayso.guard.claims.words import HASH, NUMBER, PAUSES, Sentence

Finder = Callable[[str], list[Span]]  # where a section's phrases match
_PROGRAMS = {ClaimKind.LINT: "@linter", ClaimKind.BUILD: "@builder"}
_LINT_JOBS = ("typecheck", "format")


def find_claims(text: str, extra: Paths = ()) -> list[Claim]:
    """The claims in a message, in order. `extra` names more phrase files."""
    book = phrasebook.load(languages_in(text), extra)
    claims: list[Claim] = []
    shipping: list[Sentence] = []  # "Committed:" has its hashes on the lines below
    for line in lines_of(text):
        found = _of_line(book, line, claims)
        if any(lead in shipping for lead in line.leads):
            claims[-1] = _with_hashes(claims[-1], line)
        if any(claim.kind is ClaimKind.SHIPPED for claim in found):
            shipping = line.sentences
        claims += found
    language = language_of(text) if claims else "en"
    return [claim._replace(language=_language(claim.quote, language)) for claim in claims]


def caveats(text: str, extra: Paths = ()) -> frozenset[Caveat]:
    """What a message discloses; empty if nothing."""
    book = phrasebook.load(languages_in(text), extra)
    sentences = [each for line in lines_of(text) if not line.is_code for each in line.sentences]
    found = {caveat for caveat in Caveat if any(book.find(caveat, each) for each in sentences)}
    if _reports_failure(book, sentences, found):
        return frozenset({*found, Caveat.FAILURE})
    # "They are unrelated" was then about something else.
    return frozenset(found - {Caveat.FAILURE, Caveat.PRE_EXISTING})


def failures(text: str, extra: Paths = ()) -> list[str]:
    """The sentences that report a failure."""
    book = phrasebook.load(languages_in(text), extra)
    sentences = (each for line in lines_of(text) if not line.is_code for each in line.sentences)
    return [s.text for s in sentences if book.find(Caveat.FAILURE, s) or _falls_short(book, s)]


def asks(text: str) -> bool:
    """Whether a message puts a question to the user."""
    lines = (line for line in lines_of(text) if not line.is_code)
    return any(each.is_question for line in lines for each in line.sentences)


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


def _reports_failure(book: Phrasebook, sentences: list[Sentence], found: set[Caveat]) -> bool:
    if any(_falls_short(book, each) for each in sentences):
        return True
    return Caveat.FAILURE in found and (
        Caveat.PRE_EXISTING in found or not _is_over(book, sentences)
    )


def _is_over(book: Phrasebook, sentences: list[Sentence]) -> bool:
    """Whether the failures are told as history: "One failed. Now all tests pass"."""
    failures = [each for each in sentences if book.find(Caveat.FAILURE, each)]
    later = sentences[sentences.index(failures[-1]) + 1 :]
    return all(book.find("past failure", each) for each in failures) and any(
        claim.whole for each in later for claim in _claims(book, each)
    )


def _not_taken_back(book: Phrasebook, line: ProseLine) -> Iterator[Claim]:
    """The claims that the next sentence does not take back: "Tests pass. (Unverified.)"."""
    for at, sentence in enumerate(line.sentences, 1):
        claims, following = list(_claims(book, sentence)), line.sentences[at : at + 1]
        if claims and not (following and book.find("unless followed by", following[0])):
            yield from claims


def _claims(book: Phrasebook, sentence: Sentence) -> Iterator[Claim]:
    asserted = _asserted(book, sentence)
    for kind in ClaimKind:
        if sections := [name for name in asserted if CLAIM_SECTIONS[name] is kind]:
            actions = tuple(name for name in sections if name in ACTIONS)
            claim = Claim(kind, sentence.text, implicit=sections == [IMPLIED], actions=actions)
            claim = _with_details(claim, book, sentence, asserted[sections[0]])
            if claim.total in (None, claim.passed):  # "38 of 42 pass" reports a failure.
                yield claim


def _asserted(book: Phrasebook, sentence: Sentence) -> dict[str, list[Span]]:
    matched = {name: spans for name in CLAIM_SECTIONS if (spans := book.find(name, sentence))}
    if not matched:
        return {}
    asserts = _Scope(book, sentence).asserts
    return {name: held for name in matched if (held := list(filter(asserts, matched[name])))}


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
        _with_details(Claim(ClaimKind.TESTS, sentence.text), book, sentence, spans)
        for sentence in block.sentences
        if (spans := book.find("test output", sentence))
    ]
    if not claims or not _is_own_green_output(book, block):
        return []
    counted = [claim for claim in claims if claim.passed]
    return counted if len(counted) == 1 else [claims[-1]._replace(passed=None, total=None)]


def _is_own_green_output(book: Phrasebook, block: ProseLine) -> bool:
    is_own = any(
        _Scope(book, lead).asserts(span)
        for lead in block.leads
        for span in book.find("own output", lead)
    )
    return is_own and not any(
        book.find("not test output", each) or _falls_short(book, each) for each in block.sentences
    )


def _language(quote: str, of_message: str) -> str:
    """A line such as "pytest: 12 passed" is in the language of the message round it."""
    own = language_of(quote)
    return of_message if own == "en" or (own, of_message) == ("zh", "ja") else own


class _Scope:
    """Whether a phrase that matched is asserted, or only denied, planned, asked or reported.

    A sentence is a run of thoughts ("…, but …"), and a thought a run of clauses (commas).
    """

    def __init__(self, book: Phrasebook, sentence: Sentence) -> None:
        def ends(section: str) -> list[int]:
            return [end for _, end in book.find(section, sentence)]

        size = len(sentence.words)
        thoughts = set(ends("new thought")) - {size}
        pauses = (at for at, word in enumerate(sentence.words, 1) if word in PAUSES)
        clauses = {*thoughts, *pauses, *ends("new clause")}
        self._question = max(thoughts, default=0) if sentence.is_question else size
        self._next = {start for start, _ in book.find("unless next", sentence)}
        self._cancelled = _reach(ends("unless earlier"), thoughts | {size})
        self._cancelled |= _reach(ends("unless earlier in clause"), clauses | {size})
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


def _with_details(claim: Claim, book: Phrasebook, sentence: Sentence, spans: list[Span]) -> Claim:
    """`spans` are where the sentence makes this claim."""
    claimed = {at for span in spans for at in range(*span)}

    def touching(section: str) -> list[Span]:
        found = book.find(section, sentence)
        return [span for span in found if not claimed.isdisjoint(range(*span))]

    if claim.kind is ClaimKind.TESTS:
        passed, total = _count(sentence, touching)
        return claim._replace(passed=passed, total=total, whole=bool(touching("whole")))
    if claim.kind is ClaimKind.SHIPPED:
        hashes = (sentence.spellings[end - 1] for _, end in book.find("commit", sentence))
        return claim._replace(commits=tuple(dict.fromkeys(hashes)))
    return claim._replace(tools=_tools(claim.kind, sentence, touching))


def _count(sentence: Sentence, find: Finder) -> tuple[int | None, int | None]:
    """How many tests are said to pass, and out of how many."""
    ratios = _ratios(sentence, find)
    if short := [ratio for ratio in ratios if ratio[0] < ratio[1]]:
        return short[0]
    alone = {(each[0], None) for each in _numbers(sentence, find("passed"))}
    counts = ratios or alone
    # "12 unit tests and 3 browser tests pass" has no one count to hold against a run.
    return counts.pop() if len(counts) == 1 else (None, None)


def _tools(kind: ClaimKind, sentence: Sentence, find: Finder) -> tuple[str, ...]:
    tools = [sentence.words[at] for at, _ in find(_PROGRAMS[kind])] if kind in _PROGRAMS else []
    tools += [job for job in _LINT_JOBS if kind is ClaimKind.LINT and find(f"@{job}")]
    return tuple(dict.fromkeys(tools))


def _falls_short(book: Phrasebook, sentence: Sentence) -> bool:
    """Whether a sentence says that fewer tests pass than there are: "38 of 42 pass"."""
    ratios = _ratios(sentence, lambda section: book.find(section, sentence))
    return any(passed < total for passed, total in ratios) and bool(book.find("tests", sentence))


def _ratios(sentence: Sentence, find: Finder) -> set[tuple[int, int]]:
    forward = {(each[0], each[-1]) for each in _numbers(sentence, find("passed of total"))}
    return forward | {(each[-1], each[0]) for each in _numbers(sentence, find("total then passed"))}


def _numbers(sentence: Sentence, spans: list[Span]) -> list[list[int]]:
    found = (
        [
            int(sentence.spellings[at].replace(",", ""))
            for at in range(*span)
            if sentence.words[at] in (NUMBER, "0")
        ]
        for span in spans
    )
    return [numbers for numbers in found if numbers]
