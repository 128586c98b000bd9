"""How git is started. Most of the guard's stops have no time to load `subprocess` or `pathlib`."""

from __future__ import annotations

import os

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable, Mapping, Sequence

    StrPath = str | os.PathLike[str]

# Left by tools, and never the author's work, even where `.gitignore` forgets them.
LITTER = ("__pycache__/", "*.pyc", "*.egg-info/", "node_modules", ".coverage", ".DS_Store")
NOT_IGNORED = ("--exclude-standard", *(f"--exclude={pattern}" for pattern in LITTER))
QUIET = {"GIT_OPTIONAL_LOCKS": "0", "GIT_TERMINAL_PROMPT": "0", "LC_ALL": "C"}
# What git sets for its hooks, which would point a child's git at the user's repository.
_PER_REPOSITORY = frozenset(
    f"GIT_{name}"
    for name in (
        "ALTERNATE_OBJECT_DIRECTORIES",
        "COMMON_DIR",
        "CONFIG",
        "CONFIG_PARAMETERS",
        "DIFF_OPTS",
        "DIR",
        "EXTERNAL_DIFF",
        "GRAFT_FILE",
        "IMPLICIT_WORK_TREE",
        "INDEX_FILE",
        "NAMESPACE",
        "OBJECT_DIRECTORY",
        "PREFIX",
        "QUARANTINE_PATH",
        "SHALLOW_FILE",
        "WORK_TREE",
    )
)
# Settings that would run the user's programs, write beside their index or change an answer.
_SETTINGS = (
    f"core.hooksPath={os.devnull}",
    "core.fsmonitor=false",
    "core.ignoreStat=false",
    "core.splitIndex=false",
    "core.untrackedCache=false",
    "core.safecrlf=false",
    "core.quotePath=false",
    "index.sparse=false",
    "color.ui=false",
    "gc.auto=0",
    "maintenance.auto=false",
    "submodule.recurse=false",
    "log.showSignature=false",
)


def without_git_variables(env: Mapping[str, str]) -> dict[str, str]:
    return {name: value for name, value in env.items() if name not in _PER_REPOSITORY}


def command(args: Sequence[str]) -> list[str]:
    settings = [word for setting in _SETTINGS for word in ("-c", setting)]
    return ["git", "--no-replace-objects", *settings, *args]


def environment(root: StrPath, git_dir: StrPath, record: StrPath) -> dict[str, str]:
    """Git reads the user's objects and sayso's, and writes only to sayso's."""
    theirs = os.path.join(os.path.dirname(record), "objects")
    quoted = theirs.replace("\\", "\\\\").replace('"', '\\"')
    return {
        **without_git_variables(os.environ),
        "GIT_DIR": os.fspath(git_dir),
        "GIT_WORK_TREE": os.fspath(root),
        "GIT_OBJECT_DIRECTORY": os.path.join(record, "objects"),
        "GIT_ALTERNATE_OBJECT_DIRECTORIES": f'"{quoted}"',
    }


def ask(env: Mapping[str, str], *questions: Sequence[str]) -> list[str] | None:
    """The answers of commands run side by side; None if one failed."""
    return start(env, *questions)()


def start(env: Mapping[str, str], *questions: Sequence[str]) -> Callable[[], list[str] | None]:
    """The same, but the caller asks for the answers when it needs them."""
    children = []
    for args in questions if hasattr(os, "posix_spawnp") else ():
        ours, theirs = os.pipe()
        streams = [
            (os.POSIX_SPAWN_DUP2, theirs, 1),
            (os.POSIX_SPAWN_OPEN, 2, os.devnull, os.O_WRONLY, 0),
        ]
        words = command(["-C", env["GIT_WORK_TREE"], *args])
        try:
            child = os.posix_spawnp("git", words, {**env, **QUIET}, file_actions=streams)
        except OSError:
            os.close(ours)
            break
        finally:
            os.close(theirs)
        children.append((child, ours))
    return lambda: _answers(children, len(questions))


def _answers(children: list[tuple[int, int]], asked: int) -> list[str] | None:
    answers = []
    for child, ours in children:
        with open(ours, "rb") as output:
            answer = os.fsdecode(output.read())
        if os.waitpid(child, 0)[1] == 0:
            answers.append(answer)
    return answers if len(answers) == asked else None
