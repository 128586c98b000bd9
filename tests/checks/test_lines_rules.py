"""Which lines count, when one was never run, and when the running program speaks for a change."""

import pytest

from sayso.checks.coverage.changed import WatchedFile
from sayso.checks.coverage.summary import lines_summary
from sayso.checks.coverage.tally import FileRuns, RanBy, file_lines, is_exercised
from sayso.checks.coverage.verdict import shortfall
from sayso.config.schema import PanelConfig
from sayso.panel.prompt import Brief, review_prompt
from sayso.report import FileLines, RouteResult, RouteStatus, Unreached
from sayso.syntax.behaviour import behaviour
from sayso.syntax.runnable import Probe, Runnable, runnable_lines
from support.reports import a_report
from support.scripted import SHOP, Files

TEST, ROUTE, PAGE = RanBy.TEST, RanBy.ROUTE, RanBy.PAGE
# Two lines of one function, and one of another.
CART = WatchedFile(
    "cart.js", {n: Runnable(Probe(n, 0), at) for n, at in {2: 1, 3: 1, 7: 6}.items()}, "javascript"
)


@pytest.mark.parametrize(
    ("path", "source", "probes"),
    [
        ("a.py", 'import os\n\n# why\ndef f(a):\n    """Doc."""\n    return a\n', {4: 6, 6: 6}),
        ("a.py", "x = f(\n    1,\n)\n", {1: 1, 2: 1}),
        ("a.ts", "type A = number;\nconst f = (a: A) =>\n  a + 1;\n", {2: 3, 3: 3}),
    ],
)
def test_a_line_counts_by_the_code_that_shows_it_ran(path, source, probes):
    every = range(1, source.count("\n") + 1)
    found = runnable_lines(behaviour(path, source, every), [every])
    assert {line: each.probe.line for line, each in found.items()} == probes


@pytest.mark.parametrize(
    ("runs", "started", "partial", "ran", "never"),
    [
        (FileRuns(), set(), "", 0, (2, 3, 7)),
        (FileRuns({2: {TEST}}, measured=True), {TEST}, "", 1, (3, 7)),
        (FileRuns(page_ran={2}, page_idle={3, 7}, unseen={ROUTE}), {ROUTE, PAGE}, "", 1, (3, 7)),
        (FileRuns(page_ran={2}, page_idle={3, 7}, failed_ran={7}), {PAGE}, "", 2, (3,)),
        # From here on, something may have run the rest unwatched.
        (FileRuns(), {TEST}, "", 0, None),
        (FileRuns({2: {TEST}}, measured=True), {TEST}, "only the nearest ran", 1, None),
        (FileRuns({2: {TEST}}, measured=True, unseen={ROUTE}), {TEST, ROUTE}, "", 1, None),
        (FileRuns(page_ran={2}, page_idle={3, 7}, unseen={TEST}), {TEST, PAGE}, "", 1, None),
    ],
)
def test_only_a_watched_line_is_said_never_to_have_run(runs, started, partial, ran, never):
    found = file_lines(CART, runs, started, partial)
    assert (found.ran, found.never_run) == (ran, never or ())
    assert bool(found.not_measured) is (never is None)


@pytest.mark.parametrize(
    ("runs", "expected"),
    [
        (FileRuns({2: {ROUTE}, 7: {ROUTE}}, loaded={ROUTE}), True),
        (FileRuns({2: {ROUTE}, 3: {ROUTE}}, loaded={ROUTE}), False),
        (FileRuns(page_ran={2}, page_idle={3, 7}, failed_ran={7}, loaded={PAGE}), False),
    ],
)
def test_each_changed_function_must_have_run_in_something_that_worked(runs, expected):
    assert is_exercised(CART, runs) is expected


def route(status, cause=None, changed=True):
    return RouteResult(app="Flask", route="/", status=status, cause=cause, changed=changed)


@pytest.mark.parametrize(
    ("others", "ran", "passes"),
    [
        ([], 2, True),
        ([], 1, False),
        ([route(RouteStatus.BROKEN_BEFORE)], 4, False),
        ([route(RouteStatus.BROKEN_BEFORE, changed=False)], 4, True),
        ([route(RouteStatus.NOT_REACHED, Unreached.SERVICE)], 4, False),
    ],
)
def test_with_no_tests_half_the_lines_must_run_and_no_changed_route_fail(others, ran, passes):
    files = [FileLines(path="app.py", changed=4, ran=ran)]
    assert (not shortfall([route(RouteStatus.WORKED), *others], files, [])) is passes
    assert shortfall(others, files, [])


def test_lines_that_were_not_measured_are_in_no_total():
    files = [
        FileLines(path="a.py", changed=5, ran=2, never_run=(3, 4, 9)),
        FileLines(path="b.rs", changed=30, ran=0, not_measured="no watcher"),
    ]
    expected = "ran 2 of 5 changed lines; never run: a.py:3-4,9; 30 more not measured: b.rs"
    assert lines_summary(files) == expected


def test_reviewers_are_told_what_never_ran_and_what_was_not_reached():
    lines = (FileLines(path="cart.py", changed=3, ran=1, never_run=(8, 9)),)
    checked = a_report(lines=lines, routes=(route(RouteStatus.NOT_REACHED, Unreached.LOGIN),))
    brief = Brief(reviewed=Files(SHOP), panel=PanelConfig(), checked=checked)
    prompt = review_prompt(brief, [], [])
    assert "cart.py:8-9" in prompt and "/: not-reached login" in prompt
