"""The files of a checkout that hold its secrets. Tests can read them, and so print their values."""

from __future__ import annotations

import os
import re
from functools import cache, partial
from itertools import islice

from sayso.git.invocation import QUIET, ask, command, without_git_variables
from sayso.mask import before_masking, remember, remember_variables
from sayso.mask.settings import is_secret_file, is_worth_reading, may_hold_secrets, secrets_of_file
from sayso.paths import BUILT, VENDORED, is_cache

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterator

    from sayso.git.invocation import StrPath

# Settings are small. These keep a folder of data from slowing every run.
_MAX_FILES, MAX_BYTES, _MAX_CHARACTERS, _SMALL = 500, 128 * 1024, 256 * 1024, 4096
_MAX_LISTED = 1000  # of one ignored folder
_DOTENV = r"(?i)(^|/)(\.env[^/]*|[^/]*\.env)$"
# These hold nothing of the user's own.
_NOT_SEARCHED = VENDORED | BUILT | {"htmlcov", "coverage", ".git", ".terraform"}


def mask_secrets_of(*checkouts: StrPath) -> None:
    """From now on, `mask` hides the values in these files. It reads them when it is next called."""
    for root in (os.fspath(each) for each in checkouts):
        before_masking(root, partial(_remember_all, root))


def _remember_all(root: str) -> None:
    def likeliest_first(path: str) -> tuple[bool, int, str]:
        return not re.search(_DOTENV, path), path.count("/") - is_secret_file(path), path

    is_committed, room = cache(partial(_is_committed, root)), _MAX_CHARACTERS
    remember_variables(os.environ, is_committed)
    for path in sorted(set(_paths(root)), key=likeliest_first)[:_MAX_FILES]:
        text = _text(root, path)
        # Once data has used up the room, what is as small as settings are is still read.
        if len(text) <= max(room, _SMALL) and is_worth_reading(path, text):
            room -= len(text)
            for value in secrets_of_file(path, text):
                remember(value, is_committed)


def _paths(root: str) -> Iterator[str]:
    """Ignored files, dotenv files, and those whose local edits git is told to skip."""
    if not os.path.lexists(os.path.join(root, ".git")):
        return
    answers = ask(
        without_git_variables(os.environ) | {"GIT_WORK_TREE": root},
        ("ls-files", "-zoi", "--exclude-standard", "--directory"),
        ("ls-files", "-zcov", "--exclude-standard"),
    )
    ignored, tagged = (answer.split("\0")[:-1] for answer in answers or ("", ""))
    found = [row[2:] for row in tagged if row[0] in "Ssh" or re.search(_DOTENV, row[2:])]
    for path in ignored:
        found += islice(_below(root, path), _MAX_LISTED) if path.endswith("/") else [path]
    yield from filter(may_hold_secrets, found)
    for folder in re.findall(r"(?m)^\s*path\s*=\s*(\w.*?)\s*$", _text(root, ".gitmodules")):
        inner = os.path.join(root, folder)
        if os.path.realpath(inner).startswith(os.path.realpath(root) + os.sep):
            yield from (f"{folder}/{path}" for path in _paths(inner))


def _below(root: str, top: str) -> Iterator[str]:
    """What an ignored folder holds, the shallowest first."""
    folders = [top.rstrip("/")]
    for folder in folders:
        if _is_installed_or_generated(os.path.basename(folder)):
            continue
        try:
            with os.scandir(os.path.join(root, folder)) as listing:
                entries = list(islice(listing, _MAX_LISTED))
        except OSError:
            continue
        if {entry.name for entry in entries}.isdisjoint(("pyvenv.cfg", "conda-meta")):
            folders += [f"{folder}/{e.name}" for e in entries if e.is_dir(follow_symlinks=False)]
            yield from (f"{folder}/{entry.name}" for entry in entries)


def _is_installed_or_generated(name: str) -> bool:
    return name in _NOT_SEARCHED or is_cache(name) or name.startswith(("venv", ".venv"))


def _text(root: str, path: str) -> str:
    place = os.path.join(root, path)
    if not os.path.isfile(place):  # a password manager's ".env" can be a pipe
        return ""
    try:
        with open(place, "rb") as file:
            content = file.read(MAX_BYTES)
    except OSError:
        return ""  # no test can read it either
    text = content.decode(encoding_of(content), errors="replace").removeprefix("\ufeff")
    return "" if "\0" in text else text


def _is_committed(root: str, word: str) -> bool:
    """A password such as the project's own name is a word that its code and reviewers need."""
    import subprocess

    done = subprocess.run(
        command(["-C", root, "grep", "-qwIF", "--no-textconv", "-f", "-", "HEAD"]),
        env=without_git_variables(os.environ) | QUIET,
        input=word.encode(),
        capture_output=True,
        check=False,
    )
    return done.returncode == 0


def encoding_of(content: bytes) -> str:
    """PowerShell and Visual Studio save settings as UTF-16."""
    return {b"\xff\xfe": "utf-16-le", b"\xfe\xff": "utf-16-be"}.get(content[:2], "utf-8")
