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
# What a command in backticks is there to do: `npm run lint` reads as "lint".
_JOBS = frozenset(
    "test tests pytest unittest jest vitest mocha rspec phpunit ctest tox nextest "  # noqa: SIM905
    "build compile tsc lint vet clippy ruff eslint flake8 pylint biome golangci-lint rubocop "
    "shellcheck mypy pyright typecheck type-check fmt format prettier black gofmt rustfmt "
    "check ci verify validate".split()
)


class Sentence:
    """`words[i]` was spelled `spellings[i]`; `spaced` holds each `i` that follows a space."""

    __slots__ = (
        "found",
        "is_question",
        "is_top",
        "spaced",
        "spellings",
        "text",
        "vocabulary",
        "words",
    )

    def __init__(self) -> None:
        self.text = ""
        self.words: list[str] = []
        self.vocabulary: set[str] = set()
        self.spellings: list[str] = []
        self.spaced: set[int] = set()
        self.found: dict[str, list[tuple[int, int]]] = {}  # by section, once looked for
        self.is_question = False
        self.is_top = False  # in the first line of its message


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
        if token in ("。", "!", "?") or (token == "." and plain[end : end + 1] in " *_)<\x1b"):
            if token == "." and current.spellings[-1:] in (["e.g"], ["i.e"], ["vs"]):
                continue
            while plain.startswith(("*", "_", ")"), end):
                end += 1
            current.text, current.is_question = line[start:end].strip(), token == "?"
            sentences.append(current)
            current, start = Sentence(), end
            continue
        if plain[match.start() - 1] in " *":
            current.spaced.add(len(current.words))
        if token.isalpha():  # as `_read` would, without a call for each word
            words = [token] if token.isascii() else list(token)
            current.words += words
            current.spellings += words
            continue
        for word, spelling in _read(token):
            current.words.append(word)
            current.spellings.append(spelling)
    current.text = line[start:].strip()
    sentences.append(current)
    for sentence in sentences:
        sentence.vocabulary.update(sentence.words)
        if not line.isascii():  # One syllable rules few phrases out; a pair rules out most.
            sentence.vocabulary.update(map(str.__add__, sentence.words, sentence.words[1:]))
    return [sentence for sentence in sentences if sentence.words]


def words_in(text: str) -> tuple[str, ...]:
    """The words of a piece of a phrase, read as they would be in a message."""
    if text in PLACEHOLDERS or (text.isascii() and text.isalpha()):
        return (text,)
    if " " in text:
        return tuple(word for piece in text.split() for word in words_in(piece))
    if text.isalpha() and min(text) > "\x7f":
        return tuple(text)
    tokens = _TOKEN.findall(text.translate(_PLAIN))
    return tuple(word for token in tokens for word, _ in _read(token))


def _read(token: str) -> list[tuple[str, str]]:
    """A lower-case token as (word, spelling) pairs."""
    if token.isalpha():
        return [(word, word) for word in ([token] if token.isascii() else token)]
    if token in _MARKS:
        return [(_MARKS[token], token)]
    if token[0] == "`" and len(token) > 1:
        return _read_code(token.strip("` "))
    if token[0] in "\"'" and len(token) > 1:
        return [(CODE, token)]
    if "/pull/" in token or "/merge_requests/" in token:
        return [(PULL_REQUEST, token)]
    token = token.strip("_")
    if not token[:1].isalnum():
        return []
    if token.endswith("n't"):
        stem = {"ca": "can", "wo": "will"}.get(token[:-3], token[:-3])
        return [(stem, stem), ("not", "not")]
    if "'" in token:
        stem, _, ending = token.partition("'")
        ending = {"ve": "have", "ll": "will", "re": "are", "d": "would", "m": "am"}.get(
            ending, "is"
        )
        return [*_read(stem), (ending, ending)]
    if "/" in token and "." not in token and "_" not in token:
        return [
            pair for piece in filter(None, token.split("/")) for pair in (("/", "/"), *_read(piece))
        ][1:]
    return [(_placeholder(token), token)]


def _placeholder(token: str) -> str:
    if token.replace(",", "").isdecimal() and len(token) - token.count(",") < 7:
        return NUMBER if token.strip("0") else "0"
    if _is_hash(token):
        return HASH
    if _is_test_name(token):
        return TEST_NAME
    if token == "e.g" or (token[0].isdigit() and token.count(".") == 1):  # "3.2s" is no file name
        return token
    return CODE if ("." in token or "_" in token) else token


def _read_code(code: str) -> list[tuple[str, str]]:
    pieces = code.replace(":", " ").replace(",", " ").split()
    if not pieces:
        return []
    if _is_hash(pieces[0].partition("..")[0]):
        return [(HASH, pieces[0].rpartition("..")[2])]
    if pieces[0].isdecimal() and "passed" in pieces:
        return [pair for token in _TOKEN.findall(code) for pair in _read(token)]
    jobs = [(piece, piece) for piece in pieces if piece in _JOBS]
    if "ruff" in pieces:
        jobs = [job for job in jobs if job[0] != "check"]
    names = [
        (TEST_NAME, piece) for piece in pieces if _is_test_name(piece) or piece in ("-k", "-run")
    ]
    return names + jobs or [(CODE, code)]


def _is_hash(token: str) -> bool:
    return 7 <= len(token) <= 40 and not token.strip("0123456789abcdef") and not token.isalpha()


def _is_test_name(token: str) -> bool:
    name = token.rpartition("/")[2]
    if name.startswith("test") and name.isidentifier() and len(name) > 7:
        return True
    return name.startswith("test_") or any(part in name for part in ("_test.", ".test.", ".spec."))
