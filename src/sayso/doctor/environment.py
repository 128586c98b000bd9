"""What the gate stands on: its policy, its programs, the sandbox and the agents' hooks."""

import time
from collections.abc import Iterator
from pathlib import Path

from sayso import config, process, runners, sandbox
from sayso.agents import AGENTS
from sayso.agents.base import STOP
from sayso.config import Config
from sayso.git import Repository, Tree
from sayso.record import last_seen
from sayso.render.doctor import DoctorLine, DoctorStatus
from sayso.report import count
from sayso.setup.agent_settings import AgentSettings, found_agents
from sayso.snapshot import Snapshot
from sayso.snapshot.ignored import find_ignored

_UNITS = (("day", 86400), ("hour", 3600), ("minute", 60))


def policy_lines(base: Tree, tree: Tree, given: Path | None) -> Iterator[DoctorLine]:
    origins = [layer.origin for layer in config.read_layers(base, given)]
    said = ", over ".join(reversed(origins)) or "the defaults: there is no sayso.toml"
    yield DoctorLine("environment", "policy", DoctorStatus.OK, said)
    saved, own = config.saved_policy(base.repository), tree.read(config.FILE_NAME)
    in_force = saved.read_bytes() if str(saved) in origins else base.read(config.FILE_NAME)
    if given is None and own is not None and own != in_force:
        said = f"The working tree's {config.FILE_NAME} is not the one in force."
        remedy = f'Commit it to the default branch, or try it with "--config {config.FILE_NAME}".'
        yield DoctorLine("environment", "policy", DoctorStatus.WARNING, said, remedy)


def environment_lines(tree: Tree, policy: Config) -> Iterator[DoctorLine]:
    suites, root = runners.find_suites(tree, policy.checks), tree.repository.root
    env = process.project_environment() | policy.checks.env
    # Only read: it tells the runners where the user's environments are.
    checkout = Snapshot(root, tree, root, find_ignored(tree))
    programs: dict[str, str] = {}
    for suite in suites:
        how = "configured" if suite.configured else "detected"
        where = f" in {suite.root}" if suite.root else ""
        yield DoctorLine("environment", "suite", DoctorStatus.OK, f"{suite.command}{where} ({how})")
        if version := suite.runner.version(checkout, suite.root, env):
            programs[version.text] = version.kind
    yield from (
        DoctorLine("environment", name, DoctorStatus.OK, said) for said, name in programs.items()
    )


def sandbox_line() -> DoctorLine:
    if why := sandbox.problem():
        said = "Reviewers' failing tests will not be run, so their findings will go to a person."
        return DoctorLine("environment", "sandbox", DoctorStatus.WARNING, said, why)
    said = f"{sandbox.name()} keeps its promises, so reviewers' tests can be run"
    return DoctorLine("environment", "sandbox", DoctorStatus.OK, said)


def hook_lines(repository: Repository) -> list[DoctorLine]:
    at_hand = found_agents(repository.root)
    lines = [_hook_line(repository, agent, agent in at_hand) for agent in AGENTS]
    none = DoctorLine(
        "hooks", "agents", DoctorStatus.WARNING, "None was found.", 'Run "sayso init --agent …".'
    )
    return [line for line in lines if line] or [none]


def _hook_line(repository: Repository, agent: str, at_hand: bool) -> DoctorLine | None:
    """An agent can skip an installed hook without a word, so only a sighting proves it."""
    host, places = AGENTS[agent], {"project": repository.root, "user": None}
    scopes = [scope for scope, root in places.items() if AgentSettings(agent, root).has_hooks()]
    seen = {
        event: when
        for event in host.events
        if (when := last_seen.last_seen(str(repository.record_dir), agent, event))
    }
    stop = next(event for event, moment in host.events.items() if moment == STOP)
    where = f"installed ({', '.join(scopes)})" if scopes else "not in its settings"
    install = f'Run "sayso init --agent {agent}".'
    if stop in seen:
        said = f"{where}; {stop} last seen firing {ago(time.time() - seen[stop])}"
        if scopes:
            return DoctorLine("hooks", agent, DoctorStatus.OK, said)
        return DoctorLine(
            "hooks", agent, DoctorStatus.WARNING, said, f"Unless a plugin runs it: {install}"
        )
    if scopes:
        said = f"{where}, but {stop if seen else 'it'} was never seen firing here"
        remedy = host.approval.get(scopes[0], f'Start "{host.program}" here, and finish a turn.')
        return DoctorLine("hooks", agent, DoctorStatus.WARNING, said, remedy)
    return (
        DoctorLine("hooks", agent, DoctorStatus.WARNING, "not installed", install)
        if at_hand
        else None
    )


def ago(seconds: float) -> str:
    spans = (f"{count(int(seconds // size), unit)} ago" for unit, size in _UNITS if seconds >= size)
    return next(spans, "just now")
