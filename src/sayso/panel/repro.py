"""Whether a reviewer's test proves anything, or it or the sandbox is at fault. Pure functions."""

import ast
import itertools
import posixpath
import re
import warnings
from collections.abc import Callable, Collection, Iterator, Sequence
from dataclasses import replace

from sayso.panel.repro_result import ReproResult, ReproStatus
from sayso.paths import is_test_file
from sayso.report import Repro
from sayso.runners import failures
from sayso.runners.base import VARYING, Case, Outcome, Run
from sayso.runners.failures import Obstacle

_Function = ast.FunctionDef | ast.AsyncFunctionDef
_SEGMENT = re.compile(r"\w[\w.@+-]{0,100}")
_LITERAL = r"""(?:true|false|null|-?\d+|"[^"\n]*"|'[^'\n]*')"""
_CONSTANT_FAILURE = re.compile(
    rf"\bassert\w*(?:\.\w+)*!?\(\s*{_LITERAL}\s*(?:(?:,|[=!]==?)\s*{_LITERAL}\s*)*\)"
    rf"|\bexpect\(\s*{_LITERAL}\s*\)|\bfail\(|\bt\.(?:Fatal|Error|Fail)\w*\(|\bpanic!?\("
    r"|^\s*throw new ",
    re.MULTILINE,
)
_BRANCHES = re.compile(r"\b(if|try|catch|match|switch|select|recover|throws|rejects|mock\w*)\b")
_ALWAYS_FAILS = "it fails whatever the code does"
_NO_PROJECT_CODE = "it never uses the project's code"
_NOT_FOUND = "the project's test command skips it, or finds no test in it"
_OWN_FIXTURES = {"self", "tmp_path", "tmpdir", "monkeypatch", "capsys", "capfd", "caplog"}


def placed(path: str, files: Collection[str]) -> str | None:
    """Where the test goes: a new test file inside the project. None for any other path."""
    *folders, name = parts = path.removeprefix("./").split("/")
    if len(folders) > 20 or not all(map(_SEGMENT.fullmatch, parts)) or _is_taken(parts, files):
        return None
    if name.endswith(".py") and not is_test_file(name):
        name = f"test_{name}"  # as "json.py", it would stand in for a module
    path = "/".join([*folders, name])
    return path if _is_a_test(folders, name) and not _is_taken([*folders, name], files) else None


def _is_taken(parts: Sequence[str], files: Collection[str]) -> bool:
    """Whether the project has a file or a folder at this path, or a file above it."""
    path = f"{'/'.join(parts).lower()}/"
    taken = (f"{file.lower()}/" for file in files)
    return any(path.startswith(file) or file.startswith(path) for file in taken)


def _is_a_test(folders: list[str], name: str) -> bool:
    is_test = is_test_file(name) or folders[-1:] in (["tests"], ["test"], ["__tests__"])
    return is_test and "node_modules" not in folders and name != "conftest.py"


def unused_path(path: str, files: Collection[str]) -> str:
    """The path, or one like it where the project has such a file already."""
    taken = {file.lower() for file in files}
    folder, name = posixpath.split(path.removeprefix("./"))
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
        return _NO_PROJECT_CODE
    always = _CONSTANT_FAILURE.search(code) and not _BRANCHES.search(code)
    return _ALWAYS_FAILS if always else ""


def judge(repro: Repro, run: Run) -> ReproResult:
    """What a run of the test's file shows."""
    if run.exit_status_only:
        return ReproResult(ReproStatus.NOT_RUN, "the test command does not report test by test")
    if run.load_errors:
        return ReproResult(ReproStatus.NOTHING, f"it does not load: {run.load_errors[0].message}")
    own = [c for c in run.cases.values() if c.path == repro.path and repro.case in ("", c.id)]
    if shown := _failure(repro, own):
        return shown
    if not run.problem and {case.outcome for case in own} == {Outcome.PASSED}:
        return ReproResult(ReproStatus.NO_FAULT)
    return ReproResult(ReproStatus.NOT_RUN, run.problem or _NOT_FOUND)


def _failure(repro: Repro, cases: Sequence[Case]) -> ReproResult | None:
    """A real failure counts first, then one that the sandbox excused, then the test's own."""
    for case in cases:
        if case.outcome is Outcome.FAILED and not failures.lacked_names(
            case.message, repro.content
        ):
            return ReproResult(ReproStatus.FAULT, f"{case.id}\n{case.message}")
    for case in cases:
        if case.outcome is Outcome.SKIPPED and case.message:
            return ReproResult(ReproStatus.NOT_RUN, f"it is skipped: {case.message}")
    reasons = (f"it fails for a reason of its own: {c.message}" for c in cases if c.outcome.red)
    return next((ReproResult(ReproStatus.NOTHING, reason) for reason in reasons), None)


def _python_flaw(content: str, modules: Collection[str]) -> str:
    try:
        with warnings.catch_warnings(action="ignore"):
            tree = ast.parse(content)
    except (SyntaxError, ValueError, RecursionError, MemoryError) as error:
        return f"it is not valid Python ({error})"
    tests = [n for n in ast.walk(tree) if isinstance(n, _Function) and n.name.startswith("test")]
    if any(map(_always_fails, tests)):
        return _ALWAYS_FAILS
    uses_it = "self.client" in content or _uses_the_project(tree, tests, modules)
    return "" if uses_it else _NO_PROJECT_CODE


def _uses_the_project(tree: ast.AST, tests: Sequence[_Function], modules: Collection[str]) -> bool:
    """By an import, a fixture of the project's, or a path to its program."""
    nodes = list(ast.walk(tree))
    used = {node.id for node in nodes if isinstance(node, ast.Name)} | {"*"}
    fixtures = {argument.arg for test in tests for argument in test.args.args} - _OWN_FIXTURES
    if used & {*fixtures, *_imported(nodes, modules)}:
        return True
    strings = " ".join(str(node.value) for node in nodes if isinstance(node, ast.Constant))
    starts_a_program = not used.isdisjoint(("subprocess", "importlib", "runpy"))
    return starts_a_program and not {*re.findall(r"\w+", strings)}.isdisjoint(modules)


def _imported(nodes: Sequence[ast.AST], modules: Collection[str]) -> Iterator[str]:
    """The names that imports of the project's modules bind."""
    for node in nodes:
        for alias in node.names if isinstance(node, ast.Import | ast.ImportFrom) else ():
            package = (getattr(node, "module", None) or alias.name).partition(".")[0]
            if package in modules or getattr(node, "level", False):
                yield alias.asname or alias.name.partition(".")[0]


def _always_fails(test: _Function) -> bool:
    for statement in test.body:
        match statement:
            case ast.Raise() | ast.Expr(ast.Call(ast.Attribute(attr="fail"))):
                return True
            case ast.Assert(test=claim) if _is_constant(claim):
                return not (isinstance(claim, ast.Constant) and claim.value)
            case ast.Expr(ast.Call(ast.Attribute(attr=name), [_, *_] as given)):
                if re.match("assert(?!_)", name) and all(map(_is_constant, given)):
                    return True
        if any(isinstance(node, ast.Return) for node in ast.walk(statement)):
            return False
    return False


def _is_constant(expression: ast.expr) -> bool:
    return not any(isinstance(node, ast.Name) for node in ast.walk(expression))


def limit_met(message: str, hidden: Collection[str] = ()) -> str:
    """What a failure says that it lacked in the sandbox. `hidden` are files and programs."""
    text = failures.cause_of(message)
    # The variables that were dropped are known, so there is no need to guess at them.
    causes = (c for c in failures.outside_causes(text) if c.obstacle is not Obstacle.NO_VARIABLE)
    if words := next((cause.words for cause in causes), failures.unsupported_call(text)):
        return f'it meets a limit of the sandbox ("{words}")'
    if path := next(_hidden_files(text, hidden), ""):
        return f"it needs {path}, which the sandbox hides"
    return ""


def _hidden_files(text: str, hidden: Collection[str]) -> Iterator[str]:
    missing = [posixpath.normpath(path) for path in failures.missing_files(text)]
    # A path in sayso's own folders, the test's temporary ones among them, was there to be made.
    yield from (path for path in missing if path.startswith("/") and "/sayso-" not in path)
    own = [f"/{path}/" for path in missing if "/scratch/tmp/" not in path]
    modules = failures.missing_modules(text)
    words = [] if missing else re.findall(r"[\w.-]*\.\w+", text.partition("\n")[0])
    yield from (path for path in hidden if _is_named(path, own, words, modules))


def _is_named(path: str, missing: list[str], words: list[str], modules: set[str]) -> bool:
    is_missed = any(f"/{path}/" in each or each in f"/{path}/" for each in missing)
    stems = {part.partition(".")[0] for part in path.split("/")}
    return is_missed or posixpath.basename(path) in words or bool(stems & modules)


def messages(run: Run) -> dict[str, str]:
    """Why each case failed, by its id, and why each file did not load, by its path."""
    failed = {id: case.message for id, case in run.cases.items() if case.outcome.red}
    return failed | {error.path: error.message for error in run.load_errors}


def variables_needed(key: str, message: str, names: Collection[str], second: Run) -> str:
    """Whether a failure went another way in a `second` run, which had the variables `names`."""
    named, again = failures.named_variables(message, names), messages(second).get(key)
    if again is not None:
        differs = _gist(again) != _gist(message)
    else:  # where that run broke down, the failure's words decide
        differs = key in second.cases or not (second.problem or second.load_errors) or bool(named)
    if not differs:
        return ""
    return (
        f"it depends on a variable that the sandbox drops ({', '.join(named or sorted(names))}); "
        "set it under [checks.env] if reviewers may see it"
    )


def _gist(message: str) -> str:
    return VARYING.sub("", message.partition("\n")[0])


def excused(run: Run, excuse: Callable[[str, str], str]) -> Run:
    """The run with each failure skipped for which `excuse`, given its key and message, has one."""
    why = {key: reason for key, text in messages(run).items() if (reason := excuse(key, text))}
    cases = {
        id: replace(case, outcome=Outcome.SKIPPED, message=why[id]) if id in why else case
        for id, case in run.cases.items()
    }
    unloaded = [error for error in run.load_errors if error.path not in why]
    problem = run.problem if cases or unloaded else next(iter(why.values()), run.problem)
    return replace(run, cases=cases, load_errors=unloaded, problem=problem)
