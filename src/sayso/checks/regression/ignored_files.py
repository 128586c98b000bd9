"""New code that works only beside a file that git ignores, and so only in its author's folder."""

import posixpath
import re

from sayso.checks.context import Context
from sayso.checks.kinds import FileKind, has_runner
from sayso.checks.regression.cells import Cells
from sayso.checks.regression.matrix import BASE, HEAD
from sayso.checks.regression.removed_names import module_name
from sayso.checks.regression.results import EVERYTHING, Results, TestStatus
from sayso.checks.session import visit
from sayso.git import Tree
from sayso.report import Finding, Proof, advisory, blocking
from sayso.runners.base import Outcome

_IMPORT = re.compile(r"\b(import|require|from|include|mod)\b")
_GENERATED = re.compile(r".*\.egg-info/.*|.*\.(so|pyd|dylib|node|o|class)")
# These mirror the names of the source, so a line must name the folder too.
_BUILT = {"dist", "build", "out"}


def judge_ignored_files(context: Context, cells: Cells, head: Results) -> list[Finding]:
    suspects = _suspects(context)
    if not suspects or context.options.only:
        return []
    lost = _lost_without(context, cells, context.change.head, suspects, head)
    if not lost:
        return []
    with visit(context, context.change.base, "old code, with its ignored files") as here:
        base = cells.run(here, BASE, "what passes with ignored files?", EVERYTHING)
    if _lost_without(context, cells, context.change.base, suspects, base):
        return []  # the base needs them too, as it would a generated module
    named = [path for path in suspects if module_name(path) in lost] or list(suspects)
    message = "is ignored by git, and the tests fail without it. Track it, or stop using it."
    return [
        blocking(
            advisory(
                "tests",
                "ignored-file",
                f"{path} {message}",
                path=path,
                evidence=lost,
                proof=Proof.REPRODUCED,
                subject=path,
            )
        )
        for path in named[:5]
    ]


def _lost_without(
    context: Context, cells: Cells, tree: Tree, files: set[str], usual: Results
) -> str:
    """Why the first test that passes with these files fails without them; empty if none does."""
    cell = HEAD if tree is context.change.head else BASE
    with visit(context, tree, f"{cell[0]} code, without ignored files", without=files) as here:
        bare = cells.run(here, cell, "is an ignored file needed?", EVERYTHING)
    lost = (
        t
        for t in usual.where(Outcome.PASSED)
        if bare.seen(t) not in (TestStatus.PASSED, TestStatus.SKIPPED)
    )
    return next((f"{test}: {bare.why(test)}" for test in lost), "")


def _suspects(context: Context) -> set[str]:
    """The ignored files that the change's added lines name, or that it stops tracking."""
    ignored = [p for p in context.snapshots.ignored.copied if not _GENERATED.fullmatch(p)]
    code = [
        f for f in context.readable if context.kinds[f.path] in (FileKind.SOURCE, FileKind.TEST)
    ]
    lines = [line for file in code for _, line in file.added()] if ignored else []
    names = {word for line in lines for word in re.findall(r"[\w.-]+", line)}
    imported = {w for line in lines if _IMPORT.search(line) for w in re.findall(r"[\w-]+", line)}
    return {
        path
        for path in ignored
        if path in context.change.base
        or (
            (
                posixpath.basename(path) in names
                or (has_runner(path) and module_name(path) in imported)
            )
            and _BUILT.intersection(path.split("/")) <= imported | names
        )
    }
