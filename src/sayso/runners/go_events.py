"""What `go test -json` says, package by package."""

import re
from collections import defaultdict, deque
from dataclasses import dataclass, field

import msgspec

from sayso.runners.base import Outcome, worse

_OUTCOMES = {"pass": Outcome.PASSED, "skip": Outcome.SKIPPED, "fail": Outcome.FAILED}
_FRAMING = re.compile(r"\s*(=== [A-Z]+ |--- [A-Z]+: |(PASS|FAIL)$|(ok|FAIL|\?) *\t|exit status )")
_CRASH = ("panic: ", "fatal error: ")
# Before Go 1.24, a build failure is plain text among the events.
_PLAIN_BUILD_FAILURE = re.compile(r"FAIL\t(\S+) \[(?:build|setup) failed\]")


class _GoEvent(msgspec.Struct, rename="pascal"):
    action: str
    package: str = ""
    test: str = ""
    output: str = ""
    import_path: str = ""
    failed_build: str = ""


@dataclass
class Printed:
    """The part of a test's output that explains it: a crash's first lines, else the last lines."""

    last: deque[str] = field(default_factory=lambda: deque(maxlen=8))
    crash: list[str] = field(default_factory=list)

    def add(self, line: str) -> None:
        if line.strip() and not _FRAMING.match(line):
            if not (self.crash or line.startswith(_CRASH)):
                self.last.append(line.strip()[:300])
            elif len(self.crash) < 2:
                self.crash.append(line.strip()[:300])

    def __str__(self) -> str:
        return "\n".join(self.crash or self.last)


@dataclass
class GoPackage:
    outcomes: dict[str, Outcome] = field(default_factory=dict)
    running: set[str] = field(default_factory=set)  # started, and neither paused nor finished
    printed: defaultdict[str, Printed] = field(default_factory=lambda: defaultdict(Printed))
    listed: list[str] = field(default_factory=list)
    ending: Outcome | None = None
    summed_up: bool = False  # the test binary printed its own last line, so it ran to its end
    build_error: str = ""

    @property
    def started(self) -> bool:
        return bool(self.outcomes or self.running)

    @property
    def did_not_load(self) -> bool:
        return bool(self.build_error) or (self.ending is Outcome.FAILED and not self.started)


class GoEvents:
    def __init__(self) -> None:
        self.packages: defaultdict[str, GoPackage] = defaultdict(GoPackage)
        self.shown: deque[str] = deque(maxlen=40)  # the end of the output, as a person sees it
        self._builds: defaultdict[str, list[str]] = defaultdict(list)

    def add(self, line: str) -> None:
        try:
            event = msgspec.json.decode(line, type=_GoEvent)
        except (msgspec.DecodeError, RecursionError):
            event = _GoEvent("build-output", output=line)
        text = event.output.rstrip()
        if text and not text.startswith("=== "):
            self.shown.append(text[:300])
        if failure := _PLAIN_BUILD_FAILURE.fullmatch(text) if not event.test else None:
            self.packages[failure[1]].build_error = self._build_error("")
        elif event.action == "build-output":
            if not text.startswith("#") and len(self._builds[event.import_path]) < 6:
                self._builds[event.import_path].append(text[:300])
        elif event.package:
            self._update(self.packages[event.package], event, text)

    def _update(self, package: GoPackage, event: _GoEvent, text: str) -> None:
        outcome = _OUTCOMES.get(event.action)
        if event.action == "output":
            package.printed[event.test].add(text)
            if not event.test:
                package.summed_up |= text in ("PASS", "FAIL")
                package.listed += re.findall(r"^(?:Test|Example|Fuzz)\w*$", text)
        elif not event.test:
            package.ending = outcome or package.ending
            if event.failed_build:
                package.build_error = self._build_error(event.failed_build)
        elif outcome:
            package.running.discard(event.test)
            earlier = package.outcomes.get(event.test, outcome)  # with -count, or a retry
            package.outcomes[event.test] = worse(outcome, earlier)
        elif event.action == "pause":
            package.running.discard(event.test)
        elif event.action in ("run", "cont"):
            package.running.add(event.test)

    def _build_error(self, import_path: str) -> str:
        return "\n".join(self._builds[import_path]) or "The package does not build."
