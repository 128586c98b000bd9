"""What the watched run says of a change: what never ran, and which tests can notice an edit."""

from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

from sayso.checks.deep.plan import ChangedFile, Mutant
from sayso.checks.regression.results import Results, Test
from sayso.runners.base import Outcome
from sayso.runners.coverage import Coverage
from sayso.syntax.behaviour import Statement


class CoveringTests(NamedTuple):
    """Tests that pass on the head."""

    near: list[Test]  # the likeliest to notice first
    rest: list[Test]  # those that might notice too, though they were not seen to run the line


@dataclass(frozen=True)
class ChangeCoverage:
    head: Results
    reach: Coverage
    test_files: frozenset[str]  # that the change adds or edits

    def unreached(self, subject: ChangedFile) -> list[Statement]:
        if subject.path not in self.reach.seen:
            return []
        never = (s for s in subject.statements if (subject.path, s.line) not in self.reach.tests)
        return sorted(never, key=lambda statement: statement.offset)

    def open_trials(self, subject: ChangedFile) -> list[Mutant]:
        """Without those that could only repeat that some lines never run."""
        never = {statement.line for statement in self.unreached(subject)}

        def is_foregone(trial: Mutant) -> bool:
            if not trial.undo:
                own = trial.through[0]
                return not never.isdisjoint(range(own.line, own.end + 1))
            watched = subject.path in self.reach.seen and trial.function
            lines = (statement.line for statement in trial.through)
            return bool(watched and not self._ran(trial)) or not never.isdisjoint(lines)

        return [trial for trial in subject.trials if not is_foregone(trial)]

    def witnesses(self, subject: ChangedFile, trial: Mutant) -> CoveringTests:
        able = self.passed
        if subject.path not in self.reach.seen:
            return self._any_of(able)
        places = [(subject.path, statement.line) for statement in trial.through]
        found = [self.reach.tests.get(place, set()) for place in places]
        ids = set().union(*found)
        near = [test for test in able if test.case.id in ids or test.path in ids]
        near.sort(
            key=lambda test: (
                test.path not in self.test_files,
                -sum(test.case.id in each or test.path in each for each in found),
                self.reach.seconds.get(test.case.id, 0),
            )
        )
        lasts = trial.function is None or trial.function.cached
        if not (lasts or self.reach.shared.intersection(places)):
            return CoveringTests(near, [])
        keys = {test.key for test in near}
        # The change's own tests are the likeliest to feel what ran before them.
        near += [test for test in able if test.path in self.test_files and test.key not in keys]
        keys |= {test.key for test in near}
        return (
            CoveringTests(near, [t for t in able if t.key not in keys])
            if near
            else self._any_of(able)
        )

    def is_local(self, trial: Mutant) -> bool:
        """Whether all that an edit does is done while a test runs, in that test's process."""
        places = {(trial.path, statement.line) for statement in trial.through}
        known = trial.function is not None and trial.path in self.reach.seen
        return known and not places & self.reach.shared

    def _ran(self, trial: Mutant) -> bool:
        return any((trial.path, each.line) in self.reach.tests for each in trial.through)

    def _any_of(self, able: list[Test]) -> CoveringTests:
        near = [test for test in able if test.path in self.test_files]
        rest = [test for test in able if test.path not in self.test_files]
        return CoveringTests(near, rest) if near else CoveringTests(rest, [])

    @cached_property
    def passed(self) -> list[Test]:
        return self.head.where(Outcome.PASSED)
