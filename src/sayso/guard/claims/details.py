"""The counts, tools and commits that a claim names."""

from __future__ import annotations

from sayso.guard.claims.model import Claim, ClaimKind
from sayso.guard.claims.words import NUMBER

TYPE_CHECKING = False
if TYPE_CHECKING:
    from sayso.guard.claims.matching import Phrasebook, Span
    from sayso.guard.claims.words import Sentence

_PROGRAMS = {ClaimKind.LINT: "@linter", ClaimKind.BUILD: "@builder"}
_LINT_JOBS = ("typecheck", "format")


def with_details(claim: Claim, book: Phrasebook, sentence: Sentence, spans: list[Span]) -> Claim:
    """`spans` are where the sentence makes this claim."""
    claimed = {at for span in spans for at in range(*span)}

    def touching(section: str) -> list[Span]:
        found = book.find(section, sentence)
        return [span for span in found if not claimed.isdisjoint(range(*span))]

    if claim.kind is ClaimKind.TESTS:
        ratios = _ratios(sentence, touching("passed of total"), touching("total then passed"))
        short = {ratio for ratio in ratios if ratio[0] < ratio[1]}
        counts: list[tuple[int, int | None]] = [*(short or ratios)] or [
            *{(each[0], None) for each in _numbers(sentence, touching("passed"))}
        ]
        # "12 unit tests and 3 browser tests pass" has no one count to hold against a run.
        passed, total = counts[0] if short or len(counts) == 1 else (None, None)
        return claim._replace(passed=passed, total=total, whole=bool(touching("whole")))
    if claim.kind is ClaimKind.SHIPPED:
        hashes = (sentence.spellings[end - 1] for _, end in book.find("commit", sentence))
        return claim._replace(commits=tuple(dict.fromkeys(hashes)))
    if claim.kind in _PROGRAMS:
        tools = [sentence.words[at] for at, _ in touching(_PROGRAMS[claim.kind])]
        tools += [job for job in _LINT_JOBS if claim.kind is ClaimKind.LINT and touching(f"@{job}")]
        return claim._replace(tools=tuple(dict.fromkeys(tools)))
    return claim


def falls_short(book: Phrasebook, sentence: Sentence) -> bool:
    """Whether a sentence says that fewer tests pass than there are: "38 of 42 pass"."""
    sections = ("passed of total", "total then passed")
    ratios = _ratios(sentence, *(book.find(section, sentence) for section in sections))
    return any(passed < total for passed, total in ratios) and bool(book.find("tests", sentence))


def _ratios(sentence: Sentence, forward: list[Span], backward: list[Span]) -> set[tuple[int, int]]:
    return {(each[0], each[-1]) for each in _numbers(sentence, forward)} | {
        (each[-1], each[0]) for each in _numbers(sentence, backward)
    }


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
