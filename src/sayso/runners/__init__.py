"""Test runners. A new one is a file here and a line in `RUNNERS`."""

from collections.abc import Iterable, Mapping
from pathlib import Path

from sayso.config.schema import ChecksConfig
from sayso.git import Tree
from sayso.runners import jvm, node, python
from sayso.runners.base import Runner, Suite
from sayso.runners.cargo import CARGO
from sayso.runners.command import COMMAND, last_resort
from sayso.runners.compound import configured_suites
from sayso.runners.environments import ENVIRONMENTS
from sayso.runners.environments import sandbox_needs as sandbox_needs
from sayso.runners.go import GO
from sayso.runners.node.detection import left_over, other_scripts, steps_left_over
from sayso.runners.node.scripts import resolve
from sayso.runners.node.steps import ScriptStep
from sayso.snapshot import Snapshot

# The first that recognises a configured command gets it.
RUNNERS: tuple[Runner, ...] = (python.PYTEST, python.UNITTEST, *node.RUNNERS, GO, CARGO, COMMAND)
# By language, whatever the suite's runner: a command that sayso does not know runs the code too.
DEEP_ADAPTERS = {runner.deep.language: runner.deep for runner in RUNNERS if runner.deep}


def find_suites(tree: Tree, checks: ChecksConfig) -> list[Suite]:
    """The configured command, or else every suite that the files show."""
    if checks.test and checks.junit:
        return [plain_suite(checks.test, checks.junit)]
    if checks.test:
        return configured_suites(
            checks.test, tree, lambda line: next(r for r in RUNNERS if r.recognises(line, tree))
        )
    suites = [suite for runner in RUNNERS for suite in runner.detect(tree)]
    suites += [Suite(COMMAND, root, command) for root, command in other_scripts(tree)]
    return suites or last_resort(tree)


def steps_beside_tests(tree: Tree, checks: ChecksConfig) -> list[ScriptStep]:
    """The steps of the test command that no suite runs, such as `tsc` in `tsc --noEmit && jest`."""
    if not checks.test:
        return steps_left_over(tree)
    split = (suite for suite in find_suites(tree, checks) if suite.runner in node.RUNNERS)
    return [step for suite in split for step in left_over(resolve(suite.command, "", tree))]


def plain_suite(command: str, reports: tuple[str, ...] = ()) -> Suite:
    """A configured command that is run as it is, at the root."""
    return Suite(COMMAND, "", command, configured=True, reports=reports)


def reportable_files(suite: Suite, suites: Iterable[Suite], tree: Tree) -> list[str]:
    """The files whose tests, if they hold any, a whole report of one of `suites` must name."""
    paths = list(filter(suite.holds, tree.entries))
    if suite.runner.per_test or jvm.tool(suite.command):
        return [p for p in filter(suite.runner.owns, paths) if not jvm.may_not_run(p, tree)]
    taken = {other.runner for other in suites if other.runner.per_test}
    return [path for path in paths if (owners := _owners(path)) and not owners & taken]


def _owners(path: str) -> set[Runner]:
    return {runner for runner in RUNNERS if runner.owns(path)}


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


def libraries(snapshot: Snapshot, roots: set[str], env: Mapping[str, str]) -> list[str]:
    return [path for each in ENVIRONMENTS for path in each.libraries(snapshot, roots, env)]


def installed_version(
    snapshot: Snapshot, manifest: str, package: str, env: Mapping[str, str]
) -> str:
    versions = (each.installed_version(snapshot, manifest, package, env) for each in ENVIRONMENTS)
    return next(filter(None, versions), "")
