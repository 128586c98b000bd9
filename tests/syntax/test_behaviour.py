"""What counts as a change of behaviour, and the mutations of one."""

import ast
import textwrap
from pathlib import Path

import pytest

from sayso import syntax
from sayso.syntax.behaviour import behaviour
from sayso.syntax.mutations import mutations

ALL = range(1, 1000)


def words(path, text):
    return behaviour(path, text, ALL).words(ALL)


def mutants(path, text):
    edits = mutations(behaviour(path, text, ALL), ALL)
    return [text[: edit.start] + edit.text + text[edit.stop :] for edit in edits]


def python(body):
    return "a.py", "def f(a, b):\n" + textwrap.indent(body, "    ") + "\n"


def script(body):
    return "a.ts", f"function f(a, b) {{\n{body}\n}}\n"


@pytest.mark.parametrize(
    ("language", "old", "new"),
    [
        (python, "c = a", '"""Says what it does."""\nc: int = cast(int, a)  # why'),
        (python, "def g(c): return c", "def g(c: list[int]) -> int:\n    return (c)"),
        (python, "g(a, 'x')", 'g(\n    a,\n    "x",\n)'),
        (python, "g()", "import os\nself._logger.info('é %s', a + 1)\ng()"),
        (python, "g()", "if a > 1:\n    warnings.warn('old', stacklevel=2)\ng()"),
        (python, "g()", "if TYPE_CHECKING:\n    T = int\nassert a > 0\ng()"),
        (python, "g()", "if a:  # pragma: no cover\n    return 1\ng()"),
        (python, "raise ValueError('bad')", "msg = f'{a} is bad'\nraise ValueError(msg)"),
        (script, "const c = a", "type T = 1;\nconst c: T = a! as T; // why"),
        (script, "g('x')", 'if (a) console.warn(a + 1);\ng("x");'),
        (script, "g()", "/* c8 ignore next */\nif (a) return 1;\ng()"),
        (script, "throw new Error('a')", "throw new Error(`b ${a + 1}`)"),
    ],
)
def test_some_edits_are_not_for_tests_to_pin(language, old, new):
    assert words(*language(old)) == words(*language(new))
    assert len(mutants(*language(old))) == len(mutants(*language(new)))


@pytest.mark.parametrize(
    ("language", "old", "new"),
    [
        (python, "c = (a + b) * 2", "c = a + b * 2"),
        (python, "if a:\n    g()\n    h()", "if a:\n    g()\nh()"),
        (python, "c = a[1:]", "c = a[:1]"),
        (python, "c = (a,)", "c = (a)"),
        (python, "c = g", "c = g()"),
        (python, "c = ','", "c = ';'"),
        (python, "c = r'\\n'", "c = '\\n'"),
        (python, "raise ValueError(a)", "raise KeyError(a)"),
        (python, "g()", "catalog.update(a)\ndialog.error(a)\ng()"),
        (script, "return a.b", "return a?.b"),
        (script, "return /a/", "return /a/i"),
        (script, "return `a${b}`", "return `c${b}`"),
    ],
)
def test_others_are(language, old, new):
    assert words(*language(old)) != words(*language(new))


def test_the_mutations_of_a_condition():
    path, text = script("if (a < 2 && b) return;")
    conditions = [mutant.split("(")[2].partition(")")[0] for mutant in mutants(path, text)]
    assert conditions == ["false", "true", "a < 2", "b", "a <= 2 && b"]


def test_a_boundary_that_makes_no_difference_is_not_moved():
    assert not [m for m in mutants(*python("if a > b:\n    b = a")) if ">=" in m]


def test_a_guard_that_only_spares_a_loop_is_not_dropped():
    assert not [m for m in mutants(*python("if a:\n    for c in a:\n        g(c)")) if "True" in m]


def test_every_mutant_of_real_code_compiles_and_differs():
    text = Path(syntax.__file__).with_name("switches.py").read_text() + "é = 'é' if x < 1 else 2\n"
    trees = [ast.dump(ast.parse(mutant)) for mutant in mutants("a.py", text)]
    assert len(trees) > 20
    assert ast.dump(ast.parse(text)) not in trees


@pytest.mark.parametrize(
    ("wrap", "error"),
    [(python, 'raise Http(status=%d, detail="%s")'), (script, 'throw new Http(%d, "%s");')],
)
def test_an_errors_status_counts_and_its_wording_does_not(wrap, error):
    usual = words(*wrap(error % (404, "gone")))
    assert usual == words(*wrap(error % (404, "missing")))
    assert usual != words(*wrap(error % (410, "gone")))
