"""Reading a language's gettext catalogue. The head of ko.po explains the placeholders."""

import json
import os
from collections.abc import Iterator
from typing import NamedTuple


class CatalogueEntry(NamedTuple):
    english: str
    translated: str
    plural: str = ""  # of the English
    by_hand: bool = False  # no search of the source finds it


def path_of(language: str) -> str:
    return os.path.join(os.path.dirname(__file__), f"{language}.po")


def read(language: str) -> list[CatalogueEntry]:
    with open(path_of(language), encoding="utf-8") as file:
        return [entry for entry in _entries(file.read()) if entry.english]


def _entries(content: str) -> Iterator[CatalogueEntry]:
    for block in content.split("\n\n"):
        fields, key = {"msgid": ""}, "msgid"
        for line in block.splitlines():
            name, quote, rest = line.partition('"')
            if quote and not name.startswith("#"):
                key = name.strip() or key
                value = json.loads(quote + rest) if "\\" in rest else rest.rstrip()[:-1]
                fields[key] = fields.get(key, "") + value
        translated = fields.get("msgstr") or fields.get("msgstr[0]", "")
        plural = fields.get("msgid_plural", "")
        yield CatalogueEntry(fields["msgid"], translated, plural, "#. by hand" in block)
