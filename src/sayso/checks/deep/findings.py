"""From what never ran and what survived to a few findings. Pure functions."""

import re
from collections import Counter
from collections.abc import Iterable, Iterator, Mapping, Sequence

from sayso.checks.deep.plan import ChangedFile, Mutant
from sayso.checks.deep.results import MutantResult
from sayso.checks.lines import quote
from sayso.git import FileChange
from sayso.report import Finding, NotChecked, Proof, Verdict, advisory, blocking, count
from sayso.syntax.behaviour import Statement
from sayso.syntax.quiet import WAIVER

NAME = "deep"
MAX_OF_A_RULE = 5
_IDLE = re.compile(r"\s*($|# |//|/\*|\* )")
_SHOWN_LINES, _SHOWN_EDITS, _SHOWN_PLACES, _SHOWN_CHARS = 4, 3, 12, 50


def never_run(subject: ChangedFile, unreached: Sequence[Statement]) -> Iterator[Finding]:
    """One finding for each function, or one for a file of which nothing ran."""
    whole = len(unreached) == len(subject.statements)
    groups: dict[object, list[Statement]] = {}
    outer = None
    for statement in unreached:
        # A callback goes with the statement that holds it.
        outer = outer if outer and statement.line <= outer.end else statement
        groups.setdefault(whole or subject.statements[outer].function, []).append(statement)
    for group in groups.values():
        numbers = sorted({subject.statements[statement].line for statement in group})
        functions = {subject.statements[statement].function for statement in group}
        names = [f.name for f in functions if f and f.name and len(functions) == 1]
        what = "this changed line" if len(numbers) == 1 else f"changed lines {_spans(numbers)}"
        shown = [quote(subject.lines[number - 1]) for number in numbers[:_SHOWN_LINES]]
        message = f"No test runs {what}{''.join(f', in {name}' for name in names)}."
        yield _finding("untested-lines", subject.path, numbers[0], message, shown, shown[0])


def survivors(trials: Iterable[Mutant]) -> Iterator[Finding]:
    """One finding for each hunk or statement. A hunk's takes in the mutations of its lines."""
    ordered = sorted(trials, key=lambda trial: (trial.path, trial.line, trial.rank))
    undos = [trial for trial in ordered if trial.undo]
    groups: dict[object, list[Mutant]] = {undo: [undo] for undo in undos}
    for trial in (trial for trial in ordered if not trial.undo):
        held = (undo for undo in undos if undo.path == trial.path and trial.line in undo.old)
        groups.setdefault(next(held, (trial.path, trial.through[0])), []).append(trial)
    for first, *others in groups.values():
        shown = [*_diff(first), *(f"Also unnoticed: {_said(t)}" for t in others[:_SHOWN_EDITS])]
        subject = quote(" ".join(first.was or first.lines))
        if first.undo:
            rule, message = "unpinned-hunk", "No test fails when this hunk is undone."
        else:
            rule, message = "surviving-mutant", f"No test fails when {_said(first)}."
        yield _finding(rule, first.path, first.line, message, shown, subject)


def waivers(file: FileChange) -> Iterator[Finding]:
    """Where the check blocks, the author may not excuse a line alone."""
    before = {text.strip() for _, text in file.removed()}
    for line, text in file.added():
        if WAIVER.search(text) and text.strip() not in before:
            said = "This excuses code from the deep check. Test it, or have a person approve."
            found = advisory(
                NAME,
                "waived-lines",
                said,
                path=file.path,
                line=line,
                evidence=quote(text),
                subject=quote(text),
            )
            yield blocking(found, Verdict.NEEDS_HUMAN)


def few(findings: Iterable[Finding]) -> Iterator[Finding]:
    """The first of each rule, and one that lists the places of the others."""
    groups: dict[str, list[Finding]] = {}
    for finding in findings:
        groups.setdefault(finding.rule, []).append(finding)
    for rule, group in groups.items():
        kept = len(group) if len(group) <= MAX_OF_A_RULE + 1 else MAX_OF_A_RULE
        yield from group[:kept]
        if rest := group[kept:]:
            places = "\n".join(f"{each.path}:{each.line} {each.message}" for each in rest[:40])
            more = f"and {len(rest):,} more like it"
            yield advisory(NAME, rule, more, evidence=places, proof=Proof.REPRODUCED)


def untried(
    fates: Mapping[Mutant, MutantResult], fate: MutantResult, why: str
) -> Iterator[NotChecked]:
    lines: dict[str, list[int]] = {}
    for trial in (trial for trial in fates if fates[trial] is fate):
        lines.setdefault(trial.path, []).append(trial.line)
    if lines:
        places = [f"{path}:{_spans(sorted(set(at)))}" for path, at in lines.items()]
        yield NotChecked(
            f"{count(sum(map(len, lines.values())), 'trial')} at {listed(places)}", why
        )


def summary(unreached: int, fates: Mapping[Mutant, MutantResult]) -> str:
    tally = Counter(fates.values())
    tried = tally[MutantResult.NOTICED] + tally[MutantResult.SURVIVED]
    parts = [f"{count(unreached, 'changed statement')} never ran"] if unreached else []
    if tried:
        parts.append(
            f"tests noticed {tally[MutantResult.NOTICED]:,} of {count(tried, 'trial edit')}"
        )
    if left := tally[MutantResult.LEFT_OUT] + tally[MutantResult.UNSURE]:
        parts.append(f"{count(left, 'trial')} left out")
    return ", ".join(parts) or "nothing to try"


def listed(names: Sequence[str]) -> str:
    more = len(names) - _SHOWN_PLACES
    return "; ".join(names[:_SHOWN_PLACES]) + (f" and {more:,} more" if more > 0 else "")


def _finding(rule: str, path: str, line: int, said: str, shown: list[str], subject: str) -> Finding:
    evidence, proof = "\n".join(shown), Proof.REPRODUCED
    return advisory(
        NAME, rule, said, path=path, line=line, evidence=evidence, proof=proof, subject=subject
    )


def _said(mutant: Mutant) -> str:
    before, after = (quote(" ".join(words.split())) for words in mutant.words)
    before, after = (
        w if len(w) <= _SHOWN_CHARS else f"{w[:_SHOWN_CHARS]}…" for w in (before, after)
    )
    return f"`{before}` is removed" if after in ("pass", ";") else f"`{before}` becomes `{after}`"


def _diff(trial: Mutant) -> Iterator[str]:
    for sign, lines in (("-", trial.was), ("+", trial.lines)):
        filled = [line for line in lines if not _IDLE.match(line)]
        yield from (f"{sign} {quote(line)}" for line in filled[:_SHOWN_LINES])
        yield from [f"{sign} …"] * (len(filled) > _SHOWN_LINES)


def _spans(numbers: Sequence[int]) -> str:
    spans: list[list[int]] = []
    for number in numbers:
        if spans and spans[-1][1] == number - 1:
            spans[-1][1] = number
        else:
            spans.append([number, number])
    words = [str(first) if first == last else f"{first}-{last}" for first, last in spans]
    return ", ".join(words[:_SHOWN_PLACES] + ["…"] * (len(words) > _SHOWN_PLACES))
