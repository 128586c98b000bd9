"""Asking the project's Python what it has."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from importlib import resources
from pathlib import Path

import msgspec

from sayso import process
from sayso.checks.apis.model import TIMEOUT
from sayso.errors import CannotCheck


class LookupRequest(msgspec.Struct, frozen=True):
    kind: str
    name: str
    dotted: str = ""
    cls: str = ""
    function: str = ""
    called: bool = False
    imports: tuple[str, ...] = ()  # to load before looking for a class by its bare name


class Lookup(msgspec.Struct, frozen=True):
    exists: bool | None = None  # None where Python cannot tell
    known: tuple[str, ...] = ()
    doubtful: bool = False
    absent: str = ""  # the first part of a dotted module that is missing
    uninstalled: bool = False  # what is missing is a whole distribution


@dataclass(frozen=True)
class Installation:
    executable: str
    env: Mapping[str, str]
    scratch: Path

    def ask(self, questions: Sequence[LookupRequest]) -> dict[LookupRequest, Lookup]:
        distinct = list(dict.fromkeys(questions))
        if not distinct:
            return {}
        script = (resources.files(__package__) / "probe.py").read_text(encoding="utf-8")
        reply = self.scratch / "answers.json"
        done = process.run(
            [self.executable, "-B", "-c", script, str(reply)],
            cwd=self.scratch,
            env=self.env,
            timeout=TIMEOUT,
            stdin=msgspec.json.encode(distinct),
        )
        try:
            answers = msgspec.json.decode(reply.read_bytes(), type=list[Lookup])
        except (OSError, msgspec.DecodeError):
            why = process.tail(done.output, 2)
            raise CannotCheck(f"The project's Python could not load its packages. {why}") from None
        return dict(zip(distinct, answers, strict=True))
