"""From events to the facts that bear on a claim: runs with their outcomes, and changes."""

from __future__ import annotations

import posixpath
import re
from collections import namedtuple
from enum import Enum

from sayso.agents.model import Command, Edit, Gap, Message, Prompt
from sayso.guard.claims.model import Kind
from sayso.guard.evidence import changes
from sayso.guard.evidence.jobs import ANY, PASSIVE, Job, jobs_of
from sayso.guard.evidence.shell import Step, steps_of
from sayso.guard.evidence.summaries import Summary, rows_of, summary_of

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterable, Iterator, Mapping

    from sayso.agents.model import Event

MAX_OUTPUT = 200_000
_CONFIGURED = {"test": Kind.TESTS, "lint": Kind.LINT, "build": Kind.BUILD}
_STOPPED = (124, 126, 127, 130, 137, 141, 143)  # timed out, not found, or killed
_NEVER_STARTED = (
    r"(?i)command not found|: not found|No module named '?(?:pytest|ruff|mypy)|missing script"
    r"|no rule to make|no task .* found|cd: .*no such|no such file or directory: |unknown (?:fl|op)"
    r"|unrecognized arg|operation not permitted|script not found|file or directory not found"
)
_READERS = ("cat", "tail", "head", "grep", "rg", "sed", "awk", "less")
_SILENT_IF_CLEAN = ("tail", "head", "tee", "cat", "cd")
_HELPERS = ("cd", "export", "source", ".", "set", "echo", "tail", "head", "tee", "cat", "sleep")


class Outcome(Enum):
    PASSED = 1
    FAILED = 2
    EMPTY = 3  # no test ran
    HIDDEN = 4
    RUNNING = 5
    FORGED = 6  # a summary that `echo` printed


class Run(
    namedtuple("Run", "job outcome time fresh_until line rerun cwd evidence counts failed cut")
):
    __slots__ = ()

    job: Job
    outcome: Outcome
    time: float
    fresh_until: float  # a change later than this makes it stale
    line: str
    rerun: str
    cwd: str
    evidence: str
    counts: tuple[int, ...]
    failed: frozenset[str]
    cut: bool  # a filter may have dropped some of its summaries


class Change(namedtuple("Change", "time what certain")):
    __slots__ = ()

    time: float
    what: str
    certain: bool


Fact = Run | Change | Prompt | Message | Gap
LOOKED = Job(Kind.VERIFIED, "look")  # a command that only reads


def facts_of(
    events: Iterable[Event], root: str = "", commands: Mapping[str, str | None] | None = None
) -> Iterator[Fact]:
    """Newest first, like the events. A fact keeps a few lines of its command's output at most."""
    own = [
        (step.words, kind)
        for name, kind in _CONFIGURED.items()
        for step in steps_of((commands or {}).get(name) or "")
        if step.words and step.words[0] not in PASSIVE
    ]
    for event in events:
        if isinstance(event, Command):
            yield from reversed(list(_Line(event, own).facts(root)))
        elif not isinstance(event, Edit):
            yield event
        elif changes.is_source(event.path, root):
            yield Change(event.time, posixpath.basename(event.path.replace("\\", "/")), True)


class _Line:
    """One command line. Its steps share one output and one exit status."""

    def __init__(self, command: Command, own: list[tuple[list[str], Kind]]) -> None:
        self.command = command
        self.steps = steps_of(command.command)
        self.jobs = [_jobs(step.words, own) for step in self.steps]
        self.names = [step.words[0] if step.words else "" for step in self.steps]
        self.rows: list[str] = []
        self.summaries: dict[tuple[Kind, str], Summary] = {}

    def facts(self, root: str) -> Iterator[Run | Change]:
        command, cwd = self.command, self.command.cwd
        root = root or cwd
        if not any(self.jobs):
            yield from self._printed_only()
        elif any(job.kind is not Kind.VERIFIED for jobs in self.jobs for job in jobs):
            rows = rows_of(command.output[-MAX_OUTPUT:])
            typed = " ".join(" ".join(s.words) for s in self.steps if _prints(s))
            typed += command.command if "<<" in command.command else ""
            self.rows = [row for row in rows if row not in typed] if typed else rows
        for at, step in enumerate(self.steps):
            if self.names[at] == "cd" and step.words[1:]:
                cwd = posixpath.normpath(posixpath.join(cwd, step.words[1]))
            for job in self.jobs[at]:
                if run := self._run(at, job, cwd):
                    yield run
            paths = [
                path if path[:1] in "~$" else posixpath.join(cwd, path)
                for path in changes.written_by(step)
                if not (self.jobs[at] and path in step.writes)  # a program's own log
            ]
            if written := [path for path in paths if changes.is_source(path, root)]:
                yield Change(command.time, posixpath.basename(written[0]), True)
            elif changes.may_write(step, command.command) and changes.is_source(cwd + "/_", root):
                yield Change(command.time, " ".join(step.words[:2]), False)

    def _printed_only(self) -> Iterator[Run]:
        command, job, outcome, evidence = self.command, LOOKED, Outcome.PASSED, ""
        if any(not step.writes and (_prints(step) or step.words == ["cat"]) for step in self.steps):
            rows = [row for row in rows_of(command.output[-4000:]) if row in command.command]
            if (summary := summary_of(Kind.TESTS, "", rows)).counts:
                job, outcome, evidence = (
                    Job(Kind.TESTS, "echo"),
                    Outcome.FORGED,
                    _quote(summary.good),
                )
        line, time = command.command[:300], command.time
        yield Run(job, outcome, time, time, line, "", "", evidence, (), frozenset(), False)

    def _run(self, at: int, job: Job, cwd: str) -> Run | None:
        command, step = self.command, self.steps[at]
        summary = self._summary(at, job)
        outcome = self._outcome(at, job, summary)
        if outcome is None:
            return None
        shown = {Outcome.PASSED: summary.good, Outcome.EMPTY: summary.empty}.get(outcome)
        evidence = _quote(summary.bad or self.rows[-4:] if shown is None else shown)
        # A line can change files itself before it tests them, so its end is what counts.
        until = (command.background and command.started) or command.time
        rerun = " ".join(map(_quoted, step.words))
        if cwd != command.cwd:
            rerun = f"cd {_quoted(cwd)} && {rerun}"
        counts, line = tuple(summary.counts), command.command[:300]
        return Run(
            job, outcome, command.time, until, line, rerun, cwd, evidence, counts,
            summary.failed, step.piped,
        )  # fmt: skip

    def _summary(self, at: int, job: Job) -> Summary:
        step = self.steps[at]
        read = {
            word
            for other, name in zip(self.steps, self.names, strict=True)
            for word in (other.words[1:] if name in _READERS else ())
        }
        # Sent to a file, its output is in the transcript only if the same line reads it back.
        unseen = step.writes and read.isdisjoint(step.writes) and (read or step.writes[1:])
        if job.kind is Kind.VERIFIED or unseen:
            return Summary([], [], [], frozenset(), [])
        key = (job.kind, job.tool)
        if key not in self.summaries:
            self.summaries[key] = summary_of(job.kind, job.tool, self.rows)
        return self.summaries[key]

    def _outcome(self, at: int, job: Job, summary: Summary) -> Outcome | None:
        """None where the job did not start, or there is no sign that a script did this job."""
        if self.command.running or (self.steps[at].detached and "wait" not in self.names):
            return Outcome.RUNNING
        status = self._status(at)
        kinds = [{each.kind for each in jobs} for jobs in self.jobs]
        shared = sum(job.kind in each for each in kinds) > 1
        if job.kind is Kind.SHIPPED:
            if status == 0 or summary.good:
                return Outcome.PASSED
            return Outcome.FAILED if summary.bad else Outcome.HIDDEN
        if job.tool == ANY and not summary.good and not summary.bad:
            return Outcome.PASSED if status == 0 and job.kind is not Kind.TESTS else None
        if status == 0 and (shared or job.kind is not Kind.TESTS):
            return Outcome.EMPTY if summary.empty and not summary.good else Outcome.PASSED
        if summary.bad:
            # Compilers and task runners complain alike, whichever step it was that failed.
            muddled = job.kind is not Kind.TESTS and (sum(map(bool, kinds)) > 1 or job.tool == ANY)
            if muddled or (shared and "stash" in self.command.command):
                return Outcome.HIDDEN
            return Outcome.FAILED
        if summary.empty and not summary.good:
            return (
                Outcome.HIDDEN
                if self.steps[at].piped and not status and "?" in summary.empty[-1][:1]
                else Outcome.EMPTY
            )
        if status == 0:
            return Outcome.PASSED
        if not summary.good and re.search(_NEVER_STARTED, "\n".join(self.rows[-12:])):
            return None
        if status is not None and status not in _STOPPED and not summary.good:
            return Outcome.FAILED if job.tool != "sayso" or status == 1 else Outcome.HIDDEN
        finished = self.command.status is not None and self.command.status not in _STOPPED
        if status is None and finished and (self._complete(at, summary) or self._silent(job)):
            return Outcome.PASSED
        return Outcome.HIDDEN

    def _complete(self, at: int, summary: Summary) -> bool:
        """Whether the good lines are the tool's last word, with no bad one filtered out."""
        if not summary.good:
            return False
        while self.steps[at].after == "|" and at + 1 < len(self.steps):
            at += 1
            name, words = self.names[at], " ".join(self.steps[at].words[1:]).lower()
            # One line of pytest's, Jest's or Vitest's tells of the whole run. One of go's does not.
            if any(re.search(r"^(Tests|\d+ passed)", row) for row in summary.good):
                continue
            if name in ("grep", "egrep", "rg") and ("fail" in words) == ("-v" in words.split()):
                return False
            limit = int((re.findall(r"\d{1,6}", words) or [10])[0])
            if name == "head" and self.command.output.count("\n") + 1 >= limit:
                return False
        return True

    def _silent(self, job: Job) -> bool:
        """Compilers and linters that find nothing print nothing, even through `tail`."""
        plain = all(
            name in _SILENT_IF_CLEAN or (jobs and not step.writes)
            for step, name, jobs in zip(self.steps, self.names, self.jobs, strict=True)
        )
        echoes = ("$ ", "> ", "(Bash completed with no output)", "Finished in")
        quiet = all(row.startswith(echoes) for row in self.rows)
        return job.kind is not Kind.TESTS and plain and quiet and self.command.status == 0

    def _status(self, at: int) -> int | None:
        """The step's own exit status, where the line's status or an `echo` gives it away."""
        step, status = self.steps[at], self.command.status
        others = (name for index, name in enumerate(self.names) if index != at)
        if step.vouched and (status == 0 or all(name in _HELPERS for name in others)):
            return status
        end = next((i for i in range(at, len(self.steps)) if self.steps[i].after != "|"), at)
        if self.names[end + 1 : end + 2] != ["echo"] or not step.certain:
            return None
        text, output = " ".join(self.steps[end + 1].words[1:]), self.command.output
        before, mark, after = text.partition("${PIPESTATUS[0]}" if step.piped else "$?")
        if mark and self.steps[end].after == ";":
            found = re.findall(rf"(?m)^{re.escape(before)}(\d{{1,3}}){re.escape(after)}$", output)
            return int(found[0]) if len(set(found)) == 1 else None
        certain = (
            step.after == "&&" and not step.piped and (not at or self.steps[at - 1].after != "||")
        )
        return 0 if certain and text and text in output.splitlines() else None


def _jobs(words: list[str], own: list[tuple[list[str], Kind]]) -> list[Job]:
    jobs = jobs_of(words)
    for configured, kind in own:
        if words[: len(configured)] == configured and jobs:
            tool = next((job.tool for job in jobs if job.kind is kind), kind.value)
            more = tuple(word for word in words[len(configured) :] if not word.startswith("-"))
            known = any(job.kind is kind for job in jobs)
            if not (more and known):
                others = [job for job in jobs if job.kind not in (kind, Kind.VERIFIED)]
                jobs = [Job(kind, kind.value if tool == ANY else tool, more), *others]
    return jobs


def _prints(step: Step) -> bool:
    return step.words[:1] in (["echo"], ["printf"])


def _quoted(word: str) -> str:
    plain = word and not any(character in word for character in " \t\n'\"|&;<>()*?[]^\\")
    return word if plain else "'" + word.replace("'", "'\\''") + "'"


def _quote(rows: list[str]) -> str:
    rows = list(dict.fromkeys(rows))
    return "\n".join(row[:200] for row in (rows if len(rows) <= 5 else [*rows[:3], *rows[-2:]]))
