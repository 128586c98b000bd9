"""One agent's settings file on disk. It is the user's: links, permissions and the rest are kept."""

import contextlib
import hashlib
import os
import shutil
from dataclasses import dataclass
from pathlib import Path

from sayso.agents import AGENTS
from sayso.agents.switches import HookEntry
from sayso.files import rewrite
from sayso.folders import state_folder
from sayso.record import documents
from sayso.setup import hook_entries
from sayso.setup.json_text import JsonText

MAX_BYTES = 2**20
_BOM = "\ufeff"
LEFT_ALONE = "left alone"


@dataclass(frozen=True)
class FileAction:
    """What became of one file."""

    path: str
    action: str  # created, updated, unchanged, removed, or left alone
    agent: str | None = None
    why: str = ""


class InstallNotes:
    """What `init` found at a path, so that `uninstall` removes no more than `init` added."""

    def __init__(self, about: Path) -> None:
        name = hashlib.sha256(os.fsencode(about)).hexdigest()[:24]
        self._path = Path(state_folder(), "installs", f"{name}.json")

    def read(self, default: list[str]) -> list[str]:
        facts: list[str] = documents.read(str(self._path)).get("facts", default)
        return facts

    def write(self, facts: list[str]) -> None:
        documents.write(str(self._path), {"facts": facts})

    def forget(self) -> None:
        self._path.unlink(missing_ok=True)


def found_agents(root: Path | None) -> list[str]:
    return [
        agent.name
        for agent in AGENTS.values()
        if shutil.which(agent.program)
        or os.path.isdir(agent.user_folder())
        or (root and (root / agent.folder).is_dir())
    ]


def read_settings(path: Path) -> str:
    """Empty where there is no file. Raises `OSError` or `ValueError`."""
    try:
        if path.stat().st_size > MAX_BYTES or not path.is_file():
            raise ValueError(f"it is not a file of at most {MAX_BYTES >> 20} MB")
    except FileNotFoundError:
        return ""
    return path.read_bytes().decode()


class AgentSettings:
    def __init__(self, name: str, path: Path) -> None:
        self._agent, self.path = AGENTS[name], path

    def entries(self) -> list[HookEntry]:
        try:
            file = self._parsed(read_settings(self.path))
        except (OSError, ValueError):
            return []
        return hook_entries.listed(file, self._agent, self.path)

    def install(self, command: str, *, dry_run: bool) -> FileAction:
        try:
            old, is_new = read_settings(self.path), not self.path.exists()
            file = self._parsed(old)
            existing = hook_entries.containers(file)
            existing += ["file"] * os.path.lexists(self.path) + [
                "folder"
            ] * self.path.parent.exists()
            hook_entries.put_in(file, self._agent, command)
            new = _BOM * old.startswith(_BOM) + file.text
            if new != old and not dry_run:
                if not self.entries():
                    InstallNotes(self.path).write(existing)
                rewrite(self.path, new.encode())
        except (OSError, ValueError) as error:
            return self._refused(error, "init")
        return self._step("created" if is_new else "unchanged" if new == old else "updated")

    def uninstall(self, *, dry_run: bool) -> FileAction | None:
        notes = InstallNotes(self.path)
        try:
            old, existing = read_settings(self.path), notes.read(["file", "folder"])
            file = self._parsed(old)
            before = file.text
            hook_entries.take_out(file, self._agent, existing)
            if file.text == before:
                return None
            whole = (
                "file" not in existing and file.text.strip() == "{}" and not self.path.is_symlink()
            )
            if not dry_run:
                if whole:
                    self._delete(with_folder="folder" not in existing)
                else:
                    rewrite(self.path, (_BOM * old.startswith(_BOM) + file.text).encode())
                notes.forget()
        except (OSError, ValueError) as error:
            return self._refused(error, "uninstall") if self._may_hold_hooks() else None
        return self._step("removed" if whole else "updated")

    def _parsed(self, text: str) -> JsonText:
        text = text.removeprefix(_BOM)
        file = JsonText(text if text.strip() else "{}\n", comments=self._agent.comments)
        hook_entries.check_shape(file.value, self._agent)
        return file

    def _may_hold_hooks(self) -> bool:
        try:
            return "sayso" in read_settings(self.path)
        except (OSError, ValueError):
            return True

    def _delete(self, *, with_folder: bool) -> None:
        self.path.unlink()
        if with_folder:
            with contextlib.suppress(OSError):  # the agent has put more in it
                self.path.parent.rmdir()

    def _step(self, action: str, why: str = "") -> FileAction:
        return FileAction(str(self.path), action, self._agent.name, why)

    def _refused(self, error: OSError | ValueError, again: str) -> FileAction:
        cause = error.strerror if isinstance(error, OSError) else f"not valid settings: {error}"
        if isinstance(error, UnicodeError):
            cause = "not UTF-8 text"
        return self._step(LEFT_ALONE, f'{cause}. Fix it, and run "sayso {again}" again.')
