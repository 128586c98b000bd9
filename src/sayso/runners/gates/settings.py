"""Reading other tools' files, which may hold anything: what has another shape counts as empty."""

from typing import Any

from sayso.git import Tree
from sayso.runners.gates.model import Variables

MAX_BYTES = 500_000


def read_yaml(tree: Tree, path: str) -> dict[str, Any]:
    """JSON too. Every value is text, so that `on` is no boolean and `!reference` no error."""
    if not 0 < len(text := tree.text(path)) <= MAX_BYTES:
        return {}
    import yaml  # slow to load, and many projects have no such file

    try:
        return table(list(yaml.load_all(text, yaml.BaseLoader))[-1])
    except (yaml.YAMLError, RecursionError, IndexError):
        return {}


def table(value: object, *keys: str) -> dict[str, Any]:
    """The table below these keys, with what it merges in by `<<`."""
    for key in keys:
        value = table(value).get(key)
    if not isinstance(value, dict):
        return {}
    merged = (each for each in items(value.get("<<")) if isinstance(each, dict))
    return {name: item for each in (*merged, value) for name, item in each.items() if name != "<<"}


def items(value: object) -> list[Any]:
    return value if isinstance(value, list) else [] if value is None else [value]


def text(value: object) -> str:
    return value if isinstance(value, str) else ""


def texts(value: object) -> list[str]:
    """Of a text, a list, or a list of lists."""
    return [each for item in items(value) for each in items(item) if isinstance(each, str)]


def variables(value: object) -> Variables:
    pairs = table(value).items()
    return tuple((name, each) for name, each in pairs if isinstance(each, str))
