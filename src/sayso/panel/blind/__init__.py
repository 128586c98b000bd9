"""Blind acceptance tests: written from the requirements and the base, and run on both sides."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cached_property

from msgspec.structs import replace

from sayso import runners, sandbox
from sayso.git import Change
from sayso.panel import prompt
from sayso.panel.blind.marking import Mark, Marked, Paper, Side, mark, spelt_names, summary
from sayso.panel.material import ChangeMaterial
from sayso.panel.reply import Malformed, parse_reply
from sayso.panel.repro import unused_path
from sayso.panel.sandboxed import Trials, Unfit
from sayso.panel.seat import Seat, explain
from sayso.record.opinions import Opinions
from sayso.record.reports import key_of
from sayso.report import (
    BLIND,
    Finding,
    NotChecked,
    Proof,
    Repro,
    Result,
    Severity,
    result,
    unverified,
)
from sayso.runners.model import Run

MAX_FILES = 4
MAX_FINDINGS = 5
_WHAT = "blind acceptance tests"


class _NoPapers(Exception):
    """The writer could not be heard."""


@dataclass(frozen=True, kw_only=True)
class Exam:
    trials: Trials
    requirements: Sequence[str]
    # Keyed to the base and the requirements alone, so that every round sits the same tests.
    kept: Opinions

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
        if failing := [each for each in marked if each.fails]:
            again = {each.test for each in self._mark(papers, base) if each.fails}
            flaky = {each.test for each in failing} - again
            marked = [
                Marked(Mark.DROPPED, each.test, "it is flaky") if each.test in flaky else each
                for each in marked
            ]
        dropped = [
            NotChecked(f"{name}'s blind test {_title(each.test)}", each.detail.partition("\n")[0])
            for each in marked
            if each.mark is Mark.DROPPED
        ]
        if len(dropped) == len(marked):
            return Result(not_checked=tuple(dropped))
        # A regression first: the base vouches for its test.
        failing = sorted((e for e in marked if e.fails), key=lambda e: e.mark is not Mark.BROKE)
        found = (_finding(name, each) for each in failing[:MAX_FINDINGS])
        return result(BLIND, summary(name, marked), found, dropped)

    @cached_property
    def _runners(self) -> list[str]:
        suites = runners.find_suites(self.trials.change.base, self.trials.checks)
        able = (s for s in suites if s.runner is not runners.COMMAND or s.reports)
        return [f"{suite.runner.name} in {suite.root or '.'}/" for suite in able]

    def _papers(
        self, seat: Seat, before_sending: Callable[[], None]
    ) -> tuple[list[Paper], list[Side]]:
        """The tests, and what they do on the base."""
        key = key_of(seat.reviewer.config)
        if (kept := self.kept.find(key, list[Paper])) is not None:
            return self._on_the_base(kept)
        before_sending()
        try:
            written = self._ask(seat, "")
        except Malformed as error:
            written, trouble = None, str(error)
        else:
            papers, base = self._on_the_base(written)
            trouble = self._unloaded(papers, base)
        if trouble:
            # It hears of the base alone: what the head does would give the change away.
            try:
                written = self._ask(seat, trouble)
                papers, base = self._on_the_base(written)
            except (Malformed, _NoPapers) as error:
                if written is None:
                    raise _NoPapers(str(error)) from error
        self.kept.keep(key, written)
        return papers, base

    def _ask(self, seat: Seat, again: str) -> list[Paper]:
        base = self.trials.change.base
        answer = seat.ask(self.prompt(again), ChangeMaterial(Change(base, base, "")))
        if answer.error:
            raise _NoPapers(explain(answer.error))
        given = parse_reply(answer.text).allegations
        return [Paper(e.repro, e.item != "regressions") for e in given if e.repro][:MAX_FILES]

    def _on_the_base(self, written: Sequence[Paper]) -> tuple[list[Paper], list[Side]]:
        change, papers = self.trials.change, []
        taken = {*change.base.entries, *change.head.entries}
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
            for marked in mark(paper, before, after, owed, self.trials.flaw(paper.test))
        ]

    def _run(self, tests: Sequence[Repro], *, on_base: bool) -> list[tuple[Repro, Side]]:
        """Each test where it came to lie, and how it fared. One run serves all, where it can."""
        if not tests:
            return []
        try:
            placed, run = self.trials.attempt(tests, on_base=on_base)
            ran = [(test, _side(test, run)) for test in placed]
        except Unfit as error:
            ran = [(test, Side(problem=error.trial.detail)) for test in tests]
        if len(tests) == 1:
            return ran
        # One file may have kept another from compiling, or belong to another suite.
        return [
            (test, side) if side.cases else self._run([test], on_base=on_base)[0]
            for test, side in ran
        ]


def _side(test: Repro, run: Run) -> Side:
    return Side(
        [case for case in run.cases.values() if case.path == test.path],
        next((error.message for error in run.load_errors), ""),
        run.problem,
    )


def _title(test: Repro) -> str:
    return test.case.rpartition("::")[2] or test.path


def _finding(writer: str, marked: Marked) -> Finding:
    return Finding(
        source=writer,
        reviewers=(writer,),
        rule="blind-test",
        severity=Severity.BLOCKING,
        message=f"{_title(marked.test)}, written from the requirements alone, {marked.mark.value}",
        subject=marked.test.case or marked.test.path,
        evidence=marked.detail,
        proof=Proof.REPRODUCED,
        repro=marked.test,
    )
