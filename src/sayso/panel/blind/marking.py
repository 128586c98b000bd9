"""What the blind tests' outcomes on the two sides mean. Pure functions."""

import re
from collections import Counter
from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass
from enum import Enum

from msgspec import Struct

from sayso.panel.repro import is_own_failure, lacked_names
from sayso.report import Repro, count
from sayso.runners.model import Case, Outcome

_AS_CODE = re.compile(
    r"`+([^`]+)`|(\w+)(?=\(|=(?!=))|(?<=\w)\.(\w+)|\b(\w*(?:[^\W_]_|[a-z][A-Z])\w+)", re.ASCII
)


class Paper(Struct, frozen=True):
    """One file of blind tests."""

    test: Repro
    asked: bool  # it tests what was asked for; otherwise, what must not move


class Mark(Enum):
    MET = "fails before and passes after"
    HELD = "passes on both sides"
    BROKE = "passed before this change, and now fails"
    UNMET = "still fails"
    DROPPED = "proves nothing"


@dataclass(frozen=True)
class Marked:
    mark: Mark
    test: Repro  # with the case that this is about
    detail: str = ""  # the failure, or why it is dropped

    @property
    def fails(self) -> bool:
        return self.mark in (Mark.BROKE, Mark.UNMET)


@dataclass(frozen=True)
class Side:
    """What became of one file on the base or the head."""

    cases: Sequence[Case] = ()
    load_error: str = ""
    problem: str = ""  # why it did not run, or not to its end


def spelt_names(requirements: Sequence[str]) -> set[str]:
    """The names that the requirements give as code. A plain word is not a name that was ordered."""
    spans = (span for text in requirements for found in _AS_CODE.findall(text) for span in found)
    return {name for span in spans for name in re.findall(r"\w+", span)}


def mark(
    paper: Paper, base: Side, head: Side, owed: Collection[str], flaw: str
) -> Iterator[Marked]:
    """`owed` are the names that were ordered, and that the change does not define."""
    before = {case.id: case.outcome for case in base.cases}
    path, content = paper.test.path, paper.test.content
    if not head.cases:
        worked = Outcome.PASSED in before.values()
        failure = head.load_error or head.problem or "the runner finds no test in it"
        if head.load_error and worked:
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
            yield Marked(Mark.DROPPED, test, "it is skipped")
        elif worked:
            yield Marked(Mark.BROKE, test, case.message)
        elif why := flaw or _why_dropped(paper, case, owed):
            yield Marked(Mark.DROPPED, test, f"{why}: {case.message}")
        else:
            yield Marked(Mark.UNMET, test, case.message)


def summary(writer: str, marked: Sequence[Marked]) -> str:
    tally = Counter(each.mark for each in marked)
    failed, passed = tally[Mark.BROKE] + tally[Mark.UNMET], tally[Mark.MET] + tally[Mark.HELD]
    said = [
        f"{failed} failed" if failed else "",
        f"{passed} passed ({tally[Mark.MET]} only with the change)" if passed else "",
        f"{tally[Mark.DROPPED]} dropped" if tally[Mark.DROPPED] else "",
    ]
    wrote = f"{writer} wrote {count(len(marked), 'test')} without seeing the change"
    return f"{wrote}: {', '.join(filter(None, said))}"


def _why_dropped(paper: Paper, case: Case, owed: Collection[str]) -> str:
    if not paper.asked:
        return "it fails without the change too"
    if _is_owed(case.message, paper.test.content, owed):
        return ""
    if case.outcome is Outcome.ERROR:
        return "its set-up fails"
    if is_own_failure(case.message, paper.test.content):
        return "it guesses at a name, or needs what the sandbox lacks"
    return ""


def _is_owed(failure: str, content: str, owed: Collection[str]) -> bool:
    # A name that is unset in the test's own file is the test's mistake, whoever ordered it.
    own = re.search(r"NameError|ReferenceError", failure)
    return not own and any(name in owed for name in lacked_names(failure, content))
