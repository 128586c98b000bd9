"""The variables that an app needs to start, with made-up values where the user has none."""

import io
import re
from collections.abc import Container, Iterable, Iterator, Mapping
from pathlib import Path

from dotenv.parser import parse_stream
from dotenv.variables import parse_variables

from sayso.checks.app.frameworks.python.injected.sayso_values import made_up_value
from sayso.git.secret_files import MAX_BYTES, encoding_of
from sayso.runners.base import upwards
from sayso.snapshot import Snapshot

_SAMPLE = r"(example|sample|template|tpl|dist|defaults?)"
_STAGE = r"([._-](local|dev|development))*"
_EXAMPLE_FILE = re.compile(
    rf"\.?env{_STAGE}[._-]{_SAMPLE}{_STAGE}|\.?{_SAMPLE}{_STAGE}[._-]env", re.IGNORECASE
)
# What a development server reads. Of two, the later one wins.
_OWN_FILES = (".flaskenv", ".env", ".env.development", ".env.local", ".env.development.local")
# These steer sayso's own set-up, or the interpreter, and an example's value would break that.
_RESERVED = re.compile(r"PATH|HOME|PORT|HOST|TMPDIR|VIRTUAL_ENV|(PYTHON|NODE_|LD_|SAYSO_).*")
_MAX_VALUE = 8192


def made_up(
    snapshot: Snapshot, root: str, env: Mapping[str, str], unset: Container[str] = ()
) -> dict[str, str]:
    """For an app in the folder `root`: the examples' names that neither `env` nor a `.env` sets."""
    own = own_values(snapshot, root, env)
    files = (file for folder in _folders(snapshot, root) for file in _examples(folder))
    values: dict[str, str] = {}
    for name, example in _settings(files):
        if not (name in env or name in own or name in unset):
            values[name] = made_up_value(name, _expanded(example, {**values, **own}))
    return values


def own_values(snapshot: Snapshot, root: str, env: Mapping[str, str]) -> dict[str, str]:
    """What the project's `.env` files add to `env`, for a server that does not read them itself."""
    files = (folder / name for folder in _folders(snapshot, root) for name in _OWN_FILES)
    values: dict[str, str] = {}
    for name, value in _settings(files):
        if name not in env:
            values[name] = _expanded(value, {**values, **env})
    return values


def _folders(snapshot: Snapshot, root: str) -> list[Path]:
    """The app's own comes last, and so wins."""
    return [snapshot.path / folder for folder in reversed(upwards(root))]


def _examples(folder: Path) -> list[Path]:
    return sorted(file for file in folder.glob("*") if _EXAMPLE_FILE.fullmatch(file.name))


def _settings(files: Iterable[Path]) -> Iterator[tuple[str, str]]:
    # A link could lead to a file that the sandbox is there to hide.
    for file in (file for file in files if file.is_file() and not file.is_symlink()):
        with file.open("rb") as stream:
            content = stream.read(MAX_BYTES)
        text = content.decode(encoding_of(content), errors="replace").removeprefix("\ufeff")
        for line in parse_stream(io.StringIO(text.replace("\0", ""))):
            name = line.key or ""
            if re.fullmatch(r"[A-Za-z_]\w*", name, re.ASCII) and not _RESERVED.fullmatch(name):
                yield name, line.value or ""


def _expanded(value: str, known: Mapping[str, str]) -> str:
    return "".join(part.resolve(known) for part in parse_variables(value))[:_MAX_VALUE]
