"""The named parts of a source file."""

import pytest

from sayso import syntax

SOURCES = {
    "a.py": "@app.get('/')\ndef outer():\n    local = inner()\nclass Cart:\n"
    "    def __init__(self):\n        self.items = inner()\n",
    "a.ts": "exports.outer = () => { const local = inner(); };\n"
    "export class Cart { constructor() { inner(); } }\n",
    "a.js": "module.exports = { outer: () => inner(), Cart() { inner(); } };\n",
    "a.go": "package a\nfunc (s S) outer() { local := inner() }\nvar Cart = inner()\n",
    "a.rs": "impl S { fn outer(&self) { let local = inner(); } }\nconst Cart: i32 = inner();\n",
}


@pytest.mark.parametrize("path", SOURCES)
def test_each_part_has_the_name_that_a_caller_writes(path):
    found = syntax.blocks(path, SOURCES[path])
    assert [(block.name, "inner" in block.uses) for block in found] == [
        ("outer", True),
        ("Cart", True),
    ]
    assert found[0].is_function and found[1].is_function is (path == "a.js")
