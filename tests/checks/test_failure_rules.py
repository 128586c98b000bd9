"""Whose fault a failure is, what is proven, and what is left out: rows of made-up results."""

import pytest

from sayso import runners
from sayso.checks import regression
from sayso.checks.regression.fail_before import judge_fail_before
from sayso.checks.regression.failures import judge_failures
from sayso.checks.regression.gaps import find_gaps
from sayso.checks.regression.ignored_files import named_in
from sayso.checks.regression.matrix import Matrix
from sayso.checks.regression.results import Results
from sayso.report import Intent
from sayso.runners.base import Suite
from support.scenes import COMMAND, FILE, PASSED, SKIPPED, evidence_of, key, ran, run, verdicts

TESTS = """import yaml, cart
def test_total():
    assert cart.total([1]) == 1
    assert cart.total([]) == 0
def test_other():
    assert cart.other()
"""
FILES = {
    "cart.py": "def total(prices):\n    return sum(prices)\ndef other():\n    return 1\n",
    FILE: TESTS,
    "requirements.txt": "pyyaml==5\nleft-padding\npytest\n",
}
EDIT, UPGRADE = ("cart.py", "sum", "max"), ("requirements.txt", "==5", "==6")
ADDS = (FILE, "def test_other", "def test_new():\n    assert cart.total([2])\ndef test_other")
REWRITES = (FILE, "== 0", "== 2")
WRONG, DOWN, UNINSTALLED = "assert 1 == 2", "Connection refused", "No module named 'left_padding'"
IN_CODE, UNDECLARED = "TypeError: no\ncart.py:2", "No module named 'nowhere'"
AT = f"{{}}: no\n{FILE}:{{}}".format
STOPPED, OLD, WORSE = "could-not-run:unverified", "already-failing", "fails-differently:needs-human"
TIMED_OUT = ran(problem="Timed out")


def total(outcome):
    return {"test_total": outcome}


def both(now, was):
    return {"head": total(now), "base": total(was)}


def unloaded(message, path=FILE):
    return ran({"test_more.py::test_more": PASSED}, {path: message})


def command(output):
    return ran({COMMAND: "exit status 1"}, output=output, exit_status_only=True)


NEW = {"head": {"test_new": WRONG}}
FAILURES = {
    "a regression": ([EDIT], both(WRONG, PASSED), "regression:fail"),
    "flaky": ([EDIT], both(WRONG, PASSED) | {"again": {}}, "flaky"),
    "flaky, on what the first run made": (
        [EDIT],
        both(f"No such file or directory: '{__file__}'", PASSED) | {"again": {}},
        "flaky:needs-human",
    ),
    "flaky, with a file that is still missing": (
        [EDIT],
        both("No such file or directory: '/no/such/file'", PASSED) | {"again": {}},
        "flaky",
    ),
    "was skipped": ([EDIT], both(WRONG, SKIPPED), "new-test-fails:fail"),
    "new": ([ADDS], NEW, "new-test-fails:fail"),
    "new, in a file that did not load": (
        [ADDS],
        NEW | {"base": unloaded("x")},
        "new-test-fails:fail",
    ),
    "old, in a file that did not load": (
        [EDIT],
        {"head": total(WRONG), "base": unloaded("x")},
        OLD,
    ),
    "old, in a file that did not load, and now in changed code": (
        [EDIT],
        {"head": total(IN_CODE), "base": unloaded("x")},
        OLD,
    ),
    "the base timed out": ([EDIT], {"head": total(WRONG), "base": TIMED_OUT}, STOPPED),
    "added, and the base timed out": (
        [ADDS],
        NEW | {"base": TIMED_OUT, "listing": Results()},
        "new-test-fails:fail",
    ),
    "a new row, and the base timed out": (
        [EDIT],
        {"head": {"test_total[1]": WRONG}, "base": TIMED_OUT},
        "new-test-fails:fail",
    ),
    "a new suite": ([EDIT], {"head": total(WRONG), "base": Results()}, "new-test-fails:fail"),
    "a package is not installed": ([EDIT], both(UNINSTALLED, PASSED), STOPPED),
    "a service that the change stops": ([EDIT], both(DOWN, PASSED), "regression:fail"),
    "red already": ([EDIT], both(WRONG, WRONG), OLD),
    "stopped, near the change": ([EDIT], both(DOWN, DOWN), STOPPED),
    "stopped, and no code changed": ([ADDS], both(DOWN, DOWN), OLD),
    "stopped in changed code": ([EDIT], both(f"{DOWN}\ncart.py:2", AT("KeyError", 3)), STOPPED),
    "stopped by an undeclared package": ([EDIT], both(UNDECLARED, UNDECLARED), STOPPED),
    "stopped by what it printed": (
        [EDIT],
        both(WRONG, WRONG) | {"again": ran(total(WRONG), output="EADDRINUSE")},
        STOPPED,
    ),
    "on an upgraded package": ([UPGRADE], both(AT("KeyError", 3), AT("KeyError", 3)), STOPPED),
    "now in changed code": ([EDIT, REWRITES], both(IN_CODE, AT("KeyError", 3)), WORSE),
    "in changed code only once": (
        [EDIT],
        both(IN_CODE, AT("KeyError", 3)) | {"again": total(AT("KeyError", 3))},
        OLD,
    ),
    "sooner": ([EDIT], both(AT("KeyError", 3), AT("KeyError", 4)), WORSE),
    "further": ([EDIT], both(AT("KeyError", 4), AT("KeyError", 3)), OLD),
    "sooner, and edited": ([EDIT, REWRITES], both(AT("KeyError", 3), AT("KeyError", 4)), OLD),
    "sooner, and no code changed": (
        [("README.md", "Hi")],
        both(AT("KeyError", 3), AT("KeyError", 4)),
        OLD,
    ),
    "another error on its line": ([EDIT], both(AT("KeyError", 3), AT("OSError", 3)), WORSE),
    "another error, far from the change": (
        [("cart.py", "return 1", "return 2")],
        both(AT("KeyError", 3), AT("OSError", 3)),
        OLD,
    ),
    "now gets to its assertion": ([EDIT], both(AT("AssertionError", 3), IN_CODE), OLD),
    "now gets to another error": ([EDIT], both(AT("KeyError", 3), IN_CODE), WORSE),
    "asserts, where a service was down": (
        [EDIT],
        both(AT("AssertionError", 3), f"OSError: {DOWN}"),
        WORSE,
    ),
    "a command, as before": ([EDIT], {"head": command("FAIL: a"), "base": command("FAIL: a")}, OLD),
    "a command, anew": ([EDIT], {"head": command("FAIL: b"), "base": command("FAIL: a")}, WORSE),
    "a new command prints that it needs a service": (
        [EDIT],
        {"head": command(DOWN), "base": Results({})},
        STOPPED,
    ),
    "a new command fails": (
        [EDIT],
        {"head": command("no"), "base": Results({})},
        "new-test-fails:fail",
    ),
    "a redefined command needs the network": (
        [("Makefile", "test:\n\tpip install .\n")],
        {"head": command("Could not resolve host"), "base": ran({COMMAND: PASSED})},
        STOPPED,
    ),
    "the same command now finds no service": (
        [EDIT],
        {"head": command(DOWN), "base": ran({COMMAND: PASSED})},
        "regression:fail",
    ),
    "no longer loads": ([EDIT], {"head": unloaded("SyntaxError")}, "load-error:fail"),
    "no longer loads, for a service": ([EDIT], {"head": unloaded(DOWN)}, "load-error:fail"),
    "a new file needs a service": (
        [("test_a.py", "")],
        {"head": unloaded(DOWN, "test_a.py")},
        STOPPED,
    ),
    "does not load without a package": ([EDIT], {"head": unloaded(UNINSTALLED)}, STOPPED),
    "does not load, and the base timed out": (
        [EDIT],
        {"head": unloaded("x"), "base": TIMED_OUT},
        STOPPED,
    ),
    "never loaded": ([EDIT], {"head": unloaded("x"), "base": unloaded("x")}, OLD),
    "was never listed": ([EDIT], {"head": unloaded("x"), "listing": unloaded("x")}, OLD),
    "never loaded, for a package": (
        [EDIT],
        {"head": unloaded(UNDECLARED), "base": unloaded(UNDECLARED)},
        STOPPED,
    ),
    "never loaded, and now in changed code": (
        [EDIT],
        {"head": unloaded(IN_CODE), "base": unloaded(AT("KeyError", 1))},
        WORSE,
    ),
    "never loaded, in the same changed code": (
        [EDIT],
        {"head": unloaded(IN_CODE), "base": unloaded(IN_CODE)},
        OLD,
    ),
    "never loaded, now in another way": (
        [EDIT],
        {"head": unloaded(AT("OSError", 1)), "base": unloaded(AT("KeyError", 1))},
        OLD,
    ),
    "never loaded, and now a service stops changed code": (
        [EDIT],
        {"head": unloaded(f"OSError: {DOWN}\ncart.py:2"), "base": unloaded(AT("KeyError", 1))},
        STOPPED,
    ),
    "never loaded, on an upgraded package": (
        [UPGRADE],
        {"head": unloaded(AT("KeyError", 1)), "base": unloaded(AT("KeyError", 1))},
        STOPPED,
    ),
}


@pytest.mark.parametrize(("edits", "cells", "found"), FAILURES.values(), ids=FAILURES)
def test_whose_fault_a_failure_is(context_of, edits, cells, found):
    context = context_of(FILES, *edits)
    assert verdicts(judge_failures(context, evidence_of(context, **cells))) == [found]


def test_an_upgrade_that_setup_installs_is_no_excuse(context_of):
    context = context_of(FILES, UPGRADE, toml="[checks]\nsetup = 'true'")
    evidence = evidence_of(context, **both(AT("KeyError", 3), AT("KeyError", 3)))
    assert verdicts(judge_failures(context, evidence)) == [OLD]


@pytest.mark.parametrize(("was", "quoted"), [(WRONG, False), ("assert 3 == 2", True)])
def test_an_old_failure_is_quoted_only_where_it_differs(context_of, was, quoted):
    context = context_of(FILES, EDIT)
    (found,) = judge_failures(context, evidence_of(context, **both(WRONG, was)))
    assert (found.evidence != WRONG) is quoted


ONLY_STATUS = {"head": ran({COMMAND: PASSED}, exit_status_only=True), "before": command("")}
PROOFS = {
    "proven": ({"before": {"test_new": WRONG}}, Intent.FIX, "pass", False, []),
    "by a missing name": ({"before": {"test_new": "NameError"}}, Intent.FIX, "pass", True, []),
    "by an exit status": (ONLY_STATUS, Intent.FIX, "pass", True, []),
    "unproven": ({}, None, "pass", False, ["no-failing-test"]),
    "an unproven fix": ({}, Intent.FIX, "fail", False, ["no-failing-test:fail"]),
    "flaky": (
        {"before": {"test_new": WRONG}, "flaky": {key("test_new"), key("test_other")}},
        None,
        "pass",
        False,
        ["flaky", "no-failing-test"],
    ),
    "a fix that could not be tried": ({"before": TIMED_OUT}, Intent.FIX, "unverified", False, []),
    "could not be tried": ({"before": TIMED_OUT}, None, "pass", False, ["no-failing-test"]),
}


@pytest.mark.parametrize("name", PROOFS)
def test_what_shows_that_a_change_does_something(context_of, name):
    cells, intent, *expected = PROOFS[name]
    judged = judge_fail_before(evidence_of(context_of(FILES, EDIT, ADDS), **cells), intent)
    assert [
        judged.checks[0].verdict,
        judged.checks[0].weaker,
        verdicts(judged.findings),
    ] == expected


@pytest.mark.parametrize(
    ("cells", "start"),
    [
        ({"before": unloaded("ImportError")}, "1 test fails "),
        ({"before": total(WRONG) | {"test_new": WRONG}}, "2 tests fail "),
        (ONLY_STATUS, "the test command fails "),
    ],
)
def test_the_proof_counts_no_old_test_of_a_file_that_did_not_load(context_of, cells, start):
    judged = judge_fail_before(evidence_of(context_of(FILES, EDIT, ADDS), **cells), None)
    assert judged.checks[0].summary.startswith(start)


EMPTY = (FILE, "def test_other", "def test_new():\n    pass\ndef test_other")
GO = ("tool/main.go", "package main\n")
GAPS = {
    "none": ([EDIT, ADDS], {}, 0, 0),
    "a timeout": ([EDIT], {"head": ran(total(PASSED), problem="Timed out")}, 1, 0),
    "no test passed": ([EDIT], {"head": ran(total(SKIPPED))}, 1, 0),
    "only a flaky one passed": ([EDIT], {"head": ran(total(WRONG)), "again": {}}, 0, 0),
    "no test passed, far from the change": ([("a.cfg", "1")], {"head": ran()}, 1, 0),
    "no suite for the language": ([GO], {}, 1, 1),
    "no suite for a part": ([GO, EDIT], {}, 0, 1),
    "no suite, but its tests changed": ([GO, REWRITES], {}, 0, 1),
    "the new test is skipped": ([EDIT, ADDS], {"head": {"test_new": SKIPPED}}, 1, 0),
    "the new test is not collected": ([EDIT, ADDS], {"head": {"test_new": None}}, 1, 0),
    "the new test is empty": ([EDIT, EMPTY], {}, 1, 0),
    "an empty test, and no code": ([EMPTY], {}, 0, 0),
    "the new test has a made-up name": (
        [EDIT, ADDS],
        {"head": {"test_new": None, "a": PASSED}},
        0,
        0,
    ),
    "a command shows no single test": (
        [EDIT, EMPTY],
        {"head": ran(total(PASSED), exit_status_only=True)},
        0,
        0,
    ),
    "a timeout explains the missing test": ([EDIT, ADDS], {"head": TIMED_OUT}, 1, 0),
}


@pytest.mark.parametrize(("edits", "cells", "reasons", "aside"), GAPS.values(), ids=GAPS)
def test_what_a_run_cannot_speak_for(context_of, edits, cells, reasons, aside):
    context = context_of(FILES, *edits)
    found = find_gaps(context, Matrix.of(context).new_suites, evidence_of(context, **cells))
    assert tuple(map(len, found)) == (reasons, aside)


PACKAGES = {
    "far, and timed out": ("web", [EDIT], run(problem="Timed out"), (0, 1)),
    "far, with stale output": ("web", [EDIT], run(problem="Stale", stale_output=True), (1, 0)),
    "near, and timed out": ("web", [("web/a.py", "2")], run(problem="Timed out"), (1, 0)),
    "near, with no test, beside tests": ("web", [("web/a.py", "2")], run(), (0, 1)),
    "near, and all skipped": ("web", [("web/a.py", "2")], run({"a.py::a": SKIPPED}), (1, 0)),
    "near, and does not load": ("web", [("web/a.py", "2")], run({}, {"web": "x"}), (1, 0)),
    "nothing is near": ("web", [("a.cfg", "2")], run(problem="Timed out"), (0, 1)),
    "deleted": ("gone", [EDIT], run(problem="No such folder"), (0, 0)),
}


@pytest.mark.parametrize(("root", "edits", "other", "found"), PACKAGES.values(), ids=PACKAGES)
def test_a_second_suite_that_shows_nothing(context_of, root, edits, other, found):
    context = context_of(FILES | {"web/a.py": "1"}, *edits)
    (own,) = runners.find_suites(context.change.head, context.config.checks)
    evidence = evidence_of(context, head=Results({"pytest": run(total(PASSED)), "other": other}))
    suites = {"pytest": own, "other": Suite(own.runner, root, own.command)}
    assert tuple(map(len, find_gaps(context, suites, evidence))) == found


SUMMARIES = {
    "2 passed": {},
    "1 of 2 broke": both(WRONG, PASSED),
    "1 passed, 1 failed": both(WRONG, WRONG),
    "1 passed, 1 flaky": {"head": total(WRONG), "again": {}},
    "1 passed, 1 skipped, but 1 old test no longer holds": {
        "head": total(SKIPPED),
        "hidden": total(WRONG),
        "before": ran(),
    },
    "1 passed, 1 file did not load": {"head": unloaded("SyntaxError")},
    "0 passed, 1 file did not load": {"head": ran({}, {FILE: "SyntaxError"})},
    "the command passes, by its exit status alone": ONLY_STATUS
    | {"listing": ran(), "base": ran(), "hidden": ran()},
}


@pytest.mark.parametrize(("summary", "cells"), SUMMARIES.items(), ids=SUMMARIES)
def test_the_summary_counts_the_tests(context_of, summary, cells):
    context = context_of(FILES, EDIT)
    judged = regression.judge(Matrix.of(context), evidence_of(context, **cells))
    assert judged.checks[0].summary == summary


@pytest.mark.parametrize(
    ("edit", "options", "cells", "checks"),
    [
        (EDIT, {}, {}, ["pass", "pass"]),
        (EDIT, {"intent": Intent.REFACTOR}, {}, ["pass"]),
        (ADDS, {}, {}, ["pass"]),
        (EDIT, {}, both(WRONG, PASSED), ["fail"]),
        (EDIT, {"only": (FILE,)}, {}, ["unverified"]),
    ],
    ids=["code", "a refactor", "only tests", "failing", "a partial run"],
)
def test_proof_is_asked_only_of_new_code_that_passes(context_of, edit, options, cells, checks):
    context = context_of(FILES, edit, **options)
    judged = regression.judge(Matrix.of(context), evidence_of(context, **cells))
    assert [check.verdict for check in judged.checks] == checks


def test_many_findings_of_one_rule_are_capped_and_still_block(context_of):
    context, rows = context_of(FILES, EDIT), {f"test_total[{n}]": WRONG for n in range(60)}
    judged = regression.judge(Matrix.of(context), evidence_of(context, head=rows))
    assert verdicts(judged.findings) == ["new-test-fails:fail"] * 51


@pytest.mark.parametrize(
    ("line", "path", "is_named"),
    [
        ("open('rates.json')", "data/rates.json", True),
        ("import limits", "limits.py", True),
        ("limits = 1", "limits.py", False),
        ("import rates", "rates.json", False),
        ("import limits", "build/limits.py", False),
        ("from build.limits import LOW", "build/limits.py", True),
    ],
)
def test_which_ignored_files_a_line_may_need(line, path, is_named):
    assert bool(named_in([line], [path])) is is_named
