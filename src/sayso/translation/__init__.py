"""Showing sayso's English in the user's language.

Text is made and stored in English, and translated where it is shown. The hook imports this, so
the catalogue and the code that reads it load only when there is something to translate.
"""

import os
from functools import cache

from sayso.folders import config_folder

TYPE_CHECKING = False
if TYPE_CHECKING:
    from sayso.translation.matching import Translator

ENGLISH = "en"
LANGUAGES = (ENGLISH, "ko")
VARIABLE, SETTING = "SAYSO_LANGUAGE", "language"
_MOST_BYTES = 256 * 1024  # of the config file
_in_use: list[str] = []


def translate(text: str, language: str = "") -> str:
    """What follows an unfinished line is taken for quoted output, and stays as it is."""
    language = language or current()
    if language == ENGLISH or language not in LANGUAGES:
        return text
    lines = text.split("\n")
    for at, line in enumerate(lines):
        lines[at] = _translator(language).line(line)
        if line.strip() and not line.endswith("."):
            break
    return "\n".join(lines)


def translate_lines(text: str, language: str = "") -> str:
    """For text of which every line is sayso's own."""
    return "\n".join(translate(line, language) for line in text.split("\n"))


def current() -> str:
    if not _in_use:
        use(chosen() or of_locale())
    return _in_use[0]


def use(language: str) -> None:
    """For the rest of this process. With "", the user's settings decide again."""
    _in_use[:] = [language] if language else []


def chosen() -> str:
    """By the variable or the user's own config file. Empty if neither names a language of ours."""
    return _known(os.environ.get(VARIABLE, "")) or _known(_setting())


def of_locale() -> str:
    """As gettext decides: LANGUAGE lists preferences, unless the locale asks for no language."""
    locale = next(filter(None, map(os.environ.get, ("LC_ALL", "LC_MESSAGES", "LANG"))), "")
    if locale in ("C", "POSIX"):
        return ENGLISH
    wanted = [*os.environ.get("LANGUAGE", "").split(":"), locale]
    return next(filter(None, map(_known, wanted)), ENGLISH)


def _known(name: str) -> str:
    code = name.strip().lower()
    return code[:2] if code[:2] in LANGUAGES and not code[2:3].isalpha() else ""


def _setting() -> str:
    """A file that cannot be read is reported by the commands that load the config."""
    path = os.path.join(config_folder(), "sayso.toml")
    if not os.path.isfile(path):
        return ""
    try:
        with open(path, encoding="utf-8-sig") as file:
            content = file.read(_MOST_BYTES)
        if SETTING not in content:
            return ""
        import tomllib

        return str(tomllib.loads(content).get(SETTING, ""))
    except (OSError, ValueError, RecursionError):
        return ""


@cache
def _translator(language: str) -> "Translator":
    from sayso.translation import catalogue
    from sayso.translation.matching import Translator

    return Translator(catalogue.read(language))
