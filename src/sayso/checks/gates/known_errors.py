"""The errors that a gate had on the base, kept so that a red gate is not run there at every check.

They can only excuse. Where they do not explain all of the head's errors, the base runs again.
"""

import contextlib
import time
from pathlib import Path

import msgspec
from msgspec import Struct

from sayso.checks.context import Context
from sayso.checks.gates.compare import difference
from sayso.checks.gates.diagnostics import Diagnostic
from sayso.checks.gates.running import GateRun, Runs
from sayso.files import write_whole
from sayso.process import Finished
from sayso.record.reports import key_of
from sayso.runners.gates import Gate
from sayso.snapshot.cache import SnapshotFolder

KEPT_SECONDS = 3600  # the tools and packages that are installed may change


class _KnownErrors(Struct, frozen=True):
    base: str
    expires: float
    diagnostics: tuple[Diagnostic, ...]


def excusing(context: Context, head: Runs) -> Runs:
    """Earlier runs on the base, for the gates that have no other error on the head."""
    runs = {}
    for gate, run in head.items():
        # A hook's files differ from change to change.
        is_comparable = run.diagnostics and not (gate.files or context.options.fresh)
        known = _read(context, gate) if is_comparable else ()
        if known and not difference(known, run.diagnostics, context.change).new:
            runs[gate] = GateRun(Finished(1, "", 0.0), known)
    return runs


def keep(context: Context, base: Runs) -> None:
    for gate, run in base.items():
        with contextlib.suppress(OSError, UnicodeError):
            if run.diagnostics:
                expires = time.time() + KEPT_SECONDS
                known = _KnownErrors(context.change.base.id, expires, run.diagnostics)
                write_whole(_path(context, gate), msgspec.json.encode(known))
            else:
                _path(context, gate).unlink(missing_ok=True)


def _read(context: Context, gate: Gate) -> tuple[Diagnostic, ...]:
    with contextlib.suppress(OSError, ValueError):
        known = msgspec.json.decode(_path(context, gate).read_bytes(), type=_KnownErrors)
        if known.base == context.change.base.id and time.time() < known.expires:
            return known.diagnostics
    return ()


def _path(context: Context, gate: Gate) -> Path:
    """Beside the snapshots, which hold the same source, and go together."""
    name = key_of(gate.folder, gate.command, gate.variables, context.config.checks.env)
    return SnapshotFolder.of(context.change.repository).folder / "gates" / f"{name}.json"
