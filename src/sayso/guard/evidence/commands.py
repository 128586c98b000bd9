"""Whether two commands are the same one, and whether the checks can stand in for one."""

from collections.abc import Iterable, Sequence

from sayso.guard.claims.model import ClaimKind
from sayso.guard.evidence.steps import steps_of
from sayso.programs import tools
from sayso.programs.classify import purposes_of
from sayso.shell import program_name, split_variables, unwrapped

Words = tuple[str, ...]

# These change what is printed, and not whether the command passes.
_COSMETIC = ("-q", "-v", "-vv", "-x", "-s", "--", "--quiet", "--silent", "--verbose", "--tb")


def plain_words(words: Sequence[str]) -> Words:
    """Without wrappers and other spellings: `uv run python3 ./a.py` is `a.py`."""
    found = [word.removeprefix("./") for word in unwrapped(words)]
    if len(found) > 1 and found[0] in tools.INTERPRETERS and found[1][:1] != "-":
        found = [program_name(found[1]), *found[2:]]
    elif found[1:2] == ["run"] and found[0] in tools.TASK_RUNNERS:
        del found[1]
    found += [f"-{name}={value}" for name, value in split_variables(words)[0].items()]
    return tuple(word for word in found if word.partition("=")[0] not in _COSMETIC)


def commands_in(line: str) -> list[list[str]]:
    """The words of each step that runs a program."""
    return [step.words for step in steps_of(line) if purposes_of(step.words)]


def arguments(words: Iterable[str]) -> Words:
    """The program and what it works on, without options."""
    return tuple(word for word in words if word[:1] != "-")


def is_ordinary(words: list[str]) -> bool:
    """Whether it is a plain run of tests, lint or a build, and not a script that may do more."""
    found = purposes_of(words)
    own_suite = any(each.selection and each.tool in ("test", tools.FILE) for each in found)
    known = all(each.kind is not ClaimKind.VERIFIED and each.tool != tools.ANY for each in found)
    return bool(found) and known and not own_suite


def runs_the_project(words: list[str]) -> bool:
    """A script or a task, and not a tool that looks at something, nor code typed on the spot."""
    name, *rest = unwrapped(words) or [""]
    first = "".join(rest[:1])
    if name in tools.INTERPRETERS:
        return "." in first[1:] and not first.startswith(("-", *tools.SCRATCH))
    if name in tools.PACKAGE_MANAGERS:
        return first in ("run", "start", "dev") or is_ordinary(words)
    is_task = name in tools.TASK_RUNNERS or (name in tools.COMPILING and first == "run")
    return is_task or words[0].startswith("./") or is_ordinary(words)
