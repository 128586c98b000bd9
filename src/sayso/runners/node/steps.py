"""One program that a script runs, and what kind of program it is."""

import posixpath
import re
from collections.abc import Sequence
from dataclasses import dataclass, replace

from sayso.runners.node.packages import join
from sayso.shell import ScriptCommand, unquote

# Jest under another name, as in `react-scripts test`.
_FRONTS = {"react-scripts", "craco", "react-app-rewired", "rescripts"}
_RUNNERS = {"jest": "jest", "vitest": "vitest", "mocha": "mocha", "_mocha": "mocha"}
_TEST_VERBS = {"bun": "bun", **dict.fromkeys(_FRONTS, "jest")}
_NODES = {"node", "tsx"}
OTHER_RUNNERS = {
    *("ava", "tap", "tape", "uvu", "jasmine", "qunit", "lab", "borp", "karma", "ts-mocha"),
    *("bats", "cucumber-js", "nightwatch", "testcafe", "wdio", "web-test-runner", "wtr"),
    *("start-server-and-test", "start-test", "server-test", "test-storybook", "pytest"),
}
# These run tests only when they are given one of these words first.
_OTHER_VERBS = {
    "cypress": ("run",),
    "ng": ("test", "e2e"),
    **dict.fromkeys(("playwright", "deno", "go", "cargo", "hardhat"), ("test",)),
}
PROGRAMS = {*_FRONTS, *_RUNNERS, *_NODES, *OTHER_RUNNERS, *_OTHER_VERBS}
# After the tests, these tidy up or send their results somewhere.
_CHORES = {
    *("echo", "printf", "true", "exit", "sleep", "kill", "open", "cat", "cp", "mv", "mkdir", "rm"),
    *("rimraf", "del", "shx", "docker", "docker-compose", "codecov", "coveralls", "curl"),
}
_INTERPRETERS = {*_NODES, "ts-node", "sh", "bash"}
_TEST_SCRIPT = re.compile(r"(^|[/._-])(tests?|specs?|e2e|smoke)([/_-].*)?\.(sh|bash|[cm]?[jt]s)$")
_NOT_A_TEST = re.compile(r"set-?up|tear-?down|clean|report|coverage|upload|seed|prepare")
_ADDED = '"${SAYSO_ADDED_NODE_OPTIONS:+ $SAYSO_ADDED_NODE_OPTIONS}"'
_EXPORT = re.compile(r"""(export )?NODE_OPTIONS=('[^']*'|"[^"]*"|\S*)""")
_LINTERS = {
    *("eslint", "xo", "standard", "semistandard", "ts-standard", "prettier", "biome", "oxlint"),
    *("jshint", "tslint", "stylelint", "markdownlint", "cspell", "knip", "publint", "attw"),
    *("tsd", "tstyche", "flow", "dprint", "oxfmt", "size-limit", "svelte-check", "remark"),
}
_LINT_SCRIPT = re.compile(
    r"(^|[:_-])(\w*lint|format|fmt|prettier|style|type-?check|check-?types|spell\w*)($|[:_-])"
    r"|^(test|check):(types?|typescript|size)$"
)


@dataclass(frozen=True)
class ScriptStep:
    folder: str  # where it runs, from the repository's root
    words: tuple[str, ...] = ()  # the program and its arguments, as written
    tail: str = ""
    prelude: tuple[str, ...] = ()  # earlier commands that set its variables
    wrappers: tuple[tuple[str, ...], ...] = ()  # such as `c8 --100` and `dotenv --`
    scripts: tuple[tuple[str, str], ...] = ()  # each package's root and script that led here
    fanned_out: bool = False  # reached through a command that runs a script in many packages

    def running(self, command: ScriptCommand) -> "ScriptStep":
        """A command of the line that this step starts, in its own folder and with its variables."""
        folder, prelude = self.folder, self.prelude
        for setting in command.before:
            if setting.words[0] == "cd":
                folder = join(folder, unquote(setting.words[-1]))
            else:
                prelude += (" ".join(setting.words),)
        return replace(self, folder=folder, words=command.words, tail=command.tail, prelude=prelude)

    @property
    def values(self) -> list[str]:
        return [unquote(word) for word in self.words]

    @property
    def program(self) -> str:
        return program(self.words[0])

    @property
    def runner(self) -> tuple[str, int] | None:
        """The runner that this starts, and how many words come before the runner's arguments."""
        arguments = self.values[1:]
        if self.program in _RUNNERS:
            return None if arguments[:1] == ["bench"] else (_RUNNERS[self.program], 1)
        if arguments[:1] == ["test"] and self.program in _TEST_VERBS:
            return _TEST_VERBS[self.program], 2
        for at, value in enumerate(arguments if self.program in _NODES else (), start=2):
            if value == "--test":
                return "node:test", 1
            if "node_modules/" in value and program(value) in _RUNNERS:
                return _RUNNERS[program(value)], at
        return None

    @property
    def is_other_runner(self) -> bool:
        verbs = _OTHER_VERBS.get(self.program, ())
        return self.program in OTHER_RUNNERS or any(word in verbs for word in self.values[1:2])

    @property
    def is_chore(self) -> bool:
        return self.program in _CHORES or any(_NOT_A_TEST.search(s) for _, s in self.scripts[1:])

    @property
    def checks_coverage(self) -> bool:
        """Whether it judges what a runner before it measured."""
        return not self.runner and any(word.endswith("check-coverage") for word in self.values)

    @property
    def follows_its_script(self) -> bool:
        """Whether it is part of a script such as `posttest`."""
        return any(name.startswith("post") for _, name in self.scripts)

    @property
    def is_test_script(self) -> bool:
        """Whether it runs a file that is named as tests are, as in `node test/smoke.js`."""
        words = self.values[1:] if self.program in _INTERPRETERS else self.values[:1]
        file = next((word for word in words if not word.startswith("-")), "")
        return bool(_TEST_SCRIPT.search(file)) and not _NOT_A_TEST.search(file)

    @property
    def is_lint(self) -> bool:
        """Whether it only inspects the code, so that no test depends on it."""
        if self.runner or self.is_other_runner:
            return False
        return (
            self.program in _LINTERS
            or "--noEmit" in self.values
            or any(_LINT_SCRIPT.search(name) for _, name in self.scripts)
        )

    def keeping_watch(self) -> "ScriptStep":
        """Where it sets NODE_OPTIONS itself, with those at the end by which lines are watched."""

        def kept(words: Sequence[str]) -> tuple[str, ...]:
            return tuple(w + _ADDED * unquote(w).startswith("NODE_OPTIONS=") for w in words)

        prelude = tuple(line + _ADDED * bool(_EXPORT.fullmatch(line)) for line in self.prelude)
        return replace(self, prelude=prelude, wrappers=tuple(map(kept, self.wrappers)))

    def line(self) -> str:
        """The step as a line of shell, for its own folder."""
        words = [word for wrapper in (*self.wrappers, self.words) for word in wrapper]
        return " && ".join([*self.prelude, " ".join(words) + self.tail])


def program(word: str) -> str:
    """`./node_modules/jest/bin/jest.js` and `jest@29` are `jest`."""
    return re.sub(r"(\.[cm]?js|@.*)$", "", posixpath.basename(unquote(word)))
