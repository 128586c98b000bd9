"""The head's results from the JUnit XML of CI's own jobs, for a suite too large to run again."""

from collections import defaultdict
from collections.abc import Mapping
from dataclasses import replace

from sayso.checks.context import Context
from sayso.checks.regression.affected import disturbed_files
from sayso.checks.regression.cells import Cells
from sayso.checks.regression.edits import Edits
from sayso.checks.regression.matrix import HEAD
from sayso.checks.regression.results import EVERYTHING, Results, Selection
from sayso.checks.regression.unreported import unreported_files, words
from sayso.checks.session import TreeSession
from sayso.report import count
from sayso.runners import reportable_files
from sayso.runners.base import Case, Outcome, Run, Suite
from sayso.runners.junit import read_junit


def reported_results(context: Context, cells: Cells, here: TreeSession) -> Results:
    """The other cells run through the project's runner, so each case takes the runner's own id."""
    files, shards = context.options.junit, context.options.shards
    found = [file for file in files if file.is_file()]
    reported = read_junit(found, here.snapshot)
    if lacking := [str(file) for file in files if file not in found]:
        reported = replace(reported, problem=_missing(f"{lacking[0]} does not exist"))
    elif len(found) < shards:
        reported = replace(reported, problem=_missing(f"{len(found)} of {shards} reports came"))
    unclaimed, runs, commands = _Unclaimed(reported.cases), {}, {}
    for label, suite in cells.new_suites.items():
        if not suite.runner.per_test:
            # Its ids come from JUnit XML in every cell.
            chosen = Selection.of([], _unreported(context, cells, suite, reported))
            commands[label] = _run(cells, here, label, "what do the reports leave out?", chosen)
            continue
        own = here.list_cases(suite) or _run_those_at_stake(context, cells, here, label, reported)
        cases = {id: unclaimed.claim(case) for id, case in own.cases.items()}
        silent = [id for id, case in cases.items() if case.outcome is Outcome.LISTED]
        gap = f"no report holds {count(len(silent), 'test')}, such as {silent[0]}" if silent else ""
        problem = reported.problem or own.problem or (gap and _missing(gap))
        runs[label] = replace(own, cases=cases, problem=problem, exit_code=0)
    # A subtest's failure is its parent's too, and Vitest reports a load error as a failed test.
    told = {case.path for run in runs.values() for case in run.cases.values() if case.outcome.red}
    told |= {error.path for run in runs.values() for error in run.load_errors}
    rest = {id: c for id, c in unclaimed.cases.items() if not (c.outcome.red and c.path in told)}
    others = Results({next(iter(commands or runs), ""): replace(reported, cases=rest)})
    for label, run in commands.items():
        if run.cases or run.load_errors or run.problem:
            runs[label] = replace(run, problem=reported.problem or run.problem)
    return others.then(Results(runs))


def _missing(what: str) -> str:
    return (
        f"A shard is missing: {what}. Pass every job's report, and only select as checks.test does."
    )


def _run_those_at_stake(
    context: Context, cells: Cells, here: TreeSession, label: str, reported: Run
) -> Run:
    """A runner that cannot list its tests runs the few files that the other cells ask about,
    and those that are in no report."""
    cases = reported.cases.values()
    edits = Edits(context.change, context.kinds, {case.path or "" for case in cases})
    red = {case.path or "" for case in cases if case.outcome.red}
    disturbed = disturbed_files(edits)
    if disturbed is None or "" in red:
        chosen = EVERYTHING
    else:
        unreported = _unreported(context, cells, cells.new_suites[label], reported)
        chosen = Selection.of([], {*disturbed, *edits.new.texts, *red, *unreported})
    return _run(cells, here, label, "which tests are these?", chosen)


def _unreported(context: Context, cells: Cells, suite: Suite, reported: Run) -> set[str]:
    """The suite's test files that the reports leave out, as jest-junit does one that is broken."""
    head = context.change.head
    paths = reportable_files(suite, cells.new_suites.values(), head)
    return unreported_files(paths, head, reported.cases.values())


def _run(cells: Cells, here: TreeSession, label: str, purpose: str, chosen: Selection) -> Run:
    alone = replace(cells, old_suites={}, new_suites={label: cells.new_suites[label]})
    return alone.run(here, HEAD, purpose, chosen).runs.get(label, Run())


class _Unclaimed:
    """Reported cases that no case of a runner has matched yet."""

    def __init__(self, cases: Mapping[str, Case]) -> None:
        self.cases = dict(cases)
        self._by_last_word = defaultdict(list)
        for id in cases:
            self._by_last_word[words(id)[-1:]].append(id)

    def claim(self, own: Case) -> Case:
        """The runner's case, with the outcome that was reported for it, if any was."""
        match = self.cases.get(own.id) or self._alike(own)
        if match is None:
            return own
        del self.cases[match.id]
        if own.outcome.red and match.path is None:
            return own  # the report may mean a test of the same title in another file
        return replace(own, outcome=match.outcome, message=match.message)

    def _alike(self, own: Case) -> Case | None:
        wanted = words(own.id.removeprefix(own.path or "").partition("::")[2] or own.name[-1])
        for id in self._by_last_word[wanted[-1:]]:
            case = self.cases.get(id)
            if case and case.path in (own.path, None) and words(id)[-len(wanted) :] == wanted:
                return case
        return None
