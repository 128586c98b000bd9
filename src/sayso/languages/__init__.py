"""What sayso knows of each language, as data. It needs only the standard library."""

import posixpath
from functools import cache

from sayso.languages import c, go, javascript, jvm, others, python, ruby, rust
from sayso.languages.base import Language

__all__ = ["LANGUAGES", "PROGRAM_GLOBS", "Language", "any_pattern", "every", "of"]

LANGUAGES = (
    python.PYTHON,
    javascript.JAVASCRIPT,
    go.GO,
    rust.RUST,
    ruby.RUBY,
    *jvm.FAMILY,
    *c.FAMILY,
    *others.ALL,
)
PROGRAM_GLOBS = tuple(f"*{end}" for each in LANGUAGES if each.is_program for end in each.suffixes)
_BY_SUFFIX = {suffix: language for language in LANGUAGES for suffix in language.suffixes}
_UNKNOWN = Language("", is_program=False)


def of(path: str) -> Language:
    """A file's language. For a file in none, its name is empty and it states nothing."""
    return _BY_SUFFIX.get(posixpath.splitext(path)[1].lower(), _UNKNOWN)


@cache
def every(fact: str) -> tuple[str, ...]:
    """What all languages list under one name, such as "manifests"."""
    return tuple(dict.fromkeys(word for each in LANGUAGES for word in getattr(each, fact)))


@cache
def any_pattern(fact: str) -> str:
    """One pattern for those that all languages give under one name, such as "test_files"."""
    return "|".join(dict.fromkeys(filter(None, (getattr(each, fact) for each in LANGUAGES))))
