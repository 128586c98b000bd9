"""The project's own gates, on the head, and on the base where the head is red.

They run beside the tests, in the second snapshot, where nothing that either writes can reach the
other. With `checks.setup` or `checks.build`, they follow the tests in the session that has had
those.
"""

import math
import time
from collections.abc import Iterable, Sequence
from dataclasses import replace
from functools import partial

from sayso import languages
from sayso.checks.context import Context, Later
from sayso.checks.gates import known_errors
from sayso.checks.gates.blame import Blame, blame, obstacle
from sayso.checks.gates.findings import NAME, already_failing, findings_of
from sayso.checks.gates.running import GateRun, Runs, run_gates
from sayso.checks.regression.upgrades import uninstalled_upgrades
from sayso.checks.session import HeadSession, open_session
from sayso.git import Change, Tree
from sayso.paths import is_prose
from sayso.report import (
    Finding,
    GateKind,
    GateResult,
    GateStatus,
    NotChecked,
    Result,
    Verdict,
    count,
    result,
)
from sayso.runners.base import within
from sayso.runners.gates import Gate, affects, find_gates, used_packages

# Under a deadline, the gates' share of the time. The tests may be waiting for their snapshot.
SHARE = 0.6
_NEED_BUILDS = (GateKind.BUILD, GateKind.TYPES, GateKind.LINT, GateKind.PREPARE)
_REMOVERS, _QUICK = ("rm", "rimraf"), ("ruff", "flake8", "biome", "oxlint")


def check(context: Context) -> Result | Later:
    if _follows_tests(context):
        return partial(_after_session, context)
    if not (gates := wanted(context)):
        return Result()
    until = _until(context)
    head = _run_apart(context, context.change.head, "new code", gates, until)
    return partial(judge, context, head, *_reruns(context, head, until))


def after_tests(context: Context) -> Result:
    """`check` judges what this runs."""
    context.shared(_in_head_session)
    return Result()


def _follows_tests(context: Context) -> bool:
    checks = context.config.checks
    return bool(checks.setup or checks.build or checks.teardown)


def _in_head_session(context: Context) -> Runs:
    gates = wanted(context) if _follows_tests(context) else []
    return run_gates(context.shared(HeadSession).open(), gates, _until(context)) if gates else {}


def _after_session(context: Context) -> Result:
    head = context.shared(_in_head_session)
    return judge(context, head, *_reruns(context, head, _until(context)))


def _until(context: Context) -> float:
    now = time.monotonic()
    return now + ((context.options.deadline or math.inf) - now) * SHARE


def wanted(context: Context) -> list[Gate]:
    """The base's gates that are on, and that the change can affect."""
    change, config = context.change, context.config
    found = find_gates(change.base, config.checks) if config.gates.enabled else []
    gates = [gate for gate in found if config.gates.allows(*gate.names)]
    paths = {path for file in change.files for path in (file.old_path, file.path)}
    judged = (gate for gate in gates if gate.kind is not GateKind.PREPARE)
    chosen = [gate for gate in judged if any(affects(path, gate, change.head) for path in paths)]
    built = {gate.folder for gate in chosen if gate.kind is GateKind.BUILD}
    gates = [gate for gate in gates if gate.tool not in _REMOVERS or gate.folder in built]
    # What is quick and reads no build's output comes first, in case the time runs out.
    return sorted(_with_preparation(chosen, gates, (GateKind.PREPARE,)), key=_may_read_output)


def _may_read_output(gate: Gate) -> bool:
    return not gate.direct or not (gate.kind is GateKind.FORMAT or gate.tool in _QUICK)


def _with_preparation(
    chosen: Sequence[Gate], gates: Sequence[Gate], kinds: tuple[GateKind, ...]
) -> list[Gate]:
    """With the earlier gates of these kinds, whose output they may read."""
    last = max((gates.index(gate) for gate in chosen if gate.kind in _NEED_BUILDS), default=0)
    return [
        gate
        for at, gate in enumerate(gates)
        if gate in chosen or (at < last and gate.makes_files and gate.kind in kinds)
    ]


def _run_apart(context: Context, tree: Tree, title: str, gates: list[Gate], until: float) -> Runs:
    if not gates:
        return {}
    with open_session(context, tree, title, clean=True) as session:
        return run_gates(session, gates, until)


def _reruns(context: Context, head: Runs, until: float) -> tuple[Runs, Runs]:
    """What is red runs on the base. What then names no fault must fail on the head again."""

    def run(tree: Tree, title: str, chosen: list[Gate]) -> Runs:
        gates = _with_preparation(chosen, list(head), (GateKind.PREPARE, GateKind.BUILD))
        return _run_apart(context, tree, title, gates, until)

    red = [gate for gate, done in head.items() if done.is_red and not obstacle(context, gate, done)]
    known = known_errors.excusing(context, {gate: head[gate] for gate in red})
    fresh = run(context.change.base, "the base", [gate for gate in red if gate not in known])
    known_errors.keep(context, fresh)
    base = {**known, **fresh}
    vague = [gate for gate in red if base[gate].is_green and not head[gate].diagnostics]
    return base, run(context.change.head, "new code, again", vague)


def judge(context: Context, head: Runs, base: Runs, again: Runs) -> Result:
    blames: dict[Gate, Blame] = {}
    findings: list[Finding] = []
    unmade: list[Gate] = []  # steps that should have made files for the later ones, and did not
    for gate, run in head.items():
        blames[gate] = found = _blame(context, gate, run, base, again)
        if found.status is GateStatus.BROKEN:
            found = replace(found, why=found.why or _doubt(context, gate, found, unmade))
            verdict = _verdict(context, gate, found, run)
            findings += findings_of(gate, found, run, context.change, verdict)
        elif found.status is GateStatus.BROKEN_BEFORE and gate.enforced and not gate.guessed:
            findings.append(already_failing(gate, run))
        if gate.makes_files and found.status is not GateStatus.PASSED:
            unmade.append(gate)
    judged = {
        gate: each
        for gate, each in blames.items()
        if gate.kind is not GateKind.PREPARE or each.status is GateStatus.BROKEN
    }
    return _result(judged, {finding.id: finding for finding in reversed(findings)}.values())


def _blame(context: Context, gate: Gate, run: GateRun, base: Runs, again: Runs) -> Blame:
    if run.is_green:
        return Blame(GateStatus.PASSED)
    if run.done.timed_out or (gate in base and base[gate].done.timed_out):
        limit = "guard.budget" if context.options.deadline else "gates.timeout"
        return Blame(GateStatus.TIMED_OUT, why=f"It ran out of time. Raise {limit}.")
    if (why := obstacle(context, gate, run)) or gate not in base:
        return Blame(GateStatus.NOT_CHECKED, why=why)
    if gate in again and not again[gate].is_red:
        return Blame(GateStatus.NOT_CHECKED, why="It failed once, and then did not. Check again.")
    return blame(context, gate, run, base[gate])


def _doubt(context: Context, gate: Gate, found: Blame, unmade: Sequence[Gate]) -> str:
    """Why a gate may fail here and not for the project."""
    if gate.kind not in _NEED_BUILDS or not _may_read_output(gate):
        return ""
    change = context.change
    libraries = used_packages(gate.folder, change.head)
    for step in unmade:
        generates = step.kind is GateKind.PREPARE and _may_feed_a_generator(change)
        is_stale = step.folder in libraries and any(
            within(f.path, step.folder) for f in change.files
        )
        if generates or is_stale or not found.new:
            return f'It may need what "{step.command}" makes, which did not run to its end.'
    if gate.kind is GateKind.LINT:
        return ""
    return next(uninstalled_upgrades(context, {"", gate.folder}), "")


def _may_feed_a_generator(change: Change) -> bool:
    return any(not (languages.of(f.path).is_program or is_prose(f.path)) for f in change.files)


def _verdict(context: Context, gate: Gate, found: Blame, run: GateRun) -> Verdict:
    if found.why or not gate.enforced or (run.done.ok and not gate.lists_files):
        return Verdict.PASS
    now = find_gates(context.change.head, context.config.checks)
    if any((each.folder, each.command) == (gate.folder, gate.command) for each in now):
        return Verdict.FAIL
    # The change replaces this command: perhaps with a better one, perhaps to hide the fault.
    return Verdict.NEEDS_HUMAN if found.new and gate.kind is not GateKind.FORMAT else Verdict.PASS


def _result(blames: dict[Gate, Blame], findings: Iterable[Finding]) -> Result:
    unchecked = (GateStatus.NOT_CHECKED, GateStatus.TIMED_OUT)
    gaps = {g.label: NotChecked(g.label, b.why) for g, b in blames.items() if b.status in unchecked}
    rows = Result(gates=tuple(_row(gate, each.status) for gate, each in blames.items()))
    if all(each.status in unchecked for each in blames.values()):
        return rows + Result(not_checked=tuple(gaps.values()))
    return rows + result(NAME, _summary(blames, gaps), list(findings)[::-1], gaps.values())


def _summary(blames: dict[Gate, Blame], gaps: Iterable[str]) -> str:
    broken = [
        f"{gate.label}: {count(len(each.new), 'new error') if each.new else 'fails'}"
        for gate, each in blames.items()
        if each.status is GateStatus.BROKEN
    ]
    red = {gate.label for gate, each in blames.items() if each.status is not GateStatus.PASSED}
    passed = dict.fromkeys(gate.label for gate in blames if gate.label not in red)
    return "; ".join(broken) or (f"passed: {', '.join(passed)}" if passed else "no new error")


def _row(gate: Gate, status: GateStatus) -> GateResult:
    return GateResult(
        kind=gate.kind,
        tool=gate.tool,
        command=gate.command,
        folder=gate.folder,
        title=gate.title,
        source=gate.source,
        status=status,
    )
