"""Checks that do not fit the budget go on after the stop, and no longer than they should."""

import time

import psutil
import pytest

from sayso.guard.background import Background
from sayso.record.locate import locate
from support import guard
from support.guard import Talk


def until(condition):
    deadline = time.monotonic() + 120
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.05)


def is_gone(pid):
    try:
        return psutil.Process(pid).status() == psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return True


@pytest.fixture
def slow(project, tmp_path):
    """Stops once with a broken change, whose tests wait for the file `go`, and write `pid`."""

    def stop(time_limit=600):
        wait = f"echo $$ > {tmp_path}/pid; until [ -e {tmp_path}/go ]; do sleep 0.05; done"
        config = f'[checks]\ntest = "sh test.sh"\n[guard]\nbudget = 1\ntime_limit = {time_limit}\n'
        script = f"{wait}\n{guard.COMMAND}\n"
        project.commit(guard.FILES | {"sayso.toml": config, "test.sh": script})
        talk = Talk(project)
        talk.prompt()
        guard.timings(project).note(["/"], 600, finished=True)  # so that nothing else is tried
        assert "background" in talk.breaks().stop("Done.").notice
        return talk

    return stop, Background(locate(str(project.root)))


def test_the_result_reaches_the_agent_and_the_person_at_the_next_prompt(slow, tmp_path):
    stop, background = slow
    talk = stop()
    assert "fails" not in talk.prompt("What is half() for?").notice
    assert talk.stop("It halves a number.").silent
    (tmp_path / "go").touch()
    until(lambda: background.job().report)
    answer = talk.prompt("Thanks.")
    assert "this change fails" in answer.notice
    assert "test_add" in answer.context
    assert talk.stop("Done.").block


def test_the_result_blocks_at_the_next_stop(slow, tmp_path):
    stop, background = slow
    talk = stop()
    talk.prompt("Is it finished?")
    (tmp_path / "go").touch()
    until(lambda: background.job().report)
    assert "test_add" in talk.stop("Yes.").block


def test_a_newer_tree_ends_the_checks_and_their_tests(slow, tmp_path):
    stop, background = slow
    talk = stop()
    until(lambda: (tmp_path / "pid").exists() and (tmp_path / "pid").read_text())
    pids = background.job().pid, int((tmp_path / "pid").read_text())
    talk.tidies()
    until(lambda: all(map(is_gone, pids)))


def test_nothing_runs_past_the_time_limit(slow):
    stop, background = slow
    stop(time_limit=2)
    until(lambda: background.job().pid)
    until(lambda: is_gone(background.job().pid))
