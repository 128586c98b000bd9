"""Judging what became of the old tests: skipped, deleted, loosened, or rewritten on purpose."""

import re
import textwrap
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from msgspec.structs import replace

from sayso.checks.regression.evidence import Evidence, finding
from sayso.checks.regression.pairing import alike
from sayso.checks.regression.removed_names import Subjects, expects_the_same, mentions
from sayso.checks.regression.results import Test, TestStatus
from sayso.git import FileChange
from sayso.report import Finding, Verdict, blocking
from sayso.runners import failures
from sayso.runners.base import Outcome
from sayso.syntax import Definition

BROKEN = "fails on the new code, and this change"
# How alike two tests' words must be for one to count as a rewrite of the other.
ALIKE_IN_PLACE, ALIKE_ELSEWHERE = 0.5, 0.75
_RAN = (TestStatus.PASSED, TestStatus.RED)


def judge_old_tests(code: Sequence[FileChange], evidence: Evidence) -> Iterator[Finding]:
    subjects = Subjects(evidence.edits.change, code)
    broken = {test.key for test in (*evidence.broken_old_tests(), *_broken_rows(evidence))}
    for old in evidence.old_tests:
        test = OldTest(evidence, subjects, old, evidence.pairing.successor(old))
        if evidence.head.status(test.new or old).failing or _head_unknown(evidence, old):
            continue  # judged as a failure on the head, or as a run that ended early
        if found := test.of_a_broken_test() if old.key in broken else test.of_another_test():
            yield found
    yield from _skips(evidence)


def _skips(evidence: Evidence) -> Iterator[Finding]:
    for test in evidence.head.where(Outcome.SKIPPED):
        if evidence.before.passed(test):
            what = "ran on the old code and is skipped on the new"
            found = finding("skipped-by-source", test, what, test.case.message)
            yield blocking(found, Verdict.NEEDS_HUMAN)
        elif evidence.edits.is_added(test.case):
            yield finding("idle-test", test, "is new and does not run", test.case.message)


def _broken_rows(evidence: Evidence) -> Iterator[Test]:
    """Red rows of a silenced table, which the base cannot run: their ids differ in every run."""
    for test in evidence.hidden.red:
        if test.row and evidence.is_unlisted(test) and test.key not in evidence.flaky:
            written = evidence.edits.old.definition(test.case)
            if written and written.name[-1] in evidence.edits.silenced:
                yield test


def _head_unknown(evidence: Evidence, old: Test) -> bool:
    run = evidence.head.runs.get(old.suite)
    return bool(run and run.problem and old.key not in evidence.head.tests)


@dataclass(frozen=True)
class OldTest:
    """An old test, and the same test on the head if there is one."""

    evidence: Evidence
    subjects: Subjects
    old: Test
    new: Test | None

    @property
    def was(self) -> Definition | None:
        return self.evidence.edits.old.definition(self.old.case)

    @property
    def now(self) -> Definition | None:
        return self.evidence.edits.new.definition(self.new.case) if self.new else None

    @property
    def failure(self) -> str:
        """What the old version said on the new code."""
        return self.evidence.hidden.why(self.old)

    @property
    def unloaded(self) -> bool:
        """Its file does not load on the new code, so its own result there is not known."""
        return self.evidence.hidden.status(self.old) is TestStatus.UNLOADED

    @property
    def _is_unedited(self) -> bool:
        return (self.was and self.was.fingerprint) == (self.now and self.now.fingerprint)

    @property
    def asserts_less(self) -> bool:
        return bool(self.was and self.now and self.now.assertions < self.was.assertions)

    def of_a_broken_test(self) -> Finding | None:
        if self.new is None:
            return self._gone()
        if self.new.case.outcome is Outcome.SKIPPED:
            return blocking(self._found("skipped-test", f"{BROKEN} skips it"))
        if self.now and self.now.empty and not (self.was and self.was.empty):
            return blocking(self._found("emptied-test", f"{BROKEN} empties it"))
        if self.old.is_command and (dropped := self.evidence.edits.silenced):
            what = f"fails with the old tests, and this change drops {dropped[0]}"
            return blocking(self._found("loosened-test", what), Verdict.NEEDS_HUMAN)
        return self._still_running(self.new)

    def _still_running(self, new: Test) -> Finding | None:
        if self.unloaded and self._is_unedited:
            return None  # it follows a moved module, or shares a file with a test that does
        tried = self.evidence.on_old_code(new)
        fails_before = tried.status(new).failing and new.key not in self.evidence.flaky
        if fails_before and (tried.shows_behaviour(new) or not self.asserts_less):
            return self._rewritten()
        if reason := self._reason_to_rewrite(fails_before):
            return self._found("rewritten-test", reason)
        if tried.status(new) is TestStatus.UNKNOWN and tried.why(new):
            what = f"was rewritten, and could not be run on the old code. {tried.why(new)}"
            return blocking(self._found("could-not-run", what), Verdict.UNVERIFIED)
        what = f"{BROKEN} loosens it so that it passes"
        return blocking(self._found("loosened-test", what), Verdict.NEEDS_HUMAN)

    def _reason_to_rewrite(self, fails_before: bool) -> str:
        if self._follows_an_interface():
            return "was rewritten to follow a changed interface"
        if failures.is_a_deprecation(self.failure) and not self.asserts_less:
            return "was rewritten to follow a deprecation"
        if self._subject_removed() and (fails_before or not self.asserts_less):
            return "was rewritten, as what it tested is gone"
        return ""

    def _follows_an_interface(self) -> bool:
        was, now, renamed = self.was, self.now, self.subjects.removed(self.failure)
        calls_differ = self.unloaded or failures.is_about_a_call(self.failure)
        return bool(calls_differ and was and now and expects_the_same(was, now, renamed))

    def _gone(self) -> Finding:
        pairing, was = self.evidence.pairing, self.was
        still_written = pairing.still_written(self.old)
        if was and not still_written and (commit := self.subjects.reverted(self.old.path, was)):
            return self._found("removed-test", f"was deleted by the revert of {commit[:8]}")
        if (rows := pairing.rows(self.old)) or pairing.lost_data(self.old):
            return self._row_gone(rows)
        if still_written:
            return blocking(self._found("deselected-test", f"{BROKEN} keeps it from running"))
        if self._subject_removed():
            return self._found("removed-test", "was deleted with the code that it tested")
        return self._replaced_or_deleted()

    def _replaced_or_deleted(self) -> Finding:
        doubtful = self.unloaded or self._names_something_removed()
        for likeness, in_place in self._replacements():
            if in_place and likeness >= ALIKE_IN_PLACE:
                return self._rewritten()
            doubtful = doubtful or in_place or likeness >= ALIKE_ELSEWHERE
        deleted = self._found("deleted-test", f"{BROKEN} deletes it")
        return blocking(deleted, Verdict.NEEDS_HUMAN if doubtful else Verdict.FAIL)

    def _row_gone(self, rows: list[Test]) -> Finding:
        evidence, newcomers = self.evidence, self._newcomers(rows)
        data = evidence.pairing.lost_data(self.old)
        # Another data file is another case, however alike the two are named.
        successors = (row for row in newcomers if not data and same_row(self.old, row))
        if any(map(evidence.fails_before, successors)) or self._subject_removed():
            return self._rewritten()
        deleted = self._found("deleted-test", f"{BROKEN} deletes {data or 'it'}")
        # Data outside the tests' folders may be the product's, and go with a feature.
        doubtful = newcomers or evidence.edits.listed
        return blocking(deleted, Verdict.NEEDS_HUMAN if doubtful else Verdict.FAIL)

    def _newcomers(self, rows: list[Test]) -> list[Test]:
        """Not the skipped row that pytest makes up for a table with none."""
        new = (row for row in rows if row.key not in self.evidence.old_keys)
        return [row for row in new if row.case.outcome is not Outcome.SKIPPED]

    def _replacements(self) -> Iterator[tuple[float, bool]]:
        """For each new test in its file that calls the same code and fails before the change:
        how alike the two read, and whether the new one took the old one's place."""
        if was := self.was:
            called = self.subjects.called_by(was)
            for test, written, in_place in self.evidence.pairing.replacements(self.old):
                if self.evidence.fails_before(test) and 2 * len(called & written.names) >= len(
                    called
                ):
                    yield alike(was, written), in_place

    def of_another_test(self) -> Finding | None:
        """What became of a test that passes on the new code, or did not pass on the old."""
        ran = self.evidence.hidden.status(self.old)
        if self._hides_a_new_failure():
            what = "failed before, fails in a new way in the changed code, and is silenced"
            return blocking(self._found("silenced-test", what), Verdict.NEEDS_HUMAN)
        if self.new is not None:
            if ran in _RAN and self.new.case.outcome is Outcome.SKIPPED:
                return self._found("skipped-test", "is now skipped")
            if self.asserts_less and ran is not TestStatus.SKIPPED:
                return self._found("weakened-test", "now asserts less")
            return None
        if ran is TestStatus.SKIPPED or self.old.is_command:
            return None
        return self._absent(ran)

    def _absent(self, ran: TestStatus) -> Finding | None:
        evidence = self.evidence
        rows, data = evidence.pairing.rows(self.old), evidence.pairing.lost_data(self.old)
        if data and ran in _RAN:
            return self._found("removed-test", f"was deleted with {data}")
        if rows and (ran is TestStatus.PASSED or self._newcomers(rows)):
            return None  # its table of cases was edited
        if rows and ran is TestStatus.RED:
            return self._found("removed-test", "was failing already, and was deleted")
        if evidence.pairing.still_written(self.old):
            what = "no longer runs, though it or the code that it documents is still there"
            return blocking(self._found("vanished-test", what), Verdict.NEEDS_HUMAN)
        return (
            None
            if evidence.pairing.is_replaced(self.old)
            else self._found("removed-test", "was deleted")
        )

    def _hides_a_new_failure(self) -> bool:
        """A test that was red already, as when it lacks a program, can still show a new fault."""
        evidence, new = self.evidence, self.new
        silenced = new is None or new.case.outcome is Outcome.SKIPPED or self.asserts_less
        red = (
            evidence.hidden.status(self.old) is TestStatus.RED
            and self.old.key not in evidence.flaky
        )
        anew = evidence.fails_otherwise(self.old, evidence.hidden) and self.subjects.raised(
            self.failure
        )
        return silenced and red and anew and not self._subject_removed()

    def _subject_removed(self) -> bool:
        """Whether it fails on a name that the source no longer has."""
        removed, was = self.subjects.removed(self.failure), self.was
        wanted = mentions(self.failure, removed)
        if was is None:
            return bool(wanted)
        if not self.unloaded:
            return bool(wanted if failures.is_about_a_call(self.failure) else wanted & was.names)
        # One missing import fails the whole file, so the test's own words have to tell.
        through_a_fixture = wanted and self.new is None and not self.subjects.called_by(was)
        return bool(mentions(was.source, removed) or through_a_fixture)

    def _names_something_removed(self) -> bool:
        text = self.was.source if self.was else self.old.case.id
        named = mentions(f"{text} {text.replace('_', ' ')}", self.subjects.removed(""))
        return any(len(name) > 3 for name in named)

    def _rewritten(self) -> Finding:
        what = "was rewritten, and the new version fails on the old code: the behaviour changed"
        return self._found("rewritten-test", what)

    def _found(self, rule: str, what: str) -> Finding:
        edits, was, now, parts = self.evidence.edits, self.was, self.now, [self.failure]
        if self.new and was and now and was.fingerprint != now.fingerprint:
            parts.append(_quoted("before", edits.old.texts[self.old.path or ""], was))
            parts.append(_quoted("after", edits.new.texts[self.new.path or ""], now))
        found = finding(rule, self.old, what, "\n".join(filter(None, parts)))
        if self.new and now:
            return replace(found, path=self.new.path, line=now.line)
        return replace(found, line=was.line) if was else found


def same_row(old: Test, new: Test) -> bool:
    """Whether two rows of a table have half of their values in common."""
    was, now = (set(re.findall(r"\w+", test.row)) for test in (old, new))
    return 2 * len(was & now) >= len(was)


def _quoted(title: str, text: str, test: Definition) -> str:
    lines = "\n".join(text.split("\n")[test.line - 1 : test.end_line])
    return f"{title}:\n{textwrap.indent(textwrap.dedent(lines), '  ')}"
