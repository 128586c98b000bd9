"""Does any test show that the change does something?"""

from msgspec.structs import replace

from sayso.checks.regression.evidence import Evidence, finding
from sayso.checks.regression.expectations import no_proof
from sayso.checks.regression.results import Test, TestStatus
from sayso.report import (
    Finding,
    Intent,
    Proof,
    Result,
    Verdict,
    advisory,
    blocking,
    count,
    result,
    unverified,
)
from sayso.runners.base import Outcome

NAME = "fail-before"


def judge_fail_before(evidence: Evidence, intent: Intent | None) -> Result:
    failing = [t for t in evidence.head.where(Outcome.PASSED) if evidence.before.status(t).failing]
    what = "failed on the old code, then passed: it proves nothing"
    flaky = [finding("flaky", t, what, "", NAME) for t in failing if t.key in evidence.flaky]
    copied = {test.key for test in no_proof(evidence)}
    shown = list(filter(evidence.fails_before, failing))
    if proofs := [test for test in shown if test.key not in copied]:
        summary, weaker = _proven(evidence, proofs)
        return result(NAME, summary, flaky, weaker=weaker)
    if shown:
        summary = "only a rewritten expected value fails without the change"
        return result(NAME, summary, [_only_rewritten(shown, intent), *flaky])
    if intent and (problem := evidence.before.problem):
        return unverified(NAME, f"The new tests could not run on the old code. {problem}")
    return result(NAME, "no test fails without the change", [_unproven(evidence, intent), *flaky])


def _proven(evidence: Evidence, proofs: list[Test]) -> tuple[str, bool]:
    """The summary, and whether the proof is of a weaker kind."""
    if TestStatus.UNLOADED in map(evidence.before.status, proofs):
        # Every test of a file that does not load fails, the old ones too.
        proofs = list(filter(evidence.is_new, proofs)) or proofs
    shown = list(filter(evidence.before.shows_behaviour, proofs))
    by_status = all(evidence.head.runs[test.suite].exit_status_only for test in proofs)
    failing = len(shown or proofs)
    what = f"{count(failing, 'test')} {'fails' if failing == 1 else 'fail'}"
    what = "the test command fails" if by_status else what
    how = "" if shown else ", but only on an import error or a missing name"
    return f"{what} without the change{how}", by_status or not shown


def _only_rewritten(tests: list[Test], intent: Intent | None) -> Finding:
    message = "Nothing shows that this works: a rewritten expected value is no proof."
    why = "\n".join(f"{test} was made to expect what the new code gives" for test in tests[:5])
    found = advisory(NAME, "no-failing-test", message, evidence=why, proof=Proof.NONE)
    remedy = f" A {intent} needs a new test, or a person who agrees with the new value."
    asked = blocking(replace(found, message=message + remedy), Verdict.NEEDS_HUMAN)
    return asked if intent else found


def _unproven(evidence: Evidence, intent: Intent | None) -> Finding:
    new = [*filter(evidence.is_new, evidence.head.where(Outcome.PASSED))][:5]
    why = evidence.before.problem or "\n".join(f"{test} passes on the old code" for test in new)
    message = "Nothing shows that this works: no new or edited test fails without the change."
    found = advisory(NAME, "no-failing-test", message, evidence=why, proof=Proof.NONE)
    remedy = f" A {intent} needs one. Add it, or pass --intent refactor."
    return blocking(replace(found, message=message + remedy)) if intent else found
