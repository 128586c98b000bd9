"""Files that are not meant to parse: templates, and samples for tests and manuals."""

import posixpath
import re

from sayso import languages, paths
from sayso.checks.apis.model import is_data
from sayso.checks.syntax_errors.model import FileText
from sayso.git import Tree

# Jinja, Liquid, ERB, EJS and Go's templates, on a line of their own.
_STATEMENT = re.compile(
    r"^[ \t-]*(\{%.*%\}|\{#.*#\}|<%.*|\{\{(?:[-#/~]| *(?:if|range|with|end|define)\b).*)", re.M
)
# Not GitHub's `${{ x }}`, nor JSX's `={{ x }}`.
_BLANK = r"(?<![$=])\{\{[-~]? *[\w.$#(\"][^{}\n]*\}\}|\{%[-+]? *[a-z]+\b[^\n]*%\}|<%[=_ -].*%>"
# What envsubst, CMake, Maven and their like fill in.
_VARIABLE = r"""(?:^|[:=,\[]|^\s*-) *(?:\$\{?[A-Za-z_]|\$\(\w|@[\w.]+@|%\w+%|%\(\w+\)|__\w+__)"""
_TEMPLATE_NAME = re.compile(r"(?i)[._-](template|tmpl|tpl|j2|jinja2?|erb|ejs)\b")
_TEMPLATE_FOLDERS = frozenset({"stubs", "blueprints", "generators", "scaffold", "skeleton"})
_BROKEN = re.compile(
    r"(?i)(?<![a-z])(invalid|broken|bad|malformed|corrupt\w*|errors?|fail\w*|unparse?able"
    r"|truncated|incomplete|syntax\w*)(?![a-z])"
)
_SNIPPETS = frozenset({"snippets", "exercises", "corpus", "fuzz"})


def is_templated(file: FileText, line: int | None, old_text: str) -> bool:
    """Whether the blanks of a template can be why it does not parse at a line."""
    is_named = paths.is_template(file.path) or paths.under(file.path, _TEMPLATE_FOLDERS)
    is_program = languages.of(file.path).is_program
    blank = _BLANK if is_program else f"{_BLANK}|{_VARIABLE}"
    if is_named or _TEMPLATE_NAME.search(file.path):
        return bool(_STATEMENT.search(file.text) or re.search(blank, file.text, re.M))
    at = "\n".join(file.text.split("\n")[(line or 1) - 1 :][:1])
    if is_program:  # whose strings may hold any template
        return bool(_STATEMENT.match(at) or (not old_text and re.search(blank, _bare(at))))
    is_new = any(found not in old_text for found in _STATEMENT.findall(file.text))
    return is_new or bool(re.search(blank, _bare(at)))


def _bare(line: str) -> str:
    """Without its strings. In YAML, a blank in quotes is plain text."""
    return re.sub(r"""\{\{.*?\}\}|("[^"]*"|'[^']*')""", lambda m: "" if m[1] else m[0], line)


def is_sample(path: str, *, is_new: bool) -> bool:
    """Whether it may be broken on purpose, as the input of a test or a part of a manual."""
    is_program = languages.of(path).is_program
    if is_data(path) or paths.under(path, _SNIPPETS):
        return True
    if paths.is_test(path):
        is_helper = is_program and not paths.is_test_file(path)
        return not is_program or (is_helper and is_new and bool(_BROKEN.search(path)))
    is_shown = paths.under(path, paths.DOCS | paths.EXAMPLES) or paths.may_hold_samples(path)
    return is_new and is_shown and bool(_BROKEN.search(path))


def may_be_input(path: str, head: Tree) -> bool:
    """Code among the tests that no other code names: a tool's tests may read it as text."""
    if not paths.is_test(path) or paths.is_test_file(path):
        return False
    stem = posixpath.basename(path).partition(".")[0]
    return set(head.mentioning([stem], languages.PROGRAM_GLOBS, whole=True)) <= {path}
