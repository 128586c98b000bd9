"""What makes the user's installed dependencies serve a snapshot's code."""

from collections.abc import Mapping
from pathlib import Path

from sayso.snapshot import Snapshot


class Environment:
    """One ecosystem's part. Every command of the project gets all of them, whatever its runner."""

    def activate(
        self, snapshot: Snapshot, root: str, env: Mapping[str, str], scratch: Path
    ) -> Mapping[str, str]:
        """The variables to set for a command that runs in the folder `root` of the snapshot.

        Puts stand-ins for the user's environments into the snapshot, and is quick when they are
        there already or the project has none. Two threads may call it for one snapshot.
        """
        raise NotImplementedError

    def problem(self, snapshot: Snapshot, scratch: Path) -> str:
        """After the command: how it loaded the user's checkout, with the remedy. Mostly empty."""
        return ""

    def sandbox_needs(
        self, snapshot: Snapshot, root: str, env: Mapping[str, str]
    ) -> tuple[list[Path], list[Path]]:
        """What a sandbox must show under the activated `env`: folders, and toolchains."""
        return [], []

    def libraries(self, snapshot: Snapshot, roots: set[str], env: Mapping[str, str]) -> list[str]:
        """The interpreters and folders of packages that commands in `roots` may use."""
        return []

    def installed_version(
        self, snapshot: Snapshot, manifest: str, package: str, env: Mapping[str, str]
    ) -> str:
        """Of a package that a manifest asks for; empty if it is not installed, or not ours."""
        return ""
