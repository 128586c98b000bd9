"""Finding phrases in a sentence.

Compiling the phrases as regular expressions would take several times the hook's whole allowance.
So a phrase is parsed only as far as set lookups fail to rule it out. Matching carries a set of
positions forward and never backtracks.
"""

from sayso.guard.claims.words import PAUSES, Sentence, words_in

Span = tuple[int, int]

GAPS = {"..": 4, "...": 14, "<any>": 14}
_REPEATS = {"?": 1, "*": 14}
_OPENERS = frozenset(":;—✓")
SPECIAL = frozenset(("^", "$", "<clause>", "<first>", "<last>", "<space>", "<top>", *GAPS))


def alternatives(text: str) -> list[str]:
    return list(map(str.strip, text.replace("_", " ").split("|")))


def is_required(part: str) -> bool:
    return part not in SPECIAL and part[0] not in "!~" and part[-1] not in "?*"


class _Choices:
    """What `a|b_c|@list` stands for. A sentence with none of `keys` holds none of the choices."""

    def __init__(self, texts: list[str]) -> None:
        self.texts = texts
        joined = "|".join(texts)
        if joined.isascii():  # Building these sets is the hook's main cost, so spare it the loops.
            self.keys = {text.partition(" ")[0] for text in texts} if " " in joined else set(texts)
            self.firsts = set(self.keys)
        else:
            self.keys = {
                text.partition(" ")[0] if text < "\x80" else text[:2].rstrip() for text in texts
            }
            self.firsts = {key if key < "\x80" else key[0] for key in self.keys}
        self.runs: dict[str, list[list[str]]] = {}

    def starting_with(self, word: str) -> list[list[str]]:
        if word not in self.runs:
            self.runs[word] = [list(words_in(text)) for text in self.texts if text.startswith(word)]
        return self.runs[word]


class Phrasebook:
    """Phrases by section, and the word lists that they name."""

    def __init__(self) -> None:
        self.phrases: dict[str, list[str]] = {}
        self.lists: dict[str, list[str]] = {}
        self._choices: dict[str, _Choices] = {}
        self._indexes: dict[str, tuple[set[str], list[tuple[set[str], list[list[str]]]]]] = {}

    def find(self, section: str, sentence: Sentence) -> list[Span]:
        """Where a section's phrases match, unless one from its `not` section overlaps.

        The name of a word list serves as a section too.
        """
        if section not in sentence.found:  # A heading is asked about again for each line under it.
            spans = self._spans(section, sentence)
            vetoes = self._spans(f"not {section}", sentence) if spans else ()
            if vetoes:
                barred = {at for span in vetoes for at in range(*span)}
                spans = [span for span in spans if barred.isdisjoint(range(*span))]
            sentence.found[section] = spans
        return sentence.found[section]

    def _spans(self, section: str, sentence: Sentence) -> list[Span]:
        keys, groups = self._indexes.get(section) or self._index(section)
        present = keys & sentence.vocabulary
        if not present:
            return []
        return [
            (start, max(ends))
            for group_keys, phrases in groups
            if not group_keys.isdisjoint(present)
            for parts in phrases
            for start in self._starts(parts, sentence)
            if (ends := self._ends(parts, sentence, start))
        ]

    def _index(self, section: str) -> tuple[set[str], list[tuple[set[str], list[list[str]]]]]:
        """A section's phrases, grouped by the keys of their first required part."""
        by_part: dict[str, list[list[str]]] = {}
        for phrase in [section] if section[0] == "@" else self.phrases.get(section, ()):
            parts = phrase.split()
            by_part.setdefault(next(filter(is_required, parts)), []).append(parts)
        groups = [(self._parse(part).keys, phrases) for part, phrases in by_part.items()]
        self._indexes[section] = set().union(*(keys for keys, _ in groups)), groups
        return self._indexes[section]

    def _parse(self, part: str) -> _Choices:
        if known := self._choices.get(part):
            return known
        joined = "|".join(self.lists.get(part) or [part])
        texts = alternatives(joined)
        lists = [text for text in texts if text[0] == "@"] if "@" in joined else []
        own = [text for text in texts if text[0] != "@"] if lists else texts
        # Entered before its lists are followed, in case one of them names itself.
        choices = self._choices[part] = _Choices(own)
        for named in map(self._parse, lists):
            choices.texts = choices.texts + named.texts
            choices.firsts |= named.firsts
            choices.keys |= named.keys
        return choices

    def _starts(self, parts: list[str], sentence: Sentence) -> list[int]:
        """The positions worth trying: none, if the sentence lacks one of the required parts."""
        if "<top>" in parts and not sentence.is_top:
            return []
        for part in filter(is_required, parts):
            if self._parse(part).keys.isdisjoint(sentence.vocabulary):
                return []
        if parts[0] == "^":
            return [0, *(at for at, word in enumerate(sentence.words, 1) if word in _OPENERS)]
        if parts[0] == "<clause>":
            return sorted(self.clause_starts(sentence))
        return [0] if parts[0] == "<first>" else self._first_words(parts, sentence)

    def _first_words(self, parts: list[str], sentence: Sentence) -> list[int]:
        firsts: set[str] = set()
        for part in parts:
            if part not in SPECIAL and part[0] != "!":
                firsts |= self._parse(part.rstrip("?*")).firsts
            if is_required(part):
                break
        return [at for at, word in enumerate(sentence.words) if word in firsts]

    def _ends(self, parts: list[str], sentence: Sentence, start: int) -> set[int]:
        positions = {start}
        for part in parts:
            if not (positions := self._past(part, sentence, positions)):
                break
        return positions

    def _past(self, part: str, sentence: Sentence, positions: set[int]) -> set[int]:
        """The positions that one part of a phrase leads to."""
        if part == "<clause>":
            return positions & self.clause_starts(sentence)
        if part[-1] in "?*" and part[0] != "!":
            return self._repeated(part[:-1], sentence, positions, _REPEATS[part[-1]])
        if part in SPECIAL or part[0] == "~":
            return {end for at in positions for end in _special(part, sentence, at)}
        if part[0] == "!":
            return {at for at in positions if not self._step(part[1:], sentence, {at})}
        return self._step(part, sentence, positions)

    def clause_starts(self, sentence: Sentence) -> set[int]:
        if sentence.clause_starts is None:
            pauses = [at for at, word in enumerate(sentence.words, 1) if word in PAUSES]
            sentence.clause_starts = {0, *pauses}  # set first, in case a joiner uses the anchor
            sentence.clause_starts.update([end for _, end in self.find("joiner", sentence)])
        return sentence.clause_starts

    def _repeated(self, part: str, sentence: Sentence, positions: set[int], most: int) -> set[int]:
        reached = self._past(part, sentence, positions) - positions if most else set()
        return (
            positions | self._repeated(part, sentence, reached, most - 1) if reached else positions
        )

    def _step(self, part: str, sentence: Sentence, positions: set[int]) -> set[int]:
        choices, words = self._parse(part), sentence.words
        return {
            at + len(run)
            for at in positions
            if at < len(words) and words[at] in choices.firsts
            for run in choices.starting_with(words[at])
            if words[at : at + len(run)] == run
        }


def _special(part: str, sentence: Sentence, at: int) -> range:
    """The positions that a gap, an ending or an anchor leads to."""
    words = sentence.words
    if part in GAPS:
        end, limit = at, min(at + GAPS[part], len(words))
        while end < limit and (part == "<any>" or words[end] not in PAUSES):
            end += 1
        return range(at, end + 1)
    if part[0] == "~":
        return range(at + 1, at + 1 + (at < len(words) and _ends_with(words[at], part[1:])))
    return range(at, at + _holds(part, sentence, at))


def _ends_with(word: str, ending: str) -> bool:
    if ending == "ㅆ":  # the last letter of a syllable, which marks the Korean past tense
        return "가" <= word <= "힣" and (ord(word) - ord("가")) % 28 == 20
    return word.endswith(ending)


def _holds(anchor: str, sentence: Sentence, at: int) -> bool:
    words = sentence.words
    if anchor == "^":
        return at == 0 or words[at - 1] in _OPENERS
    if anchor == "$":
        return at == len(words) or words[at] in PAUSES
    if anchor == "<space>":
        is_edge = at in sentence.spaced or at in (0, len(words))
        return is_edge or not (words[at - 1] + words[at]).isalpha()
    return {"<top>": sentence.is_top, "<first>": at == 0, "<last>": at == len(words)}[anchor]
