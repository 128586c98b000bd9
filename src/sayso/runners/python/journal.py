"""Running a command with a recorder injected, and reading the journals that it leaves."""

import json
import re
import tempfile
from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path

from sayso import process
from sayso.runners.base import Case, Job, LoadError, Outcome, Run, worst_of_each

_FRAME = re.compile(r'File "(.+?)", line \d+')
_EXCEPTION = re.compile(r"^(?:INTERNALERROR> )?([\w.]+(?:Error|Exception|Configured)\b.*)", re.M)
_MISSING = re.compile(
    r"No module named '?(pytest|django)'?$|\b([\w.-]+): (?:command )?not found$", re.M
)
_NO_TESTS = 5


@dataclass
class _ProcessJournal:
    """What one test process reported."""

    cases: dict[str, Case] = field(default_factory=dict)
    load_errors: list[LoadError] = field(default_factory=list)
    planned: list[str] | None = None  # known once the tests have loaded
    running: str = ""
    ended: bool = False
    status: int = 0
    stopped: str = ""  # why it ended before its time


def record(job: Job, command: str, variable: str, env: Mapping[str, str], *, listing: bool) -> Run:
    """Run a command. The recorder in it finds its request through the environment `variable`."""
    folder = Path(tempfile.mkdtemp(prefix="journals-", dir=job.scratch))
    request = {
        "snapshot": str(job.snapshot.path),
        "root": job.suite.root,
        "listing": listing,
        "selective": job.selective,
        "named": list(job.files) if job.anywhere else [],
        "bail": job.bail,
        "ids": [case.id for case in job.cases],
        "files": list(job.files),
        "paths": [*job.files, *{case.path for case in job.cases if case.path}],
    }
    (folder / "request.json").write_text(json.dumps(request))
    finished = job.execute(command, {**env, variable: str(folder / "request.json")})
    sessions = [_read(path) for path in sorted(folder.glob("*.jsonl"))]
    cases = worst_of_each(case for session in sessions for case in session.cases.values())
    load_errors = list(dict.fromkeys(e for session in sessions for e in session.load_errors))
    started = any(s.cases or s.running or s.planned is not None for s in sessions)
    if not (started or load_errors or finished.timed_out) and (crash := _crash(job, finished)):
        load_errors, problem = [crash], ""
    else:
        problem = _problem(job, command, finished, sessions, cases)
    code = finished.code or max((s.status for s in sessions if s.status != _NO_TESTS), default=0)
    return Run(cases, load_errors, problem, code, process.tail(finished.output, 40))


def _read(path: Path) -> _ProcessJournal:
    session = _ProcessJournal()
    # What follows the last newline is an event that a kill cut short.
    for line in path.read_bytes().split(b"\n")[:-1]:
        try:
            _apply(session, json.loads(line))
        except (ValueError, KeyError, TypeError):
            return _ProcessJournal(session.cases, ended=True, stopped="its report is damaged")
    return session


def _apply(session: _ProcessJournal, event: object) -> None:
    match event:
        case {"event": "case", "id": id, "path": path, "name": name, "line": line, **rest}:
            message = process.plain(str(rest.get("message", "")))
            session.cases[id] = Case(
                id, path, tuple(name), Outcome(str(rest["outcome"])), line, message
            )
        case {"event": "load_error", "path": path, "message": message}:
            session.load_errors.append(LoadError(path, process.plain(message)))
        case {"event": "plan", "ids": ids}:
            session.planned = ids
        case {"event": "running", "id": id}:
            session.running = id
        case {"event": "end", "status": status, "stopped": stopped}:
            session.ended, session.status, session.stopped = True, status, process.plain(stopped)


def _crash(job: Job, finished: process.Finished) -> LoadError | None:
    """The project's own code raising before any test was found: in settings, or in a plugin."""
    files = (job.snapshot.relative(job.cwd / file) for file in _FRAME.findall(finished.output))
    causes = _EXCEPTION.findall(finished.output)
    ours = any(file and file in job.snapshot.tree for file in files)
    if finished.code and causes and ours and not _MISSING.search(finished.output):
        return LoadError(job.suite.root, causes[-1][:300].replace(f"{job.snapshot.path}/", ""))
    return None


def _problem(
    job: Job,
    command: str,
    finished: process.Finished,
    sessions: list[_ProcessJournal],
    cases: Mapping[str, Case],
) -> str:
    cut_short = [session for session in sessions if session.stopped or not session.ended]
    during = next((f" in {session.running}" for session in cut_short if session.running), "")
    if finished.timed_out:
        return (
            f"The tests timed out after {job.timeout:g} s{during}. "
            "Fix what hangs, or raise checks.timeout in sayso.toml."
        )
    if not sessions:
        return _never_started(command, finished)
    if cut_short:
        reasons = (session.stopped.splitlines()[0] for session in cut_short if session.stopped)
        raised = _EXCEPTION.findall(finished.output) if finished.code and not during else []
        exited = raised[-1][:300] if raised else f"the process exited with status {finished.code}"
        why = next(reasons, exited)
        return f'The test run ended early{during}: {why}. Run "{command}" to see why.'
    if unrun := sorted({id for s in sessions for id in s.planned or ()} - cases.keys()):
        return (
            f"{len(unrun)} of the collected tests never ran, such as {unrun[0]}. "
            "Remove the option or hook that keeps them from running."
        )
    return ""


def _never_started(command: str, finished: process.Finished) -> str:
    if missing := _MISSING.search(finished.output):
        return (
            f"{missing[1] or missing[2]} is not installed in the project's environment. Install "
            "the project's test dependencies, activate the environment that has them, or set "
            "checks.test in sayso.toml."
        )
    said = process.tail(finished.output, 4)
    return (
        f'"{command}" exited with status {finished.code} and reported no test run. Make it run '
        f"the tests, or set checks.test in sayso.toml to the runner's own command.\n{said}"
    ).strip()
