"""Judging what fails on the head: the change's fault, broken already, flaky, or not runnable."""

import os
from collections.abc import Iterator
from functools import cached_property, partial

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
from sayso.report import Finding, Proof, Verdict, advisory, blocking
from sayso.runners.base import WHOLE_COMMAND, Case, LoadError, Outcome, Run
from sayso.runners.failures import missing_files


def judge_failures(context: Context, seen: Evidence) -> Iterator[Finding]:
    judge = _FailureJudge(context, seen)
    was = {new.key: old for old in seen.hidden.red if (new := seen.pairing.successor(old))}
    found = [judge.red(test, was.get(test.key, test)) for test in seen.head.red]
    found += [judge.unloaded(suite, error) for suite, error in seen.head.load_errors]
    found += [
        _about_file(error, "flaky", "did not load, then loaded with no change: it is flaky")
        for _, error in seen.flaky_loads
    ]
    # Whether a test that was stopped on both sides is missed depends on how many others were.
    skipped = judge.skipped()
    stopped = [test for tests, _ in judge.stopped.values() for test in tests]
    missed = judge.nearness.missed([*stopped, *skipped])
    yield from (blocking(skipped[t], Verdict.UNVERIFIED) for t in skipped if t in missed)
    for each in found:
        tests, instead = judge.stopped.get(each, ([], each))
        yield each if missed.isdisjoint(tests) else blocking(instead, Verdict.UNVERIFIED)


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
    def __init__(self, context: Context, seen: Evidence) -> None:
        self._seen, self._change = seen, context.change
        self._changed = {file.path for file in context.code}
        self._obstacles, self._installs = Obstacles(context), bool(context.config.checks.setup)
        self.nearness = Nearness(context.code, seen)
        # By the note on a failure that the surroundings cause on both sides: the tests that it
        # stops, and the finding to give if they could have seen the change.
        self.stopped: dict[Finding, tuple[list[Test], Finding]] = {}

    def red(self, test: Test, old: Test) -> Finding:
        seen, why = self._seen, test.case.message
        on_base, is_added = seen.base.seen(old), seen.edits.is_added(test.case)
        if seen.again.seen(test) is TestStatus.PASSED:
            return _flaky(test, why)
        lacks = self._obstacles.of(why, test.case, passed_before=on_base is TestStatus.PASSED)
        if on_base is TestStatus.RED or (on_base is TestStatus.UNLOADED and not is_added):
            return self._red_before(test, old, lacks)
        if lacks:
            return blocking(finding("could-not-run", test, lacks, why), Verdict.UNVERIFIED)
        if on_base is TestStatus.PASSED:
            what = "passed before this change and now fails"
            return blocking(finding("regression", test, what, why))
        is_new = is_added or seen.is_unlisted(old) or test.suite not in seen.base.runs
        if on_base is TestStatus.UNKNOWN and not is_new:
            what = f"fails, and could not be run on the base. {seen.base.why(old)}"
            return blocking(finding("could-not-run", test, what, why), Verdict.UNVERIFIED)
        was = "was skipped before this change" if on_base is TestStatus.SKIPPED else "is new"
        return blocking(finding("new-test-fails", test, f"{was} and fails", why))

    def skipped(self) -> dict[Test, Finding]:
        """The tests that sayso keeps from running, each with what to say if it is missed."""
        tests = self._seen.head.where(Outcome.SKIPPED)
        causes = ((test, self._obstacles.of_skip(test.case)) for test in tests)
        return {t: finding("could-not-run", t, why, t.case.message) for t, why in causes if why}

    def _noted(self, tests: list[Test], stopped: Finding) -> Finding:
        message = f"{stopped.message} It failed before this change too."
        note = replace(stopped, rule="already-failing", message=message)
        self.stopped[note] = tests, stopped
        return note

    def _red_before(self, test: Test, old: Test, lacks: str) -> Finding:
        seen, why = self._seen, test.case.message
        both = f"{why}\nbefore:\n{seen.base.why(old)}"
        if (
            not lacks
            and seen.base.seen(old) is TestStatus.RED
            and self._shows_a_new_fault(test, old)
        ):
            what = "failed before this change too, and now fails in another way in changed code"
            return blocking(finding("fails-differently", test, what, both), Verdict.NEEDS_HUMAN)
        lacks = lacks or self._obstacles.on_both_sides(why)
        if lacks := lacks or self._printed.get(test.suite, ""):
            return self._noted([test], finding("could-not-run", test, lacks, why))
        if upgrade := self._upgrade(why):
            return blocking(finding("could-not-run", test, upgrade, why), Verdict.UNVERIFIED)
        if seen.fails_otherwise(test, seen.head):
            what = "failed before this change too, but in another way"
            return finding("already-failing", test, what, both)
        return finding("already-failing", test, "fails, as it did before this change", why)

    @cached_property
    def _printed(self) -> dict[str, str]:
        """By suite, from the second run, which holds only the tests that failed."""
        return {suite: self._obstacles.printed(run) for suite, run in self._seen.again.runs.items()}

    def _upgrade(self, message: str) -> str:
        package = "" if self._installs else upgraded(message, self._change)
        return package and (
            f'fails where it uses "{package}", whose version this change moves, and both sides ran '
            'with the one that is installed. Set checks.setup to the install command, as "npm ci".'
        )

    def _shows_a_new_fault(self, test: Test, old: Test) -> bool:
        seen, change = self._seen, self._change
        if test.case.id == WHOLE_COMMAND:
            runs = (each.runs.get(test.suite, Run()) for each in (seen.base, seen.head, seen.again))
            was, *now = (run.output for run in runs)
            return bool(places.new_faults(was, now, change, self._changed))
        before = Failure.read(seen.base.why(old), change.base, old.path)
        after = Failure.read(test.case.message, change.head, test.path)
        again = Failure.read(seen.again.why(test), change.head, test.path)
        if not all(places.differs(before, each, change) for each in (after, again)):
            return False
        if any(path in self._changed for path, _ in after.frames):
            return True
        if not self._changed or seen.edits.is_edited(test.case, seen.edits.new):
            return False
        line, old_line = after.line_in(test.path), before.line_in(old.path)
        stood = places.lines_now(old.path or "", old_line, change)
        if line and old_line and line not in stood:
            return line < stood.start  # one that gets further than it did is on its way to a fix
        # So is one that the code's error used to end, and that now gets to its assertion.
        asserts = line and not old_line and "Assert" in after.error
        if asserts and not self._obstacles.of(seen.base.why(old), old.case):
            return False
        return self.nearness.calls_changed_code(test)

    def unloaded(self, suite: str, error: LoadError) -> Finding:
        seen, name = self._seen, error.path or "the test suite"
        found = partial(_about_file, error)
        old_path = seen.edits.moved_from.get(error.path, error.path)
        old = seen.base.load_error(suite, old_path) or seen.listing.load_error(suite, old_path)
        loaded = old is None and old_path in self._change.base
        whole = Case(
            name, error.path if error.path in self._change.head else None, (), Outcome.ERROR
        )
        lacks = self._obstacles.of(error.message, whole, passed_before=loaded)
        if old and not (lacks or self._loads_differently(old, error)):
            lacks = self._obstacles.on_both_sides(error.message)
        if old and lacks:
            tests = [Test(suite, case) for case in self._written_in(error.path) or [whole]]
            return self._noted(tests, found("could-not-run", lacks))
        if old and self._loads_differently(old, error):
            what = "did not load before this change either, and now fails in changed code"
            both = f"{error.message}\nbefore:\n{old.message}"
            return blocking(found("fails-differently", what, both), Verdict.NEEDS_HUMAN)
        if old and (upgrade := self._upgrade(error.message)):
            return blocking(found("could-not-run", upgrade), Verdict.UNVERIFIED)
        if old:
            return found("already-failing", "does not load, as it did not before this change")
        if lacks:
            return blocking(found("could-not-run", lacks), Verdict.UNVERIFIED)
        if suite in seen.base.runs and (problem := seen.base.runs[suite].problem):
            what = f"does not load, and could not be tried on the base. {problem}"
            return blocking(found("could-not-run", what), Verdict.UNVERIFIED)
        what = "loaded before this change and now does not" if loaded else "does not load"
        return blocking(found("load-error", what))

    def _loads_differently(self, old: LoadError, new: LoadError) -> bool:
        before = Failure.read(old.message, self._change.base, old.path)
        after = Failure.read(new.message, self._change.head, new.path)
        in_changed_code = any(path in self._changed for path, _ in after.frames)
        return in_changed_code and places.differs(before, after, self._change)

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
