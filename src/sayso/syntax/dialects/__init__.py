"""The syntax rules of each language whose tests sayso can read. One module a language."""

from sayso import languages
from sayso.syntax.dialects import go, java, javascript, python, rust
from sayso.syntax.dialects.base import Dialect
from sayso.syntax.parse import parse

# By the language's name in `sayso.languages`.
DIALECTS: dict[str, Dialect] = {
    "python": python.PythonDialect(),
    "javascript": javascript.JavaScriptDialect(),
    "go": go.GoDialect(),
    "rust": rust.RustDialect(),
    "java": java.JavaDialect(),
}


def with_tests_from(path: str, code: str, tests: str) -> str:
    """`code`, with the tests inside it replaced by those inside `tests`."""
    language = languages.of(path)
    if not (language.inline_tests and language.name in DIALECTS):
        return code
    target, donor = parse(path, code), parse(path, tests)
    mixed = DIALECTS[language.name].with_tests(target, donor) if target and donor else None
    return code if mixed is None else mixed
