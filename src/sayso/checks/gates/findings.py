"""A broken gate's findings, each at its file and line."""

import re
from collections.abc import Iterator

from msgspec.structs import replace

from sayso import process
from sayso.checks.gates.blame import Blame
from sayso.checks.gates.compare import plain_message, sources
from sayso.checks.gates.diagnostics import UNFORMATTED, Diagnostic
from sayso.checks.gates.running import REWRITTEN, GateRun
from sayso.checks.places import Failure
from sayso.git import Change
from sayso.report import Finding, GateKind, Proof, Verdict, advisory, blocking
from sayso.runners.gates import Gate

NAME = "gates"
MAX_FINDINGS = 20  # of one gate


def findings_of(
    gate: Gate, blame: Blame, run: GateRun, change: Change, verdict: Verdict
) -> list[Finding]:
    found = list(_each(gate, blame, change)) or [_whole(gate, run, change)]
    found = list({finding.id: replace(finding, note=blame.why) for finding in found}.values())
    if rest := found[MAX_FINDINGS:]:
        more = f"{gate.tool}: and {len(rest):,} more"
        found[MAX_FINDINGS:] = [replace(rest[0], message=more, path=None, line=None, subject=more)]
    return found if verdict is Verdict.PASS else [blocking(each, verdict) for each in found]


def _each(gate: Gate, blame: Blame, change: Change) -> Iterator[Finding]:
    source, changed = sources(change.head, blame.new), {file.path for file in change.files}
    for each in sorted(blame.new, key=lambda each: each.path not in changed):
        path, line = (each.path, each.line) if each.line else _likely_place(gate, each, change)
        about = "this file " if each.message in (UNFORMATTED, REWRITTEN) else ""
        yield advisory(
            NAME,
            f"new-{gate.kind}-error",
            f"{gate.tool}: {about}{each.message[:300]}",
            path=path,
            line=line,
            evidence="\n".join(filter(None, [source(each)[:200], _origin(gate)])),
            proof=Proof.REPRODUCED,
            subject=f"{gate.tool} {plain_message(each)} {'' if about else source(each)}",
        )


def _likely_place(gate: Gate, each: Diagnostic, change: Change) -> tuple[str, int | None]:
    """Where the tool gives no line: the changed one that names the field, or else the first."""
    lines = [
        (f.path, n, text) for f in change.files if f.path == each.path for n, text in f.added()
    ]
    if gate.kind is GateKind.MIGRATIONS and (
        name := re.search(r"(field|model) (\w+)", each.message)
    ):
        app = each.path.rpartition("models")[0]
        near = (file for file in change.files if file.path.startswith(app))
        added = [(file.path, n, text) for file in near for n, text in file.added()]
        named = [row for row in added if re.match(rf"\s*(class )?{name[2]} *[=:(]", row[2])]
        lines = named or lines
    return lines[0][:2] if lines else (each.path, None)


def _whole(gate: Gate, run: GateRun, change: Change) -> Finding:
    output = run.done.output
    frames = Failure.read(output, change.head, gate.folder).frames
    changed = [file.path for file in change.files if file.new]
    places: list[tuple[str | None, int | None]] = [each for each in frames if each[0] in changed]
    places += [(p, None) for p in changed if p.removeprefix(f"{gate.folder}/") in output]
    path, line = [*places, *frames, (None, None)][0]
    ending = process.tail(re.sub(r"(?m)^\s+at .*", "", output)) or f"exit status {run.done.code}"
    return advisory(
        NAME,
        "gate-broke",
        f"{gate.label} passed before this change and now fails",
        path=path,
        line=line,
        evidence=f"{ending}\n{_origin(gate)}",
        proof=Proof.REPRODUCED,
        subject=f"{gate.folder} {gate.command}",
    )


def already_failing(gate: Gate, run: GateRun) -> Finding:
    first = run.diagnostics[0]
    return advisory(
        NAME,
        "already-failing",
        f"{gate.label} fails, as it did before this change",
        evidence=f"{first.path}:{first.line} {first.message}"[:300],
        proof=Proof.REPRODUCED,
        subject=f"{gate.folder} {gate.command}",
    )


def _origin(gate: Gate) -> str:
    return f"({gate.label}, from {gate.source})"
