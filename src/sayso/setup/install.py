"""`init` and `uninstall`."""

import hashlib
import os
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from pathlib import Path

from sayso import config
from sayso.agents import AGENTS
from sayso.errors import CannotCheck
from sayso.files import write_whole
from sayso.folders import config_folder
from sayso.git import Repository, filters, working_tree
from sayso.llm import Description
from sayso.report import SCHEMA
from sayso.setup import cache, hook_entries, proposal
from sayso.setup.agent_settings import LEFT_ALONE, FileAction, InstallNotes, found_agents
from sayso.setup.placement import ProjectHooks, UserHooks
from sayso.setup.switched_off import switched_off
from sayso.snapshot import remove


@dataclass(frozen=True, kw_only=True)
class InstallRequest:
    cwd: Path
    agents: Sequence[str] = ()  # with none, `init` takes those that it finds, and `uninstall` all
    scope: str = "project"
    config: Path | None = None
    dry_run: bool = False
    mode: str | None = None
    reviewers: bool = False
    allow_same_family: bool = False
    confirm: Callable[[str], bool] = lambda _: False  # asks a person, where there is one


@dataclass
class InstallResult:
    scope: str
    dry_run: bool
    schema: int = SCHEMA
    agents: list[str] = field(default_factory=list)
    tests: list[str] = field(default_factory=list)
    files: list[FileAction] = field(default_factory=list)
    to_do: list[str] = field(default_factory=list)
    switched_off: list[str] = field(default_factory=list)  # agents that will skip their hooks

    @property
    def whole(self) -> bool:
        return all(step.action != LEFT_ALONE for step in self.files)


def init(request: InstallRequest) -> InstallResult:
    repository = Repository.find(request.cwd) if request.scope == "project" else None
    root = repository.root if repository else None
    agents = list(dict.fromkeys(request.agents)) or found_agents(root)
    done = InstallResult(request.scope, request.dry_run, agents=agents)
    try:
        _set_config(request, repository, done)
        for agent in agents:
            _install(agent, repository, request, done)
    except OSError as error:
        raise CannotCheck(f"{error.filename} cannot be written ({error.strerror}).") from error
    if not agents:
        done.to_do.append('No agent was found, so no hook is installed. Name one with "--agent".')
    elif "/archive-v" in (program := hook_entries.launcher()[0]):
        done.to_do.append(f"{program} is in uv's cache. Install sayso, and run this again.")
    return done


def _hooks(name: str, repository: Repository | None, *, dry_run: bool) -> ProjectHooks | UserHooks:
    if repository:
        return ProjectHooks(name, repository, dry_run=dry_run)
    return UserHooks(name, dry_run=dry_run)


def _install(
    name: str, repository: Repository | None, request: InstallRequest, done: InstallResult
) -> None:
    hooks, agent = _hooks(name, repository, dry_run=request.dry_run), AGENTS[name]
    steps = hooks.install(request.config)
    done.files += steps
    if switches := switched_off(agent, repository, UserHooks(name).settings.entries()):
        done.switched_off.append(name)
    done.to_do += [f"{agent.title} skips the guard, by {s.cause}. {s.remedy}" for s in switches]
    if steps[0].action != LEFT_ALONE and agent.approval:
        done.to_do.append(agent.approval)
    done.to_do += hooks.to_do


def uninstall(request: InstallRequest) -> InstallResult:
    repository = Repository.find(request.cwd) if request.scope == "project" else None
    done, chosen = InstallResult(request.scope, request.dry_run), request.agents or AGENTS
    for agent in dict.fromkeys(chosen):
        hooks = _hooks(agent, repository, dry_run=request.dry_run)
        if steps := hooks.uninstall():
            done.agents.append(agent)
            done.files += steps
        done.to_do += hooks.to_do
    others = (_hooks(other, repository, dry_run=True) for other in AGENTS.keys() - chosen)
    if not any(other.entries() for other in others):
        if done.whole:
            _remove_config(repository, done)
        _clear_cache(done)
        _remove_filter_state(repository, done)
    return done


def _clear_cache(done: InstallResult) -> None:
    """Snapshots hold copies of files such as `.env`."""
    folders = [entry.path for entry in cache.entries()]
    in_use = [] if done.dry_run else cache.clear()
    done.files += [FileAction(folder, "removed") for folder in folders if folder not in in_use]
    if in_use:
        done.to_do.append(f'A run is using {in_use[0]}. After it, run "sayso cache clear".')


def _remove_filter_state(repository: Repository | None, done: InstallResult) -> None:
    """It holds a copy of git's config, which may hold a password."""
    if repository and (folder := repository.record_dir / filters.FOLDER).exists():
        if not done.dry_run:
            remove(folder)
        done.files.append(FileAction(str(folder), "removed"))


def _config_path(repository: Repository | None) -> Path:
    folder = repository.root if repository else Path(config_folder())
    present = (path for path in folder.glob("*") if path.name.lower() == config.FILE_NAME)
    return next(present, folder / config.FILE_NAME)


def _set_config(
    request: InstallRequest, repository: Repository | None, done: InstallResult
) -> None:
    """This comes first, so that a mistake in a config stops `init` before anything is written."""
    path = request.config or _config_path(repository)
    exists = bool(request.config) or os.path.lexists(path)
    loaded = config.load(None, path if exists else None)
    tree = working_tree(repository)[0] if repository else None
    tests = None if tree is None else proposal.find_tests(tree, loaded.checks)
    if tests:
        _note_tests(tests, path, done, exists=exists)
    if exists:
        content = _keep_config(request, loaded, path, done)
    else:
        comments = [] if tree is None else proposal.gate_lines(tree) + proposal.app_lines(tree)
        text = _propose(request, loaded, tests, comments, done)
        content = _create_config(request, text, path, done)
    if repository and not request.dry_run:
        write_whole(config.saved_config(repository), content)


def _note_tests(tests: proposal.Tests, path: Path, done: InstallResult, *, exists: bool) -> None:
    done.tests = list(tests.found or ([tests.in_ci] if tests.in_ci and not exists else []))
    if not done.tests:
        done.to_do.append(f'No tests were found. Set "test" under [checks] in {path.name}.')


def _keep_config(
    request: InstallRequest, loaded: config.Config, path: Path, done: InstallResult
) -> bytes:
    done.files.append(FileAction(str(path), "unchanged"))
    other_mode = request.mode not in (None, loaded.guard.mode)
    if other_mode or request.reviewers or request.allow_same_family:
        done.to_do.append(f"{path.name} exists, so your choices are not in it. Edit it yourself.")
    return path.read_bytes()


def _create_config(request: InstallRequest, text: str, path: Path, done: InstallResult) -> bytes:
    done.files.append(FileAction(str(path), "created"))
    if not request.dry_run:
        write_whole(path, text.encode())
        InstallNotes(path).write([_digest(text.encode())])
    if request.scope == "project":
        done.to_do.append(f"Commit {path.name}. Until then, sayso uses a copy in its record.")
    return text.encode()


def _propose(
    request: InstallRequest,
    given: config.Config,
    tests: proposal.Tests | None,
    comments: list[str],
    done: InstallResult,
) -> str:
    found = [] if given.reviewers else proposal.find_reviewers()
    active = bool(found) and _wants_reviewers(request, found, done)
    alone = "You have one family of models. Let it review its own work, marked as weaker?"
    one_family = proposal.one_family(found)
    same_family = request.allow_same_family or (active and one_family and request.confirm(alone))
    if one_family and not same_family:
        done.to_do.append("With one family, its own work gets a review only by allow_same_family.")
    can_review = bool(given.reviewers) or (active and (same_family or not one_family))
    at_stops = can_review and _wants_review_at_stops(request, given, done)
    return proposal.config_text(
        tests,
        proposal.guard_lines(request.mode, review=at_stops),
        found,
        active=active,
        same_family=same_family,
        found=comments,
    )


def _wants_review_at_stops(
    request: InstallRequest, given: config.Config, done: InstallResult
) -> bool:
    """It sends code and spends money with nobody watching, so only a person switches it on."""
    if given.guard.review or (request.mode or given.guard.mode) == "warn":
        return False
    if request.confirm(
        "Reviewers can also read a change against your request whenever the agent stops.\n"
        "Each time, that sends them code, takes minutes and may cost money.\n"
        "Do so for changes of normal and high risk?"
    ):
        return True
    done.to_do.append(f'For a review at each stop, uncomment "review" in {config.FILE_NAME}.')
    return False


def _wants_reviewers(
    request: InstallRequest, found: list[Description], done: InstallResult
) -> bool:
    """Reviewers receive code and may cost money, so only a person or a flag switches them on."""
    listed = "".join(f"\n  {r.name}: sends code to {r.recipient} ({r.billing})" for r in found)
    if request.reviewers or request.confirm(f'"sayso review" can ask:{listed}\nUse these?'):
        done.to_do += [f"{r.name}: {r.problem}" for r in found if r.problem]
        return True
    names = ", ".join(reviewer.name for reviewer in found)
    done.to_do.append(f'For "sayso review", uncomment reviewers in {config.FILE_NAME}: {names}.')
    return False


def _remove_config(repository: Repository | None, done: InstallResult) -> None:
    """One that the user wrote, edited or added to git is theirs."""
    path = _config_path(repository)
    as_written = path.is_file() and InstallNotes(path).read([]) == [_digest(path.read_bytes())]
    if as_written and not (repository and repository.text("ls-files", "--", path.name)):
        done.files.append(FileAction(str(path), "removed"))
        if not done.dry_run:
            path.unlink()
            InstallNotes(path).forget()
    if repository and not done.dry_run:
        config.saved_config(repository).unlink(missing_ok=True)


def _digest(content: bytes) -> str:
    return hashlib.sha256(content).hexdigest()
