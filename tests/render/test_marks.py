"""What every form of a report agrees on: a check's mark, and that a reason is given once."""

import pytest
from rich.console import Console

from sayso.record.decisions import for_a_review, with_decision
from sayso.render.accept import HowToAccept
from sayso.render.html import render_html
from sayso.render.markdown import render_markdown
from sayso.render.sarif import render_sarif
from sayso.render.text import FINDINGS_OF_A_CHECK, render
from sayso.render.workflow import annotations
from sayso.report import (
    BLIND,
    BLIND_TEST,
    COULD_NOT_RUN,
    PANEL,
    Binding,
    Decision,
    NotChecked,
    Review,
    Verdict,
    Vote,
    advisory,
    demoted,
    result,
    unverified,
)
from support.reports import a_finding, a_report


def in_a_terminal(report, full=False):
    console = Console(width=500)
    with console.capture() as captured:
        console.print(render(report, full=full))
    return captured.get()


FORMS = {
    "terminal": in_a_terminal,
    "terminal, in full": lambda report: in_a_terminal(report, full=True),
    "markdown": render_markdown,
    "html": lambda report: render_html(report, None).partition("</header>")[2],
}
WITHOUT_MARKS = {
    "sarif": render_sarif,
    "workflow": lambda report: "\n".join(annotations(report, HowToAccept())),
}


def report_of(found, **fields):
    parts = {"checks": found.checks, "findings": found.findings, "not_checked": found.not_checked}
    return a_report(found.checks[0].verdict, **(parts | fields))


def voting(*votes):
    reviews = tuple(Review(reviewer="a", family="", lens="", vote=vote) for vote in votes)
    return report_of(result(PANEL, "votes"), reviews=reviews)


def approved(report):
    yes = Decision(run="", binding=Binding(""), verdict=Verdict.PASS, reason="", by="", created="")
    return for_a_review(with_decision(report, yes))


NOTE = advisory("fail-before", "no-failing-test", "Nothing shows that this works.")
OUTVOTED = demoted(a_finding(reviewers=("a",), rule=BLIND_TEST))
MARKED = {
    "clean": ("✓", report_of(result("tests", "2 passed"))),
    "another check's note": ("✓", report_of(result("tests", "2 passed"), findings=(NOTE,))),
    "all vote go": ("✓", voting(Vote.GO, Vote.GO)),
    "a note": ("•", report_of(result("fail-before", "no test fails", [NOTE]))),
    "nothing ran": ("•", report_of(result("tests", "no test was run", qualified=True))),
    "a gap": ("•", report_of(result("deep", "1 left out", [], [NotChecked("a", "b")]))),
    "a reviewer is outvoted": ("•", voting(Vote.GO, Vote.GO, Vote.NO_GO)),
    "a blind test is outvoted": ("•", report_of(result(BLIND, "1 failed", [OUTVOTED]))),
    "a person approved": ("•", approved(report_of(unverified("tests", "No test command.")))),
    "a failure": ("✗", report_of(result("tests", "1 broke", [a_finding()]))),
}


@pytest.mark.parametrize("form", FORMS)
@pytest.mark.parametrize("story", MARKED)
def test_only_a_pass_with_nothing_against_it_gets_a_tick(story, form):
    mark, report = MARKED[story]
    assert set(FORMS[form](report)) & set("✓•✗") == {mark}


def stopped(*earlier):
    reason = "It needs the dump, which is huge."
    found = a_finding(rule=COULD_NOT_RUN, message=reason, verdict=Verdict.UNVERIFIED)
    gap = NotChecked("the dump", "huge")
    return report_of(result("tests", reason, [*earlier, found], [gap], brief="Some did not run."))


@pytest.mark.parametrize("form", FORMS | WITHOUT_MARKS)
def test_why_a_test_could_not_run_is_said_once(form):
    assert (FORMS | WITHOUT_MARKS)[form](stopped()).count("huge") == 1


def test_the_summary_keeps_the_reason_where_its_finding_does_not_fit_the_screen():
    notes = [demoted(a_finding(line=n)) for n in range(FINDINGS_OF_A_CHECK)]
    assert "It needs the dump" in in_a_terminal(stopped(*notes))
