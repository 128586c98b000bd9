"""The part of the policy that every claim needs, kept ready: reading TOML takes the hook's time."""

from __future__ import annotations

import os
from collections import namedtuple

from sayso import __version__
from sayso.folders import config_folder
from sayso.record import documents

TYPE_CHECKING = False
if TYPE_CHECKING:
    from sayso.config import Config
    from sayso.git import Tree
    from sayso.guard.turns import Call

_FILE = "sayso.toml"


class Settings(namedtuple("Settings", "mode budget review commands")):
    __slots__ = ()

    mode: str
    budget: float
    review: list[str]
    commands: dict[str, str | None]  # test, lint and build


def policy_for(call: Call, base: Tree | None) -> Config:
    from pathlib import Path

    from sayso import config

    return config.load(base, Path(call.config) if call.config else None)


def settings_for(call: Call, base: Tree | None) -> Settings:
    files = [os.path.join(folder, _FILE) for folder in (config_folder(), call.place.record)]
    key = [__version__, base.id if base else "", *map(_stamp, [*files, call.config])]
    path = os.path.join(call.place.record, "guard", "settings.json")
    kept = documents.read(path)
    if kept.pop("key", None) == key and tuple(kept) == Settings._fields:
        return Settings(**kept)
    from sayso.mask import mask

    policy = policy_for(call, base)
    named = {name: getattr(policy.checks, name) for name in ("test", "lint", "build")}
    commands = {name: command and mask(command) for name, command in named.items()}
    settings = Settings(policy.guard.mode, policy.guard.budget, list(policy.guard.review), commands)
    documents.write(path, {"key": key, **settings._asdict()})
    return settings


def _stamp(path: str) -> str:
    try:
        about = os.stat(path)
    except OSError:
        return path
    return f"{path} {about.st_ino} {about.st_size} {about.st_ctime_ns}"
