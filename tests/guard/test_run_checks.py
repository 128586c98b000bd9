"""Which claims go to the checks, which report serves, and what runs within the budget."""

import time

import pytest

from sayso.config import Config
from sayso.git import FileChange, Repository, read_change
from sayso.guard import budget, run_checks
from sayso.guard.claims import ClaimKind
from sayso.guard.evidence.from_report import Checked
from sayso.guard.selection import ALL, DOUBT_SECONDS, Timings, ran_to_the_end
from sayso.record.reports import Record
from sayso.report import Cell, CellPurpose, CheckResult, GateKind, GateResult, GateStatus, Verdict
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
        ("tests supported passed", {"failing": True}, True),
        ("done supported owned-up", {"unjudged": True}, True),
        ("lint unsupported no-run", {"unjudged": True}, True),
        ("lint contradicted failed", {"unjudged": True}, False),
    ],
)
def test_the_checks_settle_only_what_they_can_show(claim, fields, settles):
    assert run_checks.checks_can_settle(assessed(claim), situation(**fields)) == settles


@pytest.mark.parametrize(
    ("earlier", "kind", "touched", "serves"),
    [
        (report(), "tests", True, True),
        (report(Verdict.FAIL), "tests", False, False),
        (report(), "lint", False, True),
        (report(base="other"), "lint", False, False),
        (report(base="other", name="lint"), "lint", False, True),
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

    def start(known, *results):
        def run(name):
            runs.append(name)
            seconds, made = results[len(runs) - 1]
            clock[0] += seconds
            return made

        def check(_change, _config, options):
            return run("".join(path[5] for path in options.only) or "rest")

        def whole(deadline):
            return run("all") if deadline else runs.append("later")

        runs.clear()
        clock[0] = 0.0
        (record.folder / "guard/timings.json").unlink(missing_ok=True)
        if known:
            Timings(record).note([ALL], known, finished=True)
        monkeypatch.setattr(budget, "check_change", check)
        monkeypatch.setattr(budget, "check_head", lambda *_, **__: run("head"))
        planned = budget.BudgetedRun(change, Config(), 100, whole)
        return planned, runs, lambda: Timings(record).of(ALL)

    monkeypatch.setattr(budget, "rings", lambda *_: [[f"test_{c}.py"] for c in "abc"])
    monkeypatch.setattr(budget, "time", type("Clock", (), {"monotonic": lambda: clock[0]}))
    return start


PASSES, FAILS, CUT = report(), report(Verdict.FAIL), report(Verdict.UNVERIFIED)
# The whole check's known time, and each run's seconds and report. Then what ran, which files the
# answer is limited to, its report, and whether the checks go on in the background.
PLANS = [
    (10, [(10, PASSES)], "all", "", PASSES, False),
    (10, [(100, None)], "all", "", None, True),
    (None, [(1, CUT), (9, PASSES)], "a all", "", PASSES, False),
    (None, [(1, FAILS)], "a", "a", FAILS, False),
    (None, [(200, CUT)], "a later", "", None, True),
    (90, [(1, CUT)] * 4, "a b c rest later", "abc", CUT, True),
    (90, [(1, CUT), (1, FAILS)], "a b", "ab", FAILS, False),
    (900, [(1, FAILS)], "rest", "", FAILS, False),
    (900, [(1, CUT)], "rest later", "", None, True),
]


def test_the_whole_check_runs_if_it_fits_and_else_the_nearest_tests_and_the_gates(budgeted):
    for known, results, *expected in PLANS:
        planned, runs, _ = budgeted(known, *results)
        checked = planned.of_change()
        only = "".join(path[5] for path in checked.only)
        assert [" ".join(runs), only, checked.report, checked.goes_on] == expected, results


def test_a_gate_that_runs_out_of_time_beside_the_agents_own_run_goes_on(budgeted):
    names = dict.fromkeys(("tool", "command", "title", "source", "folder"), "")
    for status, expected in [(GateStatus.PASSED, "rest"), (GateStatus.TIMED_OUT, "rest later")]:
        gates = (GateResult(kind=GateKind.BUILD, status=status, **names),)
        planned, runs, _ = budgeted(None, (1, report(Verdict.UNVERIFIED, gates=gates)))
        planned.beside_own_run([])
        assert " ".join(runs) == expected


def test_a_ring_that_holds_every_test_runs_as_the_whole_suite(budgeted, monkeypatch):
    monkeypatch.setattr(budget, "rings", lambda *_: [[f"test_{c}.py" for c in "abc"]])
    planned, runs, _ = budgeted(None, (1, PASSES))
    assert (planned.of_change(), runs) == (Checked(PASSES), ["all"])


def test_a_check_that_outlasted_the_budget_is_not_waited_for_again(budgeted):
    planned, _, timed = budgeted(10, (100, None))
    planned.of_change()
    assert timed() > 100


def test_with_no_change_a_suite_that_does_not_fit_is_not_started(budgeted):
    for whole, tests, result, made, in_time, seconds in [
        (90, True, (1, PASSES), None, False, 90),
        (90, False, (1, report(cells=())), report(cells=()), True, 90),
        (10, True, (1, PASSES), PASSES, True, 1),
        (10, True, (200, CUT), CUT, False, 2),
    ]:
        planned, _, timed = budgeted(whole, result)
        checked = planned.of_head(tests=tests, lint=True)
        assert (checked.report, not checked.shortfall, timed()) == (made, in_time, seconds)
