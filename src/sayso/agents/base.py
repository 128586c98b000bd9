"""What sayso knows of an agent before it loads the agent's code. Standard library only."""

from __future__ import annotations

import os
import sys
from collections import namedtuple

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Mapping
    from types import ModuleType

# The moments at which the guard's hook runs.
START, PROMPT, STOP, SUBAGENT_STOP = "start", "prompt", "stop", "subagent-stop"


class Agent(
    namedtuple(  # `dataclasses` would cost the hook more than its work does
        "Agent",
        "name title family program folder instructions settings home_variable key_prefix"
        " shell_variables session_variables transcript_marks edit_marks hooks_file events"
        " message_key home_suffix weak_mark comments ticks joins approval local_file",
        defaults=("", b"", False, 1, False, "", ""),
    )
):
    name: str  # as users write it; with "_" for "-", its package's name
    title: str
    family: str  # of its maker's models
    program: str
    folder: str  # of its settings, in the project and in the home folder
    instructions: str  # the name of its instruction files, without ".md"
    settings: str  # a pattern for the files in that folder that can turn its hooks off
    home_variable: str  # moves the user's folder
    key_prefix: str  # of the variables that hold its keys
    shell_variables: tuple[str, ...]  # any of them shows that the agent started a shell
    session_variables: tuple[str, ...]  # set anew for each conversation; no test depends on them
    # Its transcripts hold all the JSON keys of one group. Inside a string a quotation mark is
    # escaped, so a transcript that quotes another agent's is not mistaken for it.
    transcript_marks: tuple[tuple[bytes, ...], ...]
    edit_marks: tuple[bytes, ...]  # where its own tools edit a file, its transcript holds one
    hooks_file: str  # in its folder
    events: dict[str, str]  # its hooks' events, and the moment that each stands for
    message_key: str  # where a stop's payload has the final message
    # The rest is optional.
    home_suffix: str  # leads from `home_variable` to the user's folder
    weak_mark: bytes  # a pattern that marks its transcripts where no agent's keys are found
    comments: bool  # `hooks_file` may hold them
    ticks: int  # of a hook's timeout, in a second
    joins: bool  # the final message comes joined to the turn's earlier ones
    approval: str  # what the user has to do before the hooks run
    local_file: str  # in the main checkout's folder; read from every subfolder and worktree

    @property
    def transcript(self) -> ModuleType:
        """Has `read(path, budget)`, newest event first, and `conversations(root, user_folder)`."""
        return self._load("transcript")

    @property
    def headless(self) -> ModuleType:
        """Follows the Protocol `agents.headless.Headless`."""
        return self._load("headless")

    @property
    def switches(self) -> ModuleType:
        """What turns its hooks off: has `switches(folders, entries)` and `VARIABLES`."""
        return self._load("switches")

    def user_folder(self, environ: Mapping[str, str] = os.environ) -> str:
        if moved := environ.get(self.home_variable):
            return os.path.join(moved, self.home_suffix)
        return os.path.expanduser(f"~/{self.folder}")

    def _load(self, part: str) -> ModuleType:
        name = f"sayso.agents.{self.name.replace('-', '_')}.{part}"
        __import__(name)  # `importlib` takes a millisecond to load
        return sys.modules[name]
