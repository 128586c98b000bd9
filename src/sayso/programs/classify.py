"""What a simple command is for: tests (all, or some), lint, a build, shipping, or the unknown."""

from collections import namedtuple

from sayso.programs import ClaimKind, tools
from sayso.shell import past_options, program_name, unwrapped


class CommandPurpose(namedtuple("CommandPurpose", "kind tool selection", defaults=((),))):
    __slots__ = ()

    kind: ClaimKind  # VERIFIED: some other program, which may have checked anything
    tool: str  # a program; for a project's script, its job or ANY; for shipping, the action
    selection: tuple[str, ...]  # tests: the arguments that narrow the run


def purposes_of(words: list[str]) -> list[CommandPurpose]:
    words = unwrapped(words)
    if not words or not tools.NO_RUN.isdisjoint(words):
        return []
    name, *rest = words
    if action := _shipping(name, rest):
        return [CommandPurpose(ClaimKind.SHIPPED, action)]
    if name in tools.PASSIVE or rest[:1] in (["version"], ["help"], ["linters"]):
        return []
    rest = rest["".join(rest[:1]).startswith("+") :]  # a toolchain, as in `+nightly`
    return _known(name, rest) or _script(name, rest) or [CommandPurpose(ClaimKind.VERIFIED, name)]


def _shipping(name: str, rest: list[str]) -> str | None:
    rest = past_options(rest, "-C -c") if name == "git" else rest
    calls = {" ".join([name, *rest[:length]]) for length in (0, 1, 2)}
    return next((action for action, known in tools.SHIPPING.items() if calls & known), None)


def _known(name: str, rest: list[str]) -> list[CommandPurpose]:
    pair = " ".join([name, *rest[:1]])
    call, arguments = (pair, rest[1:]) if pair in tools.PROGRAMS else (name, rest)
    option, work = tools.WITH_OPTION.get(call, (None, {}))
    if option in arguments:
        arguments = [word for word in arguments if word != option]
    else:
        work = tools.PROGRAMS.get(call) or _by_verb(name, "".join(rest[:1]))
    selection = _selection(name, arguments)
    if name == "sayso":  # its arguments choose the change, but another config may choose the tests
        selection = tuple(word for word in arguments if word.startswith("--config"))
    return [_purpose(kind, tool, selection) for kind, tool in work.items()]


def _by_verb(name: str, verb: str) -> dict[ClaimKind, str]:
    if name in tools.TASK_RUNNERS:
        return {}
    deploys = {ClaimKind.SHIPPED: "deployed"}
    return {"build": {ClaimKind.BUILD: name}, "deploy": deploys, "publish": deploys}.get(verb, {})


def _purpose(kind: ClaimKind, tool: str, selection: tuple[str, ...]) -> CommandPurpose:
    return CommandPurpose(kind, tool, selection if kind is ClaimKind.TESTS else ())


def _script(name: str, rest: list[str]) -> list[CommandPurpose]:
    """A project's own script or task, known only by its name."""
    if name in tools.INTERPRETERS:
        if rest[:1] in (["-c"], ["-e"], ["-"], ["-n"]):
            return []
        file, *rest = past_options(rest) or [""]
        return _known(program_name(file), rest) or _file(program_name(file), rest)
    if name in tools.PHASED:
        return _phases(name, rest)
    return _task(name, rest) if name in tools.TASK_RUNNERS else _file(name, rest)


def _task(name: str, rest: list[str]) -> list[CommandPurpose]:
    tasks = past_options(rest, tools.TASK_OPTIONS)
    if "".join(tasks[:1]) in tools.RUN_VERBS:
        tasks = past_options(tasks[1:], tools.TASK_OPTIONS)
    options = rest[: len(rest) - len(tasks)]
    if not tasks:
        return [CommandPurpose(ClaimKind.BUILD, "build")] if name.endswith("make") else []
    if name in tools.MANY_TARGETS:
        return _targets(tasks, options)
    flags = [w.replace("--workspace", "--filter") for w in options if w not in tools.RUN_VERBS]
    if name in tools.PACKAGE_MANAGERS:  # it has commands of its own, and runs programs too
        if tasks[0] in ("ci", "install", "add") and "run" not in options:
            return []
        return _known(tasks[0], tasks[1:]) or _named(tasks[0], flags + tasks[1:])
    return _named(tasks[0], flags + tasks[1:])


def _targets(tasks: list[str], options: list[str]) -> list[CommandPurpose]:
    targets = [word for word in tasks if word[:1] != "-" and "=" not in word]
    settings = [word for word in tasks if "=" in word]
    return [each for target in targets for each in _named(target, options + settings)]


def _file(name: str, rest: list[str]) -> list[CommandPurpose]:
    found = _named(name.rpartition(".")[0], rest)
    if found and found[0].tool == tools.ANY:  # only its output tells what `validate.py` checks
        return [CommandPurpose(ClaimKind.VERIFIED, name), found[0]]
    return [p._replace(tool=tools.FILE) if p.kind is ClaimKind.TESTS else p for p in found]


def _named(script: str, rest: list[str]) -> list[CommandPurpose]:
    words = script.translate(str.maketrans(":-_./", "     ")).lower().split()
    for word in words:
        for names, kind, tool in tools.SCRIPT_WORDS:
            if word in names:
                own = () if tools.NO_NARROWER.issuperset(words) else (script,)
                return [_purpose(kind, tool, own + _selection("", rest))]
    if words not in ([], ["run"]) and tools.EVERYTHING.issuperset(set(words) - {"all", "run"}):
        kinds = (ClaimKind.TESTS, ClaimKind.LINT, ClaimKind.BUILD)
        return [CommandPurpose(kind, tools.ANY) for kind in kinds]
    return []


def _phases(name: str, rest: list[str]) -> list[CommandPurpose]:
    phases = {word.rpartition(":")[2] for word in rest}
    found = []
    if phases & tools.TESTING_PHASES and not any(w.startswith(tools.SKIPS_TESTS) for w in rest):
        found.append(CommandPurpose(ClaimKind.TESTS, name, _phase_selection(rest)))
    if phases & tools.BUILDING_PHASES:
        found.append(CommandPurpose(ClaimKind.BUILD, tools.PHASED[name]))
    return found


def _phase_selection(words: list[str]) -> tuple[str, ...]:
    options = [w for at, w in enumerate(words) if w[:1] == "-" or words[at - 1] in tools.NARROWING]
    return (*(word for word in words if word.endswith(":test")), *_selection("", options))


def _selection(runner: str, words: list[str]) -> tuple[str, ...]:
    narrowing = tools.NARROWING.union(tools.OWN_NARROWING.get(runner, ()))
    with_value = tools.WITH_VALUE.difference(tools.OWN_FLAGS.get(runner, ()))
    chosen, rest = [], iter(words)
    for word in rest:
        option, equals, value = word.partition("=")
        if option in narrowing:
            chosen.append(value if equals else next(rest, option))
        elif word in with_value:
            next(rest, None)
        elif _is_target(word):
            chosen.append(word)
    if runner in tools.ONE_PACKAGE and not any(word.endswith("...") for word in words):
        return tuple(chosen) or (".",)
    return tuple(chosen)


def _is_target(word: str) -> bool:
    """Whether the word names some of the tests."""
    is_whole = word in tools.WHOLE or (word.removeprefix("./").rstrip("/") or ".") in tools.WHOLE
    return not (is_whole or word.startswith("-") or word.isdigit())
