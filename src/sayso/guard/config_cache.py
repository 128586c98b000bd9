"""The part of the config that every claim needs, cached: reading TOML is slow for the hook."""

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
    from sayso.guard.context import HookContext

CONFIG_FILE = "sayso.toml"


class GuardSettings(namedtuple("GuardSettings", "mode review commands phrases")):
    __slots__ = ()

    mode: str
    review: list[str]
    commands: dict[str, str | None]  # test, lint and build
    phrases: list[str]  # the paths of the project's phrase files


def config_for(call: HookContext, base: Tree | None) -> Config:
    from pathlib import Path

    from sayso.config import load

    return load(base, Path(call.config_file) if call.config_file else None)


def cached_settings(call: HookContext, base: str) -> GuardSettings | None:
    cached = documents.read(_path(call))
    current = cached.pop("key", None) == _key(call, base) and tuple(cached) == GuardSettings._fields
    return GuardSettings(**cached) if current else None


def settings_for(call: HookContext, base: Tree | None) -> GuardSettings:
    """The conversation keeps the phrase files too, because every stop needs those."""
    base_id = base.id if base else ""
    settings = cached_settings(call, base_id) or _load(call, base, _key(call, base_id))
    call.conversation.phrases = settings.phrases
    return settings


def _load(call: HookContext, base: Tree | None, key: list[str]) -> GuardSettings:
    from sayso.mask import mask

    config = config_for(call, base)
    named = {name: getattr(config.checks, name) for name in ("test", "lint", "build")}
    commands = {name: command and mask(command) for name, command in named.items()}
    guard = config.guard
    phrases = [_phrase_file(call, base, name) for name in guard.phrases]
    settings = GuardSettings(guard.mode, list(guard.review), commands, phrases)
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
    files = [os.path.join(folder, CONFIG_FILE) for folder in (config_folder(), call.place.record)]
    return [__version__, base, *map(_stamp, [*files, call.config_file])]


def _stamp(path: str) -> str:
    try:
        about = os.stat(path)
    except OSError:
        return path
    return f"{path} {about.st_ino} {about.st_size} {about.st_ctime_ns}"
