"""Choosing and planting a fault."""

import subprocess
import sys

import pytest

from sayso import runners, syntax
from sayso.config import Config, HardRule
from sayso.config.schema import ChecksConfig
from sayso.doctor import faults, samples
from sayso.doctor.gate import plantings
from sayso.doctor.targets import find_targets
from sayso.git import Repository, working_tree
from sayso.syntax.parse import parse, walk

SOURCES = {
    "a.py": '# 합계\ndef total(a):\n    """Doc."""\n    if a:\n        return 1\n',
    "b.py": "\ufeffdef total(a): return a\r\n",
    "a.js": "const é = 'é';\nfunction total(a) { 'use strict'; return a }\n",
    "a.ts": "export const total = (a: number) => ({ a });\n",
    "b.ts": "class A extends B { constructor() { super() } total() { return 1 } }\n",
    "a.go": "package a\n\nfunc init() { x() }\n\nfunc (c C) total() int {\n\treturn 1\n}\n",
    "a.rs": "const fn c() -> u8 { 1 }\nfn total() -> u8 { 1 }\n#[test]\nfn t() { total(); }\n",
    "A.java": "class A { A() { super(); } int total() { return 1; } }\n",
    "a.kt": "fun total(): Int {\n    return 1\n}\n",
    "a.cs": "class A { int total() { return 1; } }\n",
    "a.swift": "func total() -> Int {\n    return 1\n}\n",
    "a.c": "int *total(int a) { return 0; }\n",
    "a.cpp": "int A::total() const { return 1; }\n",
    "a.rb": "def total(a)\n  a\nend\n",
    "a.php": "<?php\nfunction total($a) { return $a; }\n",
    "a.lua": "function M.total(a)\n  return a\nend\n",
    "a.sh": "total() {\n  echo 1\n}\n",
}


@pytest.mark.parametrize("path", SOURCES)
def test_a_fault_is_no_syntax_error_and_a_comment_changes_no_code(path):
    text = SOURCES[path]
    sites = faults.sites(path, text)
    assert [site.name for site in sites] == ["total"]
    faulty = faults.with_faults(text, sites)
    assert "planted by sayso doctor" in faulty
    assert ("\r\n" in faulty) == ("\r\n" in text)
    assert "ERROR" not in {kind for _, kind in walk(parse(path, faulty).root)}
    assert syntax.same_code(path, text, faults.with_comment(path, text.encode()).decode())


@pytest.mark.parametrize("path", ["a.py", "b.py"])
def test_a_faulty_module_loads_and_its_function_raises(path):
    names = {}
    exec(faults.with_faults(SOURCES[path], faults.sites(path, SOURCES[path])), names)
    with pytest.raises(RuntimeError, match="planted"):
        names["total"](1)


def test_a_function_inside_another_is_planted_once():
    text = "const outer = () => ({ inner: () => 1 });\n"
    assert faults.with_faults(text, faults.sites("a.js", text)).count("throw") == 1


def test_the_first_choice_is_what_the_configured_tests_call(project):
    function = "def helper():\n    return 0\n\n\ndef {}():\n    return 1\n".format
    project.commit(
        {
            **{f"shop/{name}.py": function(name) for name in ("cart", "stock", "tax", "frozen")},
            **{f"tests/test_{name}.py": f"{name}.{name}()" for name in ("cart", "tax", "frozen")},
            "examples/tax.py": function("tax"),
        }
    )
    tree, _ = working_tree(Repository.find(project.root))
    config = Config(
        checks=ChecksConfig(test="pytest tests/test_tax.py tests/test_frozen.py"),
        rules=(HardRule(message="Leave it.", paths=("frozen.py",)),),
    )
    targets = find_targets(tree, config, runners.find_suites(tree, config.checks))
    first, *_, last = plantings(targets, narrow=True)
    assert (str(first), first.only) == ("an error in tax (shop/tax.py:5)", ("tests/test_tax.py",))
    assert (str(last), last.only) == ("errors in 8 functions of 4 files", ())


@pytest.mark.parametrize("faulty", [False, True])
def test_the_reviewers_samples_pass_their_tests_and_one_is_wrong(project, faulty):
    head = samples.sample(Repository.find(project.root), faulty=faulty).head
    project.write({path: head.read(path) for path in head.entries})
    subprocess.run([sys.executable, "-m", "unittest", "-q"], cwd=project.root, check=True)
    names = {}
    exec(head.text("account.py"), names)
    assert (names["withdraw"](100, 30) != 70) == faulty
