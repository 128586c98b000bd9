"""Blind acceptance tests: written from the requirements and the base, and run on both sides."""

import re
import time
from collections.abc import Collection, Sequence
from dataclasses import dataclass
from functools import cached_property

from msgspec.structs import replace

from sayso import languages, runners, sandbox
from sayso.git import Change
from sayso.mask import MARKER, mask
from sayso.panel import prompt
from sayso.panel.blind import classify
from sayso.panel.blind.classify import BlindOutcome, BlindTestFile, Classified, FileResult
from sayso.panel.reply import Malformed, parse_reply
from sayso.panel.repro import unused_path
from sayso.panel.review_input import ChangeInput
from sayso.panel.reviewer_session import ReviewerSession, explain
from sayso.panel.sandboxed import ReproRunner
from sayso.record.reports import key_of
from sayso.record.responses import ResponseStore
from sayso.report import BLIND, NotChecked, Repro, Result, unverified
from sayso.runners.base import Run

MAX_FILES = 4
_WHAT = "blind acceptance tests"
_OnBase = list[tuple[BlindTestFile, FileResult]]  # the tests, and what they do on the base


class _NoTests(Exception):
    """The writer gave no answer."""


@dataclass(frozen=True, kw_only=True)
class BlindTests:
    runner: ReproRunner
    requirements: Sequence[str]
    # Keyed to the base and the requirements alone, so that every round runs the same tests.
    cache: ResponseStore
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

    def run(self, writer: ReviewerSession) -> Result:
        """Its findings are the panel's to judge."""
        name = writer.about.name
        if self.obstacle:
            return Result(not_checked=(self.obstacle,))
        try:
            files = self._files(writer)
        except _NoTests as error:
            return unverified(BLIND, f"{name} wrote no tests. {error}")
        if not files:
            return Result(not_checked=(NotChecked(_WHAT, f"{name} found nothing to test"),))
        results = self._classify(files)
        if any(each.fails for each in results):
            results = list(classify.without_flaky(results, self._classify(files)))
        late = self.runner.deadline is not None and time.monotonic() >= self.runner.deadline
        return classify.to_result(name, results, self.dismissed, late=late)

    @cached_property
    def _runners(self) -> list[str]:
        suites = runners.find_suites(self.runner.change.base, self.runner.checks)
        able = (s for s in suites if s.runner.per_test or s.reports)
        return [f"{suite.runner.name} in {suite.root or '.'}/" for suite in able]

    def _files(self, writer: ReviewerSession) -> _OnBase:
        key = key_of(writer.reviewer.config)
        if (cached := self.cache.find(key, list[BlindTestFile])) is not None:
            return self._on_the_base(cached)
        files: _OnBase = []
        try:
            files = self._keep(key, self._ask(writer, ""))
            trouble = self._unloaded(files)
        except Malformed as error:
            trouble = str(error)
        try:
            # It is told of the base alone: what the head does would give the change away.
            if trouble and ((fixed := self._ask(writer, trouble)) or not files):
                return self._keep(key, fixed)
        except (Malformed, _NoTests) as error:
            if not files:
                raise _NoTests(str(error)) from error
        return files

    def _keep(self, key: str, written: list[BlindTestFile]) -> _OnBase:
        self.cache.keep(key, written)  # first, since the run may be interrupted
        return self._on_the_base(written)

    def _ask(self, writer: ReviewerSession, again: str) -> list[BlindTestFile]:
        base = self.runner.change.base
        answer = writer.ask(self.prompt(again), ChangeInput(Change(base, base, "")))
        if answer.error:
            raise _NoTests(explain(answer.error))
        given = parse_reply(answer.text).findings
        tests = [(each.repro, each.item != "regressions") for each in given if each.repro]
        return [BlindTestFile(_as_stored(test), asked) for test, asked in tests[:MAX_FILES]]

    def _on_the_base(self, written: Sequence[BlindTestFile]) -> _OnBase:
        # Named by the base alone, so that a finding keeps its id once the author copies its test.
        files, taken = [], set(self.runner.change.base.entries)
        for file in written:
            path = unused_path(file.test.path, taken)
            files.append(replace(file, test=Repro(path, file.test.content)))
            taken.add(path)
        ran = self._run([file.test for file in files], on_base=True)
        return [(replace(f, test=test), base) for f, (test, base) in zip(files, ran, strict=True)]

    def _unloaded(self, files: _OnBase) -> str:
        required = classify.required_names(self.requirements)
        return "\n\n".join(
            f"{file.test.path}: {each.detail}\n\n{file.test.content}"
            for file, base in files
            if base.load_error
            for each in classify.outcomes(file, base, base, required, "")
            if each.outcome is BlindOutcome.DROPPED
        )

    def _classify(self, files: _OnBase) -> list[Classified]:
        missing = classify.required_names(self.requirements) - self.runner.defined
        ran = self._run([file.test for file, _ in files], on_base=False)
        return [
            each
            for (file, base), (_, head) in zip(files, ran, strict=True)
            for each in classify.outcomes(file, base, head, missing, self._flaw(file.test))
        ]

    def _flaw(self, test: Repro) -> str:
        if MARKER in test.content:
            return "a value in it looks like a secret, and was masked"
        return self.runner.flaw(test)

    def _run(self, tests: Sequence[Repro], *, on_base: bool) -> list[tuple[Repro, FileResult]]:
        """Each test where it came to lie, and how it fared. One run serves all, where it can."""
        together = len(tests) > 1 and not any(self.runner.misfit(test, on_base) for test in tests)
        placed, run = self.runner.attempt(tests, on_base) if together else (tests, Run())
        # One file may have kept another from compiling, or belong to another suite.
        ran = ((test, _file_result(test, run)) for test in placed)
        return [(test, side) if side.cases else self._run_one(test, on_base) for test, side in ran]

    def _run_one(self, test: Repro, on_base: bool) -> tuple[Repro, FileResult]:
        if why := self.runner.misfit(test, on_base):
            # The writer can fix a wrong path, as it can a file that does not load.
            return test, FileResult(load_error=why) if on_base else FileResult(problem=why)
        (test,), run = self.runner.attempt([test], on_base)
        return test, _file_result(test, run)


def _as_stored(test: Repro) -> Repro:
    """Masked, as the record will hold it, so that each round runs the same test."""
    content = mask(test.content)
    if heading := languages.of(test.path).test_heading:  # the author's tests may have these names
        content = re.sub(rf"(?m)^{heading}(?!Main\b|Blind)", f"{heading}Blind", content)
    return Repro(test.path, content)


def _file_result(test: Repro, run: Run) -> FileResult:
    return FileResult(
        [case for case in run.cases.values() if case.path == test.path],
        next((error.message for error in run.load_errors), ""),
        run.problem,
    )
