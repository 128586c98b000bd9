"""Phrase files: finding, reading and checking them. The format is in docs/claims.md."""

import os
from collections.abc import Iterable

from sayso.errors import UsageError
from sayso.folders import config_folder
from sayso.guard.claims.matching import GAPS, SPECIAL, Phrasebook, alternatives, is_required
from sayso.guard.claims.model import ACTIONS, TOOLS, Caveat, ClaimKind
from sayso.guard.claims.words import PLACEHOLDERS, composed, words_in

Paths = Iterable[str | os.PathLike[str]]

IMPLIED = "done implied"
CLAIM_SECTIONS = {
    **{kind.value: kind for kind in ClaimKind},
    IMPLIED: ClaimKind.DONE,
    **dict.fromkeys(ACTIONS, ClaimKind.SHIPPED),
}
_DETAILS = ("whole", "passed", "passed of total", "total then passed", "commit", "ci", "fixed")
_MENTIONS = ("changed file", "files under", "all committed", *(f"used {tool}" for tool in TOOLS))
_QUESTIONS = ("request", "offer", "closing offer", "decision", "rhetorical")
_CONTEXT = (
    "joiner",
    "denied list",
    "new thought",
    "new clause",
    "unless earlier",
    "unless earlier in clause",
    "unless next",
    "unless later",
    "unless followed by",
    "unless under",
    "verified under",
    "past failure",
    "own output",
    "test output",
)
_FINDABLE = (
    *(*CLAIM_SECTIONS, "command", "result", "filler", "aside", *Caveat, "unfinished"),
    *(*_DETAILS, *_MENTIONS, *_QUESTIONS, *_CONTEXT),
)
SECTIONS = frozenset((*_FINDABLE, *(f"not {section}" for section in _FINDABLE)))

MAX_FILE_BYTES = 200_000
MAX_PHRASE_PARTS = 20
BUILT_IN = os.path.join(os.path.dirname(__file__), "phrases")
LANGUAGES = ("en", "ko", "ja", "zh")

_built_in_books: dict[tuple[str, ...], Phrasebook] = {}


def load(languages: tuple[str, ...], extra: Paths = ()) -> Phrasebook:
    """The built-in phrases of these languages, with the user's files and `extra` on top."""
    own = [*_user_files(), *(os.fspath(path) for path in extra)]
    if own:
        # A user's phrase may name a word list of any language.
        return read(_built_in(LANGUAGES), checked=own)
    if languages not in _built_in_books:
        _built_in_books[languages] = read(_built_in(languages))
    return _built_in_books[languages]


def read(trusted: Iterable[str], checked: Iterable[str] = ()) -> Phrasebook:
    """Checking every line takes milliseconds, so the built-in files leave it to the tests."""
    book = Phrasebook()
    for path in trusted:
        _add_trusted(book, _text(path))
    for path in checked:
        section = None
        for number, raw in enumerate(_text(path).lower().split("\n"), 1):
            line = raw.strip()
            if not line or line[0] == "#":
                continue
            try:
                section = _add(book, section, line)
            except ValueError as error:
                raise UsageError(f"{path}, line {number}: {error}") from None
    return book


def _add_trusted(book: Phrasebook, text: str) -> None:
    phrases: list[str] = []
    for line in filter(None, text.lower().split("\n")):
        if line[0] not in "#[" and " = " not in line:
            phrases.append(line)
        elif line[0] == "[":
            phrases = book.phrases.setdefault(line[1:-1], [])
        elif line[0] == "@":
            name, _, members = line.partition(" = ")
            book.lists.setdefault(name, []).append(members)


def _add(book: Phrasebook, section: str | None, line: str) -> str | None:
    """Take in one line, and return the section that the next line is in."""
    if line[0] == "[":
        section = " ".join(line.strip("[]").split())
        if section not in SECTIONS:
            raise ValueError(f"there is no section {line!r}. Use one of: {', '.join(_FINDABLE)}.")
    elif line[0] == "@" and "=" in line:
        name, _, members = line.partition("=")
        name = name.strip().replace("_", " ")
        book.lists.setdefault(name, []).append(_choices(book, members))
    elif section is None:
        raise ValueError("this phrase is in no section. Put a line such as [done] above it.")
    else:
        book.phrases.setdefault(section, []).append(_phrase(book, line))
    return section


def _phrase(book: Phrasebook, line: str) -> str:
    """A user's phrase, checked and spelled as the matcher expects."""
    parts = line.split()
    if len(parts) > MAX_PHRASE_PARTS:
        raise ValueError(f"a phrase has at most {MAX_PHRASE_PARTS} parts. Shorten this one.")
    first = next(filter(is_required, parts), None)
    if first is None:
        raise ValueError("a phrase needs a word that is not optional. Add one.")
    optional = parts[: parts.index(first)]
    if parts[0] not in ("^", "<clause>", "<first>") and any(
        part in GAPS or part[0] == "~" for part in optional
    ):
        raise ValueError("a phrase cannot open with a gap or an ending. Put a word or ^ first.")
    return " ".join(_part(book, part) for part in parts)


def _part(book: Phrasebook, part: str) -> str:
    if part in SPECIAL or part[0] == "~":
        return part
    if part[0] == "!":
        return "!" + _choices(book, part[1:].rstrip("?*"))
    return _choices(book, part.rstrip("?*")) + (part[-1] if part[-1] in "?*" else "")


def _choices(book: Phrasebook, text: str) -> str:
    spelled = []
    for choice in alternatives(text):
        if choice.startswith("@"):
            if choice not in book.lists:
                raise ValueError(f"there is no list {choice!r}. Define it above: {choice} = a | b")
        elif choice.startswith("<") and choice.split()[0] not in PLACEHOLDERS:
            raise ValueError(f"{choice!r} is unknown. Use one of: {', '.join(PLACEHOLDERS)}.")
        elif not words_in(choice):
            raise ValueError(f"{choice!r} holds no word. Remove it, or the | beside it.")
        spelled.append(choice if choice[0] == "@" else " ".join(words_in(choice)))
    return "|".join(spelled).replace(" ", "_")


def _text(path: str) -> str:
    try:
        if os.path.getsize(path) > MAX_FILE_BYTES:
            raise UsageError(f"{path} is over {MAX_FILE_BYTES:,} bytes. Is it a phrase file?")
        with open(path, encoding="utf-8") as file:
            return composed(file.read().removeprefix("\ufeff"))
    except UnicodeDecodeError as error:
        line = error.object.count(b"\n", 0, error.start) + 1
        raise UsageError(f"{path}, line {line}: this is not UTF-8. Save it as UTF-8.") from None
    except OSError as error:
        raise UsageError(f"Cannot read the phrase file {path}: {error.strerror}.") from None


def _built_in(languages: Iterable[str]) -> list[str]:
    return [os.path.join(BUILT_IN, f"{language}.txt") for language in languages]


def _user_files() -> list[str]:
    folder = os.path.join(config_folder(), "phrases")
    try:
        names = sorted(os.listdir(folder))
    except (FileNotFoundError, NotADirectoryError):
        return []
    except OSError as error:
        raise UsageError(f"Cannot read the phrase folder {folder}: {error.strerror}.") from None
    wanted = (name for name in names if name.lower().endswith(".txt") and name[0] != ".")
    return [os.path.join(folder, name) for name in wanted]
