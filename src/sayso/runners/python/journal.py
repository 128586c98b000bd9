"""Running a command with a recorder injected, and reading the journals that it leaves."""

import json
import re
import tempfile
from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from pathlib import Path

from sayso import process
from sayso.runners.base import Case, Job, LoadError, Outcome, Run, merged

_FRAME = re.compile(r'File "(.+?)", line \d+')
_EXCEPTION = re.compile(r"^(?:INTERNALERROR> )?([\w.]+(?:Error|Exception|Configured)\b.*)", re.M)
_MISSING = re.compile(
    r"No module named '?(pytest|django)'?$|\b([\w.-]+): (?:command )?not found$", re.M
)
_NO_TESTS = 5
# tox hands its commands only the variables that it is told to.
_THROUGH_TOX = "testenv.pass_env+=SAYSO_*,PYTEST_PLUGINS,PYTHONPATH"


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

    @property
    def started(self) -> bool:
        return bool(self.cases or self.load_errors or self.running) or self.planned is not None


def record(job: Job, command: str, variable: str, *, listing: bool) -> Run:
    """Run a command. The recorder in it finds its request through the environment `variable`."""
    folder = Path(tempfile.mkdtemp(prefix="journals-", dir=job.scratch))
    (folder / "request.json").write_text(json.dumps(_request(job, listing)))
    tox = ";".join(filter(None, [job.env.get("TOX_OVERRIDE"), _THROUGH_TOX]))
    finished = job.execute(command, {"TOX_OVERRIDE": tox, variable: str(folder / "request.json")})
    sessions = list(map(_read, sorted(folder.glob("*.jsonl"))))
    run = merged([Run(session.cases, session.load_errors) for session in sessions])
    code = finished.code or max((s.status for s in sessions if s.status != _NO_TESTS), default=0)
    run = replace(run, exit_code=code, output=process.tail(finished.output, 40))
    started = finished.timed_out or any(session.started for session in sessions)
    if not started and (crash := _crash(job, finished)):
        return replace(run, load_errors=[crash])
    return replace(run, problem=_problem(job, command, finished, sessions, run.cases))


def _request(job: Job, listing: bool) -> dict[str, object]:
    return {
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
    if finished.timed_out:
        return job.timed_out(command, _during(cut_short))
    if not sessions:
        return _never_started(command, finished)
    if cut_short:
        why = _why_cut_short(finished, cut_short)
        return f'The test run ended early{_during(cut_short)}: {why}. Run "{command}" to see why.'
    if unrun := sorted(set[str]().union(*(s.planned or () for s in sessions)) - cases.keys()):
        return (
            f"{len(unrun)} of the collected tests never ran, such as {unrun[0]}. "
            "Remove the option or hook that keeps them from running."
        )
    return ""


def _during(sessions: list[_ProcessJournal]) -> str:
    return next((f" in {session.running}" for session in sessions if session.running), "")


def _why_cut_short(finished: process.Finished, sessions: list[_ProcessJournal]) -> str:
    reasons = (session.stopped.splitlines()[0] for session in sessions if session.stopped)
    raised = _EXCEPTION.findall(finished.output) if finished.code and not _during(sessions) else []
    exited = raised[-1][:300] if raised else f"the process exited with status {finished.code}"
    return next(reasons, exited)


def _never_started(command: str, finished: process.Finished) -> str:
    if missing := _MISSING.search(finished.output):
        return (
            f"{missing[1] or missing[2]} is not installed in the project's environment. Install "
            "the project's test dependencies, activate the environment that has them, or set "
            "checks.test in sayso.toml."
        )
    output = process.tail(finished.output, 4)
    return (
        f'"{command}" exited with status {finished.code} and reported no test run. Make it run '
        f"the tests, or set checks.test in sayso.toml to the runner's own command.\n{output}"
    ).strip()
