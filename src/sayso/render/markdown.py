"""A report as Markdown, for a pull request's comment or a job's summary.

GitHub and GitLab find mentions, references and addresses after they have read the escapes, so
only code is safe from them. A word that is more than letters and digits is therefore set as code.
"""

import re
from collections.abc import Iterator

from sayso.checks.coverage.summary import lines_summary
from sayso.render import gates, routes, wording
from sayso.render.accept import HowToAccept, at_a_terminal
from sayso.render.terminal import printable
from sayso.report import Finding, Report, Severity, count
from sayso.translation import translate

COMMENT_BYTES = 60_000  # GitHub refuses a comment of over 65,536 characters
SUMMARY_BYTES = 1_000_000  # and a step's summary of over 1 MiB
_LINE_CHARACTERS, _BLOCK_LINES, _LISTED = 600, 30, 10
_CLOSING = ")\"'.,;:?"
_PLAIN = re.compile(r"(?!.*gh-\d)(?:[^\W_]+(?:['’,-][^\W_]+|\.\d+)*|[…–—·→]?)", re.IGNORECASE)
_HANGUL = re.compile("([가-힣]+)")
_WORD = re.compile(r"(?<!\S)\(?`[^`]+`[가-힣]*[.,;:)]*(?!\S)|(\S+)")


def render_markdown(
    report: Report, most_bytes: int = SUMMARY_BYTES, advice: HowToAccept | None = None
) -> str:
    """What matters most comes first, so that a cut loses the least."""
    footer = "\n\n".join([*_advice(advice or at_a_terminal(report)), _footer(report)])
    blocks, room = [], most_bytes - len(footer.encode()) - 200
    for block in _blocks(report):
        room -= len(block.encode()) + 2
        if room < 0:
            cut = translate("The rest does not fit here. The JSON and HTML reports have it all.")
            blocks.append(f"*{cut}*")
            break
        blocks.append(block)
    return "\n\n".join([*blocks, footer]) + "\n"


def words(text: str) -> str:
    """Any text as one line of inert prose. It must not start a line."""
    return _WORD.sub(lambda match: _word(match[1]) if match[1] else match[0], _one_line(text))


def said(text: str) -> str:
    """sayso's own words, in the user's language."""
    return words(translate(text))


def _heading(title: str) -> str:
    return f"### {translate(title)}"


def code(text: str) -> str:
    text = _one_line(text)
    ticks = "`" * (max(map(len, re.findall("`+", text)), default=0) + 1)
    pad = " " if "`" in text else ""
    return f"{ticks}{pad}{text}{pad}{ticks}" if text else ""


def _one_line(text: str) -> str:
    # GitHub's parser gives up on a code span whose delimiter is very long.
    text = re.sub("`{9,}", "````````…", " ".join(printable(text).split()))
    return wording.cut(text, _LINE_CHARACTERS)


def _word(word: str) -> str:
    """Korean joins its particles to names, and they stay outside the code."""
    parts = _HANGUL.split(word)
    may_be_a_host = any(part.endswith(".") for part in parts[:-1])
    return _inert(word) if may_be_a_host else "".join(map(_inert, parts))


def _inert(word: str) -> str:
    start = len(word) - len(word.lstrip("(\"'"))
    inner = word[start:].rstrip(_CLOSING)
    if "(" in inner:
        inner += ")" * word.startswith(")", start + len(inner))
    if _PLAIN.fullmatch(inner):
        return word
    return word[:start] + code(inner) + word[start + len(inner) :]


def _blocks(report: Report) -> Iterator[str]:
    yield f"## sayso: {translate(report.verdict.upper())}"
    files = translate(count(report.files, "file"))
    about = f" {code(translate(report.compared))}, {files}." if report.compared else ""
    yield f"{said(wording.meaning(report))}{about}"
    if lines := lines_summary(report.lines, _LISTED):
        yield f"**{translate('Lines')}:** {said(lines)}"
    yield "\n".join(
        f"- {wording.MARKS[wording.status(report, check)]} {code(check.name)} "
        + said(wording.summary(check, report.findings))
        + translate(" (weaker evidence)") * check.weaker
        for check in report.checks
    )
    yield from _findings("Blocking", report, Severity.BLOCKING)
    yield from _gates(report)
    yield from _routes(report)
    if report.reviews:
        yield _heading("Reviewers")
        yield "\n".join(
            f"- **{translate(review.vote)}** {code(review.reviewer)} {words(f'({review.family})')} "
            + words(wording.why(review))
            for review in report.reviews
        )
    if report.cells:
        yield _heading("Tests, before and after")
        rows = (
            f"| **{translate(f'{side} code')}** "
            f"| {_cell(report, side, 'old')} | {_cell(report, side, 'new')} |"
            for side in ("old", "new")
        )
        yield "\n".join([translate("| | old tests | new tests |"), "|---|---|---|", *rows])
    if gaps := wording.gaps(report, report.findings):
        yield _heading("Not checked")
        yield from (
            f"- {code(translate(gap.what))} {words(f'({translate(gap.why)})')}" for gap in gaps
        )
    yield from _findings("Notes", report, Severity.ADVISORY)


def _gates(report: Report) -> Iterator[str]:
    if report.gates:
        yield _heading("Gates")
        yield "\n".join(
            f"- {wording.MARKS[gates.tone(gate)]} {translate(gates.state(gate))}: "
            + f"{code(gate.command)} "
            + said(f"({gates.origin(gate)})")
            for gate in report.gates
        )


def _routes(report: Report) -> Iterator[str]:
    if report.routes:
        yield _heading("Routes")
        yield "\n".join(
            f"- {wording.MARKS[routes.tone(route)]} {translate(routes.state(route))}: "
            + ", ".join(map(code, names))
            + translate(f" and {more:,} more") * bool(more)
            for route, names, more in routes.groups(report.routes, _LISTED)
        )


def _findings(title: str, report: Report, severity: Severity) -> Iterator[str]:
    findings = [finding for finding in report.findings if finding.severity is severity]
    if findings:
        yield f"{_heading(title)} ({len(findings):,})"
        yield from map(_finding, findings)


def _finding(finding: Finding) -> str:
    where = code(wording.place(finding) or finding.rule) or code(finding.id)
    message = f"{words(wording.message(finding))} {said(f'({wording.origin(finding)})')}"
    parts = [f"- {where} {message}", _quoted(finding.evidence)]
    if finding.screenshot:
        name = "/".join(finding.screenshot.split("/")[-2:])
        parts.append(translate(f"  Screenshot: {code(name)}"))
    if finding.repro:
        parts += [
            translate(f"  Its test, {code(finding.repro.path)}:"),
            _quoted(finding.repro.content),
        ]
    return "\n\n".join(filter(None, parts))


def _quoted(text: str) -> str:
    """An indented block within a list's item: unlike a fence, no content can end it."""
    lines = printable(text).strip("\n").splitlines()
    shown = [wording.cut(line, 200) for line in lines[:_BLOCK_LINES]]
    shown += ["…"] * (len(lines) > _BLOCK_LINES)
    return "\n".join(f"      {line}".rstrip() for line in shown)


def _cell(report: Report, side: str, tests: str) -> str:
    cells = wording.runs(report, side, tests)
    counts = ", ".join(f"{n:,} {kind}" for kind, n in wording.tally(cells).items())
    return translate(counts or ("no result" if cells else "not run"))


def _advice(advice: HowToAccept) -> Iterator[str]:
    if advice.sentence:
        yield said(advice.sentence)
    if advice.commands:
        yield "\n".join(f"- {code(command)}" for command in advice.commands)


def _footer(report: Report) -> str:
    models = f" Models: {said(wording.cost(wording.paid(report)))}." if report.reviews else ""
    return translate(f"Run {code(report.id)}, tier {report.tier}, {report.seconds:g} s.{models}")
