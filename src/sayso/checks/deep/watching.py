"""Finding out which tests run the changed statements."""

from collections.abc import Iterable, Mapping
from contextlib import AbstractContextManager, nullcontext

from sayso.checks.context import Context
from sayso.checks.deep.mutants import run_some
from sayso.checks.deep.plan import ChangedFile
from sayso.checks.regression.results import Results, TestStatus
from sayso.checks.session import visit
from sayso.runners.base import Outcome, Suite
from sayso.runners.coverage import Coverage
from sayso.runners.node import watch as node_watch
from sayso.runners.python import watch as python_watch
from sayso.snapshot import Snapshot


def python(snapshot: Snapshot, subjects: Iterable[ChangedFile]) -> AbstractContextManager[Coverage]:
    """Around a run that happens anyway."""
    watched = {s.path: {each.line for each in s.watched} for s in _in("python", subjects)}
    return python_watch.watching(snapshot, watched) if watched else nullcontext(Coverage())


def javascript(
    context: Context, suites: Mapping[str, Suite], subjects: Iterable[ChangedFile], head: Results
) -> Coverage:
    """In a run of its own: only probes in the files themselves get through every transpiler."""
    chosen, tree = _in("javascript", subjects), context.change.head
    if not chosen or not head.runs:
        return Coverage()
    with node_watch.log() as log:
        entries = {}
        for number, subject in enumerate(chosen):
            places = {statement.offset: statement.line for statement in subject.watched}
            text = node_watch.with_probes("\n".join(subject.lines), number, places, log)
            text = node_watch.without_type_checks(subject.path, text)
            entries[subject.path] = tree.store(text.encode(), tree.entries[subject.path].mode)
        with visit(context, tree.with_entries(entries), "new code, watched") as here:
            ran = Results(
                {
                    label: run_some(here, suites[label], run, list(run.cases.values()), bail=False)
                    for label, run in head.runs.items()
                }
            )
        if any(ran.seen(test) is not TestStatus.PASSED for test in head.where(Outcome.PASSED)):
            return Coverage()
        files = {test.path for test in head.tests.values() if test.path}
        return node_watch.read(log, [subject.path for subject in chosen], here.snapshot, files)


def _in(language: str, subjects: Iterable[ChangedFile]) -> list[ChangedFile]:
    return [subject for subject in subjects if subject.language == language and subject.watched]
