"""Which of the project's gates bear on a claim that it builds, or that lint is clean. Pure."""

from collections.abc import Sequence
from typing import Protocol, TypeVar

from sayso.guard.claims import ClaimKind
from sayso.guard.claims.model import Claim
from sayso.report import GateKind

# By the job that a claim names. With none, it speaks of the linters.
_JOBS = {"": GateKind.LINT, "typecheck": GateKind.TYPES, "format": GateKind.FORMAT}


class _AnyGate(Protocol):
    @property
    def kind(self) -> GateKind: ...
    @property
    def tool(self) -> str: ...


G = TypeVar("G", bound=_AnyGate)


def gates_for(claim: Claim, gates: Sequence[G]) -> list[G]:
    """None, unless there is one for each tool and job that the claim names."""
    if claim.kind is ClaimKind.BUILD:
        return [gate for gate in gates if gate.kind is GateKind.BUILD]
    if claim.kind is not ClaimKind.LINT:
        return []
    found = [[gate for gate in gates if _does(gate, name)] for name in claim.tools or ("",)]
    return [gate for group in found for gate in group] if all(found) else []


def _does(gate: _AnyGate, name: str) -> bool:
    if name in _JOBS:
        return gate.kind is _JOBS[name] or (name == "typecheck" and gate.tool.endswith("tsc"))
    return gate.tool == name and gate.kind is not GateKind.PREPARE
