"""What `cargo test` prints: cargo's messages as JSON, then each test binary's text."""

import re
from collections import Counter, deque
from dataclasses import dataclass, field
from pathlib import PurePath

import msgspec

from sayso import process
from sayso.runners.base import Outcome, worse

_OUTCOMES = {"ok": Outcome.PASSED, "ignored": Outcome.SKIPPED, "FAILED": Outcome.FAILED}
_HEADING = re.compile(r" +(?:Running .*\((.+)\)|Doc-tests (\S+))")
_COUNT = re.compile(r"running \d+ tests?")
_START = re.compile(r"test (.+?)(?: - (?:should panic|compile fail|compile))? \.\.\. (.*)")
_END = re.compile(r"(ok|FAILED|ignored)(?:, (.*))?")
_LISTED = re.compile(r"(.+): test")
_SUMMARY = re.compile(r"test result: \w+\. (\d+) passed; (\d+) failed; (\d+) ignored;")
_DETAILS = re.compile(r"---- (.+) stdout ----")
_OVERFLOW = re.compile(r"thread '(.+?)'.* has overflowed its stack")
_PANIC = re.compile(r"thread '.*panicked at ")


class CargoTarget(msgspec.Struct, frozen=True):
    name: str
    kind: tuple[str, ...]
    src_path: str

    @property
    def is_library(self) -> bool:
        return self.kind[0].endswith(("lib", "proc-macro"))


class _CompilerDiagnostic(msgspec.Struct):
    level: str
    rendered: str | None = None


class _CargoMessage(msgspec.Struct):
    reason: str
    target: CargoTarget | None = None
    executable: str | None = None
    message: _CompilerDiagnostic | None = None


@dataclass
class Section:
    """The output of one test binary, or of one library's doc tests."""

    target: CargoTarget
    doc: bool
    outcomes: dict[str, Outcome] = field(default_factory=dict)
    details: dict[str, list[str]] = field(default_factory=dict)
    harnessed: bool = False  # false for a target with a `main` of its own
    failed: bool = False  # by its exit status
    # Doc tests come in up to two batches: the merged ones, then the rest.
    _batches: int = 0
    _summaries: int = 0
    _claimed: Counter[Outcome] = field(default_factory=Counter)
    _seen: Counter[Outcome] = field(default_factory=Counter)
    _pending: str = ""
    _explaining: str | None = None

    @property
    def whole(self) -> bool:
        """Whether it reached its summary, and that agrees with the lines before it."""
        return self._summaries >= self._batches and +self._claimed == +self._seen

    def add(self, line: str) -> None:
        self.failed |= line.startswith(("error: test failed", "error: doctest failed"))
        if summary := _SUMMARY.match(line):
            self._sum_up(summary.groups())
        elif self._explaining is not None or line in ("failures:", "successes:"):
            self._explain(line)
        elif _COUNT.fullmatch(line):
            self.harnessed = True
            self._batches += 1
        elif overflow := _OVERFLOW.match(line):
            self.outcomes[overflow[1]] = Outcome.FAILED
            self.details[overflow[1]] = ["It overflowed its stack."]
        elif self.harnessed:
            self._read_result(line)
        elif listed := _LISTED.fullmatch(line):
            self.outcomes[listed[1]] = Outcome.LISTED

    def _sum_up(self, counts: tuple[str, ...]) -> None:
        if not self.doc:  # the real summary is the last: a failed test's output may hold anything
            self._claimed.clear()
        outcomes = (Outcome.PASSED, Outcome.FAILED, Outcome.SKIPPED)
        self._claimed.update(dict(zip(outcomes, map(int, counts), strict=True)))
        self._summaries += 1
        self._explaining = None if self.doc else self._explaining or ""

    def _read_result(self, text: str) -> None:
        # What a test prints past the capture may come between its name and its outcome.
        if len(text) < 2000 and (start := _START.search(text)):
            self._pending, text = start.groups()
        if self._pending and (end := _END.fullmatch(text)):
            name, outcome, self._pending = self._pending, _OUTCOMES[end[1]], ""
            self._seen[outcome] += 1
            self.outcomes[name] = worse(outcome, self.outcomes.get(name, outcome))
            if end[2]:
                self.details[name] = [end[2]]

    def _explain(self, line: str) -> None:
        if heading := _DETAILS.fullmatch(line):
            self._explaining = heading[1]
        elif line in ("failures:", "successes:"):
            self._explaining = ""
        elif self._explaining and line.strip() and not line.startswith("note: run with"):
            lines = self.details.setdefault(self._explaining, [])
            if _PANIC.match(line):
                lines[:] = [_PANIC.sub("panicked at ", line)]
            elif len(lines) < 8:
                lines.append(line[:300])


class CargoOutput:
    def __init__(self) -> None:
        self.sections: list[Section] = []
        self.compile_errors: list[str] = []
        self.shown: deque[str] = deque(maxlen=40)  # the end of the output, as a person sees it
        # A heading counts once, and only for what cargo built: a test may print one too.
        self._expected: dict[str, CargoTarget] = {}

    def add(self, line: str) -> None:
        if not self.sections and line.startswith('{"reason":'):
            self._note(line)
            return
        line = process.plain(line)
        if line.strip():
            self.shown.append(line[:300])
        heading = _HEADING.fullmatch(line) if len(line) < 5000 else None
        if heading and (
            target := self._expected.pop(PurePath(heading[1] or heading[2]).name, None)
        ):
            self.sections.append(Section(target, doc=bool(heading[2])))
        elif self.sections:
            self.sections[-1].add(line)

    def _note(self, line: str) -> None:
        try:
            note = msgspec.json.decode(line, type=_CargoMessage)
        except msgspec.DecodeError:
            return
        if note.message and note.message.level == "error":
            self.compile_errors.append(process.plain(note.message.rendered or ""))
        elif note.target and note.executable:
            self._expected[PurePath(note.executable).name] = note.target
        elif note.target and note.target.is_library and note.reason == "compiler-artifact":
            self._expected[note.target.name] = note.target
