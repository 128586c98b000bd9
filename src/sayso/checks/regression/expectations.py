"""Old tests that pass only because the change rewrote what they expect.

A value copied from the new code's output passes whatever that code does, so it proves nothing.
"""

import re
from collections import Counter
from collections.abc import Iterable, Iterator
from dataclasses import dataclass

from msgspec.structs import replace

from sayso.checks.regression.evidence import Evidence
from sayso.checks.regression.old_tests import ALIKE_IN_PLACE, same_row
from sayso.checks.regression.pairing import alike
from sayso.checks.regression.removed_names import values_in
from sayso.checks.regression.results import Test, TestStatus
from sayso.report import Finding, Verdict, blocking
from sayso.runners import failures
from sayso.syntax import Definition

_ASSERTS = re.compile(r"(?i)assert|expect|want|should")
_VALUE = re.compile(r"""\d|["'](?!\S+[./]\S+$)|[Tt]rue|[Ff]alse""")  # and not a module's path


@dataclass(frozen=True)
class Rewrite:
    old: Test
    new: list[Test]  # what stands in its place on the head
    is_shown: bool  # the old version got another answer, and did not just fail to call the code


def rewrites(evidence: Evidence) -> Iterator[Rewrite]:
    edits, hidden = evidence.edits, evidence.hidden
    for old in evidence.old_tests:
        if not hidden.status(old).failing or old.key in evidence.flaky:
            continue
        new, why = _successors(evidence, old), hidden.why(old)
        if not new or failures.is_a_deprecation(why):
            continue
        was, now = edits.old.definition(old.case), edits.new.definition(new[0].case)
        if hidden.status(old) is TestStatus.RED and not failures.is_about_a_call(why):
            if not (was and now and _only_calls_differ(was, now)):
                yield Rewrite(old, new, is_shown=True)
        elif was and now and _swaps_a_value(was, now):
            yield Rewrite(old, new, is_shown=False)


def no_proof(evidence: Evidence) -> list[Test]:
    """One exit status stands for all of a command's tests, so a new one among them may count."""
    tests = (test for rewrite in rewrites(evidence) for test in rewrite.new)
    return [test for test in tests if not (test.is_command and evidence.edits.added)]


def in_a_refactor(findings: Iterable[Finding], evidence: Evidence) -> Iterator[Finding]:
    by_id = {rewrite.old.case.id: rewrite for rewrite in rewrites(evidence)}
    for found in findings:
        if found.rule == "rewritten-test" and (rewrite := by_id.get(found.subject)):
            message = (
                f"{rewrite.old} now expects something else, and a refactor keeps behaviour."
                " Restore the test and fix the code, or drop --intent refactor."
            )
            verdict = Verdict.FAIL if rewrite.is_shown else Verdict.NEEDS_HUMAN
            yield blocking(replace(found, message=message), verdict)
        else:
            yield found


def _successors(evidence: Evidence, old: Test) -> list[Test]:
    pairing, was = evidence.pairing, evidence.edits.old.definition(old.case)
    if same := pairing.successor(old):
        return [same]
    rows = [r for r in pairing.rows(old) if r.key not in evidence.old_keys and same_row(old, r)]
    return rows or [
        test
        for test, written, in_place in pairing.replacements(old)
        if was and in_place and alike(was, written) >= ALIKE_IN_PLACE
    ]


def _only_calls_differ(was: Definition, now: Definition) -> bool:
    """As where an `await` is added. An unedited test's expected value lies elsewhere."""
    same_values = values_in(was.source) == values_in(now.source)
    return was.fingerprint != now.fingerprint and same_values and was.names <= now.names


def _swaps_a_value(was: Definition, now: Definition) -> bool:
    old, new = _asserted(was), _asserted(now)
    return bool(old - new and new - old)


def _asserted(test: Definition) -> Counter[str]:
    lines = "\n".join(filter(_ASSERTS.search, test.source.split("\n")[1:]))
    return Counter(filter(_VALUE.match, values_in(lines)))
