"""Which claims go to the checks, which report serves, and what runs within the budget."""

import time

import pytest

from sayso.config import Config
from sayso.git import FileChange, Repository, read_change
from sayso.guard import run_checks
from sayso.guard.claims import ClaimKind
from sayso.guard.evidence.from_report import Checked
from sayso.guard.selection import ALL, DOUBT_SECONDS, Timings, ran_to_the_end
from sayso.record.reports import Record
from sayso.report import Cell, CellPurpose, CheckResult, Verdict
from support.guard import assessed, situation
from support.reports import a_report


def cell(purpose=CellPurpose.EVERYTHING, failed=0, seconds=1):
    counts = {"passed": 1, "failed": failed, "skipped": 0, "seconds": seconds}
    return Cell(suite="", code="new", tests="new", purpose=purpose, **counts)


def report(verdict=Verdict.PASS, cells=(cell(),), floor=Verdict.PASS, name="tests", **fields):  # noqa: B008
    check = CheckResult(name=name, verdict=verdict, summary="", floor=floor)
    return a_report(verdict, checks=(check,), cells=cells, **{"base": "base"} | fields)


@pytest.mark.parametrize(
    ("claim", "fields", "settles"),
    [
        ("tests supported passed", {}, False),
        ("tests supported passed", {"touched_tests": True}, True),
        ("done supported passed", {"review": ["high"]}, True),
        ("lint supported passed", {"touched_tests": True, "lint": "ruff"}, False),
        ("tests unsupported no-run", {"changed_source": False}, True),
        ("done unsupported owned-up", {}, False),
        ("lint unsupported no-run", {}, False),
        ("lint unsupported no-run", {"lint": "ruff"}, True),
        ("verified unsupported no-run", {}, True),
        ("verified unsupported no-run", {"changed_source": False}, False),
        ("shipped unsupported no-run", {}, False),
    ],
)
def test_the_checks_settle_only_what_they_can_show(claim, fields, settles):
    assert run_checks.checks_can_settle(assessed(claim), situation(**fields)) == settles


@pytest.mark.parametrize(
    ("earlier", "kind", "touched", "serves"),
    [
        (report(), "tests", True, True),
        (report(Verdict.FAIL), "tests", False, False),
        (report(), "lint", False, False),
        (report(name="lint"), "lint", False, True),
        (report(base="other"), "done", False, True),
        (report(base="other"), "done", True, False),
        (report(cells=(cell(failed=1),)), "done", False, True),
        (report(base="other", cells=(cell(failed=1),)), "done", False, False),
        (report(base="other", cells=(cell(CellPurpose.FLAKY, failed=1),)), "done", False, True),
    ],
)
def test_a_report_from_another_base_shows_only_a_green_run(earlier, kind, touched, serves):
    assert run_checks.can_serve(earlier, {ClaimKind(kind)}, "base", touched_tests=touched) == serves


@pytest.mark.parametrize(
    ("made", "whole"),
    [
        (report(), True),
        (report(cells=()), False),
        (report(name="lint"), False),
        (report(floor=Verdict.UNVERIFIED), False),
    ],
)
def test_a_report_is_of_the_whole_suite_if_tests_ran_and_none_was_left_out(made, whole):
    assert ran_to_the_end(made) == whole


@pytest.mark.parametrize(
    ("checked", "left"),
    [
        (Checked(), "ab"),
        (Checked(report()), ""),
        (Checked(report(Verdict.NEEDS_HUMAN, floor=Verdict.UNVERIFIED)), ""),
        (Checked(report(floor=Verdict.UNVERIFIED), only=("a",)), "b"),
    ],
)
def test_an_edited_test_stays_in_doubt_until_the_checks_have_run_it(checked, left):
    files = [FileChange(None, path, path, None, None) for path in "ab"]
    assert "".join(file.path for file in run_checks.unjudged_edits(files, checked)) == left


@pytest.mark.parametrize(
    ("claim", "made", "fields", "asked"),
    [
        ("done supported passed", report(), {}, True),
        ("done supported passed", None, {}, False),
        ("done supported passed", report(Verdict.NEEDS_HUMAN), {}, False),
        ("done supported passed", report(), {"mode": "warn"}, False),
        ("done supported passed", report(), {"subagent": True}, False),
        ("done supported passed", report(), {"review": ["high"]}, False),
        ("lint supported passed", report(), {}, False),
    ],
)
def test_the_panel_follows_passing_checks_in_the_named_tiers(claim, made, fields, asked):
    now = situation(**{"review": ["normal"]} | fields)
    assert run_checks.wants_the_panel([assessed(claim)], made, now) == asked


def test_timings_choose_the_files_that_fit_and_forget_an_unfinished_run(tmp_path, monkeypatch):
    record, now = Record(tmp_path), time.time()
    Timings(record).note(["a", "b"], 8, finished=True)
    Timings(record).note(["hung"], 50, finished=False)
    assert Timings(record).of("hung") == 100
    assert Timings(record).fitting(["a", "hung", "new", "b"], 7, usual=2) == ["a", "new"]
    assert Timings(record).fitting(["new"], 1, usual=2) == []
    monkeypatch.setattr(time, "time", lambda: now + DOUBT_SECONDS + 60)
    assert [Timings(record).of(path) for path in ("a", "hung")] == [4, None]


def test_the_suites_time_is_that_of_the_newest_run_by_anyone(tmp_path):
    record = Record(tmp_path)
    cells = (cell(seconds=7), cell(CellPurpose.FLAKY))
    record.save(report(cells=cells, head="a" * 40, created="2020-01-01T00:00:00+00:00"), "key", "")
    assert Timings(record).of(ALL) == 7
    Timings(record).note([ALL], 9, finished=True)
    assert Timings(record).of(ALL) == 9


@pytest.fixture
def budgeted(project, monkeypatch):
    """A budget of 100 s on a clock that only runs move. Each test file is a ring of its own."""
    project.commit({"test_a.py": "", "test_b.py": "", "test_c.py": ""})
    change, runs, clock = read_change(Repository.find(project.root)), [], [0.0]
    record = Record.of(change.repository)

    def start(whole, *results):
        def run(_change, _config, options=None, **_):
            runs.append("".join(path[5] for path in getattr(options, "only", ())) or "all")
            seconds, made = results[len(runs) - 1]
            clock[0] += seconds
            return made

        runs.clear()
        clock[0] = 0.0
        (record.folder / "guard/timings.json").unlink(missing_ok=True)
        if whole:
            Timings(record).note([ALL], whole, finished=True)
        monkeypatch.setattr(run_checks, "check_change", run)
        monkeypatch.setattr(run_checks, "check_head", run)
        return run_checks.BudgetedRun(change, Config(), 100), runs, lambda: Timings(record).of(ALL)

    monkeypatch.setattr(run_checks, "rings", lambda *_: [[f"test_{c}.py"] for c in "abc"])
    monkeypatch.setattr(run_checks, "time", type("Clock", (), {"monotonic": lambda: clock[0]}))
    return start


PASSES, FAILS, CUT = report(), report(Verdict.FAIL), report(Verdict.UNVERIFIED)
# The suite's known time, and each run's seconds and report. Then what ran, which files the answer
# is limited to, its report, and whether that speaks for the whole suite.
PLANS = [
    (10, [(10, PASSES)], "all", "", PASSES, True),
    (10, [(1, CUT)], "all", "", CUT, True),
    (10, [(200, FAILS)], "all", "", FAILS, True),
    (10, [(200, CUT)], "all", "", None, False),
    (None, [(1, PASSES), (9, PASSES)], "a all", "", PASSES, True),
    (None, [(1, FAILS)], "a", "a", FAILS, False),
    (None, [(200, CUT)], "a", "", None, False),
    (90, [(1, PASSES)] * 3, "a b c", "abc", PASSES, False),
    (90, [(1, PASSES), (1, FAILS)], "a b", "ab", FAILS, False),
    (90, [(80, PASSES)], "a", "a", PASSES, False),
    (900, [], "", "", None, False),
]


def test_the_whole_suite_runs_if_it_fits_and_else_the_nearest_files(budgeted):
    for whole, results, *expected in PLANS:
        budget, runs, _ = budgeted(whole, *results)
        checked = budget.of_change()
        only = "".join(path[5] for path in checked.only)
        assert [" ".join(runs), only, checked.report, not checked.shortfall] == expected, results


def test_a_ring_that_holds_every_test_runs_as_the_whole_suite(budgeted, monkeypatch):
    monkeypatch.setattr(run_checks, "rings", lambda *_: [[f"test_{c}.py" for c in "abc"]])
    budget, runs, _ = budgeted(None, (1, PASSES))
    assert (budget.of_change(), runs) == (Checked(PASSES), ["all"])


def test_a_suite_that_hung_is_not_started_again(budgeted, project):
    budget, runs, _ = budgeted(10, (200, report(Verdict.UNVERIFIED, (cell(seconds=200),))))
    budget.of_change()
    run_checks.time.monotonic = lambda: 0.0
    run_checks.BudgetedRun(read_change(Repository.find(project.root)), Config(), 100).of_change()
    assert runs == ["all"]


def test_only_a_run_that_tested_something_is_timed(budgeted):
    for made, seconds in [
        (PASSES, 1),
        (report(cells=(cell(CellPurpose.FLAKY),)), 5),
        (report(reused=True), 10),
        (report(cells=()), 10),
    ]:
        budget, _, timed = budgeted(10, (5, made))
        budget.of_change()
        assert timed() == seconds


def test_with_no_change_a_suite_that_does_not_fit_is_not_started(budgeted):
    for whole, tests, result, made, in_time, seconds in [
        (90, True, (1, PASSES), None, False, 90),
        (90, False, (1, report(cells=())), report(cells=()), True, 90),
        (10, True, (1, PASSES), PASSES, True, 1),
        (10, True, (200, CUT), CUT, False, 2),
    ]:
        budget, _, timed = budgeted(whole, result)
        checked = budget.of_head(tests=tests, lint=True)
        assert (checked.report, not checked.shortfall, timed()) == (made, in_time, seconds)
