"""The languages that name a program which parses them."""

import re
import shutil
import tempfile
from collections.abc import Sequence
from pathlib import Path

from sayso import languages, process
from sayso.checks.context import Context
from sayso.checks.syntax_errors.model import TIMEOUT, FileText, ParseError
from sayso.syntax.damage import find_damage

_OTHER_SHELL = re.compile(r"#!.*\b(zsh|ksh|fish|csh|tcsh|expect|bats|osascript)\b|#compdef")
_PLACE = re.compile(r"(?:\bline |:)(\d+)\b")


def errors(context: Context, files: Sequence[FileText]) -> list[ParseError | None]:
    # Outside the project, whose files could make a launcher download another toolchain.
    with tempfile.TemporaryDirectory(prefix="sayso-") as scratch:
        return [_error(context, file, Path(scratch)) for file in files]


def _error(context: Context, file: FileText, scratch: Path) -> ParseError | None:
    language = languages.of(file.path)
    damage = find_damage(file.path, file.text)
    if _OTHER_SHELL.match(file.text) or not (damage or language.sure_errors):
        return None
    done = None
    if shutil.which(language.parser[0], path=context.env.get("PATH")):
        text = file.text.encode(errors="replace")
        done = process.run(
            language.parser, cwd=scratch, env=context.env, timeout=TIMEOUT, stdin=text
        )
        if done.ok:
            return None
    if not (done and (place := _PLACE.search(done.output))):
        why = f"a bracket has no partner; install {language.parser[0]} to be sure"
        return ParseError(damage.line, why, False) if damage and damage.is_unbalanced else None
    # The program may be older than the project's, so the grammar has to agree.
    is_sure = language.sure_errors and re.search(language.sure_errors, done.output)
    message = done.output.strip().partition("\n")[0]
    return ParseError(int(place[1]), message, bool(damage or is_sure))
