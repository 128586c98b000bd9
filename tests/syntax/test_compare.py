import pytest
from hypothesis import given
from hypothesis import strategies as st

from sayso import syntax
from sayso.syntax import same_code
from sayso.syntax.parse import MAX_CHARS


@pytest.mark.parametrize(
    ("path", "old", "new"),
    [
        ("a.py", "def f():\n  return 'a', 1\n", 'def f():\n    "Doc."\n    return ("a", 1)  # x\n'),
        ("a.py", "f(a, b)\nx = 1; y = 2\n", "\ufefff(\r\n  a,\r\n  b,\r\n)\r\nx = (1)\r\ny = 2"),
        ("a.py", "", "# Nothing.\n"),
        ("a.ts", "const f = x => g('it\\'s')", '/** Doc. */\nconst f = (x) => g("it\'s",);'),
        ("a.jsx", "x = <a>b c</a>", "x = (\n  <a>\n    b\n    c\n  </a>\n);"),
        ("a.go", "package a\nfunc f() { g(1) }\n", "package a\n// f.\nfunc f() {\ng(\n1,\n)\n}\n"),
        ("a.rs", "fn f() { g(1) }", "/// Doc.\nfn f() {\n    g(1,)\n}\n"),
        ("A.java", "class A { int a; }", "/** Doc. */\nclass A {\n  int a;\n}\n"),
        ("a.rb", "puts 1\n", "# é\n\nputs 1 # one\n"),
    ],
)
def test_comments_and_formatting_are_not_code(path, old, new):
    assert same_code(path, old, new)


@pytest.mark.parametrize(
    ("path", "old", "new"),
    [
        ("a.py", "if a:\n  b\n  c\n", "if a:\n  b\nc\n"),
        ("a.py", "a\nb\n", "a\n  b\n"),
        ("a.py", "x = (1,)", "x = (1)"),
        ("a.py", "x[1,]", "x[1]"),
        ("a.py", "(a + b) * c", "a + b * c"),
        ("a.py", "f'{x:>3}'", "f'{x:>4}'"),
        ("a.py", "x = r'\\\\'", "x = r''"),
        ("a.py", '""">>> 1\n1"""', '""">>> 1\n2"""'),
        ("a.py", "x", "#!/bin/python\nx"),
        ("a.py", "x", "# coding: latin-1\nx"),
        ("a.py", "f(", "f( # unclosed"),
        ("a.js", "x = [1,,]", "x = [1,]"),
        ("a.js", "(a?.b).c", "a?.b.c"),
        ("a.js", "for (;a;) {}", "for (;;a) {}"),
        ("a.js", "x", "/** @jest-environment jsdom */\nx"),
        ("a.jsx", "x = <a>b <i/></a>", "x = <a>b<i/></a>"),
        ("a.go", "package a\n", "//go:build never\npackage a\n"),
        ("a.go", "func E() {\n// Output:\n// 1\n}\n", "func E() {\n// Output:\n// 2\n}\n"),
        ("a.rs", "fn f() { g() }", "fn f() { g(); }"),
        ("a.rs", "/// ```\n/// a\n/// ```\nfn f() {}", "/// ```\n/// b\n/// ```\nfn f() {}"),
        ("a.yml", "a: |\n  b\n  # c\n", "a: |\n  b\n"),
        ("a.unknown", "a", "a"),
    ],
)
def test_what_changes_behaviour_is_code(path, old, new):
    assert not same_code(path, old, new)


def test_deep_files_are_read_and_huge_ones_get_the_cautious_answer():
    deep = "def test_a():\n    x = " + "[" * 3000 + "]" * 3000
    assert same_code("a.py", deep, deep + "\n")
    assert len(syntax.outline("a.py", deep).tests) == 1
    huge = "#" * (MAX_CHARS + 1)
    assert not same_code("a.py", huge, huge)
    assert syntax.outline("a.py", huge) is None


PIECES = ["def test_a():", "it('a',", "#[test] fn a()", "func TestA()", "assert", "try", "with"]


@given(
    st.sampled_from(["a.py", "a.tsx", "a.go", "a.rs", "A.java", "a.sh"]),
    st.lists(st.sampled_from([*PIECES, *"(){}[]'\"\n ,;:!.x\0\ud800"])).map("".join),
)
def test_any_text_gets_an_answer(path, text):
    outline = syntax.outline(path, text)
    assert outline is None or all(test.line <= test.end_line for test in outline.tests)
    assert syntax.defined_names(path, text) <= syntax.identifiers(path, text) | {""}
    assert all(stub.line > 0 for stub in syntax.stubs(path, text))
    assert not same_code(path, text, "y\n" + text)
