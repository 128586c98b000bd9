"""Following a conversation: its prompts, its final message, its counts and its neighbours."""

import os
import time

import pytest

from sayso.git import FileChange
from sayso.guard import concurrent, events
from sayso.guard.baseline import read_reflog
from sayso.record import conversations
from support import transcripts
from support.guard import GREEN, RED, Talk
from support.project import Project
from support.transcripts import Edit, Say, Shell, User

PASS = "All tests pass."


@pytest.fixture
def folder(tmp_path):
    """A project outside git."""
    (tmp_path / "project").mkdir()
    return Project((tmp_path / "project").resolve())


def handled(talk, event, state=(), **fields):
    call = talk.context(event, **fields)
    vars(call.conversation).update(state)
    return events.handle(call), call.conversation


@pytest.mark.parametrize(
    ("agent", "sent", "written", "blocked", "judged"),
    [
        ("codex", f" {PASS} ", "Done.", 0, PASS),
        ("codex", "Which file?", PASS, 0, None),
        ("claude-code", None, PASS, 0, PASS),
        ("codex", f"Done.\n{PASS}", PASS, 0, f"Done.\n{PASS}"),
        ("gemini-cli", f"Done.\n{PASS}", PASS, 0, PASS),
        ("gemini-cli", "Done.\nWhich file?", "Which file?", 0, None),
        ("gemini-cli", f"Done.\n{PASS}", "Last turn.", 0, f"Done.\n{PASS}"),
        ("gemini-cli", f"Done.\n{PASS}", None, 1, PASS),
        ("gemini-cli", f"Done.\n{PASS}", None, 0, f"Done.\n{PASS}"),
        ("gemini-cli", f"Done. {PASS}", None, 1, f"Done. {PASS}"),
    ],
)
def test_the_final_message_is_the_last_part_of_the_payloads(
    folder, agent, sent, written, blocked, judged
):
    talk = Talk(folder, agent).add(Say(written) if written else User("Go."))
    event = "AfterAgent" if agent == "gemini-cli" else "Stop"
    keys = ("last_assistant_message", "prompt_response") if sent else ()
    call = talk.context(event, **dict.fromkeys(keys, sent))
    call.speaker.blocks, call.speaker.blocked_length = blocked, len("Done.")
    message = events._last_part(call, events.final_message(call))
    assert (message.text if message.has_claims else None) == judged


def test_words_that_a_tool_call_follows_are_no_final_message(folder):
    talk = Talk(folder)
    message = {"content": [{"type": "text", "text": PASS}], "stop_reason": "tool_use"}
    talk.add(User("Go."))
    transcripts.append(talk.path, {"type": "assistant", "message": message})
    assert talk.context().transcript.newest.text == PASS
    assert not events.final_message(talk.context()).has_claims


@pytest.mark.parametrize(
    ("content", "message", "noted"),
    [
        ('{"kind": "new"}\n', PASS, True),
        (None, PASS, True),
        ("", PASS, False),
        ('{"kind": "new"}\n', "test_add fails, but it is pre-existing.", False),
    ],
)
def test_an_unreadable_transcript_is_named_but_not_a_blank_one(folder, content, message, noted):
    talk = Talk(folder)
    talk.path.unlink() if content is None else talk.path.write_text(content)
    reply, _ = handled(talk, "Stop", last_assistant_message=message)
    assert (talk.path.name in reply.notice) == noted


@pytest.mark.parametrize(
    ("text", "state", "context", "prompts", "ended"),
    [
        ("sayso: the evidence", {"blocks": 1}, "", [], 5.0),
        ("sayso: a word of the user's", {}, "Warned.", ["sayso: a word of the user's"], 5.0),
        ("sayso is fine", {"blocks": 1}, "Warned.", ["sayso is fine"], 5.0),
        ("<task-notification>", {"turn_started": 1.0}, "Warned.", [], 0.0),
        ("<task-notification>", {}, "Warned.", ["<task-notification>"], 5.0),
        (" ", {"turn_started": 1.0}, "Warned.", [], 5.0),
        (None, {}, "Warned.", [], 5.0),
    ],
)
def test_only_the_users_own_prompt_is_recorded(folder, text, state, context, prompts, ended):
    state = {"warning": "Warned.", "turn_ended": 5.0} | state
    reply, after = handled(Talk(folder), "UserPromptSubmit", state, prompt=text)
    assert (reply.context, after.prompts, after.turn_ended) == (context, prompts, ended)
    assert not reply.notice


def test_a_start_begins_a_turn_unless_it_follows_a_compaction(project, tmp_path):
    talk, sources = Talk(project), ("startup", "compact", "resume")
    first, second, third = (
        handled(talk, "SessionStart", source=s)[1].turn_started for s in sources
    )
    assert 0 < first == second < third
    assert not handled(talk, "SessionStart", cwd=str(tmp_path))[1].base


def test_claims_and_blocks_are_counted_for_the_main_agent_alone(folder):
    talk = Talk(folder).ran(RED).add(Say(PASS))
    inner = {"agent_id": "a", "agent_transcript_path": str(talk.path), "transcript_path": "other"}
    reply, after = handled(talk, "SubagentStop", last_assistant_message=PASS, **inner)
    assert (bool(reply.block), after.claims, after.transcript) == (True, {}, "")
    for _ in range(2):
        _, after = handled(talk, "Stop", last_assistant_message=PASS)
    assert (after.claims, after.blocked, after.models) == (
        {"tests contradicted": 1},
        2,
        ["model-1"],
    )
    _, after = handled(talk.ran(GREEN), "Stop", last_assistant_message=PASS)
    assert (after.claims["tests supported"], after.blocks) == (1, 0)
    handled(talk, "SubagentStop", last_assistant_message="Hm?", **inner | {"agent_id": "b"})
    _, after = handled(talk, "Stop", last_assistant_message="Hm?", transcript_path="")
    assert after.transcript == str(talk.path)
    assert len(list(conversations.recent(talk.context().place.record))) == 2


def neighbour(call, steps, ago=0, **state):
    """Another conversation, which began a turn an hour ago and last wrote `ago` seconds ago."""
    other, now = conversations.Conversation("codex", "other", call.place.root), time.time()
    path = transcripts.write("codex", f"{call.place.root}-other", steps, cwd=call.place.root)
    os.utime(path, (now - ago,) * 2)
    times = {name: now - back for name, back in state.items() if isinstance(back, float)}
    vars(other).update({"transcript": str(path), "turn_started": now - 3600} | state | times)
    conversations.save(call.place.record, other)


def beside(folder, *steps):
    """The context of a stop in a turn that began a minute ago."""
    path = transcripts.write("claude-code", folder.root, [User("Go."), *steps], cwd=folder.root)
    call = Talk(folder).context(transcript_path=str(path))
    call.conversation.turn_started = time.time() - 60
    call.save()
    return call


@pytest.mark.parametrize(
    ("ago", "state", "active"),
    [
        (0, {}, True),
        (300, {}, True),  # it may be thinking
        (900, {}, False),
        (0, {"turn_ended": 30.0}, True),
        (0, {"turn_ended": 90.0}, False),
        (0, {"turn_started": 0}, False),
        (0, {"root": "/elsewhere"}, False),
    ],
)
def test_a_neighbour_is_active_if_its_turn_overlaps_this_one(folder, ago, state, active):
    call = beside(folder)
    neighbour(call, [User("Go.")], ago, **state)
    assert len(concurrent.others_in_turn(call)) == active
    assert concurrent.only_watched(call) == active


SCRIPT, READS = Shell("./generate"), [Shell("cat a.py"), Shell("pytest"), Say("Hm.")]


@pytest.mark.parametrize(
    ("mine", "theirs", "state", "at_once", "credited"),
    [
        ([Edit("a.py")], READS, {}, False, "a.py b.py"),
        ([Edit("a.py")], READS, {"last_write": 30.0}, True, "a.py b.py"),
        ([Edit("a.py")], [Edit("b.py"), User("Next.")], {}, False, "a.py b.py"),
        ([Edit("a.py"), Edit("b.py")], [Edit("c.py"), Say("Hm.")], {}, True, "a.py b.py"),
        ([Edit("a.py"), Edit("b.py")], [Edit("../c.py")], {}, False, "a.py b.py"),
        ([Edit("a.py"), Edit("b.py")], [SCRIPT], {}, False, "a.py b.py"),
        ([Edit("a.py")], [SCRIPT], {}, True, "a.py"),
        ([Edit("a.py")], [Shell("rm b.py")], {}, True, "a.py"),
        ([Edit("a.py")], READS, {"transcript": "/gone", "turn_ended": 30.0}, True, "a.py"),
        (READS, [SCRIPT], {}, True, ""),
    ],
)
def test_a_file_is_this_conversations_unless_a_neighbour_may_have_written_it(
    folder, mine, theirs, state, at_once, credited
):
    call = beside(folder, *mine, Say("Done."))
    neighbour(call, [User("Go."), *theirs], **state)
    files = [FileChange(None, path, path, None, None) for path in ("a.py", "b.py")]
    assert concurrent.edits_at_once(call, files) == at_once
    assert concurrent.only_watched(call) == (mine is READS)
    concurrent.note_writes(call, files)
    assert " ".join(path for path, _, _ in call.conversation.writes) == credited
    assert call.conversation.models == (["model-1"] if credited else [])


@pytest.mark.parametrize(
    ("action", "own", "verbs"),
    [
        ("commit (amend): Fix", True, set()),
        ("merge a: Merge made by the 'ort' strategy.", True, {"merge"}),
        ("rebase (squash): Fix", True, {"rebase"}),
        ("pull: Fast-forward", False, {"pull"}),
    ],
)
def test_the_reflog_since_the_start_tells_own_commits_from_moves(action, own, verbs):
    entries = [f"b HEAD@{{9}} {action}\0005 Fix", "", "a HEAD@{1} checkout: moving\0001 Old"]
    found = read_reflog(entries, "a HEAD@{1} checkout:")
    assert found == ({"5 Fix"} if own else set(), verbs)
