import pytest
from hypothesis import example, given
from hypothesis import strategies as st

from sayso.config.schema import TasksConfig
from sayso.tasks import rules
from sayso.tasks.machine import GATES, TABLE, State, TaskEvent, following
from sayso.tasks.model import Spent, Task
from sayso.tasks.running import STEPS

NAMES = ("id", "created", "requirements", "checkout", "worktree", "branch", "base", "floor")
NEW = Task(**dict.fromkeys((*NAMES, "commit", "tree"), "x"))


def test_every_state_has_a_row_and_every_state_that_runs_has_a_step():
    assert set(TABLE) == set(State)
    assert set(STEPS) == {state for state, row in TABLE.items() if TaskEvent.OK in row}


def test_only_a_person_s_approval_leads_to_done():
    def into(target):
        return {
            (state, event)
            for state, row in TABLE.items()
            for event in row
            for phase in GATES
            if following(state, event, phase) is target
        }

    assert into(State.DONE) == {(State.SQUASH, TaskEvent.OK)}
    assert {event for _, event in into(State.SQUASH)} == {TaskEvent.APPROVE}
    assert into(State.REVIEW) == {(State.VERIFY, TaskEvent.OK)}


def rounds(*each):
    task, events = NEW, []
    for work, *faults in each:
        found = [rules.blocker(fault, fault) for fault in faults]
        event, task = rules.sent_back(task.charged(Spent(rounds=1)), work, found)
        events.append(event.value)
    return events


def test_stuck_is_a_blocker_in_three_rounds_or_work_that_has_failed_before():
    assert rounds("1a", "2ab", "3ca") == ["fail", "fail", "stuck"]
    assert rounds("1a", "2b", "3c", "4d") == ["fail"] * 4
    assert rounds("1a", "2b", "1c") == ["fail", "fail", "stuck"]


def test_a_gate_that_runs_again_in_one_round_counts_once():
    found = [rules.blocker("a", "a")]
    assert rules.sent_back(rules.sent_back(NEW, "1", found)[1], "1", found)[0] is TaskEvent.FAIL


@pytest.mark.parametrize(
    ("spent", "key"),
    [(Spent(10), "max_rounds"), (Spent(1, 4 * 3600), "max_seconds"), (Spent(1, 1, 25), "max_cost")],
)
def test_each_cap_names_its_key(spent, key):
    assert key in rules.over_a_cap(spent, TasksConfig(), new_round=True)


def test_a_cap_of_no_dollars_lets_a_subscription_work():
    assert rules.over_a_cap(Spent(1, 1, 0), TasksConfig(max_cost=0), new_round=True) == ""


@pytest.mark.parametrize(
    ("message", "worked", "asked"),
    [
        ("I began.\n\n**QUESTION:** Cents or euros?", True, "Cents or euros?"),
        ("Done. Shall I add docs too?", True, ""),
        ("Cents or euros? Let me know.", False, "Cents or euros? Let me know."),
        ("어느 쪽으로 할까요？", False, "어느 쪽으로 할까요？"),
        ("Done, see a?b=1.", False, ""),
        ('End with a line that starts with "QUESTION:", and wait.', True, ""),
    ],
)
def test_what_counts_as_a_question(message, worked, asked):
    assert rules.question(message, worked=worked) == asked


@given(st.sampled_from(["## {}\n", "{}: ", "**{}:** "]), st.sampled_from(["\n", "\r\n\r\n"]))
@example("{}: ", " ")
def test_a_rescue_report_needs_something_under_each_heading(heading, end):
    def report(fix):
        parts = {
            "Root cause": "The cache is stale.",
            "EVIDENCE": "It passes when cold.",
            "fix": fix,
        }
        return end.join(heading.format(name) + text for name, text in parts.items())

    assert rules.missing_sections(report("Clear it on each write.")) == []
    assert rules.missing_sections(report("TODO")) == ["Fix"]
