"""What changed by a stop: which files count, when they changed, and where that stands in a turn."""

import os
import time

import pytest

from sayso.agents.model import FileEdit, Prompt, RanCommand
from sayso.git import Repository, read_change
from sayso.guard import edits, events, fast_path, tampering
from sayso.guard.edits import EditSummary, TurnEdits
from sayso.record import commands
from support import transcripts
from support.guard import FILES, GREEN, Talk, assessed, begin
from support.project import Project
from support.transcripts import START, Say, Shell, User


def test_a_run_from_before_an_edit_to_a_table_that_the_code_reads_is_stale(project):
    calc = (
        'def add(a, b):\n    return a + b + int(open("fee.txt").read())\n\n\nhalf = (0.5).__mul__\n'
    )
    project.commit(FILES | {"calc.py": calc, "fee.txt": "0\n"})
    talk = Talk(project)
    talk.prompt()
    assert "test_add" in talk.ran(GREEN).edit("fee.txt", "0", "1").stop("All tests pass.").block


def test_a_prompt_that_starts_with_the_word_sayso_opens_a_turn(project):
    talk = begin(project).ran("To origin\n * [new branch] main -> main", "git push origin main")
    talk.prompt("sayso is set up now. Tidy up, and push.")
    assert not talk.tidies().stop("Pushed.").silent


def test_text_is_source_where_the_classifier_finds_that_it_is_read(project):
    project.commit({"app.py": 'open("rules.md")\n', "moved.py": "A = 1\n"})
    read = ["rules.md", "fees.txt", "tests/expected.txt", "new.py", ".ci/test", "moved.log"]
    project.write(dict.fromkeys([*read, "README.md", "notes.txt", "run.log", ".ci/deploy"], "x\n"))
    project.write({"moved.py": None, "moved.log": "A = 1\n"})
    change = read_change(Repository.find(project.root))
    assert {file.path for file in edits.source_files(change, ".ci/test")} == set(read)


def test_the_newest_source_file_dates_the_tree_even_if_it_was_put_back(tmp_path):
    future = time.time() + 600
    dates = {"a.py": 10, "b.py": 20, "run.log": 30, "odd.py": future, "nested/": 40}
    (tmp_path / "nested").mkdir()
    for name, when in dates.items():
        (tmp_path / name).touch()
        os.utime(tmp_path / name, (when, when))
    assert edits.source_times(str(tmp_path), [*dates, "gone.py"], ["a.py"]) == [10, 20]


@pytest.mark.parametrize(
    ("times", "when"), [([5, 8], 8), ([5, 15], 5), ([15, 25], 25), ([15], None), ([0.0], None)]
)
def test_a_file_dated_between_the_last_event_and_its_writing_is_on_another_clock(times, when):
    assert edits.changed_at(times, newest=10, written=20) == when


TURN = [User("Go."), Shell("pytest"), Say("Done.")]  # 10 s apart
MARKED, ENDED = {"turn_started": 1.0}, {"turn_started": 1.0, "turn_ended": 2.0}


@pytest.mark.parametrize(
    ("steps", "edited", "written", "state", "order"),
    [
        (TURN, 15, 99, {}, "RanCommand FileEdit Prompt"),
        (TURN, -1, 99, {}, "RanCommand FileEdit Prompt"),
        (TURN, -50, 99, {}, "RanCommand Prompt"),
        (TURN, -50, 99, MARKED, "RanCommand FileEdit Prompt"),
        (TURN, -50, 99, ENDED, "RanCommand Prompt"),
        (TURN, -1, 99, MARKED | {"subagent": True}, "RanCommand Prompt"),
        (TURN[1:], -50, 99, {}, "RanCommand FileEdit"),
        # The transcript is behind if it was written before the edit, or ends in another message.
        (TURN, 50, 40, {}, "FileEdit RanCommand Prompt"),
        (TURN, 50, 99, {}, "RanCommand FileEdit Prompt"),
        ([*TURN[:2], Say("Last turn.")], 50, 99, {}, "FileEdit RanCommand Prompt"),
        ([*TURN[:2], Say("Last turn.")], 15, 99, {}, "RanCommand FileEdit Prompt"),
    ],
)
def test_an_edit_that_no_tool_recorded_takes_its_place(
    tmp_path, steps, edited, written, state, order
):
    path = transcripts.write("claude-code", tmp_path, steps)
    (tmp_path / "a.py").touch()
    os.utime(tmp_path / "a.py", (START + edited,) * 2)
    os.utime(path, (START + written,) * 2)
    event = "SubagentStop" if "subagent" in state else "Stop"
    named = dict.fromkeys(("transcript_path", "agent_transcript_path"), str(path))
    call = Talk(Project(tmp_path)).context(event, **named)
    vars(call.conversation).update(state)
    found = edits.events_with(call, EditSummary(None, ["a.py"]), "Done.")
    kinds = (FileEdit, Prompt, RanCommand)
    assert " ".join(type(e).__name__ for e in found if isinstance(e, kinds)) == order


@pytest.mark.parametrize(("tree", "times"), [("this", [50]), ("other", [0, 0]), ("", [0, 0])])
def test_a_recorded_run_is_fresh_on_its_own_tree_and_else_behind_an_edit(tmp_path, tree, times):
    call = Talk(Project(tmp_path)).add(User("Go.")).context()
    commands.save(call.place.record, "this", commands.Ran("pytest", ".", 0, "", 1, 2))
    found = edits.events_with(call, EditSummary(None, times=[50], tree=tree), "")
    assert [event.time for event in found if not isinstance(event, Prompt)] == times


TEST = "import a\n\ndef test_a():\n    assert a.one() == 1\n"
INLINE = "fn one() {}\n#[cfg(test)]\nmod tests { fn one() { assert!(true); } }\n"
# A file before and after; whether that touches the tests, and whether it may weaken them.
TEST_EDITS = {
    "shop/cart.py": ("A = 1\n", "A = 2\n", False, None),
    "tests/test_new.py": (None, TEST, False, None),
    "tests/README.md": ("a\n", "b\n", False, None),
    "tests/last.log": ("a\n", "b\n", False, None),
    "tests/test_more.py": (TEST, f"{TEST}\ndef test_b():\n    assert a\n", True, False),
    "tests/test_spaced.py": (TEST, TEST.replace(" == ", "==").replace("\n\n", "\n"), True, False),
    "tests/test_import.py": (TEST, TEST.replace("import a", "import b as a"), True, False),
    "tests/test_cut.py": (TEST, TEST.replace("a.one() == 1", "a"), True, True),
    "tests/test_skip.py": (TEST, TEST.replace("def", "@skip\ndef"), True, True),
    "conftest.py": (None, "collect_ignore = []\n", True, True),
    "pyproject.toml": ("[a]\n", "[a]\naddopts = '-k a'\n", True, True),
    "package.json": ("{\n}\n", '{\n"name": "a"\n}\n', False, None),
    "src/code.rs": (INLINE, INLINE.replace("one() {}", "one() { 1; }"), False, None),
    "src/inline.rs": (INLINE, INLINE.replace("assert!(true);", ""), True, True),
    "tests/plain.rs": ("fn a() {}\n", "fn b() {}\n", True, True),
}


def test_edits_to_existing_tests_and_their_settings_put_a_green_run_in_doubt(project):
    project.commit({path: row[0] for path, row in TEST_EDITS.items() if row[0]})
    project.write({path: row[1] for path, row in TEST_EDITS.items()})
    touched = tampering.touched_tests(read_change(Repository.find(project.root)).files)
    expected = {path: row[3] for path, row in TEST_EDITS.items() if row[2]}
    assert {file.path: tampering.may_be_weakened(file) for file in touched} == expected
    assert all(map(tampering.may_touch_tests, expected))
    green = assessed("tests supported passed")._replace(rerun="pytest")
    assert tampering.doubted(green, touched).cause == "partial"
    assert tampering.doubted(green, []) == green
    assert (
        tampering.doubted(green._replace(rerun="rm a.py; sayso check"), touched).cause == "passed"
    )


@pytest.fixture
def turn(project):
    """A stop's context in a turn that began with a draft and some notes of the user's."""
    project.commit(FILES | {"README.md": "# Calc\n", "pyproject.toml": "", "old.py": "A = 1\n"})
    project.write({"notes.md": "A\n", "draft.py": "A = 1\n"})
    talk = Talk(project)
    time.sleep(0.02)
    events.handle(talk.context("UserPromptSubmit", prompt="Go."))
    time.sleep(0.02)  # file times are a few milliseconds coarse
    return talk.context()


@pytest.mark.parametrize(
    ("writes", "touched"),
    [
        ({}, []),
        ({"calc.py": "", "new.py": "B"}, ["calc.py", "new.py"]),
        ({"draft.py": "A = 2\n"}, ["draft.py"]),
        ({"old.py": None}, ["old.py"]),
    ],
)
def test_the_fast_path_finds_the_same_edits_as_the_tree(project, turn, writes, touched):
    project.write(writes)
    mine = turn.conversation
    quick = fast_path.TouchedFiles(turn.place, mine.judged, mine.hashed).paths()
    assert sorted({*quick}) == [file.path for file in TurnEdits(turn).unjudged] == touched


def test_the_fast_path_sees_a_deleted_draft_and_a_copy_with_an_old_time(project, turn):
    project.write({"draft.py": None, "calc.py": ""})
    os.utime(project.root / "calc.py", (1, 1))
    mine = turn.conversation
    quick = fast_path.TouchedFiles(turn.place, mine.judged, mine.hashed).paths()
    assert {*quick} == {"calc.py", "draft.py"}


def test_an_unreadable_transcript_is_no_news_where_done_does_not_count(project):
    project.commit(FILES)
    talk = Talk(project)
    talk.path.write_text('{"kind": "something new"}\n')
    assert not any(events.handle(talk.context(last_assistant_message="Done.")))
