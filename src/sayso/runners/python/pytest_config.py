"""pytest's configuration: reading it, and carrying it from one version of a file to another."""

import configparser
import json
import posixpath
import re
import tomllib
from typing import Any

from sayso.git import Tree
from sayso.git.trees import decode

_OWN_FILES = ("pytest.toml", ".pytest.toml", "pytest.ini", ".pytest.ini")
FILES = (*_OWN_FILES, "pyproject.toml", "tox.ini", "setup.cfg")  # in pytest's order
_INI_SECTION = re.compile(r"^\[tool:pytest\].*\n(?:(?!\[).*\n)*", re.M)
_TOML_TABLE = re.compile(r"^[ \t]*\[tool\.pytest[.\]].*\n(?:(?![ \t]*\[+[\w.-]+[.\]]).*\n)*", re.M)


def read(tree: Tree, folder: str) -> dict[str, list[str]] | None:
    """The words of each setting, where the folder configures pytest."""
    for name in FILES:
        path = posixpath.join(folder, name)
        if path in tree and (settings := _settings(name, tree.text(path))) is not None:
            return {
                key: [str(item) for item in value]
                if isinstance(value, list)
                else f"{value}".split()
                for key, value in settings.items()
            }
    return None


def _settings(name: str, text: str) -> dict[str, Any] | None:
    found: Any
    if name == "pyproject.toml":
        found = _pytest_table(_toml(text))
        found = found.get("ini_options", found) if isinstance(found, dict) else None
    elif name.endswith(".toml"):
        found = (_toml(text) or {}).get("pytest")
    else:
        section = "tool:pytest" if name == "setup.cfg" else "pytest"
        parser = configparser.ConfigParser(interpolation=None, strict=False)
        try:
            parser.read_string(text)
            found = dict(parser[section])
        except (configparser.Error, KeyError):
            found = None
    if isinstance(found, dict):
        return found
    return {} if name in _OWN_FILES else None


def mix(path: str, code: bytes | None, tests: bytes | None) -> bytes | None:
    name = posixpath.basename(path)
    if name in (*_OWN_FILES, "tox.ini", "conftest.py"):
        return tests
    if name not in FILES:
        return code
    ours, theirs = (decode(version or b"").replace("\r\n", "\n") for version in (code, tests))
    if name == "pyproject.toml":
        mixed = _mix_pyproject(ours, theirs)
    elif _settings(name, ours) != _settings(name, theirs):
        mixed = _splice(_INI_SECTION, ours, theirs)
    else:
        mixed = None
    return code if mixed is None else mixed.encode()


def _splice(section: re.Pattern[str], code: str, tests: str) -> str:
    return section.sub("", f"{code}\n") + "".join(section.findall(f"{tests}\n"))


def _mix_pyproject(code: str, tests: str) -> str | None:
    document, other = _toml(code), _toml(tests)
    table = _pytest_table(other)
    if document is None or other is None or _pytest_table(document) == table:
        return None
    wanted = _with_table(document, table)
    spliced = _splice(_TOML_TABLE, code, tests)
    result = _toml(spliced)
    if result is not None and _with_table(result, _pytest_table(result)) == wanted:
        return spliced
    # Dotted keys and inline tables cannot be cut out as lines, so the file is written anew.
    return "".join(f"{_inline(key)} = {_inline(value)}\n" for key, value in wanted.items())


def _with_table(document: dict[str, Any], table: object) -> dict[str, Any]:
    tool = document.get("tool")
    tools = dict(tool) if isinstance(tool, dict) else {}
    tools["pytest"] = table
    return document | {"tool": {name: value for name, value in tools.items() if value is not None}}


def _inline(value: object) -> str:
    if isinstance(value, dict):
        return "{" + ", ".join(f"{_inline(k)} = {_inline(v)}" for k, v in value.items()) + "}"
    if isinstance(value, list):
        return "[" + ", ".join(map(_inline, value)) + "]"
    if isinstance(value, str | bool):
        return json.dumps(value, ensure_ascii=False).replace("\x7f", "\\u007f")
    return str(value)


def _toml(text: str) -> dict[str, Any] | None:
    try:
        return tomllib.loads(text)
    except (tomllib.TOMLDecodeError, RecursionError):
        return None


def _pytest_table(document: dict[str, Any] | None) -> object:
    tool = (document or {}).get("tool")
    return tool.get("pytest") if isinstance(tool, dict) else None
