"""Blind acceptance tests: written from the requirements and the base, and run on both sides."""

import re
import time
from collections.abc import Callable, Collection, Sequence
from dataclasses import dataclass
from functools import cached_property

from msgspec.structs import replace

from sayso import languages, runners, sandbox
from sayso.git import Change
from sayso.mask import MARKER, mask
from sayso.panel import prompt
from sayso.panel.blind.classify import (
    BlindTestFile,
    FileResult,
    Mark,
    Marked,
    mark,
    spelt_names,
    without_flaky,
)
from sayso.panel.blind.outcome import conclude
from sayso.panel.reply import Malformed, parse_reply
from sayso.panel.repro import unused_path
from sayso.panel.repro_result import ReproStatus
from sayso.panel.review_input import ChangeInput
from sayso.panel.reviewer_session import ReviewerSession, explain
from sayso.panel.sandboxed import CannotRunRepro, ReproRunner
from sayso.record.reports import key_of
from sayso.record.responses import ResponseStore
from sayso.report import BLIND, NotChecked, Repro, Result, unverified
from sayso.runners.base import Run

MAX_FILES = 4
_WHAT = "blind acceptance tests"


class _NoTests(Exception):
    """The writer could not be heard."""


@dataclass(frozen=True, kw_only=True)
class BlindTests:
    trials: ReproRunner
    requirements: Sequence[str]
    # Keyed to the base and the requirements alone, so that every round sits the same tests.
    kept: ResponseStore
    dismissed: Collection[str] = ()  # the ids of findings

    @cached_property
    def obstacle(self) -> NotChecked | None:
        """Why it would be a waste to pay for tests."""
        if not self.requirements:
            return NotChecked(_WHAT, "there are no requirements; pass --requirements")
        if not self._runners:
            return NotChecked(_WHAT, "the base has no test command that reports test by test")
        why = sandbox.problem()
        return NotChecked(_WHAT, f"there is no sandbox. {why}") if why else None

    def prompt(self, again: str = "") -> str:
        return prompt.blind_prompt(self.requirements, self._runners, MAX_FILES, again)

    def hold(self, seat: ReviewerSession, before_sending: Callable[[], None]) -> Result:
        """Its findings are the panel's to judge."""
        name = seat.about.name
        if self.obstacle:
            return Result(not_checked=(self.obstacle,))
        try:
            papers, base = self._papers(seat, before_sending)
        except _NoTests as error:
            return unverified(BLIND, f"{name} wrote no tests. {error}")
        if not papers:
            return Result(not_checked=(NotChecked(_WHAT, f"{name} found nothing to test"),))
        marked = self._mark(papers, base)
        if any(each.fails for each in marked):
            marked = list(without_flaky(marked, self._mark(papers, base)))
        late = self.trials.deadline is not None and time.monotonic() >= self.trials.deadline
        return conclude(name, marked, self.dismissed, late=late)

    @cached_property
    def _runners(self) -> list[str]:
        suites = runners.find_suites(self.trials.change.base, self.trials.checks)
        able = (s for s in suites if s.runner.per_test or s.reports)
        return [f"{suite.runner.name} in {suite.root or '.'}/" for suite in able]

    def _papers(
        self, seat: ReviewerSession, before_sending: Callable[[], None]
    ) -> tuple[list[BlindTestFile], list[FileResult]]:
        """The tests, and what they do on the base."""
        key = key_of(seat.reviewer.config)
        if (kept := self.kept.find(key, list[BlindTestFile])) is not None:
            return self._on_the_base(kept)
        before_sending()
        papers: list[BlindTestFile] = []
        base: list[FileResult] = []
        try:
            papers, base = self._keep(key, self._ask(seat, ""))
            trouble = self._unloaded(papers, base)
        except Malformed as error:
            trouble = str(error)
        try:
            # It hears of the base alone: what the head does would give the change away.
            if trouble and ((mended := self._ask(seat, trouble)) or not papers):
                return self._keep(key, mended)
        except (Malformed, _NoTests) as error:
            if not papers:
                raise _NoTests(str(error)) from error
        return papers, base

    def _keep(
        self, key: str, written: list[BlindTestFile]
    ) -> tuple[list[BlindTestFile], list[FileResult]]:
        self.kept.keep(key, written)  # first, since the run may be interrupted
        return self._on_the_base(written)

    def _ask(self, seat: ReviewerSession, again: str) -> list[BlindTestFile]:
        base = self.trials.change.base
        answer = seat.ask(self.prompt(again), ChangeInput(Change(base, base, "")))
        if answer.error:
            raise _NoTests(explain(answer.error))
        given = parse_reply(answer.text).allegations
        papers = [
            BlindTestFile(_as_kept(e.repro), e.item != "regressions") for e in given if e.repro
        ]
        return papers[:MAX_FILES]

    def _on_the_base(
        self, written: Sequence[BlindTestFile]
    ) -> tuple[list[BlindTestFile], list[FileResult]]:
        # Named by the base alone, so that a finding keeps its id once the author copies its test.
        papers, taken = [], set(self.trials.change.base.entries)
        for paper in written:
            path = unused_path(paper.test.path, taken)
            papers.append(replace(paper, test=Repro(path, paper.test.content)))
            taken.add(path)
        ran = self._run([paper.test for paper in papers], on_base=True)
        papers = [replace(paper, test=test) for paper, (test, _) in zip(papers, ran, strict=True)]
        return papers, [side for _, side in ran]

    def _unloaded(self, papers: Sequence[BlindTestFile], base: Sequence[FileResult]) -> str:
        spelt = spelt_names(self.requirements)
        return "\n\n".join(
            f"{paper.test.path}: {marked.detail}\n\n{paper.test.content}"
            for paper, side in zip(papers, base, strict=True)
            if side.load_error
            for marked in mark(paper, side, side, spelt, "")
            if marked.mark is Mark.DROPPED
        )

    def _mark(self, papers: Sequence[BlindTestFile], base: Sequence[FileResult]) -> list[Marked]:
        owed = spelt_names(self.requirements) - self.trials.defined
        head = self._run([paper.test for paper in papers], on_base=False)
        return [
            marked
            for paper, before, (_, after) in zip(papers, base, head, strict=True)
            for marked in mark(paper, before, after, owed, self._flaw(paper.test))
        ]

    def _flaw(self, test: Repro) -> str:
        masked = MARKER in test.content
        return (
            "a value in it looks like a secret, and was masked"
            if masked
            else self.trials.flaw(test)
        )

    def _run(self, tests: Sequence[Repro], *, on_base: bool) -> list[tuple[Repro, FileResult]]:
        """Each test where it came to lie, and how it fared. One run serves all, where it can."""
        if not tests:
            return []
        try:
            placed, run = self.trials.attempt(tests, on_base=on_base)
            ran = [(test, _side(test, run)) for test in placed]
        except CannotRunRepro as error:
            # The writer can mend a wrong path, as it can a file that does not load.
            own, why = on_base and error.trial.shows is ReproStatus.NOTHING, error.trial.detail
            ran = [
                (test, FileResult(load_error=why) if own else FileResult(problem=why))
                for test in tests
            ]
        if len(tests) == 1:
            return ran
        # One file may have kept another from compiling, or belong to another suite.
        return [
            (test, side) if side.cases else self._run([test], on_base=on_base)[0]
            for test, side in ran
        ]


def _as_kept(test: Repro) -> Repro:
    """Masked, as the record will hold it, so that each round sits the same test."""
    content = mask(test.content)
    if heading := languages.of(test.path).test_heading:  # the author's tests may have these names
        content = re.sub(rf"(?m)^{heading}(?!Main\b|Blind)", f"{heading}Blind", content)
    return Repro(test.path, content)


def _side(test: Repro, run: Run) -> FileResult:
    return FileResult(
        [case for case in run.cases.values() if case.path == test.path],
        next((error.message for error in run.load_errors), ""),
        run.problem,
    )
