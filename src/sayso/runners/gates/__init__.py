"""Finding a project's gates: its own commands that must pass. Nothing here runs a program."""

from collections.abc import Iterable, Iterator, Mapping
from dataclasses import replace

from sayso.config.schema import ChecksConfig
from sayso.git import Tree
from sayso.report import GateKind
from sayso.runners import steps_beside_tests
from sayso.runners.base import Job, within
from sayso.runners.cargo import prepare_target
from sayso.runners.gates import hooks, usual, workflows
from sayso.runners.gates.expand import Expander
from sayso.runners.gates.model import Gate, Line, Origin
from sayso.runners.gates.scope import affects, used_packages
from sayso.runners.node.packages import join

__all__ = ["Gate", "affects", "build_variables", "find_gates", "used_packages"]


def find_gates(tree: Tree, checks: ChecksConfig | None = None) -> list[Gate]:
    """In the order in which they run. With `checks`, without those that its commands run."""
    checks = checks or ChecksConfig()

    def of(lines: Iterable[Line]) -> list[Gate]:
        expander = Expander(tree)
        return [gate for line, origin in lines for gate in expander.gates(line, origin)]

    commands = {GateKind.BUILD: checks.build, GateKind.LINT: checks.lint}
    configured = of((line, Origin("", kind=kind)) for kind, line in commands.items() if line)
    gates: list[Gate] = []
    for group in (of(workflows.lines(tree)), list(_in_tests(tree, checks)), of(hooks.lines(tree))):
        gates = _merged(gates, group, may_enforce=True)
    for group in (of(usual.scripts(tree)), of(usual.configured_tools(tree))):
        gates = _merged(gates, group, may_enforce=False)
    return _in_order([g for g in gates if not _is_configured(g, configured, checks)], tree)


def _in_order(gates: list[Gate], tree: Tree) -> list[Gate]:
    """The project's order, with each library built before its users, as a task graph would."""
    builds: dict[str, list[Gate]] = {}
    for gate in gates:
        if gate.kind in (GateKind.BUILD, GateKind.PREPARE):
            builds.setdefault(gate.folder, []).append(gate)
    ordered: list[Gate] = []
    for gate in gates:
        # A check that sayso does not know may well read its own package's output.
        own = [gate.folder] if gate.kind is GateKind.LINT and not gate.direct else []
        needed = (*used_packages(gate.folder, tree), *own)
        ordered += [*(build for folder in needed for build in builds.get(folder, ())), gate]
    return list(dict.fromkeys(ordered))


def build_variables(gate: Gate, job: Job, side: str) -> Mapping[str, str]:
    """These keep a tool's work from run to run. Cargo shares the tests' target folder."""
    if gate.tool == "mypy":
        # One for each side: it takes a file of the same size and second for unchanged.
        return {"MYPY_CACHE_DIR": str(job.snapshot.cache / "mypy" / side / gate.folder)}
    return prepare_target(job) if gate.tool == "cargo" else {}


def _in_tests(tree: Tree, checks: ChecksConfig) -> Iterator[Gate]:
    """The steps of the test command that are no tests."""
    for step in steps_beside_tests(tree, checks):
        source = join(step.scripts[0][0], "package.json") if step.scripts else "sayso.toml"
        origin = Origin(source, enforced=True, kind=GateKind.LINT)
        found = list(Expander(tree).of_step(step, origin))
        # In a snapshot, git would report the change itself.
        if (found and (not step.tail or found[0].direct)) or step.program == "git":
            yield from found
        else:  # as `diff out expected`, which is a gate nowhere else
            line = step.line()
            yield Gate(GateKind.LINT, step.program, line, step.folder, source, line, enforced=True)


def _merged(earlier: list[Gate], later: list[Gate], *, may_enforce: bool) -> list[Gate]:
    """Each tool keeps the arguments that the first place to name it gives."""
    gates = list(earlier)
    for gate in later:
        rivals = [
            at
            for at, other in enumerate(gates)
            if _is_same(gate, other) or (at < len(earlier) and _does_its_job(other, gate))
        ]
        if not rivals:
            gates.append(gate)
        elif may_enforce and gate.enforced and not any(gates[at].enforced for at in rivals):
            gates[rivals[0]] = gate
        elif gate.kind is GateKind.BUILD and gates[rivals[0]].kind is GateKind.TYPES:
            gates[rivals[0]] = replace(gates[rivals[0]], kind=GateKind.BUILD)
    return gates


def _is_same(one: Gate, other: Gate) -> bool:
    return (one.folder, one.command, one.files) == (other.folder, other.command, other.files)


def _does_its_job(other: Gate, gate: Gate) -> bool:
    """Never for a build: one `tsc` may check nothing that another does."""
    if gate.kind in (GateKind.BUILD, GateKind.PREPARE) or gate.kind is not other.kind:
        return False
    is_vague = gate.guessed or gate.files or gate.kind is GateKind.MIGRATIONS
    overlap = within(gate.folder, other.folder) or within(other.folder, gate.folder)
    is_there = overlap if is_vague else gate.folder == other.folder
    # A table is often left behind when a project moves to another tool.
    is_replaced = gate.guessed and other.reads == gate.reads
    return is_there and (gate.tool == other.tool or is_replaced)


def _is_configured(gate: Gate, configured: list[Gate], checks: ChecksConfig) -> bool:
    if checks.build and gate.kind is GateKind.BUILD and not gate.folder:
        return True
    return any(_is_same(gate, other) or _does_its_job(other, gate) for other in configured)
