"""Invented APIs: imports, members, names and keywords that a change uses and that do not exist.

A type checker only nominates. A use blocks once a second look leaves no honest explanation.
"""

from sayso.checks.apis import python, typescript
from sayso.checks.apis.model import NAME, is_program
from sayso.checks.context import Context
from sayso.report import Result, Severity, count, result


def check(context: Context) -> Result:
    looked, found = 0, Result()
    for language in (python, typescript):
        files = [f for f in context.change.files if is_program(f.path, language.SUFFIXES)]
        if files:
            checked, outcome = language.check(context, files)
            looked, found = looked + checked, found + outcome
    if not (looked or found.findings):
        return found
    missing = sum(finding.severity is Severity.BLOCKING for finding in found.findings)
    summary = f"nothing invented in {count(looked, 'file')}"
    if missing:
        summary = f"{count(missing, 'use')} of something that does not exist"
    elif found.findings:
        summary = count(len(found.findings), "doubtful use")
    return result(NAME, summary, found.findings, found.not_checked)
