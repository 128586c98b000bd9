"""How each step of a command line went, from the one output and exit status that they share."""

from __future__ import annotations

import re
from enum import Enum

from sayso.guard.claims.model import ClaimKind
from sayso.guard.evidence.changes import is_source
from sayso.guard.evidence.classify import ANY, FILE, FORMATTERS
from sayso.guard.evidence.summaries import ToolSummary, rows_of, summary_of

TYPE_CHECKING = False
if TYPE_CHECKING:
    from sayso.agents.model import RanCommand
    from sayso.guard.evidence.classify import CommandPurpose
    from sayso.guard.evidence.steps import ShellStep

MAX_OUTPUT = 200_000
_STOPPED = (124, 126, 127, 130, 137, 141, 143)  # timed out, not found, or killed
_NEVER_STARTED = (
    r"(?i)command not found|: not found|No module named '?(?:pytest|ruff|mypy)|missing script"
    r"|no rule to make|no task .* found|no such file or directory|unknown (?:flag|option)"
    r"|unrecognized arg|operation not permitted|script not found|directory not found"
    r"|does not contain (?:main module|package)|no Go files|is not recognized as"
)
_LINTERS_TALLY = r"\d issues:|\d problems? \(|Found \d"
_READERS = ("cat", "tail", "head", "grep", "rg", "sed", "awk", "less")
_PLUMBING = ("cd", "tail", "head", "tee", "cat")
_SELDOM_FAILING = (*_PLUMBING, "export", "source", ".", "set", "echo", "sleep")
_ECHOED_SCRIPT = ("> echo ", "$ echo ", "echo ")  # npm, Bun and make print what they run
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
        self, command: RanCommand, steps: list[ShellStep], jobs: list[list[CommandPurpose]]
    ) -> None:
        self.command, self.steps, self.jobs = command, steps, jobs
        self.names = [step.words[0] if step.words else "" for step in steps]
        self.rows: list[str] = []  # of the output, less what the line itself spelled out
        self._summaries: dict[tuple[ClaimKind, str], ToolSummary] = {}
        if any(job.kind is not ClaimKind.VERIFIED for each in jobs for job in each):
            rows = rows_of(command.output[-MAX_OUTPUT:])
            echoed = [row for row in rows if row.startswith(_ECHOED_SCRIPT)]
            typed = " ".join([self._typed(), *echoed])
            self.rows = [row for row in rows if row in echoed or row not in typed]

    def forged(self) -> list[str]:
        """The test summaries in the output that the command line itself spelled out."""
        if not (typed := self._typed()) or all(step.writes for step in self.steps):
            return []
        rows = [row for row in rows_of(self.command.output[-4000:]) if row in typed]
        return summary_of(ClaimKind.TESTS, "", rows).good

    def summary(self, job: CommandPurpose) -> ToolSummary:
        if job.kind is ClaimKind.VERIFIED or self._shows_another_log():
            return _NOTHING
        key = (job.kind, job.tool)
        if key not in self._summaries:
            self._summaries[key] = summary_of(job.kind, job.tool, self.rows)
        return self._summaries[key]

    def outcome(self, at: int, job: CommandPurpose) -> StepOutcome | None:
        """None where the job did not start, or there is no sign that a script did this job."""
        if self.command.running or (self.steps[at].detached and "wait" not in self.names):
            return StepOutcome.RUNNING
        status, summary = self._status(at), self.summary(job)
        if job.kind is ClaimKind.SHIPPED:
            if status == 0 or summary.good:
                return StepOutcome.PASSED
            return StepOutcome.FAILED if summary.bad else StepOutcome.HIDDEN
        if job.tool == ANY and not summary.good and not summary.bad:
            return StepOutcome.PASSED if status == 0 and job.kind is ClaimKind.LINT else None
        if status == 0 and (job.kind is not ClaimKind.TESTS or self._shared(job)):
            return StepOutcome.EMPTY if summary.empty and not summary.good else StepOutcome.PASSED
        if status != 0 and self._never_started(summary):
            return None
        if summary.bad:
            return StepOutcome.HIDDEN if self._muddled(at, job, summary) else StepOutcome.FAILED
        if summary.good:
            settled = status == 0 or (status is None and self._last_word(at, summary))
            return StepOutcome.PASSED if settled else StepOutcome.HIDDEN
        return self._without_summary(at, job, status, summary.empty)

    def _without_summary(
        self, at: int, job: CommandPurpose, status: int | None, empty: list[str]
    ) -> StepOutcome:
        if empty:  # go says "no test files" of each package, and a filter may leave only those
            cut = self.steps[at].piped and empty[-1].startswith(("?", "ok"))
            return StepOutcome.HIDDEN if cut else StepOutcome.EMPTY
        if status == 0:
            # A test file that nothing calls exits with 0, and so does a script that only echoes.
            idle = job.tool == FILE and self._quiet() and not self.steps[at].writes
            stub = any(row.startswith(_ECHOED_SCRIPT) for row in self.rows)
            return StepOutcome.HIDDEN if idle or stub else StepOutcome.PASSED
        if status is None:
            return StepOutcome.PASSED if self._found_nothing(job) else StepOutcome.HIDDEN
        undecided = status in _STOPPED or (job.tool == "sayso" and status != 1)
        return StepOutcome.HIDDEN if undecided else StepOutcome.FAILED

    def _typed(self) -> str:
        if "<<" in self.command.command and "cat" in self.names:
            return self.command.command
        printing = (step for step in self.steps if step.words[:1] in (["echo"], ["printf"]))
        return " ".join(word for step in printing for word in step.words)

    def _shows_another_log(self) -> bool:
        """Whether the line prints a log that it did not write, which may be of any run."""
        written = {path for step in self.steps for path in step.writes}
        written |= {word for step in self.steps if step.words[:1] == ["tee"] for word in step.words}
        return any(
            "." in word[1:] and " " not in word and word not in written and not is_source(word)
            for step, name in zip(self.steps, self.names, strict=True)
            if name in _READERS
            for word in step.words[1:][-1:]
        )

    def _shared(self, job: CommandPurpose) -> bool:
        return sum(any(each.kind is job.kind for each in jobs) for jobs in self.jobs) > 1

    def _muddled(self, at: int, job: CommandPurpose, summary: ToolSummary) -> bool:
        """Whether the bad lines may be another step's."""
        if job.kind is ClaimKind.TESTS:
            return self._shared(job) and "stash" in self.command.command
        # Compilers and task runners complain alike, whichever step it was that failed.
        others = [each for index, jobs in enumerate(self.jobs) if index != at for each in jobs]
        rivals = {each.kind for each in others if each.tool not in FORMATTERS}
        if job.kind is ClaimKind.LINT and re.search(_LINTERS_TALLY, "\n".join(summary.bad)):
            return ClaimKind.LINT in rivals
        return job.tool == ANY or bool(rivals)

    def _never_started(self, summary: ToolSummary) -> bool:
        if summary.good or summary.counts or summary.failed:
            return False
        if any("[setup failed]" not in row and row != "FAIL" for row in summary.bad):
            return False
        return len(self.rows) < 30 and bool(re.search(_NEVER_STARTED, "\n".join(self.rows)))

    def _last_word(self, at: int, summary: ToolSummary) -> bool:
        """Whether the good lines are how the tool ended, with no bad one filtered out."""
        if self.command.status is None or self.command.status in _STOPPED:
            return False
        # One line of pytest's, Jest's or Vitest's tells of the whole run. One of go's does not.
        if any(re.match(r"Tests|\d+ passed.* in ", row) for row in summary.good):
            return True
        while self.steps[at].after == "|" and at + 1 < len(self.steps):
            at += 1
            name, words = self.names[at], " ".join(self.steps[at].words[1:]).lower()
            keeps_failures = "fail" in words or "error" in words or "test result" in words
            if name in ("grep", "egrep", "rg") and keeps_failures == ("-v" in words.split()):
                return False
            limit = int((re.findall(r"\d{1,6}", words) or [10])[0])
            if name == "head" and len(self.command.output.splitlines()) >= limit:
                return False
        return True

    def _quiet(self) -> bool:
        framing = ("$ ", "> ", "(Bash completed with no output)", "Finished in")
        return all(row.startswith(framing) for row in self.rows)

    def _found_nothing(self, job: CommandPurpose) -> bool:
        """Compilers and linters that find nothing print nothing, even through `tail`."""
        unfiltered = all(
            not step.writes and (name in _PLUMBING or jobs)
            for step, name, jobs in zip(self.steps, self.names, self.jobs, strict=True)
        )
        seen = unfiltered and "/dev/null" not in self.command.command and self.command.status == 0
        return job.kind is not ClaimKind.TESTS and seen and self._quiet()

    def _status(self, at: int) -> int | None:
        """The step's own exit status, where the line's status or an `echo` gives it away."""
        step, status = self.steps[at], self.command.status
        others = (name for index, name in enumerate(self.names) if index != at)
        if step.vouched and (status == 0 or all(name in _SELDOM_FAILING for name in others)):
            return status
        end = next((i for i in range(at, len(self.steps)) if self.steps[i].after != "|"), at)
        if self.names[end + 1 : end + 2] != ["echo"] or not step.certain:
            return None
        if at and self.steps[at - 1].after == "||":
            return None
        text, output = " ".join(self.steps[end + 1].words[1:]), self.command.output
        before, mark, after = text.partition("${PIPESTATUS[0]}" if step.piped else "$?")
        if mark and self.steps[end].after == ";":
            found = re.findall(rf"(?m)^{re.escape(before)}(\d{{1,3}}){re.escape(after)}$", output)
            return int(found[0]) if len(set(found)) == 1 else None
        once = sum(other.words[1:] == self.steps[end + 1].words[1:] for other in self.steps) == 1
        reached = step.after == "&&" and not step.piped and once and text in output.splitlines()
        return 0 if reached and text else None
