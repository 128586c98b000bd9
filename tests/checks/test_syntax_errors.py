"""A changed file must parse, unless it never did or is not meant to."""

import subprocess
import sys

from sayso.checks import syntax_errors
from support.checks import run_check
from support.tools import NODE_MODULES, SEARCH_PATH, need

ERROR, DOUBT = "syntax-error", "doubtful-syntax"
HELM = "a:\n  {{- if .Values.on }}\n  b: 1\n  {{- end }}\n"


def judged(project, rows, **unchanged):
    """Each row is a path, its text before and after, and the rule and line that are expected."""
    ignored = {".gitignore": "node_modules\n.venv\n"}
    project.commit(ignored | {path: old for path, old, *_ in rows if old} | unchanged)
    project.write({path: new for path, _, new, *_ in rows})
    found = {f.path: (f.rule, f.line) for f in run_check(syntax_errors.check, project).findings}
    assert found == {path: tuple(wanted) for path, _, _, *wanted in rows if wanted}


def test_json_yaml_and_toml(project):
    rows = [
        ("locales/en.json", '{"a": 1}', '{\n"a": 1\n"b": 2}', ERROR, 3),
        ("locales/ko.json", None, '{"a": [1,]}', ERROR, 1),
        ("package.json", "{}", "{\n// why\n}", ERROR, 2),
        ("rates.json", "{}", "{} // read by the code", ERROR, 1),
        ("tool.json", "{}", "{} // read by nobody knows what", DOUBT, 1),
        ("tsconfig.json", "{}", '{"a": "//", /* why */ "b": [1,],}'),
        ("jsconfig.json", "{} // why", '{"a" 1} // why', ERROR, 1),
        ("windows.json", "{}", b'\xef\xbb\xbf{\r\n"a": 1}\r\n'),
        ("events.json", None, '{"a": 1}\n{"a": 2}\n'),
        ("task.json", None, '{"port": ${PORT}}'),
        ("was-broken.json", "{", "{{"),
        ("tests/data/cut.json", None, '{"a":'),
        ("tests/users.json", "[]", "[", DOUBT, 1),
        ("compose.yml", "a: 1", "a:\n  b: 1\n c: 2\n", ERROR, 3),
        (".github/workflows/ci.yml", "a: 1", "run: echo ${{ github.ref }}: x\n", ERROR, 1),
        ("play.yml", "a: 1", 'a: "{{ x }}" b\n', ERROR, 1),
        ("alias.yml", "a: 1", "paths:\n  - *src\n", ERROR, 2),
        ("stack.yml", "a: 1", "a: !Ref b\nc: !!python/name:x.y\n---\nd: &e 1\nf: &e 2\ng: *e\n"),
        ("chart/templates/service.yaml", "a: 1", HELM),
        ("salt/top.yml", None, "{% for x in xs %}\n- {{ x }}: 1\n{% endfor %}\n"),
        ("pyproject.toml", "a = 1", "a = 1\na = 2\n", ERROR, 2),
        ("newer.toml", None, "a = {\n  b = 1,\n}\n"),
    ]
    judged(project, rows, **{"app.py": 'open("rates.json")'})


def test_python_shell_and_compiled_languages(project, monkeypatch):
    need("gofmt")
    monkeypatch.setenv("PATH", SEARCH_PATH)
    subprocess.run(
        [sys.executable, "-m", "venv", "--without-pip", project.root / ".venv"], check=True
    )
    newest = "lazy = t'{1}'\ntype X[T = int] = list[T]\n"
    rows = [
        ("main.py", "a = 1", "def f():\n    a = 1\n      b = 2\n", ERROR, 3),
        ("waits.py", None, "def f():\n    await g()\n", ERROR, 2),
        ("bin/tool", None, "#!/usr/bin/env python3\nprint('{{ a }}'\n", ERROR, 2),
        ("new/main.py", None, newest),
        ("new/wrong.py", None, f"{newest}def f(:\n", ERROR, 3),
        ("script.py", None, f"# /// script\n{newest}"),
        ("cells.py", None, "# %%\n%time 1\n"),
        ("{{cookiecutter.name}}/a.py", None, "import {{ cookiecutter.name }}\n"),
        ("tests/fixtures/a.py", None, "def ("),
        ("tests/bad_syntax.py", None, "def ("),
        ("tests/test_errors.py", None, "import helper\ndef (", ERROR, 2),
        ("tests/helper.py", "a = 1", "def (", ERROR, 1),
        ("tests/functional/lone_return.py", None, "return 1", DOUBT, 1),
        ("deploy.sh", "true", "if true; then\n  ls\nfi\nfi\n", ERROR, 4),
        ("globs.sh", "true", b"shopt -s extglob\r\nif true; then\r\n  ls !(a)\r\nfi\r\n"),
        ("z.sh", None, "#!/bin/zsh\nfor a (1 2) print $a\n"),
        ("main.go", "package a", "package a\nfunc f() {\n", ERROR, 2),
        ("A.java", "class A {}", "class A { void f() { g(); }\n", DOUBT, 1),
        ("B.java", None, 'class B { String a = "{"; }\n'),
        ("site.css", "a {}", "a { color: red;\n", DOUBT, 1),
        ("a.h", None, '#ifdef __cplusplus\nextern "C" {\n#endif\n'),
    ]
    if sys.version_info < (3, 14):
        rows.append(("too_new.py", None, newest, ERROR, 1))
    judged(project, rows, **{"new/pyproject.toml": '[project]\nrequires-python = ">=3.15"'})


SCRIPTS = [
    ("a.js", "1", "export const a = 1;\nconst a = 2;\n", ERROR, 2),
    ("b.cjs", "1", "f(1,\n  2 3);\n", ERROR, 2),
    ("c.mjs", "1", "export function f() {\n  await g();\n}\n", ERROR, 2),
    ("App.js", "1", "export default () => <p>Tom & Jerry's</p>;\n"),
    ("Open.jsx", "1", "export const a = <div><section><p>Hi</p></div>;\n", ERROR, 1),
    ("templates/Crossed.tsx", "1", "const a = <b style={{ a }}><i>Hi</b></i>;\n", ERROR, 1),
    ("flow.js", None, "// @flow\ntype A = {| a: ?string |};\n"),
    ("Page.vue", None, '<template/>\n<script setup lang="ts">\nf(a as B;\n</script>\n', ERROR, 3),
    (
        "Page.svelte",
        None,
        '<script lang="ts">\nexport let a: B;\n$: b = a;\n</script>\n{#if a}{/if}',
    ),
]
NEWER = "export type * as a from 'a';\ninterface A<in out T> {}\n"


def test_scripts_with_no_parser_installed(project):
    need("node")
    judged(project, [*SCRIPTS, ("newer.ts", None, NEWER, DOUBT, 1)])


def test_scripts_by_the_parsers_of_the_project(project):
    need("tsc")
    (project.root / "node_modules").symlink_to(NODE_MODULES)
    rows = [
        ("newer.ts", None, NEWER),
        ("twice.ts", "1", "const a: A = 1;\nconst a = 2;\n", ERROR, 2),
        ("comma.ts", "1", "const a = {\n  b: 1\n  c: 2 };\n", ERROR, 3),
        ("types.d.ts", None, "export const a: number;\n"),
        ("nest.ts", None, "@A() class B { constructor(@C() private d: D) {} }\n"),
    ]
    judged(project, [*SCRIPTS, *rows])


def test_an_entry_point_that_no_test_loads_fails_until_the_check_is_switched_off(project):
    project.commit({"main.py": "print(1)\n", "test_a.py": "def test_a():\n    assert 1\n"})
    project.write({"main.py": "print(1\n"})
    report = project.check()
    assert (report.verdict, report.finding(ERROR)["path"]) == ("fail", "main.py")

    project.commit({"main.py": "print(1)\n", "sayso.toml": '[gates]\nskip = ["syntax"]\n'})
    project.write({"main.py": "print(1\n"})
    assert not run_check(syntax_errors.check, project).findings
