"""Phrases that the forms of a report share."""

from sayso.report import Cell, Finding, Proof, Report, Usage, Verdict, count

MARKS = {Verdict.PASS: "✓", Verdict.FAIL: "✗", Verdict.UNVERIFIED: "?", Verdict.NEEDS_HUMAN: "!"}
MEANINGS = {
    Verdict.PASS: "Every check that applies ran and held.",
    Verdict.FAIL: "There is evidence against this change.",
    Verdict.UNVERIFIED: "There is not enough evidence either way.",
    Verdict.NEEDS_HUMAN: "A person has to decide.",
}


def meaning(report: Report) -> str:
    if decision := report.decision:
        word = "Approved" if decision.verdict is Verdict.PASS else "Rejected"
        return f"{word} by {decision.by}, where sayso said {report.overruled}: {decision.reason}"
    return MEANINGS[report.verdict]


def place(finding: Finding) -> str:
    return f"{finding.path}:{finding.line}" if finding.path and finding.line else finding.path or ""


def standing(finding: Finding, *, under_its_check: bool = False) -> str:
    """Who says so, and what became of it."""
    who = ", ".join(finding.reviewers) or ("" if under_its_check else finding.source)
    proven = finding.reviewers and finding.proof is Proof.REPRODUCED
    said = [
        f"from {who}" if who else "",
        "with a test that fails" if proven else "",
        finding.note.partition("\n")[0],
        f"dismissed: {finding.dismissed}" if finding.dismissed else "",
    ]
    return "; ".join(filter(None, said))


def runs(report: Report, code: str, tests: str) -> list[Cell]:
    return [cell for cell in report.cells if (cell.code, cell.tests) == (code, tests)]


def tally(cells: list[Cell]) -> dict[str, int]:
    """One cell's tests by outcome. A suite's later runs repeat its first, and do not count."""
    first = {cell.suite: cell for cell in reversed(cells)}.values()
    kinds = ("failed", "passed", "skipped")
    return {kind: n for kind in kinds if (n := sum(getattr(cell, kind) for cell in first))}


def paid(report: Report) -> Usage:
    return sum(report.charges, Usage())


def cost(usage: Usage) -> str:
    if not usage.calls:
        return "nothing sent"
    tokens = usage.input_tokens + usage.output_tokens
    said = [count(usage.calls, "request"), count(tokens, "token") if tokens else ""]
    return ", ".join(filter(None, [*said, dollars(usage.cost)]))


def dollars(amount: float | None) -> str:
    if not amount:
        return "cost unknown" if amount is None else "no charge"
    return f"${amount:.2f}" if amount >= 0.01 else "under $0.01"


def duration(seconds: float) -> str:
    return f"{seconds:.0f} s" if seconds < 120 else f"{seconds / 60:,.0f} min"


def cut(text: str, most: int) -> str:
    return text if len(text) <= most else f"{text[: most - 1]}…"
