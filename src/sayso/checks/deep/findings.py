"""From what never ran and what survived to a few findings. Pure functions."""

import re
from collections import Counter
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from itertools import chain

from sayso.checks.coverage.summary import line_spans
from sayso.checks.deep.coverage import ChangeCoverage
from sayso.checks.deep.plan import ChangedFile, Mutant
from sayso.checks.lines import quote
from sayso.report import (
    Finding,
    NotChecked,
    Proof,
    Result,
    Verdict,
    advisory,
    blocking,
    count,
    result,
)
from sayso.runners.coverage import MutantResult
from sayso.syntax.behaviour import LANGUAGES, Piece, Statement
from sayso.syntax.parse import language_of

NAME = "deep"
MAX_OF_A_RULE = 5
_IDLE = re.compile(r"\s*($|# |//|/\*|\* )")
_SHOWN_LINES, _SHOWN_EDITS, _SHOWN_PLACES, _SHOWN_CHARS = 4, 3, 12, 50


@dataclass
class DeepFindings:
    summary: str
    findings: list[Finding]
    gaps: list[NotChecked]


def gather(
    files: Collection[ChangedFile],
    coverage: ChangeCoverage,
    results: Mapping[Mutant, MutantResult],
    budget: float,
) -> DeepFindings:
    never = [coverage.never_run(file) for file in files]
    found = [
        *chain.from_iterable(map(never_run, files, never)),
        *survivors(mutant for mutant in results if results[mutant] is MutantResult.SURVIVED),
    ]
    spent = f"The budget of {budget:.3g} s ran out. Raise checks.deep_budget in sayso.toml."
    unsteady = "No test that runs the line passes steadily. Fix the failing or flaky tests."
    gaps = [
        *untried(results, MutantResult.LEFT_OUT, spent),
        *untried(results, MutantResult.UNSURE, unsteady),
        *unwatched(files, coverage.coverage.files),
    ]
    return DeepFindings(summary(sum(map(len, never)), results), list(few(found)), gaps)


def conclude(found: DeepFindings, files: Collection[ChangedFile], *, blocks: bool) -> Result:
    shown, gaps, floor = found.findings, list(found.gaps), Verdict.PASS
    if blocks:
        shown = [*map(blocking, shown), *chain.from_iterable(map(_waivers, files))]
        floor = Verdict.UNVERIFIED if gaps else Verdict.PASS
    # Other languages get all that is promised for them, so this gap leaves the verdict alone.
    if others := [file.path for file in files if language_of(file.path) not in LANGUAGES]:
        why = "Only Python, JavaScript and TypeScript get more than their hunks undone."
        gaps.append(NotChecked(f"single lines of {listed(others)}", why))
    return result(NAME, found.summary, shown, gaps, floor=floor)


def never_run(file: ChangedFile, statements: Sequence[Statement]) -> Iterator[Finding]:
    """One finding for each function, or one for a file of which nothing ran."""
    whole = len(statements) == len(file.statements)
    groups: dict[object, list[Piece]] = {}
    outer = None
    for statement in statements:
        # A callback goes with the statement that holds it.
        outer = outer if outer and statement.line <= outer.end else statement
        group = groups.setdefault(whole or file.statements[outer].function, [])
        group.append(file.statements[statement])
    return (_untested_lines(file, pieces) for pieces in groups.values())


def _untested_lines(file: ChangedFile, pieces: list[Piece]) -> Finding:
    numbers = sorted({piece.line for piece in pieces})
    function, *others = {piece.function for piece in pieces}
    where = f", in {function.name}" if not others and function and function.name else ""
    what = "this changed line" if len(numbers) == 1 else f"changed lines {_spans(numbers)}"
    shown = [quote(file.lines[number - 1]) for number in numbers[:_SHOWN_LINES]]
    message = f"No test runs {what}{where}."
    return _finding("untested-lines", file.path, numbers[0], message, shown, shown[0])


def survivors(mutants: Iterable[Mutant]) -> Iterator[Finding]:
    """One finding for each hunk or statement. A hunk's takes in the mutations of its lines."""
    ordered = sorted(mutants, key=lambda m: (not m.undo, m.path, m.line, m.rank))
    groups: dict[object, list[Mutant]] = {}
    undone: dict[tuple[str, int], Mutant] = {}
    for mutant in ordered:
        if mutant.undo:
            groups[mutant] = [mutant]
            undone |= {(mutant.path, line): mutant for line in mutant.old}
        else:
            key = undone.get((mutant.path, mutant.line), (mutant.path, mutant.through[0]))
            groups.setdefault(key, []).append(mutant)
    for first, *others in groups.values():
        shown = [*_diff(first), *(f"Also survives: {_describe(m)}" for m in others[:_SHOWN_EDITS])]
        subject = quote(" ".join(first.was or first.lines))
        if first.undo:
            rule, message = "unpinned-hunk", "No test fails when this hunk is undone."
        else:
            rule, message = "surviving-mutant", f"No test fails when {_describe(first)}."
        yield _finding(rule, first.path, first.line, message, shown, subject)


def _waivers(file: ChangedFile) -> Iterator[Finding]:
    """Where the check blocks, the author may not excuse a line alone."""
    message = "This excuses code from the deep check. Test it, or have a person approve."
    for line in file.waived:
        code, rule = quote(file.lines[line - 1]), "waived-lines"
        found = advisory(
            NAME, rule, message, path=file.path, line=line, evidence=code, subject=code
        )
        yield blocking(found, Verdict.NEEDS_HUMAN)


def few(findings: Iterable[Finding]) -> Iterator[Finding]:
    """The first of each rule, and one that lists the places of the others."""
    groups: dict[str, list[Finding]] = {}
    for finding in findings:
        groups.setdefault(finding.rule, []).append(finding)
    for rule, group in groups.items():
        shown = len(group) if len(group) <= MAX_OF_A_RULE + 1 else MAX_OF_A_RULE
        yield from group[:shown]
        if rest := group[shown:]:
            places = "\n".join(f"{each.path}:{each.line} {each.message}" for each in rest[:40])
            more = f"and {len(rest):,} more like it"
            yield advisory(NAME, rule, more, evidence=places, proof=Proof.REPRODUCED)


def untried(
    results: Mapping[Mutant, MutantResult], wanted: MutantResult, why: str
) -> Iterator[NotChecked]:
    lines: dict[str, list[int]] = {}
    for mutant in (mutant for mutant in results if results[mutant] is wanted):
        lines.setdefault(mutant.path, []).append(mutant.line)
    if lines:
        places = [f"{path}:{_spans(sorted(set(at)))}" for path, at in lines.items()]
        yield NotChecked(
            f"{count(sum(map(len, lines.values())), 'mutant')} at {listed(places)}", why
        )


def summary(never_ran: int, results: Mapping[Mutant, MutantResult]) -> str:
    tally = Counter(results.values())
    killed = tally[MutantResult.KILLED]
    parts = [f"{count(never_ran, 'changed statement')} never ran"] if never_ran else []
    if tried := killed + tally[MutantResult.SURVIVED]:
        parts.append(f"tests caught {killed:,} of {count(tried, 'mutant')}")
    if left := tally[MutantResult.LEFT_OUT] + tally[MutantResult.UNSURE]:
        parts.append(f"{count(left, 'mutant')} left out")
    return ", ".join(parts) or "nothing to try"


def listed(names: Sequence[str]) -> str:
    more = len(names) - _SHOWN_PLACES
    return "; ".join(names[:_SHOWN_PLACES]) + (f" and {more:,} more" if more > 0 else "")


def _finding(
    rule: str, path: str, line: int, message: str, shown: list[str], subject: str
) -> Finding:
    evidence, proof = "\n".join(shown), Proof.REPRODUCED
    return advisory(
        NAME, rule, message, path=path, line=line, evidence=evidence, proof=proof, subject=subject
    )


def _describe(mutant: Mutant) -> str:
    before, after = (quote(" ".join(words.split())) for words in mutant.words)
    before, after = (
        w if len(w) <= _SHOWN_CHARS else f"{w[:_SHOWN_CHARS]}…" for w in (before, after)
    )
    return f"`{before}` is removed" if after in ("pass", ";") else f"`{before}` becomes `{after}`"


def _diff(mutant: Mutant) -> Iterator[str]:
    for sign, lines in (("-", mutant.was), ("+", mutant.lines)):
        filled = [line for line in lines if not _IDLE.match(line)]
        yield from (f"{sign} {quote(line)}" for line in filled[:_SHOWN_LINES])
        yield from [f"{sign} …"] * (len(filled) > _SHOWN_LINES)


def _spans(numbers: Sequence[int]) -> str:
    return line_spans(numbers, _SHOWN_PLACES, ", ")


def unwatched(files: Iterable[ChangedFile], watched: Collection[str]) -> Iterator[NotChecked]:
    """The files that should have had their single lines checked, and did not."""
    able = [file for file in files if language_of(file.path) in LANGUAGES]
    if unparsed := [file.path for file in able if file.language is None]:
        why = "It is too large, or has syntax that sayso cannot parse."
        yield NotChecked(f"single lines of {listed(unparsed)}", why)
    if unseen := [file.path for file in able if file.statements and file.path not in watched]:
        why = "The tests load it in a way that sayso cannot watch, such as a script."
        yield NotChecked(f"which lines of {listed(unseen)} run", why)
