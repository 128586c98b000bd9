"""Keeping reports, and finding them again by id, by tree, or by what they depend on."""

import hashlib
import os
from collections.abc import Iterator
from datetime import UTC, datetime
from pathlib import Path
from typing import Any, TypeVar

import msgspec

from sayso import __version__
from sayso.errors import CannotCheck, UsageError
from sayso.folders import state_folder
from sayso.git import Change, Repository
from sayso.mask import mask
from sayso.record.pruning import prune
from sayso.record.store import JsonStore, save
from sayso.report import Report, Result, Severity, worst

MAX_TEXT = 8000  # characters of any one message or piece of evidence
MAX_TEST = 100_000
T = TypeVar("T")


def now() -> str:
    return datetime.now(UTC).isoformat(timespec="microseconds")


def timestamp(created: str) -> str:
    """A time from `now`, for a file's name."""
    return "".join(filter(str.isdigit, created))[:20]


def new_report(change: Change | None, checked: Result) -> Report:
    """A report with a new id, and with every secret in it masked."""
    report = Report(
        id=os.urandom(4).hex(),
        verdict=worst(check.verdict for check in checked.checks),
        base=change.base.id if change else None,
        head=change.head.id if change else None,
        compared=change.compared if change else "",
        files=len(change.files) if change else 0,
        created=now(),
        checks=checked.checks,
        findings=tuple(sorted(checked.findings, key=lambda f: f.severity is Severity.ADVISORY)),
        not_checked=checked.not_checked,
        cells=checked.cells,
        routes=checked.routes,
        lines=checked.lines,
        gates=checked.gates,
    )
    return cleaned(report)


def cleaned(value: T) -> T:
    """A struct that is fit to store or print: masked, bounded, and valid Unicode throughout."""
    return msgspec.convert(_cleaned(msgspec.to_builtins(value)), type(value))


def key_of(*parts: object) -> str:
    """A name for these inputs, to this version of sayso."""
    text = repr((__version__, msgspec.to_builtins(parts)))
    return hashlib.sha256(text.encode(errors="backslashreplace")).hexdigest()[:24]


class Record:
    """A report is `runs/TIME_ID_HEAD_KEY.json`, so that finding one reads no other."""

    def __init__(self, folder: Path) -> None:
        self.folder = folder
        self._runs = JsonStore(folder / "runs", Report, "Delete it, and check again.")

    @classmethod
    def of(cls, repository: Repository) -> "Record":
        return cls(repository.record_dir)

    @classmethod
    def near(cls, cwd: Path) -> "Record":
        """The repository's record; outside git, the user's own."""
        repository = Repository.near(cwd)
        return cls.of(repository) if repository else cls(Path(state_folder()))

    def save(self, report: Report, key: str | None = None, output: str = "") -> Report:
        """Keep a report, for `reusable` too if it has a key. Gives it back as it was stored."""
        report = cleaned(report)
        name = f"{timestamp(report.created)}_{report.id}_{(report.head or '')[:16]}_{key or ''}"
        failure = f"The verdict ({report.verdict}) could not be saved."
        if output:
            save(self._runs.folder / f"{name}.log", mask(output).encode(errors="replace"), failure)
        self._runs.write(f"{name}.json", report, failure)
        prune(self.folder)
        return report

    def reusable(self, key: str) -> Report | None:
        return next(self.with_key(key), None)

    def with_key(self, key: str) -> Iterator[Report]:
        """Newest first."""
        return self._runs.readable(f"*_{key}.json")

    def reports(self, head: str = "") -> Iterator[Report]:
        """Newest first: all of them, or those of one head tree."""
        return self._runs.readable(f"*_*_{head[:16]}*_*.json")

    def find(self, id: str | None) -> Report:
        """The report whose id starts so; the latest for None."""
        try:
            return self._runs.read(self._path(id))
        except CannotCheck as error:
            raise UsageError(str(error)) from error

    def output(self, id: str) -> str:
        """What the project's commands printed in a run."""
        log = self._path(id).with_suffix(".log")
        return log.read_text(encoding="utf-8", errors="replace") if log.exists() else ""

    def _path(self, id: str | None) -> Path:
        paths = [
            p for p in self._runs.paths("*_*_*_*.json") if _id(p).startswith((id or "").lower())
        ]
        if not paths and id is None:
            raise UsageError('The record holds no report yet. Run "sayso check".')
        if not paths or id == "":
            raise UsageError(f'No report has the id "{id}". See "sayso log".')
        if id and len(set(map(_id, paths))) > 1:
            raise UsageError(f'Several reports start with "{id}". Give more of the id.')
        return paths[0]


def _id(path: Path) -> str:
    return path.name.split("_")[1]


def _cleaned(value: Any, most: int = MAX_TEXT) -> Any:
    if isinstance(value, str):
        text = mask(value).encode(errors="backslashreplace").decode()
        return text if len(text) <= most else f"{text[:most]}\n[... the rest left out ...]"
    if isinstance(value, dict):
        # A reviewer's test is run again in later rounds, so it stays whole.
        return {k: _cleaned(v, MAX_TEST if k == "content" else most) for k, v in value.items()}
    return [_cleaned(inner) for inner in value] if isinstance(value, list | tuple) else value
