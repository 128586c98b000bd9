"""Invented APIs: imports, members, names and keywords that a change uses and that do not exist.

A type checker only nominates. A use blocks once a second look leaves no honest explanation.
"""

from collections.abc import Sequence

from sayso.checks.apis import at_run_time, python, typescript
from sayso.checks.apis.model import NAME, is_program
from sayso.checks.context import Context
from sayso.errors import CannotCheck
from sayso.report import Finding, NotChecked, Result, Severity, Verdict, count, result


def check(context: Context) -> Result:
    looked, found = 0, Result()
    for language in (python, typescript):
        files = [f for f in context.change.files if is_program(f.path, language.SUFFIXES)]
        if files:
            checked, outcome = language.check(context, files)
            looked, found = looked + checked, found + outcome
    if not (looked or found.findings):
        return found
    summary = _summary(found.findings) or f"nothing invented in {count(looked, 'file')}"
    return result(NAME, summary, found.findings, found.not_checked)


def after_tests(context: Context) -> Result:
    """The check's result, without the members that turn out to exist when the tests run."""
    first = context.results[NAME]
    if not (members := worth_a_run(first + context.results["tests"])):
        return first
    try:
        real = at_run_time.found_by_tests(context, members)
    except CannotCheck as error:
        gap = NotChecked("whether the missing members exist at run time", str(error))
        return first + Result(not_checked=(gap,))
    left = [finding for finding in first.findings if finding not in real]
    return result(NAME, _summary(left) or "nothing invented", left, first.not_checked)


def worth_a_run(checked: Result) -> list[Finding]:
    """The missing members, if a second run of the tests could change the verdict."""
    members = [finding for finding in checked.findings if finding.rule in at_run_time.RULES]
    blocks = any(finding.severity is Severity.BLOCKING for finding in members)
    broken = ("tests", Verdict.FAIL) in ((check.name, check.verdict) for check in checked.checks)
    return members if blocks and not broken and any(cell.passed for cell in checked.cells) else []


def _summary(findings: Sequence[Finding]) -> str:
    if missing := sum(finding.severity is Severity.BLOCKING for finding in findings):
        return f"{count(missing, 'use')} of something that does not exist"
    return count(len(findings), "doubtful use") if findings else ""
