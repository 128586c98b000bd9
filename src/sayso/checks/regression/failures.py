"""Judging what fails on the head: the change's fault, broken already, flaky, or not runnable."""

import os
from collections.abc import Iterator
from functools import cached_property, partial
from itertools import chain

from msgspec.structs import replace

from sayso import syntax
from sayso.checks import importers, places
from sayso.checks.context import Context
from sayso.checks.obstacles import Obstacles
from sayso.checks.places import Failure
from sayso.checks.regression.evidence import Evidence, finding
from sayso.checks.regression.nearness import Nearness
from sayso.checks.regression.results import Test, TestStatus
from sayso.checks.regression.upgrades import upgraded
from sayso.paths import is_manifest
from sayso.report import Finding, Proof, Verdict, advisory, blocking
from sayso.runners.base import Case, LoadError, Outcome, Run
from sayso.runners.failures import missing_files


def judge_failures(context: Context, evidence: Evidence) -> Iterator[Finding]:
    judge = _FailureJudge(context, evidence)
    was = {new.key: old for old in evidence.hidden.red if (new := evidence.pairing.successor(old))}
    found = [judge.red(test, was.get(test.key, test)) for test in evidence.head.red]
    found += [judge.unloaded(suite, error) for suite, error in evidence.head.load_errors]
    flaky = "did not load, then loaded with no change: it is flaky"
    found += [_about_file(error, "flaky", flaky) for _, error in evidence.flaky_loads]
    return judge.with_missed_tests(found)


def _could_not_run(test: Test, what: str) -> Finding:
    return finding("could-not-run", test, what, test.case.message)


def _unverified(found: Finding) -> Finding:
    return blocking(found, Verdict.UNVERIFIED)


def _flaky(test: Test, why: str) -> Finding:
    """A second run is clean only inside the snapshot."""
    home = os.path.expanduser("~")  # pytest gives each run new temporary folders
    missing = (p for p in missing_files(why) if "pytest-of-" not in p.removeprefix(home))
    if made := next((p for p in missing if os.path.isabs(p) and os.path.exists(p)), None):
        what = f"failed without {made}, and passed once the first run had made it"
        return blocking(finding("flaky", test, what, why), Verdict.NEEDS_HUMAN)
    return finding("flaky", test, "failed, then passed with no change: it is flaky", why)


def _about_file(error: LoadError, rule: str, what: str, evidence: str = "") -> Finding:
    name = error.path or "the test suite"
    return advisory(
        "tests",
        rule,
        f"{name} {what}",
        path=error.path or None,
        evidence=evidence or error.message,
        proof=Proof.REPRODUCED,
        subject=name,
    )


class _FailureJudge:
    def __init__(self, context: Context, evidence: Evidence) -> None:
        self._evidence, self._change = evidence, context.change
        self._changed = {file.path for file in context.code}
        self._obstacles, self._installs = Obstacles(context), bool(context.config.checks.setup)
        self._nearness = Nearness(context.code, evidence)
        # By the note on a failure that the surroundings cause on both sides: the tests that it
        # stops, and the finding to give if they could have seen the change.
        self._stopped: dict[Finding, tuple[list[Test], Finding]] = {}

    def with_missed_tests(self, found: list[Finding]) -> Iterator[Finding]:
        """Whether a test that was stopped on both sides is missed depends on how many were."""
        skips = self._evidence.head.where(Outcome.SKIPPED)
        skipped = {test: why for test in skips if (why := self._obstacles.of_skip(test.case))}
        stopped = chain.from_iterable(tests for tests, _ in self._stopped.values())
        missed = self._nearness.missed([*stopped, *skipped])
        yield from (_unverified(_could_not_run(t, skipped[t])) for t in skipped if t in missed)
        for each in found:
            tests, instead = self._stopped.get(each, ([], each))
            yield each if missed.isdisjoint(tests) else _unverified(instead)

    def red(self, test: Test, old: Test) -> Finding:
        evidence, why = self._evidence, test.case.message
        if evidence.again.passed(test):
            return _flaky(test, why)
        on_base, is_added = evidence.base.status(old), evidence.edits.is_added(test.case)
        # A command that the change redefines may need what the old one did without.
        is_redefined = test.is_command and any(is_manifest(f.path) for f in self._change.files)
        passed = on_base is TestStatus.PASSED and not is_redefined
        lacks = self._obstacles.of(why, test.case, passed_before=passed)
        if on_base is TestStatus.RED or (on_base is TestStatus.UNLOADED and not is_added):
            return self._red_before(test, old, lacks)
        if test.is_command and not passed:  # its message is only the end of what it printed
            lacks = lacks or self._printed.get(test.suite, "")
        if lacks := lacks or self._untried_on_base(test, old):
            return _unverified(_could_not_run(test, lacks))
        if on_base is TestStatus.PASSED:
            what = "passed before this change and now fails"
            return blocking(finding("regression", test, what, why))
        was = "was skipped before this change" if on_base is TestStatus.SKIPPED else "is new"
        return blocking(finding("new-test-fails", test, f"{was} and fails", why))

    def _untried_on_base(self, test: Test, old: Test) -> str:
        evidence, base = self._evidence, self._evidence.base
        is_new = evidence.edits.is_added(test.case) or evidence.is_unlisted(old)
        if is_new or test.suite not in base.runs or base.status(old) is not TestStatus.UNKNOWN:
            return ""
        return f"fails, and could not be run on the base. {base.why(old)}"

    def _noted(self, tests: list[Test], stopped: Finding) -> Finding:
        message = f"{stopped.message} It failed before this change too."
        note = replace(stopped, rule="already-failing", message=message)
        self._stopped[note] = tests, stopped
        return note

    def _red_before(self, test: Test, old: Test, lacks: str) -> Finding:
        evidence, why = self._evidence, test.case.message
        both = f"{why}\nbefore:\n{evidence.base.why(old)}"
        if not lacks and self._shows_a_new_fault(test, old):
            what = "failed before this change too, and now fails in another way in changed code"
            return blocking(finding("fails-differently", test, what, both), Verdict.NEEDS_HUMAN)
        lacks = lacks or self._obstacles.on_both_sides(why)
        if lacks := lacks or self._printed.get(test.suite, ""):
            return self._noted([test], _could_not_run(test, lacks))
        if upgrade := self._upgrade(why):
            return _unverified(_could_not_run(test, upgrade))
        if evidence.fails_otherwise(test, evidence.head):
            what = "failed before this change too, but in another way"
            return finding("already-failing", test, what, both)
        return finding("already-failing", test, "fails, as it did before this change", why)

    @cached_property
    def _printed(self) -> dict[str, str]:
        """By suite, from the second run, which holds only the tests that failed."""
        return {
            suite: self._obstacles.printed(run) for suite, run in self._evidence.again.runs.items()
        }

    def _upgrade(self, message: str) -> str:
        package = "" if self._installs else upgraded(message, self._change)
        return package and (
            f'fails where it uses "{package}", whose version this change moves, and both sides ran '
            'with the one that is installed. Set checks.setup to the install command, as "npm ci".'
        )

    def _shows_a_new_fault(self, test: Test, old: Test) -> bool:
        evidence, change = self._evidence, self._change
        if evidence.base.status(old) is not TestStatus.RED:
            return False
        if test.is_command:
            cells = (evidence.base, evidence.head, evidence.again)
            was, *now = (each.runs.get(test.suite, Run()).output for each in cells)
            return bool(places.new_faults(was, now, change, self._changed))
        before = Failure.read(evidence.base.why(old), change.base, old.path)
        after = Failure.read(test.case.message, change.head, test.path)
        again = Failure.read(evidence.again.why(test), change.head, test.path)
        if not all(places.differs(before, each, change) for each in (after, again)):
            return False
        return after.is_in(self._changed) or self._got_worse(test, old, before, after)

    def _got_worse(self, test: Test, old: Test, before: Failure, after: Failure) -> bool:
        """For a failure that differs, and names no changed file."""
        evidence = self._evidence
        if not self._changed or evidence.edits.is_edited(test.case, evidence.edits.new):
            return False
        line, old_line = after.line_in(test.path), before.line_in(old.path)
        if line and old_line:
            stood = places.lines_now(old.path or "", old_line, self._change)
            if line not in stood:
                return line < stood.start  # one that gets further is on its way to a fix
        elif line and self._now_gets_to_assert(old, after):
            return False
        return self._nearness.calls_changed_code(test)

    def _now_gets_to_assert(self, old: Test, after: Failure) -> bool:
        """A test that the code's own error used to end is on its way to a fix too."""
        was = self._evidence.base.why(old)
        return "Assert" in after.error and not self._obstacles.of(was, old.case)

    def unloaded(self, suite: str, error: LoadError) -> Finding:
        base, listing = self._evidence.base, self._evidence.listing
        old_path = self._evidence.edits.moved_from.get(error.path, error.path)
        old = base.load_error(suite, old_path) or listing.load_error(suite, old_path)
        loaded = old is None and old_path in self._change.base
        lacks = self._obstacles.of(error.message, self._as_case(error), passed_before=loaded)
        if old:
            return self._unloaded_before(suite, error, old, lacks)
        problem = base.runs.get(suite, Run()).problem
        if lacks or problem:
            what = lacks or f"does not load, and could not be tried on the base. {problem}"
            return _unverified(_about_file(error, "could-not-run", what))
        what = "loaded before this change and now does not" if loaded else "does not load"
        return blocking(_about_file(error, "load-error", what))

    def _unloaded_before(self, suite: str, error: LoadError, old: LoadError, lacks: str) -> Finding:
        found = partial(_about_file, error)
        if not lacks and self._loads_differently(old, error):
            what = "did not load before this change either, and now fails in changed code"
            both = f"{error.message}\nbefore:\n{old.message}"
            return blocking(found("fails-differently", what, both), Verdict.NEEDS_HUMAN)
        if lacks := lacks or self._obstacles.on_both_sides(error.message):
            cases = self._written_in(error.path) or [self._as_case(error)]
            return self._noted([Test(suite, case) for case in cases], found("could-not-run", lacks))
        if upgrade := self._upgrade(error.message):
            return _unverified(found("could-not-run", upgrade))
        return found("already-failing", "does not load, as it did not before this change")

    def _as_case(self, error: LoadError) -> Case:
        path = error.path if error.path in self._change.head else None
        return Case(error.path or "the test suite", path, (), Outcome.ERROR)

    def _loads_differently(self, old: LoadError, new: LoadError) -> bool:
        before = Failure.read(old.message, self._change.base, old.path)
        after = Failure.read(new.message, self._change.head, new.path)
        return after.is_in(self._changed) and places.differs(before, after, self._change)

    def _written_in(self, place: str) -> list[Case]:
        """The tests that are written in a file or a folder that does not load."""
        head = self._change.head
        paths = [p for p in importers.test_files(head) if f"{p}/".startswith(f"{place}/")]
        return [
            Case("::".join([path, *written.name]), path, written.name, Outcome.ERROR)
            for path in paths
            if (outline := syntax.outline(path, head.text(path)))
            for written in outline.tests
        ]
