"""The details of a claim: counts, commits, tools and commands."""

from collections.abc import Callable

from sayso.guard.claims.matching import Phrasebook, Span
from sayso.guard.claims.model import Claim, ClaimKind
from sayso.guard.claims.words import NUMBER, Sentence

Finder = Callable[[str], list[Span]]  # where a section's phrases match
_PROGRAMS = {ClaimKind.LINT: "@linter", ClaimKind.BUILD: "@builder"}
_LINT_JOBS = ("typecheck", "format")


def with_details(claim: Claim, book: Phrasebook, sentence: Sentence, spans: list[Span]) -> Claim:
    """`spans` are where the sentence makes this claim."""
    claimed = {at for span in spans for at in range(*span)}

    def touching(section: str) -> list[Span]:
        found = book.find(section, sentence)
        return [span for span in found if not claimed.isdisjoint(range(*span))]

    if claim.kind is ClaimKind.DONE:
        return claim._replace(fixed=bool(touching("fixed")))
    if claim.kind is not ClaimKind.SHIPPED:
        # In `npm run ci`, the word is a script's name.
        ci = any(start not in sentence.literals for start, _ in touching("ci"))
        claim = claim._replace(ci=ci, commands=_commands(claim.kind, sentence, claimed))
    if claim.kind is ClaimKind.TESTS:
        passed, total = _count(sentence, touching)
        return claim._replace(passed=passed, total=total, whole=bool(touching("whole")))
    if claim.kind is ClaimKind.SHIPPED:
        hashes = (sentence.spellings[end - 1] for _, end in book.find("commit", sentence))
        return claim._replace(commits=tuple(dict.fromkeys(hashes)))
    return claim._replace(tools=_tools(claim.kind, sentence, touching))


def kinds_of_command(code: str) -> list[ClaimKind]:
    """What it shows when this passes, the likeliest first. Empty, unless it is a command."""
    from sayso.programs.classify import purposes_of

    parts = [part.split() for part in code.split("&&")]
    kinds = [each.kind for words in parts for each in purposes_of(words)]
    if ClaimKind.VERIFIED in kinds and not _looks_like_command(code):
        return []
    return [kind for kind in kinds if kind is not ClaimKind.SHIPPED]


def _looks_like_command(code: str) -> bool:
    program, _, arguments = code.partition(" ")
    if program.startswith("./") or program.endswith(".sh"):
        return True
    is_name = program.islower() and set(program).isdisjoint("(:,=<[{")
    return is_name and bool(arguments) and arguments[0] not in "=<>!+*({"


def _commands(kind: ClaimKind, sentence: Sentence, claimed: set[int]) -> tuple[str, ...]:
    named = (code for at, code in sentence.literals.items() if at in claimed)
    return tuple(code for code in dict.fromkeys(named) if kind in kinds_of_command(code))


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


def falls_short(book: Phrasebook, sentence: Sentence) -> bool:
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
