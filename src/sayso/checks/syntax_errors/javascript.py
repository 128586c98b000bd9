"""JavaScript, TypeScript and components, by Node.js and the parsers that the project installed."""

import json
import posixpath
import re
import shutil
from collections.abc import Iterator, Sequence
from dataclasses import replace
from pathlib import Path

import msgspec

from sayso import process
from sayso.checks.context import Context
from sayso.checks.syntax_errors.model import TIMEOUT, FileText, ParseError
from sayso.errors import CannotCheck
from sayso.runners.base import upwards
from sayso.syntax.damage import find_damage
from sayso.syntax.imports import COMPONENTS, scripts_of

_SCRIPT = Path(__file__).with_name("parse.cjs")
_BABEL = (".flowconfig", ".babelrc", *(f"babel.config.{e}" for e in ("js", "cjs", "mjs", "json")))


class _Refusal(msgspec.Struct, frozen=True):
    line: int | None = None
    message: str = ""
    # The project's own parser refuses it, or it breaks a rule that every dialect has.
    certain: bool = False


class _Parsed(msgspec.Struct, frozen=True):
    accepted: bool = False
    refusal: _Refusal | None = None  # None where nothing could read it


def errors(context: Context, files: Sequence[FileText]) -> list[ParseError | None]:
    parts = [(at, part) for at, file in enumerate(files) for part in _parts(file)]
    answers = _ask(context, [part for _, part in parts])
    found: list[ParseError | None] = [None] * len(files)
    for (at, part), answer in zip(parts, answers, strict=True):
        found[at] = found[at] or _judge(part, answer, _uses_flow(context, part))
    return found


def _parts(file: FileText) -> Iterator[FileText]:
    yield from (FileText(*script) for script in scripts_of(*file))
    if file.path.endswith(COMPONENTS):
        yield file


def _uses_flow(context: Context, file: FileText) -> bool:
    return "@flow" in file.text or _has_above(context, file, (".flowconfig",))


def _has_above(context: Context, file: FileText, names: Sequence[str]) -> bool:
    folders = upwards(posixpath.dirname(file.path))
    return any(posixpath.join(f, name) in context.change.head for f in folders for name in names)


def _judge(file: FileText, answer: _Parsed, uses_flow: bool) -> ParseError | None:
    refusal = answer.refusal
    if answer.accepted:
        return None
    if refusal and refusal.certain:
        damage = None if refusal.line else find_damage(*file)
        return ParseError(damage.line if damage else refusal.line, refusal.message)
    # The grammar stumbles over an ampersand in the text of JSX.
    if uses_flow or not (damage := find_damage(file.path, file.text.replace("&", "|"))):
        return None
    if refusal and "token '<'" not in refusal.message and not re.search(r"(?m)^\s*@\w", file.text):
        return ParseError(refusal.line or damage.line, refusal.message)
    # Node.js reads no JSX, decorators or types, and the grammar may be older than the file.
    doubt = ParseError(damage.line, "install the project's packages to be sure", certain=False)
    unbalanced = replace(doubt, message="a bracket or a tag has no partner", certain=True)
    return unbalanced if damage.is_unbalanced else doubt


def _ask(context: Context, files: Sequence[FileText]) -> list[_Parsed]:
    if not (files and (node := shutil.which("node", path=context.env.get("PATH")))):
        return [_Parsed()] * len(files)
    # The user's own folders: a parser writes nothing, and the snapshot's may be half copied.
    installed = context.snapshots.ignored.environments
    questions = [
        {
            "path": file.path,
            "text": file.text,
            "babel": _has_above(context, file, _BABEL),
            "modules": [
                str(installed[name])
                for folder in upwards(posixpath.dirname(file.path))
                if (name := posixpath.join(folder, "node_modules")) in installed
            ],
        }
        for file in files
    ]
    done = process.run(
        [node, "--experimental-vm-modules", "--no-warnings", str(_SCRIPT)],
        cwd=context.snapshots.head().path,
        env={**context.env, "NODE_OPTIONS": ""},
        timeout=TIMEOUT,
        stdin=json.dumps(questions).encode(),
        keep=2**24,
        separate_stderr=True,
    )
    try:
        return msgspec.json.decode(done.output, type=list[_Parsed])
    except msgspec.DecodeError:
        raise CannotCheck(f"Node.js failed. {process.tail(done.stderr, 1)}") from None
