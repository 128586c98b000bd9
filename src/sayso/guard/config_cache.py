"""The part of the policy that every claim needs, kept ready: reading TOML takes the hook's time."""

from __future__ import annotations

import os
from collections import namedtuple

from sayso import __version__
from sayso.files import write_whole
from sayso.folders import config_folder
from sayso.record import documents

TYPE_CHECKING = False
if TYPE_CHECKING:
    from sayso.config import Config
    from sayso.git import Tree
    from sayso.guard.events import HookContext

POLICY_FILE = "sayso.toml"


class GuardSettings(namedtuple("GuardSettings", "mode budget review commands phrases")):
    __slots__ = ()

    mode: str
    budget: float
    review: list[str]
    commands: dict[str, str | None]  # test, lint and build
    phrases: list[str]  # the paths of the project's phrase files


def policy_for(call: HookContext, base: Tree | None) -> Config:
    from pathlib import Path

    from sayso import config

    return config.load(base, Path(call.config) if call.config else None)


def kept_settings(call: HookContext, base: str) -> GuardSettings | None:
    kept = documents.read(_path(call))
    current = kept.pop("key", None) == _key(call, base) and tuple(kept) == GuardSettings._fields
    return GuardSettings(**kept) if current else None


def settings_for(call: HookContext, base: Tree | None) -> GuardSettings:
    """The conversation keeps the phrase files too, because every stop needs those."""
    settings = kept_settings(call, base.id if base else "") or _read_anew(call, base)
    call.conversation.phrases = settings.phrases
    return settings


def _read_anew(call: HookContext, base: Tree | None) -> GuardSettings:
    from sayso.mask import mask

    key, policy = _key(call, base.id if base else ""), policy_for(call, base)
    named = {name: getattr(policy.checks, name) for name in ("test", "lint", "build")}
    commands = {name: command and mask(command) for name, command in named.items()}
    guard = policy.guard
    phrases = [_phrase_file(call, base, name) for name in guard.phrases]
    settings = GuardSettings(guard.mode, guard.budget, list(guard.review), commands, phrases)
    documents.write(_path(call), {"key": key, **settings._asdict()})
    return settings


def _phrase_file(call: HookContext, base: Tree | None, name: str) -> str:
    """A copy of the base's, since an agent could add phrases that cancel its own claims."""
    path = os.path.normpath(name).replace(os.sep, "/")
    if base is None or (content := base.read(path)) is None:
        return os.path.join(call.place.root, name)
    copy = os.path.join(call.place.record, "guard", "phrases", base.entries[path].blob, path)
    write_whole(copy, content)
    return copy


def _path(call: HookContext) -> str:
    return os.path.join(call.place.record, "guard", "settings.json")


def _key(call: HookContext, base: str) -> list[str]:
    files = [os.path.join(folder, POLICY_FILE) for folder in (config_folder(), call.place.record)]
    return [__version__, base, *map(_stamp, [*files, call.config])]


def _stamp(path: str) -> str:
    try:
        about = os.stat(path)
    except OSError:
        return path
    return f"{path} {about.st_ino} {about.st_size} {about.st_ctime_ns}"
