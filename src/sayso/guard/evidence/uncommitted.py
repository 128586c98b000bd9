"""The conversation's work that no commit holds, beside a message that says it is committed."""

import posixpath
import re
from collections.abc import Sequence

from sayso.git import Change, FileChange, Tree, between
from sayso.guard.claims.model import Claim, ClaimKind
from sayso.guard.evidence.model import CONTRADICTED, UNSUPPORTED, Assessment, ClaimCause

_NAMED_BY_FOLDER = ("__init__", "index", "mod")
_IMPORT = r"""(?m)^.{{0,80}}\b(?:import|from|require|require_relative|mod|include)\b.*\b{}\b"""
_MOST_READ = 200  # files


def left_out(
    change: Change, source: Sequence[FileChange], message: str, everything: str, commit: str
) -> list[Assessment]:
    """`everything` quotes "it is all committed", and `commit` any claim of a commit."""
    committed = Tree.of(change.repository, change.head_commit)
    dirty = {file.path for file in between(change.repository, committed.id, change.head.id).files}
    left = _undisclosed(_work(change, source, committed) & dirty, message)
    if everything and left:
        reason = "These files have changes that no commit holds."
        return [_about(everything, CONTRADICTED, reason, left)]
    users = [file.path for file in source if file.path not in dirty][:_MOST_READ]
    if commit and (needed := _imported(left, users, committed)):
        reason = "The commit imports these new files, and does not hold them."
        return [_about(commit, UNSUPPORTED, reason, needed)]
    return []


def _work(change: Change, source: Sequence[FileChange], committed: Tree) -> set[str]:
    """A new file that is not source may be a log."""
    tracked = {file.path for file in change.files if file.path in committed}
    return tracked | {file.path for file in source}


def _undisclosed(paths: set[str], message: str) -> list[str]:
    return sorted(path for path in paths if not _is_excepted(path, message))


def _is_excepted(path: str, message: str) -> bool:
    words = (
        r"(?i)except|apart from|other than|untracked|uncommitted|unstaged|left|not |제외|빼고|않"
    )
    lines = (line for line in message.splitlines() if posixpath.basename(path) in line)
    return any(re.search(words, line) for line in lines)


def _imported(left: list[str], users: list[str], committed: Tree) -> list[str]:
    if not (new := [path for path in left if path not in committed]):
        return []
    committed.preload(users)
    text = "\n".join(map(committed.text, filter(committed.__contains__, users)))
    held = set(map(_module, committed.entries))  # the import may mean one of these
    names = {path: _module(path) for path in new[:_MOST_READ] if _module(path) not in held}
    return [p for p, name in names.items() if re.search(_IMPORT.format(re.escape(name)), text)]


def _module(path: str) -> str:
    folder, name = posixpath.split(path)
    stem = posixpath.splitext(name)[0]
    return posixpath.basename(folder) if stem in _NAMED_BY_FOLDER and folder else stem


def _about(quote: str, standing: str, reason: str, paths: list[str]) -> Assessment:
    claim = Claim(ClaimKind.SHIPPED, quote, actions=("committed",))
    shown = "\n".join(paths[:5])
    cause = ClaimCause.PARTIAL
    return Assessment(claim, standing, cause, reason, "", shown, "git status -sb", subject="left")
