"""Keeping the record bounded. What a person decided, and a task's state, are never pruned."""

import contextlib
import time
from pathlib import Path

DAY, MB = 86400, 2**20
# For the files of each pattern: how many, how many bytes and how many seconds are kept.
LIMITS = {
    "runs/*.json": (2000, 100 * MB, float("inf")),
    "runs/*.log": (200, 50 * MB, float("inf")),
    "opinions/*.json": (2000, 50 * MB, 60 * DAY),
    "calibration/*.json": (10_000, 50 * MB, float("inf")),
    "objects/??/*": (200_000, 500 * MB, 60 * DAY),
    "filters/lfs/objects/??/??/*": (10_000, 1000 * MB, 14 * DAY),
    "inputs/*.json": (2000, 50 * MB, 14 * DAY),
    "tmp/*": (1000, 1000 * MB, DAY),
}
# A run in progress may still need anything this young.
GRACE_SECONDS = 3600


def prune(record: Path) -> None:
    now = time.time()
    for pattern, (most, room, lifetime) in LIMITS.items():
        with contextlib.suppress(OSError):  # another run is pruning
            files = [(path.lstat(), path) for path in record.glob(pattern)]
            used = 0
            for rank, (about, path) in enumerate(sorted(files, key=lambda f: -f[0].st_mtime)):
                used, age = used + about.st_size, now - about.st_mtime
                if age > GRACE_SECONDS and (rank >= most or used > room or age > lifetime):
                    path.unlink()
