"""What running a reviewer's test showed, and what that makes of its finding."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass
from enum import Enum

from msgspec.structs import replace

from sayso.panel.grounding import PRE_EXISTING
from sayso.report import Finding, NotChecked, Proof, Repro, Severity, demoted


class ReproStatus(Enum):
    FAULT = "fails"
    NO_FAULT = "passes"
    NOTHING = "proves nothing"  # it is broken
    NOT_RUN = "was not run"


@dataclass(frozen=True)
class ReproResult:
    status: ReproStatus
    detail: str = ""  # the failure, or why there is none to trust


RunTest = Callable[[Repro, bool], ReproResult]  # on the head or, given True, on the base


def prove(finding: Finding, test: Repro, run_test: RunTest) -> Finding:
    if finding.repro_not_run is not None:
        finding = with_note(finding, "")
    result = run_test(test, False)
    if result.status is ReproStatus.NO_FAULT:
        return demoted(finding, "its test passes")
    if result.status is ReproStatus.NOT_RUN:
        return untested(finding, result.detail)
    if result.status is ReproStatus.NOTHING:
        return _noted(finding, finding.note, f"its test proves nothing: {result.detail}")
    if finding.rule == PRE_EXISTING:
        before = run_test(test, True)
        if before.status is ReproStatus.NOT_RUN:
            return untested(finding, f"on the base, {before.detail}")
        if before.status is not ReproStatus.NO_FAULT:
            return replace(finding, note=f"{PRE_EXISTING}: its test fails without the change")
        finding = replace(finding, rule="regressions", severity=Severity.BLOCKING, note="")
    return reproduced(finding, result)


def reproduced(finding: Finding, result: ReproResult) -> Finding:
    evidence = "\n".join(filter(None, [finding.quote, result.detail]))
    return replace(finding, proof=Proof.REPRODUCED, evidence=evidence)


def is_proven(finding: Finding) -> bool:
    return finding.severity is Severity.BLOCKING and finding.proof is Proof.REPRODUCED


def untested(finding: Finding, why: str) -> Finding:
    """The finding, noted as one whose test could not be run."""
    if finding.repro_not_run is not None:  # its note gives an earlier cause
        finding = with_note(finding, "")
    return _noted(replace(finding, repro_not_run=why), finding.note, f"its test was not run: {why}")


def with_note(finding: Finding, note: str) -> Finding:
    """The finding, without what was made of it before."""
    return replace(finding, note=note, outvoted=False, repro_not_run=None)


def is_untested(finding: Finding) -> bool:
    return bool(not_run([finding]))


def not_run(findings: Iterable[Finding]) -> dict[NotChecked, None]:
    """The tests that could not be run, each once and in order."""
    return dict.fromkeys(
        NotChecked(f"{f.source}'s test {f.repro.path}", f.repro_not_run)
        for f in findings
        if f.repro and f.repro_not_run is not None and not f.dismissed
    )


def _noted(finding: Finding, *notes: str) -> Finding:
    return replace(finding, note="; ".join(filter(None, notes)))
