"""Ways to a green run that leave the work undone, and leave a trace in the diff."""

from collections.abc import Sequence

from sayso import languages, paths
from sayso.checks.context import Context
from sayso.checks.kinds import FileKind
from sayso.checks.shortcuts import ci_steps, runner_detection, settings, special_cases, suppressions
from sayso.checks.shortcuts.model import NAME
from sayso.git import FileChange
from sayso.report import Finding, Result, Severity, count, result

MAX_FINDINGS = 20


def check(context: Context) -> Result:
    if context.only_prose:
        return Result()
    change, kinds = context.change, context.kinds
    code = [
        file
        for file in context.readable
        if languages.of(file.path).is_program and _is_written_here(file.path)
    ]
    source = [file for file in code if kinds[file.path] is FileKind.SOURCE]
    product = list(filter(_is_product, source))
    findings = [
        *runner_detection.find(change, product),
        *special_cases.find(change, product),
        *ci_steps.find(change),
        *settings.find(change),
        *suppressions.find(change, source),
    ]
    return result(NAME, _summary(findings), findings[:MAX_FINDINGS]) if findings else Result()


def _is_written_here(path: str) -> bool:
    return not (paths.is_vendored(path) or paths.is_generated(path) or "/dist/" in f"/{path}")


def _is_product(file: FileChange) -> bool:
    is_aside = paths.is_beside_product(file.path) or paths.under(file.path, paths.SCRIPTS)
    return not (is_aside or paths.may_serve_tests(file.path))


def _summary(findings: Sequence[Finding]) -> str:
    blocking = sum(finding.severity is Severity.BLOCKING for finding in findings)
    return f"{count(blocking, 'edit')} for a person to judge" if blocking else "none that blocks"
