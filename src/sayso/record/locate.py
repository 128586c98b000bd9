"""Finding a checkout and its record without starting git, which most stops have no time for."""

import os
from collections import namedtuple

from sayso.folders import state_folder


class RecordLocation(namedtuple("RecordLocation", "root git_dir record")):
    """Outside git, `git_dir` is empty and the record is the user's own."""

    root: str
    git_dir: str
    record: str


def locate(cwd: str) -> RecordLocation:
    root = start = os.path.realpath(cwd)
    while not os.path.isfile(os.path.join(git_dir := _git_dir(root), "HEAD")):
        root, child = os.path.dirname(root), root
        if root == child:
            return RecordLocation(start, "", state_folder())
    common = _pointed_at(os.path.join(git_dir, "commondir")) or git_dir
    return RecordLocation(root, git_dir, os.path.join(common, "sayso"))


def _git_dir(root: str) -> str:
    """In a linked worktree or a submodule, `.git` is a file that names it."""
    entry = os.path.join(root, ".git")
    return _pointed_at(entry) or os.path.realpath(entry)


def _pointed_at(path: str) -> str:
    if not os.path.isfile(path):
        return ""
    with open(path, "rb") as file:
        target = os.fsdecode(file.readline(8192)).removeprefix("gitdir: ").rstrip("\r\n")
    return os.path.realpath(os.path.join(os.path.dirname(path), target))
