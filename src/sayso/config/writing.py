"""Changing one key of a config file, with its comments, BOM and line ends kept."""

import codecs
import re
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import tomlkit
from tomlkit.items import Table

from sayso.config.parsing import MAX_BYTES, parse
from sayso.errors import UsageError
from sayso.files import rewrite

Value = dict[str, Any] | list[dict[str, Any]] | None


def write_key(path: Path, key: Sequence[str], value: Value) -> None:
    """Set a table or a list of tables; None removes it."""
    try:
        content = b""
        if path.exists():
            with path.open("rb") as file:
                content = file.read(MAX_BYTES + 1)
        rewrite(path, edited(content, key, value, str(path)))
    except OSError as error:
        raise UsageError(f"{path} cannot be written ({error.strerror}). Check the path.") from error


def edited(content: bytes, key: Sequence[str], value: Value, origin: str) -> bytes:
    parse(content, origin)
    text = content.decode("utf-8-sig")
    document = tomlkit.parse(text.replace("\r\n", "\n"))
    holder: Any = document
    for name in key[:-1]:
        holder = holder.setdefault(name, tomlkit.table(is_super_table=True))
    old = holder.get(key[-1])
    if isinstance(value, dict) and old is not None:
        _update(old, value)
    elif value is None:
        holder.pop(key[-1], None)
    elif isinstance(value, dict) and not isinstance(holder, Table):
        holder[key[-1]] = tomlkit.inline_table()
        _update(holder[key[-1]], value)
    else:
        holder[key[-1]] = value
    written = _with_comments(tomlkit.dumps(document), text)
    written = written.replace("\n", "\r\n") if "\r\n" in text else written
    bom = codecs.BOM_UTF8 if content.startswith(codecs.BOM_UTF8) else b""
    result = bom + written.encode(errors="replace")
    parse(result, origin)
    return result


def _update(table: Any, value: dict[str, Any]) -> None:
    """Key by key, so that a comment beside a key that stays, stays there."""
    for name, item in value.items():
        table[name] = item
    for name in [name for name in table if name not in value]:
        del table[name]


def _with_comments(new: str, old: str) -> str:
    """A removed table takes with it the comments down to the next one. These go at the end."""
    lost = [c for c in re.findall(r"(?m)^[ \t]*(#[^\r\n]*)", old) if c not in new]
    return "\n".join([new.rstrip("\n"), "", *lost, ""]) if lost else new
