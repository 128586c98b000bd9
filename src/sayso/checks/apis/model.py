"""What the Python and the TypeScript check share."""

import difflib
import os
import re
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from enum import StrEnum
from pathlib import Path, PurePosixPath

from sayso import paths
from sayso.report import Finding, NotChecked, Result, advisory, blocking, count

NAME = "apis"
TIMEOUT = 120
MAX_CALLERS = 40
# Code that is only data, beside what `paths` knows of.
_DATA = re.compile(
    r"(^|/)(_*(snapshots?|mocks)_*|test[_-]?(files|cases)|[\w-]+[_-]templates?"
    r"|tests?/(.*/)?(data|roots|cases|resources))/"
)
_ASIDE = paths.DOCS | paths.EXAMPLES | paths.DEMOS | paths.BENCHMARKS | paths.SCRIPTS


class UseKind(StrEnum):
    MODULE = "import"
    MEMBER = "member"
    KEYWORD = "keyword"
    NAME = "name"


@dataclass(frozen=True)
class Suspicion:
    """Why a use looks invented."""

    why: str
    certain: bool = False
    known: Iterable[str] = ()  # the names that do exist in its place


def is_program(path: str, suffixes: tuple[str, ...]) -> bool:
    if not path.endswith(suffixes) or paths.is_generated(path) or paths.is_template(path):
        return False
    return not (paths.is_vendored(path) or is_data(path))


def is_data(path: str) -> bool:
    """Whether it is only the input or the expected output of a test."""
    return paths.under(path, paths.FIXTURES) or bool(_DATA.search(path))


def is_aside(path: str) -> bool:
    """Whether it is code that is often run with packages that the project does not declare."""
    is_script = paths.is_tool_code(path) or f"/{path}".endswith("/tasks.py")
    return is_script or paths.under(path, _ASIDE) or paths.is_hidden(path)


def finding(
    kind: UseKind, name: str, suspicion: Suspicion, path: str, line: int, quote: str, *, added: bool
) -> Finding:
    last = name.rpartition(".")[2]
    near = difflib.get_close_matches(last, sorted(set(suspicion.known) - {last}), 1, 0.7)
    message = suspicion.why + "".join(f" Did you mean `{word}`?" for word in near)
    found = advisory(
        NAME,
        f"invented-{kind}" if added else "left-behind",
        message if added else f"The change removes `{name}`, which this line still uses. {message}",
        path=path,
        line=line,
        evidence=quote.strip()[:300],
        subject=name,
    )
    return blocking(found) if suspicion.certain else found


def overlay(source: Path, texts: Mapping[str, str], target: Path) -> None:
    """Fill `target` with these files, and links to the rest of a snapshot, which checks share."""
    folders = {folder for path in texts for folder in PurePosixPath(path).parents}
    for folder in sorted(folders):
        (target / folder).mkdir(exist_ok=True)
        for name in os.listdir(source / folder):
            if folder / name not in folders and str(folder / name) not in texts:
                (target / folder / name).symlink_to(source / folder / name)
    for path, text in texts.items():
        (target / path).write_text(text, encoding="utf-8", newline="")


def too_many_callers(callers: Sequence[str]) -> Result:
    if len(callers) <= MAX_CALLERS:
        return Result()
    what = f"{count(len(callers) - MAX_CALLERS, 'file')} that may use what the change removes"
    return unchecked(what, f"only the first {MAX_CALLERS} are checked")


def unchecked(what: str, why: str) -> Result:
    return Result(not_checked=(NotChecked(what, why),))
