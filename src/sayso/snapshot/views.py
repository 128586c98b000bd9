"""Showing a command the user's large files read-only, where the system can enforce that."""

import functools
import os
import shutil
from collections.abc import Mapping
from pathlib import Path

from sayso import process
from sayso.snapshot.survey import Survey

MAX_VIEWS = 64
MAX_FILES = 100_000


def can_view(source: Path, survey: Survey) -> bool:
    """A link that leaves the folder would lead to something that is not read-only."""
    if not _available():
        return False
    found = survey.measure(source, MAX_FILES)
    return found.files <= MAX_FILES and all(_stays_in(source, link) for link in found.links)


def wrap(command: process.Command, views: Mapping[Path, Path]) -> list[str]:
    """`views` gives, for each place in a snapshot, what it shows. All else is as it was."""
    argv = ["/bin/sh", "-c", command] if isinstance(command, str) else list(command)
    mounts = [
        word
        for place, source in views.items()
        if _is_mount_point(place)
        for word in ("--ro-bind-try", str(source), str(place))
    ]
    return [shutil.which("bwrap") or "bwrap", "--dev-bind", "/", "/", *mounts, "--", *argv]


@functools.cache
def _available() -> bool:
    return process.run(wrap("true", {}), cwd=Path("/"), env={}, timeout=30).ok


def _is_mount_point(place: Path) -> bool:
    """This tree may have a file of its own there, or a command may have deleted the folder."""
    if place.is_symlink() or not place.exists():
        return False
    return not any(place.iterdir()) if place.is_dir() else place.stat().st_size == 0


def _stays_in(folder: Path, link: str) -> bool:
    text = os.readlink(link)
    inside = os.path.join(os.path.relpath(os.path.dirname(link), folder), text)
    return not os.path.isabs(text) and os.path.normpath(inside).split("/")[0] != ".."
