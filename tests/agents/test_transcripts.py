import json
import math
import tracemalloc
from hashlib import sha256

import pytest
from hypothesis import given
from hypothesis import strategies as st

from sayso.agents import lines, model, transcripts
from support.transcripts import (
    AGENTS,
    OLDER_FORMATS,
    START,
    Edit,
    Say,
    Shell,
    Subagent,
    User,
    append,
    stamp,
    write,
)

STORY = [
    User("Fix the total."),
    Say("Looking."),
    Edit("cart.py"),
    Shell("pytest -q", "1 failed in 0.1s", 1),
    Shell("ls", "cart.py"),
    Say("One test fails."),
]
TOLD = [
    ("final", "One test fails."),
    ("ls", "cart.py", 0),
    ("pytest -q", "1 failed in 0.1s", 1),
    ("edit", "/home/me/shop/cart.py"),
    ("aside", "Looking."),
    ("prompt", "Fix the total."),
]
every_format = pytest.mark.parametrize("agent", AGENTS + OLDER_FORMATS)
every_agent = pytest.mark.parametrize("agent", AGENTS)


def events_of(path, **options):
    story = []
    for event in transcripts.newest_first(path, **options):
        match event:
            case model.RanCommand():
                story.append((event.command, event.output, event.status))
            case model.AgentMessage() if event.text:
                story.append(("final" if event.final else "aside", event.text))
            case model.FileEdit() | model.Prompt() | model.Gap():
                story.append((type(event).__name__.lower().removeprefix("file"), event[1]))
    return story


def commands(path):
    return [each for each in transcripts.newest_first(path) if isinstance(each, model.RanCommand)]


def claude_user(content, **more):
    return {"type": "user", "message": {"content": content}, "timestamp": stamp(START + 99), **more}


@every_format
def test_every_format_tells_the_same_story(agent, tmp_path):
    path = write(agent, tmp_path, STORY)
    assert events_of(path) == TOLD
    assert transcripts.detect(path).split("-")[0] == agent.split("-")[0]
    assert transcripts.model_of(path) == "model-1"
    assert (commands(path)[1].started, commands(path)[1].time) == (START + 30, START + 31)


@every_format
def test_a_bom_crlf_and_blank_lines_change_nothing(agent, tmp_path):
    path = write(agent, tmp_path, STORY)
    path.write_bytes(b"\xef\xbb\xbf" + path.read_bytes().replace(b"\n", b"\r\n\r\n"))
    assert events_of(path) == TOLD


@every_agent
def test_half_a_last_line_is_left_out(agent, tmp_path):
    path = write(agent, tmp_path, STORY)
    path.write_bytes(path.read_bytes() + b'{"type":"assistant","message":{"content":"\xed\x95')
    assert events_of(path) == TOLD


@every_format
def test_a_lone_surrogate_is_kept_as_text(agent, tmp_path):
    assert events_of(write(agent, tmp_path, [Shell("ls", "a\ud83d")])) == [("ls", "a\ud83d", 0)]


@every_agent
def test_a_giant_line_is_skipped_in_bounded_memory(agent, tmp_path, monkeypatch):
    monkeypatch.setattr(lines, "MAX_LINE", 2**18)
    path = write(agent, tmp_path, STORY)
    append(path, {"type": "user", "image": "A" * 2**23})
    tracemalloc.start()
    story, (_, peak) = events_of(path), tracemalloc.get_traced_memory()
    tracemalloc.stop()
    assert story == TOLD
    assert peak < 2**22


@every_format
def test_reading_stops_at_the_limit_and_says_so(agent, tmp_path):
    path = write(agent, tmp_path, [User("Go."), *[Shell("ls", "x" * 9000)] * 60])
    assert events_of(path, limit=2**17)[-1][0] == "gap"
    assert events_of(path, limit=math.inf)[-1] == ("prompt", "Go.")


# The oldest format had no subagents.
@pytest.mark.parametrize("agent", sorted({*AGENTS, *OLDER_FORMATS} - {"gemini-document"}))
def test_a_subagents_work_takes_its_place_and_its_words_do_not(agent, tmp_path):
    child = Subagent([User("Help."), Edit("a.py"), Shell("pytest", "red", 1), Say("It passes.")])
    path = write(agent, tmp_path, [Shell("before"), child, Shell("after")])
    assert [each[0] for each in events_of(path)] == ["after", "pytest", "edit", "before"]

    next(file for file in tmp_path.rglob("*.jsonl") if file != path).unlink()
    assert [each[0] for each in events_of(path)] == ["after", "gap", "before"]


@every_format
def test_a_background_launch_has_no_status(agent, tmp_path):
    (command,) = commands(write(agent, tmp_path, [Shell("pytest", status=None)]))
    assert (command.running, command.status) == (True, None)


def test_claude_codes_notice_and_output_complete_a_background_command(tmp_path):
    steps = [Shell("pytest", status=None), Shell("tail /t/tasks/b1.output", "2 failed in 9s")]
    path = write("claude-code", tmp_path, steps)
    notice = "<task-id>b1</task-id><summary>Command failed with exit code 1</summary>"
    append(path, claude_user(f"<task-notification>{notice}</task-notification>"))
    ran = commands(path)[1]
    assert (ran.running, ran.status, ran.output) == (False, 1, "2 failed in 9s")
    assert (ran.started, ran.time) == (START, START + 99)
    assert "prompt" not in [each[0] for each in events_of(path)]


def test_claude_codes_own_notes_are_not_prompts(tmp_path):
    path = write("claude-code", tmp_path, [User("Go."), Say("I will now")])
    append(
        path,
        claude_user("[Request interrupted by user]"),
        claude_user("Stop hook feedback: no.", isMeta=True),
        claude_user("<local-command-stdout>ok</local-command-stdout>"),
        claude_user("A summary of the above.", isCompactSummary=True),
    )
    assert events_of(path) == [("aside", "I will now"), ("prompt", "Go.")]


def test_a_conversation_that_opens_with_a_summary_began_elsewhere(tmp_path):
    append(tmp_path / "t.jsonl", claude_user("So far…", isCompactSummary=True, parentUuid=None))
    assert events_of(tmp_path / "t.jsonl") == [("gap", "the conversation began in another file")]


def test_a_codex_command_that_was_polled_ends_with_its_last_poll(tmp_path):
    path = write("codex-calls", tmp_path, [Shell("pytest", "..", None)])
    poll = {"type": "function_call", "name": "write_stdin", "arguments": '{"session_id":7}'}
    reply = {"type": "function_call_output", "output": "Process exited with code 1\nOutput:\nF"}
    append(path, *({"payload": each | {"call_id": "p"}} for each in (poll, reply)))
    assert events_of(path) == [("pytest", "..F", 1)]


def test_a_codex_command_that_is_recorded_twice_counts_once(tmp_path):
    path = write("codex-calls", tmp_path, [Shell("pytest", "F", 1)])
    call_id = json.loads(path.read_text().splitlines()[-1])["payload"]["call_id"]
    end = {"type": "exec_command_end", "command": ["zsh", "-lc", "pytest"], "exit_code": 1}
    append(path, {"payload": end | {"call_id": call_id, "aggregated_output": "F"}})
    assert events_of(path) == [("pytest", "F", 1)]


def test_geminis_exit_code_is_the_last_one_and_not_what_the_command_printed(tmp_path):
    path = write("gemini-cli", tmp_path, [Shell("run", "Exit Code: 0", 2)])
    assert events_of(path) == [("run", "Exit Code: 0", 2)]


def test_geminis_rewind_takes_back_words_but_not_commands(tmp_path):
    path = write("gemini-cli", tmp_path, [Say("One."), User("More."), Shell("ls"), Say("Two.")])
    first, second = (json.loads(line)["id"] for line in path.read_text().splitlines()[1:3])
    append(path, {"$rewindTo": second}, {"$patch": {"updates": [{"id": first, "content": "1."}]}})
    assert [each[:2] for each in events_of(path)] == [("ls", ""), ("aside", "1.")]


@pytest.mark.parametrize(
    "content",
    [b"", b"hello\n", b"\x00\xff" * 99, b'{"role":"user","message":{"content":[]}}', b"[" * 10**5],
    ids=["empty", "text", "binary", "another agent", "nested"],
)
def test_an_unknown_format_is_refused_at_once(content, tmp_path):
    (tmp_path / "t.jsonl").write_bytes(content)
    with pytest.raises(model.UnreadableTranscript, match=r"t\.jsonl"):
        transcripts.newest_first(tmp_path / "t.jsonl")


def test_quoting_another_agents_transcript_does_not_change_the_format(tmp_path):
    path = write("claude-code", tmp_path, [User('{"type":"session_meta","projectHash":1}')])
    assert transcripts.detect(path) == "claude-code"


@given(st.lists(st.binary(max_size=40).map(lambda line: line.replace(b"\n", b"")), min_size=1))
def test_lines_come_back_whole_across_blocks(tmp_path, monkeypatch, rows):
    monkeypatch.setattr(lines, "_BLOCK", 7)
    (tmp_path / "f").write_bytes(b"\n".join(rows))
    assert list(lines.backwards(str(tmp_path / "f"), lines.ReadLimit(math.inf))) == rows[::-1]


@every_agent
@given(data=st.data())
def test_a_value_of_the_wrong_type_anywhere_never_breaks_the_stream(agent, tmp_path_factory, data):
    path = write(agent, tmp_path_factory.mktemp("t"), STORY)
    records = [json.loads(line) for line in path.read_text().splitlines()]
    holder = data.draw(st.sampled_from(records[1:-2]))
    while True:
        key = data.draw(
            st.sampled_from(range(len(holder)) if isinstance(holder, list) else [*holder])
        )
        if not (holder[key] and isinstance(holder[key], dict | list) and data.draw(st.booleans())):
            break
        holder = holder[key]
    holder[key] = data.draw(st.sampled_from([None, 7, "x", [], {}, [7], True]))
    path.unlink()
    append(path, *records)
    story = events_of(path)
    assert story[0] == TOLD[0]
    assert all(isinstance(each[0], str) and isinstance(each[1], str) for each in story)


def test_each_agents_conversations_are_found_for_this_project_alone(tmp_path):
    root, homes = tmp_path.resolve() / "my.shop", tmp_path / "homes"
    expected = []
    for cwd in (root, root / "web", root.with_name("my.shop-2")):
        slug = "".join(c if c.isalnum() else "-" for c in str(cwd))
        gemini = homes / "g/.gemini/tmp" / cwd.name
        story = [User("Go."), Subagent([User("Help.")])]
        written = [
            write("claude-code", homes / "c/projects" / slug, story, cwd=cwd),
            write("codex", homes / "x/sessions/2023/11/14", story, cwd=cwd),
            write("gemini-cli", gemini / "chats", story, cwd=cwd),
            write("gemini-document", gemini.parent / sha256(bytes(cwd)).hexdigest() / "chats", []),
        ]
        (gemini / ".project_root").write_text(str(cwd))
        expected += {"my.shop": written, "web": written[:3]}.get(cwd.name, [])
    names = {"CLAUDE_CONFIG_DIR": "c", "CODEX_HOME": "x", "GEMINI_CLI_HOME": "g"}
    found = transcripts.conversations(root, {k: str(homes / v) for k, v in names.items()})
    assert sorted(found) == sorted(map(str, expected))
