"""A new dependency is installed and locked, and shipped code imports only what is declared."""

import posixpath

from sayso import paths
from sayso.checks.context import Context
from sayso.checks.dependencies import added, javascript, python
from sayso.checks.dependencies.model import NAME, UndeclaredImport
from sayso.git import Change
from sayso.report import NotChecked, Result, Severity, count, result
from sayso.runners.manifests.base import parses

MAX_FINDINGS = 20


def check(context: Context) -> Result:
    if not context.config.gates.allows(NAME):
        return Result()
    # It would seem to drop, or to add, every dependency. The check of syntax names the fault.
    if broken := _broken_manifest(context.change):
        why = f"{broken} does not parse, before the change or after it"
        return Result(not_checked=(NotChecked(NAME, why),))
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
    shown = list(dict.fromkeys(blockers + findings))[:MAX_FINDINGS]
    return result(NAME, summary, shown, found.not_checked)


def _broken_manifest(change: Change) -> str:
    for file in change.files:
        is_own = not paths.is_other_project(posixpath.dirname(file.path))
        if is_own and paths.is_manifest(file.path) and file.old and file.new:
            sides = ((change.base, file.old_path), (change.head, file.path))
            if not all(parses(tree, path) for tree, path in sides):
                return file.path
    return ""
