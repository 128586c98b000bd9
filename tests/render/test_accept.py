"""Each refusal shows a command that accepts it, and the command works."""

import re
import shlex

import pytest

from sayso.render.accept import at_a_terminal
from sayso.report import Binding, Verdict
from support.guard import begin
from support.keys import github_token
from support.panel import at_a_terminal as type_in
from support.reports import a_report


def commands(text):
    """By their verb."""
    found = re.findall(r"sayso ((?:approve|dismiss) \w+ --reason \"…\")", text)
    return {words[0]: words for words in map(shlex.split, found)}


def test_a_false_alarm_is_dismissed_with_the_command_that_every_form_shows(project):
    project.commit({"README.md": "Hello\n"})
    project.write({"README.md": f"{github_token()}\n"})
    shown = commands(project.sayso("check").stdout)
    assert set(shown) == {"approve", "dismiss"}
    for form in ("text", "markdown", "html"):
        page = project.sayso("show", "--format", form).stdout
        assert commands(page.replace("&#34;", '"')) == shown
    assert type_in(project, *shown["dismiss"]).code == 0
    project.write({"README.md": f"More.\n{github_token()}\n"})
    ran = project.sayso("check")
    assert (ran.code, commands(ran.stdout)) == (0, {})


def test_what_could_not_be_verified_is_approved_with_the_command_shown(project):
    project.commit({"run.rb": "puts 1\n"})
    project.write({"run.rb": "puts 2\n"})
    ran = project.sayso("check")
    assert (ran.code, set(commands(ran.stdout))) == (3, {"approve"})
    assert type_in(project, *commands(ran.stdout)["approve"]).code == 0
    assert project.check().verdict == "pass"


def test_the_guard_tells_the_person_how_to_accept_and_not_the_agent(project):
    talk = begin(project).breaks()
    answer = talk.stop("Done.")
    assert answer.block and not re.search("approve|dismiss|false alarm", answer.block)
    assert type_in(project, *commands(answer.notice)["approve"]).code == 0
    assert talk.stop("Done.").silent


@pytest.mark.parametrize(
    "report", [a_report(Verdict.UNVERIFIED), a_report(Verdict.PASS, binding=Binding("work"))]
)
def test_no_command_is_offered_that_would_be_refused_or_is_not_needed(report):
    assert at_a_terminal(report).lines() == []
