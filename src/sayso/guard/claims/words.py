"""A line of text as sentences of words, the units that phrases match.

A word is a run of Latin letters and digits, or one character of any other script: Korean spacing
varies, and Japanese and Chinese have none. Numbers, hashes, code and quotations become
placeholders, so that what they contain is never read as the writer's own statement.
"""

import re

NUMBER, HASH, CODE, PULL_REQUEST, TEST_NAME = "<n>", "<hash>", "<code>", "<pr>", "<test>"
PLACEHOLDERS = (NUMBER, HASH, CODE, PULL_REQUEST, TEST_NAME)
PAUSES = frozenset(",:;—→()✓✗")

# Every repeat that can fail is bounded, which keeps the scan linear.
_TOKEN = re.compile(
    r"""(?a)\w+(?:(?:[-./]|://|,(?=\d{3}\b))\w+)*(?:'(?i:t|s|ve|ll|re|d|m)\b)?"""
    r"""|``?[^`]{1,300}``?|"[^"]{1,300}"|\B'[^']{1,200}'\B|~~[^~]{1,300}~~"""
    r"""|\]\([^)]{1,300}\)|\[[xX]\]|--?>|=>|\x1b\[[\d;]{0,20}m|</?[bipBIP]>"""
    r"""|(?u:[^\W\x00-\x7f]+)|\S"""
)
# One character for one, so that positions hold in the original line.
_PLAIN = str.maketrans(
    "“”「」『』‘’，、：；（）！？．／０１２３４５６７８９\xa0\u3000",
    '""""""\'\',,:;()!?./0123456789  ',
)
_MARKS = {
    **{mark: mark for mark in ",:;()/%#+&—→✓✗"},
    **dict.fromkeys(("✅", "✔", "☑", "🟢", "[x]"), "✓"),
    **dict.fromkeys("❌✘✖🔴⏳⬜☐", "✗"),
    **dict.fromkeys(("->", "=>", "-->", "⇒"), "→"),
    **dict.fromkeys("|=", ":"),
    **dict.fromkeys("–-", "—"),
    **dict.fromkeys("·・", "/"),
}
_CONTRACTIONS = {"ve": "have", "ll": "will", "re": "are", "d": "would", "m": "am"}
# What a command in backticks is there to do: `npm run lint` reads as "lint".
_JOBS = frozenset(
    "test tests pytest unittest jest vitest mocha rspec phpunit ctest tox nextest "  # noqa: SIM905
    "build compile tsc lint vet clippy ruff eslint flake8 pylint biome golangci-lint rubocop "
    "shellcheck mypy pyright typecheck type-check fmt format prettier black gofmt rustfmt "
    "check ci verify validate curl".split()
)


class Sentence:
    """`words[i]` was spelled `spellings[i]`; `spaced` holds each `i` that follows a space."""

    def __init__(self) -> None:
        self.text = ""
        self.words: list[str] = []
        self.vocabulary: set[str] = set()
        self.spellings: list[str] = []
        self.spaced: set[int] = set()
        self.literals: dict[int, str] = {}  # code and file names, as written
        self.clause_starts: set[int] | None = None
        self.found: dict[str, list[tuple[int, int]]] = {}  # by section, once looked for
        self.is_question = False
        self.is_top = False  # in the first line of its message

    def add(self, words: list[tuple[str, str]], literal: str) -> None:
        for word, spelling in words:
            if literal:
                self.literals[len(self.words)] = literal
            self.words.append(word)
            self.spellings.append(spelling)

    def finished(self, text: str, is_question: bool) -> "Sentence":
        self.text, self.is_question, self.vocabulary = text.strip(), is_question, set(self.words)
        if not text.isascii():  # One syllable rules few phrases out; a pair rules out most.
            self.vocabulary.update(map(str.__add__, self.words, self.words[1:]))
        return self


def composed(text: str) -> str:
    """Hangul as syllables: macOS can hand it over as separate letters."""
    if text.isascii():
        return text
    import unicodedata

    return unicodedata.normalize("NFC", text)


def sentences_in(line: str) -> list[Sentence]:
    line = composed(line)
    plain = line if line.isascii() else line.translate(_PLAIN)
    sentences, current, start = [], Sentence(), 0
    for match in _TOKEN.finditer(plain):
        token, end = match[0].lower(), match.end()
        if end <= start:
            continue
        if token in ".。!?" and _ends_sentence(token, plain[end : end + 1], current):
            end = len(plain) - len(plain[end:].lstrip("*_)"))
            sentences.append(current.finished(line[start:end], token == "?"))
            current, start = Sentence(), end
            continue
        if plain[match.start() - 1] in " *":
            current.spaced.add(len(current.words))
        current.add(_read(token), _literal(line, match))
    sentences.append(current.finished(line[start:], False))
    return [sentence for sentence in sentences if sentence.words]


def _literal(line: str, match: re.Match[str]) -> str:
    start, end = match.span()
    if line[start] == "`":
        return line[start:end].strip("` ")
    if "." not in match[0] or not line[start].isalpha():
        return ""
    before = line[max(start - 9, 0) : start]
    return before[len(before.rstrip("./~")) :] + line[start:end]


def _ends_sentence(mark: str, following: str, sentence: Sentence) -> bool:
    is_abbreviation = sentence.spellings[-1:] in (["e.g"], ["i.e"], ["vs"])
    return mark != "." or (following in " *_)<\x1b" and not is_abbreviation)


def words_in(text: str) -> tuple[str, ...]:
    """The words of a piece of a phrase, read as they would be in a message."""
    if text in PLACEHOLDERS or (text.isascii() and text.isalpha()):
        return (text,)
    if " " in text:
        return tuple(word for piece in text.split() for word in words_in(piece))
    tokens = _TOKEN.findall(text.translate(_PLAIN))
    return tuple(word for token in tokens for word, _ in _read(token))


def _read(token: str) -> list[tuple[str, str]]:
    """A lower-case token as (word, spelling) pairs."""
    if token.isalpha():
        return [(word, word) for word in ([token] if token.isascii() else token)]
    if token in _MARKS:
        return [(_MARKS[token], token)]
    if token[0] in "`\"'" and len(token) > 1:
        return _read_code(token.strip("` ")) if token[0] == "`" else [(CODE, token)]
    if "/pull/" in token or "/merge_requests/" in token:
        return [(PULL_REQUEST, token)]
    return _read_compound(token.strip("_"))


def _read_compound(token: str) -> list[tuple[str, str]]:
    if not token[:1].isalnum():
        return []
    if token.endswith("n't"):
        stem = {"ca": "can", "wo": "will"}.get(token[:-3], token[:-3])
        return [(stem, stem), ("not", "not")]
    if "'" in token:
        stem, _, ending = token.partition("'")
        ending = _CONTRACTIONS.get(ending, "is")
        return [*_read(stem), (ending, ending)]
    if "/" in token and "." not in token and "_" not in token:
        pieces = filter(None, token.split("/"))
        return [pair for piece in pieces for pair in (("/", "/"), *_read(piece))][1:]
    return [(_placeholder(token), token)]


def _placeholder(token: str) -> str:
    if token.replace(",", "").isdecimal() and len(token) - token.count(",") < 7:
        return NUMBER if token.strip("0") else "0"
    if _is_hash(token):
        return HASH
    if _is_test_name(token):
        return TEST_NAME
    return CODE if _is_code(token) else token


def _is_code(token: str) -> bool:
    is_quantity = token[0].isdigit() and token.count(".") == 1  # "3.2s" is no file name
    return ("." in token or "_" in token) and token != "e.g" and not is_quantity


def _read_code(code: str) -> list[tuple[str, str]]:
    pieces = code.replace(":", " ").replace(",", " ").split()
    if not pieces:
        return []
    if _is_hash(pieces[0].partition("..")[0]):
        return [(HASH, pieces[0].rpartition("..")[2])]
    if pieces[0].isdecimal() and "passed" in pieces:
        return [pair for token in _TOKEN.findall(code) for pair in _read(token)]
    return _read_command(pieces) or [(CODE, code)]


def _read_command(pieces: list[str]) -> list[tuple[str, str]]:
    jobs = _JOBS - {"check"} if "ruff" in pieces else _JOBS
    names = [(TEST_NAME, each) for each in pieces if _is_test_name(each) or each in ("-k", "-run")]
    return names + [(piece, piece) for piece in pieces if piece in jobs]


def _is_hash(token: str) -> bool:
    return 7 <= len(token) <= 40 and not token.strip("0123456789abcdef") and not token.isalpha()


def _is_test_name(token: str) -> bool:
    name = token.rpartition("/")[2]
    if name.startswith("test") and name.isidentifier() and len(name) > 7:
        return True
    return name.startswith("test_") or any(part in name for part in ("_test.", ".test.", ".spec."))
