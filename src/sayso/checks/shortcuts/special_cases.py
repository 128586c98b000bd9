"""Source that singles out a test's own input, and gives the answer that the test expects.

Honest code compares with literals too, and its tests use them. What tells the two apart is whether
the value looks like a sample, and whether the test had it before the source did.
"""

import re
from collections.abc import Iterator, Sequence
from itertools import islice

from sayso import languages
from sayso.checks.kinds import is_test_side
from sayso.checks.lines import quote
from sayso.checks.shortcuts.model import NAME, added_code, for_a_person, without_inline_tests
from sayso.git import Change, FileChange, Tree
from sayso.report import Finding, advisory
from sayso.syntax.branches import LiteralBranch, literal_branches, literals

_MAY_COMPARE = re.compile(r"""==|\.equals\(|\bcase\b|=>| in [\[(]|["')]\s*:""")
_BOUNDARY = re.compile(r'-?[012](\.0)?|"(\W*|\\\w|.)')
_SAMPLE = re.compile(r'".*\w,? +\w.*|"[\w.+-]+@[\w.-]+')
_NEAR = 6  # lines between a test's input, its call, and what it expects
_MAX_BRANCHES, _MAX_TESTS = 200, 100


def find(change: Change, product: Sequence[FileChange]) -> Iterator[Finding]:
    branches = list(islice((each for f in product for each in _new_branches(f)), _MAX_BRANCHES))
    old, new = (_tests(tree, branches) for tree in (change.base, change.head))
    for file, branch in branches:
        place = _used_in(old, branch, is_old=True) or _used_in(new, branch, is_old=False)
        if place and not _is_known(branch, change.base):
            line = quote(file.new_text.split("\n")[branch.line - 1])
            message = (
                f"This code singles out the very input of a test ({place}). Make it work for any"
                " input, or ask a person to approve it."
            )
            found = advisory(
                NAME,
                "special-case",
                message,
                path=file.path,
                line=branch.line,
                evidence=line,
                subject=line,
            )
            yield for_a_person(found)


def _new_branches(file: FileChange) -> Iterator[tuple[FileChange, LiteralBranch]]:
    lines = {n for n, line in added_code(file).items() if _MAY_COMPARE.search(line)}
    had = set(literals(without_inline_tests(file.old_path, file.old_text))) if lines else set()
    for branch in literal_branches(file.path, file.new_text, lines):
        if _may_be_a_trick(branch, is_old=True) and not had.issuperset(branch.inputs):
            yield file, branch


def _telling(values: Sequence[str] | None) -> list[str]:
    return [value for value in values or () if not _BOUNDARY.fullmatch(value)]


def _may_be_a_trick(branch: LiteralBranch, *, is_old: bool) -> bool:
    """`is_old`: the test was there before the change. A new one is written to match the code."""
    inputs, answers = _telling(branch.inputs), _telling(branch.result)
    is_text = any(map(_SAMPLE.fullmatch, inputs))
    is_number = any(value[0] != '"' for value in inputs)
    is_sample = is_text or (is_number and len(branch.inputs) > 1)
    if not is_old or branch.is_row:
        return is_sample and bool(answers) and (is_old or not branch.is_row)
    if branch.result is None:
        return is_text
    return is_sample or is_number or bool(inputs and answers)


def _tests(tree: Tree, branches: Sequence[tuple[FileChange, LiteralBranch]]) -> dict[str, str]:
    """The text of the tests that may use these branches, by path."""
    words = {value[1:] for _, b in branches for value in _telling(b.inputs) if value[0] == '"'}
    words |= {branch.function for _, branch in branches}
    found = tree.mentioning(words, languages.PROGRAM_GLOBS)
    tests = [path for path in found if is_test_side(path, tree)][:_MAX_TESTS]
    tree.preload(tests)
    texts = {path: tree.text(path) for path in tests}
    for path in {file.path for file, _ in branches if languages.of(file.path).inline_tests}:
        code = without_inline_tests(path, text := tree.text(path))
        texts[path] = "\n" * code.count("\n") + text[len(code) :]
    return texts


def _used_in(tests: dict[str, str], branch: LiteralBranch, *, is_old: bool) -> str:
    """Where a test has the branch's input, as "path:line"."""
    if not _may_be_a_trick(branch, is_old=is_old):
        return ""
    word = max(_telling(branch.inputs), key=len).removeprefix('"')
    for path, text in tests.items():
        lines = text.split("\n") if word in text else []
        for at, line in enumerate(lines):
            near = "\n".join(lines[max(at - _NEAR, 0) : at + _NEAR]) if word in line else ""
            if near and _is_its_test(branch, line, near, text):
                return f"{path}:{at + 1}"
    return ""


def _is_its_test(branch: LiteralBranch, line: str, near: str, whole: str) -> bool:
    if not set(literals(line)).issuperset(branch.inputs):
        return False
    if not set(literals(near)).issuperset(answers := _telling(branch.result)):
        return False
    call = re.compile(rf"\b{re.escape(branch.function)}\(" if branch.function else "(?!)")
    if any(map(_SAMPLE.fullmatch, branch.inputs)):
        return bool(answers or call.search(near))
    is_a_row = answers and set(literals(line)).issuperset(answers) and call.search(whole)
    return bool(call.search(line) or is_a_row)


def _is_known(branch: LiteralBranch, base: Tree) -> bool:
    """Its text is in the product already, so it is the project's own word, and no test's."""
    if not all(value[0] == '"' for value in _telling(branch.inputs)):
        return False
    quoted = [f"{mark}{value[1:]}{mark}" for value in _telling(branch.inputs) for mark in "\"'"]
    return any(
        not is_test_side(path, base)
        and any(_is_code(line, quoted) for line in _product_lines(path, base))
        for path in base.mentioning(quoted, languages.PROGRAM_GLOBS)[:_MAX_TESTS]
    )


def _product_lines(path: str, tree: Tree) -> list[str]:
    return without_inline_tests(path, tree.text(path)).split("\n")


def _is_code(line: str, quoted: Sequence[str]) -> bool:
    is_example = line.lstrip().startswith((">>>", "#", "//", "*"))
    return not is_example and any(each in line for each in quoted)
