"""Phrases for the project's own gates."""

from sayso.render.wording import NOTE
from sayso.report import GateResult, GateStatus, Verdict

# For each status: its words, and a key of `wording.MARKS`.
_STATES = {
    GateStatus.PASSED: ("passed", Verdict.PASS.value),
    GateStatus.BROKEN: ("new faults", Verdict.FAIL.value),
    GateStatus.BROKEN_BEFORE: ("broken before", NOTE),
    GateStatus.NOT_CHECKED: ("not checked", Verdict.UNVERIFIED.value),
    GateStatus.TIMED_OUT: ("timed out", Verdict.UNVERIFIED.value),
}


def state(gate: GateResult) -> str:
    return _STATES[gate.status][0]


def tone(gate: GateResult) -> str:
    return _STATES[gate.status][1]


def origin(gate: GateResult) -> str:
    where = f" in {gate.folder}" if gate.folder else ""
    return f"{gate.kind}{where}, from {gate.source}"
