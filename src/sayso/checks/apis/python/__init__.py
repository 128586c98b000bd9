"""Invented APIs in Python. ty nominates; the project's interpreter and source decide."""

import re
import tempfile
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from sayso.checks.apis import model
from sayso.checks.apis.model import MAX_CALLERS, Suspicion, UseKind, finding, unchecked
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
Lines = dict[str, set[int]]  # the numbers of the added lines, by path


def check(context: Context, files: Sequence[FileChange]) -> tuple[int, Result]:
    """How many of the files were checked, and what was found."""
    project, removed = Project(context.change), Removed(files)
    added, found = _added_lines(set(context.readable), files)
    callers = [path for path in removed.callers(project.head) if path not in added]
    found += model.too_many_callers(callers)
    project.head.preload(added)
    by_root: defaultdict[str, Lines] = defaultdict(dict)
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


def _added_lines(readable: set[FileChange], files: Sequence[FileChange]) -> tuple[Lines, Result]:
    added, found = {}, Result()
    for file in filter(readable.__contains__, files):
        if len(file.new_bytes) > MAX_FILE_BYTES:
            found += unchecked(f"APIs in {file.path}", f"it is over {MAX_FILE_BYTES >> 20} MB")
            continue
        added[file.path] = {number for number, _ in file.added()}
        if file.old_path != file.path:  # A relative import means something new in a new place.
            numbered = enumerate(file.new_text.split("\n"), 1)
            added[file.path] |= {n for n, line in numbered if line.lstrip().startswith("from .")}
    return added, found


def _check_package(
    context: Context, project: Project, removed: Removed, root: str, added: Lines, scratch: Path
) -> Result:
    snapshot = context.snapshots.head()
    python = interpreters.find(snapshot, root, context.env)
    if python is None:
        raise CannotCheck("No Python was found. Make the project's virtual environment.")
    major, minor, _ = map(int, python.version.split("."))
    if (major, minor) < (oldest := declared.oldest_python(project.head, root)):
        raise CannotCheck(
            f"The project needs Python 3.{oldest[1]}, and {python.executable} is older. "
            "Make the project's virtual environment."
        )
    texts = {path: project.source(path).text for path in added}
    diagnostics = ty.diagnose(
        snapshot.path, texts, project.roots(added), python.executable, (major, minor), scratch
    )
    suspects, found = _suspects(project, removed, added, diagnostics)
    installation = Installation(python.executable, context.env, scratch)
    judge = UseJudge(project, snapshot.path, root, installation)
    findings: dict[tuple[str, str, bool], Finding] = {}
    for use, suspicion in judge.suspicions(suspects):
        path, new = use.source.path, use.line in added[use.source.path]
        if weighed := suspicion if removed.explains(use) else _weigh(project, use, suspicion):
            findings.setdefault(
                (path, use.name, weighed.certain),
                finding(use.kind, use.name, weighed, path, use.line, use.quote, added=new),
            )
    return found + Result((), tuple(findings.values()), tuple(judge.not_checked.values()))


def _suspects(
    project: Project, removed: Removed, added: Lines, diagnostics: Sequence[ty.TyDiagnostic]
) -> tuple[list[Use], Result]:
    """The uses that the change answers for, and whose author did not expect them to fail."""
    suspects, found = [], Result()
    for diagnostic in diagnostics:
        source, lines = project.source(diagnostic.path), added[diagnostic.path]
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
    return suspects[:MAX_USES], found


def _is_excused(use: Use, certain: bool) -> bool:
    if not re.search(r"#\s*((type|ty|pyright):\s*ignore|noqa)", use.quote):
        return False
    # Tests of a library's annotations hold wrong calls on purpose, and mark them so.
    on_purpose = re.search(r"typing|type_?check|mypy|pyright|test_types", use.source.path)
    return bool(on_purpose) or use.by_annotation or use.in_annotation or not certain


def _weigh(project: Project, use: Use, suspicion: Suspicion) -> Suspicion | None:
    """The suspicion, less certain or dropped where the base or the line itself speaks for a use."""
    if _is_excused(use, suspicion.certain):
        return None
    if use.in_annotation:
        return replace(suspicion, certain=False)  # It may never be evaluated.
    if not use.cls:
        return suspicion
    pattern = rf"\.{use.name}\b" if use.kind is UseKind.MEMBER else rf"\b{use.name}="
    precedents = list(project.matching_at_base(use.name, pattern))
    if precedents and (use.by_annotation or not suspicion.certain):
        return None
    moved = any(use.quote in map(str.strip, old.lines) for old in precedents)
    return replace(suspicion, certain=False) if moved else suspicion
