"""All that sayso keeps outside repositories and can make again."""

import contextlib
from dataclasses import dataclass
from pathlib import Path

from sayso.folders import cache_folder
from sayso.snapshot import cache, remove
from sayso.snapshot.survey import Survey

# By name: where XDG's folders are all one, the user's config and tasks' worktrees lie beside them.
_FOLDERS = ("kingfisher", "snapshots")


@dataclass(frozen=True)
class CacheEntry:
    path: str
    holds: str
    bytes: int


def entries() -> list[CacheEntry]:
    found = {each.folder: f"snapshots of {each.repository}" for each in cache.snapshot_folders()}
    found |= {place: place.name for place in _others()}
    survey = Survey(skipped=())
    return [
        CacheEntry(str(at), holds, survey.measure(at, 10**9).size) for at, holds in found.items()
    ]


def clear() -> list[str]:
    """Gives the folders that stay, because a run is using them."""
    in_use = [str(each.folder) for each in cache.snapshot_folders() if not each.delete()]
    for place in _others():
        remove(place)
    with contextlib.suppress(OSError):  # a run has just started
        cache.remove_root()
    return in_use


def _others() -> list[Path]:
    folder = Path(cache_folder()).resolve()
    return [folder / name for name in _FOLDERS if (folder / name).exists()]
