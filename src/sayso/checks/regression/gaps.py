"""Where the run on the head, red or green, cannot speak for the change."""

from collections.abc import Mapping
from itertools import islice

from sayso import languages
from sayso.checks.context import Context
from sayso.checks.kinds import has_runner
from sayso.checks.regression.evidence import Evidence
from sayso.checks.regression.uninstalled import uninstalled_upgrades
from sayso.paths import is_test_file
from sayso.report import NotChecked, count
from sayso.runners.base import Outcome, Suite

NO_COMMAND_CAUSE = "No test command was found"
NO_COMMAND_REMEDY = 'Set "test" under [checks] in sayso.toml.'
NO_COMMAND = f"{NO_COMMAND_CAUSE}. {NO_COMMAND_REMEDY}"
_COMPILED = (".so", ".pyd", ".dylib", ".node")


def find_gaps(
    context: Context, suites: Mapping[str, Suite], seen: Evidence
) -> tuple[list[str], list[NotChecked]]:
    """The reasons that make the tests `unverified`, and the gaps that leave the verdict alone."""
    reasons, aside = [], []
    changed = [file.path for file in (*context.code, *seen.edits.files)]
    near = {label for label, suite in suites.items() if any(_tests(suite, p) for p in changed)}
    passed = [*seen.head.where(Outcome.PASSED), *seen.recovered]
    for label, run in seen.head.runs.items():
        problem = run.problem
        if not any(map(suites[label].holds, context.change.head.entries)):
            continue  # the change deletes the whole package
        if not problem and not any(test.suite == label for test in passed):
            ran = f"of {len(run.cases)}" if run.cases else "was found, so none"
            problem = f'No test {ran} passed. Run "{suites[label].command}" to see why.'
        needed = (label in near or not (near or passed)) and not _covered(label, seen, near)
        if problem and (needed or run.stale_output):
            reasons.append(problem if len(suites) == 1 else f"{label}: {problem}")
        elif problem:
            aside.append(NotChecked(suite_gap(label), problem))
    untested = [
        file.path
        for file in context.code
        if has_runner(file.path) and not any(_speaks(s, file.path) for s in suites.values())
    ]
    aside += [NotChecked(path, "no test suite was found for its language") for path in untested]
    if untested and len(untested) == len(context.code) and not near:
        reasons.append(f'No suite tests {untested[0]}. Set "test" under [checks] in sayso.toml.')
    if context.code:
        reasons += filter(None, (_added_tests_idle(seen), _stale_extension(context, suites)))
    reasons += islice(uninstalled_upgrades(context, {suite.root for suite in suites.values()}), 1)
    if context.options.only:
        files = count(len(context.options.only), "test file")
        reasons.append(f'A partial run, of the {files} nearest the change. Run "sayso check".')
    return reasons, aside


def suite_gap(label: str) -> str:
    """What a report lists as not checked for a suite that did not run."""
    return f"the tests of {label}"


def _tests(suite: Suite, path: str) -> bool:
    return suite.holds(path) and _speaks(suite, path)


def _speaks(suite: Suite, path: str) -> bool:
    return suite.configured or suite.may_run(path)


def _covered(label: str, seen: Evidence, near: set[str]) -> bool:
    """A package with no tests of its own is no gap where its neighbours' tests ran."""
    run = seen.head.runs[label]
    empty = not (run.cases or run.problem or run.load_errors)
    return empty and any(test.suite in near for test in seen.head.where(Outcome.PASSED))


def _added_tests_idle(seen: Evidence) -> str:
    edits = seen.edits
    with_cases = {test.path for test in seen.head.tests.values()}
    added = [
        (p, tests[0]) for p, tests in edits.added.items() if is_test_file(p) or p in with_cases
    ]
    if not added or any(r.exit_status_only or r.problem for r in seen.head.runs.values()):
        return ""
    for test in seen.head.tests.values():
        written = edits.new.definition(test.case)
        is_added = edits.is_added(test.case) if written else seen.is_new(test)
        idle = test.case.outcome is Outcome.SKIPPED or (written and written.empty)
        if is_added and not idle:
            return ""
    path, first = added[0]
    return (
        f"None of the tests that this change adds could run and check anything, such as "
        f"{first.name[-1]} in {path}. See that they are collected, not skipped, and not empty."
    )


def _stale_extension(context: Context, suites: Mapping[str, Suite]) -> str:
    ignored = context.snapshots.ignored
    sources = [
        file.path
        for file in context.code
        if ".so" in languages.of(file.path).outputs
        and not any(suite.may_run(file.path) for suite in suites.values())
    ]
    built = any(path.endswith(_COMPILED) for path in ignored.present())
    if sources and built and not context.config.checks.build:
        return f'{sources[0]} changed, and nothing rebuilds it. Set "build" under [checks].'
    return ""
