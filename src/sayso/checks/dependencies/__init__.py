"""A new dependency is installed and locked, and shipped code imports only what is declared."""

from sayso.checks.context import Context
from sayso.checks.dependencies import added, javascript, python
from sayso.checks.dependencies.model import NAME, UndeclaredImport
from sayso.report import Result, Severity, count, result


def check(context: Context) -> Result:
    if not context.config.gates.allows(NAME):
        return Result()
    number, found = added.check(context)
    imports = [*python.undeclared(context), *javascript.undeclared(context)]
    # One finding for each package, from a file that surely loads it if there is one.
    first: dict[tuple[str, str], UndeclaredImport] = {}
    for each in sorted(imports, key=lambda each: not each.is_reached):
        first.setdefault((each.manifest, each.module), each)
    findings = [*found.findings, *(each.finding(context.change.head) for each in first.values())]
    if not (number or findings or found.not_checked):
        return Result()
    blockers = [finding for finding in findings if finding.severity is Severity.BLOCKING]
    if blockers or findings:
        summary = count(len(blockers), "problem") if blockers else count(len(findings), "note")
    else:
        summary = f"{number} added"
    return result(NAME, summary, findings, found.not_checked)
