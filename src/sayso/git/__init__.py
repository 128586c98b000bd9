"""Every call to git. Standard library only, because the guard's hook uses it."""

from sayso.git.change import Change, FileChange, between, read_change
from sayso.git.repository import GitError, NotARepository, Repository, without_git_variables
from sayso.git.trees import Entry, Tree, working_tree

__all__ = [
    "Change",
    "Entry",
    "FileChange",
    "GitError",
    "NotARepository",
    "Repository",
    "Tree",
    "between",
    "read_change",
    "without_git_variables",
    "working_tree",
]
