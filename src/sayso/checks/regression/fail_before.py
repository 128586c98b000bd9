"""Does any test show that the change does something?"""

from msgspec.structs import replace

from sayso.checks.regression.evidence import Evidence, finding
from sayso.checks.regression.results import TestStatus
from sayso.report import Intent, Proof, Result, advisory, blocking, count, result, unverified
from sayso.runners.base import Outcome

NAME = "fail-before"


def judge_fail_before(seen: Evidence, intent: Intent | None) -> Result:
    passed = seen.head.where(Outcome.PASSED)
    proofs = [test for test in passed if seen.fails_before(test)]
    flaky = [
        finding("flaky", test, "failed on the old code, then passed: it proves nothing", "", NAME)
        for test in passed
        if test.key in seen.flaky and seen.before.seen(test).failing
    ]
    if any(seen.before.seen(test) is TestStatus.UNLOADED for test in proofs):
        # Every test of a file that does not load fails, the old ones too.
        proofs = [test for test in proofs if seen.is_new(test)] or proofs
    if proofs:
        shown = [test for test in proofs if seen.before.shows_behaviour(test)]
        by_status = all(seen.head.runs[test.suite].exit_status_only for test in proofs)
        failing = len(shown or proofs)
        summary = f"{count(failing, 'test')} {'fails' if failing == 1 else 'fail'}"
        summary = "the test command fails" if by_status else summary
        how = "" if shown else ", but only on an import error or a missing name"
        weaker = by_status or not shown
        return result(NAME, f"{summary} without the change{how}", flaky, weaker=weaker)
    problem = next((run.problem for run in seen.before.runs.values() if run.problem), "")
    if problem and intent:
        return unverified(NAME, f"The new tests could not run on the old code. {problem}")
    message = "Nothing shows that this works: no new or edited test fails without the change."
    evidence = problem or "\n".join(
        [f"{t} passes on the old code" for t in passed if seen.is_new(t)][:5]
    )
    found = advisory(NAME, "no-failing-test", message, evidence=evidence, proof=Proof.NONE)
    if intent:
        remedy = f" A {intent} needs one. Add it, or pass --intent refactor."
        found = blocking(replace(found, message=message + remedy))
    return result(NAME, "no test fails without the change", [found, *flaky])
