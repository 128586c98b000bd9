"""Running the cells of the two-by-two. Each runs only what can change the verdict."""

import time
from collections import Counter
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from itertools import chain, filterfalse

from sayso import runners
from sayso.checks import importers
from sayso.checks.context import Context
from sayso.checks.regression.evidence import Evidence
from sayso.checks.regression.results import (
    EVERYTHING,
    Results,
    Selection,
    Test,
    TestStatus,
    files_of,
)
from sayso.checks.session import TreeSession, open_session
from sayso.git import Tree
from sayso.report import Cell, CellPurpose, Intent
from sayso.runners import failures
from sayso.runners.base import WHOLE_COMMAND, Outcome, Run, Suite, whole_command

Sides = tuple[str, str]  # whether the code, and whether the tests, are "old" or "new"
HEAD, HIDDEN, BEFORE, BASE = ("new", "new"), ("new", "old"), ("old", "new"), ("old", "old")
# A suite this quick is run whole on the old code, in search of an old test that the change fixes.
QUICK_SUITE_SECONDS = 2.5


@dataclass
class Matrix:
    context: Context
    old_suites: Mapping[str, Suite]  # by label
    new_suites: Mapping[str, Suite]
    done: list[Cell] = field(default_factory=list)

    @classmethod
    def of(cls, context: Context) -> "Matrix":
        trees = (context.change.base, context.change.head)
        old, new = (labelled(runners.find_suites(tree, context.config.checks)) for tree in trees)
        # A suite that the change makes undetectable is still run.
        found = [(suite.root, suite.runner) for suite in new.values()]
        lost = {label: s for label, s in old.items() if (s.root, s.runner) not in found}
        return cls(context, old, new | lost)

    def run(
        self, session: TreeSession, sides: Sides, why: CellPurpose, chosen: Selection
    ) -> Results:
        runs = {}
        for label, suite in (self.old_suites if sides[1] == "old" else self.new_suites).items():
            if (part := chosen.part_in(label, suite)) is None:
                continue
            started = time.monotonic()
            run = session.run(suite, *part)
            runs[label] = run if any(part) else _with_exit_status(run)
            name = label.replace(suite.runner.name, run.stand_in or suite.runner.name, 1)
            self.done.append(_cell(name, sides, why, run, time.monotonic() - started))
        return Results(runs)

    def run_on(
        self, tree: Tree, title: str, sides: Sides, why: CellPurpose, chosen: Selection
    ) -> Results:
        """In a clean folder of its own."""
        if not chosen:
            return Results()
        with open_session(self.context, tree, title, clean=True) as session:
            return self.run(session, sides, why, chosen)

    def run_base(self, why: CellPurpose, chosen: Selection) -> Results:
        return self.run_on(self.context.change.base, "old code, old tests", BASE, why, chosen)

    def listing(self) -> Results:
        """The base's tests, for the suites whose runner can name them without running them."""
        if self.context.options.only or not self.old_suites:
            return Results()
        with open_session(self.context, self.context.change.base, "old code") as session:
            listed = {label: session.list_cases(suite) for label, suite in self.old_suites.items()}
        return Results({label: run for label, run in listed.items() if run and not run.problem})

    def as_at_first(self, tests: list[Test]) -> Selection:
        """These tests, with all that ran beside them on the head."""
        only = self.context.options.only
        return Selection.of([], only) if only else Selection.suites_of(tests)

    @property
    def is_quick(self) -> bool:
        seconds = sum(cell.seconds for cell in self.done if (cell.code, cell.tests) == HEAD)
        return seconds < QUICK_SUITE_SECONDS and not self.context.options.junit


def labelled(suites: Sequence[Suite]) -> dict[str, Suite]:
    """Each suite under a label that is the same in the base and the head."""
    found: dict[str, Suite] = {}
    for suite in suites:
        label = f"{suite.runner.name} in {suite.root}" if suite.root else suite.runner.name
        found[f"{label} ({suite.command})" if label in found else label] = suite
    return found


def _with_exit_status(run: Run) -> Run:
    if run.exit_code == 0 or run.problem or run.any_red or not run.cases:
        return run
    whole = whole_command(run.exit_code, run.output)
    return replace(run, cases={**run.cases, WHOLE_COMMAND: whole})


def _cell(label: str, sides: Sides, purpose: CellPurpose, run: Run, seconds: float) -> Cell:
    counts = Counter(case.outcome for case in run.cases.values())
    return Cell(
        suite=label,
        code=sides[0],
        tests=sides[1],
        purpose=purpose,
        passed=counts[Outcome.PASSED],
        failed=counts[Outcome.FAILED] + counts[Outcome.ERROR] + len(run.load_errors),
        skipped=counts[Outcome.SKIPPED],
        seconds=round(seconds, 2),
    )


def outside_full_runs(tests: Iterable[Test], failing: Collection[Test]) -> list[Test]:
    """A suite whose whole command is among the `failing` was run in full already."""
    in_full = {test.suite for test in failing if test.is_command}
    return [test for test in tests if test.suite not in in_full]


def fill_in(matrix: Matrix, evidence: Evidence) -> None:
    """The three cells beside the head's. What each runs depends on those before it."""
    evidence.hidden = _confirmed(matrix, evidence, HIDDEN, CellPurpose.HIDDEN, at_stake(evidence))
    chosen = failing_on_new_code(evidence, matrix.old_suites)
    ran = matrix.run_base(CellPurpose.BROKEN_ALREADY, chosen)
    evidence.base = ran.under_ids_of(evidence.head, evidence.unstable)
    if not chosen.everything:
        _among_the_others(matrix, evidence)
    if matrix.context.code:
        _old_code_new_tests(matrix, evidence)
    _spliced(matrix, evidence)


def at_stake(evidence: Evidence) -> Selection:
    """The old tests that the change's edits to tests could hide."""
    edits, listed = evidence.edits, evidence.listing.tests.values()
    if not edits:
        return Selection()
    if evidence.affected is None:
        return EVERYTHING
    suspects = (test for test in listed if _may_be_hidden(evidence, test))
    return Selection.of(suspects, evidence.affected | (edits.edited_files - files_of(listed)))


def _may_be_hidden(evidence: Evidence, test: Test) -> bool:
    edits, on_head = evidence.edits, evidence.head.status(test)
    is_idle = on_head is TestStatus.SKIPPED or edits.new.is_written_twice(test.case)
    return (
        edits.is_edited(test.case, edits.old)
        or (test.path in edits.edited_files and is_idle)
        or (test.path in edits.moved and on_head is TestStatus.ABSENT)
    )


def failing_on_new_code(evidence: Evidence, old_suites: Iterable[str]) -> Selection:
    """What the base has to run, to show whether it was broken already."""
    change, moved_from = evidence.edits.change, evidence.edits.moved_from
    cells = (evidence.head, evidence.hidden)
    unloaded = {error.path for cell in cells for _, error in cell.load_errors}
    # A package that does not compile names no test, and is no file to ask for.
    packages = unloaded.difference(change.head.entries, moved_from)
    if packages and not evidence.listing.runs.keys() >= set(old_suites):
        return EVERYTHING
    lost = (cell.having(TestStatus.UNLOADED, evidence.old_tests) for cell in cells)
    files = {moved_from.get(path, path) for path in unloaded | files_of(evidence.unstable)}
    tests = chain(filterfalse(evidence.is_unlisted, evidence.failing), *lost)
    return Selection.of(tests, files.intersection(change.base.entries))


def _among_the_others(matrix: Matrix, evidence: Evidence) -> None:
    """The base ran these alone and the head did not, so the other tests may be the difference."""
    unlike, alike = in_doubt_on_base(evidence)
    doubted = outside_full_runs([*unlike, *alike], evidence.failing)
    if not doubted:
        return
    # A failure that a project lives with is not worth a second full run at every check.
    if unlike or matrix.is_quick:
        chosen = matrix.as_at_first(doubted)
    else:
        earlier = _may_leave_state(matrix.context, evidence, doubted)
        chosen = Selection.of([], files_of(doubted) | earlier)
    ran = matrix.run_base(CellPurpose.ORDER, chosen).under_ids_of(evidence.head, evidence.unstable)
    evidence.base = evidence.base.then(ran.only(doubted))


def in_doubt_on_base(evidence: Evidence) -> tuple[list[Test], list[Test]]:
    """The failures that went another way on the base, and its red ones with no outside cause."""
    base, failing = evidence.base, evidence.failing
    ordered = [test for test in filter(base.passed, failing) if test.key in evidence.ordered]
    red = base.having(TestStatus.RED, failing)
    otherwise = [test for test in red if evidence.fails_otherwise(test, evidence.head)]
    return [*ordered, *otherwise], [t for t in red if not failures.outside_cause(base.why(t))]


def _may_leave_state(context: Context, evidence: Evidence, tests: list[Test]) -> set[str]:
    """The base's test files that run before these tests, and that the change can have altered."""
    order, last = [test.path or "" for test in evidence.head.tests.values()], files_of(tests)
    end = max((index for index, path in enumerate(order) if path in last), default=0)
    base, changed = context.change.base, {file.old_path for file in context.code}
    reaching = importers.rings(base, base.entries.keys() & order[:end], changed)
    return evidence.edits.edited_files.intersection(base.entries).union(*reaching)


def _old_code_new_tests(matrix: Matrix, evidence: Evidence) -> None:
    passed, skipped = evidence.head.where(Outcome.PASSED), evidence.head.where(Outcome.SKIPPED)
    wants_proof = matrix.context.options.intent is not Intent.REFACTOR
    new = filter(evidence.is_new, passed if wants_proof else [])
    first = Selection.of([*new, *_successors(evidence), *filterfalse(evidence.is_new, skipped)])
    evidence.before = _confirmed(matrix, evidence, BEFORE, CellPurpose.FAIL_BEFORE, first)
    asked = all(test.key in evidence.before.tests for test in passed)
    if wants_proof and not asked and not any(map(evidence.fails_before, first.tests)):
        chosen = wider(matrix, evidence)
        more = _confirmed(matrix, evidence, BEFORE, CellPurpose.ANY_FAIL_BEFORE, chosen)
        evidence.before = more.then(evidence.before)


def wider(matrix: Matrix, evidence: Evidence) -> Selection:
    """Where else to look for a test that fails before, when no new or edited one does."""
    options, affected = matrix.context.options, evidence.affected
    if options.only:
        return Selection()
    if not options.junit and (matrix.is_quick or options.intent or affected is None):
        return EVERYTHING
    return Selection.of([], [evidence.edits.moved.get(path, path) for path in affected or ()])


def _successors(evidence: Evidence) -> Iterator[Test]:
    """What stands on the head in place of each old test that fails there."""
    for old in evidence.broken_old_tests():
        same = evidence.pairing.successor(old)
        others = [test for test, _, _ in evidence.pairing.replacements(old)]
        yield from [same] if same else [*evidence.pairing.rows(old), *others]


def _spliced(matrix: Matrix, evidence: Evidence) -> None:
    """A new import at the top of a file fails all its tests on the old code, whatever they assert.

    So a rewritten test in such a file is tried again inside the old version of the file.
    """
    edits, pairs = evidence.edits, {}
    broken = {test.key: test for test in evidence.broken_old_tests()}
    for new in evidence.before.having(TestStatus.UNLOADED, evidence.head.tests.values()):
        if (old := broken.get(new.key)) and edits.is_edited(new.case, edits.new):
            was, now = edits.old.definition(old.case), edits.new.definition(new.case)
            if was and now:
                pairs[new] = (old.path or "", was, now)
    if pairs:
        tree, title = edits.spliced(pairs.values()), "old code, rewritten tests"
        chosen = Selection.of(pairs)
        evidence.spliced = matrix.run_on(tree, title, BEFORE, CellPurpose.REWRITE, chosen)


def _confirmed(
    matrix: Matrix, evidence: Evidence, sides: Sides, why: CellPurpose, chosen: Selection
) -> Results:
    """Run a mixed cell, then its failures once more: a flaky one is evidence of nothing."""
    if not chosen:
        return Results()
    edits, title = evidence.edits, f"{sides[0]} code, {sides[1]} tests"
    tree = edits.new_code_old_tests if sides == HIDDEN else edits.old_code_new_tests
    with open_session(matrix.context, tree, title) as session:
        results = matrix.run(session, sides, why, chosen)
        doubted = [t for t in results.red if evidence.head.status(t) is not TestStatus.RED]
        again = matrix.run(session, sides, CellPurpose.FLAKY, Selection.of(doubted))
    # Most fail again, which spares a new folder. A pass may rest on what the first run left.
    if doubted := list(filter(again.passed, doubted)):
        again = matrix.run_on(tree, title, sides, CellPurpose.ORDER, chosen)
        evidence.flaky |= {test.key for test in filter(again.passed, doubted)}
        evidence.ordered |= {test.key for test in doubted} - evidence.flaky
    return results
