"""What the blind tests' outcomes on both sides mean, and how that is reported. Pure functions."""

import re
from collections import Counter
from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass
from enum import Enum

from msgspec import Struct

from sayso.report import (
    BLIND,
    BLIND_TEST,
    Finding,
    NotChecked,
    Proof,
    Repro,
    Result,
    Severity,
    Verdict,
    count,
    result,
)
from sayso.runners.base import Case, Outcome
from sayso.runners.failures import clash_with_other_tests, lacked_from_the_code, lacked_names

MAX_FINDINGS = 5
_AS_CODE = re.compile(
    r"`+([^`]+)`|(\w+)(?=\(|=(?!=))|(?<=\w)\.(\w+)|\b(\w*(?:[^\W_]_|[a-z][A-Z])\w+)", re.ASCII
)


class BlindTestFile(Struct, frozen=True):
    """One file of blind tests."""

    test: Repro
    asked: bool  # it tests what was asked for; otherwise, what must not move


class BlindOutcome(Enum):
    MET = "fails before and passes after"
    HELD = "passes on both sides"
    BROKE = "passed before this change, and now fails"
    UNMET = "still fails"
    DROPPED = "proves nothing"
    CUT_SHORT = "ran to its end before this change, and now does not"


@dataclass(frozen=True)
class Classified:
    outcome: BlindOutcome
    test: Repro  # with the case that this is about
    detail: str = ""  # the failure, or why it is dropped

    @property
    def fails(self) -> bool:
        return self.outcome in (BlindOutcome.BROKE, BlindOutcome.UNMET)

    @property
    def passes(self) -> bool:
        return self.outcome in (BlindOutcome.MET, BlindOutcome.HELD)


@dataclass(frozen=True)
class FileResult:
    """What became of one file on the base or the head."""

    cases: Sequence[Case] = ()
    load_error: str = ""
    problem: str = ""  # why it did not run, or not to its end


def required_names(requirements: Sequence[str]) -> set[str]:
    """The names that the requirements give as code. A plain word is not such a name."""
    spans = (span for text in requirements for found in _AS_CODE.findall(text) for span in found)
    return {name for span in spans for name in re.findall(r"\w+", span)}


def outcomes(
    file: BlindTestFile, base: FileResult, head: FileResult, missing: Collection[str], flaw: str
) -> Iterator[Classified]:
    """`missing` are the names that the requirements give, and that the change does not define."""
    worked = {case.id for case in base.cases if case.outcome is Outcome.PASSED}
    if head.problem and (head.cases or not head.load_error):
        # The test that hangs or ends the process has no outcome, nor has any after it.
        outcome = BlindOutcome.DROPPED if base.problem else BlindOutcome.CUT_SHORT
        yield Classified(outcome, file.test, head.problem)
    elif not head.cases:
        yield _unloaded(file, head.load_error, bool(worked), () if flaw else missing)
    for case in head.cases:
        yield _case(file, case, case.id in worked, flaw or _why_dropped(file, case, missing))


def _unloaded(
    file: BlindTestFile, error: str, worked: bool, missing: Collection[str]
) -> Classified:
    if not error:
        return Classified(BlindOutcome.DROPPED, file.test, "the runner finds no test in it")
    if clash := clash_with_other_tests(error):
        return Classified(BlindOutcome.DROPPED, file.test, clash)
    if worked:
        return Classified(BlindOutcome.BROKE, file.test, error)
    unmet = file.asked and not lacked_from_the_code(error, file.test.content).isdisjoint(missing)
    return Classified(BlindOutcome.UNMET if unmet else BlindOutcome.DROPPED, file.test, error)


def _case(file: BlindTestFile, case: Case, worked: bool, flaw: str) -> Classified:
    test, message = Repro(file.test.path, file.test.content, case.id), case.message
    if case.outcome is Outcome.PASSED:
        return Classified(BlindOutcome.HELD if worked else BlindOutcome.MET, test)
    if not case.outcome.red:
        return Classified(BlindOutcome.DROPPED, test, f"it is skipped: {message}".rstrip(": "))
    if clash := clash_with_other_tests(message):
        return Classified(BlindOutcome.DROPPED, test, clash)
    if flaw and not worked:
        return Classified(BlindOutcome.DROPPED, test, f"{flaw}: {message}")
    return Classified(BlindOutcome.BROKE if worked else BlindOutcome.UNMET, test, message)


def without_flaky(
    results: Sequence[Classified], again: Sequence[Classified]
) -> Iterator[Classified]:
    """Only a pass on the second run clears a failure. A run that was cut short clears none."""
    passed = {(e.test.path, case) for e in again if e.passes for case in (e.test.case, "")}
    for each in results:
        flaky = each.fails and (each.test.path, each.test.case) in passed
        yield Classified(BlindOutcome.DROPPED, each.test, "it is flaky") if flaky else each


def _why_dropped(file: BlindTestFile, case: Case, missing: Collection[str]) -> str:
    if not file.asked:
        return "it fails without the change too"
    if not lacked_from_the_code(case.message, file.test.content).isdisjoint(missing):
        return ""
    if case.outcome is Outcome.ERROR:
        return "its set-up fails"
    return "it guesses at a name" if lacked_names(case.message, file.test.content) else ""


def to_result(
    writer: str, results: Sequence[Classified], dismissed: Collection[str], *, late: bool
) -> Result:
    """`dismissed` are the ids of findings, and `late` says that the time has run out."""
    gaps = [
        NotChecked(f"{writer}'s blind test {_title(e.test)}", e.detail.strip().partition("\n")[0])
        for e in results
        if not (e.fails or e.passes)
    ]
    found = _findings(writer, results, dismissed)
    summary, floor = _summary(writer, results), Verdict.PASS
    doubts = [
        f"{e.test.path} {e.outcome.value}: {e.detail}"
        for e in results
        if e.outcome is BlindOutcome.CUT_SHORT
    ]
    doubts += ["The time ran out."] if late and gaps else []
    if doubts and all(finding.id in dismissed for finding in found):
        summary, floor = f"{summary}. {doubts[0]}", Verdict.UNVERIFIED
    elif len(gaps) == len(results):
        return Result(not_checked=tuple(gaps))
    return result(BLIND, summary, found[:MAX_FINDINGS], gaps, floor=floor)


def _findings(
    writer: str, results: Sequence[Classified], dismissed: Collection[str]
) -> list[Finding]:
    # A regression first: the base vouches for its test.
    failing = sorted(results, key=lambda each: each.outcome is not BlindOutcome.BROKE)
    # What a person has set aside must not crowd out the rest.
    return sorted(
        (_finding(writer, e) for e in failing if e.fails), key=lambda f: f.id in dismissed
    )


def _summary(writer: str, results: Sequence[Classified]) -> str:
    tally = Counter(each.outcome for each in results)
    met = tally[BlindOutcome.MET]
    counts = {
        "failed": sum(each.fails for each in results),
        f"passed ({met} only with the change)": met + tally[BlindOutcome.HELD],
        "dropped": tally[BlindOutcome.DROPPED],
        "cut short": tally[BlindOutcome.CUT_SHORT],
    }
    listed = ", ".join(f"{n} {what}" for what, n in counts.items() if n)
    return f"{writer} wrote {count(len(results), 'test')} without seeing the change: {listed}"


def _title(test: Repro) -> str:
    return test.case.rpartition("::")[2] or test.path


def _finding(writer: str, each: Classified) -> Finding:
    return Finding(
        source=writer,
        reviewers=(writer,),
        rule=BLIND_TEST,
        severity=Severity.BLOCKING,
        message=f"{_title(each.test)}, written from the requirements alone, {each.outcome.value}",
        subject=each.test.case or each.test.path,
        evidence=each.detail,
        proof=Proof.REPRODUCED,
        repro=each.test,
    )
