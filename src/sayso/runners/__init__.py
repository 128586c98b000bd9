"""Test runners. A new one is a file here and a line in `RUNNERS`."""

from collections.abc import Mapping
from pathlib import Path

from sayso.config.schema import ChecksConfig
from sayso.git import Tree
from sayso.runners import node, python
from sayso.runners.base import Runner, Suite
from sayso.runners.build_tools import BuildTools
from sayso.runners.cargo import CARGO
from sayso.runners.command import COMMAND, last_resort
from sayso.runners.compound import configured_suites
from sayso.runners.environment import Environment
from sayso.runners.go import GO
from sayso.snapshot import Snapshot

# The first that recognises a configured command gets it.
RUNNERS: tuple[Runner, ...] = (python.PYTEST, python.UNITTEST, *node.RUNNERS, GO, CARGO, COMMAND)
ENVIRONMENTS: tuple[Environment, ...] = (python.ENVIRONMENT, node.ENVIRONMENT, BuildTools())


def find_suites(tree: Tree, checks: ChecksConfig) -> list[Suite]:
    """The configured command, or else every suite that the files show."""
    if checks.test and checks.junit:
        return [Suite(COMMAND, "", checks.test, configured=True, reports=checks.junit)]
    if checks.test:
        return configured_suites(
            checks.test, tree, lambda line: next(r for r in RUNNERS if r.recognises(line, tree))
        )
    suites = [suite for runner in RUNNERS for suite in runner.detect(tree)]
    suites += [Suite(COMMAND, root, command) for root, command in node.other_scripts(tree)]
    return suites or last_resort(tree)


def mix(path: str, code: bytes | None, tests: bytes | None) -> bytes | None:
    """`Runner.mix`, by every runner in turn."""
    for runner in RUNNERS:
        code = runner.mix(path, code, tests)
    return code


def activate(
    snapshot: Snapshot, root: str, env: Mapping[str, str], scratch: Path
) -> dict[str, str]:
    """`env`, for a command that runs in the folder `root` of the snapshot."""
    active = dict(env)
    for environment in ENVIRONMENTS:
        active |= environment.activate(snapshot, root, active, scratch)
    return active


def escape(snapshot: Snapshot, scratch: Path) -> str:
    """How a command that had `activate` loaded the user's checkout; empty if it did not."""
    return " ".join(filter(None, (each.problem(snapshot, scratch) for each in ENVIRONMENTS)))
