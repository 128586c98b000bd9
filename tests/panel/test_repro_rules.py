"""What a reviewer's test, blind or not, proves by the way in which it ends. No test is run here."""

from dataclasses import replace

import pytest
from hypothesis import given
from hypothesis import strategies as st

from sayso.panel import repro
from sayso.panel.blind import _as_stored
from sayso.panel.blind.classify import (
    MAX_FINDINGS,
    BlindOutcome,
    BlindTestFile,
    Classified,
    FileResult,
    outcomes,
    required_names,
    to_result,
    without_flaky,
)
from sayso.panel.repro import flaw, judge, placed, unused_path
from sayso.report import Repro
from sayso.runners.base import Case, LoadError, Outcome, Run

TEST = Repro("test_a.py", "cart.guess(); cart.ordered()")
GUESS, ORDERED = (
    f"AttributeError: module 'cart' has no attribute '{n}'" for n in ("guess", "ordered")
)


def case(outcome, message="", id="t", path=TEST.path):
    return Case(id, path, (id,), Outcome(outcome), message=message)


def run(*cases, **fields):
    return Run({each.id: each for each in cases}, **fields)


@pytest.mark.parametrize(
    ("path", "expected"),
    [
        ("./json.py", "test_json.py"),
        ("cart.test.js", "cart.test.js"),
        ("tests/it.rs", "tests/it.rs"),
        ("tests/conftest.py", None),
        ("taken.py", None),
        ("a/" * 21 + "test_a.py", None),
    ],
)
def test_where_a_test_goes(path, expected):
    assert placed(path, {"test_taken.py/data.txt"}) == expected


def python(imports, *body, arguments=""):
    return f"{imports}\ndef test_it({arguments}):\n" + "".join(f"    {line}\n" for line in body)


@pytest.mark.parametrize(
    ("content", "may_prove"),
    [
        (python("from cart import total as t", "assert t()"), True),
        (python("from cart import *", "assert total()"), True),
        (python("from . import thing", "assert thing.total()"), True),
        (python("import json", "assert json.loads('cart')"), False),
        (python("import cart", "x = 1", "assert x"), False),
        (python("", "assert shop.total()", arguments="shop"), True),
        (python("", "assert self.client.get('/')", arguments="self"), True),
        (python("import subprocess", "assert subprocess.call('./cart.py')"), True),
        (python("import subprocess", "assert subprocess.call('ls')"), False),
        (python("import cart", "assert True", "cart.total()"), True),
        (python("import cart", "cart.total()", "self.assertEqual(1, 2)"), False),
        (python("import cart", "self.assertEqual(cart.total(), 2)"), True),
        (python("import cart", "cart.total.assert_called_with(2)"), True),
        (python("import cart\ndef refuse(): raise KeyError", "cart.total(refuse)"), True),
    ],
)
def test_a_python_test_must_use_the_project_and_be_able_to_pass(content, may_prove):
    assert (not flaw(Repro("test_a.py", content), ["cart.py"], ())) == may_prove


def test_a_relative_import_leads_to_the_project():
    assert not flaw(Repro("a.test.js", "expect(require('../lib').n).toBe(n)"), ["cart.js"], ())


@pytest.mark.parametrize(
    ("ran", "status"),
    [
        (run(case("failed", "assert 1 == 0")), "FAULT"),
        (run(case("failed", "assert 1 == 0"), exit_status_only=True), "NOT_RUN"),
        (run(load_errors=[LoadError("test_a.py", "SyntaxError")]), "NOTHING"),
        (run(case("failed", GUESS)), "NOTHING"),
        (run(case("error", "It has no fixture.")), "NOTHING"),
        (run(case("error"), case("skipped", "It needs the network.", "u")), "NOT_RUN"),
        (run(case("error"), case("skipped", id="u")), "NOTHING"),
        (run(case("passed"), case("failed", id="u", path="test_other.py")), "NO_FAULT"),
        (run(case("passed"), problem="It timed out."), "NOT_RUN"),
        (run(), "NOT_RUN"),
    ],
)
def test_what_a_run_shows(ran, status):
    assert judge(TEST, ran).status.name == status


def test_of_a_file_only_the_named_case_counts():
    ran = run(case("passed"), case("failed", id="u"))

    assert judge(Repro(TEST.path, TEST.content, "t"), ran).status.name == "NO_FAULT"


@pytest.mark.parametrize(
    ("message", "second", "is_needed"),
    [
        ("assert 0 == 20", run(case("passed")), True),
        ("assert 0 == 20", run(case("passed"), problem="It timed out."), True),
        ("assert 0 == 20", run(case("failed", "assert 0 == 20")), False),
        ("assert 0 == 20", run(case("failed", "KeyError: 'eu'")), True),
        ("assert 0 == 20", run(), True),
        ("assert 0 == 20", run(problem="It timed out."), False),
        ("KeyError: 'REGION'", run(problem="It timed out."), True),
    ],
)
def test_a_failure_needs_a_dropped_variable_if_it_goes_another_way_with_it(
    message, second, is_needed
):
    assert bool(repro.variables_needed("t", message, ["REGION"], second)) == is_needed


def test_only_an_excused_failure_is_skipped():
    errors = [LoadError("test_b.py", "limit"), LoadError("test_c.py", "real")]
    cases = case("failed", "limit"), case("failed", "real", "u"), case("passed", "limit", "v")

    def excused(ran):
        return repro.excused(ran, lambda _, message: "excuse" * (message == "limit"))

    some, all_of_it = excused(run(*cases, load_errors=errors)), excused(run(load_errors=errors[:1]))

    assert [each.outcome.value for each in some.cases.values()] == ["skipped", "failed", "passed"]
    assert (some.load_errors, some.problem, all_of_it.problem) == (errors[1:], "", "excuse")
    assert excused(run(*cases)).problem == excused(run(load_errors=errors)).problem == ""


PASSES, FAILS = FileResult([case("passed")]), FileResult([case("failed", "assert 1 == 0")])
HANGS, UNLOADED = FileResult(problem="It timed out."), FileResult(load_error=ORDERED)


@pytest.mark.parametrize(
    ("base", "head", "asked", "its_flaw", "expected"),
    [
        (PASSES, HANGS, True, "", "CUT_SHORT"),
        (HANGS, HANGS, True, "", "DROPPED"),
        (PASSES, replace(PASSES, problem="It ended.", load_error="x"), True, "", "CUT_SHORT HELD"),
        (PASSES, replace(UNLOADED, problem="It ended."), True, "", "BROKE"),
        (PASSES, FileResult(), True, "", "DROPPED"),
        (FAILS, UNLOADED, True, "", "UNMET"),
        (FAILS, UNLOADED, False, "", "DROPPED"),
        (FAILS, UNLOADED, True, "it always fails", "DROPPED"),
        (FAILS, FAILS, False, "", "DROPPED"),
        (FAILS, FAILS, True, "it always fails", "DROPPED"),
        (PASSES, FAILS, False, "", "BROKE"),
        (FAILS, FileResult([case("error", "It broke.")]), True, "", "DROPPED"),
    ],
)
def test_what_a_blind_files_two_runs_mean(base, head, asked, its_flaw, expected):
    found = outcomes(BlindTestFile(TEST, asked), base, head, {"ordered"}, its_flaw)

    assert [each.outcome.name for each in found] == expected.split()


def classified(names):
    return [
        Classified(BlindOutcome[name], Repro(TEST.path, "", str(n)))
        for n, name in enumerate(names.split())
    ]


@pytest.mark.parametrize(
    ("results", "late", "floor", "findings", "gaps"),
    [
        ("MET HELD", False, "pass", 0, 0),
        ("MET HELD", True, "pass", 0, 0),
        ("MET DROPPED", False, "pass", 0, 1),
        ("MET DROPPED", True, "unverified", 0, 1),
        ("MET CUT_SHORT", False, "unverified", 0, 1),
        ("UNMET CUT_SHORT", False, "pass", 1, 1),
        ("DROPPED", False, None, 0, 1),
    ],
)
def test_blind_tests_that_did_not_finish_are_no_pass(results, late, floor, findings, gaps):
    result = to_result("a", classified(results), (), late=late)

    assert [each.floor for each in result.checks] == ([floor] if floor else [])
    assert (len(result.findings), len(result.not_checked)) == (findings, gaps)
    counted = "1 dropped" if "DROPPED" in results else "1 only with" if gaps == 0 else "1 cut short"
    assert all(counted in each.summary for each in result.checks)


def test_a_regression_comes_first_and_dismissed_failures_do_not_hide_another():
    failing = classified("UNMET " * MAX_FINDINGS + "BROKE")

    first = to_result("a", failing, (), late=False).findings
    later = to_result("a", failing, [each.id for each in first], late=False).findings

    assert (first[0].subject, later[0].subject) == (str(MAX_FINDINGS), str(MAX_FINDINGS - 1))


def test_a_test_that_passes_twice_is_not_flaky():
    assert list(without_flaky(classified("MET"), classified("MET"))) == classified("MET")


@pytest.mark.parametrize(
    ("before", "after", "failure", "expected"),
    [
        ("failed", "passed", "", BlindOutcome.MET),
        ("passed", "passed", "", BlindOutcome.HELD),
        ("failed", "skipped", "", BlindOutcome.DROPPED),
        ("failed", "failed", "assert 1 == 0", BlindOutcome.UNMET),
        ("error", "error", "fixture 'db' not found", BlindOutcome.DROPPED),
        (
            "failed",
            "failed",
            "AttributeError: module 'cart' has no attribute 'a'",
            BlindOutcome.DROPPED,
        ),
        (
            "passed",
            "failed",
            "AttributeError: module 'cart' has no attribute 'a'",
            BlindOutcome.BROKE,
        ),
        (
            "failed",
            "failed",
            "AttributeError: module 'cart' has no attribute 'owed'",
            BlindOutcome.UNMET,
        ),
        ("failed", "failed", "NameError: name 'owed' is not defined", BlindOutcome.DROPPED),
        ("failed", "failed", "ModuleNotFoundError: No module named 'owed'", BlindOutcome.DROPPED),
        (
            "failed",
            "failed",
            "ModuleNotFoundError: No module named 'cart.owed'",
            BlindOutcome.UNMET,
        ),
        ("passed", "error", "fixture 'db' not found", BlindOutcome.DROPPED),
    ],
)
def test_what_each_pair_of_outcomes_means(before, after, failure, expected):
    base, head = (
        FileResult([Case("t", "test_a.py", ("t",), Outcome(outcome), message=failure)])
        for outcome in (before, after)
    )
    file = BlindTestFile(Repro("test_a.py", "cart.a(); cart.owed()"), asked=True)

    assert [each.outcome for each in outcomes(file, base, head, {"owed"}, "")] == [expected]


@pytest.mark.parametrize(
    ("before", "after", "expected"),
    [
        ("", "./cart_test.go:3:6: TestA redeclared in this block", BlindOutcome.DROPPED),
        ("", "./blind_test.go:3:26: undefined: Total", BlindOutcome.BROKE),
        ("undefined: Owed", "./blind_test.go:3:26: undefined: Owed", BlindOutcome.UNMET),
        ("undefined: time", "./blind_test.go:3:26: undefined: time", BlindOutcome.DROPPED),
    ],
)
def test_what_it_means_that_a_file_does_not_compile(before, after, expected):
    passed = FileResult([Case("t", "blind_test.go", ("t",), Outcome.PASSED)])
    base = FileResult(load_error=before) if before else passed
    file = BlindTestFile(Repro("blind_test.go", "Owed(time.Second)"), asked=True)

    (results,) = outcomes(file, base, FileResult(load_error=after), {"Owed", "time"}, "")

    assert results.outcome is expected


def test_go_tests_get_names_that_the_authors_will_not_have():
    written = Repro("blind_test.go", "func TestEmpty(\nfunc TestBlindOne(\nfunc TestMain(")

    assert _as_stored(written).content == "func TestBlindEmpty(\nfunc TestBlindOne(\nfunc TestMain("


def test_only_a_pass_makes_a_failure_flaky():
    one, other, file = (Repro("test_a.py", "", case) for case in ("one", "other", ""))
    again = [Classified(BlindOutcome.MET, one), Classified(BlindOutcome.CUT_SHORT, file)]

    results = without_flaky(
        [Classified(BlindOutcome.UNMET, one), Classified(BlindOutcome.UNMET, other)], again
    )

    assert [each.outcome for each in results] == [BlindOutcome.DROPPED, BlindOutcome.UNMET]


def test_only_a_name_given_as_code_was_ordered():
    names = required_names(["Add a timeout to `fetch`, retry(n), opts.limit, max_wait and onDone."])

    assert names == {"fetch", "retry", "limit", "max_wait", "onDone"}


@given(
    st.sampled_from(["test_a.py", "x/a_test.go", "x/a.test.ts", "tests/a.rs"]), st.integers(0, 4)
)
def test_a_blind_test_never_takes_the_place_of_the_authors(path, copies):
    taken = set()
    for _ in range(copies):
        taken.add(unused_path(path, taken))

    assert len(taken) == copies
    assert placed(unused_path(path, taken), taken) == unused_path(path, taken)
