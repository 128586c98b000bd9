"""Everything that the cells showed. The verdicts are pure functions of it."""

from dataclasses import dataclass, field
from functools import cached_property

from sayso.checks.regression.affected import affected_files
from sayso.checks.regression.edits import Edits
from sayso.checks.regression.pairing import Pairing
from sayso.checks.regression.results import Key, Results, Test, TestStatus
from sayso.report import Finding, Proof, advisory
from sayso.runners.base import LoadError


@dataclass
class Evidence:
    edits: Edits
    head: Results  # new code, new tests: everything
    listing: Results  # the base's tests, not run
    again: Results = field(default_factory=Results)  # the head's failures, once more
    hidden: Results = field(default_factory=Results)  # new code, old tests
    before: Results = field(default_factory=Results)  # old code, new tests
    base: Results = field(default_factory=Results)  # old code, old tests
    spliced: Results = field(default_factory=Results)  # rewritten tests in their old files
    flaky: set[Key] = field(default_factory=set)  # failed in `hidden` or `before`, then passed
    # Passed by themselves, and failed again after the other tests.
    ordered: set[Key] = field(default_factory=set)
    # The head's failures whose ids differ in every run, as with a random parameter.
    unstable: list[Test] = field(default_factory=list)
    # Of the head's first run, with their suites. These files loaded in a clean second one.
    flaky_loads: list[tuple[str, LoadError]] = field(default_factory=list)

    @property
    def recovered(self) -> list[Test]:
        """The head's failures that passed on a clean second run."""
        return self.again.having(TestStatus.PASSED, self.head.red)

    @property
    def failing(self) -> list[Test]:
        """On the new code: the head's tests, and the old ones."""
        return [*self.head.red, *self.hidden.red]

    @property
    def old_tests(self) -> list[Test]:
        """The base's tests, as far as any cell has named them."""
        named = {**self.base.tests, **self.hidden.tests, **self.listing.tests}
        borrowed = {test.key for test in self.unstable} - self.listing.tests.keys()
        return [test for key, test in named.items() if key not in borrowed]

    @cached_property
    def affected(self) -> set[str] | None:
        return affected_files(self.edits)

    @cached_property
    def old_keys(self) -> set[Key]:
        return {test.key for test in self.old_tests}

    @cached_property
    def pairing(self) -> Pairing:
        return Pairing(self.edits, self.head, self.old_keys)

    def broken_old_tests(self) -> list[Test]:
        """The old tests that pass on the old code and fail on the new."""
        return [
            test
            for test in self.old_tests
            if self.hidden.status(test).failing
            and self.base.passed(test)
            and test.key not in self.flaky
        ]

    def is_new(self, test: Test) -> bool:
        """Whether a test on the head is new or edited."""
        return self.is_unlisted(test) or self.edits.is_edited(test.case, self.edits.new)

    def is_unlisted(self, test: Test) -> bool:
        """Whether the base's listing shows that it had no such test."""
        if test.suite not in self.listing.runs or test.is_command:
            return False
        # Go lists a test, and not the subtests that it runs.
        package, _, name = test.case.id.partition("::")
        parent = f"{package}::{name.partition('/')[0]}"
        return all(key not in self.listing.tests for key in (test.key, (test.suite, parent)))

    def fails_before(self, test: Test) -> bool:
        return self.before.status(test).failing and test.key not in self.flaky

    def fails_otherwise(self, test: Test, after: Results) -> bool:
        """Whether a test that fails on the new code fails on the base in other words."""
        starts = {results.why(test).partition("\n")[0][:40] for results in (self.base, after)}
        return self.base.status(test) is TestStatus.RED and len(starts) > 1

    def on_old_code(self, test: Test) -> Results:
        """The run that says most about a rewritten test on the old code."""
        return self.spliced if test.key in self.spliced.tests else self.before


def finding(rule: str, test: Test, what: str, evidence: str = "", source: str = "tests") -> Finding:
    """An advisory finding: `what` completes a sentence that starts with the test's name."""
    return advisory(
        source,
        rule,
        f"{test} {what}",
        path=test.path,
        line=test.case.line,
        evidence=evidence,
        proof=Proof.REPRODUCED,
        subject=test.case.id,
    )
