"""Splitting a command line, and finding the program behind its wrappers.

This is not a shell: it expands nothing. The guard's hook imports it, so it imports little.
"""

from __future__ import annotations

import re
from collections import namedtuple
from collections.abc import Iterator, Sequence
from itertools import chain

MAX_LENGTH, MAX_STEPS, MAX_DEPTH = 100_000, 200, 20
MAX_SCRIPT = 2000  # a longer line is run whole
_SUBSTITUTION = r"\$\((?:[^()]++|\([^()]*+\))*+\)"
_TOKEN = re.compile(
    r"(?P<blank>[ \t\r]+|\\\r?\n|#.*)"
    r"|(?P<redirect>\d?<<[-<]?|[\d&]?>[>&|]?|\d?<&?)"
    r"|(?P<operator>&&|\|\||\|&?|[;&\n()])"
    rf"""|(?P<word>(?:{_SUBSTITUTION}|\$\{{[^{{}}]*+\}}|`[^`]*+`|[^\s;&|()<>'"\\]|\\.|'[^']*+'"""
    r"""|"(?:\$\(cat <<'?(?P<end>\w+)'?\n(?s:.*?)\n\s*(?P=end)\s*\)"""
    rf"""|{_SUBSTITUTION}|[^"\\]|\\[\s\S])*+")+)|(?P<stray>.)"""
)
_QUOTED = r"""'([^']*)'|"((?:[^"\\]|\\[\s\S])*+)"|\\(.)"""
_GROUPS = {"(": ")", "{": "}", "if": "fi", "case": "esac"}
_GROUPS |= dict.fromkeys(("for", "while", "until"), "done")
_CONDITIONAL = ("then", "do", "else", "elif", "!")
_TO_A_FILE = (">", ">>", ">|", "1>", "1>>", "&>", "&>>")
_SETTINGS = ("export", "unset", "set", "source", ".", "cd")


class ShellNode:
    """A simple command, or a group of them."""

    def __init__(self, start: int) -> None:
        self.start = self.end = start  # in the line
        self.keyword = ""  # what opens the group, or the `then` or `!` before the command
        self.body: list[ShellNode] = []
        self.words: list[str] = []  # as written, with their quotes and globs
        self.writes: list[str] = []  # where its standard output is sent
        self.redirected: tuple[int, int] | None = None  # the words before that, and their end
        self.after = ";"  # the operator that follows it


class ParsedLine:
    """Raises ValueError for a line that is too long or too deeply nested."""

    def __init__(self, line: str) -> None:
        if len(line) > MAX_LENGTH:
            raise ValueError("The line is too long.")
        self.line = line
        self.exact = True  # nothing was passed over, so the line can be run in parts
        self._steps = 0
        self._tokens = self._scan()
        self.nodes = self._group("", 0)[0]
        self.exact &= all(node.after in (";", "&") for node in self.nodes[-1:])

    def _scan(self) -> Iterator[re.Match[str]]:
        position, previous = 0, ""
        heredocs: list[str] = []
        while token := _TOKEN.match(self.line, position):
            position = token.end()
            if token.lastgroup in ("blank", "stray"):
                self.exact &= token.lastgroup == "blank"
                continue
            if previous in ("<<", "<<-"):
                heredocs.append(re.escape(unquote(token[0])))
                self.exact = False
            previous = token[0]
            while previous == "\n" and heredocs:
                end = re.compile(rf"(?m)^[ \t]*{heredocs.pop(0)}\r?$").search(self.line, position)
                position = end.end() if end else len(self.line)
            yield token

    def _group(self, closing: str, depth: int) -> tuple[list[ShellNode], int]:
        """The commands up to a closing word, and where that word ends."""
        if depth > MAX_DEPTH:
            raise ValueError("The line is too deeply nested.")
        nodes: list[ShellNode] = []
        for token in self._tokens:
            if token[0] == closing:
                return nodes, token.end()
            if token.lastgroup == "operator" and token[0] != "(":
                self.exact &= token[0] == "\n" or closing == "esac"
                continue
            node, last = self._node(token, depth)
            if last[0] == ")" == closing:
                return [*nodes, node], last.end()
            if last[0] == ")":  # a pattern of `case`, which is no command
                self.exact &= closing == "esac"
            else:
                nodes.append(node)
        self.exact &= not closing
        return nodes, len(self.line)

    def _node(self, first: re.Match[str], depth: int) -> tuple[ShellNode, re.Match[str]]:
        """The command that starts with a token, and its last token."""
        node = ShellNode(first.start())
        self._steps += 1
        if self._steps > MAX_STEPS:
            raise ValueError("The line has too many commands.")
        for token in chain([first], self._tokens):
            if token.lastgroup == "operator" and token[0] != "(":
                node.after = {"\n": ";", ")": ";", "|&": "|"}.get(token[0], token[0])
                break
            node.end = self._add(node, token, depth)
        self.exact &= ("[[" in node.words) == ("]]" in node.words)  # else cut at its own `&&`
        return node, token

    def _add(self, node: ShellNode, token: re.Match[str], depth: int) -> int:
        text = token[0]
        if token.lastgroup == "redirect":
            return self._redirect(node, token, depth)
        if text in _GROUPS and not node.words:
            node.keyword = node.keyword or text
            node.body, end = self._group(_GROUPS[text], depth + 1)
            node.body = node.body[text == "for" :]  # `x in a b c` is no command
            return end
        if text == "(":  # of a function or an array
            self.exact = False
            return self._group(")", depth + 1)[1]
        if text in _CONDITIONAL and not node.words:
            node.keyword = text
        else:
            node.words.append(text)
        return token.end()

    def _redirect(self, node: ShellNode, token: re.Match[str], depth: int) -> int:
        node.redirected = node.redirected or (len(node.words), node.end)
        target = next(self._tokens, token)
        self.exact &= target.lastgroup == "word"
        if target[0] == "(":  # `<(…)`
            return self._group(")", depth + 1)[1]
        if token[0] in _TO_A_FILE:
            node.writes.append(target[0])
        return target.end()


def quote(word: str) -> str:
    import shlex  # the guard's hook has no time to load it at every stop

    return shlex.quote(word)


def unquote(word: str) -> str:
    if "'" in word or '"' in word or "\\" in word:
        return re.sub(_QUOTED, _unquoted, word)
    return word


def _unquoted(part: re.Match[str]) -> str:
    return re.sub(r'\\([\\"$`])', r"\1", part[2]) if part[2] else part[1] or part[3] or ""


def simple_words(line: str) -> list[str]:
    """The words of a line that leaves the shell nothing to do but split it; else none."""
    bare = re.sub(r"""'[^']*'|"[^"$`\\]*"|\\.""", "", line.strip())
    if re.search(r"""[;&|<>()$`#~*\n'"\\]""", bare):
        return []
    return [unquote(token[0]) for token in _TOKEN.finditer(line) if token.lastgroup == "word"]


def is_assignment(word: str) -> bool:
    name, equals, _ = word.partition("=")
    return bool(equals) and name.isidentifier()


def split_variables(words: Sequence[str]) -> tuple[dict[str, str], list[str]]:
    """The variables that a command sets before its program, and the words from the program on."""
    start = next((at for at, word in enumerate(words) if not is_assignment(word)), len(words))
    pairs = (word.partition("=") for word in words[:start])
    return {name: value for name, _, value in pairs}, list(words[start:])


class ScriptCommand(namedtuple("ScriptCommand", "words tail before")):
    """A part of a line that can be run alone."""

    __slots__ = ()

    words: tuple[str, ...]  # as written, with their quotes and globs
    tail: str  # the redirections, pipe or `|| fallback` that follow
    before: tuple[ScriptCommand, ...]  # the commands that set its folder and variables


def commands_of(line: str) -> list[ScriptCommand]:
    """Conditions, loops and background jobs are kept whole, as one command for `eval`."""
    try:
        parsed = ParsedLine(line)
        if parsed.exact and len(line) <= MAX_SCRIPT:
            return list(_commands(line, parsed.nodes, ()))
    except ValueError:
        pass
    return [ScriptCommand(("eval", quote(line)), "", ())]


def _commands(
    line: str, nodes: list[ShellNode], before: tuple[ScriptCommand, ...]
) -> Iterator[ScriptCommand]:
    first = None
    for last in nodes:
        first = first or last
        if last.after == "&":
            raise ValueError("A background job cannot be run alone.")
        if last.after in ("|", "||"):
            continue
        if first is last and first.keyword == "(" and not (first.redirected or first.words):
            yield from _commands(line, first.body, before)
        elif _is_setting(command := _command(line, first, last.end, before)):
            before = (*before, command._replace(before=()))
        else:
            yield command
        first = None


def _is_setting(command: ScriptCommand) -> bool:
    return command.words[0] in _SETTINGS and len(command.words) > 1


def _command(
    line: str, node: ShellNode, end: int, before: tuple[ScriptCommand, ...]
) -> ScriptCommand:
    count, tail = node.redirected or (len(node.words), node.end)
    words = node.words[:count]
    if node.keyword or not words:
        return ScriptCommand(("eval", quote(line[node.start : end])), "", before)
    export = ("export",) if all(map(is_assignment, words)) else ()
    return ScriptCommand((*export, *words), line[tail:end], before)


# What a wrapper does to the command that it runs.
LAUNCHES = "launches"  # finds it among the project's packages, or else downloads it
SETS = "sets"  # only hands it variables
MEASURES = "measures"  # its coverage
SURROUNDS = "surrounds"  # runs it in the same folder, with the same variables or more
MOVES = "moves"  # may run it in another folder or environment, or as another user
CONTAINS = "contains"  # runs it in a container, which sees none of our files and variables

_COVERAGE = "-r --reporter -x --exclude -n --include --require --lines --branches --functions"
_CONTAINER = "-e --env -w --workdir -u --user -v --volume -p --name --network -f --file"
# Each wrapper's options that take a value. With "--", its own arguments go on up to a `--`.
WRAPPERS = {
    "env": (SETS, "-u -C"),
    "cross-env": (SETS, ""),
    "exec": (SETS, ""),
    "npx": (LAUNCHES, "-p --package -w --workspace"),
    "npm exec": (LAUNCHES, "-w --workspace"),
    **dict.fromkeys(("bunx", "bun x", "pnpm exec", "yarn exec"), (LAUNCHES, "")),
    **dict.fromkeys(("nyc", "c8"), (MEASURES, _COVERAGE)),
    **dict.fromkeys(("timeout", "gtimeout"), (SURROUNDS, "-s -k")),
    **dict.fromkeys(("nohup", "stdbuf"), (SURROUNDS, "")),
    "time": (SURROUNDS, "-f -o"),
    "nice": (SURROUNDS, "-n"),
    "xvfb-run": (SURROUNDS, "-s"),
    "dotenv": (SURROUNDS, "-e"),
    "dotenvx run": (SURROUNDS, "--"),
    "env-cmd": (SURROUNDS, "-f -e"),
    "sudo": (MOVES, "-u"),
    "uvx": (MOVES, "--from --with --python -p"),
    "uv run": (
        MOVES,
        "--with --python -p --project --directory --extra --group --package --env-file",
    ),
    **dict.fromkeys(("poetry run", "pipenv run", "pdm run", "rye run", "bundle exec"), (MOVES, "")),
    **dict.fromkeys(("pnpx", "pnpm dlx", "yarn dlx", "rtk"), (MOVES, "")),
    **dict.fromkeys(("conda run", "micromamba run"), (MOVES, "-n -p --name")),
    **dict.fromkeys(("mise exec", "mise x", "op run", "doppler run", "nix develop"), (MOVES, "--")),
    "pipx run": (MOVES, "--spec"),
    "pixi run": (MOVES, "-e"),
    "coverage run": (MOVES, "--source --rcfile"),
    "sayso run": (MOVES, "--config"),
    **dict.fromkeys(("docker", "docker-compose", "podman"), (CONTAINS, _CONTAINER)),
}


def wrapper_of(words: Sequence[str]) -> tuple[str, list[str]]:
    """What the command's first wrapper does, and the words that it runs. Else "" and none."""
    name, rest = program_name(words[0]), list(words[1:])
    if (pair := " ".join([name, *rest[:1]])) in WRAPPERS:
        name, rest = pair, rest[1:]
    effect, with_value = WRAPPERS.get(name, ("", ""))
    if effect == CONTAINS:
        verb = next((at for at, word in enumerate(rest[:4]) if word in ("exec", "run")), None)
        return (
            ("", []) if verb is None else (effect, past_options(rest[verb + 1 :], with_value)[1:])
        )
    if with_value == "--":
        return (effect, rest[rest.index("--") + 1 :]) if "--" in rest else ("", [])
    return effect, past_options(rest, with_value)[name.endswith("timeout") :] if effect else []


def unwrapped(words: Sequence[str]) -> list[str]:
    """The program behind every wrapper, by its plain name, and its arguments."""
    for _ in range(MAX_DEPTH):
        if not (words := split_variables(words)[1]):
            break
        name, rest = program_name(words[0]), words[1:]
        effect, words = wrapper_of(words)
        if name == "python":
            words = past_options(rest, "-W -X")
            effect = MOVES if "-m" in rest[: len(rest) - len(words)] else ""
        if not effect:
            return [name, *rest]
    return []


def program_name(word: str) -> str:
    """`.venv/bin/python3.12` is `python`, and `vitest@3` is `vitest`."""
    name = word.replace("\\", "/").rpartition("/")[2].removesuffix(".exe").removesuffix(".cmd")
    name = name.partition("@")[0] or name
    return "python" if name.rstrip("0123456789.") in ("python", "py", "pypy") else name


def past_options(words: list[str], with_value: str = "") -> list[str]:
    at, valued = 0, with_value.split()
    while at < len(words) and words[at].startswith("-"):
        at += 2 if words[at] in valued else 1
        if words[at - 1 : at] == ["--"]:
            break
    return words[at:]
