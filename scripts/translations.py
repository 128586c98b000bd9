"""Brings each catalogue in line with the source, and lists the sentences that lack a translation.

Run it as `.venv/bin/python scripts/translations.py`.
"""

import json
import sys
from pathlib import Path

from sentences import sentences

from sayso.translation import ENGLISH, LANGUAGES, catalogue
from sayso.translation.catalogue import CatalogueEntry


def update(language: str) -> list[str]:
    """New sentences get an empty entry, and those that left the source lose theirs."""
    file, found = Path(catalogue.path_of(language)), sentences()
    old = {entry.english: entry for entry in catalogue.read(language)}
    blocks, missing = [file.read_text(encoding="utf-8").partition("\n\n")[0].rstrip()], []
    for english, (path, plural) in found.items():
        translated = old[english].translated if english in old else ""
        blocks.append(_block(f"#: {path}", CatalogueEntry(english, translated, plural)))
        missing += [] if translated else [f"{path}: {english}"]
    for english, entry in old.items():
        if english not in found and entry.by_hand:
            blocks.append(_block("#. by hand", entry))
        elif english not in found:
            print(f"removed: {english}\n         {entry.translated}")
    file.write_text("\n\n".join(blocks) + "\n", encoding="utf-8")
    return missing


def _block(comment: str, entry: CatalogueEntry) -> str:
    fields = {"msgid": entry.english, "msgstr": entry.translated}
    if entry.plural:
        fields = {
            "msgid": entry.english,
            "msgid_plural": entry.plural,
            "msgstr[0]": entry.translated,
        }
    lines = (f"{name} {json.dumps(text, ensure_ascii=False)}" for name, text in fields.items())
    return "\n".join([comment, *lines])


def main() -> int:
    code = 0
    for language in LANGUAGES:
        if language != ENGLISH and (missing := update(language)):
            print(f"Fill in the empty msgstr of these in {catalogue.path_of(language)}:")
            print(*missing, sep="\n")
            code = 1
    return code


if __name__ == "__main__":
    sys.exit(main())
