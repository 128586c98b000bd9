"""What the guard remembers of each conversation, and so who wrote a change and what was asked."""

from __future__ import annotations

import os
import zlib
from collections import namedtuple
from itertools import chain

from sayso.record import documents, pruning

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterable, Iterator

    from sayso.git import Change, FileChange

MAX_PROMPTS, MAX_PROMPT_CHARS, MAX_WRITES, MAX_SETTLED = 24, 8000, 500, 40
_LAST_WRITES = 5.0  # seconds that an interrupted command may take to end


class Conversation:
    """One conversation in one checkout. Times are seconds since the epoch, and 0 for never."""

    def __init__(self, agent: str = "", session: str = "", root: str = "") -> None:
        self.agent, self.session, self.root = agent, session, root
        self.transcript = ""
        self.models: list[str] = []
        self.prompts: list[str] = []  # the user's own, masked
        # Where it began: the working tree, HEAD, and the newest line of HEAD's reflog.
        self.base = self.commit = self.reflog = ""
        self.moved_to = ""  # HEAD, when the base last took in a pull or a switch, as of `reflog`
        # The latest turn. `turn_started` stays 0 where no start or prompt hook fires.
        self.turn_tree = self.end_tree = ""  # at its start, and as it left it, if a stop saw that
        self.turn_started = self.turn_ended = 0.0
        # The tree that a stop judged last, plus what others have done since; whether it failed;
        # and the tree whose checks go on in the background.
        self.judged, self.failed, self.awaited = "", False, ""
        self.hashed = 0.0  # when the files were last seen to be `judged`; 0 if they were not
        self.last_edit = 0.0  # of a source file, as far as hashing has shown
        self.checkouts: list[str] = []  # the roots of those that it edited, the latest first
        self.read_until, self.read_bytes = 0.0, 0  # how far the transcript was searched for them
        # A path, its blob before a turn and its blob after; a blob is empty for no file.
        self.writes: list[list[str]] = []
        self.last_write = 0.0
        self.left_working = False  # a subagent went on after the turn's end
        self.phrases: list[str] = []  # the paths of its config's phrase files
        self.blocks = 0  # in a row
        self.blocked_length = 0  # of the message that was blocked last
        self.warning = ""  # for the next turn
        self.said: list[str] = []  # keys of the claims that are settled, on recent trees
        self.said_once: list[str] = []  # of the warnings that no edit can do away with
        self.claims: dict[str, int] = {}  # how many, by kind and standing: "tests contradicted"
        self.turn_claims: list[str] = []  # those counted since the agent last got to end a turn
        self.blocked = 0  # stops, in all

    def note_claims(self, standings: dict[str, str]) -> None:
        """By kind. To repeat a claim after a block is not to make another."""
        if not self.blocks:
            self.turn_claims = []
        for claim in map(" ".join, standings.items()):
            if claim not in self.turn_claims:
                self.turn_claims.append(claim)
                self.claims[claim] = self.claims.get(claim, 0) + 1

    def note_model(self, model: str) -> None:
        if model and model not in self.models:
            self.models = [*self.models[-7:], model]

    def note_prompt(self, text: str) -> None:
        """The first prompts usually hold the requirements, so those in the middle go first."""
        from sayso.mask import mask

        if text.strip():  # masked at twice the length, so that the cut splits no secret
            self.prompts.append(mask(text[: 2 * MAX_PROMPT_CHARS])[:MAX_PROMPT_CHARS])
        if len(self.prompts) > MAX_PROMPTS:
            del self.prompts[MAX_PROMPTS // 3]

    def note_settled(self, keys: Iterable[str], once: Iterable[str] = ()) -> None:
        self.said = [*self.said, *keys][-MAX_SETTLED:]
        self.said_once = [*self.said_once, *once][-MAX_SETTLED:]

    def note_writes(self, files: Iterable[FileChange], when: float) -> None:
        known = set(map(tuple, self.writes))
        if new := [write for write in map(_write, files) if tuple(write) not in known]:
            self.writes, self.last_write = [*self.writes, *new][-MAX_WRITES:], when

    @property
    def last_active(self) -> float:
        """An interrupted turn fires no stop hook, so an open one ends where its transcript does."""
        if self.turn_ended:
            return self.turn_ended
        return max(self.turn_started, modified("", self.transcript))

    def wrote_in_turn(self, file: FileChange) -> bool:
        """For a file that differs from `turn_tree`: whether it changed before the turn ended."""
        if not self.turn_ended and self.last_active == self.turn_started:
            return True  # nothing shows when it was interrupted
        ended = self.turn_ended or self.last_active + _LAST_WRITES
        return modified(self.root, file.path) <= ended


class Authorship(namedtuple("Authorship", "authors prompts", defaults=((), ()))):
    __slots__ = ()

    authors: tuple[tuple[str, str], ...]  # agent and model; the model is empty where unknown
    prompts: tuple[str, ...]  # oldest first


def load(record: str, agent: str, session: str, root: str) -> Conversation:
    conversation = Conversation(agent, session, root)
    stored = _decoded(_path(record, conversation))
    return stored if (stored.agent, stored.session) == (agent, session) else conversation


def save(record: str, conversation: Conversation) -> None:
    path = _path(record, conversation)
    is_new = not os.path.exists(path)
    documents.write(path, vars(conversation))
    if is_new:
        pruning.prune(record, pruning.CONVERSATIONS)


def recent(record: str, since: float = 0.0) -> Iterator[Conversation]:
    """Newest first."""
    return map(_decoded, documents.newest_first(os.path.join(record, "conversations"), since))


def modified(root: str, path: str) -> float:
    """When a file last changed; for a deleted one, when the folder that held it did."""
    place = os.path.join(root, path)
    while root and len(place) > len(root) and not os.path.lexists(place):
        place = os.path.dirname(place)
    return os.lstat(place).st_mtime if os.path.lexists(place) else 0.0


def authorship(change: Change) -> Authorship:
    """The conversations whose edits survive in a change, with what their users asked."""
    everyone = list(recent(str(change.repository.record_dir)))[::-1]
    taken = {(path, after) for each in everyone for path, _, after in each.writes}
    wrote = [each for each in everyone if _wrote_some(change, each, taken)]
    authors = ((each.agent, model) for each in wrote for model in each.models or [""])
    prompts = (prompt for each in wrote for prompt in each.prompts)
    return Authorship(tuple(dict.fromkeys(authors)), tuple(dict.fromkeys(prompts)))


def _wrote_some(change: Change, conversation: Conversation, taken: set[tuple[str, str]]) -> bool:
    """`taken` holds the paths and blobs that some conversation has been credited with."""
    files = {path: file for file in change.files for path in (file.old_path, file.path)}
    unsettled = (w for w in _unsettled(conversation, change) if (w[0], w[2]) not in taken)
    return any(
        path in files and _survives(change, files[path], before, after)
        for path, before, after in chain(conversation.writes, unsettled)
    )


def _unsettled(conversation: Conversation, change: Change) -> Iterator[list[str]]:
    """A turn that was interrupted has had no stop, so its writes are told by files' times."""
    from sayso.git import GitError, between

    root, start, end = conversation.root, conversation.turn_started, conversation.last_active
    if not start or root != str(change.repository.root):
        return
    paths = {file.path for file in change.files if start <= modified(root, file.path) <= end}
    try:
        turn = between(change.repository, conversation.turn_tree, change.head.id)
        yield from (_write(file) for file in (turn.files if paths else ()) if file.path in paths)
    except GitError:
        return  # its tree has been pruned


def _survives(change: Change, file: FileChange, before: str, after: str) -> bool:
    """Whether the change still adds a line that this write did, or removes one, if it only cut."""
    _, base, head = _write(file)
    if after in (head, base):
        return after == head and bool(head or before)
    old, new = (_lines_of_blob(change, blob) for blob in (before, after))
    if old is None or new is None:
        return False
    in_base, in_head = _distinctive_lines(file.old_bytes), _distinctive_lines(file.new_bytes)
    return bool(
        (new - old) & (in_head - in_base) if new - old else (old - new) & (in_base - in_head)
    )


def _lines_of_blob(change: Change, blob: str) -> set[bytes] | None:
    """None if it has been pruned."""
    if not blob:
        return set()
    done = change.repository.call("cat-file", "blob", blob)
    return None if done.returncode else _distinctive_lines(done.stdout)


def _distinctive_lines(content: bytes) -> set[bytes]:
    """Without spacing, which a formatter changes, and without lines that anyone could write."""
    return {text for line in content.splitlines() if len(text := b"".join(line.split())) > 6}


def _write(file: FileChange) -> list[str]:
    return [file.path, file.old.blob if file.old else "", file.new.blob if file.new else ""]


def _path(record: str, conversation: Conversation) -> str:
    """An id is the agent's text, so it names no file as it is. `hashlib` is slow to import."""
    name = "\0".join((conversation.agent, conversation.session, conversation.root))
    text = name.encode(errors="backslashreplace")
    digest = f"{zlib.crc32(text):08x}{zlib.crc32(text[::-1]):08x}"
    return os.path.join(record, "conversations", f"{digest}.json")


def _decoded(path: str) -> Conversation:
    conversation, stored = Conversation(), documents.read(path)
    fields = vars(conversation)
    fields.update({k: v for k, v in stored.items() if k in fields and type(v) is type(fields[k])})
    return conversation
