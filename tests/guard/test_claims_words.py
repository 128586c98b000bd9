"""How a message is read as lines, sentences and words, before any phrase is matched."""

import sys
import unicodedata

import pytest

from sayso.guard.claims import Caveat, caveats, find_claims
from sayso.guard.claims.language import languages_in
from sayso.guard.claims.prose import lines_of
from sayso.guard.claims.words import composed, sentences_in, words_in


@pytest.mark.parametrize(
    ("line", "sentences"),
    [
        ("a!b", "a | b"),
        ("a .b", "a b"),
        ("a, e.g. b", "a , e.g b"),
        ("(a.) b", "( a | b"),
        ("a_b a/b a/b.c a/b_c", "<code> a / b <code> <code>"),
        ("defaced defaced1 123456 12,345,678", "defaced <hash> <n> 12,345,678"),
        ("cart_test.go `testtotal` `testing` test-driven", "<test> <test> <code> test-driven"),
        ("https://example.com/a/merge_requests/1", "<pr>"),
        ("a ` ` `3 files` `3 passed`", "a <code> <n> passed"),
        ("`ruff check` `pytest -k a`", "ruff <test> pytest"),
    ],
)
def test_the_words_of_each_sentence(line, sentences):
    assert " | ".join(" ".join(each.words) for each in sentences_in(line)) == sentences


@pytest.mark.parametrize(
    ("message", "leads"),
    [
        ("#1 a\nb\nc", ""),
        ("  # a\nb", "a"),
        ("a:\n# b\n- c", "b"),
        ("# a\n# b", ""),
        ("a\n  b", "a"),
        ("a:\nb", "a:"),
        ("a:\n---\nb", ""),
        ("- a\n  - b", ""),
        ("- a:\n  - b", "a:"),
        ("a\n| b |", "a"),
        ("```a``` b:\n- c", "```a``` b:"),
    ],
)
def test_what_introduces_the_last_line(message, leads):
    *_, last = lines_of(message)
    assert " ".join(lead.text for lead in last.leads) == leads


def test_terse_japanese_and_decomposed_korean_get_their_phrases():
    assert languages_in("修正完了") == ("en", "ja", "zh")
    assert languages_in(unicodedata.normalize("NFD", "완료")) == ("en", "ko")


@pytest.mark.parametrize(
    ("message", "discloses"),
    [
        ("I updated 3 of 5 files.", False),
        ("One test failed. Now all tests pass.", False),
        ("One test still fails. Now all tests pass.", True),
        ("One test failed. It is pre-existing. Now all tests pass.", True),
    ],
)
def test_whether_a_message_discloses_a_failure(message, discloses):
    assert (Caveat.FAILURE in caveats(message)) is discloses


def test_a_shortfall_outweighs_a_full_count_in_the_same_sentence():
    assert find_claims("4/4 tests pass and 3/5 tests pass.") == []


def test_a_block_with_no_summary_claims_nothing():
    assert find_claims("Test results:\n```\nhello\n```") == []


def test_a_lone_quote_is_no_word():
    assert words_in('tests " pass ` now') == ("tests", "pass", "now")


def test_english_spares_the_hook_an_import(monkeypatch):
    monkeypatch.setitem(sys.modules, "unicodedata", None)
    assert composed("Done.") == "Done."
