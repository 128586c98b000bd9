"""What the blind tests' outcomes on the two sides mean. Pure functions."""

import re
from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass
from enum import Enum

from msgspec import Struct

from sayso.report import Repro
from sayso.runners.base import Case, Outcome
from sayso.runners.failures import clash_with_other_tests, lacked_from_the_code, lacked_names

_AS_CODE = re.compile(
    r"`+([^`]+)`|(\w+)(?=\(|=(?!=))|(?<=\w)\.(\w+)|\b(\w*(?:[^\W_]_|[a-z][A-Z])\w+)", re.ASCII
)


class BlindTestFile(Struct, frozen=True):
    """One file of blind tests."""

    test: Repro
    asked: bool  # it tests what was asked for; otherwise, what must not move


class Mark(Enum):
    MET = "fails before and passes after"
    HELD = "passes on both sides"
    BROKE = "passed before this change, and now fails"
    UNMET = "still fails"
    DROPPED = "proves nothing"
    CUT_SHORT = "ran to its end before this change, and now does not"


@dataclass(frozen=True)
class Marked:
    mark: Mark
    test: Repro  # with the case that this is about
    detail: str = ""  # the failure, or why it is dropped

    @property
    def fails(self) -> bool:
        return self.mark in (Mark.BROKE, Mark.UNMET)

    @property
    def passes(self) -> bool:
        return self.mark in (Mark.MET, Mark.HELD)


@dataclass(frozen=True)
class FileResult:
    """What became of one file on the base or the head."""

    cases: Sequence[Case] = ()
    load_error: str = ""
    problem: str = ""  # why it did not run, or not to its end


def spelt_names(requirements: Sequence[str]) -> set[str]:
    """The names that the requirements give as code. A plain word is not a name that was ordered."""
    spans = (span for text in requirements for found in _AS_CODE.findall(text) for span in found)
    return {name for span in spans for name in re.findall(r"\w+", span)}


def mark(
    paper: BlindTestFile, base: FileResult, head: FileResult, owed: Collection[str], flaw: str
) -> Iterator[Marked]:
    """`owed` are the names that were ordered, and that the change does not define."""
    before = {case.id: case.outcome for case in base.cases}
    path, content = paper.test.path, paper.test.content
    if head.problem and (head.cases or not head.load_error):
        # The test that hangs or ends the process has no outcome, nor has any after it.
        yield Marked(Mark.DROPPED if base.problem else Mark.CUT_SHORT, paper.test, head.problem)
    elif not head.cases:
        worked = Outcome.PASSED in before.values()
        failure = head.load_error or "the runner finds no test in it"
        if clash := clash_with_other_tests(failure):
            yield Marked(Mark.DROPPED, paper.test, clash)
        elif head.load_error and worked:
            yield Marked(Mark.BROKE, paper.test, failure)
        elif paper.asked and not flaw and _is_owed(head.load_error, content, owed):
            yield Marked(Mark.UNMET, paper.test, failure)
        else:
            yield Marked(Mark.DROPPED, paper.test, failure)
    for case in head.cases:
        test, worked = Repro(path, content, case.id), before.get(case.id) is Outcome.PASSED
        if case.outcome is Outcome.PASSED:
            yield Marked(Mark.HELD if worked else Mark.MET, test)
        elif not case.outcome.red:
            yield Marked(Mark.DROPPED, test, f"it is skipped: {case.message}".removesuffix(": "))
        elif clash := clash_with_other_tests(case.message):
            yield Marked(Mark.DROPPED, test, clash)
        elif worked:
            yield Marked(Mark.BROKE, test, case.message)
        elif why := flaw or _why_dropped(paper, case, owed):
            yield Marked(Mark.DROPPED, test, f"{why}: {case.message}")
        else:
            yield Marked(Mark.UNMET, test, case.message)


def without_flaky(marked: Sequence[Marked], again: Sequence[Marked]) -> Iterator[Marked]:
    """Only a pass on the second run clears a failure. A run that was cut short clears none."""
    passed = {(e.test.path, case) for e in again if e.passes for case in (e.test.case, "")}
    for each in marked:
        flaky = each.fails and (each.test.path, each.test.case) in passed
        yield Marked(Mark.DROPPED, each.test, "it is flaky") if flaky else each


def _why_dropped(paper: BlindTestFile, case: Case, owed: Collection[str]) -> str:
    if not paper.asked:
        return "it fails without the change too"
    if _is_owed(case.message, paper.test.content, owed):
        return ""
    if case.outcome is Outcome.ERROR:
        return "its set-up fails"
    if lacked_names(case.message, paper.test.content):
        return "it guesses at a name"
    return ""


def _is_owed(failure: str, content: str, owed: Collection[str]) -> bool:
    return not lacked_from_the_code(failure, content).isdisjoint(owed)
