"""How each step of a command line went, from the one output and exit status that they share."""

import re
from enum import Enum
from functools import cached_property

from sayso.agents.model import RanCommand
from sayso.guard.claims.model import ClaimKind
from sayso.guard.evidence.changes import is_source
from sayso.guard.evidence.steps import ShellStep
from sayso.guard.evidence.summaries import ToolSummary, rows_of, summary_of
from sayso.programs import tools
from sayso.programs.classify import CommandPurpose

MAX_OUTPUT = 200_000
_STOPPED = (124, 126, 127, 130, 137, 141, 143)  # timed out, not found, or killed
_READERS = ("cat", "tail", "head", "grep", "rg", "sed", "awk", "less")
_PLUMBING = ("cd", "tail", "head", "tee", "cat")
_SELDOM_FAILING = (*_PLUMBING, "export", "source", ".", "set", "echo", "sleep")
_ENDING = 4000  # characters
_REFUSED = r"error: (?:unrecognized subcommand|unexpected argument|no such (?:sub)?command)"
_NEVER_STARTED = f"{tools.NEVER_STARTED}|{_REFUSED}"
_MISUSED = f"{_NEVER_STARTED}|(?m:^usage: )|unknown command"
_NOTHING = ToolSummary([], [], [], frozenset(), [])


class StepOutcome(Enum):
    PASSED = 1
    FAILED = 2
    EMPTY = 3  # no test ran
    HIDDEN = 4
    RUNNING = 5
    FORGED = 6  # a summary that `echo` printed


class CommandLine:
    def __init__(
        self, command: RanCommand, steps: list[ShellStep], purposes: list[list[CommandPurpose]]
    ) -> None:
        self.command, self.steps, self.purposes = command, steps, purposes
        self._names = [step.name for step in steps]
        self._summaries: dict[tuple[ClaimKind, str], ToolSummary] = {}

    @cached_property
    def _rows(self) -> list[str]:
        """The output, less what the line itself spelled out. Only a known tool's is read."""
        if all(each.kind is ClaimKind.VERIFIED for step in self.purposes for each in step):
            return []
        rows = rows_of(self.command.output[-MAX_OUTPUT:])
        echoed = [row for row in rows if row.startswith(tools.ECHOED_SCRIPT)]
        typed = " ".join([self._typed(), *echoed])
        return [row for row in rows if row in echoed or row not in typed]

    def forged(self) -> list[str]:
        """The test summaries in the output that the command line itself spelled out."""
        if not (typed := self._typed()) or all(step.writes for step in self.steps):
            return []
        rows = [row for row in rows_of(self.command.output[-4000:]) if row in typed]
        return summary_of(ClaimKind.TESTS, "", rows).good

    def summary(self, purpose: CommandPurpose) -> ToolSummary:
        if purpose.kind is ClaimKind.VERIFIED or self._shows_another_log():
            return _NOTHING
        key = (purpose.kind, purpose.tool)
        if key not in self._summaries:
            self._summaries[key] = summary_of(*key, self._rows)
        return self._summaries[key]

    def evidence(self, purpose: CommandPurpose, outcome: StepOutcome) -> list[str]:
        """The lines that show an outcome."""
        summary = self.summary(purpose)
        silent = ["(no output, and a status other than 0)"] if outcome is StepOutcome.FAILED else []
        shown = {StepOutcome.PASSED: summary.good, StepOutcome.EMPTY: summary.empty}
        return shown.get(outcome, summary.bad or self._rows[-4:] or silent)

    def outcome(self, at: int, purpose: CommandPurpose) -> StepOutcome | None:
        """None where the step did not start, or there is no sign that a script did this work."""
        if self._is_running(at):
            return StepOutcome.RUNNING
        status, summary = self.status(at), self.summary(purpose)
        if purpose.kind is ClaimKind.SHIPPED:
            return _of_shipping(status, summary)
        if purpose.tool == tools.ANY and not summary.good + summary.bad:
            return StepOutcome.PASSED if (status, purpose.kind) == (0, ClaimKind.LINT) else None
        if status == 0:
            return self._of_success(at, purpose, summary)
        return None if self._never_started(summary) else self._of_doubt(at, purpose, status)

    def exit_outcome(self, at: int) -> StepOutcome | None:
        """How the step went as a whole, whatever its jobs. None where it did not start."""
        if self._is_running(at):
            return StepOutcome.RUNNING
        jobs = [each for each in self.purposes[at] if each.kind is not ClaimKind.VERIFIED]
        known = {self.outcome(at, each) for each in jobs} - {None}
        if StepOutcome.FAILED in known:
            return StepOutcome.FAILED
        if known == {StepOutcome.EMPTY}:
            return StepOutcome.EMPTY
        if (status := self.status(at)) is not None:
            return self._of_status(status)
        unknown = StepOutcome.PASSED if known == {StepOutcome.PASSED} else StepOutcome.HIDDEN
        return StepOutcome.FAILED if self._says_it_failed(at) else unknown

    def _is_running(self, at: int) -> bool:
        return self.command.running or (self.steps[at].detached and "wait" not in self._names)

    def _of_status(self, status: int) -> StepOutcome | None:
        if status == 0 or status in _STOPPED:
            return StepOutcome.HIDDEN if status else StepOutcome.PASSED
        is_misuse = len(self.ending) < 30 and re.search(_MISUSED, "\n".join(self.ending))
        return None if is_misuse and not self.crashed() else StepOutcome.FAILED

    @cached_property
    def ending(self) -> list[str]:
        return rows_of(self.command.output[-_ENDING:])

    def crashed(self) -> bool:
        """By a stack trace that no other program of the line can have printed."""
        return self._is_alone() and bool(re.search(tools.CRASHED, self.command.output[-_ENDING:]))

    def _is_alone(self) -> bool:
        return sum(map(bool, self.purposes)) == 1 and not self._shows_another_log()

    def _says_it_failed(self, at: int) -> bool:
        """Behind a pipe. A trace further up may be one that the program only logged."""
        last = "".join(self.ending[-1:])
        if not self._is_alone() or "ignored" in last:
            return False
        raised = re.match(r"[\w.]+(?:Error|Exception)\b|Node\.js v", last) and self.crashed()
        is_task = self.steps[at].name in tools.TASK_RUNNERS
        return bool(raised or (is_task and re.match(tools.TASK_FAILED, last)))

    def is_filtered(self, at: int) -> bool:
        """Whether a filter may have dropped a line that tells of a failure."""
        filters = self.steps[at + 1 : self._pipeline_end(at) + 1]
        return any(map(self._may_drop_failures, filters))

    def _of_success(self, at: int, purpose: CommandPurpose, summary: ToolSummary) -> StepOutcome:
        """The status is 0. Only a lone test run's output can overrule that."""
        if purpose.kind is not ClaimKind.TESTS or self._shared(purpose):
            return StepOutcome.EMPTY if summary.empty and not summary.good else StepOutcome.PASSED
        if summary.bad:
            return StepOutcome.FAILED
        if summary.good:
            return StepOutcome.PASSED
        if summary.empty:
            return self._of_no_tests(at, summary)
        return StepOutcome.HIDDEN if self._idle(at, purpose) else StepOutcome.PASSED

    def _of_doubt(self, at: int, purpose: CommandPurpose, status: int | None) -> StepOutcome:
        """The status is unknown, or not 0."""
        summary = self.summary(purpose)
        if summary.bad:
            return StepOutcome.HIDDEN if self._ambiguous(at, purpose) else StepOutcome.FAILED
        if summary.empty and not summary.good:
            return self._of_no_tests(at, summary)
        if status is None:
            passed = self._last_word(at, summary) if summary.good else self._found_nothing(purpose)
            return StepOutcome.PASSED if passed else StepOutcome.HIDDEN
        stopped = status in _STOPPED or (purpose.tool == "sayso" and status != 1)
        return StepOutcome.HIDDEN if stopped or summary.good else StepOutcome.FAILED

    def _of_no_tests(self, at: int, summary: ToolSummary) -> StepOutcome:
        # A filter may have left only the packages that have none, or cargo's doc tests.
        of_one_run = all(each.tool in tools.ONE_SUMMARY for each in self.purposes[at])
        cut = self.steps[at].piped and not of_one_run
        return StepOutcome.HIDDEN if cut else StepOutcome.EMPTY

    def _idle(self, at: int, purpose: CommandPurpose) -> bool:
        """A test file that nothing calls exits with 0, and so does a script that only echoes."""
        uncalled = purpose.tool == tools.FILE and self._quiet() and not self.steps[at].writes
        return uncalled or any(row.startswith(tools.ECHOED_SCRIPT) for row in self._rows)

    def _typed(self) -> str:
        if "<<" in self.command.command and "cat" in self._names:
            return self.command.command
        printing = (step for step in self.steps if step.name in ("echo", "printf"))
        return " ".join(word for step in printing for word in step.words)

    def _shows_another_log(self) -> bool:
        """Whether the line prints a log that it did not write, which may be of any run."""
        read = {step.words[-1] for step in self.steps if step.name in _READERS}
        for step in self.steps:
            read.difference_update(step.writes, step.words if step.name == "tee" else ())
        return any("." in word[1:] and " " not in word and not is_source(word) for word in read)

    def _shared(self, purpose: CommandPurpose) -> bool:
        return sum(any(each.kind is purpose.kind for each in step) for step in self.purposes) > 1

    def _ambiguous(self, at: int, purpose: CommandPurpose) -> bool:
        """Whether the bad lines may be another step's."""
        if purpose.kind is ClaimKind.TESTS:
            return self._shared(purpose) and "stash" in self.command.command
        # Compilers and task runners complain alike, whichever step it was that failed.
        others = self.purposes[:at] + self.purposes[at + 1 :]
        rivals = {p.kind for step in others for p in step if p.tool not in tools.FORMATTERS}
        bad = "\n".join(self.summary(purpose).bad)
        if purpose.kind is ClaimKind.LINT and re.search(tools.LINTERS_TALLY, bad):
            return ClaimKind.LINT in rivals
        return purpose.tool == tools.ANY or bool(rivals)

    def _never_started(self, summary: ToolSummary) -> bool:
        bad = [row for row in summary.bad if not re.match(_REFUSED, row)]
        if summary.good or not all(re.match(tools.SETUP_FAILED, row) for row in bad):
            return False
        return len(self._rows) < 30 and bool(re.search(_NEVER_STARTED, "\n".join(self._rows)))

    def _last_word(self, at: int, summary: ToolSummary) -> bool:
        """Whether the good lines are how the tool ended, with no bad one filtered out."""
        if self.command.status in (None, *_STOPPED):
            return False
        is_whole = any(re.match(tools.WHOLE_RUN, row) for row in summary.good)
        return is_whole or not self.is_filtered(at)

    def _may_drop_failures(self, step: ShellStep) -> bool:
        words = " ".join(step.words[1:]).lower()
        if step.name in ("grep", "egrep", "rg"):
            return bool(re.search("fail|error|test result", words)) == ("-v" in words.split())
        limit = int((re.findall(r"\d{1,6}", words) or [10])[0])
        return step.name == "head" and len(self.command.output.splitlines()) >= limit

    def _pipeline_end(self, at: int) -> int:
        return next((i for i in range(at, len(self.steps)) if self.steps[i].after != "|"), at)

    def _quiet(self) -> bool:
        return all(row.startswith(tools.FRAMING) for row in self._rows)

    def _found_nothing(self, purpose: CommandPurpose) -> bool:
        """Compilers and linters that find nothing print nothing, even through `tail`."""
        unfiltered = all(
            not step.writes and (step.name in _PLUMBING or purposes)
            for step, purposes in zip(self.steps, self.purposes, strict=True)
        )
        shown = unfiltered and "/dev/null" not in self.command.command and self.command.status == 0
        return purpose.kind is not ClaimKind.TESTS and shown and self._quiet()

    def status(self, at: int) -> int | None:
        """The step's own exit status, where the line's status or an `echo` gives it away."""
        step, status = self.steps[at], self.command.status
        others = self._names[:at] + self._names[at + 1 :]
        if step.vouched and (status == 0 or set(others).issubset(_SELDOM_FAILING)):
            return status
        end = self._pipeline_end(at)
        is_fallback = at > 0 and self.steps[at - 1].after == "||"
        if self._names[end + 1 : end + 2] != ["echo"] or not step.certain or is_fallback:
            return None
        return self._echoed_status(step, self.steps[end].after, self.steps[end + 1])

    def _echoed_status(self, step: ShellStep, operator: str, echo: ShellStep) -> int | None:
        text, output = " ".join(echo.words[1:]), self.command.output
        before, mark, after = text.partition("${PIPESTATUS[0]}" if step.piped else "$?")
        if mark and operator == ";":
            found = re.findall(rf"(?m)^{re.escape(before)}(\d{{1,3}}){re.escape(after)}$", output)
            return int(found[0]) if len(set(found)) == 1 else None
        return 0 if operator == "&&" and not step.piped and self._was_printed(text) else None

    def _was_printed(self, text: str) -> bool:
        """Whether the output has a line that only one `echo` can have printed."""
        once = sum(" ".join(step.words[1:]) == text for step in self.steps) == 1
        return once and text in filter(None, self.command.output.splitlines())


def _of_shipping(status: int | None, summary: ToolSummary) -> StepOutcome:
    if status == 0 or summary.good:
        return StepOutcome.PASSED
    return StepOutcome.FAILED if summary.bad else StepOutcome.HIDDEN
