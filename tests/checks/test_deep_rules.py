"""The deep check's rules: which tests to run, what a run shows, and what is reported."""

from dataclasses import replace
from pathlib import Path

import pytest

from sayso import runners
from sayso.checks.deep import findings, level_of, obstacle
from sayso.checks.deep.coverage import ChangeCoverage, CoveringTests, selection
from sayso.checks.deep.mutants import MutantRun, confirm, if_late, judge, settle
from sayso.checks.deep.plan import ChangedFile, Mutant
from sayso.checks.options import Options
from sayso.checks.regression.results import Results
from sayso.config.schema import Config, TierConfig, Tiers
from sayso.report import NotChecked, Tier, Verdict, advisory
from sayso.runners.base import Case, LoadError, Outcome, Run, Suite
from sayso.runners.coverage import Coverage, MutantResult
from sayso.syntax.behaviour import Function, Piece, Statement

KILLED, SURVIVED, INVALID, UNSURE, LEFT_OUT = MutantResult
LINE = {number: Statement(number, number, number * 10) for number in range(1, 9)}
FEE = Function("fee", 1, 4, LINE[2], cached=False)


def case(id, outcome=Outcome.PASSED, message=""):
    return Case(id, f"test_{id}.py", (id,), outcome, message=message)


def ran(*cases, **facts):
    return Results({"unit": Run({each.id: each for each in cases}, **facts)})


HEAD = ran(case("a"), case("b"), case("c"))
A, B, C = ALL = HEAD.where(Outcome.PASSED)


def mutant(*lines, undo=False, function=FEE, path="cart.py", **facts):
    through, span = tuple(LINE[n] for n in lines), range(lines[0], lines[-1] + 1)
    return Mutant(path, lines[0], span, ("was",), ("now",), undo, 0, through, function, **facts)


def covered(tests, shared=(), files=("cart.py",), edited=(), seconds=None):
    places = {("cart.py", line): set(names) for line, names in tests.items()}
    found = Coverage(places, {("cart.py", n) for n in shared}, set(files), seconds or {})
    return ChangeCoverage(HEAD, found, frozenset(edited))


def changed(functions, mutants=(), path="cart.py", language="python"):
    pieces = {s: Piece(None, "", s, function, line=s.line) for s, function in functions.items()}
    return ChangedFile(path, [f"line {n}" for n in LINE], language, pieces, list(mutants))


@pytest.mark.parametrize(
    ("coverage", "edit", "near", "rest"),
    [
        (covered({2: "b"}, edited=["test_c.py"]), mutant(2), "b", ""),
        (covered({2: ["test_b.py"]}), mutant(2), "b", ""),
        (covered({2: "abc"}, edited=["test_c.py"], seconds={"a": 9}), mutant(2), "cba", ""),
        (covered({2: "ab", 3: "b"}), mutant(2, 3), "ba", ""),
        (covered({2: "b"}, shared=[2], edited=["test_c.py"]), mutant(2), "bc", "a"),
        (covered({2: "b"}), mutant(2, function=None), "b", "ac"),
        (covered({2: "b"}), mutant(2, function=replace(FEE, cached=True)), "b", "ac"),
        (covered({}, shared=[2]), mutant(2), "abc", ""),
        (covered({2: "b"}, files=[], edited=["test_c.py"]), mutant(2), "c", "ab"),
    ],
)
def test_a_mutant_meets_the_likeliest_tests_first(coverage, edit, near, rest):
    ids = ["".join(map(str, tests)) for tests in coverage.covering(edit)]
    assert ids == [near, rest]


@pytest.mark.parametrize(
    ("coverage", "edit", "is_tried"),
    [
        (covered({2: "a"}), mutant(2), True),
        (covered({2: "a"}), mutant(3), False),
        (covered({2: "a"}), mutant(2, 3), True),
        (covered({2: "a"}), mutant(2, undo=True), True),
        (covered({2: "a"}), mutant(2, 3, undo=True), False),
        (covered({2: "a"}), mutant(4, undo=True), False),
        (covered({2: "a"}), mutant(4, undo=True, function=None), True),
        (covered({}, files=[]), mutant(3, undo=True), True),
    ],
)
def test_a_mutant_of_lines_that_never_run_is_not_tried(coverage, edit, is_tried):
    file = changed({LINE[2]: FEE, LINE[3]: FEE}, [edit])
    assert coverage.worth_trying(file) == [edit] * is_tried


@pytest.mark.parametrize(
    ("coverage", "edit", "suite", "is_local"),
    [
        (covered({2: "a"}), mutant(2), "unit", True),
        (covered({2: "a"}, shared=[2]), mutant(2), "unit", False),
        (covered({2: "a"}), mutant(2), "other", None),
        (covered({2: "a"}), mutant(2, function=None), "unit", None),
        (covered({}, files=[]), mutant(2), "unit", None),
    ],
)
def test_only_a_watched_function_of_one_suite_is_swapped(coverage, edit, suite, is_local):
    swap = coverage.swap(edit, [A], suite)
    assert (swap and swap.is_local) is is_local


@pytest.mark.parametrize(
    ("runner", "head", "wanted", "cases", "files"),
    [
        ("pytest", [case("a"), case("b")], 1, 1, 0),
        ("pytest", [case("a"), case("b")], 2, 0, 2),
        ("pytest", [case("a"), replace(case("b"), path=None)], 2, 0, 0),
        ("unittest", [case("a")], 1, 0, 0),
        ("go", [case("a")], 1, 0, 0),
    ],
)
def test_every_test_is_asked_for_by_file_where_the_runner_can(runner, head, wanted, cases, files):
    suite = Suite(next(each for each in runners.RUNNERS if each.name == runner), "", "")
    asked = selection(suite, ran(*head).runs["unit"], head[:wanted])
    assert list(map(len, asked)) == [cases, files]


@pytest.mark.parametrize(
    ("results", "failed_steps", "late", "expected"),
    [
        (ran(case("a")), [], None, SURVIVED),
        (ran(case("a", Outcome.FAILED, "assert 1 == 2")), [], LEFT_OUT, KILLED),
        (ran(case("a", Outcome.FAILED, "NameError: fee")), [], None, INVALID),
        (ran(case("a"), problem="it crashed"), [], None, KILLED),
        (ran(problem="it timed out"), [], LEFT_OUT, LEFT_OUT),
        (ran(load_errors=[LoadError("test_a.py", "")]), [], None, INVALID),
        (Results(), ["build"], None, INVALID),
        (Results(), ["setup"], None, UNSURE),
    ],
)
def test_what_a_run_on_a_mutant_shows(results, failed_steps, late, expected):
    assert judge(results, [A], failed_steps, late).result is expected


def test_a_hang_kills_a_mutant_unless_the_budget_ended_first():
    assert [if_late(1, 2, 3), if_late(2, 2, 3), if_late(2, 3, 2)] == [None, KILLED, LEFT_OUT]


@pytest.mark.parametrize(
    ("near", "rest", "swapped", "trusted", "answers", "sizes"),
    [
        ([], [], None, True, [], []),
        ([A], [], None, True, [SURVIVED], [1]),
        ([A], [B], None, False, [KILLED], [1]),
        ([A], [B], None, True, [SURVIVED, KILLED], [1, 3]),
        ([A], [], None, False, [SURVIVED, KILLED], [1, 3]),
        ([A], [], None, True, [UNSURE, SURVIVED], [1, 3]),
        (ALL, [], None, False, [SURVIVED], [3]),
        (ALL, [], SURVIVED, False, [KILLED], [3]),
        ([A], [], KILLED, False, [], []),
    ],
)
def test_a_survivor_goes_on_to_every_test_only_in_doubt(
    near, rest, swapped, trusted, answers, sizes
):
    asked = []

    def run(tests):
        asked.append(len(tests))
        return answers[len(asked) - 1]

    result = settle(CoveringTests(near, rest), ALL, swapped, run, trust_survival=trusted)

    assert (asked, result) == (sizes, [swapped or UNSURE, *answers][-1])


@pytest.mark.parametrize(
    ("on_mutant", "on_head", "steady", "expected"),
    [
        ([SURVIVED], [], set(), SURVIVED),
        ([KILLED], [], {A.key}, KILLED),
        ([KILLED, KILLED], [SURVIVED], set(), KILLED),
        ([KILLED, SURVIVED], [], set(), UNSURE),
        ([KILLED, KILLED], [KILLED], set(), UNSURE),
        ([KILLED, LEFT_OUT], [], set(), LEFT_OUT),
    ],
)
def test_a_failure_must_come_again_and_go_with_the_mutant(on_mutant, on_head, steady, expected):
    def answering(results):
        return (MutantRun(each, frozenset({A.key})) for each in results).__next__

    assert confirm(answering(on_mutant), answering(on_head), steady) is expected
    assert (A.key in steady) == (expected is KILLED)


@pytest.mark.parametrize(
    ("options", "tier", "level"),
    [
        (Options(), Tier.LOW, None),
        (Options(deep=True), Tier.LOW, "advise"),
        (Options(deep=True, only=("test_a.py",)), Tier.NORMAL, None),
        (Options(deep=True), Tier.NORMAL, "block"),
        (Options(tier=Tier.NORMAL), Tier.LOW, "block"),
        (Options(tier=Tier.HIGH), Tier.NORMAL, "block"),
    ],
)
def test_the_flag_advises_and_a_tier_may_block(options, tier, level):
    config = Config(tiers=Tiers(normal=TierConfig(deep="block")))
    assert level_of(config, options, tier) == level


@pytest.mark.parametrize(
    ("options", "head", "is_stopped"),
    [
        (Options(), HEAD, False),
        (Options(junit=(Path("report.xml"),)), HEAD, True),
        (Options(), ran(case("a"), problem="it crashed"), True),
        (Options(), ran(case("a", Outcome.FAILED)), True),
    ],
)
def test_mutants_need_a_whole_run_in_which_a_test_passes(options, head, is_stopped):
    assert bool(obstacle(options, head)) is is_stopped


TAX, NAMELESS, OUTER = replace(FEE, name="tax"), replace(FEE, name=""), Statement(2, 4, 0)


@pytest.mark.parametrize(
    ("functions", "others", "messages"),
    [
        ({LINE[2]: FEE, LINE[3]: FEE, LINE[5]: FEE}, {}, ["changed lines 2-3, 5, in fee"]),
        ({LINE[2]: FEE, LINE[6]: TAX}, {}, ["changed lines 2, 6"]),
        ({LINE[2]: None}, {}, ["this changed line"]),
        ({LINE[2]: NAMELESS}, {}, ["this changed line"]),
        ({OUTER: FEE, LINE[3]: NAMELESS}, {LINE[8]: None}, ["changed lines 2-3"]),
        (
            {LINE[2]: FEE, LINE[6]: TAX},
            {LINE[8]: None},
            ["this changed line, in fee", "this changed line, in tax"],
        ),
    ],
)
def test_lines_that_never_run_are_named_by_function(functions, others, messages):
    found = findings.never_run(changed(functions | others), list(functions))
    assert [each.message for each in found] == [f"No test runs {text}." for text in messages]


def test_survivors_are_grouped_by_hunk_or_statement():
    removal, long = mutant(5, words=("pay()", "pass")), mutant(6, words=("x" * 51, "y"))
    hunk = replace(mutant(2, 3, undo=True), was=("# a comment", *"abcde"))
    others = [mutant(3, words=("<", ">")), replace(removal, rank=1), mutant(3, path="other.py")]

    found = list(findings.survivors([*others, long, removal, hunk]))

    assert [(each.rule, each.line, each.evidence.count("Also")) for each in found] == [
        ("unpinned-hunk", 2, 1),
        ("surviving-mutant", 5, 1),
        ("surviving-mutant", 6, 0),
        ("surviving-mutant", 3, 0),
    ]
    assert found[0].evidence.startswith("- a\n- b\n- c\n- d\n- …\n+ now\n")
    assert "`pay()` is removed" in found[1].message
    assert f"`{'x' * 50}…` becomes `y`" in found[2].message


@pytest.mark.parametrize(("given", "shown"), [(6, 6), (7, 6), (30, 6)])
def test_many_findings_of_a_rule_become_a_few_and_a_list(given, shown):
    many = [advisory("deep", "rule", "m", path="cart.py", line=n + 1) for n in range(given)]
    few = list(findings.few(many))
    assert (len(few), few[-1].path is None) == (shown, given > shown)


def test_a_long_list_of_files_is_cut():
    assert findings.listed(["a"] * 14) == "; ".join(["a"] * 12) + " and 2 more"


@pytest.mark.parametrize(
    ("results", "summary", "gaps"),
    [
        ([], "nothing to try", []),
        ([KILLED, SURVIVED, INVALID], "tests caught 1 of 2 mutants", []),
        ([LEFT_OUT, UNSURE, LEFT_OUT], "3 mutants left out", ["cart.py:1, 3", "cart.py:2"]),
    ],
)
def test_the_summary_counts_what_was_tried_and_the_gaps_name_the_rest(results, summary, gaps):
    by_mutant = {mutant(line): result for line, result in enumerate(results, 1)}
    found = findings.gather([], covered({}), by_mutant, 1.0)
    assert (found.summary, [gap.what.partition(" at ")[2] for gap in found.gaps]) == (summary, gaps)
    assert len(found.findings) == results.count(SURVIVED)


@pytest.mark.parametrize(
    ("file", "watched", "gaps"),
    [
        (changed({LINE[2]: FEE}), ["cart.py"], []),
        (changed({}), [], []),
        (changed({LINE[2]: FEE}), [], ["which lines of cart.py run"]),
        (changed({}, language=None), [], ["single lines of cart.py"]),
        (changed({}, path="cart.go", language=None), [], []),
    ],
)
def test_a_file_that_could_not_be_watched_is_a_gap(file, watched, gaps):
    assert [gap.what for gap in findings.unwatched([file], watched)] == gaps


@pytest.mark.parametrize(
    ("gaps", "path", "blocks", "verdict", "shown"),
    [
        (1, "cart.py", True, Verdict.UNVERIFIED, 1),
        (1, "cart.py", False, Verdict.PASS, 1),
        (0, "cart.go", True, Verdict.PASS, 1),
    ],
)
def test_a_gap_is_no_pass_where_the_check_blocks(gaps, path, blocks, verdict, shown):
    found = findings.DeepFindings("", [], [NotChecked("what", "why")] * gaps)
    result = findings.conclude(found, [changed({}, path=path)], blocks=blocks)
    assert (result.checks[0].verdict, len(result.not_checked)) == (verdict, shown)


@pytest.mark.parametrize(
    ("blocks", "verdict", "lines"), [(False, Verdict.PASS, [1]), (True, Verdict.FAIL, [1, 2])]
)
def test_findings_and_waivers_count_only_where_the_check_blocks(blocks, verdict, lines):
    found = findings.DeepFindings("", list(findings.survivors([mutant(1)])), [])
    result = findings.conclude(found, [replace(changed({}), waived=[2])], blocks=blocks)
    assert (result.checks[0].verdict, [each.line for each in result.findings]) == (verdict, lines)


def test_where_it_blocks_a_waiver_alone_needs_a_person():
    nothing, file = findings.DeepFindings("", [], []), replace(changed({}), waived=[2])
    result = findings.conclude(nothing, [file], blocks=True)
    assert (result.checks[0].verdict, result.findings[0].rule) == ("needs-human", "waived-lines")


def test_the_summary_counts_statements_that_never_ran():
    found = findings.gather([changed({LINE[2]: FEE})], covered({}), {}, 1.0)
    assert (found.summary, len(found.findings)) == ("1 changed statement never ran", 1)
