"""Trials of JavaScript functions, as many in one run as the budget has room for."""

import time
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from sayso import process
from sayso.checks.context import Context
from sayso.checks.deep.plan import ChangedFile, Mutant
from sayso.checks.deep.results import MutantResult
from sayso.checks.session import visit
from sayso.runners.base import Outcome, Run, Suite
from sayso.runners.node import copies

_MOST_TRIALS, _FEW_FILES = 30, 4
_START_SECONDS = 1.0  # a guess at the runner's start, which is never over half of the head's run
_MARGIN = 0.8  # a run that the deadline cuts short gives no answer at all


@dataclass(frozen=True)
class Batches:
    context: Context
    subjects: Mapping[str, ChangedFile]
    suite: Suite
    head: Run
    deadline: float

    def run(
        self, files: Mapping[Mutant, Sequence[str]], head_seconds: float
    ) -> dict[Mutant, MutantResult]:
        """`files` has the test files that reach each trial. A trial may get no answer."""
        start = min(_START_SECONDS, head_seconds / 2)
        each = (head_seconds - start) / len({case.path for case in self.head.cases.values()})
        # Most trials fail the likeliest file, so only a survivor goes on to the others.
        pending = {trial: wanted[:1] for trial, wanted in files.items()}
        fates: dict[Mutant, MutantResult] = {}
        while True:
            started = time.monotonic()
            room = ((self.deadline - started) * _MARGIN - start) / each
            # A first batch of a few files takes no longer than one trial on its own would.
            room = room if fates or started + start > self.deadline else max(room, _FEW_FILES)
            batch: dict[Mutant, Sequence[str]] = {}
            for trial, wanted in pending.items():
                if len(batch) < _MOST_TRIALS and _size([*batch.values(), wanted]) <= room:
                    batch[trial] = wanted
            answers = self._try(batch) if len(batch) > 1 else {}
            if not answers:
                return fates
            further = {
                trial: files[trial][1:]
                for trial, fate in answers.items()
                if fate is MutantResult.SURVIVED and batch[trial][-1] != files[trial][-1]
            }
            fates |= {trial: fate for trial, fate in answers.items() if trial not in further}
            pending = further | {t: wanted for t, wanted in pending.items() if t not in batch}
            each = max(time.monotonic() - started - start, start) / _size(list(batch.values()))

    def _try(self, batch: Mapping[Mutant, Sequence[str]]) -> dict[Mutant, MutantResult]:
        tree, entries = self.context.change.head, {}
        numbered = dict(enumerate(batch, 1))
        for path in {trial.path for trial in batch}:
            subject = self.subjects[path]
            versions = {n: subject.text_with(t) for n, t in numbered.items() if t.path == path}
            text, taken = copies.with_versions(path, "\n".join(subject.lines), versions)
            entries[path] = tree.store(text.encode(), tree.entries[path].mode)
            numbered = {n: t for n, t in numbered.items() if n in taken or t.path != path}
        wanted = {(file, at) for n, t in numbered.items() for file in batch[t] for at in (0, n)}
        if not wanted:
            return {}
        for file, number in wanted:
            entries |= copies.copy(tree, file, number)
        title = f"{len(numbered)} trials"
        with (
            process.until(self.deadline),
            visit(self.context, tree.with_entries(entries), title) as here,
        ):
            run = here.run(self.suite, files=[copies.name_of_copy(*each) for each in wanted])
        fates = {}
        for number, trial in numbered.items():
            if self._outcomes(run, batch[trial], 0) != {Outcome.PASSED}:
                continue  # these tests do not take to being copied
            outcomes = self._outcomes(run, batch[trial], number)
            if any(outcome and outcome.red for outcome in outcomes):
                fates[trial] = MutantResult.NOTICED
            elif outcomes == {Outcome.PASSED} and not run.problem:
                fates[trial] = MutantResult.SURVIVED
        return fates

    def _outcomes(self, run: Run, files: Sequence[str], number: int) -> set[Outcome | None]:
        """In these copies, of the tests that pass on the head. None where one gave no result."""
        names = {file: copies.name_of_copy(file, number) for file in files}
        found = [
            run.cases.get(case.id.replace(case.path, names[case.path], 1))
            for case in self.head.cases.values()
            if case.path and case.path in names and case.outcome is Outcome.PASSED
        ]
        troubled = any(error.path in names.values() for error in run.load_errors)
        return {case.outcome if case and not troubled else None for case in found}


def _size(wanted: Sequence[Sequence[str]]) -> int:
    """How many test files a batch runs, with the unedited copy of each."""
    return sum(map(len, wanted)) + len({file for files in wanted for file in files})
