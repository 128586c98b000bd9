"""Disable random conditions of the source, one at a time: how many break a test?

    python benchmarks/conditions.py src/sayso/guard --tests tests/guard [--count 20] [--seed 1]

A condition is the test of an `if`, or one operand of its `and` or `or`; so is an operand in what a
function returns as a bool. Disabled, it is always true under `and`, and otherwise always false.
One run of the tests finds those in which a condition decides something, and only they run again,
quickest first. The source is edited in place, and restored at the end.
"""

import argparse
import ast
import random
import signal
import subprocess
import sys
import tempfile
from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

PACKAGE = Path(__file__).parents[1] / "src/sayso/__init__.py"
# Tests start sayso with variables of their own, so files carry the settings.
SWITCH = """

def _condition(number, value, disabled, _noted=set(), _off=open("{folder}/off").read()):
    if _off:
        return disabled if _off == str(number) else value
    if bool(value) != disabled:
        test = __import__("os").environ.get("PYTEST_CURRENT_TEST") or open("{folder}/test").read()
        if (number, test) not in _noted:
            _noted.add((number, test))
            with open("{folder}/decided", "a") as log:
                log.write(f"{{number}}\\t{{test.rpartition(' (')[0] or test}}\\n")
    return value
"""
PLUGIN = """
import pathlib
folder = pathlib.Path(__file__).parent

def pytest_runtest_logstart(nodeid):
    (folder / "test").write_text(nodeid + " (call)")

def pytest_runtest_logreport(report):
    with (folder / "took").open("a") as log:
        log.write(f"{'inf' if report.failed else report.duration}\\t{report.nodeid}\\n")

def pytest_collection_modifyitems(items):
    if order := (folder / "order").read_text().splitlines():
        named = {item.nodeid: item for item in items}
        items[:] = [named[test] for test in order if test in named]
"""


class Condition(NamedTuple):
    file: Path
    node: ast.expr
    disabled: bool


def operands(node: ast.expr, disabled: bool = False) -> Iterator[tuple[ast.expr, bool]]:
    if isinstance(node, ast.BoolOp):
        for value in node.values:
            yield from operands(value, isinstance(node.op, ast.And))
    elif not isinstance(node, ast.Constant) and ast.unparse(node) != "TYPE_CHECKING":
        yield node, disabled


def tests_in(node: ast.AST) -> list[ast.expr]:
    if isinstance(node, ast.If | ast.IfExp):
        return [node.test]
    if isinstance(node, ast.comprehension):
        return node.ifs
    if isinstance(node, ast.FunctionDef) and node.returns and ast.unparse(node.returns) == "bool":
        returned = (each.value for each in ast.walk(node) if isinstance(each, ast.Return))
        return [value for value in returned if isinstance(value, ast.BoolOp)]
    return []


def conditions(file: Path, tree: ast.Module) -> list[Condition]:
    tests = (test for node in ast.walk(tree) for test in tests_in(node))
    return [
        Condition(file, *found) for found in dict(p for t in tests for p in operands(t)).items()
    ]


def switched(tree: ast.Module, chosen: list[Condition]) -> str:
    numbers = {each.node: (number, each.disabled) for number, each in enumerate(chosen)}

    class Wrap(ast.NodeTransformer):
        def visit(self, node: ast.AST) -> ast.AST:
            self.generic_visit(node)
            if node not in numbers:
                return node
            number, disabled = map(ast.Constant, numbers[node])
            switch = ast.parse("__import__('sayso')._condition", mode="eval").body
            return ast.Call(switch, [number, node, disabled], [])

    return ast.unparse(Wrap().visit(tree))


def pytest(folder: Path, tests: list[str], off: str = "", order: str = "") -> int:
    (folder / "off").write_text(off)
    (folder / "order").write_text(order)
    (folder / "test").write_text("")
    start = f"import sys, pytest; sys.path.append({str(folder)!r}); sys.exit(pytest.main())"
    command = [sys.executable, "-c", start, "-q", "-p", "conditions_plugin", *tests]
    try:
        return subprocess.run(
            command, capture_output=True, check=False, timeout=200 if off else None
        ).returncode
    except subprocess.TimeoutExpired:  # a loop that no longer ends
        return 1


def deciding_tests(folder: Path, seconds: float) -> dict[int, list[str]]:
    """For each condition, as many of its quickest tests as fit the time. None that fails anyway."""
    took: dict[str, float] = defaultdict(float)
    for line in (folder / "took").read_text().splitlines():
        took[line.partition("\t")[2]] += float(line.partition("\t")[0])
    print(
        *(f"Fails anyway: {test}\n" for test in took if took[test] == float("inf")), sep="", end=""
    )
    found: dict[int, set[str]] = defaultdict(set)
    for line in (folder / "decided").read_text().splitlines():
        number, _, test = line.partition("\t")
        found[int(number)] |= {test} if test in took else set(took)  # it decided during an import
    chosen: dict[int, list[str]] = defaultdict(list)
    for number, tests in found.items():
        spent = 0.0
        for test in sorted(tests, key=lambda test: (took[test], test)):
            if (spent := spent + took[test]) <= seconds:
                chosen[number].append(test)
    return chosen


def measure(
    chosen: list[Condition], texts: list[str], folder: Path, options: argparse.Namespace
) -> None:
    (folder / "conditions_plugin.py").write_text(PLUGIN)
    (folder / "decided").touch()
    pytest(folder, options.tests)
    deciding, broke = deciding_tests(folder, options.seconds), 0
    for number, text in enumerate(texts):
        tests = deciding[number]
        files = sorted({test.partition("::")[0] for test in tests})
        if tests and pytest(folder, ["-x", *files], str(number), "\n".join(tests)) in (1, 2):
            broke += 1
        else:
            print(f"Survives {len(tests)} tests: {text}", flush=True)
    print(f"{broke} of {len(chosen)} disabled conditions break a test.")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("source", nargs="+", type=Path, help="files and folders")
    parser.add_argument("--tests", nargs="+", default=["tests"], help="as for pytest")
    parser.add_argument("--count", type=int, default=20)
    parser.add_argument("--seed", type=int, default=1)
    parser.add_argument("--seconds", type=float, default=30, help="of tests, for each condition")
    options = parser.parse_args()
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    files = sorted(
        f for top in options.source for f in (top.rglob("*.py") if top.is_dir() else [top])
    )
    # A probe runs in the project's Python, which has no sayso.
    trees = {file: ast.parse(file.read_text()) for file in files if "probe" not in file.name}
    every = [found for file, tree in trees.items() for found in conditions(file, tree)]
    chosen = random.Random(options.seed).sample(every, min(options.count, len(every)))
    texts = [f"{c.file}:{c.node.lineno} {ast.unparse(c.node)[:80]} → {c.disabled}" for c in chosen]
    print(f"{len(chosen)} of {len(every)} conditions", flush=True)
    originals = {file: file.read_text() for file in (PACKAGE, *(each.file for each in chosen))}
    with tempfile.TemporaryDirectory() as folder:
        try:
            for file in originals.keys() - {PACKAGE}:
                file.write_text(switched(trees[file], chosen))
            PACKAGE.write_text(originals[PACKAGE] + SWITCH.format(folder=folder))
            measure(chosen, texts, Path(folder), options)
        finally:
            for file, text in originals.items():
                file.write_text(text)


if __name__ == "__main__":
    main()
