"""What runs before the hook has to reply, and what goes on in the background."""

import time
from collections.abc import Callable, Sequence

from sayso.check import check_change, check_head
from sayso.checks.importers import test_files
from sayso.checks.options import Options
from sayso.config import Config
from sayso.git import Change
from sayso.guard.evidence.from_report import Checked
from sayso.guard.selection import ALL, OTHER_CHECKS, Timings, rings, suite_seconds
from sayso.record.reports import Record
from sayso.report import GateStatus, Report, Unreached, Verdict, count

# A run gets this share of the time left. The rest is for a failure: run again, and on the base.
SHARE = 0.7
_REFUSED = (Verdict.FAIL, Verdict.NEEDS_HUMAN)
_BUT_TESTS, _TESTS = ("gates", "app", "lines", "deep"), ("tests", "coverage", "lines", "deep")
# Starts the whole check, unless it runs already, and waits for it until a deadline.
WholeRun = Callable[[float], Report | None]


class BudgetedRun:
    """The whole check if it fits before the deadline, else the nearest tests and the gates."""

    def __init__(self, change: Change, config: Config, deadline: float, whole: WholeRun) -> None:
        self._change, self._config, self._deadline = change, config, deadline
        self._timings, self._run_whole = Timings(Record.of(change.repository)), whole
        self._whole = self._timings.of(ALL)
        self._slow = f"The checks do not fit the guard's budget of {config.guard.budget:g} s."

    def of_change(self) -> Checked:
        total = len(test_files(self._change.head))
        known_to_fit = self._whole is not None and self._fits()
        latest, ran = (None, []) if known_to_fit else self._nearest_first(total)
        partial = f"A partial run: the nearest {len(ran):,} of {count(total, 'test file')}."
        if latest and latest.verdict in _REFUSED:
            return Checked(latest, tuple(ran), partial)
        if not self._fits() and (rest := self._other_checks([])) and rest.verdict in _REFUSED:
            return Checked(rest, tuple(ran), partial)
        checked = self.in_background(wait=self._fits())
        if checked.report or not ran:
            return checked
        return Checked(latest, tuple(ran), f"{checked.shortfall} {partial}", goes_on=True)

    def beside_own_run(self, new_tests: list[str]) -> Checked:
        """All but the tests that the agent has just seen pass."""
        if report := self._other_checks(new_tests):
            return Checked(report, tuple(new_tests), spared=True)
        return self.in_background()

    def in_background(self, *, wait: bool = False) -> Checked:
        started = time.monotonic()
        report = self._run_whole(self._deadline if wait else 0.0)
        if wait and not report:
            self._timings.note([ALL], time.monotonic() - started, finished=False)
        if report:
            return Checked(report)
        return Checked(shortfall=f"{self._slow} They go on in the background.", goes_on=True)

    def of_head(self, *, tests: bool, lint: bool) -> Checked:
        """For a claim with no change behind it."""
        if tests and not self._fits():
            return Checked(shortfall=self._slow)
        report = check_head(self._change, self._config, self._deadline, tests=tests, lint=lint)
        finished = self._seconds() > 0
        if report.cells:
            self._timings.note([ALL], report.cells[0].seconds, finished=finished)
        return Checked(report, shortfall="" if finished else self._slow)

    def _nearest_first(self, total: int) -> tuple[Report | None, list[str]]:
        latest, ran = None, list[str]()
        for ring in rings(self._change, self._config):
            chosen = self._timings.fitting(ring, self._seconds(), (self._whole or 0) / total)
            if not chosen or (self._fits() and len(ran) + len(chosen) == total):
                continue
            if (report := self._partial(chosen, chosen, _BUT_TESTS)) is None:
                break
            latest, ran = report, ran + chosen
            if report.verdict in _REFUSED or self._fits():  # the rest may well fit in one run
                break
        return latest, ran

    def _other_checks(self, tests: list[str]) -> Report | None:
        if (self._timings.of(OTHER_CHECKS) or 0) >= self._seconds():
            return None
        return self._partial([OTHER_CHECKS], tests, ("lines", "deep") if tests else _TESTS)

    def _partial(
        self, timed: list[str], only: Sequence[str], skip: tuple[str, ...]
    ) -> Report | None:
        """None if the deadline left it with no verdict."""
        started, options = (
            time.monotonic(),
            Options(deadline=self._deadline, only=(*only,), skip=skip),
        )
        report = check_change(self._change, self._config, options)
        finished = self._seconds() > 0 and not _ran_out_of_time(report)
        if not report.reused:
            spent = (timed == only and suite_seconds(report)) or time.monotonic() - started
            self._timings.note(timed, spent, finished=finished)
        return report if finished or report.verdict is not Verdict.UNVERIFIED else None

    def _seconds(self) -> float:
        return (self._deadline - time.monotonic()) * SHARE

    def _fits(self) -> bool:
        return (self._whole or 0) < self._seconds()


def _ran_out_of_time(report: Report) -> bool:
    """The gates and the program give up before the deadline, and do not hold back a pass."""
    routes = (route.cause is Unreached.TIME for route in report.routes if route.changed)
    return any(gate.status is GateStatus.TIMED_OUT for gate in report.gates) or any(routes)
