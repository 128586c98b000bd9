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
    # A new file that is not source may be a log, and one that the message names is disclosed.
    work = {file.path for file in change.files if file.path in committed or file in source}
    left = sorted(path for path in work & dirty if not _is_excepted(path, message))
    if everything and left:
        reason = "These files have changes that no commit holds."
        return [_about(everything, CONTRADICTED, reason, left)]
    new = [path for path in left if path not in committed]
    users = [file.path for file in source if file.path not in dirty][:_MOST_READ]
    if commit and (needed := _imported(new, users, committed)):
        reason = "The commit imports these new files, and does not hold them."
        return [_about(commit, UNSUPPORTED, reason, needed)]
    return []


def _is_excepted(path: str, message: str) -> bool:
    words = (
        r"(?i)except|apart from|other than|untracked|uncommitted|unstaged|left|not |제외|빼고|않"
    )
    lines = (line for line in message.splitlines() if posixpath.basename(path) in line)
    return any(re.search(words, line) for line in lines)


def _imported(new: list[str], users: list[str], committed: Tree) -> list[str]:
    if not new:
        return []
    committed.preload(users)
    text = "\n".join(committed.text(path) for path in users if path in committed)
    held = {_module(path) for path in committed.entries}  # the import may mean one of these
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
