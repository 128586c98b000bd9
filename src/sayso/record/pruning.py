"""Keeping the record bounded. What a person decided, and a task's state, are never pruned.

Standard library only, because the guard's hook prunes its own files.
"""

import os
import time

DAY, MB, ANY = 86400, 2**20, float("inf")
CONVERSATIONS, COMMANDS = "conversations/*.json", "commands/*.json"
# For the files of each pattern: how many, how many bytes and how many seconds are kept.
LIMITS = {
    "runs/*.json": (2000, 100 * MB, ANY),
    "runs/*.log": (200, 50 * MB, ANY),
    # A report that names one makes it new again, so none outlasts its reports for long.
    "screenshots/*.png": (2000, 200 * MB, 30 * DAY),
    "opinions/*.json": (2000, 50 * MB, 60 * DAY),
    "calibration/*.json": (10_000, 50 * MB, ANY),
    CONVERSATIONS: (200, ANY, 60 * DAY),
    COMMANDS: (200, ANY, 30 * DAY),
    "objects/??/*": (200_000, 500 * MB, 60 * DAY),
    "filters/lfs/objects/??/??/*": (10_000, 1000 * MB, 14 * DAY),
    "inputs/*.json": (2000, 50 * MB, 14 * DAY),
    "tmp/*": (1000, 1000 * MB, DAY),
}
# A run in progress may still need anything this young.
GRACE_SECONDS = 3600


def prune(record: "str | os.PathLike[str]", *patterns: str) -> None:
    """The files of these patterns; with none, of all."""
    import contextlib
    import glob  # slow to load, and most of the hook's calls prune nothing

    for pattern in patterns or LIMITS:
        most, room, lifetime = LIMITS[pattern]
        names = glob.glob(pattern, root_dir=record, include_hidden=True)
        with contextlib.suppress(OSError):  # another run is pruning
            files = [(os.lstat(os.path.join(record, name)), name) for name in names]
            used = 0
            for rank, (about, name) in enumerate(sorted(files, key=lambda f: -f[0].st_mtime)):
                used, age = used + about.st_size, time.time() - about.st_mtime
                if age > GRACE_SECONDS and (rank >= most or used > room or age > lifetime):
                    os.unlink(os.path.join(record, name))
