"""Who does what in a task. A role comes whole from the topmost file that names it."""

from collections.abc import Sequence
from pathlib import Path

import msgspec
from msgspec.structs import replace

from sayso.config.layers import Layer, load, read_layers
from sayso.config.parsing import parse
from sayso.config.schema import Config, ReviewerConfig, Role, Roles
from sayso.errors import UsageError
from sayso.git import Repository, Tree

NAMES = Roles.__struct_fields__
REVIEWERS = "reviewers"


def clone_file(repository: Repository) -> Path:
    """This clone's choice of roles. It lies over the base's, so it needs no commit to apply."""
    return repository.record_dir / "roles.toml"


def task_layers(base: Tree | None, replacement: Path | None) -> list[Layer]:
    layers = read_layers(base, replacement)
    if base and replacement is None and (file := clone_file(base.repository)).exists():
        chosen = parse(file.read_bytes(), str(file))
        layers.append(Layer(str(file), {k: chosen[k] for k in ("roles", REVIEWERS) if k in chosen}))
    return layers


def deciding(layers: Sequence[Layer], name: str) -> Layer | None:
    """The layer from which a role, or the list of reviewers, comes."""
    for layer in reversed(layers):
        if name in (layer.settings if name == REVIEWERS else layer.settings.get("roles", {})):
            return layer
    return None


def task_config(base: Tree | None, replacement: Path | None) -> Config:
    layers, config = task_layers(base, replacement), load(base, replacement)
    if layer := deciding(layers, REVIEWERS):
        listed = msgspec.convert(layer.settings[REVIEWERS], tuple[ReviewerConfig, ...])
        config = replace(config, reviewers=listed)
    return replace(config, roles=Roles(**{name: _role(layers, name) for name in NAMES}))


def _role(layers: Sequence[Layer], name: str) -> Role | None:
    layer = deciding(layers, name)
    if layer is None:
        return None
    role = msgspec.convert(layer.settings["roles"][name], Role)
    if bool(role.agent) == bool(role.command):
        raise UsageError(f'{layer.origin}: give "roles.{name}" one of "agent" and "command".')
    return role
