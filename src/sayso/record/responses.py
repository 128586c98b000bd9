"""Reviewers' finished answers, so that a review that was cut short pays only for the rest."""

import contextlib
from dataclasses import dataclass
from pathlib import Path
from typing import TypeVar

import msgspec

from sayso.files import write_whole
from sayso.record.reports import cleaned, key_of

T = TypeVar("T")


@dataclass(frozen=True)
class ResponseStore:
    record: Path
    about: str  # a key for all that the reviewers were told
    fresh: bool = False  # find nothing

    def find(self, key: str, kind: type[T]) -> T | None:
        with contextlib.suppress(OSError, ValueError, RecursionError):
            return (
                None if self.fresh else msgspec.json.decode(self._path(key).read_bytes(), type=kind)
            )
        return None

    def keep(self, key: str, opinion: object) -> None:
        with contextlib.suppress(OSError):  # saving the report says what is wrong
            write_whole(self._path(key), msgspec.json.encode(cleaned(opinion)))

    def _path(self, key: str) -> Path:
        return self.record / "opinions" / f"{key_of(self.about, key)}.json"
