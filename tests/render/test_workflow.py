from urllib.parse import unquote

from sayso.render.accept import HowToAccept
from sayso.render.workflow import annotations
from sayso.report import Verdict
from support.reports import a_finding, a_report, hostile_report


def parsed(line):
    """As the runner reads a command."""
    _, head, data = line.split("::", 2)
    name, _, listed = head.partition(" ")
    pairs = (pair.split("=", 1) for pair in listed.split(","))
    return name, {key: unquote(value) for key, value in pairs}, unquote(data)


def test_hostile_text_starts_no_command_and_sets_no_property():
    lines = annotations(hostile_report(), HowToAccept())
    assert "\n".join(lines).splitlines() == lines and len(lines) == 2
    name, properties, message = parsed(lines[1])
    assert (name, set(properties)) == ("error", {"file", "line", "title"})
    assert "100%0A" in message and "\n::error::forged" in message and "\x1b" not in message


def test_a_finding_is_put_on_its_line():
    _, line = annotations(a_report(findings=(a_finding(path="a,line=9::b.py"),)), HowToAccept())
    _, properties, message = parsed(line)
    assert (properties["file"], properties["line"], message) == ("a,line=9::b.py", "2", "It broke.")


def test_the_verdict_is_among_the_ten_errors_that_github_shows():
    lines = annotations(a_report(findings=(a_finding(),) * 30), HowToAccept())
    assert len(lines) == 10 and parsed(lines[0])[1] == {"title": "sayso: fail"}


def test_a_settled_report_has_no_error():
    settled = a_report(Verdict.PASS, findings=(a_finding(verdict=Verdict.NEEDS_HUMAN),))
    assert [parsed(line)[0] for line in annotations(settled, HowToAccept())] == ["notice", "notice"]
