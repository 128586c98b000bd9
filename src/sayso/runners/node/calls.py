"""What a call to a package manager or task runner asks for."""

from collections.abc import Sequence
from dataclasses import dataclass

from sayso.runners.node.packages import MANAGERS
from sayso.runners.node.steps import program
from sayso.shell import unquote

TASK_RUNNERS = {"turbo", "nx", "lerna"}
SERIES = {"run-s", "run-p", "npm-run-all", "npm-run-all2"}
_FOLDER = {"--prefix", "--cwd", "--dir", "-C"}
_FILTER = {"--workspace", "--filter", "-F", "--scope", "--projects", "workspace"}
_TARGET = {"-t", "--target", "--targets"}
_VALUED = {"--concurrency", "--workspace-concurrency", "--loglevel", "--reporter", "--jobs"}
_EVERYWHERE = {"-r", "--recursive", "recursive", "--workspaces", "-ws", "workspaces"}
_VERBS = {"run", "run-script", "run-many", "affected", "foreach"}


@dataclass(frozen=True)
class ManagerCall:
    names: tuple[str, ...]  # of scripts, or globs of them
    arguments: tuple[str, ...] = ()  # handed on, as written
    folder: str = "."
    # The workspace's packages to run in, as globs of names or folders. None: only this package.
    filters: tuple[str, ...] | None = None
    may_be_program: bool = False  # `yarn jest` runs the program where there is no such script


def read_call(words: Sequence[str]) -> ManagerCall | None:
    tool, values = program(words[0]), [unquote(word) for word in words]
    if tool in SERIES:
        return ManagerCall(tuple(value for value in values[1:] if not value.startswith("-")))
    if tool == "node" and values[1:2] == ["--run"] and len(words) > 2:
        return ManagerCall((values[2],), tuple(words[4:]))
    if tool in MANAGERS or tool in TASK_RUNNERS:
        return _manager_call(tool, words, values)
    return None


def _manager_call(tool: str, words: Sequence[str], values: list[str]) -> ManagerCall | None:
    # These read their own options after the script's name too, and hand on what follows `--`.
    greedy = tool == "npm" or tool in TASK_RUNNERS
    names: list[str] = []
    filters: list[str] = []
    folder, everywhere, explicit, at = ".", tool in TASK_RUNNERS, False, 1
    while at < len(values) and values[at] != "--" and (greedy or not names):
        option, equals, value = values[at].partition("=")
        at += 1
        option = "--workspace" if (tool, option) == ("npm", "-w") else option
        if not equals and option in _FOLDER | _FILTER | _TARGET | _VALUED:
            value, at = "".join(values[at : at + 1]), at + 1
        if option in _FOLDER:
            folder = value
        elif option in _FILTER:
            filters += value.split(",")
        elif option in _TARGET:
            names += value.split(",")
        elif option in _EVERYWHERE:
            everywhere = True
        elif option in _VERBS and not names:
            explicit = True
        elif tool == "npm" and names and not option.startswith("-"):
            at -= 1
            break
        elif not option.startswith("-"):
            names.append("test" if option in ("t", "tst") and not explicit else option)
    if not names or (not explicit and _is_built_in(tool, names[0])):
        return None
    rest = words[at + 1 :] if values[at : at + 1] == ["--"] else words[at:]
    selected = tuple(filters) or (("*",) if everywhere else None)
    return ManagerCall(tuple(names), tuple(rest), folder, selected, not greedy)


def _is_built_in(tool: str, name: str) -> bool:
    if tool == "npm":
        return name != "test"
    return name in (("test", "build", "install") if tool == "bun" else ("install",))
