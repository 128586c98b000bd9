"""What a call to a package manager or task runner asks for."""

from collections.abc import Sequence
from dataclasses import dataclass, field

from sayso.runners.node.packages import MANAGERS
from sayso.runners.node.steps import program
from sayso.shell import unquote

TASK_RUNNERS = {"turbo", "nx", "lerna"}
SERIES = {"run-s", "run-p", "npm-run-all", "npm-run-all2"}
# These read their own options after the script's name too, and hand on what follows `--`.
_GREEDY = {"npm", *TASK_RUNNERS}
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
        return _CallReader(tool, values[1:], everywhere=tool in TASK_RUNNERS).read(words)
    return None


@dataclass
class _CallReader:
    """Reads the words of one call, up to those that it hands on."""

    tool: str
    pending: list[str]
    names: list[str] = field(default_factory=list)
    filters: list[str] = field(default_factory=list)
    folder: str = "."
    everywhere: bool = False
    explicit: bool = False  # it says "run"

    def read(self, words: Sequence[str]) -> ManagerCall | None:
        while self.pending and not self._is_handed_on(self.pending[0]):
            self._take(self.pending.pop(0))
        if not self.names or (not self.explicit and _is_built_in(self.tool, self.names[0])):
            return None
        rest = words[len(words) - len(self.pending) + (self.pending[:1] == ["--"]) :]
        selected = tuple(self.filters) or (("*",) if self.everywhere else None)
        may_be_program = self.tool not in _GREEDY
        return ManagerCall(tuple(self.names), tuple(rest), self.folder, selected, may_be_program)

    def _is_handed_on(self, word: str) -> bool:
        if word == "--" or not self.names:
            return word == "--"
        return self.tool not in _GREEDY or (self.tool == "npm" and not word.startswith("-"))

    def _take(self, word: str) -> None:
        option, equals, value = word.partition("=")
        option = "--workspace" if (self.tool, option) == ("npm", "-w") else option
        if option not in _FOLDER | _FILTER | _TARGET | _VALUED:
            self._take_switch(option)
            return
        value = self.pending.pop(0) if self.pending and not equals else value
        if option in _FOLDER:
            self.folder = value
        elif option in _FILTER:
            self.filters += value.split(",")
        elif option in _TARGET:
            self.names += value.split(",")

    def _take_switch(self, word: str) -> None:
        if word in _EVERYWHERE:
            self.everywhere = True
        elif word in _VERBS and not self.names:
            self.explicit = True
        elif not word.startswith("-"):
            self.names.append("test" if word in ("t", "tst") and not self.explicit else word)


def _is_built_in(tool: str, name: str) -> bool:
    if tool == "npm":
        return name != "test"
    return name in (("test", "build", "install") if tool == "bun" else ("install",))
