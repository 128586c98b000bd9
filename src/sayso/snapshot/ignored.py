"""What the user's checkout holds beside the tree: environments, and files that git ignores."""

import contextlib
import hashlib
import os
import re
from dataclasses import dataclass, field
from pathlib import Path

from sayso.git import Tree

# A file or folder past these is linked, not copied.
MAX_FILE_BYTES = 64 * 2**20
MAX_FOLDER_BYTES = 256 * 2**20
MAX_FOLDER_FILES = 5000

# Caches, old reports, and the state of editors and agents: no test needs them, and a stale one
# could pass for a result.
_LEFT_BEHIND = re.compile(
    r"\.git|__pycache__|.*\.(pyc|log|swp|tsbuildinfo)|\.(\w+_)?cache|\.\w+cache|\.coverage(\..*)?"
    r"|\.(tox|nox|hypothesis|turbo|nx|gradle|next|nuxt|idea|vscode|claude|codex|gemini|DS_Store)"
    r"|\.(direnv|terraform|nyc_output|testmondata)|htmlcov|coverage(\.xml|\.out)?|target"
    r"|test-results|surefire-reports|(junit.*|TEST-.*|report)\.xml"
)
# A build in a snapshot would write through a link to one of these.
_BUILD_OUTPUT = re.compile(r"[._]?(build|dist|out|bin|obj|lib|te?mp)\b.*|cmake-build.*")


@dataclass
class Ignored:
    """Each by its path from the root, with the place where it really is."""

    environments: dict[str, Path] = field(default_factory=dict)
    copied: dict[str, Path] = field(default_factory=dict)
    linked: dict[str, Path] = field(default_factory=dict)
    # What a snapshot lacks, or holds read-only: why, and the remedy.
    left_out: dict[str, str] = field(default_factory=dict)

    def present(self) -> set[str]:
        """The paths that a snapshot holds, environments aside."""
        return {*self.copied, *self.linked}

    def stamp(self) -> str:
        """Changes when one of these files does, or a package is installed or removed."""
        installed = [
            place
            for folder in self.environments.values()
            for pattern in ("lib/*/site-packages", "Lib/site-packages", ".*lock*")
            for place in (folder, *folder.glob(pattern))
        ]
        digest = hashlib.sha256()
        for place in sorted({*installed, *self.copied.values(), *self.linked.values()}):
            with contextlib.suppress(OSError):
                about = place.lstat()
                digest.update(os.fsencode(f"{place} {about.st_size} {about.st_mtime_ns}\0"))
        return digest.hexdigest()


def find_ignored(head: Tree) -> Ignored:
    """A linked worktree borrows from the main checkout whatever it lacks itself."""
    found = Ignored()
    for checkout in reversed(head.repository.checkouts()):
        here = Ignored()
        for path in head.absent_from(checkout):
            _gather(checkout, path.rstrip("/"), here)
        wanted = head.repository.ignored(checkout, [*here.copied, *here.linked])
        here.copied = {p: at for p, at in here.copied.items() if p in wanted or ".egg-info/" in p}
        here.linked = {p: at for p, at in here.linked.items() if p in wanted}
        for path, entry in head.entries.items():
            if entry.is_submodule and (checkout / path / ".git").exists():
                for name in os.listdir(checkout / path):
                    _gather(checkout, f"{path}/{name}", here)
        found.environments |= here.environments
        found.copied |= here.copied
        found.linked |= here.linked
    return found


def _gather(checkout: Path, top: str, into: Ignored) -> None:
    """Sort one untracked file or folder into `into`."""
    part, size, pending = Ignored(), 0, [top]
    while pending:
        path = pending.pop()
        place = checkout / path
        with contextlib.suppress(OSError):
            if _LEFT_BEHIND.fullmatch(place.name):
                continue
            if _is_environment(place):
                part.environments[path] = place
            elif place.is_symlink():
                part.copied[path] = place
            elif place.is_dir():
                if not (place / ".git").is_file():  # another worktree
                    pending += [f"{path}/{name}" for name in os.listdir(place)]
            elif place.is_file():
                own = place.stat().st_size
                (part.linked if own > MAX_FILE_BYTES else part.copied)[path] = place
                size += own if own <= MAX_FILE_BYTES else 0
        if size > MAX_FOLDER_BYTES or len(part.copied) + len(pending) > MAX_FOLDER_FILES:
            if not _BUILD_OUTPUT.fullmatch(top.rpartition("/")[2]):
                into.linked[top] = checkout / top
            return
    into.environments |= part.environments
    into.copied |= part.copied
    into.linked |= part.linked


def _is_environment(place: Path) -> bool:
    return place.is_dir() and (
        place.name == "node_modules"
        or (place / "pyvenv.cfg").exists()
        or (place / "conda-meta").exists()
    )
