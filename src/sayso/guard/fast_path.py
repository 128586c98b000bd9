"""Whether any file has changed since a tree was hashed, without hashing it again.

That takes nine calls to git, and this two. It counts every file that may have changed.
"""

import os

from sayso.git.invocation import NOT_IGNORED, environment, start
from sayso.record.conversations import modified
from sayso.record.locate import RecordLocation

_SUBMODULE = ":160000"


class TouchedFiles:
    """Git starts at once, and works while the caller does."""

    def __init__(self, place: RecordLocation, tree: str, since: float) -> None:
        self._root, self._since = place.root, since
        self._answers = start(
            environment(*place),
            ("ls-files", "-zcov", *NOT_IGNORED),
            # Even a comparison cleans a file whose time git cannot trust.
            ("-c", f"lfs.storage={place.record}/filters/lfs", "diff-index", "-z", tree, "--"),
        )

    def paths(self) -> list[str] | None:
        """None where only the hashed tree can tell."""
        if (answers := self._answers()) is None:
            return None
        tagged, differing = (answer.split("\0")[:-1] for answer in answers)
        if any(row.startswith(_SUBMODULE) for row in differing[::2]):
            return None
        # "H" is a tracked file that git looks at. The rest are untracked, or assumed unchanged.
        suspects = [row[2:] for row in tagged if row[0] != "H"] + differing[1::2]
        return [path for path in suspects if is_touched(self._root, path, self._since)]


def is_touched(root: str, path: str, since: float) -> bool:
    """A copy can keep a file's old time of change, but not that of its status."""
    try:
        when = os.lstat(os.path.join(root, path)).st_ctime
    except OSError:
        when = modified(root, path)
    # A file's time lags by a tick of the kernel's, and some file systems keep even seconds.
    return when > since - (0.01 if when % 1 else 2.0)
