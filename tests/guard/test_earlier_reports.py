"""An earlier report settles a claim only where its inputs are the same."""

from sayso.git import Repository
from sayso.guard.selection import ALL, Timings
from sayso.record.reports import Record
from support.guard import Talk, begin

TEST = """
    import os, unittest

    class Bot(unittest.TestCase):
        def test_model(self):
            self.assertEqual(os.environ["GEMINI_MODEL"], "small")
"""


def checked_in_this_turn(project, monkeypatch):
    project.commit({"sayso.toml": '[checks]\ntest = "python -m unittest"\n', "bot.py": "A = 1\n"})
    talk = Talk(project)
    talk.prompt()
    project.write({"test_bot.py": TEST})
    talk.edit("bot.py", "1", "2")
    assert project.check(env={"GEMINI_MODEL": "small"}).verdict == "pass"
    monkeypatch.setenv("GEMINI_MODEL", "large")
    return talk


def test_a_pass_under_other_variables_is_run_again(project, monkeypatch):
    assert "test_model" in checked_in_this_turn(project, monkeypatch).stop("All tests pass.").block


def test_the_agents_own_check_stands_for_tests_that_the_guard_has_no_time_for(project, monkeypatch):
    talk = checked_in_this_turn(project, monkeypatch)
    Timings(Record.of(Repository.find(project.root))).note([ALL], 600, finished=True)
    assert not talk.stop("All tests pass.").silent  # the report alone, under other variables
    assert talk.ran("PASS", "sayso check").stop("All tests pass.").silent


def test_a_stop_after_a_power_cut_repairs_the_record_and_still_blocks(project):
    talk = begin(project).breaks()
    assert talk.stop("All tests pass.").block
    for path in project.root.glob(".git/sayso/objects/??/*"):
        path.unlink()
        path.touch()
    assert "test_add" in talk.stop("All tests pass.").block
