"""Phrase files: the built-in ones, the user's and the project's."""

import re
import unicodedata
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

from sayso.errors import UsageError
from sayso.folders import config_folder
from sayso.guard.claims import Caveat, caveats, find_claims, phrasebook
from sayso.guard.claims.matching import SPECIAL, alternatives
from sayso.guard.claims.words import Sentence, words_in

OWN = """\
# Our team's slang
@landed = landed | went in

[merged]
^ it? @landed

[done]
클리어 @했
c'est terminé

[unverified]
not smoke-tested
"""


@pytest.fixture
def file(tmp_path):
    return tmp_path / "team.txt"


def kinds_in(text, *files):
    return [claim.kind for claim in find_claims(text, files)]


def test_the_built_in_files_pass_the_checks_that_they_skip_at_run_time():
    english, *others = (Path(phrasebook.BUILT_IN, f"{name}.txt") for name in phrasebook.LANGUAGES)
    for other in others:
        assert phrasebook.read([], [english, other]).phrases["done"]


def test_every_built_in_word_can_be_found():
    """Built-in files are not respelled, so `don't` in place of `do not` would never match."""
    book = phrasebook.load(phrasebook.LANGUAGES)
    parts = {part for lines in book.phrases.values() for line in lines for part in line.split()}
    parts = {part.lstrip("!").rstrip("?*") for part in parts - SPECIAL if part[0] != "~"}
    parts.update(members for lines in book.lists.values() for members in lines)
    for choice in {choice for part in parts for choice in alternatives(part) if choice[0] != "@"}:
        sentence = Sentence()
        sentence.words = list(words_in(choice))
        sentence.vocabulary = {*sentence.words, "".join(sentence.words[:2])}
        alone = phrasebook.Phrasebook()
        alone.lists["@it"] = [choice]
        assert (0, len(sentence.words)) in alone.find("@it", sentence), choice


def test_files_in_the_users_config_folder_add_phrases():
    assert kinds_in("It landed.") == []
    folder = Path(config_folder(), "phrases")
    folder.mkdir(parents=True)
    (folder / "Team.TXT").write_text(OWN, encoding="utf-8")
    (folder / ".DS_Store").write_bytes(b"\xff\x00")
    assert find_claims("It landed.")[0].actions == ("merged",)
    assert caveats("It is not smoke-tested.") == {Caveat.UNVERIFIED}


@pytest.mark.parametrize(
    "saved",
    [
        OWN,
        "\ufeff" + OWN,
        OWN.replace("\n", "\r\n"),
        OWN.replace("\n", "  \n\n\t"),
        OWN.upper(),
        OWN.replace("'", "’"),
        unicodedata.normalize("NFD", OWN),
    ],
    ids=["plain", "bom", "crlf", "spaces", "upper", "curly", "nfd"],
)
def test_a_file_reads_the_same_however_it_was_saved(file, saved):
    file.write_bytes(saved.encode())
    assert kinds_in("It went in. 클리어했어요. C'est terminé !", file) == [
        "shipped",
        "done",
        "done",
    ]


def test_added_phrases_get_the_built_in_grammar_and_do_not_outlast_the_call(file):
    file.write_text(OWN, encoding="utf-8")
    assert kinds_in("It landed? 클리어했는지 모릅니다.", file) == []
    assert kinds_in("It landed.") == []


def test_a_file_can_extend_a_list_and_switch_a_phrase_off(file):
    file.write_text("@tests = scenarios | @tests\n[not done]\nfixed income\n")
    assert kinds_in("All scenarios pass. Fixed income is next.", file) == ["tests"]


@pytest.mark.parametrize(
    ("content", "problem"),
    [
        (b"\n[finished]\n", "no section '[finished]'"),
        (b"\nall wrapped up\n", "in no section"),
        (b"[done]\n@nothing here\n", "no list '@nothing'"),
        (b"[done]\na||b\n", "holds no word"),
        (b"[done]\n<number> left\n", "'<number>' is unknown"),
        (b"[done]\nmaybe?\n", "not optional"),
        (b"[done]\n... over\n", "cannot open with a gap"),
        (b"[done]\n" + b"very " * 30, "at most 20 parts"),
        (b"[done]\ntermin\xe9\n", "not UTF-8"),
    ],
)
def test_a_bad_line_is_named(file, content, problem):
    file.write_bytes(content)
    with pytest.raises(
        UsageError, match=re.escape(f"{file}, line 2: ") + ".*" + re.escape(problem)
    ):
        find_claims("Done.", [file])


def test_a_missing_or_huge_file_is_refused(file):
    with pytest.raises(UsageError, match="Cannot read"):
        find_claims("Done.", [file])
    file.write_text("#" * (phrasebook.MAX_FILE_BYTES + 1))
    with pytest.raises(UsageError, match="is over"):
        find_claims("Done.", [file])


@given(
    st.lists(st.sampled_from([*"ab가✅|?*!~@=_^$ \n", "..", " a ", "@tests", "<n>"]), max_size=12)
)
def test_any_file_either_works_or_is_refused_by_line(file, pieces):
    file.write_text("[done]\n" + "".join(pieces), encoding="utf-8")
    try:
        assert "shipped" in kinds_in("Pushed. a b 가 ✅ 3 tests a", file)
    except UsageError as error:
        assert ", line " in str(error)
