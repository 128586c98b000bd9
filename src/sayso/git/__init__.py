"""Every call to git. Standard library only, because the guard's hook uses it."""

from sayso.git.invocation import without_git_variables

TYPE_CHECKING = False
if TYPE_CHECKING:
    from sayso.git.change import Change, FileChange, between, read_change
    from sayso.git.repository import GitError, NotARepository, Repository
    from sayso.git.trees import Entry, Tree, working_tree
else:

    def __getattr__(name: str) -> object:
        """The rest loads at its first use, so that the hook can have `invocation` alone."""
        if name not in __all__:
            raise AttributeError(name)
        from sayso.git import change, repository, trees

        return (vars(repository) | vars(trees) | vars(change))[name]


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
