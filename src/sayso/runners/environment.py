"""What makes the user's installed dependencies serve a snapshot's code."""

from collections.abc import Mapping
from pathlib import Path
from typing import Protocol

from sayso.snapshot import Snapshot


class Environment(Protocol):
    """One ecosystem's part. Every command of the project gets all of them, whatever its runner."""

    def activate(
        self, snapshot: Snapshot, root: str, env: Mapping[str, str], scratch: Path
    ) -> Mapping[str, str]:
        """The variables to set for a command that runs in the folder `root` of the snapshot.

        Puts stand-ins for the user's environments into the snapshot, and is quick when they are
        there already or the project has none. Two threads may call it for one snapshot.
        """

    def problem(self, snapshot: Snapshot, scratch: Path) -> str:
        """After the command: how it loaded the user's checkout, with the remedy. Mostly empty."""
