"""What a snapshot borrows from the user's machine: interpreters, packages and toolchains."""

from collections.abc import Mapping
from pathlib import Path

from sayso.runners.base import Environment
from sayso.runners.node.environment import NodeEnvironment
from sayso.runners.python.environment import PythonEnvironment
from sayso.runners.toolchain import BuildTools
from sayso.runners.watch.base import WatchVariables
from sayso.snapshot import Snapshot

ENVIRONMENTS: tuple[Environment, ...] = (
    PythonEnvironment(),
    NodeEnvironment(),
    BuildTools(),
    WatchVariables(),
)


def sandbox_needs(
    snapshot: Snapshot, root: str, env: Mapping[str, str]
) -> tuple[list[Path], list[Path]]:
    """`Environment.sandbox_needs`, of them all."""
    readable, toolchains = list(snapshot.environments.values()), []
    for environment in ENVIRONMENTS:
        folders, programs = environment.sandbox_needs(snapshot, root, env)
        readable += folders
        toolchains += programs
    return readable, toolchains
