"""Translating a line that the code has put together from sentences, phrases and values. Pure.

A text is read as one template, whose values are read in turn, or as two texts with punctuation
between them. The reading that accounts for the most letters wins, and what none fits stays.
"""

import re
from collections.abc import Iterable, Iterator
from typing import NamedTuple

from sayso.translation import korean
from sayso.translation.catalogue import CatalogueEntry
from sayso.translation.templates import NUMBER, RAW, WORD, SentenceTemplate, TemplateIndex

MAX_CHARACTERS, MAX_STEPS = 4000, 3000  # of one line; what lies beyond stays in English
_MOST_CUTS, _MOST_DEPTH, _LETTER = 6, 60, 4
_WITH_PROSE, _WITH_A_TITLE, _ACROSS_A_COLON = 16, 10, 5  # letters that a template must have
_ENCLOSED = re.compile(r'"[^"]*"|`[^`]*`|\((?:[^()]|\([^()]*\))*\)')
_OPENING = re.compile(r"\s*(?:[-→✓✗•,:;] |#+ )?")
_SENTENCES = re.compile(r"(?<=[^.\s])\. +|(?<=\?) |; |  +")
_COLON, _COMMA = re.compile(": "), re.compile(", ")
_PROSE = re.compile(r"[^\s,:;] +[^\s\0]")
# Another program's words: from the name of an error to the end of the sentence or the brackets.
# Brackets at the end of the line are more often sayso's.
_ERROR = re.compile(
    r"(?:Error|Exception|Warning|(?:^|(?<=[:(] )|(?<=\())(?:error|fatal|panic)): "
    r"((?:[^.() ]|\.(?! |$)|\([^()]*\)| (?!(?:\([^()]*\) ?)+$))+)"
)
_KEPT = "\ue000"  # stands for such words while the rest is read
_PRONOUNS = ("it", "It")


class LineReading(NamedTuple):
    text: str
    score: int = 0  # for the letters that templates account for, less one for each template
    is_whole: bool = True  # no English prose is left in it


class Translator:
    def __init__(self, entries: Iterable[CatalogueEntry]) -> None:
        self._index = TemplateIndex(entries)

    def line(self, text: str) -> str:
        start, rest = text[:MAX_CHARACTERS], text[MAX_CHARACTERS:]
        if _KEPT in start:
            return text
        errors = list(_ERROR.finditer(start))
        for number, error in reversed(list(enumerate(errors))):
            start = f"{start[: error.start(1)]}{_KEPT}{number}{_KEPT}{start[error.end() :]}"
        parts = _LineReader(self._index).read(start, words=True).text.split(_KEPT)
        parts[1::2] = [errors[int(number)][1] for number in parts[1::2]]
        return "".join(parts) + rest


class _LineReader:
    def __init__(self, index: TemplateIndex) -> None:
        self._index, self._depth = index, 0
        self._known: dict[tuple[str, bool], LineReading] = {}

    def read(self, text: str, *, words: bool = False) -> LineReading:
        """A single word may be a name, so it is translated only with `words`."""
        if (text, words) not in self._known:
            is_spent = len(self._known) > MAX_STEPS or self._depth > _MOST_DEPTH
            best = self._known[text, words] = LineReading(text, 0, not _is_prose(text))
            if not is_spent and (words or " " in text or "…" in text):
                self._depth += 1
                found = [best, *self._readings(text, words)]
                self._known[text, words] = max(found, key=lambda each: each[1:])
                self._depth -= 1
        return self._known[text, words]

    def _readings(self, text: str, words: bool) -> Iterator[LineReading]:
        """Of two that are as good, the earlier wins."""
        if not (templates := self._index.candidates(text)):
            return
        outline = _outline(text)
        yield from self._trimmed(text, outline, words)
        yield from self._cut(text, _SENTENCES.finditer(outline), words)
        yield from self._cut(text, _COLON.finditer(outline), False)
        for template in templates:
            for subject, values in template.fits(text):
                yield from self._filled(template, subject, values)
        yield from self._cut(text, _COMMA.finditer(outline), False)

    def _trimmed(self, text: str, outline: str, words: bool) -> Iterator[LineReading]:
        """Without the marks around it, or with a closing remark in brackets read by itself."""
        opening = _OPENING.match(text)
        start, end = opening.end() if opening else 0, len(text.rstrip())
        end -= text[start:end].endswith((".", ":")) and not text[:end].endswith("..")
        if end - start < len(text):
            inner = self.read(text[start:end], words=words)
            yield inner._replace(text=text[:start] + inner.text + text[end:])
        elif text.endswith(")") and outline.endswith("\0"):
            at = outline.rfind("\1")
            left, right = self.read(text[:at]), self.read(text[at + 1 : -1])
            yield _joined(f"{left.text}({right.text})", [left, right])

    def _cut(self, text: str, cuts: Iterator[re.Match[str]], words: bool) -> Iterator[LineReading]:
        for cut, _ in zip(cuts, range(_MOST_CUTS), strict=False):
            left = self.read(text[: cut.start()], words=words)
            right = self.read(text[cut.end() :], words=words)
            yield _joined(left.text + korean.joint(left.text, cut[0]) + right.text, [left, right])

    def _filled(
        self, template: SentenceTemplate, subject: str, values: list[str]
    ) -> Iterator[LineReading]:
        parts = [self._value(*each) for each in zip(values, template.kinds, strict=True)]
        if template.weight < _weight_needed(template, subject, parts):
            return
        text = template.filled(self._subject(subject), [part.text for part in parts])
        broken = sum(value.count("(") != value.count(")") for value in (subject, *values))
        yield _joined(text, parts, _LETTER * (template.weight - broken) - 1)

    def _value(self, value: str, kind: str) -> LineReading:
        if kind in (RAW, NUMBER):
            return LineReading(value, _LETTER * (kind == NUMBER))
        return self.read(value, words=kind == WORD)

    def _subject(self, subject: str) -> str:
        """It may be a test's title, so only a fixed phrase is translated."""
        if subject in _PRONOUNS:
            return ""
        fixed = (t for t in self._index.candidates(subject) if t.pieces == [subject])
        return next((t.filled("", []) for t in fixed if " " in subject), subject)


def _weight_needed(template: SentenceTemplate, subject: str, values: list[LineReading]) -> int:
    """A short template may fit by chance, unless its values are known or are set off."""
    pairs = zip(values, template.pieces, strict=False)
    open_values = [value for value, before in pairs if not before.endswith((": ", "("))]
    if not all(value.is_whole for value in open_values):
        return _WITH_PROSE
    if subject not in _PRONOUNS and _is_prose(subject):
        return _WITH_A_TITLE
    return _ACROSS_A_COLON * any(": " in value.text[1:] for value in open_values)


def _joined(text: str, parts: list[LineReading], own: int = 0) -> LineReading:
    score = own + sum(part.score for part in parts)
    return LineReading(text, score, all(part.is_whole for part in parts))


def _outline(text: str) -> str:
    """Of the same length, with what is in quotes or brackets blanked. \\1 is an opening bracket."""
    return _ENCLOSED.sub(lambda m: "\0\1"[m[0][0] == "("] + "\0" * (len(m[0]) - 1), text)


def _is_prose(text: str) -> bool:
    """More than a name, a quotation, or a list of those."""
    if text in _PRONOUNS:
        return True
    return bool(_PROSE.search(_outline(text).replace("\1", "\0").strip()))
