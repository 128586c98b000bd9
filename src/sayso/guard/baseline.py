"""The guard's base: the tree at the conversation's start, plus what others have done since."""

import contextlib
import re
import time
from collections.abc import Iterable, Iterator
from itertools import takewhile
from pathlib import Path

from sayso.errors import UsageError
from sayso.git import Change, FileChange, Repository, Tree, between, working_tree
from sayso.guard import concurrent
from sayso.guard.config_cache import CONFIG_FILE, settings_for
from sayso.guard.context import HookContext
from sayso.guard.fast_path import is_touched
from sayso.paths import Effect, effect
from sayso.record.conversations import Conversation, modified
from sayso.record.locate import RecordLocation

_DEPTH = 500  # of the reflog and the history
_AUTHORING = ("commit", "cherry-pick", "revert", "am")
_REFLOG = ("log", "-g", "--date=unix", "--format=%H %gd %gs%x00%at %s")


def repository_at(place: RecordLocation) -> Repository:
    git_dir = Path(place.git_dir)
    return Repository(Path(place.root), git_dir, Path(place.record).parent, git_dir / "index")


def begin_turn(call: HookContext) -> None:
    """Note what the last turn wrote, and the tree that the next one starts from."""
    conversation, repository = call.conversation, repository_at(call.place)
    started, (now, _) = time.time(), working_tree(repository)
    if not _has_base(repository, conversation):
        _start_at(repository, conversation, now)
    elif {conversation.turn_tree, conversation.end_tree or now.id} != {now.id}:
        _take_in_moves(repository, conversation)
        others = _end_last_turn(call, repository, now)
        base, judged = conversation.base, conversation.judged or conversation.turn_tree
        moved = {tree: _applied(Tree(repository, tree), others).id for tree in {base, judged}}
        conversation.base, conversation.judged = moved[base], moved[judged]
    conversation.turn_tree, conversation.judged = now.id, conversation.judged or now.id
    conversation.hashed = started if conversation.judged == now.id else 0.0
    conversation.turn_started, conversation.turn_ended, conversation.end_tree = started, 0.0, ""
    with contextlib.suppress(UsageError):  # a broken config is named at the first claim
        settings_for(call, Tree(repository, conversation.base))


def begin_turn_late(call: HookContext, started: float) -> None:
    """In a checkout that no hook saw then: HEAD as it was, with the edits that are older."""
    conversation, repository = call.conversation, repository_at(call.place)
    entries = list(filter(None, _reflog(repository, _DEPTH)))
    added = modified("", str(repository.git_dir / "commondir")) > started  # a new worktree
    before = (e for e in entries if not added and int(re.split("[{}]", e)[1]) <= started)
    entry = next(before, entries[-1] if entries else "")
    commit = entry.partition(" ")[0] or repository.resolve("HEAD")
    tree, now = Tree.of(repository, commit), working_tree(repository)[0]
    files = between(repository, tree.id, now.id).files
    older = [file for file in files if not is_touched(call.place.root, file.path, started)]
    conversation.commit, conversation.reflog = commit or "", _mark(entry)
    conversation.base = conversation.turn_tree = conversation.judged = _applied(tree, older).id
    conversation.turn_started = started


def _take_in_moves(repository: Repository, conversation: Conversation) -> None:
    """For good, or each stop would put a pulled file over what the user has since made of it."""
    base, head = current_base(repository, conversation)
    if head and base.id != conversation.base:
        conversation.base, conversation.moved_to = base.id, head
        conversation.reflog = _mark(_reflog(repository, 1)[0])


def _end_last_turn(call: HookContext, repository: Repository, now: Tree) -> list[FileChange]:
    """Credit it with its part of the files, and return the rest: others' work between turns."""
    mine = call.conversation
    if mine.end_tree and mine.turn_ended:
        during = between(repository, mine.turn_tree, mine.end_tree).files
        since = between(repository, mine.end_tree, now.id).files
    else:  # only the files' times can tell, though a move keeps those
        files = between(repository, mine.turn_tree, now.id).files
        during = list(filter(mine.wrote_in_turn, files))
        since = [file for file in files if file not in during]
    files = [*during, *since]
    edited = (file.old_path for file in files if effect(file.path) is not Effect.INERT)
    mine.last_edit = max([mine.last_edit, *(modified(mine.root, path) for path in edited)])
    concurrent.note_writes(call, during)
    # Where a subagent went on, it is that one's work. The config is the user's in any case.
    if call.conversation.left_working and not call.payload.resumed:
        return [file for file in since if file.path.lower() == CONFIG_FILE]
    return since


def change_so_far(call: HookContext) -> Change:
    repository = repository_at(call.place)
    base, commit = current_base(repository, call.conversation)
    head, left_out = working_tree(repository)
    return Change(
        base,
        head,
        "the conversation's start…working tree",
        base_commit=commit if commit == call.conversation.commit else None,
        head_commit=commit,
        left_out=left_out,
    )


def current_base(repository: Repository, conversation: Conversation) -> tuple[Tree, str | None]:
    """The base, and the commit that HEAD is now."""
    if not _has_base(repository, conversation):
        _start_at(repository, conversation, None)
        return Tree(repository, conversation.base), conversation.commit or None
    base, head = Tree(repository, conversation.base), repository.resolve("HEAD")
    merging = (repository.git_dir / "MERGE_HEAD").exists()
    if head and (head != (conversation.moved_to or conversation.commit) or merging):
        for old, new in _others_work(repository, conversation, head):
            base = _applied(base, between(repository, Tree.of(repository, old).id, new).files)
    return base, head


def _has_base(repository: Repository, conversation: Conversation) -> bool:
    """The trees of a conversation that is resumed months later have been pruned."""
    trees = dict.fromkeys((conversation.base, conversation.turn_tree))
    trees |= dict.fromkeys(filter(None, (conversation.judged, conversation.end_tree)))
    return all(trees) and all(repository.resolve(tree, "tree") for tree in trees)


def _start_at(repository: Repository, conversation: Conversation, tree: Tree | None) -> None:
    head = repository.resolve("HEAD")
    conversation.commit, conversation.moved_to, conversation.end_tree = head or "", "", ""
    conversation.reflog = _mark(_reflog(repository, 1)[0])
    conversation.base = conversation.turn_tree = (tree or Tree.of(repository, head)).id
    conversation.judged, conversation.failed = conversation.base, False
    conversation.turn_started, conversation.hashed, conversation.last_edit = 0.0, 0.0, time.time()


def _applied(tree: Tree, files: list[FileChange]) -> Tree:
    return tree.with_entries({f.old_path: None for f in files} | {f.path: f.new for f in files})


def _reflog(repository: Repository, most: int) -> list[str]:
    return (repository.maybe(*_REFLOG, f"-{most}", "HEAD", "--") or "").split("\n")


def _mark(entry: str) -> str:
    """The commit, the time and the verb. The rest is a commit's subject, which is not stored."""
    return " ".join(entry.split(" ", 3)[:3])


def _others_work(
    repository: Repository, conversation: Conversation, head: str
) -> Iterator[tuple[str | None, str]]:
    """Pairs of commits, between which lies work that a pull, merge, rebase or switch brought in."""
    own, verbs = read_reflog(_reflog(repository, _DEPTH), conversation.reflog)
    start = conversation.moved_to or conversation.commit or None
    own_commits = _own_commits(repository, head, start, own)
    merged = list(filter(None, [repository.resolve("MERGE_HEAD")]))
    trunk = _first_foreign(head, own_commits, merged)
    if trunk is None:
        return
    # To go back, as an amend or a reset does, is the agent's own doing.
    went_back = start and repository.maybe("merge-base", trunk, start) == trunk
    if "checkout" in verbs or (verbs and not went_back):
        yield start, trunk
    side_tips = [_first_foreign(tip, own_commits, merged) for tip in merged]  # it grows meanwhile
    for tip in filter(None, reversed(side_tips)):
        yield repository.maybe("merge-base", trunk, tip), tip


def read_reflog(entries: Iterable[str], mark: str) -> tuple[set[str], set[str]]:
    """Since the mark: each commit made, as its date and subject, and what else moved HEAD."""
    own, verbs = set(), set()
    for entry in takewhile(lambda entry: _mark(entry) != mark, filter(None, entries)):
        about, _, identity = entry.partition("\0")
        action = "".join(about.split(" ", 2)[2:])
        verbs.add(verb := action.partition(":")[0].partition(" ")[0])
        if verb in _AUTHORING or "Merge made" in action or "(squash)" in action:
            own.add(identity)  # a rebase keeps a commit's date and subject
    return own, verbs.difference(_AUTHORING)


def _own_commits(
    repository: Repository, head: str, start: str | None, own: set[str]
) -> dict[str, list[str]]:
    """The parents of each commit that this conversation made."""
    # The commit that it started from may have been rewritten and collected.
    log = ("log", f"-{_DEPTH}", "--ignore-missing", "--format=%H %P%x00%at %s", head)
    listing = repository.text(*log, *([f"^{start}"] if start else []), "--")
    rows = (row.partition("\0") for row in listing.split("\n"))
    return {ids.split()[0]: ids.split()[1:] for ids, _, identity in rows if identity in own}


def _first_foreign(commit: str, own: dict[str, list[str]], merged: list[str]) -> str | None:
    """Follow first parents past the conversation's commits, adding to `merged` what they merge."""
    while commit in own:
        if not own[commit]:
            return None
        commit, *others = own[commit]
        merged += [other for other in others if other not in merged]
    return commit
