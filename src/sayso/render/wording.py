"""Phrases that the forms of a report share."""

from collections.abc import Sequence

from sayso.report import (
    BLIND,
    BLIND_TEST,
    COULD_NOT_RUN,
    PANEL,
    Cell,
    CheckResult,
    Finding,
    NotChecked,
    Proof,
    Report,
    Review,
    Usage,
    Verdict,
    Vote,
    count,
)
from sayso.translation import translate

NOTE = "note"  # the status of a check that passes with something to remark on
MARKS: dict[str, str] = {
    Verdict.PASS: "✓",
    NOTE: "•",
    Verdict.FAIL: "✗",
    Verdict.UNVERIFIED: "?",
    Verdict.NEEDS_HUMAN: "!",
}
MEANINGS = {
    Verdict.PASS: "Every check that applies ran, and none blocks this change.",
    Verdict.FAIL: "There is evidence against this change.",
    Verdict.UNVERIFIED: "There is not enough evidence either way.",
    Verdict.NEEDS_HUMAN: "A person has to decide.",
}


def meaning(report: Report) -> str:
    if decision := report.decision:
        word = "Approved" if decision.verdict is Verdict.PASS else "Rejected"
        return f"{word} by {decision.by}, where sayso said {report.overruled}: {decision.reason}"
    return MEANINGS[report.verdict]


def status(report: Report, check: CheckResult) -> str:
    """A key of `MARKS`. Only a pass with nothing against it gets the tick."""
    if check.verdict is not Verdict.PASS:
        return check.verdict
    # The blind tests' findings are the panel's to judge, and count for both.
    found = {BLIND if f.rule == BLIND_TEST else f.check for f in report.findings}
    dissent = check.name == PANEL and any(review.vote is not Vote.GO for review in report.reviews)
    return NOTE if check.qualified or check.name in found or dissent else Verdict.PASS


def summary(check: CheckResult, shown: Sequence[Finding]) -> str:
    """Without the reason that one of the findings on show gives."""
    is_given = any(f.rule == COULD_NOT_RUN and f.check == check.name for f in shown)
    return check.brief if check.brief and is_given else check.summary


def gaps(report: Report, shown: Sequence[Finding]) -> list[NotChecked]:
    """What was not checked, but for the gaps that a finding on show quotes whole."""
    quoting = [finding.message for finding in shown if finding.rule == COULD_NOT_RUN]
    return [g for g in report.not_checked if not any(g.what in m and g.why in m for m in quoting)]


def message(finding: Finding) -> str:
    """In the user's language, unless a model wrote it."""
    is_a_models = finding.reviewers and finding.rule != BLIND_TEST
    return finding.message if is_a_models else translate(finding.message)


def why(review: Review) -> str:
    """The reasons for a vote are the model's. Where it has none, sayso says why."""
    return review.why if review.vote in (Vote.GO, Vote.NO_GO) else translate(review.why)


def place(finding: Finding) -> str:
    return f"{finding.path}:{finding.line}" if finding.path and finding.line else finding.path or ""


def origin(finding: Finding, *, under_its_check: bool = False) -> str:
    """Who says so, and what became of it."""
    who = ", ".join(finding.reviewers) or ("" if under_its_check else finding.source)
    proven = finding.reviewers and finding.proof is Proof.REPRODUCED
    parts = [
        f"from {who}" if who else "",
        "with a test that fails" if proven else "",
        finding.note.partition("\n")[0],
        f"dismissed: {finding.dismissed}" if finding.dismissed else "",
    ]
    return "; ".join(filter(None, parts))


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
    parts = [count(usage.calls, "request"), count(tokens, "token") if tokens else ""]
    return ", ".join(filter(None, [*parts, dollars(usage.cost)]))


def dollars(amount: float | None) -> str:
    if not amount:
        return "cost unknown" if amount is None else "no charge"
    return f"${amount:.2f}" if amount >= 0.01 else "under $0.01"


def duration(seconds: float) -> str:
    return f"{seconds:.0f} s" if seconds < 120 else f"{seconds / 60:,.0f} min"


def cut(text: str, most: int) -> str:
    return text if len(text) <= most else f"{text[: most - 1]}…"
