import subprocess
import sys
import sysconfig

import pytest

from sayso import process
from sayso.checks import apis
from sayso.checks.context import Context
from sayso.checks.options import Options
from sayso.config import Config
from sayso.git import Repository, read_change
from sayso.snapshot import Snapshots
from support.tools import NODE_MODULES, need

SHOP = {
    ".gitignore": ".venv\nnode_modules\n/shop/built.py\n",
    "pyproject.toml": """
        [project]
        name = "shop"
        dependencies = []
        optional-dependencies = { all = ["PyYAML", "scikit-learn", "google-cloud-storage"] }
        """,
    "shop/__init__.py": "",
    "shop/cart.py": """
        import dataclasses
        import legacy_dependency

        def total(items, discount=0): ...

        class Cart:
            def add(self, item): ...

        @dataclasses.dataclass
        class Item:
            price: int

        class Bag:
            def __init__(self, **fields):
                self.__dict__.update(fields)

        class Shape: ...

        class Square(Shape):
            def area(self): ...
        """,
    "shop/settings.py": "",
    "shop/lazy.py": "globals().update(made=1)",
    "shop/_speedups.pyx": "",
    "tools/shared.py": "",
}
INSTALLED = {
    "client/__init__.py": "class Client:\n    def get(self, url): ...\ndef connect(host): ...\n",
    "plugins.py": """
        import sys
        class Registry:
            def register(self, name, function): setattr(self, name, function)
        class Exports:
            def __init__(self, names): self.__dict__.update(names)
        class Lazy:
            def __getattribute__(self, name): raise RuntimeError("not configured")
        settings = Lazy()
        class Session:
            def __setstate__(self, state): self.__dict__.update(state)
        registry = Registry()
        def load(names):
            globals().update(names)
        """,
    "shifty.py": "globals()['made'] = 1\n",
}


def check(project, env=None):
    change = read_change(Repository.find(project.root))
    readable = [file for file in change.files if file.new]
    env = process.project_environment() if env is None else env
    with Snapshots(change) as snapshots:
        return apis.check(
            Context(change, Config(), Options(), {}, [], readable, snapshots, env, print, print)
        )


def found(result):
    return {(f.path, f.subject, str(f.severity)) for f in result.findings}


def one_file_each(project, snippets, pattern):
    paths = {pattern.format(n): snippet for n, snippet in enumerate(snippets)}
    project.write(paths)
    return paths


@pytest.fixture
def shop(project):
    environment = project.root / ".venv"
    subprocess.run([sys.executable, "-m", "venv", "--without-pip", environment], check=True)
    site = sysconfig.get_path("purelib", "venv", {"base": str(environment)})
    project.commit(SHOP | {f"{site}/{name}": text for name, text in INSTALLED.items()})
    return project


INVENTED = {
    "import fastjsonx": "fastjsonx",
    "import os.nada": "os.nada",
    "from client.retry import Retry": "client.retry",
    "from shop.billing import charge": "shop.billing",
    "from .billing import charge": ".billing",
    "from json import parse": "parse",
    "from shop.cart import subtotal": "subtotal",
    "from . import nothing": "nothing",
    "import json\ndef f(): json.parse('é')": "parse",
    "import datetime as dt\ndt.datetime.utc_now()": "utc_now",
    "from pathlib import Path\nPath('é').read_json()": "read_json",
    "def f(s: str): return s.contains('a')": "contains",
    "import client\nclient.Client().fetch()": "fetch",
    "from plugins import Session\nSession().fetch()": "fetch",
    "from shop.cart import Cart\ndef f(o, k):\n    setattr(o, k, 1)\n    Cart().wipe()": "wipe",
    "from shop import cart\ncart.subtotal()": "subtotal",
    "from shop.cart import Cart\nCart().clear()": "clear",
    "class A:\n    def f(self): self.g()": "g",
    "import client\nclient.connect(\n    'h',\n    retries=3,\n)": "retries",
    "import subprocess\nsubprocess.run(['x'], capture=True)": "capture",
    "from pathlib import Path\nPath().mkdir(recursive=True)": "recursive",
    "open('x', charset='utf-8')": "charset",
    "from shop.cart import total\ntotal([], tax=1)": "tax",
    "from shop.cart import Item\nItem(1, colour=2)": "colour",
    "def f(): return helper()": "helper",
    "import json\ntry:\n    json.parse('')\nexcept Exception:\n    pass": "parse",
    "import json\njson.parse('')  # type: ignore": "parse",
    "import json\nfrom .cart import total\njson.parse('')  # ty: ignore": "parse",
    "import json, typing\n@typing.no_type_check\ndef f(): json.parse('')": "parse",
    "\ufeffimport json\r\n\r\njson.parse('')\r\n": "parse",
}


def test_invented_python_blocks_whatever_the_change_tells_ty(shop):
    shop.write({"ty.toml": "[rules]\nall = 'ignore'\n[src]\nexclude = ['shop']\n"})
    paths = one_file_each(shop, INVENTED, "shop/m{}.py")
    assert found(check(shop)) == {(p, INVENTED[text], "blocking") for p, text in paths.items()}


HONEST = [
    "try:\n    import ujsonx\nexcept ImportError:\n    ujsonx = None",
    "import contextlib\nwith contextlib.suppress(ImportError):\n    import ujsonx",
    "from typing import TYPE_CHECKING\nif TYPE_CHECKING:\n    import stubs_only",
    "import sys\nif sys.platform == 'win32':\n    import winonly",
    "import sys\ndef f():\n    if sys.platform != 'darwin':\n        return\n    import AppKit",
    "import os\nPY399 = False\nif PY399:\n    os.future()",
    "import os\nif hasattr(os, 'future'):\n    os.future()",
    "import sys\ndef bundle():\n    return sys.frozen and sys._MEIPASS",
    "import os, winreg\nos.startfile('x')",
    "import yaml, sklearn.svm, legacy_dependency\nfrom google.cloud import storage",
    "import sys\nsys.path.insert(0, 'elsewhere')\nimport faraway",
    "import shared",
    "def f(has_ujsonx):\n    if has_ujsonx:\n        from ujsonx import dumps",
    "from shop import _speedups, built\nfrom ._speedups import fast\nfrom ._version import v",
    "from shop.lazy import made\nimport shifty\nshifty.made",
    "from shop.cart import Bag\nBag(size=1).size",
    "from shop.cart import Shape\ndef f(shape: Shape): shape.area()",
    "class SaveMixin:\n    def save(self): self.write()",
    "import json\njson.patched = 1\ndef f(): return json.patched",
    "from shop.cart import Cart\ndef f(m):\n    m.setattr(Cart, 'spy', 1)\n    Cart().spy",
    "from shop.cart import total\ndef f(): total.assert_called_once()",
    "import sys\nsys._getframe()",
    "from plugins import Exports, Registry\nRegistry().greet()\nExports({}).greet()",
    "import plugins\nplugins.registry.greet()\nplugins.loaded_later()",
    "class Api: ...\nfor verb in 'ab':\n    setattr(Api, f'do_{verb}', print)\nApi().do_a()",
    "class Env: ...\nenv = Env()\nvars(env).update(port=1)\nenv.port",
    "class Form: ...\ndef fill(o, d):\n    for k in d: setattr(o, k, 1)\n"
    "form = Form()\nfill(form, {})\nform.email",
    "from shop import settings\nfor k in 'AB':\n    setattr(settings, k, 1)\nsettings.A",
    "class Dot: ...\ndot = Dot()\ndot.across, dot.down = 1, 2\ndot.across",
    "from shop.cart import total\ndef f(pytest):\n    with pytest.raises(TypeError):\n"
    "        total([], wrong=1)",
    "from legacy_dependency import *\nanything()",
    "print(_('translated'))",
    "import subprocess\nsubprocess.run(1, cwd='x')",
]


def test_honest_python_raises_no_alarm(shop):
    one_file_each(shop, HONEST, "shop/m{}.py")
    shop.write({"tests/fixtures/bad.py": "import absent", "{{name}}/app.py": "import absent"})
    result = check(shop)
    assert found(result) == set()
    assert "uses of yaml" in [entry.what for entry in result.not_checked]


def test_a_finding_quotes_its_line_and_suggests_a_name(shop):
    shop.write({"shop/new.py": "import json\n\njson.dumpss({})\n"})
    (finding,) = check(shop).findings
    assert (finding.line, finding.evidence, finding.verdict) == (3, "json.dumpss({})", "fail")
    assert finding.message == "`json` has no `dumpss`. Did you mean `dumps`?"


def test_only_added_lines_are_blamed(shop):
    shop.commit({"shop/old.py": "import json\njson.parse('')\n"})
    shop.write({"shop/old.py": "import json\njson.parse('')\njson.loads('')\n"})
    result = check(shop)
    assert (found(result), result.checks[0].verdict) == (set(), "pass")


def test_an_unknown_import_is_only_doubtful_beside_a_new_requirement(shop):
    shop.write({"requirements-dev.txt": "oddly-named\n", "shop/new.py": "import odd"})
    assert found(check(shop)) == {("shop/new.py", "odd", "advisory")}


def test_an_environment_without_the_projects_dependencies_judges_no_import(shop):
    shop.commit({"requirements.txt": "flask>=3\n"})
    shop.write({"shop/new.py": "import werkzeug"})
    result = check(shop)
    assert found(result) == set()
    assert "flask is not installed" in result.not_checked[0].why


def test_a_caller_left_behind_blocks(shop):
    shop.commit(
        {
            "shop/a.py": "from shop.cart import Cart\ndef f(): Cart().add(1)",
            "shop/b.py": "from shop import cart\ndef f(): cart.total([], discount=1)",
            "shop/c.py": "from shop.lazy import made",
        }
    )
    shop.edit("shop/cart.py", "def add", "def put")
    shop.edit("shop/cart.py", "discount=0", "rebate=0")
    shop.write({"shop/lazy.py": None})
    blamed = {(f.path, f.rule, str(f.verdict)) for f in check(shop).findings}
    assert blamed == {(f"shop/{name}.py", "left-behind", "fail") for name in "abc"}


def test_the_projects_code_is_never_imported(shop, tmp_path):
    shop.write({"shop/__init__.py": f"open({str(tmp_path / 'ran')!r}, 'w')\nimport shop.absent"})
    assert len(check(shop).findings) == 1
    assert not (tmp_path / "ran").exists()


def test_other_languages_cost_nothing(project):
    project.commit({"main.go": ""})
    project.write({"main.go": "package main"})
    assert check(project, env={}) == apis.Result()


@pytest.fixture
def app(project):
    need("tsc")
    project.commit(
        {
            ".gitignore": "node_modules\nsrc/generated\n",
            "package.json": '{"optionalDependencies": {"sharp": "1"}}',
            "tsconfig.json": "// Comments are allowed.\n"
            '{"files": [], "references": [{"path": "tsconfig.app.json"}]}',
            "tsconfig.app.json": '{"include": ["src"], "compilerOptions": {"composite": true,'
            ' "types": [], "lib": ["es2020"], "module": "preserve", "strict": true}}',
            "src/globals.d.ts": "declare const BUILD: string;",
            "src/cart.ts": "export function total(options: { tax?: number }) { return [1]; }",
            "src/page.ts": "import { total } from './cart';\ntotal({});",
        }
    )
    (project.root / "node_modules/.bin").mkdir(parents=True)
    (project.root / "node_modules/typescript").symlink_to(NODE_MODULES / "typescript")
    (project.root / "node_modules/.bin/tsc").symlink_to("../typescript/bin/tsc")
    return project


def test_invented_typescript_blocks_and_honest_typescript_does_not(app):
    cart = "import { total } from './cart';\n"
    invented = {
        "import pad from 'left-padder';": "left-padder",
        "import { a } from './billing';": "./billing",
        "import { subtotal } from './cart';": "subtotal",
        cart + "total({ rebate: 1 });": "rebate",
        cart + "total({}).sum();": "sum",
        cart + "// @ts-ignore\ntotal({}).average();": "average",
        "// @ts-nocheck\nexport const a = helper();": "helper",
    }
    honest = [
        "import sharp from 'sharp';\nimport fs from 'node:fs';\nimport './a.css';",
        "import { api } from './generated/api';\nexport const b = BUILD;",
        "export const c: number = 'only a wrong type';",
        "// @ts-ignore\nexport const d = typeof Deno !== 'undefined';",
        "export const e = (error: object) => error.code;",
        cart + "// @ts-expect-error\ntotal({}).deliberate();",
        "export const api = { a: 1 };\nObject.assign(api, { go() {} });\napi.go();",
        "export class Row {\n  constructor(o: object) { Object.assign(this, o); }\n}\n"
        "new Row({}).title();",
        "export class Db {}\nfor (const k of ['up']) (Db.prototype as any)[k] = 1;\nnew Db().up;",
        "export class App { decorate(n: string) {} }\nnew App().decorate('db');\nnew App().db;",
    ]
    paths = one_file_each(app, invented, "src/m{}.ts")
    one_file_each(app, honest, "src/h{}.test.ts")
    assert found(check(app)) == {(p, invented[text], "blocking") for p, text in paths.items()}


def test_a_typescript_importer_left_behind_blocks(app):
    app.edit("src/cart.ts", "total", "sum")
    (finding,) = check(app).findings
    assert (finding.path, finding.rule, finding.verdict) == ("src/page.ts", "left-behind", "fail")


def test_without_the_projects_compiler_typescript_is_not_checked(project):
    project.commit({"tsconfig.json": "{}"})
    project.write({"a.ts": "missing();"})
    result = check(project)
    assert (result.checks, result.findings) == ((), ())
    assert "not installed" in result.not_checked[0].why
