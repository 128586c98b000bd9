"""A report as GitHub Actions' workflow commands, which a runner reads from a step's output."""

import contextlib
import os
from collections.abc import Iterator

from sayso.render import wording
from sayso.render.accept import HowToAccept
from sayso.render.terminal import printable
from sayso.report import Finding, Report, Verdict
from sayso.translation import translate

MAX_OF_A_LEVEL = 10  # a step's further errors, warnings or notices are dropped
MAX_MESSAGE = 4000
_DATA = str.maketrans({"%": "%25", "\r": "%0D", "\n": "%0A"})
_PROPERTY = _DATA | str.maketrans({":": "%3A", ",": "%2C"})


def annotations(report: Report, advice: HowToAccept) -> list[str]:
    """The verdict, then the findings on their lines. What a person has settled is no error."""
    passed = report.verdict is Verdict.PASS
    against = [
        f"{c.name}: {wording.summary(c, report.findings)}"
        for c in report.checks
        if c.verdict is not Verdict.PASS
    ]
    message = "\n".join(map(translate, [wording.meaning(report), *against, *advice.lines()]))
    levels: dict[str, list[str]] = {"error": [], "warning": [], "notice": []}
    level = "notice" if passed else "error"
    levels[level].append(command(level, message, title=f"sayso: {report.verdict}"))
    for finding in report.findings:
        level = "error" if finding.verdict is Verdict.FAIL else "warning"
        level = "notice" if passed or finding.verdict is Verdict.PASS else level
        levels[level].append(_annotation(level, finding))
    return [line for lines in levels.values() for line in lines[:MAX_OF_A_LEVEL]]


def command(name: str, message: str, **properties: str | int | None) -> str:
    listed = ",".join(
        f"{key}={printable(str(value)).translate(_PROPERTY)}"
        for key, value in properties.items()
        if value
    )
    data = wording.cut(printable(message).strip(), MAX_MESSAGE).translate(_DATA)
    return f"::{name}{' ' * bool(listed)}{listed}::{data}"


@contextlib.contextmanager
def commands_stopped() -> Iterator[None]:
    """The runner obeys nothing that is printed meanwhile, be it `::x::` or `##[x]`."""
    token = os.urandom(16).hex()
    print(f"::stop-commands::{token}", flush=True)
    try:
        yield
    finally:
        print(f"\n::{token}::", flush=True)


def _annotation(level: str, finding: Finding) -> str:
    return command(
        level,
        f"{wording.message(finding)}\n{finding.evidence}",
        file=finding.path,
        line=finding.line if finding.path else None,
        title=wording.cut(f"sayso: {finding.rule} ({translate(wording.origin(finding))})", 200),
    )
