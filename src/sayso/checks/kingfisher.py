"""Asking Kingfisher, which knows hundreds of vendors' keys, about a few pieces of text."""

import tempfile
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import msgspec
from kingfisher import get_binary_path  # type: ignore[import-untyped]

from sayso import process
from sayso.errors import CannotCheck
from sayso.folders import cache_folder

_TIMEOUT = 180  # the first run compiles its rules
_FINISHED = (0, 200)  # nothing found; something found
_OPTIONS = (
    # Without these two, it sends each key to its vendor and asks GitHub for a newer release.
    *("--no-validate", "--no-update-check"),
    *("--no-ignore", "--no-dedup", "--no-base64", "--no-extract-archives", "--git-history=none"),
    *("--jobs=1", "--quiet", "--format=jsonl"),
)


@dataclass(frozen=True)
class Match:
    text: int  # an index into what was scanned
    line: int  # from 1
    value: str
    kind: str
    certain: bool


class _Rule(msgspec.Struct):
    name: str


class _Found(msgspec.Struct):
    snippet: str
    confidence: str
    line: int
    path: str


class _KingfisherRow(msgspec.Struct):
    """The last row is a summary, and has neither field."""

    rule: _Rule | None = None
    finding: _Found | None = None


def scan(texts: Sequence[str]) -> list[Match]:
    """Raises `CannotCheck` where Kingfisher does not run to its end."""
    try:
        with tempfile.TemporaryDirectory(prefix="sayso-") as folder:
            rows = _run(Path(folder), texts)
    except (OSError, msgspec.DecodeError) as error:
        raise CannotCheck(f"Kingfisher could not run ({error}). Reinstall sayso.") from error
    return [
        Match(
            int(Path(row.finding.path).stem),
            row.finding.line,
            row.finding.snippet,
            row.rule.name.replace("-", " "),
            row.finding.confidence == "high" and "generic" not in row.rule.name,
        )
        for row in rows
        if row.rule and row.finding
    ]


def _run(folder: Path, texts: Sequence[str]) -> list[_KingfisherRow]:
    added, report = folder / "added", folder / "report.jsonl"
    added.mkdir()
    for index, text in enumerate(texts):
        (added / f"{index}.txt").write_bytes(text.encode(errors="replace"))
    cache = Path(cache_folder(), "kingfisher")
    places = [f"--rule-cache-dir={cache}", f"--output={report}"]
    done = process.run(
        [get_binary_path(), "scan", added.name, *_OPTIONS, *places],
        cwd=folder,
        env={"HOME": str(folder), "TMPDIR": str(folder)},
        timeout=_TIMEOUT,
    )
    if done.timed_out or done.code not in _FINISHED:
        why = "it ran out of time" if done.timed_out else process.tail(done.output, 3)
        raise CannotCheck(f"Kingfisher failed: {why}. Run again, or reinstall sayso.")
    return msgspec.json.Decoder(_KingfisherRow).decode_lines(report.read_bytes())
