"""What a gate's runs on the head and on the base say of the change."""

import re
from collections.abc import Collection, Sequence
from dataclasses import dataclass

from sayso import process
from sayso.checks.context import Context
from sayso.checks.gates.compare import difference
from sayso.checks.gates.diagnostics import Diagnostic
from sayso.checks.gates.running import GateRun
from sayso.checks.obstacles import Obstacles, is_a_dependency
from sayso.paths import is_test
from sayso.report import GateKind, GateStatus
from sayso.runners import failures
from sayso.runners.gates import Gate

# With more than these on the base, the project does not run the tool with sayso's arguments.
MAX_OLD_FOR_A_GUESS = 20
_UNRESOLVED = re.compile(
    r"""(?:Cannot find module|[Ff]ailed to resolve import|Can't resolve|Could not resolve"""
    r"""|stub for module named|stubs not installed for|resolve imported module|Unable to import"""
    r"""|Unable to resolve path to module|Import(?= "\S+" could not be resolved)) ['"`]([^'"`]+)"""
)
_FROM_A_COMPILER = re.compile(r"\bTS\d{4}\b|Type error:|Syntax ?Error|error\[E\d|^no migration")
_KILLED = (-9, 128 + 9)
_VARIABLE = re.compile(r"\b[A-Z][A-Z0-9]*(?:_[A-Z0-9]+)+\b")
_LACKS_A_VALUE = re.compile(r"(?i)\benv(iron\w*)?\b|\b(required|missing|not set|must be)\b")
_LACKS_A_NAME = re.compile(r"(Name|Reference|Import|Attribute)Error|not exported|MISSING_EXPORT")
_READS_VARIABLES = re.compile(r"(?i)\b(get)?env|BaseSettings")
_MODULE_DOWNLOAD = re.compile(r"dial (tcp|udp)|module lookup disabled")


@dataclass(frozen=True)
class Blame:
    status: GateStatus
    new: Sequence[Diagnostic] = ()  # none for a broken gate: the command fails as a whole
    why: str = ""  # why it was not checked, or why its faults may not be the change's


def obstacle(context: Context, gate: Gate, run: GateRun) -> str:
    """What stopped a run that says nothing of the code, with the remedy. Mostly empty."""
    if run.problem:
        return run.problem
    output, messages = run.done.output, [each.message for each in run.diagnostics]
    if run.done.code in _KILLED or "heap out of memory" in output:
        return "It ran out of memory, or was killed. Check again."
    if gate.direct and any(map(_MODULE_DOWNLOAD.search, messages)):
        return "It needs a module that it cannot download. Download it."
    if (gate.direct and messages) or any(map(_FROM_A_COMPILER.search, messages)):
        return ""
    if not gate.direct and (lacks := _in_the_sandbox(context, gate, output)):
        return lacks
    if package := next(filter(None, (_lacked(context, x) for x in output.split("\n"))), ""):
        return f'It needs "{package}", which is declared and not installed. Install it.'
    lacks = Obstacles(context).of_command(gate.kind, run.done)
    return f"It {lacks}" if lacks else ""


def _in_the_sandbox(context: Context, gate: Gate, output: str) -> str:
    """What a command lacks here, and may well have in CI."""
    if failures.reaches_out(output) or failures.unsupported_call(process.tail(output)):
        return (
            "It needs the network, a service or a device, which the sandbox does not give. To run "
            "it outside, set checks.build."
        )
    if name := _new_variable(context, gate, output):
        return f"It needs the variable {name}, which is not set. Set it under [checks.env]."
    return ""


def _new_variable(context: Context, gate: Gate, output: str) -> str:
    """One that the change begins to read. Each library for settings has its own words for that."""
    told = failures.without_source(output)
    if not _LACKS_A_VALUE.search(told) or _LACKS_A_NAME.search(told):
        return ""
    unset = set(_VARIABLE.findall(told)) - context.env.keys() - dict(gate.variables).keys()
    for file in context.readable if unset else ():
        added = {name for _, line in file.added() for name in _VARIABLE.findall(line)} & unset
        if added and _READS_VARIABLES.search(f"{file.path} {context.change.head.text(file.path)}"):
            return str(min(added))
    return ""


def blame(context: Context, gate: Gate, head: GateRun, base: GateRun) -> Blame:
    """For a gate that is red on the head, with no obstacle."""
    if not head.diagnostics:
        if base.is_green:
            return Blame(GateStatus.BROKEN)
        ending = process.tail(head.done.output, 1) or f"exit status {head.done.code}"
        return Blame(GateStatus.NOT_CHECKED, why=f"It does not pass on the base either: {ending}")
    new = _new(context, gate, head, base)
    excused = _for_lack_of_packages(context, new, base)
    if own := [each for each in new if each not in excused]:
        return Blame(GateStatus.BROKEN, own, _doubt(gate, own, base))
    if excused or not (base.diagnostics or base.is_green):
        why = next(filter(_is_unresolved, new), head.diagnostics[0]).message
        return Blame(GateStatus.NOT_CHECKED, why=f"It cannot be compared with the base: {why}")
    return Blame(GateStatus.BROKEN_BEFORE)


def _new(context: Context, gate: Gate, head: GateRun, base: GateRun) -> list[Diagnostic]:
    change = context.change
    new, gone = difference(base.diagnostics, head.diagnostics, change)
    files = {file.path: file for file in change.files}
    if gate.kind is GateKind.MIGRATIONS:
        return new if base.diagnostics or base.is_green else []
    # A tool that stopped at an old error goes on to others once that is fixed.
    stopped_early = not base.is_green and (not base.diagnostics or (gone and not gate.direct))
    if stopped_early:
        added = {path: dict(files[path].added()) for path in {x.path for x in new} & files.keys()}
        return [each for each in new if each.line in added.get(each.path, ())]
    is_uncovered = gone and gone == len(base.diagnostics) and any(map(_stops_it, base.diagnostics))
    return [each for each in new if each.path in files or not (gate.files or is_uncovered)]


def _stops_it(diagnostic: Diagnostic) -> bool:
    return bool(re.search(r"(?i)syntax|\bTS1\d{3}\b|expected|Duplicate module", diagnostic.message))


def _is_unresolved(diagnostic: Diagnostic) -> bool:
    return bool(_UNRESOLVED.search(diagnostic.message))


def _lacked(context: Context, message: str) -> str:
    """The package that a message cannot find, if the project declares it."""
    found = _UNRESOLVED.search(message)
    name = re.match(r"@[\w.-]+/[\w.-]+|\w[\w-]*", found[1]) if found else None
    return name[0] if name and is_a_dependency(name[0], context.change.head) else ""


def _for_lack_of_packages(
    context: Context, new: Sequence[Diagnostic], base: GateRun
) -> Collection[Diagnostic]:
    """All in a file that imports what this machine lacks, since its types are then unknown."""
    before = {found[1] for each in base.diagnostics if (found := _UNRESOLVED.search(each.message))}
    files = {
        each.path
        for each in new
        if (found := _UNRESOLVED.search(each.message))
        if (found[1] in before and found[1][0] not in "./") or _lacked(context, each.message)
    }
    return {each for each in new if each.path in files}


def _doubt(gate: Gate, new: Sequence[Diagnostic], base: GateRun) -> str:
    in_tests = all(is_test(each.path) for each in new)
    if gate.guessed and (in_tests or len(base.diagnostics) > MAX_OLD_FOR_A_GUESS):
        return "The project may not run it on these files."
    return ""
