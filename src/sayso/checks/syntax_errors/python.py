"""Python, as the project's own interpreter compiles it. ty knows syntax that is newer."""

import json
import posixpath
import re
import tempfile
from collections import defaultdict
from collections.abc import Sequence
from pathlib import Path

from sayso import process
from sayso.checks.apis.python import declared, ty
from sayso.checks.apis.python.project import Project
from sayso.checks.context import Context
from sayso.checks.syntax_errors.model import TIMEOUT, FileText, ParseError
from sayso.errors import CannotCheck
from sayso.runners.python import interpreters

_COMPILE = """
import json, sys
def error(text):
    try:
        compile(text, "file", "exec", dont_inherit=True)
    except SyntaxError as error:
        return [error.lineno, error.msg]
    except (ValueError, RecursionError, MemoryError):
        pass
print(json.dumps([error(text) for text in json.load(sys.stdin)]))
"""
# A notebook that is saved as a script may hold `%magic` and a bare `await`.
_NOTEBOOK = re.compile(r"^# ?(%%|In\[|Databricks notebook|jupyter:)", re.MULTILINE)
_OWN_VERSION = re.compile(r"^# /// script|\A#!.*python3\.\d", re.MULTILINE)


def errors(context: Context, files: Sequence[FileText]) -> list[ParseError | None]:
    project = Project(context.change)
    by_root = defaultdict(list)
    for file in files:
        if not _NOTEBOOK.search(file.text):
            by_root[project.root_of(file.path)].append(file)
    found: dict[FileText, ParseError] = {}
    with tempfile.TemporaryDirectory(prefix="sayso-") as scratch:
        for root, members in by_root.items():
            found |= _in_project(context, root, members, Path(scratch).resolve())
    return [found.get(file) for file in files]


def _in_project(
    context: Context, root: str, files: list[FileText], scratch: Path
) -> dict[FileText, ParseError]:
    python = interpreters.find(context.snapshots.head(), root, context.env)
    if python is None:
        return _in_any_version(files, scratch)
    refused = _compiled(python.executable, files, context, scratch)
    wanted = _wanted_version(context, root)
    is_its_own = python.is_virtual and tuple(map(int, python.version.split(".")[:2])) >= wanted
    always = _in_any_version(list(refused), scratch)
    if not is_its_own:
        return always
    where = f", in Python {python.version}"
    return {
        file: error if file in always else ParseError(error.line, error.message + where)
        for file, error in refused.items()
        if file in always or not _may_run_elsewhere(file)
    }


def _may_run_elsewhere(file: FileText) -> bool:
    return file.path.endswith(".pyi") or bool(_OWN_VERSION.search(file.text))


def _wanted_version(context: Context, root: str) -> tuple[int, int]:
    head = context.change.head
    pinned = re.search(r"3\.(\d{1,2})", head.text(posixpath.join(root, ".python-version")))
    return max(declared.oldest_python(head, root), (3, int(pinned[1]) if pinned else 0))


def _compiled(
    python: str, files: list[FileText], context: Context, scratch: Path
) -> dict[FileText, ParseError]:
    done = process.run(
        [python, "-I", "-S", "-W", "ignore", "-c", _COMPILE],
        cwd=scratch,
        env=context.env,
        timeout=TIMEOUT,
        stdin=json.dumps([file.text for file in files]).encode(),
        separate_stderr=True,
    )
    if not done.ok:
        raise CannotCheck(f"{python} failed. {process.tail(done.stderr, 1)}")
    answers = zip(files, json.loads(done.output), strict=True)
    # A file in another encoding reaches us with marks in place of some letters.
    return {f: ParseError(*a) for f, a in answers if a and "U+FFFD" not in a[1]}


def _in_any_version(files: list[FileText], scratch: Path) -> dict[FileText, ParseError]:
    found = ty.syntax_errors([file.text for file in files], scratch) if files else {}
    return {files[at]: ParseError(each.start[0], each.message) for at, each in found.items()}
