"""Trying many JavaScript mutants in one run."""

import posixpath
import time
from collections.abc import Mapping, Sequence
from itertools import chain

from sayso.git import Tree
from sayso.git.trees import Entry
from sayso.runners.base import DeepAdapter, Outcome, Run, Swap, SwapJob
from sayso.runners.coverage import MutantResult, with_lines, with_texts
from sayso.runners.node.environment import ASSETS
from sayso.syntax.switches import switched

_MOST_MUTANTS, _FEW_FILES = 30, 4
_START_SECONDS = 1.0  # a guess at the runner's start, which is never over half of the head's run
_MARGIN = 0.8  # a run that the deadline cuts short gives no answer at all

Batch = dict[int, list[str]]  # the test files to run, by each swap's place in its job


class NodeDeep(DeepAdapter):
    language = "javascript"

    def loadable(self, path: str, text: str) -> str:
        return without_type_checks(path, text)


def without_type_checks(path: str, text: str) -> str:
    """For a mutant, which ts-jest or `vitest --typecheck` would refuse unseen."""
    if not path.endswith((".ts", ".tsx", ".mts", ".cts")):
        return text
    start = text.find("\n") + 1 if text.startswith("#!") else 0
    return f"{text[:start]}// @ts-nocheck\n{text[start:]}"


class CopiesDeep(NodeDeep):
    """Jest and Vitest load the modules afresh for each test file. So the mutated functions go into
    their file side by side, and a numbered copy of a test file runs the version of that number.
    Copy 0 runs no mutant."""

    def try_swaps(self, job: SwapJob) -> dict[int, MutantResult]:
        # Copies of a test that run side by side may fail each other, over a port or a file.
        if job.thorough:
            return {}
        files = {
            at: list(dict.fromkeys(case.path or "" for case in swap.cases))
            for at, swap in enumerate(job.swaps)
            if swap.is_local
        }
        return _in_batches(job, files)


def _in_batches(job: SwapJob, files: Batch) -> dict[int, MutantResult]:
    """As many in one run as the budget has room for."""
    start = min(_START_SECONDS, job.head_seconds / 2)
    each = (job.head_seconds - start) / len({case.path for case in job.head.cases.values()})
    # Most mutants fail the likeliest file, so only a survivor goes on to the others.
    pending = {at: wanted[:1] for at, wanted in files.items()}
    results: dict[int, MutantResult] = {}
    while True:
        started = time.monotonic()
        room = ((job.deadline - started) * _MARGIN - start) / each
        if not results and started + start <= job.deadline:
            room = max(room, _FEW_FILES)  # these take no longer than one mutant on its own would
        batch = _fitting(pending, room)
        if len(batch) < 2 or not (answers := _try(job, batch)):
            return results
        further = _further(answers, batch, files)
        results |= {at: answers[at] for at in answers.keys() - further.keys()}
        pending = further | {at: pending[at] for at in sorted(pending.keys() - batch.keys())}
        each = max(time.monotonic() - started - start, start) / _size(batch)


def _further(answers: Mapping[int, MutantResult], batch: Batch, files: Batch) -> Batch:
    survivors = (at for at, result in answers.items() if result is MutantResult.SURVIVED)
    return {at: files[at][1:] for at in survivors if batch[at][-1] != files[at][-1]}


def _fitting(pending: Batch, room: float) -> Batch:
    batch: Batch = {}
    for at, wanted in pending.items():
        if len(batch) < _MOST_MUTANTS and _size(batch | {at: wanted}) <= room:
            batch[at] = wanted
    return batch


def _size(batch: Batch) -> int:
    """How many test files a batch runs, with the unedited copy of each."""
    return sum(map(len, batch.values())) + len(set().union(*batch.values()))


def _try(job: SwapJob, batch: Batch) -> dict[int, MutantResult]:
    tree, taken = _with_swaps(job.tree, {at + 1: job.swaps[at] for at in batch})
    copies = {(file, n) for number in taken for file in batch[number - 1] for n in (0, number)}
    if not copies:
        return {}
    entries = dict(chain.from_iterable(_copy(tree, *each).items() for each in copies))
    run = job.run_files(tree.with_entries(entries), [_name_of_copy(*each) for each in copies])
    return {n - 1: r for n in sorted(taken) if (r := _result(job.head, run, batch[n - 1], n))}


def _with_swaps(tree: Tree, swaps: Mapping[int, Swap]) -> tuple[Tree, set[int]]:
    texts, taken = {}, set[int]()
    for path in {swap.path for swap in swaps.values()}:
        text = tree.text(path).replace("\r\n", "\n")
        lines = text.split("\n")
        versions = {
            n: with_lines(lines, s.old, s.lines) for n, s in swaps.items() if s.path == path
        }
        texts[path], numbers = with_versions(path, text, versions)
        taken |= numbers
    return with_texts(tree, texts), taken


def _result(head: Run, run: Run, files: Sequence[str], number: int) -> MutantResult | None:
    if _outcomes(head, run, files, 0) != {Outcome.PASSED}:
        return None  # these tests do not take to being copied
    outcomes = _outcomes(head, run, files, number)
    if any(outcome and outcome.red for outcome in outcomes):
        return MutantResult.KILLED
    return MutantResult.SURVIVED if outcomes == {Outcome.PASSED} and not run.problem else None


def _outcomes(head: Run, run: Run, files: Sequence[str], number: int) -> set[Outcome | None]:
    """In these copies, of the tests that pass on the head. None where one gave no result."""
    names = {file: _name_of_copy(file, number) for file in files}
    if any(error.path in names.values() for error in run.load_errors):
        return {None}
    found = (
        run.cases.get(case.id.replace(file, name, 1))
        for case in head.cases.values()
        if case.outcome is Outcome.PASSED and (name := names.get(file := str(case.path)))
    )
    return {case.outcome if case else None for case in found}


def with_versions(path: str, text: str, versions: Mapping[int, str]) -> tuple[str, set[int]]:
    """The file's new text, and the numbers of the versions that it could take in."""
    text, taken = switched(path, text, versions, "__saysoVersion()")
    return without_type_checks(path, f"{text}\n{(ASSETS / 'switch.js').read_text()}"), taken


def _name_of_copy(test_file: str, number: int) -> str:
    folder, name = posixpath.split(test_file)
    stem, dot, rest = name.partition(".")
    return posixpath.join(folder, f"{stem}-sayso{number}{dot}{rest}")


def _copy(tree: Tree, test_file: str, number: int) -> dict[str, Entry]:
    """The entries of a copy, with the snapshots that it expects."""
    own = _name_of_copy(test_file, number)
    sources = {own: test_file, _snapshots(own): _snapshots(test_file)}
    return {path: tree.entries[source] for path, source in sources.items() if source in tree}


def _snapshots(test_file: str) -> str:
    folder, name = posixpath.split(test_file)
    return posixpath.join(folder, "__snapshots__", f"{name}.snap")
