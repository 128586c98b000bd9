"""The head's results from the JUnit XML of CI's own jobs, for a suite too large to run again."""

import re
from collections import Counter, defaultdict
from collections.abc import Collection, Iterable, Mapping
from dataclasses import replace

from sayso import syntax
from sayso.checks.kinds import is_test_side
from sayso.checks.options import Options
from sayso.checks.regression.affected import affected_files
from sayso.checks.regression.edits import Edits
from sayso.checks.regression.matrix import HEAD, Matrix
from sayso.checks.regression.results import EVERYTHING, Results, Selection
from sayso.checks.session import TreeSession
from sayso.git import Tree
from sayso.paths import is_test_file
from sayso.report import CellPurpose, count
from sayso.runners import reportable_files
from sayso.runners.base import Case, Outcome, Run
from sayso.runners.junit import read_junit

# A title that is filled in as its file loads.
_TEMPLATE = re.compile(r"%[a-z#]|\$[{\w]")


def reported_results(matrix: Matrix, session: TreeSession) -> Results:
    """The other cells run through the project's runner, so each case takes the runner's own id."""
    reported = _read(matrix.context.options, session)
    unclaimed, runs, commands = _Unclaimed(reported.cases), {}, {}
    for label, suite in matrix.new_suites.items():
        if suite.runner.per_test:
            own = session.list_cases(suite) or _run_those_at_stake(matrix, session, label, reported)
            runs[label] = unclaimed.outcomes_for(own, reported.problem)
        else:  # its ids come from JUnit XML in every cell
            chosen = Selection.of([], _unreported(matrix, label, reported))
            commands[label] = _run(matrix, session, label, CellPurpose.UNREPORTED, chosen)
    rest = replace(reported, cases=unclaimed.unexplained_by(Results(runs)))
    others = Results({next(iter(commands or runs), ""): rest})
    for label, run in commands.items():
        if run.cases or run.load_errors or run.problem:
            runs[label] = replace(run, problem=reported.problem or run.problem)
    return others.then(Results(runs))


def _read(options: Options, session: TreeSession) -> Run:
    found = [file for file in options.junit if file.is_file()]
    reported = read_junit(found, session.snapshot)
    if lacking := [file for file in options.junit if file not in found]:
        return replace(reported, problem=_missing(f"{lacking[0]} does not exist"))
    if len(found) < options.shards:
        return replace(reported, problem=_missing(f"{len(found)} of {options.shards} reports came"))
    return reported


def _missing(what: str) -> str:
    return (
        f"A shard is missing: {what}. Pass every job's report, and only select as checks.test does."
    )


def _run_those_at_stake(matrix: Matrix, session: TreeSession, label: str, reported: Run) -> Run:
    """A runner that cannot list its tests runs the few files that the other cells ask about,
    and those that are in no report."""
    cases, context = reported.cases.values(), matrix.context
    edits = Edits(context.change, context.kinds, {case.path or "" for case in cases})
    red = {case.path or "" for case in cases if case.outcome.red}
    affected = affected_files(edits)
    if affected is None or "" in red:
        chosen = EVERYTHING
    else:
        unreported = _unreported(matrix, label, reported)
        chosen = Selection.of([], {*affected, *edits.new.texts, *red, *unreported})
    return _run(matrix, session, label, CellPurpose.IDENTIFY, chosen)


def _unreported(matrix: Matrix, label: str, reported: Run) -> set[str]:
    """The suite's test files that the reports leave out, as jest-junit does one that is broken."""
    head = matrix.context.change.head
    paths = reportable_files(matrix.new_suites[label], matrix.new_suites.values(), head)
    return unreported_files(paths, head, reported.cases.values())


def _run(
    matrix: Matrix, session: TreeSession, label: str, why: CellPurpose, some: Selection
) -> Run:
    alone = replace(matrix, new_suites={label: matrix.new_suites[label]})
    return alone.run(session, HEAD, why, some).runs.get(label, Run())


class _Unclaimed:
    """Reported cases that no case of a runner has matched yet."""

    def __init__(self, cases: Mapping[str, Case]) -> None:
        self.cases = dict(cases)
        self._by_last_word = defaultdict(list)
        for id in cases:
            self._by_last_word[_words(id)[-1:]].append(id)

    def outcomes_for(self, own: Run, problem: str) -> Run:
        cases = {id: self._claim(case) for id, case in own.cases.items()}
        silent = [id for id, case in cases.items() if case.outcome is Outcome.LISTED]
        gap = f"no report holds {count(len(silent), 'test')}, such as {silent[0]}" if silent else ""
        problem = problem or own.problem or (gap and _missing(gap))
        return replace(own, cases=cases, problem=problem, exit_code=0)

    def unexplained_by(self, claimed: Results) -> dict[str, Case]:
        """A subtest's failure is its parent's too, and Vitest reports a load error as a test."""
        red = {test.path for test in claimed.red} | {error.path for _, error in claimed.load_errors}
        return {id: c for id, c in self.cases.items() if not (c.outcome.red and c.path in red)}

    def _claim(self, own: Case) -> Case:
        """The runner's case, with the outcome that was reported for it, if any was."""
        match = self.cases.get(own.id) or self._alike(own)
        if match is None:
            return own
        del self.cases[match.id]
        if own.outcome.red and match.path is None:
            return own  # the report may mean a test of the same title in another file
        return replace(own, outcome=match.outcome, message=match.message)

    def _alike(self, own: Case) -> Case | None:
        wanted = _words(own.id.removeprefix(own.path or "").partition("::")[2] or own.name[-1])
        for id in self._by_last_word[wanted[-1:]]:
            case = self.cases.get(id)
            if case and case.path in (own.path, None) and _words(id)[-len(wanted) :] == wanted:
                return case
        return None


def unreported_files(paths: Iterable[str], tree: Tree, cases: Collection[Case]) -> set[str]:
    """Of these files, those with tests that no case is known to be from.

    jest-junit names no file by default, so a case without one is known by its titles.
    """
    named = {case.path for case in cases}
    unknown = [path for path in paths if path not in named and is_test_side(path, tree)]
    tree.preload(unknown)
    writers = defaultdict(set)
    for path in unknown:
        for title in _titles(path, tree):
            writers[title].add(path)
    # Where two files share a title and one case has it, either may be the one that is missing.
    reported = Counter(title for case in cases for title in _forms(case))
    return set().union(*(files for title, files in writers.items() if reported[title] < len(files)))


def _titles(path: str, tree: Tree) -> list[tuple[str, ...]]:
    """A file of tests whose titles cannot be read gets one that no case has."""
    outline = syntax.outline(path, tree.text(path))
    names = [" ".join(test.name) for test in outline.tests] if outline else []
    plain = [_words(name) for name in names if not _TEMPLATE.search(name)]
    return plain or ([("?",)] if names or is_test_file(path) else [])


def _forms(case: Case) -> set[tuple[str, ...]]:
    """A reporter gives the enclosing titles in the case's name, or else beside it."""
    return set() if case.path else {_words(case.name[-1]), _words(" ".join(case.name))}


def _words(text: str) -> tuple[str, ...]:
    return tuple(re.findall(r"\w+", text))
