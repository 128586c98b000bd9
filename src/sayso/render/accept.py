"""How a person accepts a refusal that is wrong. Agents read these words too."""

from dataclasses import dataclass

from sayso.report import Report, Severity, Verdict

_OPENINGS = {
    Verdict.FAIL: "If this is a false alarm, a person can accept it",
    Verdict.UNVERIFIED: "A person can accept the change without that evidence",
    Verdict.NEEDS_HUMAN: "A person decides",
}
# These judge a line, which the next edit leaves as it is. A failed test is news each time.
_BY_LINE = ("secrets", "apis", "rules")


@dataclass(frozen=True)
class HowToAccept:
    """sayso's own words, with nothing in them that a change or a model wrote."""

    sentence: str = ""  # empty where there is nothing to accept
    commands: tuple[str, ...] = ()

    def lines(self) -> list[str]:
        return [self.sentence, *(f"  {each}" for each in self.commands)] if self.sentence else []


def opening(report: Report) -> str:
    """Empty for a pass, for a person's own word, and for a run that is tied to no trees."""
    return _OPENINGS.get(report.verdict, "") if report.binding and not report.decision else ""


def at_a_terminal(report: Report) -> HowToAccept:
    """For a report in the record. The commands refuse to run in an agent's shell."""
    if not (start := opening(report)):
        return HowToAccept()
    verbs = ["approve", "reject"] if report.verdict is Verdict.NEEDS_HUMAN else ["approve"]
    commands = [f'sayso {verb} {report.id} --reason "…"' for verb in verbs]
    blocking = (finding for finding in report.findings if finding.severity is Severity.BLOCKING)
    if lasting := next((f for f in blocking if f.reviewers or f.source in _BY_LINE), None):
        commands.append(f'sayso dismiss {lasting.id} --reason "…"')
    dismiss = " (dismiss sets one finding aside in later runs too)" if lasting else ""
    return HowToAccept(f"{start}, in a terminal of their own{dismiss}:", tuple(commands))
