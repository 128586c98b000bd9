"""What a report of the checks makes of a claim."""

import pytest

from sayso.guard.claims import caveats, find_claims
from sayso.guard.evidence import Assessment, ClaimCause, ClaimStatus, from_report
from sayso.guard.evidence.from_report import Checked
from sayso.guard.notes import left_to_a_person, never_exercised
from sayso.report import (
    Binding,
    Cell,
    CheckResult,
    GateKind,
    GateResult,
    GateStatus,
    Report,
    RouteResult,
    RouteStatus,
    Verdict,
    advisory,
    blocking,
)

PASS, FAIL, UNVERIFIED, HUMAN = Verdict.PASS, Verdict.FAIL, Verdict.UNVERIFIED, Verdict.NEEDS_HUMAN
ALL, TEN, DONE, LINT = "All tests pass.", "All 10 tests pass.", "Done.", "Lint is clean."
OLD_FAILURE = advisory("tests", "already-failing", "test_tax fails")
NEW_FAILURE = blocking(advisory("tests", "broken", "test_total fails", path="cart.py", line=3))
OLD_LINT = advisory("lint", "already-failing", "The linter fails")
REWRITTEN = advisory("tests", "rewritten-test", "test_total was rewritten")


def cell(passed=4, skipped=0, purpose="everything"):
    counts = {"passed": passed, "failed": 0, "skipped": skipped, "seconds": 1}
    return Cell(suite="pytest", code="new", tests="new", purpose=purpose, **counts)


def check(name="tests", verdict=PASS, **fields):
    return CheckResult(name=name, verdict=verdict, summary=f"<{name}: {verdict}>", **fields)


def report(verdict=PASS, *findings, **fields):
    fields = {"checks": (check(), check("lint")), "cells": (cell(),), **fields}
    return Report(id="7c1e", verdict=verdict, base="b", head="h", findings=findings, **fields)


def prior(message, standing="unsupported", cause="no-run"):
    return Assessment(find_claims(message)[0], ClaimStatus(standing), ClaimCause(cause), "")


def ruled(message, found, *before, shortfall=""):
    checked = Checked(found, shortfall=shortfall)
    commands = {"lint": "ruff check"}
    return from_report.rule(prior(message, *before), checked, caveats(message), commands)


def verdict(assessment):
    return f"{assessment.standing} {assessment.cause}"


PASSED, FAILED, AS_BEFORE = "supported passed", "contradicted failed", "unsupported no-run"


@pytest.mark.parametrize(
    ("message", "found", "expected"),
    [
        (ALL, None, AS_BEFORE),
        (ALL, report(), PASSED),
        (ALL, report(FAIL, NEW_FAILURE, checks=(check(verdict=FAIL),)), FAILED),
        (ALL, report(FAIL, checks=(check(), check("gates", FAIL))), PASSED),
        (DONE, report(FAIL, checks=(check(), check("gates", FAIL))), FAILED),
        (ALL, report(PASS, OLD_FAILURE), FAILED),
        (ALL, report(PASS, REWRITTEN, OLD_LINT), PASSED),
        ("The new tests pass.", report(PASS, OLD_FAILURE), AS_BEFORE),
        ("All tests pass, but test_tax still fails.", report(PASS, OLD_FAILURE), PASSED),
        (ALL, report(checks=()), AS_BEFORE),
        (ALL, report(cells=()), AS_BEFORE),
        (ALL, report(checks=(check(floor=UNVERIFIED),)), AS_BEFORE),
        (ALL, report(UNVERIFIED), PASSED),
        (DONE, report(PASS, OLD_FAILURE), PASSED),
        (DONE, report(UNVERIFIED, checks=(check(verdict=UNVERIFIED),), cells=()), AS_BEFORE),
        (DONE, report(UNVERIFIED, checks=(check("gates", UNVERIFIED),)), "unsupported partial"),
        (TEN, report(), "contradicted miscounted"),
        (TEN, report(cells=(cell(), cell(6))), PASSED),
        (TEN, report(cells=(cell(), cell(6, purpose="again"))), "contradicted miscounted"),
        (TEN, report(cells=(cell(skipped=6),)), "unsupported miscounted"),
        (TEN, report(UNVERIFIED), "unsupported miscounted"),
        (TEN, report(checks=(check(weaker=True),)), PASSED),
        (LINT, report(FAIL, NEW_FAILURE), PASSED),
        (LINT, report(checks=(check(),)), AS_BEFORE),
        (LINT, report(checks=(check("lint", FAIL),)), FAILED),
        (LINT, report(checks=(check("lint", UNVERIFIED),)), AS_BEFORE),
        (LINT, report(PASS, OLD_LINT), FAILED),
        ("ruff is clean.", report(), PASSED),
        ("mypy is clean.", report(), AS_BEFORE),
        ("The build succeeds.", report(checks=(check("build"),)), AS_BEFORE),
    ],
)
def test_how_a_claim_with_no_run_stands_after_the_checks(message, found, expected):
    assert verdict(ruled(message, found)) == expected


@pytest.mark.parametrize("message", [ALL, DONE])
def test_a_run_of_some_tests_supports_nothing_and_says_why(message):
    assessment = ruled(message, report(), shortfall="<too slow>")
    assert (verdict(assessment), assessment.reason) == (AS_BEFORE, "<too slow>")


def test_a_count_may_come_from_a_run_in_the_transcript():
    assert verdict(ruled(TEN, report(), "unsupported", "stale")) == "unsupported miscounted"
    assert verdict(ruled(TEN, report(), "supported", "passed")) == PASSED


@pytest.mark.parametrize(
    ("message", "before", "found", "expected"),
    [
        (DONE, "unsupported", report(PASS, OLD_FAILURE), PASSED),
        (DONE, "unsupported", report(), "unsupported failed"),
        (ALL, "contradicted", report(), FAILED),
        (ALL, "contradicted", report(PASS, OLD_FAILURE), FAILED),
        ("The new tests pass.", "contradicted", report(PASS, OLD_FAILURE), "unsupported partial"),
    ],
)
def test_only_an_old_failure_accounts_for_a_red_run(message, before, found, expected):
    assert verdict(ruled(message, found, before, "failed")) == expected


@pytest.mark.parametrize(
    ("message", "status", "expected"),
    [
        (LINT, GateStatus.PASSED, PASSED),
        (LINT, GateStatus.BROKEN, FAILED),
        (LINT, GateStatus.BROKEN_BEFORE, AS_BEFORE),
        ("eslint is clean.", GateStatus.PASSED, PASSED),
        ("mypy is clean.", GateStatus.PASSED, AS_BEFORE),
        ("The build succeeds.", GateStatus.BROKEN, AS_BEFORE),
    ],
)
def test_a_gate_settles_a_claim_about_its_own_job(message, status, expected):
    names = dict.fromkeys(("tool", "command", "title", "source", "folder"), "eslint")
    gates = (GateResult(kind=GateKind.LINT, status=status, **names),)
    found = report(PASS, advisory("gates", "lint", "Unused"), checks=(check(),), gates=gates)
    assert verdict(ruled(message, found)) == expected


def test_a_changed_page_that_was_not_reached_is_named_once():
    def route(path, changed=True, status=RouteStatus.NOT_REACHED):
        return RouteResult(app="a", route=path, status=status, cause="login", changed=changed)

    routes = (route("/pay"), route("/old", False), route("/", status=RouteStatus.WORKED))
    (first,) = never_exercised(report(routes=routes), [])
    assert "opened: /pay (login)." in first.reason
    assert never_exercised(report(routes=routes), [first.gap]) == []
    assert never_exercised(report(FAIL, routes=routes), []) == []


def test_what_could_not_be_checked_is_the_reason_unless_the_claim_is_supported():
    found = report(UNVERIFIED, checks=(check("lint"), check("tests", UNVERIFIED)), cells=())
    assert ruled(DONE, found).reason == "<tests: unverified>"
    assert ruled(DONE, found, "supported", "passed").reason == ""


def test_a_failure_is_quoted_with_its_place_and_first_lines():
    quoted = blocking(advisory("tests", "broken", "test_tax fails", evidence="a\n\nb\nc:\nd"))
    plain = blocking(advisory("tests", "broken", "test_fee fails", evidence="e"))
    checks = (check("lint"), check("tests", FAIL))
    assessment = ruled(ALL, report(FAIL, REWRITTEN, NEW_FAILURE, quoted, plain, checks=checks))
    assert assessment.evidence.splitlines() == [
        *("test_total fails (cart.py:3)", "test_tax fails", "  a", "  b", "test_fee fails", "  e")
    ]
    assert "(tests: <tests: fail>)" in assessment.reason


def test_only_the_linters_findings_are_quoted_against_a_claim_about_lint():
    assert ruled(LINT, report(PASS, OLD_FAILURE, OLD_LINT)).evidence == OLD_LINT.message


@pytest.mark.parametrize(
    ("review", "expected", "evidence"),
    [
        (PASS, PASSED, ""),
        (UNVERIFIED, "unsupported partial", ""),
        (FAIL, FAILED, "test_total fails (cart.py:3)"),
    ],
)
def test_how_a_supported_claim_stands_after_a_review(review, expected, evidence):
    found = report(review, REWRITTEN, NEW_FAILURE)
    assessment = from_report.reviewed(prior(DONE, "supported", "passed"), found)
    assert (verdict(assessment), assessment.evidence) == (expected, evidence)


def test_a_person_is_shown_only_what_is_theirs_to_decide():
    def shown(*args, **fields):
        return "\n".join(left_to_a_person(report(*args, **fields)))

    bound = dict.fromkeys(Binding.__struct_fields__, "")
    assert left_to_a_person(report(PASS, OLD_FAILURE)) == []
    assert shown(FAIL) == shown(UNVERIFIED, binding=Binding(**bound)) == ""
    assert shown(FAIL, binding=Binding(**bound)).startswith("Run 7c1e fails.")
    undecided = shown(HUMAN, checks=(check(), check("rules", HUMAN)), binding=Binding(**bound))
    assert "<rules: needs-human>" in undecided and "sayso reject 7c1e" in undecided
    assert "<tests: pass>" not in undecided and "fails" not in undecided
    assert shown(PASS, *[REWRITTEN] * 5).count(REWRITTEN.message) == from_report.MAX_FINDINGS
    assert shown(PASS, *[REWRITTEN] * 5).endswith("2 more")
