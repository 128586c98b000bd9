"""Whether a reviewer's test, and the way in which it ended, prove anything. Pure functions."""

import ast
import itertools
import posixpath
import re
import warnings
from collections.abc import Collection, Iterator

from sayso.panel.repro_result import ReproResult, ReproStatus
from sayso.paths import is_test_file
from sayso.report import Repro
from sayso.runners.base import Outcome, Run
from sayso.runners.failures import lacked_names

_SEGMENT = re.compile(r"\w[\w.@+-]{0,100}")
_LITERAL = r"""(?:true|false|null|-?\d+|"[^"\n]*"|'[^'\n]*')"""
_CONSTANT_FAILURE = re.compile(
    rf"\bassert\w*(?:\.\w+)*!?\(\s*{_LITERAL}\s*(?:(?:,|[=!]==?)\s*{_LITERAL}\s*)*\)"
    rf"|\bexpect\(\s*{_LITERAL}\s*\)|\bfail\(|\bt\.(?:Fatal|Error|Fail)\w*\(|\bpanic!?\("
    r"|^\s*throw new ",
    re.MULTILINE,
)
_BRANCHES = re.compile(r"\b(if|try|catch|match|switch|select|recover|throws|rejects|mock\w*)\b")
_OWN_FIXTURES = {"self", "tmp_path", "tmpdir", "monkeypatch", "capsys", "capfd", "caplog"}


def placed(path: str, files: Collection[str]) -> str | None:
    """Where the test goes: a new test file inside the project. None for any other path."""
    *folders, name = path.removeprefix("./").split("/")
    if len(folders) > 20 or not all(map(_SEGMENT.fullmatch, [*folders, name])):
        return None
    taken = {file.lower() for file in files}
    if any("/".join([*folders, name][: n + 1]).lower() in taken for n in range(len(folders) + 1)):
        return None
    if name.endswith(".py") and not is_test_file(name):
        name = f"test_{name}"  # as "json.py", it would stand in for a module
    path = "/".join([*folders, name])
    if any(f"{file}/".startswith(f"{path.lower()}/") for file in taken):
        return None
    is_test = is_test_file(name) or folders[-1:] in (["tests"], ["test"], ["__tests__"])
    return path if is_test and "node_modules" not in folders and name != "conftest.py" else None


def unused_path(path: str, files: Collection[str]) -> str:
    """The path, or one like it where the project has such a file already."""
    taken, (folder, name) = (
        {file.lower() for file in files},
        posixpath.split(path.removeprefix("./")),
    )
    # What marks a test's name is at its start or its end, so the number goes in between.
    at = found.start() if (found := re.search(r"_test\.|Tests?\.|\.", name)) else len(name)
    others = (f"{name[:at]}{n}{name[at:]}" for n in itertools.count(2))
    paths = (posixpath.join(folder, each) for each in itertools.chain([name], others))
    return next(each for each in paths if each.lower() not in taken)


def flaw(repro: Repro, sources: Collection[str], defined: Collection[str]) -> str:
    """Why the test could prove nothing by failing. `defined` are names in the project's code."""
    modules = {posixpath.splitext(part)[0] for path in sources for part in path.split("/")}
    if repro.path.endswith(".py"):
        return _python_flaw(repro.content, modules)
    code = re.sub(r"(?m)^\s*(//|package ).*", "", repro.content)
    imports = re.search(r"""["']\.{1,2}(/[^"'\n]*)?["']""", code)
    if not imports and {*modules, *defined}.isdisjoint(re.findall(r"\w+", code)):
        return "it never uses the project's code"
    always = _CONSTANT_FAILURE.search(code) and not _BRANCHES.search(code)
    return "it fails whatever the code does" if always else ""


def judge(repro: Repro, run: Run) -> ReproResult:
    """What a run of the test's file shows."""
    if run.exit_status_only:
        return ReproResult(ReproStatus.NOT_RUN, "the test command does not report test by test")
    if run.load_errors:
        return ReproResult(ReproStatus.NOTHING, f"it does not load: {run.load_errors[0].message}")
    own = [case for case in run.cases.values() if case.path == repro.path]
    own = [case for case in own if repro.case in ("", case.id)]
    failed = [case for case in own if case.outcome is Outcome.FAILED]
    if real := [case for case in failed if not lacked_names(case.message, repro.content)]:
        return ReproResult(ReproStatus.FAULT, f"{real[0].id}\n{real[0].message}")
    if skipped := next((c for c in own if c.outcome is Outcome.SKIPPED and c.message), None):
        return ReproResult(ReproStatus.NOT_RUN, f"it is skipped: {skipped.message}")
    if broken := next((case for case in own if case.outcome.red), None):
        return ReproResult(
            ReproStatus.NOTHING, f"it fails for a reason of its own: {broken.message}"
        )
    if run.problem:
        return ReproResult(ReproStatus.NOT_RUN, run.problem)
    if own and all(case.outcome is Outcome.PASSED for case in own):
        return ReproResult(ReproStatus.NO_FAULT)
    return ReproResult(
        ReproStatus.NOT_RUN, "the project's test command skips it, or finds no test in it"
    )


def _python_flaw(content: str, modules: Collection[str]) -> str:
    try:
        with warnings.catch_warnings(action="ignore"):
            tree = ast.parse(content)
    except (SyntaxError, ValueError, RecursionError, MemoryError) as error:
        return f"it is not valid Python ({error})"
    functions = [n for n in ast.walk(tree) if isinstance(n, ast.FunctionDef | ast.AsyncFunctionDef)]
    tests = [function for function in functions if function.name.startswith("test")]
    if any(map(_always_fails, tests)):
        return "it fails whatever the code does"
    used = {node.id for node in ast.walk(tree) if isinstance(node, ast.Name)}
    # A fixture of the project's, or a path to its program, leads to its code too.
    fixtures = {argument.arg for test in tests for argument in test.args.args} - _OWN_FIXTURES
    strings = (n.value for n in ast.walk(tree) if isinstance(n, ast.Constant))
    runs_it = not used.isdisjoint(("subprocess", "importlib", "runpy")) and any(
        word in modules for text in strings for word in re.findall(r"\w+", str(text))
    )
    imported = set(_imported(tree, modules))
    if "*" in imported or used & (imported | fixtures) or runs_it or "self.client" in content:
        return ""
    return "it never uses the project's code"


def _imported(tree: ast.AST, modules: Collection[str]) -> Iterator[str]:
    """The names that imports of the project's modules bind."""
    for node in ast.walk(tree):
        if isinstance(node, ast.Import):
            ours = (alias for alias in node.names if alias.name.partition(".")[0] in modules)
            yield from (alias.asname or alias.name.partition(".")[0] for alias in ours)
        elif isinstance(node, ast.ImportFrom) and (
            node.level or (node.module or "").partition(".")[0] in modules
        ):
            yield from (alias.asname or alias.name for alias in node.names)


def _always_fails(test: ast.FunctionDef | ast.AsyncFunctionDef) -> bool:
    for statement in test.body:
        match statement:
            case ast.Raise() | ast.Expr(ast.Call(ast.Attribute(attr="fail"))):
                return True
            case ast.Assert(test=claim) if _is_constant(claim):
                return not (isinstance(claim, ast.Constant) and claim.value)
            case ast.Expr(ast.Call(ast.Attribute(attr=name), given)) if name.startswith("assert"):
                if given and all(map(_is_constant, given)) and not name.startswith("assert_"):
                    return True
        if any(isinstance(node, ast.Return) for node in ast.walk(statement)):
            return False
    return False


def _is_constant(expression: ast.expr) -> bool:
    return not any(isinstance(node, ast.Name) for node in ast.walk(expression))
