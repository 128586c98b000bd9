"""Judging what became of the old tests: skipped, deleted, loosened, or rewritten on purpose."""

import textwrap
from collections.abc import Iterator
from dataclasses import dataclass

from msgspec.structs import replace

from sayso.checks.two_by_two import causes
from sayso.checks.two_by_two.evidence import Evidence, finding
from sayso.checks.two_by_two.results import Seen, Test
from sayso.report import Finding, Verdict, blocking
from sayso.runners.model import WHOLE_COMMAND, Outcome
from sayso.syntax import Definition

BROKEN = "fails on the new code, and this change"
# How alike two tests' words must be for one to count as a rewrite of the other.
ALIKE_IN_PLACE, ALIKE_ELSEWHERE = 0.5, 0.75


def judge_old_tests(seen: Evidence, removed: set[str]) -> Iterator[Finding]:
    """`removed` holds the names that the change takes out of the source."""
    broken = {test.key for test in seen.broken_old_tests()}
    for old in seen.old_tests:
        fate = Fate(seen, old, seen.pairing.successor(old), removed)
        if seen.head.seen(fate.new or old).failing or _head_unknown(seen, old):
            continue  # judged as a failure on the head, or as a run that ended early
        if found := fate.of_a_broken_test() if old.key in broken else fate.of_another_test():
            yield found
    for test in seen.head.where(Outcome.SKIPPED):
        if seen.newly_skipped(test):
            what = "ran on the old code and is skipped on the new"
            found = finding("skipped-by-source", test, what, test.case.message)
            yield blocking(found, Verdict.NEEDS_HUMAN)


def _head_unknown(seen: Evidence, old: Test) -> bool:
    run = seen.head.runs.get(old.suite)
    return bool(run and run.problem and old.key not in seen.head.tests)


@dataclass(frozen=True)
class Fate:
    seen: Evidence
    old: Test
    new: Test | None
    removed: set[str]

    @property
    def was(self) -> Definition | None:
        return self.seen.edits.old.definition(self.old.case)

    @property
    def now(self) -> Definition | None:
        return self.seen.edits.new.definition(self.new.case) if self.new else None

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
        if self.old.case.id == WHOLE_COMMAND and self.seen.edits.silenced():
            what = f"fails with the old tests, and this change drops {self.seen.edits.silenced()}"
            return blocking(self._found("loosened-test", what), Verdict.NEEDS_HUMAN)
        return self._still_running(self.new)

    def _still_running(self, new: Test) -> Finding | None:
        seen = self.seen
        only_imports = seen.hidden.seen(self.old) is Seen.UNLOADED
        if only_imports and self.was and self.now and self.was.fingerprint == self.now.fingerprint:
            return None  # it follows a moved module, or shares a file with a test that does
        tried = seen.spliced if new.key in seen.spliced.tests else seen.before
        if tried.seen(new).failing and new.key not in seen.flaky:
            shown = tried.seen(new) is Seen.RED and not causes.only_lacks_a_name(tried.why(new))
            if shown or not (self.asserts_less and not self._subject_removed()):
                return self._rewritten()
        elif (only_imports or self._subject_removed()) and not self.asserts_less:
            return self._found("rewritten-test", "was rewritten to follow a removed name")
        elif tried.seen(new) is Seen.UNKNOWN and tried.why(new):
            what = f"was rewritten, and could not be run on the old code. {tried.why(new)}"
            return blocking(self._found("could-not-run", what), Verdict.UNVERIFIED)
        what = f"{BROKEN} loosens it so that it passes"
        return blocking(self._found("loosened-test", what), Verdict.NEEDS_HUMAN)

    def _gone(self) -> Finding:
        seen, deleted = self.seen, self._found("deleted-test", f"{BROKEN} deletes it")
        if rows := seen.pairing.rows(self.old):
            newcomers = [row for row in rows if row.key not in seen.old_keys]
            if any(seen.fails_before(row) for row in newcomers) or self._subject_removed():
                return self._rewritten()
            return blocking(deleted, Verdict.NEEDS_HUMAN if newcomers else Verdict.FAIL)
        if seen.pairing.still_written(self.old):
            return blocking(self._found("deselected-test", f"{BROKEN} keeps it from running"))
        if self._subject_removed():
            return self._found("removed-test", "was deleted with the code that it tested")
        replacements = [r for r in seen.pairing.replacements(self.old) if seen.fails_before(r[0])]
        if any(in_place and alike >= ALIKE_IN_PLACE for _, alike, in_place in replacements):
            return self._rewritten()
        doubtful = (
            any(in_place or alike >= ALIKE_ELSEWHERE for _, alike, in_place in replacements)
            or self._names_something_removed()
        )
        return blocking(deleted, Verdict.NEEDS_HUMAN if doubtful else Verdict.FAIL)

    def of_another_test(self) -> Finding | None:
        """The fate of a test that passes on the new code, or did not pass on the old."""
        seen, ran = self.seen, self.seen.hidden.seen(self.old)
        if self.new is not None:
            if ran in (Seen.PASSED, Seen.RED) and self.new.case.outcome is Outcome.SKIPPED:
                return self._found("skipped-test", "is now skipped")
            if self.asserts_less and ran is not Seen.SKIPPED:
                return self._found("weakened-test", "now asserts less")
            return None
        if ran is Seen.SKIPPED or self.old.case.id == WHOLE_COMMAND:
            return None
        rows = seen.pairing.rows(self.old)
        if rows and (ran is Seen.PASSED or any(row.key not in seen.old_keys for row in rows)):
            return None  # its table of cases was edited
        if seen.pairing.still_written(self.old):
            what = "is still written, and no longer runs"
            return blocking(self._found("vanished-test", what), Verdict.NEEDS_HUMAN)
        replaced = any(in_place for _, _, in_place in seen.pairing.replacements(self.old))
        return None if replaced else self._found("removed-test", "was deleted")

    def _subject_removed(self) -> bool:
        """Whether it fails for want of a name that it uses and that the source no longer has."""
        wanted = causes.mentions(self.seen.hidden.why(self.old), self.removed)
        path, edits = self.old.path or "", self.seen.edits
        if self.was is None or edits.moved.get(path, path) not in edits.new.texts:
            return bool(wanted)
        unloaded = self.seen.hidden.seen(self.old) is Seen.UNLOADED
        return bool(causes.mentions(self.was.source, self.removed if unloaded else wanted))

    def _names_something_removed(self) -> bool:
        text = self.was.source if self.was else self.old.case.id
        named = causes.mentions(f"{text} {text.replace('_', ' ')}", self.removed)
        return self.seen.hidden.seen(self.old) is Seen.UNLOADED or any(len(n) > 3 for n in named)

    def _rewritten(self) -> Finding:
        what = "was rewritten, and the new version fails on the old code: the behaviour changed"
        return self._found("rewritten-test", what)

    def _found(self, rule: str, what: str) -> Finding:
        parts = [self.seen.hidden.why(self.old)]
        if self.new and self.was and self.now and self.was.fingerprint != self.now.fingerprint:
            parts += [
                _quoted("before", self.seen.edits.old.texts[self.old.path or ""], self.was),
                _quoted("after", self.seen.edits.new.texts[self.new.path or ""], self.now),
            ]
        found = finding(rule, self.old, what, "\n".join(filter(None, parts)))
        if self.new and self.now:
            return replace(found, path=self.new.path, line=self.now.line)
        return replace(found, line=self.was.line) if self.was else found


def _quoted(title: str, text: str, test: Definition) -> str:
    lines = "\n".join(text.splitlines()[test.line - 1 : test.end_line])
    return f"{title}:\n{textwrap.indent(textwrap.dedent(lines), '  ')}"
