"""One reviewer is asked: what it is sent, how its reply counts, and what is asked again."""

import json
import time
from dataclasses import replace

import pytest

from sayso.agents.headless import Answer, Billing, FailureCause, ModelFailure
from sayso.config.schema import PanelConfig
from sayso.panel import prompt
from sayso.panel.ask import MAX_TESTS
from sayso.panel.reply import Malformed, parse_reply
from sayso.panel.repro_result import is_untested
from sayso.panel.response import vote_on_all
from sayso.panel.reviewer_session import explain, recipient, share_caps
from sayso.record.responses import ResponseStore
from sayso.report import Repro, Usage, Vote
from support.panel import GO, finding, no_go
from support.reports import a_report
from support.scripted import (
    TEST,
    Scripted,
    asker,
    described,
    dismissed,
    found,
    prompts,
    reviewer,
    running,
)

FAULT, INVENTED = finding("rate = 2"), finding("rate = 9")
UNTOUCHED, REMARK = finding("cents = 100", "till.py"), finding("rate = 2", severity="advisory")
REPRO = {"path": TEST.path, "content": TEST.content}
DOWN = Answer(error=ModelFailure(FailureCause.OTHER, "It is down."), text=json.dumps(no_go()))
TWO = ("Move the rows.", "Keep a backup.")
LONG = {f"{n}.py": ("", f"file_{n} = 1\n" * 1500) for n in range(2)}


def answers(*pairs, why="Because."):
    return [{"item": item, "answer": answer, "why": why} for item, answer in pairs]


def checklist(reply=GO, **items):
    return {**reply, "checklist": answers(*items.items())}


def met(*pairs, reply=GO):
    return {**reply, "requirements": answers(*pairs)}


def vote(session, **given):
    return vote_on_all(asker(**given).review(session))[0]


@pytest.mark.parametrize(
    ("replies", "counts_as", "requests"),
    [
        ([GO], "go", 1),
        ([no_go(FAULT)], "no-go", 1),
        ([{**GO, "vote": "unknown"}], "unknown", 1),
        ([{**GO, "findings": [REMARK]}], "go", 1),
        ([{**GO, "findings": [FAULT]}], "unknown", 1),
        ([{**GO, "findings": [{**FAULT, "severity": "spicy"}]}], "unknown", 1),
        ([{**GO, "findings": [INVENTED]}], "unknown", 1),
        ([{**GO, "findings": [{**INVENTED, "severity": "advisory"}]}], "go", 1),
        ([{**GO, "summary": "I could not read the diff."}], "unknown", 1),
        ([{**GO, "findings": [{**REMARK, "message": "I cannot see the code."}]}], "go", 1),
        (
            [{**GO, "findings": [{"severity": "advisory", "message": "I cannot see the code."}]}],
            "unknown",
            1,
        ),
        ([checklist(scope="fail", requirements="fail")], "go", 1),
        ([checklist(security="fail")], "unknown", 1),
        ([checklist(correctness="unknown", security="pass")], "unknown", 1),
        ([checklist(correctness="pass", security="unknown")], "go", 1),
        ([checklist(security="unknown")], "unknown", 1),
        ([met((1, "fail"), ("all", "unknown"))], "go", 1),
        ([no_go()], "unknown", 2),
        ([no_go(REMARK)], "unknown", 2),
        ([met((1, "fail"), reply=no_go())], "unknown", 2),
        ([no_go(UNTOUCHED), GO], "go", 2),
        (["Looks fine.", GO], "go", 2),
        (["Looks fine."], "error", 2),
        ([no_go(INVENTED), DOWN], "unknown", 2),
        ([DOWN, GO], "error", 1),
    ],
)
def test_how_a_reply_counts_and_whether_it_is_asked_again(replies, counts_as, requests):
    session = reviewer("a", *replies)

    assert (vote(session), len(prompts(session))) == (counts_as, requests)
    assert ["# A second try" in each for each in prompts(session)] == [False, True][:requests]


@pytest.mark.parametrize(
    ("reply", "counts_as", "by_item"),
    [
        (GO, "go", {}),
        (met(("1-2", "pass")), "go", {"1": "pass", "2": "pass"}),
        (met((1, "pass")), "unknown", {"1": "pass", "2": "unknown"}),
        (met((1, "pass"), ("R2", "unknown")), "unknown", {"1": "pass", "2": "unknown"}),
        (met(("1. Move 3 rows", "met"), (2, "n/a"), (3, "?")), "go", {"1": "pass", "2": "pass"}),
        (met(("the rows", "pass")), "go", {"the rows": "pass"}),
        (met(("1, 2", "fail")), "unknown", {"1": "fail", "2": "fail"}),
        (met((1, "fail"), reply=no_go()), "no-go", {"1": "fail", "2": "unknown"}),
        (
            checklist(requirements="unknown", security="pass"),
            "unknown",
            dict.fromkeys("12", "unknown"),
        ),
        (checklist(requirements="pass", security="unknown"), "go", {}),
        (checklist(requirements="fail"), "unknown", {}),
        (checklist(no_go(), requirements="fail"), "no-go", {}),
        (checklist(no_go(), security="fail"), "unknown", {}),
        (no_go(checklist=answers(("requirements", "fail"), why="")), "unknown", {}),
    ],
)
def test_each_requirement_needs_its_answer(reply, counts_as, by_item):
    (response,) = asker(requirements=TWO).review(reviewer("a", reply))

    assert vote_on_all([response])[0] == counts_as
    assert {each.item: each.answer for each in response.requirements} == by_item


@pytest.mark.parametrize(
    ("reply", "messages"),
    [
        (no_go(), ["Because.", "Wrong."]),
        (no_go(FAULT), [FAULT["message"]]),
        (GO, []),
    ],
)
def test_only_a_no_go_with_no_other_grounds_rests_on_its_answers(reply, messages):
    unfixed, other = found(), found(subject="y = 1")
    reply = met((1, "fail"), reply={**reply, "earlier": answers((unfixed.id, "fail"))})

    (response,) = asker(requirements=TWO, earlier=[unfixed, other]).review(reviewer("a", reply))

    assert [each.message for each in response.findings] == messages


@pytest.mark.parametrize(
    ("reply", "why"),
    [
        ({**GO, "findings": [FAULT]}, "not advisory"),
        ({**checklist(security="unknown"), "vote": "unknown"}, "could not tell. Because."),
        (checklist(security="fail"), 'fails "security"'),
        (no_go(INVENTED), "cart.py (unsupported"),
        (no_go(), "malformed"),
        (met((1, "pass")), "no answer"),
        (checklist(requirements="unknown", security="pass"), "Because."),
        (checklist(no_go(FAULT), security="fail"), ""),
    ],
)
def test_the_user_is_told_why_a_vote_does_not_count(reply, why):
    _, reason = vote_on_all(asker(requirements=TWO).review(reviewer("a", reply)))

    assert why in reason and bool(reason) == bool(why)


def test_without_requirements_an_unmet_one_is_no_finding():
    (response,) = asker().review(reviewer("a", met((1, "fail"), reply=no_go())))

    assert response.findings == ()


def test_what_was_set_aside_stays_on_show_once_after_a_second_try():
    first = no_go(INVENTED, UNTOUCHED, REMARK)

    (response,) = asker().review(reviewer("a", first, no_go(UNTOUCHED)))

    assert [each.rule for each in response.findings] == ["pre-existing", "unsupported"]


def test_a_no_go_whose_blocker_a_person_dismissed_is_a_go():
    def review(reply, **given):
        return asker(**given).review(reviewer("a", reply))[0]

    dismissals = dismissed(*review(no_go(FAULT)).findings)

    assert review(no_go(FAULT), dismissals=dismissals).counted[0] is Vote.GO
    assert review(no_go(REMARK), dismissals=dismissals).counted[0] is Vote.UNKNOWN


@pytest.mark.parametrize(
    ("raw", "kind", "head", "base", "expected"),
    [
        (FAULT, "change", "FAULT", "FAULT", "review blocking reproduced"),
        (FAULT, "change", "NO_FAULT", "", "review advisory quoted"),
        (FAULT, "change", "NOTHING", "", "review blocking quoted"),
        (FAULT, "change", "NOT_RUN", "", "review blocking quoted untested"),
        (FAULT, "artifact", "FAULT", "", "review blocking quoted"),
        (REMARK, "change", "FAULT", "", "review advisory quoted"),
        (INVENTED, "change", "FAULT", "", "unsupported advisory none"),
        (UNTOUCHED, "change", "FAULT", "NO_FAULT", "regressions blocking reproduced"),
        (UNTOUCHED, "change", "FAULT", "FAULT", "pre-existing advisory quoted"),
        (UNTOUCHED, "change", "FAULT", "NOT_RUN", "pre-existing advisory quoted untested"),
    ],
)
def test_what_a_reviewers_test_makes_of_its_finding(raw, kind, head, base, expected):
    session = reviewer("a", no_go({**raw, "repro": REPRO}))

    (one,) = asker(kind=kind, run_test=running(head, base)).review(session)[0].findings

    assert [one.rule, one.severity, one.proof, *["untested"] * is_untested(one)] == expected.split()


def test_only_so_many_tests_of_one_reply_are_run():
    many = [{**FAULT, "message": str(n), "repro": REPRO} for n in range(MAX_TESTS + 1)]

    (response,) = asker(run_test=running("FAULT")).review(reviewer("a", no_go(FAULT, *many)))

    assert [f.proof for f in response.findings] == ["quoted", *["reproduced"] * MAX_TESTS, "quoted"]
    assert is_untested(response.findings[-1])


@pytest.mark.parametrize(
    ("reply", "is_reused"), [(GO, True), (no_go(FAULT), True), (no_go(), False), (DOWN, False)]
)
def test_only_a_vote_is_cached(tmp_path, reply, is_reused):
    cached = asker(cache=ResponseStore(tmp_path, "key"))
    cached.review(reviewer("a", reply))

    assert bool(list(tmp_path.rglob("*.json"))) == is_reused
    assert cached.review(reviewer("a", reply))[0].reused == is_reused


@pytest.mark.parametrize(
    ("first", "later", "counts_as", "proof"),
    [
        ("NOT_RUN", "FAULT", "no-go", ["reproduced"]),
        ("NOT_RUN", "NO_FAULT", "go", []),
        ("FAULT", "NO_FAULT", "no-go", ["reproduced"]),
    ],
)
def test_a_cached_reply_has_only_its_unrun_tests_run(tmp_path, first, later, counts_as, proof):
    cache = ResponseStore(tmp_path, "key")
    session = reviewer("a", no_go({**FAULT, "repro": REPRO}), GO)
    asker(cache=cache, run_test=running(first)).review(session)

    (response,) = asker(cache=cache, run_test=running(later)).review(session)

    assert (response.counted[0], [each.proof for each in response.findings]) == (counts_as, proof)


@pytest.mark.parametrize(
    ("reply", "cast", "requests"), [(no_go(), "no-go", 1), ("Hm.", "error", 2), (DOWN, "error", 2)]
)
def test_a_word_on_a_failing_test_is_paid_for_once(tmp_path, reply, cast, requests):
    session, cached = reviewer("a", reply), asker(cache=ResponseStore(tmp_path, "key"))

    assert [cached.confirm(session, found(repro=TEST)).cast for _ in range(2)] == [cast] * 2
    assert len(prompts(session)) == requests


@pytest.mark.parametrize("case", ["", "test_it"])
def test_a_failing_test_is_shown_with_the_part_that_it_is_about(case):
    session = reviewer("a", GO, prompt_tokens=12_000)

    asker(LONG).confirm(session, found(path="1.py", repro=Repro(TEST.path, TEST.content, case)))

    (sent,) = prompts(session)
    assert TEST.content in sent and "file_1" in sent and "file_0" not in sent
    assert ("this one alone" in sent) == bool(case)


def test_work_in_parts_stops_at_the_first_error_and_names_what_was_not_read():
    session = reviewer("a", GO, DOWN, prompt_tokens=12_000)

    first, second = asker(LONG).review(session)
    (whole,) = asker().review(reviewer("a", DOWN))

    assert (first.cast, second.cast) == ("go", "error")
    assert "1.py" in second.doubt and "0.py" not in second.doubt and whole.doubt == "It is down."
    assert "In other parts: 1.py\n" in prompts(session)[0]


@pytest.mark.parametrize(
    ("fields", "problem"),
    [({}, ""), ({"problem": "Log in."}, "Log in."), ({"prompt_tokens": 99}, "and 1 more")],
)
def test_a_dry_run_and_a_review_refuse_for_the_same_reason(fields, problem):
    many = asker({f"{n}.py": ("", "a = 1") for n in range(21)})
    session = reviewer("a", GO, **fields)

    planned, (response,) = many.plan(session), many.review(session)

    assert planned.problem == response.doubt and problem in planned.problem
    assert len(prompts(session)) == (0 if problem else 1)
    assert len(planned.prompts) == (0 if "prompt_tokens" in fields else 1)


def test_work_in_too_many_parts_is_not_sent(monkeypatch):
    monkeypatch.setattr("sayso.panel.ask.MAX_PARTS", 1)

    planned = asker(LONG).plan(reviewer("a", GO, prompt_tokens=12_000))

    assert planned.prompts == () and '"context_tokens"' in planned.problem


@pytest.mark.parametrize(
    ("given", "text"),
    [
        ({"requirements": TWO}, "1. Move the rows.\n2. Keep a backup."),
        ({"earlier": [found()]}, f"{found().id} (blocking) a.py: Wrong."),
        ({"earlier": [found(dismissed="Meant.")]}, "(dismissed by a person)"),
        ({"checked": a_report()}, "tests: fail. 1 of 2 broke"),
        ({"panel": PanelConfig(rules=("No downtime.",))}, "- No downtime."),
    ],
)
def test_a_prompt_holds_what_the_review_is_given(given, text):
    brief = asker().brief

    plain = prompt.review_prompt(brief, (), brief.reviewed.pieces)
    fuller = prompt.review_prompt(replace(brief, **given), (), brief.reviewed.pieces)

    assert text in fuller and text not in plain
    assert "None were given" in plain and "<<<BEGIN diff " in plain and "other parts" not in plain


REAL = json.dumps(no_go({**FAULT, "message": "Use ```sql\nBEGIN {x}\n``` first."}))


@pytest.mark.parametrize(
    "text",
    [
        f"I read it {{twice}}.\n```json\n{REAL}\n```\nThat is all.",
        f"For example: {json.dumps(GO)}\n\nMine:\n{REAL}",
        f"Such as: {json.dumps(GO)}\n\nSo, for example:\n{REAL}",
        f'The format is: {{"vote": ...}}\n{REAL}',
        f'Given {{"rate": ...}} and {{"vote": "maybe"}}:\n{REAL}',
        f"<think>Perhaps {json.dumps(GO)}</think>{REAL}",
        f'{{"result": {REAL}}}',
        f"{REAL}\n{REAL}",
        REAL.removesuffix("}") + f', "quoted": {json.dumps(GO)}}}',
    ],
)
def test_the_real_answer_is_found(text):
    assert parse_reply(text) == parse_reply(REAL)


@pytest.mark.parametrize(
    "text",
    [
        f"{REAL}\n{json.dumps(GO)}",
        f"For example: {REAL}\nAnd mine:",
        f"<think>I will approve: {REAL}",
        f'{REAL}\nThe format is: {{"vote": ...}}',
        '{"vote": "go", "findings": [1], "findings": []}',
        '{"vote": "go", "findings": [1]}',
        " " * 1_000_000 + REAL,
    ],
    ids=["conflict", "example", "thinking", "broken last", "two lists", "no object", "too long"],
)
def test_a_text_without_one_clear_answer_is_malformed(text):
    with pytest.raises(Malformed):
        parse_reply(text)


@pytest.mark.parametrize(
    ("given", "line", "repro"),
    [
        ({"line": "12-14", "repro": REPRO}, 12, TEST),
        ({"line": 0, "repro": {"path": "a"}}, None, None),
        ({"line": [3], "repro": "yes"}, None, None),
    ],
)
def test_a_findings_loose_fields_are_read_as_far_as_they_make_sense(given, line, repro):
    reply = parse_reply(json.dumps(no_go(given, checklist=["fine"])))

    assert [(each.line, each.repro) for each in reply.findings] == [(line, repro)]
    assert reply.checklist == ()


def test_what_is_left_of_the_caps_is_shared_and_each_request_draws_on_its_share():
    sessions = [reviewer(name, Answer(cost=0.25, calls=1)) for name in "abcd"]
    for each in sessions[:3]:
        each.about = replace(each.about, billing=Billing.METERED)
    for each in sessions[1:]:
        each.reviewer = Scripted("", each.reviewer.replies, agent="codex")

    share_caps(sessions, [Usage(cost=1.0, calls=2)], max_cost=3.0, max_calls=7)
    sessions[1].ask("", asker().brief.reviewed)

    assert [(each.dollars, each.calls) for each in sessions] == [
        (None, 2),
        (0.75, 0),
        (1, 1),
        (None, 1),
    ]


def test_a_request_ends_by_the_reviews_deadline():
    session = replace(reviewer("a", GO), deadline=time.monotonic() + 1)

    asker().review(session)

    assert session.reviewer.requests[0].deadline == session.deadline


def test_a_cap_has_its_remedy_and_a_recipient_its_model():
    capped, other = (ModelFailure(cause, "No.") for cause in (FailureCause.CAP, FailureCause.OTHER))

    assert "panel.max_cost" in explain(capped) and explain(other) == "No."
    assert "(gpt-5)" in recipient(described("a", model="gpt-5"))
