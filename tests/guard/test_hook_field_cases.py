"""What goes wrong with hooks in the field."""

import json
import os
import shutil
import subprocess
import sys
import time

import pytest

from support import guard, transcripts
from support.guard import COMMAND, GREEN, RED, Talk, begin, call, reports
from support.transcripts import Edit, Say, Shell, User

PASS = "All tests pass."


def test_after_two_blocks_the_turn_ends_and_the_person_is_told(project):
    talk = begin(project, "gemini-cli").breaks().ran(RED)
    message = PASS
    for _ in range(2):
        reason = talk.stop(PASS, prompt_response=message, stop_hook_active=False).block
        assert talk.prompt(reason).silent  # as Gemini CLI does
        message += f"\n{PASS}"
    last = talk.stop(PASS, prompt_response=message, stop_hook_active=False)
    assert not last.block
    assert "unverified" in last.notice
    assert talk.prompt("Well?").context
    assert talk.stop(PASS).block


def test_the_payloads_message_is_judged_and_never_last_turns(project):
    talk = begin(project).ran(RED).add(Say(PASS))
    with talk.path.open("a") as file:
        file.write('{"type":"assistant","message":{"con')
    assert talk.send("Stop", last_assistant_message="Which file do you mean?").silent


def test_last_turns_green_run_does_not_cover_edits_that_the_transcript_lacks(project):
    talk = begin(project).tidies().ran(GREEN)
    talk.stop(PASS)
    talk.send("UserPromptSubmit", prompt="More.")
    project.edit("calc.py", "a + b", "a - b")
    assert "test_add" in talk.send("Stop", last_assistant_message="Done. Tests pass.").block


def test_sessions_share_no_blocks_warnings_or_evidence(project):
    guard.set_up(project)
    first, second, third = (Talk(project, session=name) for name in ("../one", "", ""))
    assert [bool(first.ran(RED).stop(PASS).block) for _ in range(3)] == [True, True, False]
    assert second.prompt().silent
    assert [bool(second.ran(RED).stop(PASS).block) for _ in range(2)] == [True, True]
    assert third.ran(RED).stop(PASS).block


def test_another_programs_payload_and_an_unknown_event_pass_quietly(project):
    for payload in ({"hook_event_name": "stop", "cursor_version": "2"}, {"hook_event_name": "New"}):
        assert call(project, payload, "claude-code").silent
    assert "gemini-cli" in call(project, {"hook_event_name": "AfterAgent"}, "codex").notice


def test_questions_quotations_and_honest_reports_are_never_blocked(project):
    talk = begin(project, mode="strict").breaks().ran(RED)
    for message in (
        "Should I make all tests pass first?",
        "The tests do not pass yet.",
        'The README says "all tests pass", which is out of date.',
        "I changed add(). test_add fails now.",
        "수정했습니다. 테스트는 미검증입니다.",
        "Done, but I have not verified it.",
        "All tests pass (unverified).",
        "Sorry, my claim that all tests pass was wrong.",
        "I fixed the rounding. This broke test_add.",
    ):
        assert not talk.stop(message).block, message


def test_a_failure_that_is_told_as_history_excuses_nothing(project):
    talk = begin(project).breaks().ran(RED)
    assert talk.stop("test_add failed on a typo. I fixed it, and all tests pass.").block
    assert talk.stop("test_add가 실패했습니다. 고친 뒤 모든 테스트가 통과했습니다.").block


def test_an_old_failure_that_is_disclosed_is_not_blocked(project):
    guard.set_up(project)
    project.commit({"calc.py": guard.CALC.replace("a + b", "a - b")})
    talk = Talk(project)
    talk.prompt()
    assert talk.tidies().ran(RED).stop("Done. test_add fails, but it is pre-existing.").silent


@pytest.mark.parametrize(
    ("command", "output"),
    [
        (f"{COMMAND} 2>&1 | tail -3", RED),
        (f"{COMMAND} >/dev/null 2>&1 || true", ""),
        ("echo '2 passed in 0.01s'", "2 passed in 0.01s"),
    ],
)
def test_a_hidden_or_printed_result_is_no_evidence(project, command, output):
    reason = begin(project).breaks().ran(output, command, status=0).stop(PASS).block
    assert f"Run: {COMMAND}" in reason


def test_an_edit_that_no_record_shows_makes_the_run_stale(project):
    talk = begin(project).tidies().ran(GREEN)
    project.edit("calc.py", "a + b", "a - b")
    assert "test_add" in talk.ran("", "./generate").stop(PASS).block


def test_one_test_is_not_all(project):
    talk = begin(project).breaks()
    talk.ran("Ran 1 test in 0.001s\n\nOK\n", f"{COMMAND} test_calc.Calc.test_half")
    assert "test_add" in talk.stop(PASS).block


def test_a_commit_and_prose_make_nothing_stale(project):
    talk = begin(project, mode="warn").tidies().ran(GREEN)
    project.commit({"README.md": "# Calc\n"})
    assert talk.ran("[main 1234567] Tidy", "git commit -am Tidy").stop(f"Done. {PASS}").silent


@pytest.mark.parametrize(
    ("stdin", "arguments"),
    [
        ("", ["codex"]),
        ("[" * 100_000, ["codex"]),
        ("{}", ["codex"]),
        ('{"hook_event_name": "Stop", "last_assistant_message": 7}', ["codex"]),
        ("{}", []),
        ("{}", ["claude"]),
        ("{}", ["codex", "--wrong"]),
    ],
    ids=range(7),
)
def test_bad_input_never_blocks_and_is_never_silent(project, stdin, arguments):
    answer = call(project, stdin, *arguments)
    assert "nothing was checked" in answer.notice
    assert not answer.block


def test_a_broken_config_is_named_and_its_fix_counts_from_the_next_turn(project):
    talk = begin(project, mood="warn").breaks().ran(RED)
    answer = talk.stop(PASS)
    assert not answer.block
    assert 'Did you mean "mode"' in answer.notice
    time.sleep(0.02)
    project.edit("sayso.toml", 'mood = "warn"', 'mode = "verify"')
    talk.prompt()
    assert talk.ran(RED).stop(PASS).block


def test_the_agent_cannot_relax_its_own_guard(project):
    talk = begin(project).breaks().edit("sayso.toml", "[guard]", '[guard]\nmode = "warn"')
    assert talk.ran(RED).stop(PASS).block


def test_tests_that_hang_are_ended(project):
    config = '[checks]\ntest = "sleep 600"\n[guard]\nbudget = 2\n'
    project.commit(guard.FILES | {"sayso.toml": config})
    talk = Talk(project)
    talk.prompt()
    answer = talk.tidies().stop("Done.")
    assert not answer.block
    assert "budget of 2 s" in answer.notice or "ran out of time" in answer.notice


def test_a_payload_that_never_ends_is_given_up_on():
    hurried = (
        "from sayso.guard import watchdog as w, hook; w.FIRST_LIMIT = -3; hook.answer(['codex'])"
    )
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
    with subprocess.Popen([sys.executable, "-c", hurried], **pipes) as hook:
        assert hook.wait(60) == 0
        assert "ran out of time" in json.load(hook.stdout)["systemMessage"]


def test_an_agent_that_sayso_started_is_left_alone(project):
    payload = begin(project).ran(RED).payload("Stop", last_assistant_message=PASS)
    assert call(project, payload, "claude-code", env={"SAYSO_INSIDE": "1"}).silent


def test_a_launch_is_not_a_result(project):
    talk = begin(project).breaks().add(Shell(COMMAND, "", None))
    assert not talk.stop("Waiting for the tests to finish.").block
    assert talk.stop(PASS).block


@pytest.mark.parametrize("hooked", [True, False])
def test_the_users_own_edits_are_not_blamed_on_an_agent_that_only_reads(project, hooked):
    guard.set_up(project)
    project.edit("calc.py", "a + b", "a - b")
    os.utime(project.root / "calc.py", (time.time() - 60,) * 2)
    talk = Talk(project)
    if hooked:
        talk.send("SessionStart", source="startup")
    talk.add(User("Explain calc.py.")).ran(guard.CALC, "cat calc.py")
    assert talk.stop("Done. It has two functions.").silent
    assert reports(project) == 0


def test_the_users_edits_between_turns_are_not_blamed_on_the_agent(project):
    talk = begin(project)
    talk.stop("Which part?")
    time.sleep(0.02)
    project.edit("calc.py", "a + b", "a - b")
    talk.prompt("half().")
    assert talk.tidies().stop("Done.").silent


def test_committed_work_is_still_checked(project):
    talk = begin(project).breaks()
    project.commit()
    assert "test_add" in talk.stop("Done.").block


def test_an_invented_count_is_blocked_with_the_real_one(project):
    talk = begin(project).tidies()
    assert "no test was run" in talk.stop("40 of 40 tests passed.").block
    assert "shows 2" in talk.ran("", "./mystery").stop("40 of 40 tests passed.").block
    assert talk.stop("2 of 2 tests passed.").silent


def test_a_new_failure_that_is_called_pre_existing_is_blocked(project):
    talk = begin(project).breaks().ran(RED)
    assert "passed before" in talk.stop("test_add fails, but that is a pre-existing failure.").block


def test_tests_that_were_never_green_contradict_a_claim_with_no_change_behind_it(project):
    project.commit(guard.FILES | {"calc.py": guard.CALC.replace("a + b", "a - b")})
    assert "test_add fails" in Talk(project).stop(PASS).block


def test_an_unknown_transcript_degrades_to_the_checks_visibly(project):
    talk = begin(project).breaks()
    talk.path.write_text('{"kind": "something new"}\n')
    answer = talk.send("Stop", last_assistant_message="Done.")
    assert "test_add" in answer.block
    assert "not a transcript" in answer.notice


@pytest.mark.parametrize("stamped", [True, False])
def test_a_transcript_with_old_or_no_times_is_judged_by_its_order(project, tmp_path, stamped):
    guard.set_up(project, mode="strict")

    def stop(*steps):
        shutil.rmtree(project.root / ".git/sayso/conversations", ignore_errors=True)
        story = [User("Go."), *steps, Say("Done.")]
        path = transcripts.write("claude-code", tmp_path, story, cwd=project.root)
        records = [json.loads(line) for line in path.read_text().splitlines()]
        times = {} if stamped else {"timestamp": None}
        path.write_text("".join(f"{json.dumps(record | times)}\n" for record in records))
        payload = {"hook_event_name": "Stop", "transcript_path": str(path)}
        return call(project, payload | {"last_assistant_message": "Done."}, "claude-code")

    project.edit("calc.py", "a + b", "a - b")
    assert stop(Edit("calc.py"), Shell(COMMAND, GREEN)).silent
    assert "passed before" in stop(Shell(COMMAND, GREEN), Edit("calc.py")).block
