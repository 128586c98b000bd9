"""Finding phrases in a sentence.

Compiling the phrases as regular expressions would take several times the hook's whole allowance.
So phrases are indexed by their first word, and the rest of one is parsed when that word turns up.
Matching carries a set of positions forward and never backtracks.
"""

from __future__ import annotations

from sayso.guard.claims.words import PAUSES, Sentence, words_in

TYPE_CHECKING = False
if TYPE_CHECKING:
    Span = tuple[int, int]
    Choices = dict[str, list[list[str]]]  # first word: the runs of words that start with it

_GAPS = {"..": 4, "...": 14}
_MAX_REPEATS = 14
_OPENERS = PAUSES - {",", "(", ")", "→", "✗"}
SPECIAL = frozenset(("^", "$", "<first>", "<last>", "<space>", "<top>", "<any>", *_GAPS))


def alternatives(text: str) -> list[str]:
    return [choice.strip() for choice in text.replace("_", " ").split("|")]


class Phrasebook:
    """Phrases by section, and the word lists that they name."""

    def __init__(self) -> None:
        self.phrases: dict[str, list[str]] = {}
        self.lists: dict[str, list[str]] = {}
        self._choices: dict[str, Choices] = {}
        self._indexes: dict[str, dict[str, list[list[str]]]] = {}

    def find(self, section: str, sentence: Sentence) -> list[Span]:
        """Where a section's phrases match, unless one from its `not` section overlaps."""
        spans = self._spans(section, sentence)
        if not spans:
            return spans
        barred = {at for span in self._spans(f"not {section}", sentence) for at in range(*span)}
        return [span for span in spans if barred.isdisjoint(range(*span))]

    def has(self, name: str, word: str) -> bool:
        return [word] in self._parse(name).get(word, ())

    def _spans(self, section: str, sentence: Sentence) -> list[Span]:
        index = self._index(section)
        return [
            (start, max(ends))
            for start, word in enumerate(sentence.words)
            if word in index
            for parts in index[word]
            if (ends := self._ends(parts, sentence, start))
        ]

    def _index(self, section: str) -> dict[str, list[list[str]]]:
        if section not in self._indexes:
            index = self._indexes[section] = {}
            for phrase in [section] if section[0] == "@" else self.phrases.get(section, ()):
                parts = phrase.split()
                for part in parts:
                    if part in SPECIAL or part[0] == "!":
                        continue
                    for word in self._parse(part.rstrip("?*")):
                        index.setdefault(word, []).append(parts)
                    if part[-1] not in "?*":
                        break
        return self._indexes[section]

    def _parse(self, part: str) -> Choices:
        """The runs of words that `a|b_c|@list` stands for."""
        if part not in self._choices:
            choices = self._choices[part] = {}
            pending, seen = alternatives(part), set()
            for choice in pending:
                if choice[0] != "@":
                    words = words_in(choice)
                    choices.setdefault(words[0], []).append(list(words))
                elif choice not in seen:
                    seen.add(choice)
                    pending += alternatives("|".join(self.lists[choice]))
        return self._choices[part]

    def _ends(self, parts: list[str], sentence: Sentence, start: int) -> set[int]:
        positions = {start}
        for part in parts:
            if part in SPECIAL:
                positions = {end for at in positions for end in _special(part, sentence, at)}
            elif part[0] == "!":
                positions = {at for at in positions if not self._step(part[1:], sentence, {at})}
            elif part[-1] in "?*":
                reached = positions
                for _ in range(1 if part[-1] == "?" else _MAX_REPEATS):
                    reached = self._step(part[:-1], sentence, reached) - positions
                    if not reached:
                        break
                    positions |= reached
            else:
                positions = self._step(part, sentence, positions)
            if not positions:
                break
        return positions

    def _step(self, part: str, sentence: Sentence, positions: set[int]) -> set[int]:
        choices, words = self._parse(part), sentence.words
        return {
            at + len(run)
            for at in positions
            if at < len(words)
            for run in choices.get(words[at], ())
            if words[at : at + len(run)] == run
        }


def _special(part: str, sentence: Sentence, at: int) -> range:
    """The positions that a gap or an anchor leads to."""
    words = sentence.words
    if part == "<any>":
        return range(at, min(at + _GAPS["..."], len(words)) + 1)
    if part in _GAPS:
        end, limit = at, min(at + _GAPS[part], len(words))
        while end < limit and words[end] not in PAUSES:
            end += 1
        return range(at, end + 1)
    if part == "^":
        holds = at == 0 or words[at - 1] in _OPENERS
    elif part == "$":
        holds = at == len(words) or words[at] in PAUSES
    elif part == "<top>":
        holds = sentence.is_top
    elif part == "<space>":
        holds = at in sentence.spaced or at in (0, len(words))
        holds = holds or not (words[at].isalpha() and words[at - 1].isalpha())
    else:
        holds = at == (0 if part == "<first>" else len(words))
    return range(at, at + holds)
