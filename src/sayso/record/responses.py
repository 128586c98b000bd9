"""Reviewers' finished answers, so that a review that was cut short pays only for the rest."""

import contextlib
from dataclasses import dataclass
from pathlib import Path
from typing import TypeVar

from sayso.errors import CannotCheck
from sayso.record.reports import cleaned, key_of
from sayso.record.store import JsonStore

T = TypeVar("T")


@dataclass(frozen=True)
class ResponseStore:
    record: Path
    about: str  # a key for all that the reviewers were told
    fresh: bool = False  # find nothing

    def find(self, key: str, kind: type[T]) -> T | None:
        store = JsonStore(self.record / "opinions", kind)
        return None if self.fresh else next(store.readable(f"{key_of(self.about, key)}.json"), None)

    def keep(self, key: str, response: object) -> None:
        store = JsonStore(self.record / "opinions", object)
        with contextlib.suppress(CannotCheck):  # saving the report says what is wrong
            store.write(f"{key_of(self.about, key)}.json", cleaned(response), failure="")
