"""A report for a terminal: the answer first, then the evidence."""

from collections.abc import Iterator, Sequence

from rich.console import Group, RenderableType
from rich.padding import Padding
from rich.table import Table
from rich.text import Text

from sayso.render import wording
from sayso.render.accept import HowToAccept, at_a_terminal
from sayso.render.panel import review_lines
from sayso.render.terminal import text
from sayso.report import BLIND, PANEL, CheckResult, Finding, Report, Severity, Verdict, count

_COLOURS = {"pass": "green", "fail": "red", "unverified": "yellow", "needs-human": "magenta"}
STYLES = {verdict: (mark, _COLOURS[verdict]) for verdict, mark in wording.MARKS.items()}
# What fits on a screen. `full` lifts these limits.
FINDINGS_OF_A_CHECK, EVIDENCE_LINES, GAPS = 4, 3, 3


def render(
    report: Report, *, full: bool = False, advice: HowToAccept | None = None
) -> RenderableType:
    decided = [text(wording.meaning(report))] if report.decision else []
    parts: list[RenderableType] = [headline(report), *decided, Text()]
    rows, quiet = _grid(), []
    for check in report.checks:
        findings = [finding for finding in report.findings if finding.check == check.name]
        reviews = review_lines(report, full=full) if check.name == PANEL else ()
        if check.verdict is Verdict.PASS and not findings and not _says_more(check, full):
            quiet.append(_mark(check.verdict) + text(f" {check.name}"))
        else:
            said = [_summary(check, findings), *reviews, *finding_lines(findings, full=full)]
            rows.add_row(_mark(check.verdict), text(check.name), Text("\n").join(said))
    parts.append(Padding(rows, (0, 0, 0, 2), expand=False))
    if quiet:
        parts.append(Text("  ") + Text("  ").join(quiet))
    parts += _gaps(report, full)
    if full:
        parts += _details(report)
    elif report.seconds:
        parts += [Text(), text(f"Details: sayso show {report.id}", "dim")]
    if lines := (advice or at_a_terminal(report)).lines():
        parts += [Text(), text("\n".join(lines), "dim")]
    return Group(*parts)


def headline(report: Report) -> Text:
    about = f"  {report.compared}, {count(report.files, 'file')}" if report.compared else ""
    reused = " (the result of an earlier run)" if report.reused else ""
    return Text.assemble(verdict_word(report.verdict), text(about), text(reused, "dim"))


def verdict_word(verdict: Verdict) -> Text:
    return text(verdict.upper(), f"bold {STYLES[verdict][1]}")


def finding_lines(findings: Sequence[Finding], *, full: bool) -> Iterator[Text]:
    shown = findings if full else findings[:FINDINGS_OF_A_CHECK]
    for finding in shown:
        blocks = finding.severity is Severity.BLOCKING
        said = text(finding.message) if blocks else text(f"note: {finding.message}", "dim")
        yield said + text(f"  [{finding.id}]" if blocks or full else "", "dim")
        if standing := wording.standing(finding, under_its_check=True):
            yield text(f"  {standing}", "dim")
        lines = [line for line in finding.evidence.splitlines() if line.strip()]
        if not full:
            lines = [line[:160] for line in lines[: EVIDENCE_LINES if blocks else 0]]
        place = wording.place(finding)
        if place and (finding.line or place not in finding.message):
            yield text(f"  {place}  ", "cyan") + text(lines.pop(0) if lines else "", "dim")
        yield from (text(f"  {line}", "dim") for line in lines)
        if full and finding.repro:
            test = [f"its test, {finding.repro.path}:", *finding.repro.content.splitlines()]
            yield text("  " + "\n    ".join(test), "dim")
    if len(shown) < len(findings):
        yield text(f"and {len(findings) - len(shown):,} more", "dim")


def _says_more(check: CheckResult, full: bool) -> bool:
    return bool(check.summary) and (full or check.name in ("tests", "fail-before", PANEL, BLIND))


def _summary(check: CheckResult, findings: Sequence[Finding]) -> Text:
    """Without the reason that a finding below it gives in full."""
    said = check.summary
    for finding in findings[:FINDINGS_OF_A_CHECK]:
        if finding.rule == "could-not-run":
            said = said.replace(finding.message, "Not every test could run.")
    return text(said) + text(" (weaker evidence)" if check.weaker else "", "yellow")


def _mark(verdict: Verdict) -> Text:
    return text(*STYLES[verdict])


def _grid() -> Table:
    grid = Table.grid(padding=(0, 1))
    grid.add_column(no_wrap=True)
    grid.add_column(no_wrap=True, min_width=12)
    grid.add_column(overflow="fold")
    return grid


def _gaps(report: Report, full: bool) -> Iterator[Text]:
    said = [finding.message for finding in report.findings[:FINDINGS_OF_A_CHECK]]
    unsaid = [
        gap
        for gap in report.not_checked
        if not any(f"{gap.what}, which is {gap.why}" in message for message in said)
    ]
    gaps = report.not_checked if full else unsaid[:GAPS]
    if gaps:
        yield Text()
    for gap in gaps:
        yield text(f"  Not checked: {gap.what} ({gap.why})", "dim")
    if len(gaps) < len(unsaid):
        yield text(f"  and {len(unsaid) - len(gaps):,} more", "dim")


def _details(report: Report) -> Iterator[RenderableType]:
    if report.cells:
        table = Table(box=None, padding=(0, 0, 0, 2), show_header=False)
        for _ in range(3):
            table.add_column(overflow="fold")
        for cell in report.cells:
            counts = {"passed": cell.passed, "failed": cell.failed, "skipped": cell.skipped}
            seen = [f"{number:,} {word}" for word, number in counts.items() if number]
            table.add_row(
                text(f"{cell.suite}: {cell.code} code, {cell.tests} tests"),
                text(cell.purpose, "dim"),
                text(", ".join([*seen, f"{cell.seconds} s"])),
            )
        yield from (Text(), table)
    yield Text()
    yield text(f"Tier {report.tier}: {report.tier_reason}", "dim")
    trees = f"base {(report.base or '')[:12]}, head {(report.head or '')[:12]}"
    yield text(f"Run {report.id}, {report.created[:19]}Z, {report.seconds} s; {trees}", "dim")
