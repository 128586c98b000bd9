"""What the checks depend on: the config, the programs, the sandbox and the agents' hooks."""

import time
from collections.abc import Iterator
from functools import partial
from pathlib import Path

from sayso import process, runners, sandbox
from sayso.agents import AGENTS
from sayso.agents.base import STOP
from sayso.checks.app.browser.locate import find_browser
from sayso.checks.app.find import find_apps
from sayso.config import FILE_NAME, Config, read_layers, saved_config
from sayso.git import Repository, Tree
from sayso.record import last_seen
from sayso.render.doctor import DoctorLine, DoctorStatus
from sayso.report import GateKind, count
from sayso.runners.gates import find_gates
from sayso.setup.agent_settings import found_agents
from sayso.setup.placement import ProjectHooks
from sayso.setup.switched_off import switched_off
from sayso.snapshot import Snapshot
from sayso.snapshot.ignored import find_ignored

_line = partial(DoctorLine, "environment")
_UNITS = (("day", 86400), ("hour", 3600), ("minute", 60))


def config_lines(base: Tree, tree: Tree, given: Path | None) -> Iterator[DoctorLine]:
    origins = [layer.origin for layer in read_layers(base, given)]
    message = ", over ".join(reversed(origins)) or "the defaults"
    yield _line("policy", DoctorStatus.OK, message)
    saved, own = saved_config(base.repository), tree.read(FILE_NAME)
    in_force = saved.read_bytes() if str(saved) in origins else base.read(FILE_NAME)
    if given is None and own is not None and own != in_force:
        message = f"The working tree's {FILE_NAME} is not the one in force."
        remedy = f'Commit it to the default branch, or try it with "--config {FILE_NAME}".'
        yield _line("policy", DoctorStatus.WARNING, message, remedy)


def environment_lines(tree: Tree, config: Config) -> Iterator[DoctorLine]:
    suites, root = runners.find_suites(tree, config.checks), tree.repository.root
    env = process.project_environment() | config.checks.env
    # Only read: it tells the runners where the user's environments are.
    checkout = Snapshot(root, tree, root, find_ignored(tree))
    programs: dict[str, str] = {}
    for suite in suites:
        how = "configured" if suite.configured else "detected"
        where = f" in {suite.root}" if suite.root else ""
        yield _line("suite", DoctorStatus.OK, f"{suite.command}{where} ({how})")
        if version := suite.runner.version(checkout, suite.root, env):
            programs[version.text] = version.kind
    yield from (_line(name, DoctorStatus.OK, message) for message, name in programs.items())


def gate_lines(base: Tree, config: Config) -> Iterator[DoctorLine]:
    gates = [gate for gate in find_gates(base, config.checks) if gate.kind is not GateKind.PREPARE]
    for gate in gates:
        where = f" in {gate.folder}/" if gate.folder else ""
        found = f"{gate.command}{where} ({gate.kind}, from {gate.source})"
        if not config.gates.allows(*gate.names):
            yield _line("gate", DoctorStatus.OK, f"{found}: switched off")
        elif not gate.direct and (why := sandbox.problem()):
            yield _line("gate", DoctorStatus.WARNING, f"{found}: not run without a sandbox", why)
        else:
            effect = "fails a change" if gate.enforced else "is a note"
            yield _line("gate", DoctorStatus.OK, f"{found}: a new error {effect}")


def app_lines(tree: Tree, config: Config) -> Iterator[DoctorLine]:
    if not config.app.enabled:
        yield _line("app", DoctorStatus.OK, "switched off")
    apps = find_apps(tree, config.app)
    for app in apps:
        found = f"{app.name}: {app.command}"
        if why := sandbox.problem():
            yield _line("app", DoctorStatus.WARNING, f"{found}: not started without a sandbox", why)
        else:
            yield _line("app", DoctorStatus.OK, found)
    if not any(app.serves for app in apps):
        return
    if browser := find_browser(config.app.browser):
        yield _line("browser", DoctorStatus.OK, browser[0])
    else:
        message = "None was found, so pages are requested and their scripts are not run."
        remedy = f"Install Chrome or Chromium, or set app.browser in {FILE_NAME}."
        yield _line("browser", DoctorStatus.WARNING, message, remedy)


def sandbox_line() -> DoctorLine:
    if why := sandbox.problem():
        message = "Reviewers' failing tests will not be run, so their findings will go to a person."
        return _line("sandbox", DoctorStatus.WARNING, message, why)
    message = f"{sandbox.name()} keeps its promises, so reviewers' tests can be run"
    return _line("sandbox", DoctorStatus.OK, message)


def hook_lines(repository: Repository) -> list[DoctorLine]:
    found = found_agents(repository.root)
    lines = [_hook_line(repository, agent, agent in found) for agent in AGENTS]
    remedy = 'Run "sayso init --agent …".'
    none = DoctorLine("hooks", "agents", DoctorStatus.WARNING, "None was found.", remedy)
    return [line for line in lines if line] or [none]


def _hook_line(repository: Repository, name: str, is_found: bool) -> DoctorLine | None:
    """An agent can skip an installed hook without a word, so only its firing proves it."""
    agent, hooks = AGENTS[name], ProjectHooks(name, repository)
    places = {"project": hooks.entries(), "user": hooks.user.entries()}
    scopes = [scope for scope, entries in places.items() if entries]
    if (scopes or is_found) and (problem := _hook_problem(repository, hooks)):
        return DoctorLine("hooks", name, DoctorStatus.WARNING, *problem)
    fired = partial(last_seen.last_seen, str(repository.record_dir), name)
    stop = {moment: event for event, moment in agent.events.items()}[STOP]
    warning = partial(DoctorLine, "hooks", name, DoctorStatus.WARNING)
    installed, install = f"installed ({', '.join(scopes)})", f'Run "sayso init --agent {name}".'
    if when := fired(stop):
        firing = f"{stop} last seen firing {ago(time.time() - when)}"
        if scopes:
            return DoctorLine("hooks", name, DoctorStatus.OK, f"{installed}; {firing}")
        return warning(f"not in its settings; {firing}", f"Unless a plugin runs it: {install}")
    if scopes:
        silent = stop if any(map(fired, agent.events)) else "it"
        remedy = agent.approval or f'Start "{agent.program}" here, and finish a turn.'
        return warning(f"{installed}, but {silent} was never seen firing here", remedy)
    return warning("not installed", install) if is_found else None


def _hook_problem(repository: Repository, hooks: ProjectHooks) -> tuple[str, str] | None:
    """What is wrong and its remedy, however lately a hook has fired."""
    if off := switched_off(hooks.agent, repository, hooks.entries() + hooks.user.entries()):
        remedies = dict.fromkeys(each.remedy for each in off)
        return f"switched off by {', '.join(each.cause for each in off)}", " ".join(remedies)
    if hooks.entries() and not hooks.reaches_everywhere():
        remedy = f'Run "sayso init --agent {hooks.agent.name}".'
        return "installed for this folder, but not for every subfolder and worktree", remedy
    return None


def ago(seconds: float) -> str:
    spans = (f"{count(int(seconds // size), unit)} ago" for unit, size in _UNITS if seconds >= size)
    return next(spans, "just now")
