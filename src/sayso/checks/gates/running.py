"""Running gates on one tree: known tools directly, and all else in the closed sandbox."""

import math
import posixpath
import re
import shlex
import time
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field, replace

from sayso import process, runners, sandbox
from sayso.checks.commands import CANNOT_START
from sayso.checks.gates.diagnostics import Diagnostic, OutputReader
from sayso.checks.session import TreeSession
from sayso.report import GateKind
from sayso.runners.gates import Gate, build_variables
from sayso.runners.sandboxed import closed
from sayso.snapshot import Snapshot, remove
from sayso.snapshot.files import make_folder

REWRITTEN = "is rewritten by it"
_MAX_FILES, _MAX_OUTPUT = 1000, 2**23
_PLAIN_OUTPUT = {"NO_COLOR": "1", "FORCE_COLOR": "0", "NEXT_TELEMETRY_DISABLED": "1"}
_NO_TOOL = re.compile(r"python\S*: No module named|no such (sub)?command|' is not installed for")
_STYLE = (GateKind.LINT, GateKind.FORMAT)


@dataclass(frozen=True)
class GateRun:
    done: process.Finished = field(default_factory=lambda: process.Finished(0, "", 0.0))
    diagnostics: tuple[Diagnostic, ...] = ()  # none where it passed
    problem: str = ""  # why it could not run, with the remedy

    @property
    def is_green(self) -> bool:
        return self.done.ok and not (self.diagnostics or self.problem)

    @property
    def is_red(self) -> bool:
        return not (self.is_green or self.problem or self.done.timed_out)


Runs = Mapping[Gate, GateRun]


def run_gates(session: TreeSession, gates: Iterable[Gate], until: float = math.inf) -> Runs:
    """`until` is on `time.monotonic()`."""
    change, tree = session.context.change, session.snapshot.tree
    if tree is change.head:
        changed = [file.path for file in change.files if file.new and file.new.is_file]
    else:
        changed = [file.old_path for file in change.files if file.old and file.old.is_file]
    runs = {}
    _put_back(session.snapshot, changed)
    for gate in gates:
        runs[gate] = run = _run(session, gate, changed, until)
        rewritten = [] if gate.direct or gate.kind is GateKind.PREPARE else changed
        if (rewritten := _put_back(session.snapshot, rewritten)) and gate.kind in _STYLE:
            noted = tuple(Diagnostic(path, 0, REWRITTEN) for path in rewritten)
            runs[gate] = replace(run, diagnostics=noted) if run.is_green else run
    return runs


def _run(session: TreeSession, gate: Gate, changed: list[str], until: float) -> GateRun:
    context, snapshot = session.context, session.snapshot
    files = [path for path in changed if gate.files and gate.files.takes(path)][:_MAX_FILES]
    if gate.files and not files:
        return GateRun()
    if not (snapshot.path / gate.folder).is_dir():
        return GateRun(problem=f"There is no folder {gate.folder}.")
    if time.monotonic() >= until:
        return GateRun(process.Finished(process.NOT_STARTED, "", 0.0, timed_out=True))
    if not gate.direct and (why := sandbox.problem()):
        return GateRun(problem=f"sayso runs it only in a sandbox. {why} Or set checks.build.")
    given = (posixpath.relpath(path, gate.folder or ".") for path in files)
    command = " ".join([gate.command, *(shlex.quote(f"./{path}") for path in given)])
    context.progress(f"gates: {gate.label}, {session.title}")
    with session.job(replace(runners.plain_suite(command), root=gate.folder)) as job:
        own = {
            name: value for name, value in gate.variables if name not in context.config.checks.env
        }
        side = "head" if snapshot.tree is context.change.head else "base"
        env = {**job.env, **own, **_PLAIN_OUTPUT, **build_variables(gate, job, side)}
        confine = (job if gate.direct else closed(job)).confine
        done = process.run(
            snapshot.wrap(confine(command, job.cwd, env)),
            cwd=job.cwd,
            env=env,
            timeout=min(context.config.gates.timeout, until - time.monotonic()),
            keep=_MAX_OUTPUT,
        )
        escaped = runners.escape(snapshot, job.scratch)
    context.log(f"{gate.label} on {session.title}: {command}", process.tail(done.output, 200))
    return GateRun(done, problem=escaped) if escaped else _read(gate, done, snapshot)


def _read(gate: Gate, done: process.Finished, snapshot: Snapshot) -> GateRun:
    if done.timed_out or (done.ok and not gate.lists_files):
        return GateRun(done)
    reader = OutputReader(snapshot.tree.entries, str(snapshot.path), gate.folder)
    found = reader.read(done.output, gate.kind)
    if not found and (done.code in CANNOT_START or _NO_TOOL.search(done.output)):
        why = process.tail(done.output, 1).replace(f"{snapshot.path}/", "")
        return GateRun(done, problem=f"It needs a program that is not installed ({why}).")
    errors = [each for each in found if not each.is_warning]
    # Warnings fail a command only where it says so, or where nothing else can have.
    count = "max-warnings" in gate.command or (not errors and gate.kind in _STYLE)
    return GateRun(done, tuple(found if count else errors))


def _put_back(snapshot: Snapshot, paths: list[str]) -> list[str]:
    """Undo what a command did to these files, so that the next judges them as the tree has them."""
    snapshot.tree.preload(paths)
    rewritten = []
    for path in paths:
        place, content = snapshot.path / path, snapshot.tree.read(path) or b""
        if path in snapshot.ignored.shared or (place.is_file() and place.read_bytes() == content):
            continue
        make_folder(snapshot.path, place.parent)
        remove(place)
        place.write_bytes(content)
        place.chmod(int(snapshot.tree.entries[path].mode, 8) & 0o777)
        rewritten.append(path)
    return rewritten
