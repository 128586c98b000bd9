"""What both languages' checks speak."""

import difflib
import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from enum import StrEnum

from sayso.report import Finding, NotChecked, Result, advisory, blocking, count

NAME = "apis"
TIMEOUT = 120
MAX_CALLERS = 40
# Code that is data, or somebody else's.
_NOT_A_PROGRAM = re.compile(
    r"(^|/)(_*(fixtures?|snapshots?|mocks)_*|test[_-]?(data|files|cases)|templates?|[\w-]+[_-]templates?"
    r"|_?vendor(ed)?|third[_-]?party|node_modules|site-packages|tests?/(.*/)?(data|roots|cases|resources))/"
    r"|\{\{|\{%|_pb2(_grpc)?\.py$|\.(gen|generated)\.\w+$|\.d\.[cm]?ts$"
)
# Code that is often run with packages that the project does not declare.
_ASIDE = re.compile(
    r"(^|/)(docs?|examples?|samples?|demos?|scripts?|tools|bin|bench(marks?)?|contrib|notebooks"
    r"|\.[^/]+)/|(^|/)(setup|noxfile|tasks|fabfile|conanfile|hatch_build)\.py$"
)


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
    return path.endswith(suffixes) and not _NOT_A_PROGRAM.search(path)


def is_aside(path: str) -> bool:
    return bool(_ASIDE.search(path))


def finding(
    kind: UseKind, name: str, judgement: Suspicion, path: str, line: int, quote: str, *, added: bool
) -> Finding:
    last = name.rpartition(".")[2]
    near = difflib.get_close_matches(last, sorted(set(judgement.known) - {last}), 1, 0.7)
    message = judgement.why + "".join(f" Did you mean `{word}`?" for word in near)
    found = advisory(
        NAME,
        f"invented-{kind}" if added else "left-behind",
        message if added else f"The change removes `{name}`, which this line still uses. {message}",
        path=path,
        line=line,
        evidence=quote.strip()[:300],
        subject=name,
    )
    return blocking(found) if judgement.certain else found


def too_many_callers(callers: Sequence[str]) -> Result:
    if len(callers) <= MAX_CALLERS:
        return Result()
    what = f"{count(len(callers) - MAX_CALLERS, 'file')} that may use what the change removes"
    return unchecked(what, f"only the first {MAX_CALLERS} are checked")


def unchecked(what: str, why: str) -> Result:
    return Result(not_checked=(NotChecked(what, why),))
