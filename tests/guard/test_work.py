"""A change to the tree starts the checks, and the words only decide how the guard answers."""

import pytest

from support import guard
from support.guard import COMMAND, GREEN, RED, Talk, begin, reports
from support.panel import at_a_terminal
from support.project import Project

OTHER = "import unittest\n\n\nclass Other(unittest.TestCase):\n    def test_other(self):\n        self.assertTrue(1)\n"  # noqa: E501


def test_a_broken_change_is_blocked_whatever_the_message_says(project):
    talk = begin(project).breaks()
    for message in ("", "add() now subtracts.", "Done. I haven't tested it on Windows.", "넵"):
        assert "test_add" in talk.stop(message).block, message
        talk.stop("It is unfinished.")
        talk.prompt("Go on.")
        talk.edit("calc.py", "def half", "\ndef half")


def test_a_disclosed_failure_is_told_now_and_at_the_next_prompt_and_done_is_then_blocked(project):
    talk = begin(project).breaks()
    answer = talk.stop("I changed add(). test_add fails now.")
    assert not answer.block
    assert "this change fails" in answer.notice
    assert "test_add" in talk.prompt("What is half() for?").context
    assert talk.stop("It halves a number.").silent
    talk.prompt("Finish.")
    assert "test_add" in talk.stop("Done.").block


def test_an_edit_before_an_interruption_is_judged_at_the_next_stop(project):
    talk = begin(project).breaks()
    talk.prompt("continue")
    assert "test_add" in talk.stop("That is all.").block


def test_a_failing_report_outranks_any_green_run(project):
    talk = begin(project).breaks()
    assert talk.stop("Done.").block
    assert "test_add" in talk.ran(GREEN).stop("Done. All tests pass.").block


def test_a_person_can_overrule_a_failing_report(project):
    talk = begin(project).breaks()
    assert talk.stop("Done.").block
    finding = project.sayso("show", "--json").json["findings"][0]["id"]
    assert at_a_terminal(project, "dismiss", finding, "--reason", "Wanted.").code == 0
    assert not talk.stop("Done.").block


def test_done_beside_a_red_run_is_not_blocked_if_the_base_is_red_too(project):
    guard.set_up(project)
    project.commit({"calc.py": guard.CALC.replace("a + b", "a - b")})
    talk = Talk(project)
    talk.prompt()
    assert talk.tidies().ran(RED).stop("Done.").silent


def test_a_whole_green_run_is_not_repeated_but_the_other_checks_run(project):
    talk = begin(project).tidies().ran(GREEN)
    assert talk.stop("Done.").silent
    assert project.sayso("show", "--json").json["cells"] == []
    assert project.sayso("show", "--json").json["verdict"] == "unverified"
    talk.prompt()
    project.write({"cli.py": "def main(:\n"})
    assert "cli.py" in talk.ran(GREEN).stop("All tests pass.").block


def test_a_new_test_file_that_the_green_run_may_not_have_loaded_is_run(project):
    talk = begin(project)
    project.write({"test_other.py": OTHER.replace("(1)", "(0)")})
    assert "test_other" in talk.ran(GREEN).stop("Done.").block


def test_a_block_names_the_suite_that_failed(project):
    web = {"web/package.json": '{"scripts": {"test": "node --test"}}'}
    project.commit(guard.FILES | web | {"web/a.test.js": 'require("node:test")("a", () => {});'})
    talk = Talk(project)
    talk.prompt()
    reason = talk.breaks().ran("# pass 1\n# fail 0\n", "cd web && npm test").stop("Done.").block
    assert "test_add" in reason
    assert "npm" not in reason


def test_that_there_are_no_tests_is_said_once_in_a_conversation(project):
    project.commit({"job.py": "SIZE = 0\n"})
    talk, answers = Talk(project), []
    for size in range(3):
        talk.prompt()
        answers.append(talk.edit("job.py", str(size), str(size + 1)).stop("Done.").silent)
    assert answers == [False, True, True]


@pytest.mark.parametrize("kind", ["worktree", "repository"])
def test_the_checkout_that_was_edited_is_judged(project, tmp_path, kind):
    talk, other = begin(project), tmp_path / "other"
    project.git(*(["worktree", "add", "-q"] if kind == "worktree" else ["clone", "-q", "."]), other)
    Project(other).edit("calc.py", "a + b", "a - b")
    talk.add(guard.Edit(str(other / "calc.py"))).ran(GREEN, COMMAND)
    reason = talk.stop("Done. All tests pass.").block
    assert "test_add" in reason
    assert str(other) in reason


def test_a_turn_that_changes_nothing_starts_no_check(project):
    talk = begin(project).tidies()
    assert talk.stop("Tidied.").silent
    talk.prompt("Thanks. What does half() do?")
    assert talk.stop("It halves a number.").silent
    assert talk.stop("Done.").silent
    assert reports(project) == 1
