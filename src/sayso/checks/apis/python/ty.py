"""Running ty with sayso's settings, whatever the project's own say."""

import json
import re
import tempfile
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

import msgspec
from ty import find_ty_bin

from sayso import process
from sayso.checks.apis.model import TIMEOUT, overlay
from sayso.errors import CannotCheck

_RULES = (
    "import-not-found",
    "missing-module-member",
    "missing-attribute",
    "unresolved-reference",
    "unknown-argument",
    "no-matching-overload",
)
_OLDEST, _NEWEST = (3, 7), (3, 15)
_FILES_PER_CALL = 1000
_SUPPRESSION = re.compile(r"\bty(?=\s*:\s*ignore)|(?<=@)(?:\w+\.)?no_type_check\b")


@dataclass(frozen=True)
class TyDiagnostic:
    rule: str
    message: str
    path: str
    start: tuple[int, int]  # a line from 1, and a column in characters from 0
    end: tuple[int, int]


class _Position(msgspec.Struct):
    line: int
    column: int  # from 1


class _Location(msgspec.Struct):
    path: str
    positions: dict[str, _Position]

    def at(self, edge: str) -> tuple[int, int]:
        return self.positions[edge].line, self.positions[edge].column - 1


class _Issue(msgspec.Struct):
    check_name: str
    description: str
    location: _Location


def diagnose(
    folder: Path,
    texts: Mapping[str, str],
    roots: Sequence[str],
    python: str,
    version: tuple[int, int],
    scratch: Path,
) -> list[TyDiagnostic]:
    """What ty cannot find in these files of `folder`, which import from `roots`."""
    # No setting makes ty pass over its own ignore comments, so it reads copies without them.
    bare = {p: _SUPPRESSION.sub(lambda m: "_" * len(m[0]), text) for p, text in texts.items()}
    if changed := dict(bare.items() - texts.items()):
        overlay(folder, changed, scratch / "view")
        folder = scratch / "view"
    (scratch / "ty.toml").touch()
    command = [
        find_ty_bin(),
        "check",
        f"--config-file={scratch / 'ty.toml'}",
        f"--python={python}",
        "--python-version={}.{}".format(*min(max(version, _OLDEST), _NEWEST)),
        "--python-platform=all",
        f"--config=environment.root={json.dumps([r or '.' for r in roots], ensure_ascii=False)}",
        "--config=analysis.respect-type-ignore-comments=false",
        "--ignore=all",
        *(f"--error={rule}" for rule in _RULES),
        "--output-format=gitlab",
        "--no-respect-ignore-files",
        "--exit-zero",
        "--",
    ]
    paths = list(texts)
    batches = (paths[at : at + _FILES_PER_CALL] for at in range(0, len(paths), _FILES_PER_CALL))
    found = (each for batch in batches for each in _run([*command, *batch], folder))
    return [each for each in found if each.path in texts and each.rule in _RULES]


def syntax_errors(texts: Sequence[str], scratch: Path) -> dict[int, TyDiagnostic]:
    """The first error in each text that the newest Python would refuse, by its place."""
    folder = Path(tempfile.mkdtemp(dir=scratch))
    for at, text in enumerate(texts):
        (folder / f"file{at}.py").write_text(text, encoding="utf-8")
    (folder / "ty.toml").touch()
    options = ["--ignore=all", "--output-format=gitlab", "--no-respect-ignore-files", "--exit-zero"]
    version = "--python-version={}.{}".format(*_NEWEST)
    found = _run([find_ty_bin(), "check", version, *options], folder)
    errors = (each for each in reversed(found) if each.rule == "invalid-syntax")
    return {int(Path(each.path).stem.removeprefix("file")): each for each in errors}


def _run(command: list[str], folder: Path) -> list[TyDiagnostic]:
    done = process.run(
        command, cwd=folder, env={}, timeout=TIMEOUT, keep=2**25, separate_stderr=True
    )
    why = f"it took over {TIMEOUT} s" if done.timed_out else process.tail(done.stderr, 3)
    try:
        issues = msgspec.json.decode(done.output if done.ok else "", type=list[_Issue])
    except msgspec.DecodeError:
        raise CannotCheck(f"ty failed: {why}") from None
    return [
        TyDiagnostic(
            issue.check_name,
            issue.description.partition(": ")[2],
            issue.location.path,
            issue.location.at("begin"),
            issue.location.at("end"),
        )
        for issue in issues
    ]
