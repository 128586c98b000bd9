"""The config: what `sayso.toml` can say, and which files it comes from."""

from sayso.config.layers import FILE_NAME, Layer, load, read_layers, saved_config
from sayso.config.parsing import parse
from sayso.config.schema import Config, HardRule, ReviewerConfig

__all__ = [
    "FILE_NAME",
    "Config",
    "HardRule",
    "Layer",
    "ReviewerConfig",
    "load",
    "parse",
    "read_layers",
    "saved_config",
]
