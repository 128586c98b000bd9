"""What a runner reported, and the cases that it comes to."""

import os
from collections import Counter
from collections.abc import Iterable
from pathlib import Path

import msgspec

from sayso import process
from sayso.runners.base import Case, LoadError, Outcome, Run
from sayso.snapshot import Snapshot

MESSAGE_LINES = 8


class ReportedTest(msgspec.Struct, frozen=True):
    """A line that js/report.cjs writes: a test or, with no name, a file that did not load."""

    file: str = ""  # absolute; empty where the trouble belongs to no file
    name: tuple[str, ...] = ()
    outcome: Outcome = Outcome.ERROR
    line: int | None = None
    message: str = ""
    problem: str = ""  # the run is not whole
    end: bool = False  # the runner got to its end


def read_results(report: Path) -> list[ReportedTest] | None:
    """None where the runner did not finish its report."""
    try:
        results = msgspec.json.Decoder(ReportedTest).decode_lines(report.read_bytes())
    except (OSError, msgspec.DecodeError):
        return None
    return [r for r in results if not r.end] if any(r.end for r in results) else None


def to_run(results: Iterable[ReportedTest], snapshot: Snapshot, folder: str) -> Run:
    cases: dict[str, Case] = {}
    load_errors, problems = [], []
    repeats: Counter[str] = Counter()
    for result in results:
        path = snapshot.relative(os.path.normpath(result.file))
        message = _cause(result.message.replace(f"{snapshot.path}/", ""))
        if result.problem:
            problems.append(f"{path}: {result.problem}" if path else result.problem)
        elif not result.name:
            load_errors.append(LoadError(folder if path is None else path, message))
        else:
            id = title = " > ".join([path, *result.name] if path else result.name)
            while id in cases:
                repeats[title] += 1
                id = f"{title} #{repeats[title] + 1}"
            cases[id] = Case(id, path, result.name, result.outcome, result.line or None, message)
    return Run(cases, load_errors, "".join(problems[:1]))


def _cause(message: str) -> str:
    """The first lines of an error, without the frames of Node.js and of dependencies."""
    lines = [
        line.rstrip()[:300]
        for line in process.plain(message).splitlines()
        if line.strip()
        if not (line.lstrip().startswith("at ") and ("node_modules" in line or "node:" in line))
    ]
    return "\n".join(lines[:MESSAGE_LINES])
