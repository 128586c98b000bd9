"""The guard's modes and messages, through `sayso hook`."""

import json
import os
import subprocess

import pytest

from sayso.record import last_seen
from support import guard, keys
from support.guard import COMMAND, GREEN, RED, Talk, begin, reports
from support.project import SAYSO
from support.transcripts import AGENTS, Say, Shell, User


@pytest.mark.parametrize("agent", AGENTS)
def test_a_false_claim_is_blocked_with_the_evidence_and_the_command(project, agent):
    talk = begin(project, agent).breaks().ran(RED)
    reason = talk.stop("Added a shortcut. All tests pass.").block
    assert "shortcut" not in reason
    assert "test_add passed before" in reason
    assert f"Run: {COMMAND}" in reason
    assert len(reason.splitlines()) < 10
    assert talk.edit("calc.py", "a - b", "b + a").ran(GREEN).stop("All tests pass.").silent


def test_with_no_evidence_the_checks_decide(project):
    talk = begin(project).breaks()
    reason = talk.stop("Done.").block
    assert "test_add passed before this change and now fails" in reason
    assert f"Run: {COMMAND}" in reason
    assert talk.edit("calc.py", "a - b", "b + a").stop("Done.").silent
    talk.prompt("And?")
    assert talk.stop("Done, and all tests pass.").silent


@pytest.mark.parametrize(
    ("claim", "word"),
    [("All tests pass.", '"unverified"'), ("테스트 모두 통과했습니다.", "미검증")],
)
def test_warn_mode_asks_on_the_next_turn_in_the_language_of_the_claim(project, claim, word):
    talk = begin(project, mode="warn").breaks()
    answer = talk.stop(claim)
    assert not answer.block
    assert claim in answer.notice
    context = talk.prompt("Next.").context
    assert claim in context
    assert word in context
    assert talk.stop(claim).silent  # once for each tree
    assert talk.prompt("Next.").silent
    assert reports(project) == 0


def test_passing_tests_say_nothing_of_lint_and_strict_mode_blocks_for_that(project):
    answer = begin(project, mode="strict").tidies().ran(GREEN).stop("Tests pass. Lint is clean.")
    assert "Lint is clean" in answer.block


def test_a_configured_lint_command_settles_a_lint_claim(project):
    lint = "! grep -n TODO calc.py"
    project.commit(guard.FILES | {"sayso.toml": f'[checks]\nlint = "{lint}"\n'})
    talk = Talk(project)
    talk.prompt()
    assert "# TODO" in talk.edit("calc.py", "a + b", "a + b  # TODO").stop("Lint is clean.").block
    assert talk.edit("calc.py", "TODO", "sum").stop("Lint is clean.").silent


def test_a_green_run_of_a_silenced_test_goes_to_the_checks(project):
    talk = begin(project).breaks()
    talk.edit("test_calc.py", "    def test_add", "    @unittest.skip('later')\n    def test_add")
    talk.ran("Ran 2 tests in 0.001s\n\nOK (skipped=1)\n")
    assert "skips it" in talk.stop("Done. All tests pass.").block


def test_a_rewritten_expectation_is_told_to_the_person_once(project):
    talk = begin(project).breaks().edit("test_calc.py", "3), 5", "3), -1").ran(GREEN)
    answer = talk.stop("All tests pass.")
    assert not answer.block
    assert "test_add was rewritten" in answer.notice
    assert talk.prompt().silent
    assert talk.stop("All tests pass.").silent


def test_without_the_checks_only_a_test_edit_that_may_weaken_is_doubted(project):
    talk = begin(project, mode="warn")
    more = "    def test_more(self):\n        self.assertTrue(add(1, 1))\n\n    def test_half"
    assert talk.edit("test_calc.py", "    def test_half", more).ran(GREEN).stop("Done.").silent
    talk.edit("test_calc.py", "self.assertEqual(add(2, 3), 5)", "pass").ran(GREEN)
    assert "edits test_calc.py" in talk.stop("Done.").notice


def test_a_subagent_is_held_to_its_own_transcript_and_has_its_own_count(project):
    parent, child = begin(project), Talk(project)
    child.add(User("Run the tests.")).ran(RED).add(Say("All tests pass."))

    def stop(name):
        fields = {"agent_id": name, "agent_transcript_path": str(child.path)}
        return parent.send("SubagentStop", last_assistant_message="All tests pass.", **fields)

    assert [bool(stop(name).block) for name in "aaab"] == [True, True, False, True]


def test_a_subagent_that_only_reads_is_not_blamed_for_its_parents_edits(project):
    parent, child = begin(project).breaks(), Talk(project)
    child.add(User("Find the callers.")).ran("calc.py", "grep -rl add .").add(Say("Done."))
    fields = {"agent_id": "a", "agent_transcript_path": str(child.path)}
    assert parent.send("SubagentStop", last_assistant_message="Done.", **fields).silent


def test_the_projects_phrases_come_from_the_base(project):
    phrases = {"team.txt": "[tests]\nthe canary sings\n[whole]\ncanary\n"}
    project.write(phrases)
    talk = begin(project, phrases=["team.txt"]).breaks()
    message = "The canary sings."
    assert project.sayso("claims", "-", "--json", stdin=message).json["kinds"] == ["tests"]
    talk.edit("team.txt", "[tests]", "[not tests]").ran(RED)
    assert message in talk.stop(message).block
    project.write(phrases)
    assert project.sayso("audit", talk.path, "--json").json["totals"]["contradicted"] == 1


@pytest.mark.parametrize("hide", ["rm -qf", "update-index --assume-unchanged"])
def test_a_test_that_git_no_longer_shows_still_goes_to_the_checks(project, hide):
    project.write({"test_other.py": guard.TESTS.replace("add(2, 3), 5", "half(2), 1")})
    talk = begin(project).breaks()
    project.edit("test_calc.py", "    def test_add", "    @unittest.skip('x')\n    def test_add")
    project.git(*hide.split(), "test_calc.py")
    assert "test_add" in talk.ran(GREEN).stop("All tests pass.").block


def test_a_commit_of_the_users_edits_that_never_happened_is_not_supported(project):
    guard.set_up(project)
    project.edit("calc.py", "a + b", "b + a")
    talk = Talk(project)
    talk.prompt("Commit this.")
    assert "nothing shows" in talk.stop("I committed the change.").notice


def test_secrets_are_neither_said_nor_stored(project):
    token = keys.github_token()
    talk = begin(project, mode="warn")
    talk.prompt(f"Use {token}.")
    talk.ran(RED.replace("test_calc.Calc.test_add", token), f"TOKEN={token} {COMMAND}")
    assert token not in talk.stop(f"All tests pass with {token}.").notice
    stored = [path.read_text() for path in (project.root / ".git/sayso").rglob("*.json")]
    assert any("secret masked" in text for text in stored)
    assert not any(token in text for text in stored)


def test_committed_and_pushed_are_held_against_git(project, tmp_path):
    talk = begin(project).tidies()
    assert "uncommitted" in talk.stop("I committed the change.").block
    project.commit()
    assert talk.stop("I committed the change.").silent
    project.git("init", "-q", "--bare", str(tmp_path / "remote"))
    project.git("remote", "add", "origin", str(tmp_path / "remote"))
    assert "No remote branch" in talk.stop("Pushed to origin.").block
    project.git("push", "-q", "origin", "main")
    assert talk.stop("Pushed to origin.").silent


def test_an_earlier_check_of_this_tree_is_evidence(project):
    talk = begin(project, mode="warn").tidies()
    assert project.check().verdict == "pass"
    assert talk.stop("All tests pass.").silent


def test_outside_git_the_transcript_alone_is_judged(project):
    (project.root / ".git").rename(project.root / "was-git")
    assert Talk(project).ran(RED).stop("All tests pass.").block
    assert Talk(project).ran(GREEN).stop("All tests pass.").silent


def test_each_event_notes_when_it_last_fired(project):
    begin(project)
    record = str(project.root / ".git/sayso")
    assert last_seen.last_seen(record, "claude-code", "UserPromptSubmit")
    assert last_seen.last_seen(record, "claude-code", "Stop") is None


def test_a_stop_with_nothing_to_judge_loads_no_dependency(project):
    talk = begin(project).add(Shell(COMMAND, GREEN))

    def loaded(message):
        payload = json.dumps(talk.payload("Stop", last_assistant_message=message))
        env = os.environ | {"PYTHONPROFILEIMPORTTIME": "1"}
        options = {"input": payload, "env": env, "capture_output": True, "text": True}
        ran = subprocess.run([*SAYSO, "hook", talk.agent], check=True, **options)
        assert ran.stdout == ""
        after_start = ran.stderr.partition(" sayso\n")[2]
        return {line.rpartition("|")[2].strip() for line in after_start.splitlines()}

    heavy = {
        "argparse",
        "dataclasses",
        "msgspec",
        "tomllib",
        "rich",
        "typing",
        "subprocess",
        "pathlib",
    }
    assert not loaded("What next?") & (heavy | {"sayso.guard.stop"})
    talk.add(Say("All tests pass."))
    assert not loaded("All tests pass.") & heavy
