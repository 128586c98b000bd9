"""A command line as a row of simple commands, and what its exit status says of each.

This is not a shell: it expands nothing, and where it cannot tell, the status speaks for nothing.
"""

from __future__ import annotations

import re

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterator

MAX_LENGTH = 100_000
MAX_STEPS = 200
MAX_DEPTH = 20
_TOKEN = re.compile(
    r"(?P<blank>[ \t\r]+|\\\r?\n|#.*)"
    r"|(?P<redirect>\d?<<[-<]?|[\d&]?>[>&|]?|\d?<&?)"
    r"|(?P<operator>&&|\|\||\|&?|[;&\n()])"
    r"""|(?P<word>(?:\$\((?:[^()]++|\([^()]*+\))*+\)|[^\s;&|()<>'"\\]|\\.|'[^']*+'"""
    r"""|"(?:\$\(cat <<'?(?P<end>\w+)'?\n(?s:.*?)\n\s*(?P=end)\s*\)|[^"\\]|\\[\s\S])*+")+)"""
)
_QUOTED = r"""'([^']*)'|"((?:[^"\\]|\\[\s\S])*+)"|\\([^\w.])"""
_OPENING = frozenset(("(", "{", "if", "for", "while", "until", "case"))
_CLOSING = frozenset((")", "}", "fi", "done", "esac"))
_SHELLS = ("sh", "bash", "zsh", "dash")


class ShellStep:
    """A simple command, or a group of them."""

    __slots__ = ("after", "body", "certain", "detached", "piped", "vouched", "words", "writes")

    def __init__(self) -> None:
        self.words: list[str] = []
        self.writes: list[str] = []  # where its standard output is sent
        self.after = ";"  # the operator that follows it
        self.body: list[ShellStep] = []
        self.certain = True  # not under `if`, a loop or `!`
        self.vouched = False  # status 0 for the whole line means that this step succeeded
        self.piped = False
        self.detached = False  # `&`


def steps_of(line: str) -> list[ShellStep]:
    """The simple commands in order; none if the line is too long or too deeply nested."""
    if len(line) > MAX_LENGTH:
        return []
    whole = ShellStep()
    whole.vouched = True
    try:
        whole.body = _group(_tokens(line), 0)
    except RecursionError:
        return []
    steps = list(_flatten(whole, set()))
    return steps if len(steps) <= MAX_STEPS else []


def _tokens(line: str) -> Iterator[tuple[str, str]]:
    position, previous = 0, ""
    heredocs: list[str] = []
    while match := _TOKEN.search(line, position):
        kind, text, position = match.lastgroup or "", match[0], match.end()
        if kind == "blank":
            continue
        if previous in ("<<", "<<-"):
            heredocs.append(_unquoted(text).lstrip("\\"))
        previous = text
        while text == "\n" and heredocs:
            end = re.compile(rf"(?m)^[ \t]*{re.escape(heredocs.pop(0))}\r?$").search(line, position)
            position = end.end() if end else len(line)
        yield kind, text


def _unquoted(word: str) -> str:
    if "'" in word or '"' in word or "\\" in word:
        return re.sub(_QUOTED, lambda m: m[1] or m[3] or (m[2] or "").replace('\\"', '"'), word)
    return word


def _group(tokens: Iterator[tuple[str, str]], depth: int) -> list[ShellStep]:
    if depth > MAX_DEPTH:
        raise RecursionError
    steps, step = [], ShellStep()
    for kind, text in tokens:
        if text in _CLOSING and (text == ")" or not step.words) and depth:
            break
        if text in _OPENING and not step.words:
            step.body, step.certain = _group(tokens, depth + 1), text in "({"
            if text in ("for", "case") and step.body:
                step.body[0].words = [":"]  # `x in a b c` is no command
        elif text in ("then", "do", "else", "elif", "!") and not step.words:
            step.certain = False
        elif text == "(":  # a function, an array, or `<(…)`
            _group(tokens, depth + 1)
        elif kind == "redirect":
            target = _unquoted(next(tokens, ("", ""))[1])
            if text in (">", ">>", ">|", "1>", "1>>", "&>", "&>>"):
                step.writes.append(target)
        elif kind == "word":
            step.words.append(_unquoted(text))
        elif step.words or step.body or step.writes:
            step.after = {"\n": ";", ")": ";", "|&": "|"}.get(text, text)
            steps.append(step)
            step = ShellStep()
    if step.words or step.body or step.writes:
        steps.append(step)
    for step in steps:
        if script := _inline_script(step.words):
            step.body = _group(_tokens(script), depth + 1)
    return steps


def _inline_script(words: list[str]) -> str:
    """The script of `bash -c SCRIPT`, under any wrapper that does more than print it."""
    if not words or words[0] in ("echo", "printf", "grep", "rg", "git", "find", "xargs"):
        return ""
    at = next((at for at, word in enumerate(words) if word.rpartition("/")[2] in _SHELLS), None)
    for flag in range(len(words) if at is None else at + 1, len(words) - 1):
        if words[flag].startswith("-") and words[flag][1:].isalpha() and "c" in words[flag]:
            return f"set {' '.join(words[at:flag][1:])} {words[flag]}\n{words[flag + 1]}"
    return ""


def _flatten(group: ShellStep, inherited: set[str]) -> Iterator[ShellStep]:
    steps, options = group.body, set(inherited)
    # For each step, the operators after its own pipeline. Worked out once, from the end.
    later: list[frozenset[str]] = [frozenset()] * len(steps)
    for at in range(len(steps) - 2, -1, -1):
        after, following = steps[at].after, steps[at + 1].words
        if following[:1] == ["exit"] and following[1:] != ["0"] and after == "||":
            continue
        if following not in (["exit"], ["exit", "$?"]):
            later[at] = later[at + 1] | {after} - {"|"}
    for at, step in enumerate(steps):
        if step.words[:1] == ["set"]:
            _set_options(step.words[1:], options)
        piped = step.after == "|"
        fatal = "errexit" in options and step.after in (";", "|") and later[at] <= {";", "&&"}
        step.detached = group.detached or _ending(steps, at) == "&"
        step.piped = group.piped or piped
        step.writes += group.writes
        step.vouched = (
            group.vouched
            and step.certain
            and not step.detached
            and (not piped or "pipefail" in options)
            and (later[at] <= {"&&"} or fatal)
            and (at == 0 or steps[at - 1].after != "||")
        )
        if step.body:
            yield from _flatten(step, options)
        else:
            yield step


def _ending(steps: list[ShellStep], at: int) -> str:
    """The operator that ends the pipeline or `&&` chain that a step is in."""
    ends = (step.after for step in steps[at : at + MAX_DEPTH] if step.after in (";", "&"))
    return next(ends, ";")


def _set_options(words: list[str], options: set[str]) -> None:
    change = options.add
    for word in words:
        if word.startswith(("-", "+")):
            change = options.add if word[0] == "-" else options.discard
            if "e" in word and word[1:].isalpha():
                change("errexit")
        elif word in ("pipefail", "errexit"):
            change(word)
