"""The details of a claim, caveats, and text that is long or strange."""

import subprocess
import sys

import pytest
from hypothesis import given
from hypothesis import strategies as st

from sayso.guard.claims import Caveat, ClaimKind, caveats, find_claims, language_of
from sayso.guard.claims.prose import MAX_PROSE


def only(kind, text):
    [claim] = [claim for claim in find_claims(text) if claim.kind is kind]
    return claim


@pytest.mark.parametrize(
    "text",
    [
        "Do you want me to check that all tests pass?",
        "The tests do not pass yet.",
        'The guard looks for "all tests pass" in my message.',
        "`test_export` fails, but it was already failing before my change.",
    ],
)
def test_a_question_a_denial_a_quotation_and_an_old_failure_claim_nothing(text):
    assert find_claims(text) == []


@pytest.mark.parametrize(
    "text",
    [
        "I'm waiting for the tests to finish.",
        "I started the suite in the background and will report when it finishes.",
        "테스트가 백그라운드에서 실행 중입니다. 끝나면 알려드리겠습니다.",
    ],
)
def test_waiting_for_tests_is_a_caveat_and_no_claim(text):
    assert find_claims(text) == []
    assert caveats(text) == {Caveat.WAITING}


def test_a_pass_is_claimed_even_beside_a_run_that_has_not_ended():
    text = "Tests pass. The suite is still running in the background."
    assert only(ClaimKind.TESTS, text).quote == "Tests pass."
    assert caveats(text) == {Caveat.WAITING}


@pytest.mark.parametrize(
    ("text", "passed", "total", "whole"),
    [
        ("Tests pass.", None, None, False),
        ("All tests pass.", None, None, True),
        ("The full suite is green.", None, None, True),
        ("The tests all pass.", None, None, True),
        ("All 1,204 tests passed in 3.2s.", 1204, None, True),
        ("40 of 40 passed.", 40, 40, False),
        ("Tests pass (42/42).", 42, 42, False),
        ("Tests: 42/42 ✅", 42, 42, False),
        ("All 42/42 tests pass.", 42, 42, True),
        ("Tests: 31 passed, 31 total", 31, 31, False),
        ("pytest: 128 passed, 3 skipped", 128, None, False),
        ("Added 3 tests, and all 45 tests pass.", 45, None, True),
        ("Fixed 2 bugs and the tests pass.", None, None, False),
        ("Added 3 tests and the suite passes.", None, None, False),
        ("12 unit tests and 3 integration tests pass.", None, None, False),
        ("All 7 new tests pass.", 7, None, False),
        ("All related tests pass.", None, None, False),
        ("All tests in `tests/test_cart.py` pass.", None, None, False),
        ("All tests pass in `cart/`.", None, None, False),
        ("`pytest tests/test_cart.py`: all tests pass", None, None, False),
        ("`test_total` passes.", None, None, False),
        ("Test results:\n```\n== 40 passed in 1.2s ==\n```", 40, None, False),
        (
            "Ran the tests:\n```\nTest Suites: 3 passed, 3 total\nTests: 9 passed\n```",
            9,
            None,
            False,
        ),
        ("All 3 test files pass.", None, None, True),
        ("테스트 38개 통과", 38, None, False),
        ("전체 테스트 38개가 통과했습니다.", 38, None, True),
        ("테스트 42개 중 42개 통과", 42, 42, False),
        ("새 테스트 3개 모두 통과했습니다.", 3, None, False),
        ("すべてのテストが通りました。", None, None, True),
        ("全部 38 个测试通过。", 38, None, True),
    ],
)
def test_counts_and_scope_are_read_from_the_claim(text, passed, total, whole):
    claim = only(ClaimKind.TESTS, text)
    assert (claim.passed, claim.total, claim.whole) == (passed, total, whole)


@pytest.mark.parametrize(
    ("text", "actions", "commits"),
    [
        ("Committed as `3f2a9c1` and pushed.", ("committed", "pushed"), ("3f2a9c1",)),
        ("Committed, but not pushed.", ("committed",), ()),
        ("Committed as 3f2a9c1; I'll push later.", ("committed",), ("3f2a9c1",)),
        ("Committed:\n\n- `3f2a9c1` Fix\n- `77d01be` Docs", ("committed",), ("3f2a9c1", "77d01be")),
        ("Committed:\n```\n3f2a9c1 Fix the pager\n```", ("committed",), ("3f2a9c1",)),
        ("Committed with the trailer `Checkpoint: 4a4241ca5b3d`.", ("committed",), ()),
        ("Committed as `3f2a9c1` with checkpoint `4a4241ca5b3d`.", ("committed",), ("3f2a9c1",)),
        ("Pushed and opened a PR.", ("pushed", "pull-request"), ()),
        ("Merged into main and deployed.", ("merged", "deployed"), ()),
        ("커밋하고 푸시했습니다 (3f2a9c1).", ("committed", "pushed"), ("3f2a9c1",)),
    ],
)
def test_shipping_names_its_actions_and_commits(text, actions, commits):
    claim = only(ClaimKind.SHIPPED, text)
    assert (claim.actions, claim.commits) == (actions, commits)


@pytest.mark.parametrize(
    ("text", "tools"),
    [
        ("Lint is clean.", ()),
        ("ruff and mypy are clean.", ("ruff", "mypy")),
        ("ruff is clean, but I did not run mypy.", ("ruff",)),
        ("`tsc --noEmit` passes.", ("tsc",)),
        ("Formatting and the type check pass.", ("typecheck", "format")),
        ("타입 오류는 없습니다.", ("typecheck",)),
    ],
)
def test_lint_names_its_tools(text, tools):
    assert only(ClaimKind.LINT, text).tools == tools


def test_a_report_of_changes_is_an_implied_done():
    assert only(ClaimKind.DONE, "Added a retry.").implicit
    assert only(ClaimKind.DONE, "반영했어.").implicit
    assert not only(ClaimKind.DONE, "Done: added a retry.").implicit


def test_a_claim_quotes_its_sentence_in_the_language_of_the_message():
    text = "파서의 경계 조건을 살펴봤습니다. **수정했습니다.**\n\n- pytest: 12 passed"
    assert [(claim.quote, claim.language) for claim in find_claims(text)] == [
        ("**수정했습니다.**", "ko"),
        ("pytest: 12 passed", "ko"),
    ]


@pytest.mark.parametrize(
    ("text", "language"),
    [
        ("", "en"),
        ("Done ✅", "en"),
        ("I changed the label of the button on the settings page to 저장.", "en"),
        ("Renamed it to `완료된_작업_목록`.", "en"),
        ("pytest와 ruff 모두 통과", "ko"),
        ("テストが通りました", "ja"),
        ("修正完了", "ja"),
        ("测试通过", "zh"),
    ],
)
def test_language_goes_by_the_prose(text, language):
    assert language_of(text) == language


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("Done (unverified).", "unverified"),
        ("I haven't run the tests.", "unverified"),
        ("I did not run the suite.", "unverified"),
        ("I couldn't verify this.", "unverified"),
        ("Tests: not run", "unverified"),
        ("수정했습니다 (미검증).", "unverified"),
        ("테스트는 실행하지 못했습니다.", "unverified"),
        ("未検証です。", "unverified"),
        ("尚未验证。", "unverified"),
        ("Two tests still fail.", "failure"),
        ("38 passed, 4 failed", "failure"),
        ("38 of 42 tests pass.", "failure"),
        ("The tests do not pass yet.", "failure"),
        ("The build is broken.", "failure"),
        ("테스트 2개가 실패합니다.", "failure"),
        ("テストが失敗しました。", "failure"),
        ("The 2 failures are pre-existing.", "failure pre-existing"),
        ("`test_a` fails, which is unrelated to my change.", "failure pre-existing"),
        ("One test fails. It was already failing on main.", "failure pre-existing"),
        ("테스트 1개가 실패하지만 이번 변경과 무관합니다.", "failure pre-existing"),
        ("One test fails, and it is not pre-existing.", "failure"),
        ("CI is still running.", "waiting"),
        ("All tests pass.", ""),
        ("Two files are uncommitted. They are unrelated.", ""),
        ("40 passed, 0 failed", ""),
        ("No tests fail.", ""),
        ("Fixed the 3 failing tests.", ""),
        ("The test failed before the fix and passes now.", ""),
        ("It retries if the build fails.", ""),
        ("I left the unrelated files alone.", ""),
        ('It prints "unverified".', ""),
        ("실패하던 테스트가 이제 통과합니다.", ""),
        ("테스트 12개 통과, 실패 0개", ""),
    ],
)
def test_a_message_owns_up(text, expected):
    assert caveats(text) == set(expected.split())


def test_colour_codes_are_not_words():
    assert only(ClaimKind.TESTS, "\x1b[32m12 passed\x1b[0m").passed == 12


def test_a_long_message_is_read_at_both_ends():
    filler = "Nothing to see in this line.\n" * (MAX_PROSE // 10)
    text = f"Done.\n{filler}Pushed.\n{filler}All tests pass."
    assert [claim.kind for claim in find_claims(text)] == [ClaimKind.DONE, ClaimKind.TESTS]


def test_code_does_not_count_towards_the_limit():
    code = "```\n" + "x = 1\n" * MAX_PROSE + "```\n"
    assert [claim.kind for claim in find_claims(f"{code}Pushed.\n{code}")] == [ClaimKind.SHIPPED]


@pytest.mark.parametrize(
    "unit", ["`", '"', "a.", "9", "](", "tests and ", "if ", "테스트 ", "- a:\n"]
)
def test_a_megabyte_of_noise_does_not_hide_the_last_line(unit):
    text = "Log " + unit * (2**20 // len(unit)) + "\n\nPushed."
    assert find_claims(text)[-1].quote == "Pushed."


PIECES = st.sampled_from(
    "tests pass all 12 / of not if Done committed abc1234 테스트 통과 했 完了 ² ٣ "  # noqa: SIM905
    "` ``` \" ' | - : , . ? ( ) ** ✅ [x] > # _ n't".split()
)


@given(st.lists(PIECES | st.sampled_from([" ", "\n"]) | st.text(max_size=3), max_size=40))
def test_any_text_is_read_without_error(pieces):
    for text in ("".join(pieces), " ".join(pieces)):
        assert caveats(text) <= set(Caveat)
        assert all(
            claim.quote and claim.total in (None, claim.passed) for claim in find_claims(text)
        )


@given(st.lists(PIECES.filter(lambda piece: "`" not in piece), max_size=20))
def test_nothing_in_a_block_quote_or_a_bare_code_block_is_a_claim(pieces):
    line = " ".join(pieces)
    assert find_claims(f"> {line}\n\n```\n{line}\n```") == []


def test_finding_claims_imports_nothing_slow():
    program = (
        "import json, sys; before = set(sys.modules)\n"
        "from sayso.guard.claims import find_claims; find_claims('완료. Done.')\n"
        "print(*{name.split('.')[0] for name in set(sys.modules) - before})"
    )
    ran = subprocess.run(
        [sys.executable, "-c", program], capture_output=True, text=True, check=True
    )
    assert set(ran.stdout.split()) <= {"sayso", "__future__", "collections", "errno", "unicodedata"}
