"""Codex's configuration, given on its command line.

Its help calls `-c` deprecated, in favour of `config.toml`. But that file is the user's, and lies
beside a login that cannot be copied. With `--strict-config`, a key that Codex drops is an error.
"""

import json
from collections.abc import Mapping
from typing import Any


def overrides(config: Mapping[str, Any]) -> list[str]:
    return [word for key, value in config.items() for word in ("-c", f"{key}={_toml(value)}")]


def _toml(value: object) -> str:
    if isinstance(value, dict):
        return "{" + ",".join(f"{_toml(key)}={_toml(item)}" for key, item in value.items()) + "}"
    if isinstance(value, list):
        return "[" + ",".join(map(_toml, value)) + "]"
    return json.dumps(value, ensure_ascii=False, default=str)
