"""Filling in the other three cells, lazily: each runs only what can change the verdict."""

from collections.abc import Iterator

from sayso.checks.context import Context
from sayso.checks.two_by_two.cells import Cells
from sayso.checks.two_by_two.evidence import Evidence
from sayso.checks.two_by_two.results import EVERYTHING, Results, Seen, Selection, Test
from sayso.checks.visits import Visit, visit
from sayso.report import Intent
from sayso.runners.model import Outcome

HEAD, HIDDEN, BEFORE, BASE = ("new", "new"), ("new", "old"), ("old", "new"), ("old", "old")
# A suite this quick is run whole on the old code, in search of an old test that the change mends.
QUICK_SUITE_SECONDS = 2.5


def run_again(cells: Cells, head: Visit, first: Results) -> Results:
    """The head's failures once more. One that passes alone may still fail after the others."""
    again = cells.run(head, HEAD, "is it flaky?", Selection.of(first.red))
    doubted = [test for test in first.red if again.seen(test) is Seen.PASSED]
    # Twice, so that a test that fails every other time is not taken for one that depends on order.
    for _ in range(2):
        if doubted:
            again = again.then(cells.run(head, HEAD, "does the order matter?", EVERYTHING))
            doubted = [test for test in doubted if again.seen(test) is not Seen.PASSED]
    return again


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
            or (test.path in edits.moved and seen.head.seen(test) is Seen.ABSENT)
        ]
        chosen = Selection.of(suspects, seen.disturbed | (edits.edited_files - listed))
    if chosen:
        with visit(context, edits.new_code_old_tests, "new code, old tests") as here:
            seen.hidden = _confirmed(cells, here, HIDDEN, "what did the edit hide?", chosen, seen)


def _hidden_on_head(seen: Evidence, test: Test) -> bool:
    return seen.head.seen(test) is Seen.SKIPPED or seen.edits.new.is_written_twice(test.case)


def _old_code_old_tests(context: Context, cells: Cells, seen: Evidence) -> None:
    failing = [*seen.head.red, *seen.hidden.red]
    unloaded = [error.path for _, error in (*seen.head.load_errors, *seen.hidden.load_errors)]
    moved_from = seen.edits.moved_from
    chosen = Selection.of(
        [
            *(test for test in failing if not seen.is_unlisted(test)),
            *(test for test in seen.old_tests if seen.head.seen(test) is Seen.UNLOADED),
            *(test for test in seen.old_tests if seen.hidden.seen(test) is Seen.UNLOADED),
        ],
        [old for path in unloaded if (old := moved_from.get(path, path)) in context.change.base],
    )
    # A package that does not compile names no test, and is no file to ask for.
    if any(path not in context.change.head and path not in moved_from for path in unloaded):
        chosen = chosen if seen.listing.runs.keys() >= cells.old_suites.keys() else EVERYTHING
    if not chosen:
        return
    with visit(context, context.change.base, "old code, old tests") as here:
        seen.base = cells.run(here, BASE, "was it broken already?", chosen)
        # One that fails for another reason there may only miss the tests before it.
        if not chosen.everything and any(
            seen.fails_otherwise(test, seen.head) for test in seen.head.red
        ):
            seen.base = seen.base.then(cells.run(here, BASE, "does the order matter?", EVERYTHING))


def _old_code_new_tests(context: Context, cells: Cells, seen: Evidence) -> None:
    if not context.code:
        return
    passed = seen.head.where(Outcome.PASSED)
    wants_proof = context.options.intent is not Intent.REFACTOR
    new = [test for test in passed if wants_proof and seen.is_new(test)]
    skipped = [test for test in seen.head.where(Outcome.SKIPPED) if not seen.is_new(test)]
    first = Selection.of([*new, *_successors(seen), *skipped])
    wider = _wider(context, cells, seen) if wants_proof else Selection()
    if not (first or wider):
        return
    with visit(context, seen.edits.old_code_new_tests, "old code, new tests") as here:
        seen.before = _confirmed(cells, here, BEFORE, "do they fail before?", first, seen)
        asked = all(test.key in seen.before.tests for test in passed)
        if not asked and not any(seen.fails_before(test) for test in first.tests):
            more = _confirmed(cells, here, BEFORE, "does any fail before?", wider, seen)
            seen.before = more.then(seen.before)


def _wider(context: Context, cells: Cells, seen: Evidence) -> Selection:
    """Where else to look for a test that fails before, when no new or edited one does."""
    quick = sum(c.seconds for c in cells.done if (c.code, c.tests) == HEAD) < QUICK_SUITE_SECONDS
    disturbed = seen.disturbed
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
        if new and seen.before.seen(new) is Seen.UNLOADED and edits.is_edited(new.case, edits.new):
            was, now = edits.old.definition(old.case), edits.new.definition(new.case)
            if old.path and was and now:
                pairs.append((old.path, was, now))
                tests.append(new)
    if pairs:
        with visit(context, edits.spliced(pairs), "old code, rewritten tests") as here:
            ran = cells.run(here, BEFORE, "is it the rewrite that fails?", Selection.of(tests))
        seen.spliced = ran


def _confirmed(
    cells: Cells,
    here: Visit,
    cell: tuple[str, str],
    purpose: str,
    chosen: Selection,
    seen: Evidence,
) -> Results:
    """Run a cell, then its failures once more: a flaky one is evidence of nothing."""
    results = cells.run(here, cell, purpose, chosen)
    doubted = [test for test in results.red if seen.head.seen(test) is not Seen.RED]
    again = cells.run(here, cell, "is it flaky?", Selection.of(doubted))
    seen.flaky |= {test.key for test in doubted if again.seen(test) is Seen.PASSED}
    return results
