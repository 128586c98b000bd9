"""A command line as a row of simple commands, and what its exit status says of each.

Where that cannot be told, the status speaks for nothing.
"""

from collections.abc import Iterator

from sayso import shell

_SHELLS = ("sh", "bash", "zsh", "dash")
_QUOTING = ("echo", "printf", "grep", "rg", "git", "find", "xargs")  # may name a shell as text


class ShellStep:
    def __init__(self, node: shell.ShellNode, group: "ShellStep | None") -> None:
        self.text = " ".join(node.words)  # as written
        self.words = [_value(word) for word in node.words]
        self.name = "".join(self.words[:1])
        self.after = node.after  # the operator that follows it
        self.certain = node.keyword in ("", "(", "{")  # not under `if`, a loop or `!`
        self.writes = [_value(word) for word in node.writes]  # where its standard output is sent
        self.piped = node.after == "|"
        self.detached = False  # `&`
        self.vouched = self.certain  # status 0 for the whole line means that this step succeeded
        if group:
            self.writes += group.writes
            self.piped |= group.piped
            self.detached = group.detached
            self.vouched &= group.vouched


def steps_of(line: str) -> list[ShellStep]:
    """The simple commands in order; none if the line is too long or too deeply nested."""
    try:
        steps = list(_flatten(shell.ParsedLine(line).nodes, None, set()))
    except ValueError:
        return []
    return steps if len(steps) <= shell.MAX_STEPS else []


def _value(word: str) -> str:
    # PowerShell's paths, such as `.venv\Scripts\pytest`, keep their backslashes.
    is_path = word.translate(dict.fromkeys(b"\\.:-_")).isalnum()
    return word if is_path else shell.unquote(word)


def _flatten(
    nodes: list[shell.ShellNode], group: ShellStep | None, inherited: set[str]
) -> Iterator[ShellStep]:
    steps, options = [ShellStep(node, group) for node in nodes], set(inherited)
    for at, (node, step) in enumerate(zip(nodes, steps, strict=True)):
        if step.name == "set":
            _set_options(step.words[1:], options)
        step.detached |= _in_background(steps[at:])
        step.vouched &= not step.detached and _failure_shows(steps, at, options)
        if body := node.body or _inline_script(step):
            yield from _flatten(body, step, options)
        elif node.words or node.writes:  # and not a lone `then`
            yield step


def _in_background(steps: list[ShellStep]) -> bool:
    """Whether `&` ends the pipeline or `&&` chain that the first step is in."""
    return next((step.after for step in steps if step.after in (";", "&")), ";") == "&"


def _failure_shows(steps: list[ShellStep], at: int, options: set[str]) -> bool:
    """Whether the step is sure to run, and its failure to be the status of its group."""
    after = steps[at].after
    if (at and steps[at - 1].after == "||") or (after == "|" and "pipefail" not in options):
        return False
    later = _later_operators(steps[at:]) - {"|", "&&"}
    return not later or ("errexit" in options and after in (";", "|") and later == {";"})


def _later_operators(steps: list[ShellStep]) -> set[str]:
    """The operators from the first step on, up to an `exit` that hands a failure on."""
    operators = set()
    for step, following in zip(steps, steps[1:], strict=False):  # noqa: RUF007
        gives_up = step.after == "||" and following.name == "exit" and following.words[1:] != ["0"]
        if gives_up or following.words in (["exit"], ["exit", "$?"]):
            break
        operators.add(step.after)
    return operators


def _inline_script(step: ShellStep) -> list[shell.ShellNode]:
    """The commands of `bash -c SCRIPT`, under any wrapper that does more than print it."""
    words = [] if step.name in _QUOTING else step.words
    at = next((at for at, w in enumerate(words) if w.rpartition("/")[2] in _SHELLS), len(words))
    for flag in range(at + 1, len(words) - 1):
        if _has_flag(words[flag], "-", "c"):
            options = " ".join(words[at + 1 : flag + 1])
            return shell.ParsedLine(f"set {options}\n{words[flag + 1]}").nodes
    return []


def _set_options(words: list[str], options: set[str]) -> None:
    change = options.add
    for word in words:
        change = {"-": options.add, "+": options.discard}.get(word[:1], change)
        if word in ("pipefail", "errexit"):
            change(word)
        elif _has_flag(word, ("-", "+"), "e"):
            change("errexit")


def _has_flag(word: str, sign: str | tuple[str, ...], letter: str) -> bool:
    return word.startswith(sign) and word[1:].isalpha() and letter in word
