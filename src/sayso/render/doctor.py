"""What `sayso doctor` found, as data and for a terminal."""

from collections.abc import Iterator, Sequence
from enum import StrEnum
from itertools import groupby

from msgspec import Struct
from rich.console import Group, RenderableType
from rich.text import Text

from sayso.render.terminal import grid, text, verbatim
from sayso.render.text import STYLES, verdict_word
from sayso.report import SCHEMA, Verdict, worst
from sayso.translation import translate


class DoctorStatus(StrEnum):
    OK = "ok"
    WARNING = "warning"  # the checks work without it
    UNKNOWN = "unknown"
    BROKEN = "broken"


class DoctorLine(Struct, frozen=True):
    section: str  # "gate", "environment", "hooks" or "reviewers"
    name: str
    status: DoctorStatus
    summary: str
    remedy: str = ""


class Diagnosis(Struct, frozen=True, kw_only=True):
    schema: int = SCHEMA
    verdict: Verdict
    summary: str
    lines: tuple[DoctorLine, ...]


_VERDICTS = {DoctorStatus.UNKNOWN: Verdict.UNVERIFIED, DoctorStatus.BROKEN: Verdict.FAIL}
_MARKS = {
    DoctorStatus.OK: STYLES[Verdict.PASS],
    DoctorStatus.WARNING: ("!", "yellow"),
    DoctorStatus.UNKNOWN: STYLES[Verdict.UNVERIFIED],
    DoctorStatus.BROKEN: STYLES[Verdict.FAIL],
}
_TITLES = {"gate": "Checks"}
_SUMMARIES = {
    Verdict.PASS: "the checks work: they pass a harmless change, and fail a planted fault",
    Verdict.UNVERIFIED: "the checks could not be shown to work",
    Verdict.FAIL: "the checks do not work",
}


def diagnose(lines: Sequence[DoctorLine]) -> Diagnosis:
    verdicts = {line: _VERDICTS.get(line.status, Verdict.PASS) for line in lines}
    verdict = worst(verdicts.values())
    deciding = [line for line in lines if verdicts[line] is verdict]
    summary = _SUMMARIES[verdict]
    if verdict is not Verdict.PASS and all(line.section == "reviewers" for line in deciding):
        trouble = "cannot be trusted" if verdict is Verdict.FAIL else "could not be tried"
        summary = f"of the reviewers, {', '.join(line.name for line in deciding)} {trouble}"
    return Diagnosis(verdict=verdict, summary=summary, lines=tuple(lines))


def render_diagnosis(diagnosis: Diagnosis) -> RenderableType:
    headline = Text.assemble(verdict_word(diagnosis.verdict), text(f"  {diagnosis.summary}"))
    return Group(headline, *_sections(diagnosis.lines))


def _sections(lines: Sequence[DoctorLine]) -> Iterator[RenderableType]:
    for section, group in groupby(lines, lambda line: line.section):
        rows = grid(1)
        for line in group:
            mark, colour = _MARKS[line.status]
            is_a_name = section == "reviewers" and line.name != section
            name = line.name if is_a_name else translate(line.name)
            body = Text.assemble(verbatim(f"{name}: ", "bold"), text(line.summary))
            if line.remedy:
                body += text(f"\n→ {line.remedy}", "cyan")
            rows.add_row(text(f"  {mark}", colour), body)
        yield from (Text(), text(_TITLES.get(section, section.capitalize()), "dim"), rows)
