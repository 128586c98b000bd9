"""Which files make up the config. The project's comes from the base, out of the author's reach."""

from dataclasses import dataclass
from pathlib import Path
from typing import Any

import msgspec

from sayso.config.parsing import MAX_BYTES, parse
from sayso.config.schema import Config
from sayso.errors import UsageError
from sayso.folders import config_folder
from sayso.git import Repository, Tree
from sayso.translation import SETTING

FILE_NAME = "sayso.toml"


@dataclass(frozen=True)
class Layer:
    origin: str
    settings: dict[str, Any]


def load(base: Tree | None, replacement: Path | None = None) -> Config:
    """The config for a change from `base` (None outside git). `replacement` is `--config`."""
    settings: dict[str, Any] = {}
    for layer in read_layers(base, replacement):
        settings = _over(settings, layer.settings)
    settings.pop(SETTING, None)  # no result, and so no hash, depends on the language
    return msgspec.convert(settings, Config)


def read_layers(base: Tree | None, replacement: Path | None = None) -> list[Layer]:
    """The user's file, then the project's, where they exist."""
    own = Path(config_folder(), FILE_NAME)
    layers = [_from_file(own)] if own.exists() else []
    if replacement is not None:
        layers.append(_from_file(replacement))
    elif base is not None:
        if name := next((path for path in base.entries if path.lower() == FILE_NAME), None):
            layers.append(_from_base(base, name))
        elif saved_config(base.repository).exists():
            layers.append(_from_file(saved_config(base.repository)))
    for layer in layers:
        if SETTING in layer.settings and layer.origin != str(own):
            raise UsageError(f'{layer.origin}: "{SETTING}" is for each user. Move it to {own}.')
    return layers


def saved_config(repository: Repository) -> Path:
    """Where `init` keeps its config, for use while the base has none."""
    return repository.record_dir / FILE_NAME


def _from_base(base: Tree, name: str) -> Layer:
    origin, content = f"{name} in the base", base.read(name)
    if content is None:
        raise UsageError(f"{origin} is a link. Commit a regular file, or pass --config FILE.")
    try:
        return Layer(origin, parse(content, origin))
    except UsageError as error:
        raise UsageError(f"{error} Until the base is fixed, pass --config FILE.") from error


def _from_file(path: Path) -> Layer:
    try:
        with path.open("rb") as file:
            return Layer(str(path), parse(file.read(MAX_BYTES + 1), str(path)))
    except OSError as error:
        raise UsageError(f"{path} cannot be read ({error.strerror}). Check the path.") from error


def _over(lower: dict[str, Any], upper: dict[str, Any]) -> dict[str, Any]:
    """Tables merge key by key; any other value, a list too, replaces the lower one."""
    merged = {**lower, **upper}
    for key in lower.keys() & upper.keys():
        if isinstance(lower[key], dict) and isinstance(upper[key], dict):
            merged[key] = _over(lower[key], upper[key])
    return merged
