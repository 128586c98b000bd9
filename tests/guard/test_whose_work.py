"""The guard's base, conversations side by side, and who wrote a change."""

import time

import pytest

from sayso.git import Repository, read_change
from sayso.guard import events
from sayso.guard.baseline import current_base
from sayso.record import conversations
from support import guard
from support.guard import GREEN, Talk, begin
from support.transcripts import Say


def blamed(project, talk):
    """The files that the guard would hold against the conversation."""
    repository = Repository.find(project.root)
    record, root = str(repository.record_dir), str(project.root)
    base, _ = current_base(repository, conversations.load(record, talk.agent, talk.session, root))
    return sorted(file.path for file in read_change(repository, base.id).files)


def started(project):
    guard.set_up(project)
    talk = Talk(project)
    events.handle(talk.context("UserPromptSubmit", prompt="Go."))
    return talk


def authorship(project):
    return conversations.authorship(read_change(Repository.find(project.root)))


@pytest.mark.parametrize(
    "command",
    ["merge --no-edit theirs", "rebase theirs", "merge --no-commit theirs", "checkout theirs"],
)
def test_others_work_moves_the_base_and_the_agents_own_stays_in_the_change(project, command):
    guard.set_up(project)
    project.git("checkout", "-qb", "theirs")
    project.commit({"theirs.py": "x = 1\n"}, "Theirs")
    project.git("checkout", "-q", "main")
    project.commit({"earlier.py": "x = 2\n"}, "Before the conversation")
    project.write({"draft.py": "x = 3\n"})
    talk = Talk(project)
    talk.prompt()
    project.write({"own.py": "x = 4\n"})
    if "checkout" not in command:
        project.git("add", "own.py")
        project.git("commit", "-qm", "Own")
    project.git(*command.split())
    assert blamed(project, talk) == ["own.py"]


def test_an_amended_commit_is_the_agents_only_in_what_it_adds(project):
    project.commit({"first.py": ""})
    talk = begin(project)
    project.write({"own.py": "x = 4\n"})
    project.git("add", "own.py")
    project.git("commit", "-q", "--amend", "-m", "Amended")
    assert blamed(project, talk) == ["own.py"]


def test_a_repository_with_no_commit_has_a_base(project):
    talk = Talk(project)
    talk.prompt()
    project.commit({"own.py": "x = 4\n"})
    assert blamed(project, talk) == ["own.py"]


def test_two_conversations_editing_at_once_are_only_warned(project):
    first, second = begin(project), Talk(project, "codex")
    second.prompt()
    second.breaks()
    answer = first.tidies().stop("Done.")
    assert not answer.block
    assert "Another conversation" in answer.notice


def test_a_conversation_that_only_reads_excuses_nobody(project):
    writer, reader = begin(project), Talk(project, "codex")
    reader.prompt("Explain calc.py.")
    reader.ran(guard.CALC, "cat calc.py")
    assert writer.breaks().stop("Done.").block
    assert reader.stop("Done. It has two functions.").silent
    assert authorship(project).prompts == ("Tidy up calc.py.",)


def test_what_another_wrote_between_turns_is_not_blamed(project):
    first, second = begin(project), Talk(project, "codex")
    first.stop("Which part?")
    second.prompt()
    second.breaks().stop("Anything else?")
    first.prompt()
    assert blamed(project, first) == []


@pytest.mark.parametrize(
    ("event", "files"), [("UserPromptSubmit", ["calc.py"]), ("SessionStart", [])]
)
def test_what_a_subagent_wrote_after_the_turn_stays_until_a_resume(project, event, files):
    talk = started(project)
    busy = {
        "last_assistant_message": "Wait.",
        "background_tasks": [{"type": "subagent", "id": "a"}],
    }
    events.handle(talk.context(**busy))
    talk.add(Say("Still waiting.")).breaks().edit("sayso.toml", "[guard]", "[guard] # the user's")
    events.handle(talk.context(event, source="resume" if event == "SessionStart" else ""))
    assert blamed(project, talk) == files


def test_a_merge_that_is_not_yet_committed_moves_the_base(project):
    project.commit({"first.py": ""})
    project.git("checkout", "-qb", "theirs")
    project.commit({"theirs.py": "x = 1\n"})
    project.git("checkout", "-q", "main")
    talk = started(project)
    project.git("merge", "--no-commit", "theirs")
    assert blamed(project, talk) == []


@pytest.mark.parametrize("pruned", ["base", "commit"])
def test_a_conversation_outlives_the_objects_that_it_started_from(project, pruned):
    talk = started(project)
    call = talk.context()
    setattr(call.conversation, pruned, "a" * 40)
    call.save()
    project.commit()
    project.write({"own.py": "x = 4\n"})
    assert blamed(project, talk) == ["own.py"]


def test_authors_are_those_whose_edits_survive_in_the_change(project):
    old = begin(project, "gemini-cli")
    old.edit("calc.py", "a + b", "sum((a, b))").ran(GREEN).stop("Done.")
    project.commit()
    reader, first, last = Talk(project), Talk(project, "codex"), Talk(project)
    reader.prompt("Explain it.")
    reader.stop("It adds.")
    first.prompt("Multiply.")
    first.tidies().ran(GREEN).stop("Done.", model="gpt-9")
    last.prompt("Add a constant.")
    last.edit("calc.py", "def add", "LIMIT = 1000\n\n\ndef add")
    last.stop("Anything else?", model="claude-9")  # no claim, so the tree is not read
    found = authorship(project)
    assert {("codex", "gpt-9"), ("claude-code", "claude-9")} <= set(found.authors)
    assert found.prompts == ("Multiply.", "Add a constant.")
    project.git("checkout", "calc.py")
    time.sleep(0.02)
    project.edit("calc.py", "a / 2", "a / 2.0")
    assert authorship(project) == ((), ())


def test_what_is_kept_of_a_conversation_is_bounded_and_survives_damage(tmp_path):
    conversation = conversations.Conversation("codex", "../../x", "/shop")
    for number in range(100):
        conversation.note_prompt(f"{number} " + "x" * 20_000)
    conversations.save(str(tmp_path), conversation)
    (path,) = (tmp_path / "conversations").iterdir()
    assert path.stat().st_size < 200_000
    prompts = conversations.load(str(tmp_path), "codex", "../../x", "/shop").prompts
    assert (prompts[0][:2], prompts[-1][:2]) == ("0 ", "99")
    path.write_text('{"schema": 1, "agent": "codex", "session": "../../x", "blocks": "many"}')
    assert conversations.load(str(tmp_path), "codex", "../../x", "/shop").blocks == 0
