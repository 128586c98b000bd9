"""Running the checks within a stop's budget: all the tests if they fit, else the nearest."""

import time

from sayso import runners
from sayso.check import check_change
from sayso.checks.options import Options
from sayso.config import Config
from sayso.git import Change
from sayso.guard import selection
from sayso.guard.evidence.from_report import Checked
from sayso.guard.timings import ALL, Timings
from sayso.record.reports import Record
from sayso.report import Report, Verdict, count

# A run gets this share of the time left. The rest is for a failure: run again, and on the base.
SHARE = 0.7


def check_within(change: Change, policy: Config, deadline: float) -> Checked:
    timings = Timings(Record.of(change.repository))
    tests, whole = selection.test_files(change.head), timings.of(ALL)

    def fits() -> bool:
        return (whole or 0) < (deadline - time.monotonic()) * SHARE

    def run(only: list[str]) -> Report | None:
        started = time.monotonic()
        report = check_change(change, policy, Options(deadline=deadline, only=tuple(only)))
        finished = time.monotonic() < deadline
        if report.cells and not report.reused:
            spent = sum(cell.seconds for cell in report.cells if cell.purpose == "everything")
            timings.note(only or [ALL], spent or time.monotonic() - started, finished=finished)
        return report if finished or report.verdict is not Verdict.UNVERIFIED else None

    ran: list[str] = []
    latest = None
    if not fits() or (whole is None and len(tests) > 1):
        for ring in _rings(change, policy):
            seconds = (deadline - time.monotonic()) * SHARE
            chosen = timings.fitting(ring, seconds, (whole or 0) / len(tests))
            if not chosen or (fits() and len(ran) + len(chosen) == len(tests)):
                continue
            if (report := run(chosen)) is None:
                break
            latest, ran = report, ran + chosen
            if report.verdict in (Verdict.FAIL, Verdict.NEEDS_HUMAN):
                return Checked(report, tuple(ran), _partial(ran, tests))
            if fits():
                break  # the rest may well fit in one run
    if fits() and (report := run([])):
        return Checked(report)
    slow = f"The whole suite does not fit the guard's budget of {policy.guard.budget:g} s."
    return Checked(latest, tuple(ran), f"{slow} {_partial(ran, tests)}")


def _rings(change: Change, policy: Config) -> list[list[str]]:
    """A command that sayso does not know cannot be told which files to run."""
    suites = runners.find_suites(change.head, policy.checks)
    selective = suites and all(suite.runner.name != "command" for suite in suites)
    return selection.rings(change) if selective else []


def _partial(ran: list[str], tests: list[str]) -> str:
    if not ran:
        return "No test ran to its end."
    return f"A partial run: the nearest {len(ran):,} of {count(len(tests), 'test file')}."
