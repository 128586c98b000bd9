"""The catalogue keeps up with the source."""

import runpy
from pathlib import Path

import pytest

from sayso.translation import ENGLISH, LANGUAGES, catalogue

SEARCH = runpy.run_path(str(Path(__file__).parents[2] / "scripts/sentences.py"))
REMEDY = "Run `.venv/bin/python scripts/translations.py`, and translate what it lists."


@pytest.mark.parametrize("language", sorted(set(LANGUAGES) - {ENGLISH}))
def test_every_sentence_of_the_source_is_translated_and_none_is_left_over(language):
    found, entries = set(SEARCH["sentences"]()), catalogue.read(language)
    missing = found - {entry.english for entry in entries if entry.translated}
    left_over = {entry.english for entry in entries if not entry.by_hand} - found
    assert (missing, left_over) == (set(), set()), REMEDY


@pytest.mark.parametrize(
    ("source", "templates"),
    [
        ('f"{path} is empty. Fill it in."', ["{0} is empty", "Fill it in"]),
        ('f"{n:,} rows " + ("stay" if x else "go")', ["{0:n} rows stay", "{0:n} rows go"]),
        ('count(n, "file")', ["{0:n} file"]),
        ('"a docstring"', None),
        ('re.search("no such table", text) or text == "not found"', []),
    ],
)
def test_sentences_are_found_however_they_are_built(source, templates):
    module = source if templates is None else f"shown = {source}"
    assert [english for english, _ in SEARCH["in_python"](module)] == (templates or [])
