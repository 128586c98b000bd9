"""A language is a plug-in: the rest of the source asks its table, and never names it."""

import ast
import re
from functools import cache
from pathlib import Path

import pytest

import sayso
from sayso.languages import LANGUAGES

SOURCE = Path(sayso.__file__).parent
# Which runner may be named where in the last is for the tests of the runners.
OWN_PLACES = ("languages/", "syntax/dialects/", "runners/")
# Not plug-ins: whole checks (apis, deep) and the copying of environments exist for the first two
# alone, and sayso itself runs and writes shell scripts.
BUILT_IN = ("python", "javascript", "bash")
EXCEPTIONS = {
    "report.py": '"go" is a vote',
    "panel/reply.py": '"go" is a vote',
    "checks/tier.py": "Rails' schema.rb, among other frameworks' files for migrations",
    "programs/tools.py": "the one table of commands that agents run, most with no runner",
}


def mentions(language):
    """A pattern for a string that names the language."""
    homes = [variable for variable, _, _ in language.homes]
    words = [*language.manifests, *language.lockfiles, *language.variables, *homes]
    words += [language.name] if language.name not in ("go", "c", "cpp") else []
    ends = "|".join(suffix[1:] for suffix in language.suffixes)
    return "|".join(
        [
            *(rf"(?i:\b{re.escape(word)}\b)" for word in words),
            rf"^{language.name}$" if len(language.name) > 1 else "(?!)",
            rf"(^|[*\\ ]|_test)\.({ends})\b",
            rf"\\\.\((\?:)?([^)]*\|)?({ends})[|)]",  # a pattern for one of several suffixes
        ]
    )


PLUGGED_IN = [each for each in LANGUAGES if each.is_program and each.name not in BUILT_IN]
IN_A_STRING = re.compile("|".join(map(mentions, PLUGGED_IN)))
NAMES = {each.name for each in PLUGGED_IN} - {"c"}
NAME_FIELDS = {ast.Name: "id", ast.arg: "arg", ast.Attribute: "attr", ast.ImportFrom: "module"}
NAME_FIELDS |= dict.fromkeys((ast.FunctionDef, ast.ClassDef, ast.alias), "name")


def languages_named(code):
    """The strings and identifiers that name one. Comments and docstrings may."""
    nodes = list(ast.walk(ast.parse(code)))
    docstrings = {node.value for node in nodes if isinstance(node, ast.Expr)}
    for node in nodes:
        if isinstance(node, ast.Constant) and node not in docstrings:
            text = node.value.decode("latin-1") if isinstance(node.value, bytes) else node.value
            if isinstance(text, str) and IN_A_STRING.search(text):
                yield text
        elif type(node) in NAME_FIELDS and is_a_name(
            name := getattr(node, NAME_FIELDS[type(node)])
        ):
            yield name


@cache
def is_a_name(identifier):
    words = re.findall(
        r"[A-Z]?[a-z]+|[A-Z]+", re.sub(r"(?i)^go$|no_go", "", identifier or "")
    )  # votes
    return not NAMES.isdisjoint(map(str.lower, words))


def test_a_language_is_named_only_in_its_own_places():
    files = {file.relative_to(SOURCE).as_posix(): file for file in SOURCE.rglob("*.py")}
    named = {
        path: found
        for path, file in files.items()
        if not path.startswith(OWN_PLACES) and (found := list(languages_named(file.read_text())))
    }
    assert {path: named[path] for path in named.keys() - EXCEPTIONS} == {}
    assert named.keys() == EXCEPTIONS.keys(), "an exception is no longer needed"


@pytest.mark.parametrize(
    "code",
    [
        'path.endswith(".rs")',
        'path.endswith("_test.go")',
        'GLOBS = ("*.py", "*.java")',
        r'SOURCE = r"\.(py|rb)$"',
        'name == "Cargo.toml"',
        'language == "go"',
        'env.get("GOPATH")',
        'f"Install Kotlin {version}."',
        "def near(go_folders): ...",
        "class RustRules: ...",
        "from sayso.languages.go import GO",
    ],
)
def test_each_way_to_name_a_language_is_noticed(code):
    assert list(languages_named(code))
