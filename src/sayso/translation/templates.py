"""A catalogue's entry as a pattern: which texts it fits, and what they put in its placeholders."""

import re
from collections.abc import Iterable, Iterator, Sequence
from functools import cached_property

from sayso.translation import korean
from sayso.translation.catalogue import CatalogueEntry

PLACEHOLDER = re.compile(r"\{(\d)(?::(n|raw|word))?\}")
SUBJECT = "{subject}: "  # opens the translation of words that may follow a name
NUMBER, RAW, WORD = "n", "raw", "word"
_NUMBER = re.compile(r"\d[\d,.]*")
_WORDS = re.compile(r"[a-z]+")
_MOST_PLACES = 4  # at which one piece of a template is tried


class SentenceTemplate:
    def __init__(self, english: str, translated: str) -> None:
        self._english, self.has_subject = english, translated.startswith(SUBJECT)
        self._translated = translated.removeprefix(SUBJECT)
        self.pieces: list[str] = PLACEHOLDER.split(uncapitalised(english))[::3]
        self.words = {word for piece in self.pieces for word in _WORDS.findall(piece.lower())}

    @cached_property
    def weight(self) -> int:
        """The more letters of its own it has, the less likely it is to fit by chance."""
        return sum(map(str.isalpha, "".join(self.pieces)))

    @cached_property
    def rank(self) -> tuple[bool, bool, int]:
        """Where either of two could hold the other: a label holds a sentence, and that a phrase."""
        return self.pieces[0].endswith(": "), korean.is_sentence(self._translated), self.weight

    @cached_property
    def kinds(self) -> list[str]:
        """Of each placeholder. One that stands in quotes is raw, unless it is marked otherwise."""
        marks = PLACEHOLDER.findall(self._english + self._translated)
        marked = {int(number): kind for number, kind in marks if kind}
        before = ["".join(self.pieces[: at + 1]) for at in range(len(self.pieces) - 1)]
        quoted = [text.count('"') % 2 or text.count("`") % 2 for text in before]
        return [marked.get(at, RAW if is_quoted else "") for at, is_quoted in enumerate(quoted)]

    def fits(self, text: str) -> Iterator[tuple[str, list[str]]]:
        """Each way to read the text: its subject, and the values of the placeholders."""
        first = self.pieces[0]
        if not text.lower().endswith(self.pieces[-1].lower()):
            return
        if uncapitalised(text).startswith(first) or text.startswith(first):
            yield from (("", values) for values in self._values(text[len(first) :], 0))
        if self.has_subject and (at := text.rfind(f" {first}")) > 0:
            rest = text[at + 1 + len(first) :]
            yield from ((text[:at], values) for values in self._values(rest, 0))

    def _values(self, rest: str, at: int) -> Iterator[list[str]]:
        if at == len(self.kinds):
            yield from [] if rest else [[]]
            return
        piece, is_last = self.pieces[at + 1], at + 1 == len(self.kinds)
        for end in [len(rest) - len(piece)] if is_last else _places(piece, rest):
            value = rest[:end]
            if end >= 0 and rest.startswith(piece, end) and self._takes(at, value):
                yield from ([value, *v] for v in self._values(rest[end + len(piece) :], at + 1))

    def _takes(self, at: int, value: str) -> bool:
        """A placeholder with no space before it is an ending, which may be left out."""
        if self.kinds[at] == NUMBER:
            return bool(_NUMBER.fullmatch(value))
        is_ending = bool(self.pieces[at]) and not self.pieces[at].endswith(" ")
        return is_ending or bool(value.strip())

    def filled(self, subject: str, values: Sequence[str]) -> str:
        text, *rest = PLACEHOLDER.split(self._translated)
        for number, following in zip(rest[::3], rest[2::3], strict=True):
            value = values[int(number)]
            text += value + korean.after(value, following)
        return f"{subject}: {text}" if subject else text


class TemplateIndex:
    """Finds the templates that could fit a text, by the longest word of each."""

    def __init__(self, entries: Iterable[CatalogueEntry]) -> None:
        self._by_word: dict[str, list[SentenceTemplate]] = {}
        for entry in entries:
            is_translated = entry.translated not in ("", entry.english)
            for english in filter(None, (entry.english, entry.plural) if is_translated else ()):
                template = SentenceTemplate(english, entry.translated)
                key = max(sorted(template.words), key=len, default="")
                self._by_word.setdefault(key, []).append(template)

    def candidates(self, text: str) -> list[SentenceTemplate]:
        words = dict.fromkeys(_WORDS.findall(text.lower()))
        found = (template for word in words for template in self._by_word.get(word, ()))
        fitting = (template for template in found if template.words <= words.keys())
        return sorted(fitting, key=lambda template: template.rank, reverse=True)


def uncapitalised(text: str) -> str:
    return text[:1].lower() + text[1:]


def _places(piece: str, text: str) -> list[int]:
    found: list[int] = []
    while len(found) < _MOST_PLACES and (at := text.find(piece, (found or [-1])[-1] + 1)) >= 0:
        found.append(at)
    return found
