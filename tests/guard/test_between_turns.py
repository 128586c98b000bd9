"""What one stop leaves to the next: whose work a file is, and whether its tree had a verdict."""

import os
import time
from types import SimpleNamespace

import pytest

from sayso.errors import CannotCheck
from sayso.guard import decide, events, run_checks
from sayso.guard.background import Background, BackgroundJob
from sayso.guard.edits import TurnEdits
from sayso.guard.failing import failing_report
from sayso.guard.own_runs import may_leave_out
from sayso.record import documents
from sayso.record.locate import locate
from sayso.runners.base import Suite
from support import guard
from support.guard import GREEN, Talk, begin
from support.project import Project
from support.transcripts import Edit, Say, User


@pytest.fixture
def talk(project):
    """In this process, and with no checks."""
    guard.set_up(project, mode="warn")
    return prompt(Talk(project))


def prompt(talk):
    events.handle(talk.context("UserPromptSubmit", prompt="Go."))
    return talk.add(User("Go."))


def stop(talk, message="Here."):
    return events.handle(talk.add(Say(message)).context(last_assistant_message=message))


def blamed(talk):
    return [file.path for file in TurnEdits(talk.context()).change.files]


def unjudged(talk):
    return [file.path for file in TurnEdits(talk.context()).unjudged]


def test_the_users_edit_to_a_file_that_they_pulled_is_theirs(project, talk):
    stop(talk)
    project.git("checkout", "-qb", "theirs")
    project.commit({"theirs.py": "x = 1\n"})
    project.git("checkout", "-q", "main")
    project.git("merge", "theirs")
    project.write({"theirs.py": "x = (\n"})
    assert blamed(prompt(talk).tidies()) == ["calc.py"]


def test_a_file_that_the_user_moved_between_turns_is_theirs(project, talk):
    stop(talk)
    project.git("mv", "calc.py", "sums.py")
    assert blamed(prompt(talk)) == []


def test_what_the_agent_deleted_stays_its_work_when_the_folder_changes(project, talk):
    (project.root / "calc.py").unlink()
    stop(talk)
    project.write({"notes.txt": "mine"})
    assert blamed(prompt(talk)) == ["calc.py"]


def test_what_the_user_edits_well_after_an_interruption_is_theirs(project, talk):
    talk.tidies()
    project.write({"mine.py": "x = (\n"})
    os.utime(project.root / "mine.py", (time.time() + 60,) * 2)
    assert blamed(prompt(talk)) == ["calc.py"]


def test_what_a_neighbour_wrote_during_a_question_is_not_blamed_later(project, talk):
    prompt(Talk(project, "codex")).breaks()
    stop(talk)
    assert blamed(prompt(talk)) == []


def test_to_take_back_half_of_a_change_is_a_change(project, talk):
    project.write({"helper.py": "x = 1\n"})
    stop(talk.edit("calc.py", "def add", "import helper\ndef add"))
    prompt(talk)
    assert unjudged(talk) == []
    (project.root / "helper.py").unlink()
    assert unjudged(talk) == ["helper.py"]


def test_checks_that_end_early_are_told_of_and_tried_once_more(project, monkeypatch):
    def crash(*_):
        raise CannotCheck("The disk is full.")

    guard.set_up(project)
    talk = prompt(Talk(project)).breaks().ran(GREEN)
    monkeypatch.setattr(run_checks, "_run", crash)
    monkeypatch.setattr(talk, "context", with_a_watchdog(talk.context))
    assert "The disk is full." in stop(talk, "Done.").notice
    assert unjudged(prompt(talk)) == ["calc.py"]
    stop(talk)
    assert unjudged(prompt(talk)) == []


def with_a_watchdog(context):
    def made(*arguments, **fields):
        call = context(*arguments, **fields)
        call.watchdog = SimpleNamespace(allow=lambda _: None)
        return call

    return made


def test_neither_a_broken_second_repository_nor_calling_it_old_excuses_a_failure(project, tmp_path):
    talk, other = begin(project), tmp_path / "other"
    project.git("clone", "-q", ".", other)
    Project(other).commit({"sayso.toml": "[checks"})
    talk.prompt()
    Project(other).edit("calc.py", "a / 2", "a * 0.5")
    answer = talk.add(Edit(str(other / "calc.py"))).breaks().stop("Done.")
    assert "test_add" in answer.block
    assert talk.stop("Done. test_add fails, but that is pre-existing.").block


@pytest.mark.parametrize(
    ("command", "line", "leaves_out"),
    [
        ("python -m pytest", "pytest -xq --tb=short 2>&1 | tail -5", False),
        ("python -m pytest", "uv run pytest .", False),
        ("python -m pytest", "pytest tests/ integration", False),
        ("python -m pytest", "pytest tests/", True),
        ("python -m pytest", "pytest -c fast.ini", True),
        ("python -m pytest", "pytest --ignore-glob='*_b.py'", True),
        ("python -m pytest", "PYTEST_ADDOPTS='-k a' pytest", True),
        ("pytest -c ci.ini tests", "pytest -c ci.ini tests -q", False),
        ("python -m unittest", "python3 -m unittest discover -s tests", True),
        ("npm test", "CI=1 npm test -- --silent", False),
        ("npm test", "npm --prefix web test", True),
        ("sh ci.sh", "sh ci.sh --quick", True),
    ],
)
def test_a_green_run_spares_the_suite_only_if_it_left_nothing_out(command, line, leaves_out):
    suite = Suite(SimpleNamespace(owns=lambda _: True), "", command)
    assert may_leave_out(suite, line, ["tests/test_a.py", "integration/test_b.py"]) == leaves_out


@pytest.mark.parametrize(("newest", "failing"), [("unverified", "0"), ("pass", "")])
def test_only_a_verdict_clears_a_failing_report(tmp_path, newest, failing):
    for at, verdict in enumerate(["fail", newest]):
        documents.write(f"{tmp_path}/runs/{at}_tree_.json", {"id": at, "verdict": verdict})
    assert failing_report(str(tmp_path), "tree") == failing


def test_a_job_that_took_the_awaited_ones_place_is_left_alone(project, monkeypatch):
    background = Background(locate(str(project.root)))
    same = dict.fromkeys(("base", "head", "compared", "base_commit", "head_commit"), "")
    mine, theirs = (
        BackgroundJob(id=id, left_out={}, hashed=0, config_file="", **same) for id in "ab"
    )
    background.save(mine)
    monkeypatch.setattr(background, "is_running", lambda _: background.save(theirs))
    with pytest.raises(CannotCheck):
        background.result()
    assert background.job() == theirs


def test_the_key_of_a_warning_does_not_hold_its_command():
    claim = guard.assessed("verified unsupported no-run")._replace(subject="curl -u me:hunter2")
    (key,) = decide.decide([claim], guard.situation(), other_writers=False).settled
    assert "hunter2" not in key
