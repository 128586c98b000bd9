"""Whether git would commit a file, and keeping one out of git without editing a tracked file."""

import enum
import os
import subprocess
from pathlib import Path

from sayso.files import rewrite
from sayso.git.invocation import command, without_git_variables

_COMMENT = b"# Added by sayso init"


class GitStanding(enum.Enum):
    TRACKED = enum.auto()
    WANTED = enum.auto()  # by a rule that starts with "!"
    UNTRACKED = enum.auto()
    IGNORED = enum.auto()  # also outside any repository


def standing(path: Path) -> GitStanding:
    """In whichever repository holds the file that `path` leads to. It need not exist."""
    real = Path(os.path.realpath(path))
    folder = next(parent for parent in real.parents if os.path.isdir(parent))
    name, env = str(real.relative_to(folder)), without_git_variables(os.environ)

    def ask(*words: str, stdin: bytes = b"") -> "subprocess.CompletedProcess[bytes]":
        full = command(["-C", str(folder), *words])
        return subprocess.run(full, input=stdin, env=env, capture_output=True, check=False)

    try:
        listed = ask("--literal-pathspecs", "ls-files", "--", name)
    except FileNotFoundError:  # no git
        return GitStanding.IGNORED
    if listed.returncode or listed.stdout:
        return GitStanding.TRACKED if listed.stdout else GitStanding.IGNORED
    found = ask("check-ignore", "-vz", "--stdin", stdin=os.fsencode(name)).stdout
    if not (rule := found.split(b"\0")[2:3]):
        return GitStanding.UNTRACKED
    return GitStanding.WANTED if rule[0].startswith(b"!") else GitStanding.IGNORED


def exclude(common_dir: Path, name: str) -> None:
    """`name` leads from a checkout's root, and holds no wildcard."""
    path = common_dir / "info/exclude"
    old = path.read_bytes() if path.exists() else b""
    if _lines(name) not in old:
        rewrite(path, old + _lines(name))


def stop_excluding(common_dir: Path, name: str) -> None:
    path = common_dir / "info/exclude"
    if path.is_file() and _lines(name) in (old := path.read_bytes()):
        before, _, after = old.partition(_lines(name))
        rewrite(path, before + b"\n" * bool(after and not before.endswith(b"\n")) + after)


def _lines(name: str) -> bytes:
    return b"\n%s\n/%s\n" % (_COMMENT, os.fsencode(name))
