"""Where an agent's hooks go, so that they run in every folder and worktree of a repository.

That is a file of the main checkout, if the agent has one that it reads from all of them and git
can be kept from. Otherwise it is the user's own settings, with a hook that acts only in the
repositories that have `init`'s mark.
"""

import os
import shlex
from collections.abc import Iterator
from pathlib import Path

from sayso.agents import AGENTS
from sayso.agents.switches import HookEntry
from sayso.files import write_whole
from sayso.git import Repository, ignoring
from sayso.git.ignoring import GitStanding
from sayso.record import installed
from sayso.record.installed import LOCAL, OPT_IN, USER
from sayso.setup import hook_entries
from sayso.setup.agent_settings import LEFT_ALONE, AgentSettings, FileAction, InstallNotes


class UserHooks:
    """The guard in the user's own settings: for every project, or for the marked ones."""

    def __init__(self, name: str, *, dry_run: bool = False) -> None:
        self.agent, self._dry_run = AGENTS[name], dry_run
        self.settings = AgentSettings(name, Path(self.agent.user_folder(), self.agent.hooks_file))
        self._marks = InstallNotes(self.settings.path / "marks")
        self.to_do: list[str] = []

    def entries(self) -> list[HookEntry]:
        """Those that act in every project."""
        return [each for each in self.settings.entries() if not hook_entries.is_opt_in(each)]

    def install(self, config: Path | None) -> list[FileAction]:
        return [self._put_in(USER, config)]

    def uninstall(self) -> list[FileAction]:
        """The repositories in which `init` was run stay guarded."""
        marks = [mark for mark in self._marks.read([]) if os.path.isfile(mark)]
        if not (marks and self.settings.entries()):
            return self._take_out()
        folders = ", ".join(str(Path(mark).parents[1]).removesuffix("/.git") for mark in marks)
        self.to_do.append(
            f'{self.agent.title} stays guarded until you run "sayso uninstall" in: {folders}'
        )
        return [self._put_in(OPT_IN, None)] if self.entries() else []

    def add(self, mark: str) -> FileAction:
        if entries := self.entries():
            step = FileAction(str(self.settings.path), "unchanged", self.agent.name)
            if not _starts(entries[0].command):
                again = f"sayso init --scope user --agent {self.agent.name}"
                self.to_do.append(f'{step.path} names a sayso that is gone. Run "{again}".')
        else:
            step = self._put_in(OPT_IN, None)
        if step.action != LEFT_ALONE and not self._dry_run:
            self._marks.write(sorted({*self._marks.read([]), mark}))
        return step

    def drop(self, mark: str) -> list[FileAction]:
        """The hook goes with the last repository. One that is not found may only have moved."""
        marks = self._marks.read([])
        if marks == [mark] and not self.entries():
            return self._take_out()
        if mark in marks and not self._dry_run:
            self._marks.write([other for other in marks if other != mark])
        return []

    def _put_in(self, source: str, config: Path | None) -> FileAction:
        tracked = ignoring.standing(self.settings.path) is GitStanding.TRACKED
        if tracked:
            self.to_do.append(f"Git tracks {self.settings.path}, so its hook needs sayso on PATH.")
        command = hook_entries.command(self.agent.name, config, source, by_name=tracked)
        return self.settings.install(command, dry_run=self._dry_run)

    def _take_out(self) -> list[FileAction]:
        step = self.settings.uninstall(dry_run=self._dry_run)
        if not (self._dry_run or self.settings.entries()):
            self._marks.forget()
        return [step] if step else []


class ProjectHooks:
    """The guard for one repository, with all its worktrees."""

    def __init__(self, name: str, repository: Repository, *, dry_run: bool = False) -> None:
        self.agent, self._repository, self._dry_run = AGENTS[name], repository, dry_run
        self.user = UserHooks(name, dry_run=dry_run)
        self.to_do = self.user.to_do
        self._mark = installed.mark_path(str(repository.record_dir), name)
        self._local_name = f"{self.agent.folder}/{self.agent.local_file}"

    def entries(self) -> list[HookEntry]:
        """Those that are there for this repository's sake."""
        own = [entry for settings in self._files() for entry in settings.entries()]
        shared = self.user.settings.entries() if os.path.isfile(self._mark) else []
        return own + list(filter(hook_entries.is_opt_in, shared))

    def reaches_everywhere(self) -> bool:
        """False where the only entries are in a file that a subfolder or a worktree lacks."""
        local = self._repository.checkouts()[-1] / self._local_name
        reaching = (each.file == local or hook_entries.is_opt_in(each) for each in self.entries())
        return any(reaching) or bool(self.user.entries())

    def install(self, config: Path | None) -> list[FileAction]:
        if local := self._local():
            command = hook_entries.command(self.agent.name, config, LOCAL)
            step = AgentSettings(self.agent.name, local).install(command, dry_run=self._dry_run)
        else:
            step = self.user.add(self._mark)
        if step.action == LEFT_ALONE:
            return [step]  # earlier entries are better than none
        if not self._dry_run:
            write_whole(self._mark, os.fsencode(config.absolute()) if config else b"")
            if local and ignoring.standing(local) is GitStanding.UNTRACKED:
                ignoring.exclude(self._repository.common_dir, self._local_name)
        return [step, *self._move_earlier(local)]

    def uninstall(self) -> list[FileAction]:
        steps = [step for each in self._files() if (step := each.uninstall(dry_run=self._dry_run))]
        steps += self.user.drop(self._mark)
        if os.path.isfile(self._mark) and not steps:
            steps.append(FileAction(self._mark, "removed", self.agent.name))
        if not self._dry_run:
            Path(self._mark).unlink(missing_ok=True)
            if self.agent.local_file and not self.entries():
                ignoring.stop_excluding(self._repository.common_dir, self._local_name)
        return steps

    def _local(self) -> Path | None:
        repository, main = self._repository, self._repository.checkouts()[-1]
        has_main = repository.git_dir == repository.common_dir or main != repository.root
        if not (self.agent.local_file and has_main and (main / ".git").exists()):
            return None
        if main == Path.home().resolve() or main.stat().st_uid != os.getuid():
            return None  # there the agent reads the file of the folder that it starts in
        path = main / self._local_name
        standing = ignoring.standing(path)
        can_exclude = standing is GitStanding.UNTRACKED and os.path.realpath(path) == str(path)
        return path if can_exclude or standing is GitStanding.IGNORED else None

    def _move_earlier(self, local: Path | None) -> Iterator[FileAction]:
        """An entry that finds sayso on PATH is a team's own, and stays."""
        for settings in self._files():
            if local and os.path.realpath(settings.path) == os.path.realpath(local):
                continue
            by_path = any(each.command.lstrip("'\"")[:1] == "/" for each in settings.entries())
            if by_path and (step := settings.uninstall(dry_run=self._dry_run)):
                if ignoring.standing(settings.path) is GitStanding.TRACKED and not step.why:
                    self.to_do.append(f"Commit {step.path}: the guard has moved out of it.")
                yield step

    def _files(self) -> list[AgentSettings]:
        """In a repository at the home folder, one of them is the user's own, and is left out."""
        names = filter(None, (self.agent.local_file, self.agent.hooks_file))
        roots = self._repository.checkouts()
        paths = [root / self.agent.folder / name for name in names for root in roots]
        own = os.path.realpath(self.user.settings.path)
        return [AgentSettings(self.agent.name, p) for p in paths if os.path.realpath(p) != own]


def _starts(command: str) -> bool:
    try:
        program = shlex.split(command)[0]
    except ValueError:
        return False
    return not os.path.isabs(program) or os.path.exists(program)
