"""Who is on the panel, and how its votes and failing tests make a verdict."""

from dataclasses import replace

import pytest

from sayso.agents.headless import Answer
from sayso.config import Config
from sayso.config.schema import PanelConfig, ReviewerConfig, TierConfig, Tiers
from sayso.errors import UsageError
from sayso.llm.script_paths import ScriptPaths
from sayso.panel import authors, voting
from sayso.panel.repro_result import untested
from sayso.panel.response import Response
from sayso.panel.run import Panel, PanelResult, build_panel, run
from sayso.panel.select import PanelChoice, TierRules, choose, rules_for
from sayso.report import BLIND, PANEL, Proof, Result, Severity, Tier, Usage, Verdict, Vote, result
from support.panel import GO, finding, no_go
from support.scripted import TEST, asker, described, found, prompts, review, reviewer, running

NORMAL = TierRules(Tier.NORMAL, "majority", 3, person=False)
HIGH, PERSON = replace(NORMAL, tier=Tier.HIGH), replace(NORMAL, person=True)
SAME_FAMILY = Config(panel=PanelConfig(allow_same_family=True))
FINDINGS = {
    "word": found(),
    "proven": found(proof=Proof.REPRODUCED),
    "untested": untested(found(repro=TEST), "no sandbox"),
    "dismissed": untested(found(repro=TEST, severity=Severity.ADVISORY, dismissed="Meant."), "-"),
    "remark": found(severity=Severity.ADVISORY, proof=Proof.REPRODUCED),
}
WITH_TEST = no_go(finding("rate = 2", repro={"path": TEST.path, "content": TEST.content}))


def reviews(votes, **fields):
    return [review(vote, str(n), **fields) for n, vote in enumerate(votes.split())]


@pytest.mark.parametrize(
    ("tier", "config", "author_known", "seats", "rule"),
    [
        (Tier.LOW, Config(), True, 1, "majority"),
        (Tier.LOW, Config(), False, 2, "majority"),
        (Tier.LOW, SAME_FAMILY, False, 1, "majority"),
        (Tier.HIGH, Config(), False, 3, "unanimous"),
        (Tier.LOW, Config(tiers=Tiers(low=TierConfig(reviewers=0))), True, 0, "majority"),
    ],
)
def test_what_a_tier_asks_for(tier, config, author_known, seats, rule):
    rules = rules_for(tier, config, None, author_known=author_known)

    assert (rules.seats, rules.rule) == (seats, rule)


@pytest.mark.parametrize(
    ("offered", "writers", "allow_same", "voters", "left_out", "weaker"),
    [
        ("a b", "a", False, "b", "author's family", False),
        ("a b", "", False, "a b", "", False),
        ("a a", "b", False, "a", "one vote, which another", False),
        ("a", "a", True, "a", "", True),
        ("a", "", True, "a", "", True),
        ("? ?", "a", False, "?", '"family"', True),
        ("?", "human", False, "?", "", False),
    ],
)
def test_who_votes_and_whether_that_is_independent(
    offered, writers, allow_same, voters, left_out, weaker
):
    reviewers = [
        described(name, family=name.strip("?") or None, model=str(n))
        for n, name in enumerate(offered.split())
    ]

    choice = choose(reviewers, writers.split(), 3, allow_same)

    assert ([each.name for each in choice.voters], bool(choice.weaker)) == (voters.split(), weaker)
    assert [left_out in each.why for each in choice.left_out] == [True] * bool(left_out)


def test_the_caller_says_how_to_name_an_unknown_author():
    assert "Set it, add" in choose([described("a")], (), 1, False, "Set it").problem


LISTED = Config(
    reviewers=(
        ReviewerConfig("mine", command=("x",), family="acme"),
        ReviewerConfig("acme", command=("x",), family="openai"),
        ReviewerConfig("google", command=("x",), family="openai"),
    )
)


@pytest.mark.parametrize(
    ("words", "expected"),
    [("codex,Human", "human openai"), ("mine", "acme"), ("acme", "acme"), ("google", "google")],
)
def test_an_author_is_named_by_family_agent_or_reviewer(words, expected):
    assert authors.named([words], LISTED) == tuple(expected.split())


@pytest.mark.parametrize("word", ["", "opneai"])
def test_an_empty_or_misspelt_author_is_refused(word):
    with pytest.raises(UsageError):
        authors.named([word], LISTED)


@pytest.mark.parametrize(
    ("cast", "counted"),
    [
        ("go:a go:a go:b", "go unknown go"),
        ("go:a no-go:a", "unknown no-go"),
        ("error:a go:a", "error go"),
        ("go:author error:author", "unknown error"),
    ],
)
def test_a_family_has_one_vote_and_the_authors_none(cast, counted):
    given = [review(*each.split(":")) for each in cast.split()]

    assert [each.vote for each in voting.one_vote_each(given, ["author"])] == counted.split()


@pytest.mark.parametrize(
    ("votes", "kind", "verdict", "its_own", "remark"),
    [
        ("go go no-go", "word", "pass", "pass", ""),
        ("go no-go", "word", "needs-human", "needs-human", "split"),
        ("no-go", "word", "fail", "fail", ""),
        ("no-go error", "word", "unverified", "unverified", "too few votes"),
        ("go go no-go", "proven", "needs-human", "needs-human", "cannot be outvoted"),
        ("no-go", "proven", "fail", "fail", ""),
        ("go go no-go", "untested", "needs-human", "needs-human", "could not be run"),
        ("go", "dismissed", "pass", "pass", ""),
        ("no-go", "remark", "fail", "pass", ""),
    ],
)
def test_the_votes_decide_a_finding_unless_it_has_a_test(votes, kind, verdict, its_own, remark):
    decided = voting.decide(reviews(votes), [FINDINGS[kind]], NORMAL, ())

    (check,), (judged,) = decided.checks, decided.findings
    assert (check.verdict, judged.verdict) == (verdict, its_own)
    assert (judged.severity is Severity.ADVISORY) == (its_own == "pass")
    assert remark in check.summary and (";" in check.summary) == bool(remark)
    assert check.summary.startswith(f"{votes.split().count(votes.split()[0])} {votes.split()[0]}")


@pytest.mark.parametrize(
    ("votes", "answer", "rules", "verdict"),
    [
        ("go", "pass", PERSON, "needs-human"),
        ("no-go", "pass", PERSON, "fail"),
        ("go", "pass", HIGH, "needs-human"),
        ("go go", "pass", HIGH, "pass"),
        ("unknown", "unknown", NORMAL, "needs-human"),
        ("unknown", "pass", NORMAL, "unverified"),
        ("unknown error", "unknown", NORMAL, "unverified"),
        ("no-go", "unknown", NORMAL, "fail"),
    ],
)
def test_when_a_person_has_to_decide(votes, answer, rules, verdict):
    given = reviews(votes, requirements=[("1", answer)])

    (check,) = voting.decide(given, [], rules, ()).checks

    assert check.verdict == verdict and (verdict != "fail" or ";" not in check.summary)


def test_only_votes_of_other_families_count_towards_a_high_tiers_two():
    given = [review("go", "a"), review("go", "author"), review("error", "b")]

    assert voting.decide(given, [], HIGH, ["author"]).checks[0].verdict == "needs-human"


def test_a_vote_is_that_of_any_model_that_a_part_fell_back_on():
    parts = [Response(cast=Vote.GO, model=model) for model in ("gpt-5", "claude-opus-4-5", "")]

    assert voting.review_of(reviewer("openai"), parts).family == "anthropic"


def test_the_blind_tests_line_has_the_verdict_of_its_own_findings_alone():
    theirs = found(subject="blind", proof=Proof.REPRODUCED)
    panel = voting.decide(reviews("go"), [FINDINGS["proven"], theirs], NORMAL, (), found().id)

    both = voting.with_blind_tests(panel, result(BLIND, "", [theirs]))

    assert [each.verdict for each in both.checks] == ["fail", "needs-human"]


WIDE = found("a", "if x:", quote="if x:\ny = 1", line=1)


@pytest.mark.parametrize(
    ("one", "other", "is_one_fault"),
    [
        (WIDE, found("b", "y = 1", line=2), True),
        (found("b", "y = 1", line=2), WIDE, True),
        (WIDE, found("a", "y = 1"), False),
        (WIDE, found("b", "y = 1", path="b.py"), False),
        (WIDE, found("b", "y = 1", line=50), False),
        (WIDE, found("b", "z = 1"), False),
        (WIDE, found("b", "y = 1", severity=Severity.ADVISORY), False),
        (found("a", "y = 1 (2)", quote="y = 1"), found("b", "y = 1"), False),
        (found("a", "if x:", quote="if x:\n\ny = 1"), found("b", ""), False),
    ],
)
def test_when_two_findings_are_of_one_fault(one, other, is_one_fault):
    assert len(voting.group([one, other])) == (1 if is_one_fault else 2)


def test_the_best_founded_finding_leads_and_other_wordings_are_its_evidence():
    remark = found("b", severity=Severity.ADVISORY, message="Odd.")

    (same,) = voting.group([remark, found("c"), FINDINGS["untested"]])

    assert (voting.merge(same).source, voting.merge(same).evidence) == ("a", "b: Odd.")


def panel_of(voters, reserves=(), config=None, rules=NORMAL):
    return Panel(voters, reserves, PanelChoice(), rules, ["anthropic"], config or Config())


CLAUDE_AGREES = Answer(text='{"vote": "no-go", "findings": []}', model="claude-opus-4-5")
REMARKS = {**GO, "findings": [finding("rate = 2", severity="advisory")]}


@pytest.mark.parametrize(
    ("second", "config", "verdict", "requests"),
    [
        ([GO, GO], Config(), "needs-human", [1, 2, 0]),
        ([GO, no_go()], Config(), "fail", [1, 2, 0]),
        ([REMARKS, GO], Config(), "needs-human", [1, 2, 0]),
        ([GO, CLAUDE_AGREES], Config(), "needs-human", [1, 2, 0]),
        ([GO, CLAUDE_AGREES], SAME_FAMILY, "fail", [1, 2, 0]),
    ],
)
def test_a_failing_test_fails_the_change_once_another_family_agrees(
    second, config, verdict, requests
):
    sessions = [reviewer("a", WITH_TEST), reviewer("b", *second), reviewer("c", no_go())]

    ran = run(panel_of(sessions[:2], sessions[2:], config), asker(run_test=running("FAULT")))

    assert ran.result.checks[0].verdict == verdict
    assert ("second family" in ran.result.findings[0].note) == (verdict == "fail")
    assert [len(prompts(each)) for each in sessions] == requests
    assert ran.usage.calls == sum(each.usage.calls for each in ran.reviews)


@pytest.mark.parametrize(
    ("replies", "requests"),
    [
        ([WITH_TEST, None], [1, 0, 1]),
        ([WITH_TEST], [1, 0]),
        ([WITH_TEST, no_go(finding("rate = 2")), GO, GO], [1, 1, 1, 1, 0]),
    ],
    ids=["a reserve confirms", "the votes suffice", "another raised it too"],
)
def test_a_reserve_is_asked_only_where_no_voter_can_confirm(replies, requests):
    voters = [reviewer(str(n), r, problem="" if r else "Log in.") for n, r in enumerate(replies)]
    reserve = reviewer("reserve", no_go())

    ran = run(panel_of(voters, [reserve]), asker(run_test=running("FAULT")))

    assert ran.result.checks[0].verdict == "fail"
    assert [len(prompts(each)) for each in (*voters, reserve)] == requests


def test_nobody_is_asked_to_confirm_a_finding_without_a_failing_test():
    voters = [reviewer("a", no_go(finding("rate = 2"))), reviewer("b", GO)]

    assert run(panel_of(voters), asker()).usage.calls == 2


@pytest.mark.parametrize(("config", "weaker"), [(Config(), False), (SAME_FAMILY, True)])
def test_an_answer_of_the_authors_family_is_void_or_if_allowed_weaker(config, weaker):
    fallen_back = Answer(text='{"vote": "go", "findings": []}', model="claude-opus-4-5")

    (check,) = run(panel_of([reviewer("a", fallen_back)], (), config), asker()).result.checks

    assert (check.verdict, check.weaker) == ("pass" if weaker else "unverified", weaker)


@pytest.mark.parametrize(("problems", "calls"), [(["Log in.", ""], [0, 6]), (["Log in."], [0])])
def test_the_first_reviewer_that_is_ready_writes_the_blind_tests_at_its_own_cost(problems, calls):
    def write(writer):
        writer.spent += Usage(calls=5)
        return result(BLIND, "")

    voters = [reviewer(str(n), GO, problem=problem) for n, problem in enumerate(problems)]

    assert [each.usage.calls for each in run(panel_of(voters), asker(), write).reviews] == calls


@pytest.mark.parametrize(
    ("votes", "floors", "kind", "final"),
    [
        ("go error", "pass", "word", True),
        ("go no-go", "needs-human", "word", True),
        ("go error", "unverified", "word", False),
        ("go", "pass unverified", "word", False),
        ("go", "pass", "untested", False),
        ("", "pass", "word", False),
    ],
)
def test_a_result_is_final_if_another_run_could_change_nothing(votes, floors, kind, final):
    checks = [result(PANEL, "", floor=Verdict(floor)).checks[0] for floor in floors.split()]
    given = Result(tuple(checks), (FINDINGS[kind],))

    assert PanelResult(given, tuple(reviews(votes))).final == final


def test_a_reviewer_is_announced_once_and_its_script_lies_beside_its_config(tmp_path):
    script = tmp_path / "run"
    script.write_text("#!/bin/sh\necho Hm.\n")
    script.chmod(0o755)
    (tmp_path / "given.toml").write_text('[[reviewers]]\nname = "r"\ncommand = ["./run"]\n')
    config = Config(reviewers=(ReviewerConfig("r", command=("./run",)),))
    scripts, announced = ScriptPaths(None, None, tmp_path / "given.toml", tmp_path), []

    panel = build_panel(config, NORMAL, ["human"], scripts, None, announced.append)
    assert announced == []

    assert (run(panel, asker()).usage.calls, len(announced)) == (2, 1)
