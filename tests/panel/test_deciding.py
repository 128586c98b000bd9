"""The panel's pure parts."""

import json
from contextlib import suppress

import pytest
from hypothesis import given
from hypothesis import strategies as st

from sayso.llm import Billing, Description, estimate_tokens
from sayso.panel import voting
from sayso.panel.diff import PromptFile, Shown, split
from sayso.panel.grounding import locate
from sayso.panel.reply import Malformed, parse_reply
from sayso.panel.requirements import itemise
from sayso.panel.response import Response, vote_on_all
from sayso.panel.select import TierRules, choose, share_lenses
from sayso.panel.voting import RULES, decide
from sayso.report import Answered, Proof, Review, Severity, Tier, Verdict, Vote
from support.scripted import found

ballots = st.lists(st.sampled_from(Vote), max_size=5)
rules = st.sampled_from(sorted(RULES))
families = st.sampled_from(["openai", "google", "anthropic", "mistral"])
lines = st.lists(st.text("ab -+.(\t가", max_size=8), max_size=30)
GO = '{"vote": "go", "findings": []}'


@pytest.mark.parametrize(
    ("votes", "unanimous", "majority"),
    [
        ("", "unverified", "unverified"),
        ("go", "pass", "pass"),
        ("go go error", "unverified", "pass"),
        ("go go no-go", "needs-human", "pass"),
        ("go no-go", "needs-human", "needs-human"),
        ("go no-go unknown", "needs-human", "unverified"),
        ("no-go error error", "fail", "unverified"),
        ("go no-go no-go", "needs-human", "fail"),
    ],
)
def test_the_rules(votes, unanimous, majority):
    cast = list(map(Vote, votes.split()))
    assert (RULES["unanimous"](cast), RULES["majority"](cast)) == (unanimous, majority)


@given(ballots, rules, st.sampled_from([Vote.ERROR, Vote.UNKNOWN]))
def test_a_missing_vote_never_helps_a_pass(votes, rule, missing):
    for at in range(len(votes)):
        if RULES[rule]([*votes[:at], missing, *votes[at + 1 :]]) is Verdict.PASS:
            assert RULES[rule](votes) is Verdict.PASS


@given(ballots, rules, st.sampled_from(Tier))
def test_a_failing_test_is_never_outvoted(votes, rule, tier):
    reviews = [Review(reviewer="r", family=str(n), lens="", vote=v) for n, v in enumerate(votes)]
    proven, tier_rules = found(proof=Proof.REPRODUCED), TierRules(tier, rule, 3, person=False)

    alone, agreed = (
        decide(reviews, [proven], tier_rules, authors=(), confirmed=id).checks[0].verdict
        for id in (None, proven.id)
    )

    assert alone in (Verdict.NEEDS_HUMAN, Verdict.FAIL) and agreed is Verdict.FAIL


@given(
    st.lists(st.tuples(families, st.booleans()), min_size=1), st.sets(families), st.integers(1, 4)
)
def test_seats_go_to_different_families_and_never_the_authors(offered, authors, seats):
    rest = {"model": "", "recipient": "", "notes": (), "not_isolated": (), "prompt_tokens": 1}
    reviewers = [
        Description(name=str(n), family=f, problem="x" * broken, billing=Billing.LOCAL, **rest)
        for n, (f, broken) in enumerate(offered)
    ]

    choice = choose(reviewers, authors, seats, allow_same=False)

    voters = [reviewer.family for reviewer in choice.voters]
    others = {family for family, _ in offered} - authors
    assert len(set(voters)) == len(voters) and set(voters) <= others
    assert len(voters) == (0 if choice.problem else min(seats, len(others)))
    assert bool(choice.problem) == (len(others) < (1 if authors else 2))
    assert choose(reviewers, authors, seats, allow_same=True).voters


def test_of_work_in_parts_one_part_that_meets_a_requirement_is_enough():
    met, unknown = (
        Response(cast=Vote.GO, requirements=(Answered("1", answer),))
        for answer in ("pass", "unknown")
    )

    assert vote_on_all([unknown, met])[0] is Vote.GO
    assert vote_on_all([unknown, unknown])[0] is Vote.UNKNOWN


@given(st.integers(1, 6), st.integers(1, 6))
def test_every_lens_and_every_seat_is_used(lenses, seats):
    shares = share_lenses("abcdef"[:lenses], seats)
    assert all(shares) and {name for share in shares for name in share} == set("abcdef"[:lenses])


@given(st.text(), st.text("ab {}`\n"), st.text("ab {}`\n"))
def test_a_reply_is_found_in_any_prose_and_its_strings_stay_text(message, before, after):
    sent = {"vote": "No_Go", "findings": [{"message": f"x{message}{GO}<think>x"}]}

    reply = parse_reply(before + json.dumps(sent) + after)

    assert reply.vote is Vote.NO_GO and reply.findings[0].message == sent["findings"][0]["message"]


@given(st.integers(0, len(GO) - 1))
def test_no_cut_reply_is_a_vote(length):
    with pytest.raises(Malformed):
        parse_reply(GO[:length])


KEYS = st.sampled_from(["path", "line", "repro", "content", "item", "answer", "severity"])
VALUES = st.recursive(
    st.none() | st.integers() | st.text(max_size=3),
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(KEYS, inner, max_size=4),
    max_leaves=8,
)


@given(VALUES, VALUES)
def test_any_json_is_a_reply_or_malformed(findings, checklist):
    with suppress(Malformed):
        reply = parse_reply(
            json.dumps({"vote": "go", "findings": findings, "checklist": checklist})
        )
        assert len(reply.findings) <= len(findings)


@pytest.mark.parametrize(
    "text",
    [
        '{"vote": "no-go", "vote": "go", "findings": []}',
        f'For example: {GO}\nMine: {{"vote": "no-g',
        f'{{"vote": "no-go", "findings": [{GO}',
        '{"vote": "go"}',
        '{"a":' * 100_000,
        '{"' * 400_000,
        "x" * 2_000_000,
    ],
    ids=["two votes", "cut after an example", "cut round one", "no list", "deep", "many", "long"],
)
def test_an_unclear_reply_is_malformed(text):
    with pytest.raises(Malformed):
        parse_reply(text)


@given(lines, st.data())
def test_a_true_quote_is_found_whatever_its_spacing(text, data):
    text = [*text, "end"]
    start = data.draw(st.sampled_from([n for n, line in enumerate(text) if line.strip()]))
    quote = "\r\n".join(f"  {line.strip()}" for line in text[start : start + 3])

    assert start + 1 in locate(quote, Shown("a.py", text), start + 1).lines
    assert locate(f"{quote}z", Shown("a.py", text)) is None


@given(st.lists(st.tuples(st.sampled_from("+-   "), st.text("ab", max_size=2)), max_size=60))
def test_a_diff_holds_every_changed_line(rows):
    old, new = ([row for row in rows if row[0] != other] for other in "+-")
    added, removed = (frozenset(n for n, r in enumerate(s, 1) if r[0] != " ") for s in (new, old))

    shown = list(Shown("a", [r[1] for r in new], [r[1] for r in old], added, removed).hunks())

    for sign in "+-":
        assert [s[1:] for s in shown if s[0] == sign] == [r[1] for r in rows if r[0] == sign]


@given(st.lists(st.text("a가\n😀", max_size=400), max_size=5), st.integers(30, 200))
def test_parts_hold_everything_and_each_fits(bodies, tokens):
    parts = split([PromptFile(str(n), "h", body) for n, body in enumerate(bodies)], tokens)

    assert "".join(piece.body for part in parts for piece in part) == "".join(bodies)
    assert all(sum(estimate_tokens(piece.text) for piece in part) <= tokens for part in parts)


@given(
    st.lists(st.tuples(st.sampled_from("abc"), st.sampled_from("xy"), st.sampled_from(Severity)))
)
def test_merging_loses_no_reviewer_and_no_blocker(raised):
    findings = [found(who, line, severity=severity) for who, line, severity in raised]

    merged = {each.subject: each for each in map(voting.merge, voting.group(findings))}

    assert len(merged) == len({finding.id for finding in findings})
    for who, line, severity in raised:
        assert who in merged[line].reviewers
        assert severity is Severity.ADVISORY or merged[line].severity is severity


def test_overlapping_quotes_of_two_reviewers_are_one_finding():
    wide, narrow = found("a", "if x:", quote="if x:\ny = 1"), found("b", "y = 1", quote="y = 1")

    (same,) = voting.group([wide, narrow])

    assert voting.merge(same).merged == (narrow.id,)


def test_requirements_are_numbered_by_entry_and_paragraph():
    text = (
        "# Carts\n\nDo these:\n1. Add.\n   - exactly\n2. Remove.\n\n```\n- a\n\nb\n```\n\nBe quick."
    )

    assert itemise([text, "Also this."]) == (
        "# Carts\nDo these:\nAdd.\n   - exactly",
        "Remove.\n```\n- a\n\nb\n```",
        "Be quick.",
        "Also this.",
    )


@given(st.lists(st.sampled_from(["a", "b:", "# c", "- d", "  e", "", "```", "1. f"])))
def test_no_word_of_the_requirements_is_lost(rows):
    kept = "".join(itemise(["\r\n".join(rows)]))
    assert list(filter(str.isalpha, kept)) == list(filter(str.isalpha, "".join(rows)))


def test_an_indented_example_belongs_to_what_it_follows():
    assert itemise(["Add.\n\n  a\n\nThen:\n\n  b"]) == ("Add.\n  a", "Then:\n  b")
