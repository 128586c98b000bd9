"""Blind acceptance tests: written from the requirements and the base, and run on both sides."""

import re
import time
from collections.abc import Callable, Collection, Sequence
from dataclasses import dataclass
from functools import cached_property

from msgspec.structs import replace

from sayso import runners, sandbox
from sayso.git import Change
from sayso.mask import MARKER, mask
from sayso.panel import prompt
from sayso.panel.blind.marking import Mark, Marked, Paper, Side, mark, spelt_names, without_flaky
from sayso.panel.blind.outcome import conclude
from sayso.panel.material import ChangeMaterial
from sayso.panel.reply import Malformed, parse_reply
from sayso.panel.repro import unused_path
from sayso.panel.sandboxed import Trials, Unfit
from sayso.panel.seat import Seat, explain
from sayso.panel.trial import Shows
from sayso.record.opinions import Opinions
from sayso.record.reports import key_of
from sayso.report import BLIND, NotChecked, Repro, Result, unverified
from sayso.runners.command import COMMAND
from sayso.runners.model import Run

MAX_FILES = 4
_WHAT = "blind acceptance tests"


class _NoPapers(Exception):
    """The writer could not be heard."""


@dataclass(frozen=True, kw_only=True)
class Exam:
    trials: Trials
    requirements: Sequence[str]
    # Keyed to the base and the requirements alone, so that every round sits the same tests.
    kept: Opinions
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

    def hold(self, seat: Seat, before_sending: Callable[[], None]) -> Result:
        """Its findings are the panel's to judge."""
        name = seat.about.name
        if self.obstacle:
            return Result(not_checked=(self.obstacle,))
        try:
            papers, base = self._papers(seat, before_sending)
        except _NoPapers as error:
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
        able = (s for s in suites if s.runner is not COMMAND or s.reports)
        return [f"{suite.runner.name} in {suite.root or '.'}/" for suite in able]

    def _papers(
        self, seat: Seat, before_sending: Callable[[], None]
    ) -> tuple[list[Paper], list[Side]]:
        """The tests, and what they do on the base."""
        key = key_of(seat.reviewer.config)
        if (kept := self.kept.find(key, list[Paper])) is not None:
            return self._on_the_base(kept)
        before_sending()
        papers: list[Paper] = []
        base: list[Side] = []
        try:
            papers, base = self._keep(key, self._ask(seat, ""))
            trouble = self._unloaded(papers, base)
        except Malformed as error:
            trouble = str(error)
        try:
            # It hears of the base alone: what the head does would give the change away.
            if trouble and ((mended := self._ask(seat, trouble)) or not papers):
                return self._keep(key, mended)
        except (Malformed, _NoPapers) as error:
            if not papers:
                raise _NoPapers(str(error)) from error
        return papers, base

    def _keep(self, key: str, written: list[Paper]) -> tuple[list[Paper], list[Side]]:
        self.kept.keep(key, written)  # first, since the run may be interrupted
        return self._on_the_base(written)

    def _ask(self, seat: Seat, again: str) -> list[Paper]:
        base = self.trials.change.base
        answer = seat.ask(self.prompt(again), ChangeMaterial(Change(base, base, "")))
        if answer.error:
            raise _NoPapers(explain(answer.error))
        given = parse_reply(answer.text).allegations
        papers = [Paper(_as_kept(e.repro), e.item != "regressions") for e in given if e.repro]
        return papers[:MAX_FILES]

    def _on_the_base(self, written: Sequence[Paper]) -> tuple[list[Paper], list[Side]]:
        # Named by the base alone, so that a finding keeps its id once the author copies its test.
        papers, taken = [], set(self.trials.change.base.entries)
        for paper in written:
            path = unused_path(paper.test.path, taken)
            papers.append(replace(paper, test=Repro(path, paper.test.content)))
            taken.add(path)
        ran = self._run([paper.test for paper in papers], on_base=True)
        papers = [replace(paper, test=test) for paper, (test, _) in zip(papers, ran, strict=True)]
        return papers, [side for _, side in ran]

    def _unloaded(self, papers: Sequence[Paper], base: Sequence[Side]) -> str:
        spelt = spelt_names(self.requirements)
        return "\n\n".join(
            f"{paper.test.path}: {marked.detail}\n\n{paper.test.content}"
            for paper, side in zip(papers, base, strict=True)
            if side.load_error
            for marked in mark(paper, side, side, spelt, "")
            if marked.mark is Mark.DROPPED
        )

    def _mark(self, papers: Sequence[Paper], base: Sequence[Side]) -> list[Marked]:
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

    def _run(self, tests: Sequence[Repro], *, on_base: bool) -> list[tuple[Repro, Side]]:
        """Each test where it came to lie, and how it fared. One run serves all, where it can."""
        if not tests:
            return []
        try:
            placed, run = self.trials.attempt(tests, on_base=on_base)
            ran = [(test, _side(test, run)) for test in placed]
        except Unfit as error:
            # The writer can mend a wrong path, as it can a file that does not load.
            own, why = on_base and error.trial.shows is Shows.NOTHING, error.trial.detail
            ran = [(test, Side(load_error=why) if own else Side(problem=why)) for test in tests]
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
    if test.path.endswith(".go"):  # a package's tests share their names with the author's
        content = re.sub(r"(?m)^func Test(?!Main\b|Blind)", "func TestBlind", content)
    return Repro(test.path, content)


def _side(test: Repro, run: Run) -> Side:
    return Side(
        [case for case in run.cases.values() if case.path == test.path],
        next((error.message for error in run.load_errors), ""),
        run.problem,
    )
