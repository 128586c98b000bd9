"""Rules on the source as a whole. import-linter holds the layers."""

import ast
import graphlib
from collections import defaultdict
from pathlib import Path

import pytest
from radon.complexity import cc_visit_ast
from radon.visitors import Function

SOURCE = Path(__file__).parents[1] / "src"
TREES = {
    ".".join(file.relative_to(SOURCE).with_suffix("").parts).removesuffix(".__init__"): ast.parse(
        file.read_text()
    )
    for file in sorted(SOURCE.rglob("*.py"))
}


def imported(tree, modules):
    """Also inside functions, and for types alone."""
    for node in ast.walk(tree):
        if isinstance(node, ast.Import):
            yield from (alias.name for alias in node.names)
        elif isinstance(node, ast.ImportFrom):
            inner = (f"{node.module}.{alias.name}" for alias in node.names)
            yield from (name if name in modules else node.module for name in inner)


def cycle(trees):
    graph = {name: set(imported(tree, trees)) - {name} for name, tree in trees.items()}
    try:
        graphlib.TopologicalSorter(graph).prepare()
    except graphlib.CycleError as error:
        return error.args[1]
    return []


def test_no_import_cycle():
    assert cycle(TREES) == []


@pytest.mark.parametrize(
    "back", ["def f():\n    from p import a", "if TYPE_CHECKING:\n    import p.a"]
)
def test_a_lazy_or_type_only_import_counts_towards_a_cycle(back):
    trees = {"p.a": ast.parse("from p.b import thing"), "p.b": ast.parse(back)}
    assert set(cycle(trees)) == {"p.a", "p.b"}


def test_no_two_classes_share_a_name():
    homes = defaultdict(list)
    for module, tree in TREES.items():
        for node in ast.walk(tree):
            if isinstance(node, ast.ClassDef):
                homes[node.name.lstrip("_")].append(module)
    assert {name: modules for name, modules in homes.items() if len(modules) > 1} == {}


def test_under_one_function_in_twenty_is_complex():
    """radon counts each `and` and `or` too, which ruff's limit for every function does not."""
    blocks = [(module, block) for module, tree in TREES.items() for block in cc_visit_ast(tree)]
    functions = [(module, block) for module, block in blocks if isinstance(block, Function)]
    over = [f"{module}.{each.name}" for module, each in functions if each.complexity > 10]
    assert len(over) < len(functions) / 20, over
