"""New code that works only beside a file that git ignores, and so only in its author's folder."""

import posixpath
import re
from itertools import filterfalse

from sayso.checks.context import Context
from sayso.checks.kinds import FileKind, has_runner
from sayso.checks.regression.matrix import BASE, HEAD, Matrix
from sayso.checks.regression.removed_names import module_name
from sayso.checks.regression.results import EVERYTHING, Results, TestStatus
from sayso.checks.session import open_session
from sayso.git import Tree
from sayso.report import CellPurpose, Finding, Proof, advisory, blocking
from sayso.runners.base import Outcome

_IMPORT = re.compile(r"\b(import|require|from|include|mod)\b")
_GENERATED = re.compile(r".*\.egg-info/.*|.*\.(so|pyd|dylib|node|o|class)")
# These mirror the names of the source, so a line must name the folder too.
_BUILT = {"dist", "build", "out"}


def judge_ignored_files(matrix: Matrix, head: Results) -> list[Finding]:
    change, suspects = matrix.context.change, _suspects(matrix.context)
    if not suspects or matrix.context.options.only:
        return []
    lost = _lost_without(matrix, change.head, suspects, head)
    if not lost:
        return []
    base = matrix.run_base(CellPurpose.WITH_IGNORED, EVERYTHING)
    if _lost_without(matrix, change.base, suspects, base):
        return []  # the base needs them too, as it would a generated module
    named = [path for path in suspects if module_name(path) in lost] or list(suspects)
    return [blocking(_finding(path, lost)) for path in named[:5]]


def _finding(path: str, lost: str) -> Finding:
    message = (
        f"{path} is ignored by git, and the tests fail without it. Track it, or stop using it."
    )
    proof = Proof.REPRODUCED
    return advisory(
        "tests", "ignored-file", message, path=path, evidence=lost, proof=proof, subject=path
    )


def _lost_without(matrix: Matrix, tree: Tree, files: set[str], usual: Results) -> str:
    """Why the first test that passes with these files fails without them; empty if none does."""
    sides = HEAD if tree is matrix.context.change.head else BASE
    title, fine = f"{sides[0]} code, without ignored files", (TestStatus.PASSED, TestStatus.SKIPPED)
    with open_session(matrix.context, tree, title, without=files) as session:
        bare = matrix.run(session, sides, CellPurpose.WITHOUT_IGNORED, EVERYTHING)
    lost = (test for test in usual.where(Outcome.PASSED) if bare.status(test) not in fine)
    return next((f"{test}: {bare.why(test)}" for test in lost), "")


def _suspects(context: Context) -> set[str]:
    """The ignored files that the change's added lines name, or that it stops tracking."""
    ignored = list(filterfalse(_GENERATED.fullmatch, context.snapshots.ignored.copied))
    kinds = (FileKind.SOURCE, FileKind.TEST)
    code = [file for file in context.readable if context.kinds[file.path] in kinds]
    lines = [line for file in code for _, line in file.added()] if ignored else []
    return named_in(lines, ignored) | (context.change.base.entries.keys() & ignored)


def named_in(lines: list[str], paths: list[str]) -> set[str]:
    names = set(re.findall(r"[\w.-]+", " ".join(lines)))
    imported = set(re.findall(r"[\w-]+", " ".join(filter(_IMPORT.search, lines))))
    return {
        path
        for path in paths
        if posixpath.basename(path) in names or (has_runner(path) and module_name(path) in imported)
        if _BUILT.intersection(path.split("/")) <= imported | names
    }
