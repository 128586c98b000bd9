"""Where the run on the head, red or green, cannot speak for the change."""

from collections.abc import Mapping
from itertools import islice

from sayso import languages, syntax
from sayso.checks.context import Context
from sayso.checks.kinds import FileKind, has_runner
from sayso.checks.regression.evidence import Evidence
from sayso.checks.regression.results import Results, Test, files_of
from sayso.checks.regression.upgrades import uninstalled_upgrades
from sayso.git import FileChange, Tree
from sayso.paths import is_test_file
from sayso.report import NotChecked, count
from sayso.runners.base import Outcome, Run, Suite
from sayso.runners.recipes import extension_recipes

NO_COMMAND_CAUSE = "No test command was found"
NO_COMMAND_REMEDY = 'Set "test" under [checks] in sayso.toml.'
NO_COMMAND = f"{NO_COMMAND_CAUSE}. {NO_COMMAND_REMEDY}"
_COMPILED = (".so", ".pyd", ".dylib", ".node")


def find_gaps(
    context: Context, suites: Mapping[str, Suite], evidence: Evidence
) -> tuple[list[str], list[NotChecked]]:
    """The reasons that make the tests `unverified`, and the gaps that leave the verdict alone."""
    changed = [file.path for file in (*context.code, *evidence.edits.files)]
    near = {label for label, suite in suites.items() if _tests_any(suite, changed)}
    reasons, aside = _suite_problems(suites, evidence, near)
    untested = _without_a_suite(context.code, suites)
    aside += (NotChecked(path, "no test suite was found for its language") for path in untested)
    if context.code:
        if len(untested) == len(context.code) and not near:
            reasons.append(f"No suite tests {untested[0]}. {NO_COMMAND_REMEDY}")
        reasons += filter(None, (_added_tests_idle(evidence), _stale_extension(context, suites)))
    reasons += islice(uninstalled_upgrades(context, {suite.root for suite in suites.values()}), 1)
    if context.options.only:
        files = count(len(context.options.only), "test file")
        reasons.append(f'A partial run, of the {files} nearest the change. Run "sayso check".')
    return reasons, aside


def only_lacks_tests(context: Context, suites: Mapping[str, Suite], head: Results) -> bool:
    """Whether the changed code has no tests at all, and nothing else is amiss with the run."""
    tree, changed = context.change.head, [file.path for file in context.code]
    if FileKind.TEST in context.kinds.values():
        return False
    if head.problem or head.load_errors or context.options.only:
        return False
    near = (head.runs.get(label) for label, s in suites.items() if _tests_any(s, changed))
    if any(run is None or run.cases for run in near):
        return False
    if any(uninstalled_upgrades(context, {"", *(suite.root for suite in suites.values())})):
        return False
    # Tests that exist, and that nothing here could run, may be red.
    spoken = {languages.of(path).name for path in changed}
    files = (p for p in tree.entries if is_test_file(p) and languages.of(p).name in spoken)
    return not any(getattr(syntax.outline(p, tree.text(p)), "tests", True) for p in files)


def _suite_problems(
    suites: Mapping[str, Suite], evidence: Evidence, near: set[str]
) -> tuple[list[str], list[NotChecked]]:
    reasons, aside = [], []
    passing = {test.suite for test in (*evidence.head.where(Outcome.PASSED), *evidence.recovered)}
    needed = near or (set() if passing else set(suites))
    for label, run in evidence.head.runs.items():
        problem = _problem(suites[label], run, label in passing, evidence.edits.change.head)
        if not problem:
            continue
        if run.stale_output or (label in needed and not _is_covered(run, near & passing)):
            reasons.append(problem if len(suites) == 1 else f"{label}: {problem}")
        else:
            aside.append(NotChecked(suite_gap(label), problem))
    return reasons, aside


def _problem(suite: Suite, run: Run, any_passed: bool, head: Tree) -> str:
    if not any(map(suite.holds, head.entries)):
        return ""  # the change deletes the whole package
    if run.problem or any_passed:
        return run.problem
    ran = f"of {len(run.cases)}" if run.cases else "was found, so none"
    return f'No test {ran} passed. Run "{suite.command}" to see why.'


def suite_gap(label: str) -> str:
    """What a report lists as not checked for a suite that did not run."""
    return f"the tests of {label}"


def _tests_any(suite: Suite, paths: list[str]) -> bool:
    return any(suite.holds(path) and _speaks(suite, path) for path in paths)


def _without_a_suite(code: list[FileChange], suites: Mapping[str, Suite]) -> list[str]:
    programs = filter(has_runner, (file.path for file in code))
    return [path for path in programs if not any(_speaks(s, path) for s in suites.values())]


def _speaks(suite: Suite, path: str) -> bool:
    return suite.configured or suite.may_run(path)


def _is_covered(run: Run, neighbours: set[str]) -> bool:
    """A package with no tests of its own is no gap where its neighbours' tests passed."""
    return bool(neighbours) and not (run.cases or run.problem or run.load_errors)


def _is_new_and_runs(evidence: Evidence, test: Test) -> bool:
    written = evidence.edits.new.definition(test.case)
    if test.case.outcome is Outcome.SKIPPED:
        return False
    if written is None:
        return evidence.is_new(test)
    return evidence.edits.is_added(test.case) and not written.empty


def _added_tests_idle(evidence: Evidence) -> str:
    head, added = evidence.head, evidence.edits.added
    tests = head.tests.values()
    path = next((path for path in added if is_test_file(path) or path in files_of(tests)), "")
    if not path or head.by_exit_status or head.problem:
        return ""
    if any(_is_new_and_runs(evidence, test) for test in tests):
        return ""
    first = added[path][0]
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
    built = [path for path in ignored.present() if path.endswith(_COMPILED)]
    if all(path in ignored.copied for path in built):  # `rebuilds` makes those again
        sources = [s for s in sources if not extension_recipes(built, [s], context.change.head)]
    if sources and built and not context.config.checks.build:
        return f'{sources[0]} changed, and nothing rebuilds it. Set "build" under [checks].'
    return ""
