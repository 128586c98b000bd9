"""Putting the user's files in a snapshot, so that no path in it leads back to them."""

import contextlib
import json
import os
import re
import stat
from pathlib import Path

from sayso import languages
from sayso.files import write_whole
from sayso.snapshot.files import copy_file, make_folder, remove
from sayso.snapshot.links import is_harmless, outside_place
from sayso.snapshot.model import Snapshot
from sayso.snapshot.moves import moved_settings
from sayso.snapshot.survey import SKIPPED, Survey

# A copied file is dated this much earlier, so that no build takes it for newer than its source.
_AGE_NS = 10 * 365 * 86400 * 10**9
_EARLIEST_NS = 11 * 365 * 86400 * 10**9  # ZIP files cannot hold a date before 1980
_SETTINGS = re.compile(r"\.env.*|.*\.(env|vars|ini|cfg|conf|toml|ya?ml|properties)|\.flaskenv")
_CODE_OF_SETTINGS = re.compile("settings|config|local|secrets")
_MAX_SETTINGS_BYTES = 2**18


class Copier:
    """Use it in a `with`. A copy stays from run to run until it or its source is written to."""

    def __init__(self, snapshot: Snapshot, name: str) -> None:
        """`name` tells this set of copies from the snapshot's others."""
        self._snapshot = snapshot
        self._places = snapshot.ignored.places(snapshot.checkouts)
        self._notes = snapshot.cache / f"{name}.json"
        self._before: dict[str, str] = {}
        self._now: dict[str, str] = {}
        self._folders: set[Path] = set()
        with contextlib.suppress(OSError, ValueError, TypeError):
            self._before = dict(json.loads(self._notes.read_bytes()))

    def __enter__(self) -> "Copier":
        return self

    def __exit__(self, *_: object) -> None:
        if self._now != self._before:
            write_whole(self._notes, json.dumps(self._now).encode())

    def copy(self, source: Path, place: Path) -> bool:
        """A file, a link or a whole folder. False if the copy was up to date."""
        self.make_parent(place)
        theirs = f"{source} {self._snapshot.ignored.survey.measure(source).state}"
        state = f"{theirs} {Survey().measure(place).state}"
        is_stale = self._before.get(str(place)) != state
        if is_stale:
            remove(place)
            self._copy(str(source), str(place))
            state = f"{theirs} {Survey().measure(place).state}"
        self._now[str(place)] = state
        return is_stale

    def link(self, place: Path, text: "str | Path") -> None:
        self.make_parent(place)
        if not (place.is_symlink() and os.readlink(place) == str(text)):
            remove(place)
            place.symlink_to(text)

    def safe_text(self, link: str, text: str, place: str) -> str:
        """What to write at `place` for the user's `link`."""
        target = self._places.target(link, text)
        if (inside := self._places.inside(target)) is not None:
            ours = os.path.normpath(self._snapshot.path / inside)
        elif is_harmless(target):
            return target
        else:
            ours = str(outside_place(self._snapshot.cache, target))
        return text if os.path.normpath(os.path.join(place, "..", text)) == ours else ours

    def make_parent(self, place: Path) -> None:
        if place.parent not in self._folders:
            inside = place.is_relative_to(self._snapshot.path)
            make_folder(self._snapshot.path if inside else self._snapshot.cache, place.parent)
            self._folders.add(place.parent)

    def _move_paths(self, place: Path) -> None:
        text = os.fsdecode(place.read_bytes())
        if (moved := moved_settings(self._snapshot, text)) != text:
            place.chmod(place.stat().st_mode | stat.S_IWUSR)
            place.write_bytes(os.fsencode(moved))

    def _copy(self, source: str, place: str) -> None:
        # The user's file may be gone by now, or unreadable: the tests then say what they miss.
        with contextlib.suppress(FileNotFoundError, PermissionError):
            about = os.lstat(source)
            if stat.S_ISLNK(about.st_mode):
                os.symlink(self.safe_text(source, os.readlink(source), place), place)
            elif stat.S_ISDIR(about.st_mode):
                os.mkdir(place)
                for name in set(os.listdir(source)) - SKIPPED:
                    self._copy(f"{source}/{name}", f"{place}/{name}")
            elif stat.S_ISREG(about.st_mode):
                copy_file(source, place)
                if about.st_size <= _MAX_SETTINGS_BYTES and _is_settings(source):
                    self._move_paths(Path(place))
                dated = max(about.st_mtime_ns - _AGE_NS, _EARLIEST_NS)
                os.utime(place, ns=(dated, dated))


def _is_settings(path: str) -> bool:
    name = os.path.basename(path)
    is_code = _CODE_OF_SETTINGS.search(name) and (
        name.endswith(".json") or languages.of(name).is_script
    )
    return "/node_modules/" not in path and bool(is_code or _SETTINGS.fullmatch(name))
