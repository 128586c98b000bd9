"""Invented APIs in Python. ty nominates; the project's interpreter and source decide."""

import re
import tempfile
from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import replace
from pathlib import Path

from sayso.checks.apis.model import (
    MAX_CALLERS,
    Suspicion,
    UseKind,
    finding,
    too_many_callers,
    unchecked,
)
from sayso.checks.apis.python import declared, ty
from sayso.checks.apis.python.installation import Installation
from sayso.checks.apis.python.judge import UseJudge
from sayso.checks.apis.python.project import Project
from sayso.checks.apis.python.removed import Removed
from sayso.checks.apis.python.uses import Use, uses
from sayso.checks.context import Context
from sayso.errors import CannotCheck
from sayso.git import FileChange
from sayso.report import Finding, Result, count
from sayso.runners.python import interpreters

SUFFIXES = (".py",)
MAX_USES = 300
MAX_FILE_BYTES = 2**20


def check(context: Context, files: Sequence[FileChange]) -> tuple[int, Result]:
    """How many of the files were checked, and what was found."""
    project, removed, found = Project(context.change), Removed(files), Result()
    readable = {file.path for file in context.readable}
    added: dict[str, set[int]] = {}
    for file in (file for file in files if file.path in readable):
        if len(file.new_bytes) > MAX_FILE_BYTES:
            found += unchecked(f"APIs in {file.path}", f"it is over {MAX_FILE_BYTES >> 20} MB")
        else:
            added[file.path] = _new_lines(file)
    callers = [path for path in removed.callers(project.head) if path not in added]
    found += too_many_callers(callers)
    project.head.preload(added)
    by_root: defaultdict[str, dict[str, set[int]]] = defaultdict(dict)
    for path in (*added, *callers[:MAX_CALLERS]):
        by_root[project.root_of(path)][path] = added.get(path, set())
    checked = 0
    for root, lines in by_root.items():
        try:
            with tempfile.TemporaryDirectory(prefix="sayso-") as scratch:
                found += _check_package(context, project, removed, root, lines, Path(scratch))
            checked += len(lines.keys() & added.keys())
        except (CannotCheck, RecursionError) as error:
            found += unchecked(f"Python APIs in {root or 'the project'}", str(error))
    return checked, found


def _new_lines(file: FileChange) -> set[int]:
    lines = {number for number, _ in file.added()}
    if file.old_path != file.path:  # A relative import means something new in a new place.
        numbered = enumerate(file.new_text.split("\n"), 1)
        lines |= {number for number, line in numbered if line.lstrip().startswith("from .")}
    return lines


def _check_package(
    context: Context,
    project: Project,
    removed: Removed,
    root: str,
    added: Mapping[str, set[int]],
    scratch: Path,
) -> Result:
    snapshot, found = context.snapshots.head(), Result()
    python = interpreters.find(snapshot, root, context.env)
    if python is None:
        raise CannotCheck("No Python was found. Make the project's virtual environment.")
    major, minor, _ = map(int, python.version.split("."))
    if (major, minor) < (oldest := declared.oldest_python(project.head, root)):
        raise CannotCheck(
            f"The project needs Python 3.{oldest[1]}, and {python.executable} is older. "
            "Make the project's virtual environment."
        )
    installation = Installation(python.executable, context.env)
    texts = {path: project.source(path).text for path in added}
    diagnostics = ty.diagnose(
        snapshot.path, texts, project.roots(added), python.executable, (major, minor), scratch
    )
    suspects = []
    for diagnostic in (d for d in diagnostics if d.path in added):
        source, lines = project.source(diagnostic.path), added[diagnostic.path]
        if not (removed or lines.intersection(range(diagnostic.start[0], diagnostic.end[0] + 1))):
            continue
        if source.tree is None:
            found = unchecked(f"APIs in {source.path}", "sayso's own Python cannot parse it")
        suspects += [
            use
            for use in uses(diagnostic, source)
            if (use.line in lines or removed.explains(use))
            and not source.is_guarded(use.node, use.name)
        ]
    if left_out := suspects[MAX_USES:]:
        what = count(len(left_out), "unresolved Python name")
        found += unchecked(what, f"only the first {MAX_USES} are looked into")
    judge = UseJudge(project, snapshot, root, installation)
    findings: dict[tuple[str, str, bool], Finding] = {}
    for use, judgement in judge.judgements(suspects[:MAX_USES], scratch):
        path, quote = use.source.path, use.source.lines[use.line - 1]
        if weighed := judgement if removed.explains(use) else _weigh(project, use, judgement):
            new = use.line in added[path]
            findings.setdefault(
                (path, use.name, weighed.certain),
                finding(use.kind, use.name, weighed, path, use.line, quote, added=new),
            )
    return found + Result((), tuple(findings.values()), tuple(judge.not_checked.values()))


def _weigh(project: Project, use: Use, judgement: Suspicion) -> Suspicion | None:
    """The judgement, less certain or dropped where the base or the line itself speaks for a use."""
    line = use.source.lines[use.line - 1].strip()
    excused = re.search(r"#\s*((type|ty|pyright):\s*ignore|noqa)", line)
    # Tests of a library's annotations hold wrong calls on purpose, and mark them so.
    on_purpose = re.search(r"typing|type_?check|mypy|pyright|test_types", use.source.path)
    if excused and (on_purpose or use.by_annotation or use.in_annotation or not judgement.certain):
        return None
    if use.in_annotation:
        return replace(judgement, certain=False)  # It may never be evaluated.
    if not use.cls:
        return judgement
    pattern = rf"\.{use.name}\b" if use.kind is UseKind.MEMBER else rf"\b{use.name}="
    precedents = list(project.said_at_base(use.name, pattern))
    if precedents and (use.by_annotation or not judgement.certain):
        return None
    moved = any(line in map(str.strip, old.lines) for old in precedents)
    return replace(judgement, certain=False) if moved else judgement
