"""What the tree says at a stop: the change, this turn's part in it, and when it was made."""

from __future__ import annotations

from sayso.git import Change, between, working_tree
from sayso.git.invocation import NOT_IGNORED
from sayso.guard.baseline import current_base, repository_at
from sayso.guard.concurrent import only_watched
from sayso.guard.evidence import is_source
from sayso.guard.freshness import source_times

TYPE_CHECKING = False
if TYPE_CHECKING:
    from sayso.git import FileChange
    from sayso.guard.events import HookContext


class TurnEdits:
    def __init__(self, call: HookContext) -> None:
        conversation, repository = call.conversation, repository_at(call.place)
        base, commit = current_base(repository, conversation)
        head, left_out = working_tree(repository)
        self.change = Change(
            base,
            head,
            "the conversation's start…working tree",
            base_commit=commit if commit == conversation.commit else None,
            head_commit=commit,
            left_out=left_out,
        )
        files = self.change.files if base.id != head.id else []
        self.files: list[FileChange] = files
        self.in_turn = files
        if files and conversation.turn_tree != base.id:
            paths = {file.path for file in files}
            turn = between(repository, conversation.turn_tree, head.id)
            self.in_turn = [file for file in turn.files if file.path in paths]
        if self.in_turn and not call.payload.subagent and only_watched(call):
            self.in_turn = []
        self.source_in_turn = [file for file in self.in_turn if _is_source(file)]

    @property
    def has_source(self) -> bool:
        return any(map(_is_source, self.files))

    def source_times(self) -> list[float]:
        repository = self.change.repository
        listed = repository.paths("ls-files", "-zco", *NOT_IGNORED)
        return source_times(str(repository.root), listed, dated_by(self.files))


def dated_by(files: list[FileChange]) -> list[str]:
    """The paths that tell when source changed. A moved file keeps its time, so its old one does."""
    return [file.old_path for file in files if _is_source(file)]


def _is_source(file: FileChange) -> bool:
    return is_source(file.path) or is_source(file.old_path)
