"""The mark that `init` was run in a repository, which a hook in the user's own settings looks for.

It lies outside the record, so that to delete the record does not switch the guard off.
"""

import os

MARK = "info/sayso.{agent}"  # in the git folder that all worktrees share
# Where a hook is set. The last is in the user's settings, and acts only where it finds the mark.
LOCAL, USER, PLUGIN, OPT_IN = SOURCES = ("local", "user", "plugin", "opt-in")


def mark_path(record: str, agent: str) -> str:
    return os.path.join(os.path.dirname(record), MARK.format(agent=agent))


def marked_config(record: str, agent: str) -> str | None:
    """The file that `init --config` named, or else "". None where there is no mark."""
    try:
        with open(mark_path(record, agent), "rb") as file:
            return os.fsdecode(file.read(8192))
    except (FileNotFoundError, NotADirectoryError):
        return None
