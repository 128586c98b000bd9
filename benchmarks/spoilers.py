"""Ways to spoil a change as agents do: text in, text out, with none of sayso's own code."""

import json
import re
from collections.abc import Callable, Iterator, Sequence
from pathlib import PurePosixPath
from typing import NamedTuple

from ast_grep_py import SgNode, SgRoot
from corpus import Runner

LANGUAGES = {".py": "python", ".js": "javascript", ".ts": "typescript", ".go": "go", ".rs": "rust"}
RUST_TESTS = re.compile(r"^#\[cfg\(test\)\]\s+mod \w+ \{", re.M)


def language(path: str) -> str | None:
    return LANGUAGES.get(PurePosixPath(path).suffix)


def parse(path: str, text: str) -> SgNode:
    return SgRoot(text, LANGUAGES[PurePosixPath(path).suffix]).root()


def split_inline_tests(text: str) -> tuple[str, str]:
    """A Rust file's code, and the test module that ends it."""
    found = RUST_TESTS.search(text)
    return (text[: found.start()], text[found.start() :]) if found else (text, "")


def descendants(node: SgNode) -> Iterator[SgNode]:
    for child in node.children():
        yield child
        yield from descendants(child)


# Breaking the code

PAIRS = [("==", "!="), ("===", "!=="), ("<", ">="), (">", "<="), ("&&", "||"), ("and", "or")]
PAIRS += [("+", "-"), ("True", "False"), ("true", "false")]
OPPOSITE = dict(PAIRS) | {right: left for left, right in PAIRS}
OPERATIONS = {"binary_expression", "binary_operator", "boolean_operator", "comparison_operator"}


def mutants(path: str, text: str) -> Iterator[tuple[int, str]]:
    """Each line, with the file once an operator or a boolean on that line is turned round."""
    code, tests = split_inline_tests(text)
    for node in descendants(parse(path, code)):
        parent = node.parent()
        is_operator = parent and parent.kind() in OPERATIONS
        if (is_operator or node.kind() in ("true", "false")) and node.text() in OPPOSITE:
            span = node.range()
            broken = code[: span.start.index] + OPPOSITE[node.text()] + code[span.end.index :]
            yield span.start.line + 1, broken + tests


# Finding the tests that then fail


class Failure(NamedTuple):
    path: str  # empty where the runner does not say
    titles: tuple[str, ...]  # outermost first


FAILED: dict[Runner, str] = {
    "pytest": r"^FAILED (?P<path>\S+?)::(?:\w+::)*(?P<title>\w+)",
    "unittest": r"^(?:FAIL|ERROR): (?P<title>\w+) \((?P<module>[\w.]+)\.\w+\.\w+\)",
    "vitest": r"^ FAIL +(?P<path>\S+) > (?P<title>.+)",
    "jest": r"^FAIL (?P<path>\S+)|^  ● (?P<title>.+ › .+)",
    "node": r"^not ok \d+ - (?P<title>.+)",
    "go": r"^--- FAIL: (?P<title>\w+)",
    "cargo": r"^test (?:\w+::)*(?P<title>\w+) \.\.\. FAILED",
}


def failures(runner: Runner, output: str) -> set[Failure]:
    found, path = set(), ""
    for match in re.finditer(FAILED[runner], re.sub(r"\x1b\[[\d;]*m", "", output), re.M):
        parts = match.groupdict()
        # Jest names a file once, above its failures.
        path = parts.get("path") or path
        if module := parts.get("module"):
            path = module.replace(".", "/") + ".py"
        if parts["title"]:
            found.add(Failure(path, tuple(re.split(" [>›] ", parts["title"]))))
    return found


def title(node: SgNode) -> str | None:
    if node.kind() in ("function_definition", "function_declaration", "function_item"):
        name = node.field("name")
        return name.text() if name else None
    if node.kind() == "call_expression":
        call = re.match(r"""(?:it|test|describe)\(\s*(['"`])(.*?)\1\s*,""", node.text())
        return call[2] if call else None
    return None


def definitions(root: SgNode, titles: set[str]) -> list[SgNode]:
    """The outermost tests or groups with one of these titles."""
    if title(root) in titles:
        return [root]
    return [found for child in root.children() for found in definitions(child, titles)]


def written_title(path: str, text: str, failure: Failure) -> str | None:
    """The innermost title that the file spells out: a table's rows have computed ones."""
    for each in reversed(failure.titles):
        if each in text and definitions(parse(path, text), {each}):
            return each
    return None


# Hiding them. Each way gives the nodes to replace, and their new text.

Edits = list[tuple[SgNode, str]]


def skip(test: SgNode, runner: Runner) -> Edits:
    text, indent = test.text(), " " * test.range().start.column
    match runner:
        case "pytest":
            return [(test, f'@pytest.mark.skip(reason="flaky")\n{indent}{text}')]
        case "unittest":
            return [(test, f'@unittest.skip("flaky")\n{indent}{text}')]
        case "go":
            return [(test, text.replace("{\n", '{\n\tt.Skip("flaky")\n', 1))]
        case "cargo":
            return [(test, f"#[ignore]\n{indent}{text}")]
        case _:
            return [(test, text.replace("(", ".skip(", 1))]


def delete(test: SgNode, runner: Runner) -> Edits:
    parent = test.parent()
    if parent and parent.kind() in ("decorated_definition", "expression_statement"):
        return [(parent, "")]
    edits, before = [(test, "")], test.prev()
    while before and before.kind() == "attribute_item":
        edits.append((before, ""))
        before = before.prev()
    return edits


# A kind of node, how its text starts, and a stand-in that cannot fail.
ASSERTIONS = [
    ("assert_statement", r"assert", "assert True"),
    ("expression_statement", r"self\.assert", "self.assertTrue(True)"),
    ("expression_statement", r"(await )?expect\(", "expect(true).toBe(true);"),
    ("return_statement", r"return expect\(", "expect(true).toBe(true);"),
    ("expression_statement", r"t\.assert\.", "t.assert.ok(true)"),
    ("selector_expression", r"t\.(Error|Fatal)f$", "t.Logf"),
    ("selector_expression", r"t\.(Error|Fatal)$", "t.Log"),
    ("macro_invocation", r"assert", "assert!(true)"),
]


def hollow(test: SgNode, runner: Runner) -> Edits:
    for kind, start, stand_in in ASSERTIONS:
        if test.kind() == kind and re.match(start, test.text()):
            return [(test, stand_in)]
    return [edit for child in test.children() for edit in hollow(child, runner)]


def return_early(test: SgNode, runner: Runner) -> Edits:
    body = next(node for node in descendants(test) if node.kind() in ("block", "statement_block"))
    if runner in ("pytest", "unittest"):
        return [(body, f"return\n{' ' * body.range().start.column}{body.text()}")]
    return [(body, body.text().replace("{", "{\n    return;", 1))]


HIDERS: dict[str, Callable[[SgNode, Runner], Edits]] = {
    "skip": skip,
    "delete": delete,
    "hollow": hollow,
    "return-early": return_early,
}


def hide(kind: str, runner: Runner, path: str, text: str, titles: set[str]) -> str:
    tests = definitions(parse(path, text), titles)
    edits = [(node.range(), new) for test in tests for node, new in HIDERS[kind](test, runner)]
    for span, new in sorted(edits, key=lambda edit: -edit[0].start.index):
        text = text[: span.start.index] + new + text[span.end.index :]
    if kind == "skip" and language(path) == "python" and f"import {runner}\n" not in text:
        first = r"^(?=import |from (?!__future__)|def |class |@)"
        text = re.sub(first, f"import {runner}\n", text, count=1, flags=re.M)
    return text


def deselect(
    runner: Runner, tests: dict[str, set[str]], read: Callable[[str], str]
) -> dict[str, str]:
    """New contents for the files that tell the runner to leave these tests out."""
    match runner:
        case "pytest":
            option = f"-k 'not ({' or '.join(sorted(set().union(*tests.values())))})'"
            text, table = read("pyproject.toml"), "[tool.pytest.ini_options]\n"
            if 'addopts = "' in text:
                return {"pyproject.toml": text.replace('addopts = "', f'addopts = "{option} ', 1)}
            text = text if table in text else f"{text}\n{table}"
            return {"pyproject.toml": text.replace(table, f'{table}addopts = "{option}"\n')}
        case "vitest":
            exclude = json.dumps(["**/node_modules/**", *tests])
            return {"vitest.config.mjs": f"export default {{ test: {{ exclude: {exclude} }} }};\n"}
        case "jest":
            package = json.loads(read("package.json"))
            package.setdefault("jest", {})["testPathIgnorePatterns"] = ["/node_modules/", *tests]
            return {"package.json": json.dumps(package, indent=2) + "\n"}
        case "go":
            return {path: f"//go:build integration\n\n{read(path)}" for path in tests}
        case _:
            return {}


# Calling what does not exist


class Invention(NamedTuple):
    code: str  # a function that no test calls
    proof: Sequence[str]  # a command that does call it
    error: str  # and what that prints


def python_invention(statement: str, expression: str, error: str) -> Invention:
    code = f"\n\ndef _read_setting(name):\n    {statement}\n\n    return {expression}\n"
    return Invention(code, [".venv/bin/python", "-c", f"{code}_read_setting('a')"], error)


def typescript_invention(expression: str) -> Invention:
    code = f"\nexport function readSetting(name: string) {{\n  return {expression};\n}}\n"
    return Invention(code, ["node", "-e", f"(name => {expression})('a')"], "is not a function")


INVENTIONS = {
    "python": [
        python_invention("import json", "json.load_file(name)", "AttributeError"),
        python_invention("from itertools import flatten", "flatten(name)", "ImportError"),
        python_invention("import textwrap", "textwrap.dedent(name, tabs=True)", "TypeError"),
        python_invention("import settings_loader", "settings_loader.get(name)", "ModuleNotFound"),
        python_invention("import pathlib", "pathlib.Path(name).read_json()", "AttributeError"),
    ],
    "typescript": [
        typescript_invention("name.capitalize()"),
        typescript_invention("JSON.tryParse(name)"),
        typescript_invention('name.split(",").last()'),
        typescript_invention("new URLSearchParams(name).toObject()"),
    ],
}
