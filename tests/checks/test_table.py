"""The table of checks, and the rules that choose what else to run and whom to blame."""

from dataclasses import replace

import pytest

from sayso.checks import commands
from sayso.checks.obstacles import Obstacles
from sayso.checks.regression import matrix
from sayso.checks.regression.results import Results, Selection
from sayso.checks.run import Check, Phase, run_table
from sayso.checks.tier import choose_tier
from sayso.errors import CannotCheck
from sayso.process import Finished
from sayso.report import Intent, Result, advisory, result
from support.scenes import COMMAND, FILE, PASSED, SKIPPED, evidence_of, key, ran, run, verdicts

TESTS = "import cart\ndef test_a():\n    assert cart.A\ndef test_b():\n    assert cart.A > 0\n"
FILES = {"cart.py": "A = 1\n", FILE: TESTS, "tests/helper.py": "B = 1\n", "tests/__init__.py": ""}
EDIT, REWRITES = ("cart.py", "1", "2"), (FILE, "> 0", "> 1")
HELPER = ("tests/helper.py", "1", "2")


def test_checks_run_by_phase_and_a_crash_loses_no_finding(context_of):
    def refuses(context):
        raise CannotCheck("No disk")

    def counts(context):
        return result("count", str(len(context.checked.findings)))

    def finds(context):
        return result("finds", "", [advisory("finds", "rule", "Found")])

    context = context_of(FILES, EDIT)
    table = [
        Check("count", counts, Phase.AFTER),
        Check("later", lambda context: lambda: finds(context), Phase.TESTS),
        Check("finds", finds, Phase.BESIDE),
        Check("refuses", refuses, Phase.TESTS),
        Check("finds", lambda _: 1 / 0, Phase.AFTER),
    ]
    run_table(table, context)
    checks = [(check.name, check.verdict) for check in context.checked.checks]
    assert context.checked.checks[0].summary == "2"
    assert checks[2:] == [("finds", "pass"), ("sayso", "unverified"), ("refuses", "unverified")]


@pytest.mark.parametrize(
    ("edit", "steps"),
    [(EDIT, "setup build smoke lint teardown"), (("README.md", "Hi"), "setup build lint teardown")],
    ids=["code", "prose"],
)
def test_the_commands_share_one_session(context_of, tmp_path, edit, steps):
    names = ("setup", "build", "smoke", "lint", "teardown")
    toml = "[checks]\n" + "".join(f"{name} = 'echo {name} >> {tmp_path}/log'\n" for name in names)
    context = context_of(FILES, edit, toml=toml)
    run_table([Check(name, getattr(commands, name), Phase.TESTS) for name in names], context)
    assert (tmp_path / "log").read_text().split() == steps.split()
    assert [check.name for check in context.checked.checks] == steps.split()[1:-1]


OK, RED, ABSENT = Finished(0, "", 1), Finished(1, "no", 1), Finished(127, "", 1)
SLOW = Finished(1, "", 1, timed_out=True)


@pytest.mark.parametrize(
    ("name", "head", "base", "new", "verdict", "rules"),
    [
        ("lint", RED, OK, [], "fail", ["lint-broke:fail"]),
        ("lint", ABSENT, OK, [], "fail", ["lint-broke:fail"]),
        ("lint", RED, RED, [], "pass", ["already-failing"]),
        ("build", RED, RED, ["a.py:1"], "needs-human", ["fails-differently:needs-human"]),
        ("lint", SLOW, OK, [], "unverified", []),
        ("lint", RED, SLOW, [], "unverified", []),
        ("lint", ABSENT, RED, [], "unverified", []),
        ("lint", RED, ABSENT, [], "unverified", []),
        ("setup", RED, RED, [], "unverified", []),
        ("smoke", Finished(1, "EADDRINUSE", 1), RED, [], "unverified", []),
    ],
)
def test_who_is_blamed_for_a_command(context_of, name, head, base, new, verdict, rules):
    judged = commands.blame(Obstacles(context_of(FILES, EDIT)), name, head, base, new)
    assert (judged.checks[0].verdict, verdicts(judged.findings)) == (verdict, rules)


def named(chosen):
    names = [test.case.name[-1] for test in chosen.tests]
    return "all" if chosen.everything else " ".join([*names, *sorted(chosen.files)])


AT_STAKE = {
    "no test edited": (EDIT, {}, ""),
    "one edited": (REWRITES, {}, "test_b"),
    "its neighbour is skipped": (REWRITES, {"head": {"test_a": SKIPPED}}, "test_a test_b"),
    "its neighbour is gone": (REWRITES, {"head": {"test_a": None}}, "test_a test_b"),
    "skipped, in an unedited file": (
        ("test_c.py", "def test_c(): 1"),
        {"head": {"test_a": SKIPPED}},
        "",
    ),
    "gone, from an unedited file": (
        ("test_c.py", "def test_c(): 1"),
        {"head": {"test_a": None}},
        "",
    ),
    "not listed": (REWRITES, {"listing": Results()}, FILE),
    "an import dropped": ((FILE, "import cart", "import other"), {}, FILE),
    "a helper": (HELPER, {}, "all"),
    "a helper's comment": (("tests/helper.py", "B = 1", "B = 1  # one"), {}, ""),
    "a new helper": (("tests/more.py", "C = 1\n"), {}, ""),
    "a conftest.py": (("conftest.py", "C = 1\n"), {}, FILE),
    "an empty conftest.py": (("conftest.py", ""), {}, ""),
    "a conftest.py elsewhere": (("tests/conftest.py", "C = 1\n"), {}, ""),
    "the runner's settings": (("pytest.ini", "[pytest]\n"), {}, "all"),
    "a new mock": (("tests/__mocks__/fs.js", "a()\n"), {}, "all"),
}


@pytest.mark.parametrize(("edit", "cells", "chosen"), AT_STAKE.values(), ids=AT_STAKE)
def test_which_old_tests_run_on_the_new_code(context_of, edit, cells, chosen):
    assert named(matrix.at_stake(evidence_of(context_of(FILES, edit), **cells))) == chosen


@pytest.mark.parametrize(
    ("cells", "chosen"),
    [
        ({"head": {"test_a": "no", "test_new": "no"}, "hidden": {"test_b": "no"}}, "test_a test_b"),
        ({"head": ran({}, {FILE: "no"})}, f"test_a test_b {FILE}"),
        ({"head": ran({}, {"package": "no"})}, ""),
        ({"head": ran({}, {"package": "no"}), "listing": Results()}, "all"),
        ({"listing": Results()}, ""),
    ],
)
def test_which_tests_run_on_the_base(context_of, cells, chosen):
    evidence = evidence_of(context_of(FILES, EDIT), **cells)
    assert named(matrix.failing_on_new_code(evidence, ["pytest"])) == chosen


@pytest.mark.parametrize(
    ("cells", "counts"),
    [
        ({}, (0, 0)),
        ({"ordered": {key("test_a")}}, (1, 0)),
        ({"base": {"test_a": "no"}}, (0, 1)),
        ({"base": {"test_a": "Connection refused"}}, (1, 0)),
    ],
)
def test_which_failures_may_depend_on_other_tests(context_of, cells, counts):
    evidence = evidence_of(context_of(FILES, EDIT), head={"test_a": "no"}, **cells)
    assert tuple(map(len, matrix.in_doubt_on_base(evidence))) == counts


@pytest.mark.parametrize(
    ("edit", "quick", "options", "chosen"),
    [
        (EDIT, 1, {}, "all"),
        (EDIT, 0, {}, ""),
        (EDIT, 0, {"intent": Intent.FIX}, "all"),
        (HELPER, 0, {}, "all"),
        (EDIT, 1, {"only": (FILE,)}, ""),
        (HELPER, 1, {"junit": ("a.xml",)}, ""),
    ],
)
def test_where_else_proof_is_looked_for(context_of, monkeypatch, edit, quick, options, chosen):
    monkeypatch.setattr(matrix, "QUICK_SUITE_SECONDS", quick)
    context = context_of(FILES, edit, **options)
    assert named(matrix.wider(matrix.Matrix.of(context), evidence_of(context))) == chosen


PROVEN = result("fail-before", "")
UNPROVEN = result("fail-before", "", [advisory("fail-before", "no-failing-test", "None")])


@pytest.mark.parametrize(
    ("edit", "checked", "tier"),
    [
        (EDIT, PROVEN, "low"),
        (EDIT, UNPROVEN, "normal"),
        (EDIT, result("tests", ""), "normal"),
        (("cart.py", "A = 1\n" * 60), PROVEN, "normal"),
        (("cart.py", "A = 1  # one\n"), Result(), "trivial"),
        (("cart.py", "A = 'DROP TABLE a'\n"), PROVEN, "high"),
        (("README.md", "Hi"), Result(), "trivial"),
        (("auth.py", "A = 1\n"), PROVEN, "high"),
        (("notes/a.py", "A = 1\n"), Result(), "trivial"),
    ],
)
def test_the_tier_follows_the_content(context_of, edit, checked, tier):
    context = context_of(FILES, edit, toml="[tiers.trivial]\npaths = ['notes/']")
    chosen = choose_tier(context, checked)
    assert chosen[0] == tier


@pytest.mark.parametrize(
    ("first", "again"),
    [
        ({"code": 1}, ["test_a", COMMAND]),
        ({"code": 0}, ["test_a"]),
        ({"code": 1, "problem": "Timed out"}, ["test_a"]),
        ({"code": 1, "tests": {"test_a": "no"}}, ["test_a"]),
        ({"code": 1, "tests": {}}, []),
    ],
)
def test_an_exit_status_that_no_test_explains_is_a_failure_of_its_own(first, again):
    tests, problem = first.get("tests", {"test_a": PASSED}), first.get("problem", "")
    judged = matrix._with_exit_status(run(tests, exit_code=first["code"], problem=problem))
    assert [case.name[-1] for case in judged.cases.values()] == again


def test_two_suites_of_one_runner_get_a_label_each_and_only_their_own_files(context_of):
    (suite,) = matrix.Matrix.of(context_of(FILES, EDIT)).new_suites.values()
    assert len(matrix.labelled([suite, replace(suite, command="pytest slow")])) == 2
    chosen = Selection.of([], ["web/a.py", "web/a.js", "web/folder", "b.py"])
    assert chosen.part_in("", replace(suite, root="web")) == ([], ["web/a.py", "web/folder"])
    assert chosen.part_in("", replace(suite, root="api")) is None


def test_a_partial_run_lists_nothing_and_runs_only_its_files_again(context_of):
    partial = matrix.Matrix.of(context_of(FILES, EDIT, only=(FILE,)))
    assert (partial.listing().runs, named(partial.as_at_first([]))) == ({}, FILE)


@pytest.mark.parametrize(
    ("name", "passes_again", "verdict", "rules"),
    [("build", True, "unverified", []), ("teardown", False, "pass", ["already-failing"])],
)
def test_a_build_that_fails_once_and_a_teardown_that_fails(
    context_of, tmp_path, name, passes_again, verdict, rules
):
    command = f"test -e {tmp_path}/ran || ! touch {tmp_path}/ran" if passes_again else "false"
    context = context_of(FILES, EDIT, toml=f"[checks]\nlint = 'true'\n{name} = '{command}'")
    names = ("build", "lint", "teardown")
    run_table([Check(each, getattr(commands, each), Phase.TESTS) for each in names], context)
    judged = context.results[name]
    assert (judged.checks[0].verdict, verdicts(judged.findings)) == (verdict, rules)
