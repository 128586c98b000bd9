"""Typed JSON files in the record. The hook, which cannot afford msgspec, has `documents`."""

import contextlib
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Generic, TypeVar

import msgspec

from sayso.errors import CannotCheck, file_problem
from sayso.files import write_whole
from sayso.record.documents import SCHEMA
from sayso.record.migrations import migrated

T = TypeVar("T")


class _Versioned(msgspec.Struct):
    schema: int = 1  # format 1 gives none to decisions and responses


@dataclass(frozen=True)
class JsonStore(Generic[T]):
    """A folder of files that each hold a `kind`. `pruning.LIMITS` says how many stay."""

    folder: Path
    kind: type[T]
    remedy: str = "Delete it."  # for a damaged file

    def paths(self, pattern: str) -> list[Path]:
        """Last name first, which is newest first where the names hold the time."""
        return sorted(self.folder.glob(pattern), reverse=True)

    def read(self, path: Path) -> T:
        """Raises `CannotCheck`."""
        try:
            content = path.read_bytes()
            # A later format may not fit `kind`, and is not damage.
            start = msgspec.json.decode(content, type=_Versioned | list[msgspec.Raw])
            if isinstance(start, _Versioned) and start.schema > SCHEMA:
                raise CannotCheck(f"{path} was written by a later sayso. Upgrade to read it.")
            return msgspec.json.decode(migrated(content), type=self.kind)
        except OSError as error:
            raise CannotCheck(f"The record cannot be read. {file_problem(error, path)}") from error
        except (ValueError, RecursionError) as error:
            raise self.damaged(path, error) from error

    def readable(self, pattern: str) -> Iterator[T]:
        """For what can be made again: a file that cannot be read is skipped."""
        for path in self.paths(pattern):
            with contextlib.suppress(CannotCheck):
                yield self.read(path)

    def damaged(self, path: Path, cause: object) -> CannotCheck:
        return CannotCheck(f"{path} cannot be read ({cause}). {self.remedy}")

    def write(self, name: str, value: T, failure: str) -> T:
        save(self.folder / name, msgspec.json.format(msgspec.json.encode(value)) + b"\n", failure)
        return value


def save(path: Path, content: bytes, failure: str) -> None:
    """Raises `CannotCheck`, whose message opens with `failure`: what was lost."""
    try:
        write_whole(path, content)
    except OSError as error:
        raise CannotCheck(f"{failure} {file_problem(error, path)}") from error
