"""A report for a terminal: the answer first, then the evidence."""

from collections.abc import Iterator, Sequence

from rich.console import Group, RenderableType
from rich.padding import Padding
from rich.table import Column, Table
from rich.text import Text

from sayso.checks.coverage.summary import lines_summary, never_run
from sayso.render import gates, routes, wording
from sayso.render.accept import HowToAccept, at_a_terminal
from sayso.render.panel import review_lines
from sayso.render.terminal import grid, text, verbatim
from sayso.report import (
    BLIND,
    PANEL,
    CheckResult,
    Finding,
    NotChecked,
    Report,
    Severity,
    Verdict,
    count,
)
from sayso.translation import translate

_COLOURS = {"pass": "green", "fail": "red", "needs-human": "magenta"}
STYLES = {status: (mark, _COLOURS.get(status, "yellow")) for status, mark in wording.MARKS.items()}
_ALWAYS_SUMMED_UP = ("tests", "fail-before", PANEL, BLIND)  # the others' passes share one line
# What fits on a screen. `full` lifts these limits.
FINDINGS_OF_A_CHECK, EVIDENCE_LINES, GAPS, ROUTES = 4, 3, 3, 4


def render(
    report: Report, *, full: bool = False, advice: HowToAccept | None = None
) -> RenderableType:
    decided = [text(wording.meaning(report))] if report.decision else []
    parts: list[RenderableType] = [headline(report), *decided, Text(), *_checks(report, full)]
    parts += _routes(report, full)
    parts += _gaps(wording.gaps(report, _shown(report.findings, full)), full)
    if full:
        parts += _details(report)
    elif report.seconds:
        parts += [Text(), text(f"Details: sayso show {report.id}", "dim")]
    if lines := (advice or at_a_terminal(report)).lines():
        parts += [Text(), text("\n".join(lines), "dim")]
    return Group(*parts)


def headline(report: Report) -> Text:
    about = f"  {report.compared}, {count(report.files, 'file')}" if report.compared else ""
    reused = text(" (the result of an earlier run)" * report.reused, "dim")
    if not (lines := lines_summary(report.lines)):
        return Text.assemble(verdict_word(report.verdict), text(about), reused)
    word = verdict_word(report.verdict)
    second = text(f"\n{' ' * word.cell_len}{about}", "dim")
    return Text.assemble(word, text(f"  {lines}"), second, reused)


def verdict_word(verdict: Verdict) -> Text:
    return text(verdict.upper(), f"bold {STYLES[verdict][1]}")


def finding_lines(findings: Sequence[Finding], *, full: bool) -> Iterator[Text]:
    shown = _shown(findings, full)
    for finding in shown:
        message = wording.message(finding)
        if finding.severity is Severity.BLOCKING:
            yield verbatim(message) + text(f"  [{finding.id}]", "dim")
        else:
            yield verbatim(f"{translate('note')}: {message}" + f"  [{finding.id}]" * full, "dim")
        if origin := wording.origin(finding, under_its_check=True):
            yield text(f"  {origin}", "dim")
        yield from _placed(finding, _evidence(finding, full))
        if finding.screenshot and (full or finding.severity is Severity.BLOCKING):
            yield text(f"  screenshot: {finding.screenshot}", "dim")
        if full and finding.repro:
            test = [
                translate(f"its test, {finding.repro.path}:"),
                *finding.repro.content.splitlines(),
            ]
            yield verbatim("  " + "\n    ".join(test), "dim")
    if len(shown) < len(findings):
        yield text(f"and {len(findings) - len(shown):,} more", "dim")


def _shown(findings: Sequence[Finding], full: bool) -> Sequence[Finding]:
    return findings if full else findings[:FINDINGS_OF_A_CHECK]


def _evidence(finding: Finding, full: bool) -> list[str]:
    lines = [line for line in finding.evidence.splitlines() if line.strip()]
    most = EVIDENCE_LINES if finding.severity is Severity.BLOCKING else 0
    return lines if full else [line[:160] for line in lines[:most]]


def _placed(finding: Finding, evidence: list[str]) -> Iterator[Text]:
    place = wording.place(finding)
    if place and (finding.line or place not in finding.message):
        yield verbatim(f"  {place}  ", "cyan") + verbatim(
            evidence.pop(0) if evidence else "", "dim"
        )
    yield from (verbatim(f"  {line}", "dim") for line in evidence)


def _checks(report: Report, full: bool) -> Iterator[RenderableType]:
    rows, quiet = grid(1, 12), []
    for check in report.checks:
        findings = [finding for finding in report.findings if finding.check == check.name]
        mark = text(*STYLES[wording.status(report, check)])
        if not (findings or _has_a_row(check, full)):
            quiet.append(mark + verbatim(f" {check.name}"))
            continue
        summary = text(wording.summary(check, _shown(findings, full)))
        lines = [
            summary + text(" (weaker evidence)" * check.weaker, "yellow"),
            *(review_lines(report, full=full) if check.name == PANEL else ()),
            *finding_lines(findings, full=full),
        ]
        rows.add_row(mark, verbatim(check.name), Text("\n").join(lines))
    yield Padding(rows, (0, 0, 0, 2), expand=False)
    if quiet:
        yield Text("  ") + Text("  ").join(quiet)


def _has_a_row(check: CheckResult, full: bool) -> bool:
    is_wanted = full or check.name in _ALWAYS_SUMMED_UP
    return check.verdict is not Verdict.PASS or bool(check.summary and is_wanted)


def _routes(report: Report, full: bool) -> Iterator[RenderableType]:
    """A line for each state; with `full`, for each route."""
    rows = grid(1, 12)
    if full:
        for route in routes.ordered(report.routes):
            detail = text(f"  {wording.cut(route.detail, 200)}".rstrip(), "dim")
            about = verbatim(routes.name(route, report.routes)) + detail
            rows.add_row(text(*STYLES[routes.tone(route)]), text(routes.state(route)), about)
    else:
        for route, names, more in routes.groups(report.routes, ROUTES):
            listed = ", ".join(names) + f" and {more:,} more" * bool(more)
            rows.add_row(text(*STYLES[routes.tone(route)]), text(routes.state(route)), text(listed))
    if report.routes:
        yield from (Text(), Padding(rows, (0, 0, 0, 2), expand=False))


def _gates(report: Report) -> Iterator[RenderableType]:
    rows = grid(1, 12)
    for gate in report.gates:
        about = verbatim(wording.cut(gate.command, 200)) + text(f"  {gates.origin(gate)}", "dim")
        rows.add_row(text(*STYLES[gates.tone(gate)]), text(gates.state(gate)), about)
    if report.gates:
        yield from (Text(), Padding(rows, (0, 0, 0, 2), expand=False))


def _lines(report: Report) -> Iterator[Text]:
    idle = [f"Never run: {place}" for place in never_run(report.lines, 20)]
    unknown = [f"Not measured: {f.path} ({f.not_measured})" for f in report.lines if f.not_measured]
    if idle or unknown:
        yield from (Text(), *(text(f"  {line}", "dim") for line in (*idle, *unknown)))


def _gaps(gaps: Sequence[NotChecked], full: bool) -> Iterator[Text]:
    shown = gaps if full else gaps[:GAPS]
    if shown:
        yield Text()
    for gap in shown:
        what, why = translate(gap.what), translate(gap.why)
        yield verbatim(f"  {translate('Not checked')}: {what} ({why})", "dim")
    if len(shown) < len(gaps):
        yield text(f"  and {len(gaps) - len(shown):,} more", "dim")


def _details(report: Report) -> Iterator[RenderableType]:
    yield from _gates(report)
    yield from _lines(report)
    if report.cells:
        columns = (Column(overflow="fold") for _ in range(3))
        table = Table(*columns, box=None, padding=(0, 0, 0, 2), show_header=False)
        for cell in report.cells:
            counts = {"passed": cell.passed, "failed": cell.failed, "skipped": cell.skipped}
            outcomes = [f"{number:,} {word}" for word, number in counts.items() if number]
            table.add_row(
                text(f"{cell.suite}: {cell.code} code, {cell.tests} tests"),
                text(cell.purpose, "dim"),
                text(", ".join([*outcomes, f"{cell.seconds} s"])),
            )
        yield from (Text(), table)
    yield Text()
    yield text(f"Tier {report.tier}: {report.tier_reason}", "dim")
    trees = f"base {(report.base or '')[:12]}, head {(report.head or '')[:12]}"
    yield text(f"Run {report.id}, {report.created[:19]}Z, {report.seconds} s; {trees}", "dim")
