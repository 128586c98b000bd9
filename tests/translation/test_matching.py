"""Text as the code puts it together, and what a Korean user is shown of it."""

import re

import pytest
from hypothesis import given
from hypothesis import strategies as st

from sayso import translation
from sayso.render.markdown import words
from sayso.translation import catalogue, korean, translate
from sayso.translation.catalogue import CatalogueEntry
from sayso.translation.matching import Translator
from sayso.translation.templates import PLACEHOLDER, SUBJECT

SMALL = Translator(
    [
        CatalogueEntry("{0:n} file", "파일 {0}개", "{0:n} files"),
        CatalogueEntry("{0} is empty", "{0}이 비어 있습니다"),
        CatalogueEntry("{0} did not load", "{0} 로드 실패"),
        CatalogueEntry('Run "{0}"', '"{0}"을 실행하세요'),
        CatalogueEntry("The last {0} failed", "마지막 {0:word}이 실패했습니다"),
        CatalogueEntry("It said: {0}", "응답: {0:raw}"),
        CatalogueEntry("{0} of {1}", "{1}의 {0}"),
        CatalogueEntry("build", "빌드"),
        CatalogueEntry("passed before and now fails", "{subject}: 이제 실패합니다"),
    ]
)
ENTRIES = [entry for entry in catalogue.read("ko") if entry.translated not in ("", entry.english)]


@pytest.mark.parametrize(
    ("english", "shown"),
    [
        ("1 file", "파일 1개"),
        ("  1,200 files did not load.", "  파일 1,200개 로드 실패."),
        ('a.json is empty. Run "make".', 'a.json이 비어 있습니다. "make"를 실행하세요.'),
        ("a.py is empty; b.py is empty", "a.py가 비어 있습니다. b.py가 비어 있습니다"),
        (
            "tests: 2 files, 3 files (a.py is empty)",
            "tests: 파일 2개, 파일 3개 (a.py가 비어 있습니다)",
        ),
        ("Nobody knows this. A.py is empty.", "Nobody knows this. A.py가 비어 있습니다."),
        ("The last build failed", "마지막 빌드가 실패했습니다"),
        ("it passed before and now fails", "이제 실패합니다"),
        # Names, titles and other programs' words.
        ("build is empty", "build가 비어 있습니다"),
        ('Run "2 files"', '"2 files"를 실행하세요'),
        ("It said: 2 files", "응답: 2 files"),
        ("It said: drop x of y", "응답: drop x of y"),
        ("cart is empty passed before and now fails", "cart is empty: 이제 실패합니다"),
        ("2 files: ValueError: list is empty", "파일 2개: ValueError: list is empty"),
        ("KeyError: x is empty (2 files)", "KeyError: x is empty (파일 2개)"),
        ("KeyError: x is empty. 2 files", "KeyError: x is empty. 파일 2개"),
        ("2 files:\n3 files", "파일 2개:\n3 files"),
    ],
)
def test_a_line_is_translated_part_by_part(english, shown, monkeypatch):
    monkeypatch.setattr(translation, "_translator", lambda _: SMALL)
    assert translate(english, "ko") == shown


@pytest.mark.parametrize(
    "text", ["the cart that we made is empty", "most of the time", "old files"]
)
def test_prose_that_fits_a_short_template_by_chance_stays(text):
    assert SMALL.line(text) == text


@pytest.mark.parametrize(
    "pair",
    [
        *("파일/이", "테스트/가", "파일/로", "등급/으로", "cart.py/를", "sayso.toml/을"),
        *("a.json/은", "git/이", "pytest/가", "1/로", "3/으로", "2/와", "`node`/가"),
    ],
)
def test_a_particle_suits_the_word_before_it(pair):
    word, particle = pair.split("/")
    written = {"가": "이", "를": "을", "로": "으로", "와": "과"}.get(particle, particle)
    assert korean.after(word, f"{written} 끝") == f"{particle} 끝"


def test_a_translation_has_the_placeholders_of_its_english():
    def numbers(text):
        return {number for number, _ in PLACEHOLDER.findall(text)}

    assert [e.english for e in ENTRIES if numbers(e.english) != numbers(e.translated)] == []


def test_no_entry_is_hidden_by_another_or_by_the_way_lines_are_split():
    def prose(text):
        return set(re.findall("[a-z]{2,}", PLACEHOLDER.sub("", text.removeprefix(SUBJECT))))

    shown = {e: translate(PLACEHOLDER.sub(r"7\1", e.english), "ko") for e in ENTRIES}
    assert {e.english: text for e, text in shown.items() if prose(text) - prose(e.translated)} == {}


@given(st.lists(st.sampled_from([*(e.english for e in ENTRIES[::40]), *'.,;:()"` \n', ", ", ". "])))
def test_no_value_is_lost_from_any_mix_of_sentences(parts):
    english = PLACEHOLDER.sub("42", "".join(parts))
    assert translate(english, "ko").count("42") == english.count("42")


@pytest.mark.parametrize("piece", ["a of ", "(", "1 file, ", "x in y: ", 'Run "', "it failed. "])
def test_a_huge_line_comes_back_whole(piece):
    assert translate(piece * 20_000 + "END", "ko").endswith(f"{piece}END")


@pytest.mark.parametrize(
    ("text", "markdown"),
    [
        ("cart.py가 실패합니다(원인)", "`cart.py`가 실패합니다(원인)"),
        ("`a b`를", "`a b`를"),
        ("@누구 #1을", "`@`누구 `#1`을"),
        ("www.한글.com", "`www.한글.com`"),
    ],
)
def test_in_markdown_a_particle_stays_outside_the_code(text, markdown):
    assert words(text) == markdown


@pytest.mark.parametrize(
    ("variables", "setting", "language"),
    [
        ("", "", "en"),
        ("LANG=ko_KR.UTF-8", "", "ko"),
        ("LANG=kok_IN", "", "en"),
        ("LANG=ko_KR.UTF-8 LC_MESSAGES=en_US", "", "en"),
        ("LC_ALL=ko_KR LC_MESSAGES=en_US", "", "ko"),
        ("LANG=en_US LANGUAGE=ja:ko:en", "", "ko"),
        ("LC_ALL=C LANGUAGE=ko", "", "en"),
        ("LANG=en_US", '\ufefflanguage = "ko"\r\n', "ko"),
        ("LANG=ko_KR", 'language = "en"', "en"),
        ("LANG=ko_KR", "language = [", "ko"),
        ("SAYSO_LANGUAGE=en", 'language = "ko"', "en"),
    ],
)
def test_the_variable_then_the_setting_then_the_locale(
    variables, setting, language, home, monkeypatch
):
    for name in ("LANG", "LANGUAGE", "LC_ALL", "LC_MESSAGES"):
        monkeypatch.delenv(name, raising=False)
    for each in variables.split():
        monkeypatch.setenv(*each.split("="))
    (home / ".config/sayso").mkdir(parents=True)
    (home / ".config/sayso/sayso.toml").write_text(setting, encoding="utf-8")
    assert (translation.chosen() or translation.of_locale()) == language
