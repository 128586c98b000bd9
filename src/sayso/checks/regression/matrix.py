"""Filling in the other three cells, lazily: each runs only what can change the verdict."""

from collections.abc import Callable, Iterable, Iterator

from sayso.checks import importers
from sayso.checks.context import Context
from sayso.checks.regression.cells import Cells
from sayso.checks.regression.evidence import Evidence
from sayso.checks.regression.results import EVERYTHING, Results, Selection, Test, TestStatus
from sayso.checks.session import visit
from sayso.report import Intent
from sayso.runners import failures
from sayso.runners.base import WHOLE_COMMAND, Outcome

HEAD, HIDDEN, BEFORE, BASE = ("new", "new"), ("new", "old"), ("old", "new"), ("old", "old")
# A suite this quick is run whole on the old code, in search of an old test that the change mends.
QUICK_SUITE_SECONDS = 2.5


def run_again(context: Context, cells: Cells, seen: Evidence) -> None:
    """The head's failures once more, to find those that are flaky or depend on other tests.

    Each run has a clean folder: a test that passes on what an earlier run left is not flaky.
    """

    def run(purpose: str, chosen: Selection) -> Results:
        with visit(context, context.change.head, "new code, again", clean=True) as here:
            return cells.run(here, HEAD, purpose, chosen)

    if not context.options.junit:
        _load_again(context, seen, run)
    first = seen.head
    if not first.red:
        return
    again = run("is it flaky?", Selection.of(first.red))
    seen.unstable = [t for t in first.red if t.path and again.seen(t) is TestStatus.ABSENT]
    if seen.unstable:
        ran = run("is it flaky?", Selection.of([], _files(seen.unstable)))
        again = again.then(ran.under_ids_of(first, seen.unstable).only(seen.unstable))
    in_full = {test.suite for test in first.red if test.case.id == WHOLE_COMMAND}
    doubted = [
        t for t in first.red if again.seen(t) is TestStatus.PASSED and t.suite not in in_full
    ]
    # Twice, so that a test that fails every other time is not taken for one that depends on order.
    for _ in range(2):
        if doubted:
            ran = run("does the order matter?", _as_at_first(context, doubted))
            again = again.then(ran.under_ids_of(first, seen.unstable).only(doubted))
            doubted = [test for test in doubted if again.seen(test) is not TestStatus.PASSED]
    seen.again, seen.ordered = again, {test.key for test in doubted}


def _load_again(context: Context, seen: Evidence, run: Callable[[str, Selection], Results]) -> None:
    """A file that loads by itself, and then among the others, gives the head its tests."""
    doubted = [
        (suite, error)
        for suite, error in seen.head.load_errors
        if error.path in context.change.head and not seen.listing.load_error(suite, error.path)
        if not failures.only_lacks_a_name(error.message)
    ]
    chosen, loaded = Selection.of([], (error.path for _, error in doubted)), list[Test]()
    for purpose in ("is it flaky?", "does the order matter?"):
        if not doubted:
            return
        ran, places = run(purpose, chosen), {(suite, error.path) for suite, error in doubted}
        whole = (test for test in ran.tests.values() if not ran.runs[test.suite].problem)
        loaded = [
            test
            for test in whole
            if (test.suite, test.path) in places and not ran.load_error(test.suite, test.path)
        ]
        doubted = [(s, e) for s, e in doubted if any(t.path == e.path for t in loaded)]
        chosen = _as_at_first(context, loaded)
    seen.flaky_loads = doubted
    seen.head = seen.head.without(doubted).then(ran.only(loaded))


def _files(tests: Iterable[Test]) -> set[str]:
    return {test.path for test in tests if test.path}


def _as_at_first(context: Context, tests: list[Test]) -> Selection:
    """These tests, with all that ran beside them on the head."""
    only = context.options.only
    return Selection.of([], only) if only else Selection.suites_of(tests)


def gather(context: Context, cells: Cells, seen: Evidence) -> None:
    _new_code_old_tests(context, cells, seen)
    _old_code_old_tests(context, cells, seen)
    _old_code_new_tests(context, cells, seen)
    _spliced(context, cells, seen)


def _new_code_old_tests(context: Context, cells: Cells, seen: Evidence) -> None:
    edits = seen.edits
    if not edits:
        return
    if seen.disturbed is None:
        chosen = EVERYTHING
    else:
        listed = {test.path for test in seen.listing.tests.values()}
        suspects = [
            test
            for test in seen.listing.tests.values()
            if edits.is_edited(test.case, edits.old)
            or (test.path in edits.edited_files and _hidden_on_head(seen, test))
            or (test.path in edits.moved and seen.head.seen(test) is TestStatus.ABSENT)
        ]
        chosen = Selection.of(suspects, seen.disturbed | (edits.edited_files - listed))
    seen.hidden = _confirmed(context, cells, seen, HIDDEN, "what did the edit hide?", chosen)


def _hidden_on_head(seen: Evidence, test: Test) -> bool:
    return seen.head.seen(test) is TestStatus.SKIPPED or seen.edits.new.is_written_twice(test.case)


def _old_code_old_tests(context: Context, cells: Cells, seen: Evidence) -> None:
    failing = [*seen.head.red, *seen.hidden.red]
    unloaded = [error.path for _, error in (*seen.head.load_errors, *seen.hidden.load_errors)]
    moved_from, files = seen.edits.moved_from, [*unloaded, *_files(seen.unstable)]
    chosen = Selection.of(
        [
            *(test for test in failing if not seen.is_unlisted(test)),
            *(test for test in seen.old_tests if seen.head.seen(test) is TestStatus.UNLOADED),
            *(test for test in seen.old_tests if seen.hidden.seen(test) is TestStatus.UNLOADED),
        ],
        [old for path in files if (old := moved_from.get(path, path)) in context.change.base],
    )
    # A package that does not compile names no test, and is no file to ask for.
    if any(path not in context.change.head and path not in moved_from for path in unloaded):
        chosen = chosen if seen.listing.runs.keys() >= cells.old_suites.keys() else EVERYTHING
    if not chosen:
        return
    with visit(context, context.change.base, "old code, old tests") as here:
        ran = cells.run(here, BASE, "was it broken already?", chosen)
    seen.base = ran.under_ids_of(seen.head, seen.unstable)
    if not chosen.everything:
        _among_the_others(context, cells, seen, failing)


def _among_the_others(context: Context, cells: Cells, seen: Evidence, failing: list[Test]) -> None:
    """The base ran these alone and the head did not, so the other tests may be the difference."""
    ordered = [
        t for t in failing if t.key in seen.ordered and seen.base.seen(t) is TestStatus.PASSED
    ]
    red = [test for test in failing if seen.base.seen(test) is TestStatus.RED]
    otherwise = [test for test in red if seen.fails_otherwise(test, seen.head)]
    alike = [test for test in red if not failures.outside_cause(seen.base.why(test))]
    in_full = {test.suite for test in failing if test.case.id == WHOLE_COMMAND}
    doubted = [test for test in (*ordered, *otherwise, *alike) if test.suite not in in_full]
    if not doubted:
        return
    # A failure that a project lives with is not worth a second full run at every check.
    if ordered or otherwise or _is_quick(context, cells):
        chosen = _as_at_first(context, doubted)
    else:
        chosen = Selection.of([], _files(doubted) | _may_leave_state(context, seen, doubted))
    if chosen:
        with visit(context, context.change.base, "old code, old tests") as here:
            ran = cells.run(here, BASE, "does the order matter?", chosen)
        seen.base = seen.base.then(ran.under_ids_of(seen.head, seen.unstable).only(doubted))


def _may_leave_state(context: Context, seen: Evidence, tests: list[Test]) -> set[str]:
    """The base's test files that run before these tests, and that the change can have altered."""
    order, last = [test.path for test in seen.head.tests.values()], _files(tests)
    end = max((index for index, path in enumerate(order) if path in last), default=0)
    base, changed = context.change.base, {file.old_path for file in context.code}
    earlier = {path for path in order[:end] if path and path in base}
    reaching = {path for ring in importers.rings(base, earlier, changed) for path in ring}
    return reaching | {path for path in seen.edits.edited_files if path in base}


def _is_quick(context: Context, cells: Cells) -> bool:
    seconds = sum(cell.seconds for cell in cells.done if (cell.code, cell.tests) == HEAD)
    return seconds < QUICK_SUITE_SECONDS and not context.options.junit


def _old_code_new_tests(context: Context, cells: Cells, seen: Evidence) -> None:
    if not context.code:
        return
    passed = seen.head.where(Outcome.PASSED)
    wants_proof = context.options.intent is not Intent.REFACTOR
    new = [test for test in passed if wants_proof and seen.is_new(test)]
    skipped = [test for test in seen.head.where(Outcome.SKIPPED) if not seen.is_new(test)]
    first = Selection.of([*new, *_successors(seen), *skipped])
    wider = _wider(context, cells, seen) if wants_proof else Selection()
    seen.before = _confirmed(context, cells, seen, BEFORE, "do they fail before?", first)
    asked = all(test.key in seen.before.tests for test in passed)
    if not asked and not any(seen.fails_before(test) for test in first.tests):
        more = _confirmed(context, cells, seen, BEFORE, "does any fail before?", wider)
        seen.before = more.then(seen.before)


def _wider(context: Context, cells: Cells, seen: Evidence) -> Selection:
    """Where else to look for a test that fails before, when no new or edited one does."""
    quick, disturbed = _is_quick(context, cells), seen.disturbed
    if context.options.only:
        return Selection()
    if not context.options.junit and (quick or context.options.intent or disturbed is None):
        return EVERYTHING
    return Selection.of([], [seen.edits.moved.get(path, path) for path in disturbed or ()])


def _successors(seen: Evidence) -> Iterator[Test]:
    """What stands on the head in place of each old test that fails there."""
    for old in seen.broken_old_tests():
        same = seen.pairing.successor(old)
        others = [test for test, _, _ in seen.pairing.replacements(old)]
        yield from [same] if same else [*seen.pairing.rows(old), *others]


def _spliced(context: Context, cells: Cells, seen: Evidence) -> None:
    """A new import at the top of a file fails all its tests on the old code, whatever they assert.

    So a rewritten test in such a file is tried again inside the old version of the file.
    """
    edits, pairs, tests = seen.edits, [], []
    for old in seen.broken_old_tests():
        new = seen.head.tests.get(old.key)
        if (
            new
            and seen.before.seen(new) is TestStatus.UNLOADED
            and edits.is_edited(new.case, edits.new)
        ):
            was, now = edits.old.definition(old.case), edits.new.definition(new.case)
            if old.path and was and now:
                pairs.append((old.path, was, now))
                tests.append(new)
    if pairs:
        with visit(context, edits.spliced(pairs), "old code, rewritten tests") as here:
            ran = cells.run(here, BEFORE, "is it the rewrite that fails?", Selection.of(tests))
        seen.spliced = ran


def _confirmed(
    context: Context,
    cells: Cells,
    seen: Evidence,
    cell: tuple[str, str],
    purpose: str,
    chosen: Selection,
) -> Results:
    """Run a mixed cell, then its failures once more: a flaky one is evidence of nothing."""
    if not chosen:
        return Results()
    tree = seen.edits.new_code_old_tests if cell == HIDDEN else seen.edits.old_code_new_tests
    title = f"{cell[0]} code, {cell[1]} tests"
    with visit(context, tree, title) as here:
        results = cells.run(here, cell, purpose, chosen)
        doubted = [test for test in results.red if seen.head.seen(test) is not TestStatus.RED]
        again = cells.run(here, cell, "is it flaky?", Selection.of(doubted))
    # Most fail again, which spares a new folder. A pass may rest on what the first run left.
    if doubted := [test for test in doubted if again.seen(test) is TestStatus.PASSED]:
        with visit(context, tree, title) as here:
            again = cells.run(here, cell, "does the order matter?", chosen)
        seen.flaky |= {test.key for test in doubted if again.seen(test) is TestStatus.PASSED}
        seen.ordered |= {test.key for test in doubted} - seen.flaky
    return results
