"""From the marked tests to their part of the report. Pure functions."""

from collections import Counter
from collections.abc import Collection, Sequence

from sayso.panel.blind.classify import Mark, Marked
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

MAX_FINDINGS = 5


def conclude(
    writer: str, marked: Sequence[Marked], dismissed: Collection[str], *, late: bool
) -> Result:
    """`dismissed` are the ids of findings, and `late` says that the time has run out."""
    gaps = [
        NotChecked(f"{writer}'s blind test {_title(e.test)}", e.detail.strip().partition("\n")[0])
        for e in marked
        if not (e.fails or e.passes)
    ]
    # A regression first: the base vouches for its test.
    failing = sorted((e for e in marked if e.fails), key=lambda e: e.mark is not Mark.BROKE)
    # What a person has set aside must not crowd out the rest.
    found = sorted((_finding(writer, e) for e in failing), key=lambda f: f.id in dismissed)
    said, floor = _summary(writer, marked), Verdict.PASS
    doubts = [
        f"{e.test.path} {e.mark.value}: {e.detail}" for e in marked if e.mark is Mark.CUT_SHORT
    ]
    doubts += ["The time ran out."] if late and gaps else []
    if doubts and all(finding.id in dismissed for finding in found):
        said, floor = f"{said}. {doubts[0]}", Verdict.UNVERIFIED
    elif len(gaps) == len(marked):
        return Result(not_checked=tuple(gaps))
    return result(BLIND, said, found[:MAX_FINDINGS], gaps, floor=floor)


def _summary(writer: str, marked: Sequence[Marked]) -> str:
    tally = Counter(each.mark for each in marked)
    failed, passed = tally[Mark.BROKE] + tally[Mark.UNMET], tally[Mark.MET] + tally[Mark.HELD]
    said = [
        f"{failed} failed" if failed else "",
        f"{passed} passed ({tally[Mark.MET]} only with the change)" if passed else "",
        f"{tally[Mark.DROPPED]} dropped" if tally[Mark.DROPPED] else "",
        f"{tally[Mark.CUT_SHORT]} cut short" if tally[Mark.CUT_SHORT] else "",
    ]
    wrote = f"{writer} wrote {count(len(marked), 'test')} without seeing the change"
    return f"{wrote}: {', '.join(filter(None, said))}"


def _title(test: Repro) -> str:
    return test.case.rpartition("::")[2] or test.path


def _finding(writer: str, marked: Marked) -> Finding:
    return Finding(
        source=writer,
        reviewers=(writer,),
        rule=BLIND_TEST,
        severity=Severity.BLOCKING,
        message=f"{_title(marked.test)}, written from the requirements alone, {marked.mark.value}",
        subject=marked.test.case or marked.test.path,
        evidence=marked.detail,
        proof=Proof.REPRODUCED,
        repro=marked.test,
    )
