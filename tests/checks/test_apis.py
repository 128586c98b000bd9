import re
import subprocess
import sys
import sysconfig

import pytest

from sayso.checks import apis
from sayso.checks.apis import model, python
from sayso.checks.apis.python import declared, own, ty
from sayso.git import Repository, Tree
from support.checks import run_check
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
    "fresh.py": "class Fresh: ...\n",
    "cloud/storage.py": "",
    "shifty.py": "globals()['made'] = 1\n",
}


def check(project):
    return run_check(apis.check, project)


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


BLOCKS, NOTE, HONEST_USE = {"blocking"}, {"advisory"}, set()
CART, CLIENT = "from shop.cart import Cart, total\n", "from client import Client\n"
CLIENT_HEIR = CLIENT + "class Mine{0}(Client):\n    def run(self): {1}\n"
SAME_NAME = "from {0} import {1} as Shape\nclass Ho{2}:\n    def f(self): self.g0()\n"
SAME_NAME += "class Hp{2}(Ho{2}, {3}): ..."
OLD = {
    "shop/old.py": """
        import json
        from json import vanished
        from shop.cart import Cart
        from shop.never import thing
        from .nowhere import thing
        import absent_before.inner
        json.old_habit()
        print(injected)
        def f(cart: Cart, other):
            Cart().moved_call()
            other.duck_typed(), other.also_used(), other.maybe_there, total(old_keyword=1)
        """,
    "shop/binds.py": "def f(bound_elsewhere): return bound_elsewhere",
    "shop/mentions.py": "# only_mentioned",
    "shop/stars.py": "from os import *\nstarred_name",
    "shop/plain.py": "def later():\n    global set_later\n    set_later = 1\nif 0: dead = 1",
    "shop/aliases.py": "import sys\nsys.modules['aliased'] = sys",
    "shop/stubbed.py": "",
    "shop/stubbed.pyi": "",
    "shop/computed.py": "__all__ = [n for n in 'ab']",
    "shop/circle.py": "from .circle import *",
    "shop/magic/__init__.py": "__path__.append('elsewhere')",
    "shop/bare/a.py": "",
    "shop/assets/a.txt": "",
    "shop/native.c": "",
    "setup.py": "extensions = ['shop._compiled', 'shop.plainly_named']",
    "data/stray.txt": "",
    "single.py": "import builtins\nbuiltins.hung = 1",
    "shop/unparsed.py": "1 +",
}
# What each snippet draws, as a new file of its own. A first line of "# PATH" names the file.
JUDGED = {
    # Names
    "print(__injected__)": HONEST_USE,
    "print(injected)": HONEST_USE,
    "print(bound_elsewhere)": BLOCKS,
    "print(only_mentioned)": BLOCKS,
    "print(starred_name)": BLOCKS,
    "print(hung)": HONEST_USE,
    "print(waved)  # pylint: disable=undefined-variable": NOTE,
    "def f(): print(late)\nif 0: late = 1": HONEST_USE,
    "def f(): local = 1\ndef g(): print(local)": BLOCKS,
    "from .plain import *\nprint(unstarred)": BLOCKS,
    "from .lazy import *\nprint(from_lazy)": HONEST_USE,
    "from .computed import *\nprint(from_computed)": HONEST_USE,
    "from .circle import *\nprint(from_circle)": HONEST_USE,
    "from os import path\nprint(beside_an_import)": BLOCKS,
    "def f(a: Unknown): ...": NOTE,
    "def f() -> list[Unknown]: ...": NOTE,
    "def f(a: Unknown): ...  # type: ignore": HONEST_USE,
    "# shop/test_typing.py\nprint(on_purpose)  # type: ignore": HONEST_USE,
    "# shop/typing_aid.py\nprint(not_excused)": BLOCKS,
    # Members of the project's modules and classes
    "from shop.plain import set_later, dead": HONEST_USE,
    "from shop.plain import __version__": HONEST_USE,
    "from shop.stubbed import declared_in_stub": HONEST_USE,
    "from shop.bare import of_a_namespace": HONEST_USE,
    CART + "Cart().__wrapped__": HONEST_USE,
    CART + "Cart().never_called": BLOCKS,
    CART + "Cart().moved_call()": NOTE,
    CART + "Cart().also_used()": BLOCKS,
    CART + "def f(c: Cart): c.duck_typed()": HONEST_USE,
    CART + "def f(c: Cart): c.annotated()  # type: ignore": HONEST_USE,
    CART + "def f(c: list[Cart]): c[0].indexed()  # type: ignore": HONEST_USE,
    CART + "def f():\n    c = Cart()\n    c.assigned()  # type: ignore": BLOCKS,
    CART + "top = Cart()\ntop.at_the_top()  # type: ignore": BLOCKS,
    "class Own:\n    def f(self): self.on_self()  # type: ignore": BLOCKS,
    "from shop import cart\ncart.Cart.by_module()  # type: ignore": BLOCKS,
    CART + "def f(c: Cart | None): c.of_a_union()": HONEST_USE,
    "def f(o: object): o.anything()": HONEST_USE,
    "'a'.on_text()": BLOCKS,
    "b'a'.isdecimal()": BLOCKS,
    "from typing import Protocol\nclass P(Protocol):\n    def f(self): self.g1()": HONEST_USE,
    "class Meta(type): ...\nclass M(metaclass=Meta): ...\nM().g2()": HONEST_USE,
    "class Slots:\n    __slots__ = ['slot']\nclass Sub(Slots): ...\nSub().other_slot": BLOCKS,
    "class Pa: ...\nclass Ch(Pa):\n    def f(self): self.set_here = 1\nPa().set_here": HONEST_USE,
    "class Pb: ...\nclass Cb(Pb):\n    fields = ['named']\nPb().named": HONEST_USE,
    "class Lo:\n    def f(self): only_local = 'only_text'\nLo().only_local": BLOCKS,
    "class Ba: ...\nclass He(Ba): ...\nclass Si(Ba):\n    of_sibling = 1\nHe().of_sibling": BLOCKS,
    "import abc\nclass Ab(abc.ABC): ...\nAb().g3()": BLOCKS,
    "def deco(c: type[T]) -> type[T]: ...\nfrom typing import TypeVar\nT = TypeVar('T')\n"
    "@deco\nclass De:\n    def f(self): self.g4()": NOTE,
    "class Ro:\n    def f(self): self.g5()\nclass Ma(Ro, dict.fromkeys('a')): ...": NOTE,
    "from unittest import TestCase\nclass Ca(TestCase):\n    def f(self): self.g6()": BLOCKS,
    "from unittest import TestCase\nclass Sh:\n    def f(self): self.g7()\n"
    "class Us(Sh, TestCase): ...": NOTE,
    "try:\n    from django.db.models import Enum\nexcept ImportError: ...\n"
    "class Dj:\n    def f(self): self.g8()\nclass Dk(Dj, Enum): ...": NOTE,
    "class Big:\n    def f(self): self.g9()\n"
    + "".join(f"class Big{n}(Big): ...\n" for n in range(own._MAX_FAMILY)): NOTE,
    CLIENT_HEIR.format(1, "self.inherited()"): NOTE,
    CLIENT_HEIR.format(2, "self.uncalled"): HONEST_USE,
    CLIENT_HEIR.format(3, "self.area()"): HONEST_USE,
    CLIENT_HEIR.format(4, "self.excused()  # noqa"): HONEST_USE,
    CLIENT_HEIR.format(5, "self.maybe_there()"): HONEST_USE,
    "def put(o, k): setattr(o, k, 1)\nclass Pu:\n    def f(self): put(self, 'x')\n"
    "Pu().put_there": HONEST_USE,
    "class Fi: ...\ndef make() -> Fi: ...\nfi = make()\nvars(fi).update()\nfi.g10": HONEST_USE,
    "class Ar: ...\ndef f(a: Ar, k): setattr(a, k, 1)\nAr().g11": HONEST_USE,
    "class As: ...\na = As()\nvars(a).update()\nAs().g12": HONEST_USE,
    "class Ot: ...\nb = dict()\ndef f(a: int): vars(a).update(vars(b).update())\nOt().g13": BLOCKS,
    "class Co: ...\nsetattr(Co, 'constant', 1)\nmax(Co, Co, 1), print(Co)\nCo().g14": BLOCKS,
    "class Re: ...\ndef look(o): return vars(o)\nlook(Re)\nRe().g15": BLOCKS,
    "from single import lacking": BLOCKS,
    "from shop.unparsed import anything": HONEST_USE,
    SAME_NAME.format("client", "Client", 1, "Shape"): NOTE,
    SAME_NAME.format("typing", "List", 2, "Shape[int]"): NOTE,
    SAME_NAME.format("shop.cart", "Shape", 3, "Shape()"): NOTE,
    "class Fj: ...\ndef make() -> Fj: ...\nfi = make()\nfi.g16": BLOCKS,
    "def paint(o): return o\nclass Pt: ...\npaint(Pt)\nsetattr(Lo, 'a', 1)\nPt().g17": BLOCKS,
    # Keywords
    "class In:\n    def __init__(self, a): ...\n    def f(self, k1): ...\nIn(k1=1)": BLOCKS,
    "def twin(a): ...\ntwin(k2=1)\nclass Tw:\n    def twin(self, k2): ...": HONEST_USE,
    "def wide(a): ...\nwide(k3=1)\nclass Wi:\n    def wide(self, **k): ...": HONEST_USE,
    "def worn(a): ...\nworn(k4=1)\nclass Wo:\n    @print\n    def worn(self): ...": HONEST_USE,
    "def real(a): ...\nalias = real\nalias(k5=1)": HONEST_USE,
    CLIENT + "class Ke(Client):\n    def __init__(self): ...\nKe(k6=1)": HONEST_USE,
    "class Fa:\n    def __init__(self): ...\nclass Fb(Fa):\n    k7: int\nFa(k7=1)": HONEST_USE,
    "def open(a): ...\nopen(mode=1)": BLOCKS,
    "def patched(a): ...\npatched.k8 = 1\npatched(k8=1)": BLOCKS,
    CART + "def f(c: Cart): c.add(old_keyword=1)": HONEST_USE,
    CLIENT + "Client().get('u', k9=1)": BLOCKS,
    "sorted([], k10=1, **{})": BLOCKS,
    # What is installed
    "from json import vanished": NOTE,
    "import json\njson.old_habit()": NOTE,
    "import json\njson.vanished": NOTE,
    "import fresh\nfresh.in_a_later_version()": NOTE,
    "from fresh import Fresh\nFresh().in_a_later_version()": NOTE,
    "import fresh, client\nclient.not_in_any_version()": BLOCKS,
    CLIENT + "Client().an_attribute": NOTE,
    CLIENT + "class Ex(Client):\n    def extra(self): ...\nClient().extra()": HONEST_USE,
    CLIENT + "Client.extra": BLOCKS,
    "class Li(list):\n    def first(self): ...\n[1].first()": HONEST_USE,
    "{1}.first()": BLOCKS,
    "from legacy_dependency import Base\nclass Le(Base):\n    def poll(self): ...\n"
    + (CLIENT + "Client().poll()"): HONEST_USE,
    "class Li2(list):\n    def f(self): second = 1\n[1].second()": BLOCKS,
    "import json as j\nj = __import__('os')\nj.getcwd()": HONEST_USE,
    "import fresh\nfresh.Fresh().by_its_module()": NOTE,
    "import fresh\n" + CLIENT + "Client.of_another_package": BLOCKS,
    "import json as j\nj.rebound\nfrom os import path as j\nj.also_rebound": BLOCKS,
    # Modules
    "import stray": HONEST_USE,
    "import aliased": HONEST_USE,
    "import local_settings": HONEST_USE,
    "import absent_before.other": HONEST_USE,
    "import cloud.queue": BLOCKS,
    "# pip install some-extra\nimport extra": NOTE,
    "# scripts/plot.py\nimport plotter": NOTE,
    "# fabfile.py\nimport fabbish": NOTE,
    "from shop.never import thing": HONEST_USE,
    "from .nowhere import thing": HONEST_USE,
    "# shop/bare/b.py\nfrom .nowhere import thing": BLOCKS,
    "import shop.bare.absent": HONEST_USE,
    "import shop.magic.absent": HONEST_USE,
    "import shop.native, shop.native.inner, shop.assets, shop._compiled": HONEST_USE,
    "import shop.plainly_named": BLOCKS,
    "import shop._undeclared": BLOCKS,
    "from ......above import thing": HONEST_USE,
    # Guards
    "def f(t):\n    t.importorskip('optional.part')\n    import optional.part": HONEST_USE,
    "import os\ntry: pass\nexcept AttributeError: pass\nfinally: os.finally_": BLOCKS,
    "import os\ntry: os.expected\nexcept AttributeError: pass": HONEST_USE,
    "try: from ujsony import a\nexcept: pass": HONEST_USE,
    "try: from ujsonz import a\nexcept KeyError: pass": BLOCKS,
    "import os\ngetattr(os, 'asked', 0)\nos.asked": HONEST_USE,
    "try:\n    import tried\nexcept ImportError: ...\nimport tried.inner": HONEST_USE,
    "import os\nif os.is_windows_ok: pass": BLOCKS,
    "import os\ndef f(version): return version and os.after": HONEST_USE,
    "import os\ndef f(version): return os.before and version": BLOCKS,
    "import os\ndef f(t): t.assertRaises(KeyError, lambda: os.in_lambda)": HONEST_USE,
    "import os\ndef f(t): t.assertRaises(KeyError, os.not_in_lambda)": BLOCKS,
    "import os\ndef f(t):\n    @t.xfail\n    def g(): os.marked": HONEST_USE,
    "import os\ndef f(t):\n    @t.skipif(t.version)\n    def g(): os.skipped": HONEST_USE,
    "import os\ndef f(t):\n    if t.version: t.skip()\n    os.after_skip": HONEST_USE,
    "import os\ndef f(t):\n    if t.version: t.log()\n    os.after_log": BLOCKS,
    "import os\ndef f(t):\n    if t.empty: return\n    os.after_return": BLOCKS,
    "import os, sys\nassert sys.platform\nos.asserted": HONEST_USE,
}


def test_each_python_use_is_judged_by_what_speaks_for_it(shop):
    shop.commit(OLD | {"requirements-dev.txt": "# fresh\n"})
    named = {text: re.match(r"# (\S+\.py)\n", text) for text in JUDGED}
    paths = {at[1] if at else f"shop/m{n}.py": text for n, (text, at) in enumerate(named.items())}
    shop.write(paths | {"requirements-dev.txt": "fresh>=2\n"})
    drawn = {text: set() for text in JUDGED}
    for path, _, severity in found(check(shop)):
        drawn[paths[path]].add(severity)
    assert {text: it for text, it in drawn.items() if it != JUDGED[text]} == {}


def test_a_finding_quotes_its_line_and_says_what_is_missing(shop):
    shop.write({"new.py": "import json, os.pat\n\njson.dumpss({})\nopen('a', mod='r')"})
    result = check(shop)
    assert [(f.line, f.evidence, f.rule, f.message) for f in result.findings] == [
        (1, "import json, os.pat", "invented-import", "`os` has no module `pat`."),
        (3, "json.dumpss({})", "invented-member", "`json` has no `dumpss`. Did you mean `dumps`?"),
        (4, "open('a', mod='r')", "invented-keyword", result.findings[2].message),
    ]
    assert result.findings[2].message.startswith("`builtins.open` takes no `mod`.")
    assert result.checks[0].summary.startswith("3 uses") and not result.not_checked


def test_only_added_lines_are_blamed(shop):
    shop.commit({"shop/old.py": "import json\njson.parse('')\n"})
    shop.write({"shop/old.py": "import json\njson.parse('')\njson.loads('')\n"})
    result = check(shop)
    assert (found(result), result.checks[0].verdict) == (set(), "pass")


def test_a_use_that_an_edited_file_already_had_speaks_for_a_new_one(shop):
    start = "from shop.cart import Cart\ndef f(c: Cart, other):\n    other.used()  # mentioned\n"
    shop.commit({"a.py": start})
    shop.write({"a.py": start + "    c.used(), c.mentioned()\n"})
    assert found(check(shop)) == {("a.py", "mentioned", "blocking")}


def test_a_type_checker_that_runs_out_of_time_has_checked_nothing(shop, monkeypatch):
    monkeypatch.setattr(ty, "TIMEOUT", 0)
    shop.write({"a.py": "print(absent)"})
    result = check(shop)
    assert result.checks == () and "took over" in result.not_checked[0].why


def test_an_unknown_import_is_only_doubtful_beside_a_new_requirement(shop):
    shop.write({"requirements-dev.txt": "oddly-named\n", "shop/new.py": "import odd"})
    result = check(shop)
    assert found(result) == {("shop/new.py", "odd", "advisory")}
    assert result.checks[0].summary == "1 doubtful use"


def test_an_environment_without_the_projects_dependencies_judges_no_import(shop):
    shop.commit({"requirements.txt": "flask>=3\n"})
    shop.write({"shop/new.py": "import werkzeug"})
    result = check(shop)
    assert found(result) == set()
    assert "flask is not installed" in result.not_checked[0].why


def test_a_caller_left_behind_blocks(shop):
    callers = {
        "shop/a.py": "from shop.cart import Cart\ndef f(c: Cart): c.add(1)  # type: ignore",
        "shop/b.py": "from shop import cart\ndef f(): cart.total([], discount=1)",
        "shop/c.py": "from shop.lazy import made",
        "shop/d.py": "from shop import lazy",
        "shop/e.py": "import shared",
        "shop/f.py": "from shop.parts import Box\nBox(size=1)",
        "shop/g.py": "from shop.parts import LIMIT",
        "shop/h.py": "import shop.settings",
    }
    parts = "class Box:\n    def __init__(self, size): ...\nif Box:\n    LIMIT = 1\nprint(LIMIT)"
    unrelated = "import json\nfrom shop.cart import Cart\njson.add, Cart().old_slip"
    shop.commit(callers | {"shop/parts.py": parts, "shop/z.py": unrelated})
    shop.edit("shop/cart.py", "def add", "def put")
    shop.edit("shop/cart.py", "discount=0", "rebate=0")
    shop.write({"shop/parts.py": parts.replace("size", "").replace("LIMIT = 1", "pass")})
    shop.write({"shop/lazy.py": None, "tools/shared.py": None, "shop/settings.py": None})
    blamed = {(f.path, f.rule, str(f.verdict)) for f in check(shop).findings}
    assert blamed == {(path, "left-behind", "fail") for path in [*callers, "shop/parts.py"]}


def test_a_moved_file_answers_for_its_relative_imports_and_its_importers(shop):
    text = "from .cart import total\nimport json\njson.old_slip\n"
    shop.commit({"shop/a.py": text, "shop/b.py": "import shop.a", "shop/inner/__init__.py": ""})
    shop.write({"shop/a.py": None, "shop/inner/a.py": text})
    blamed = {("shop/inner/a.py", ".cart", "blocking"), ("shop/b.py", "shop.a", "blocking")}
    assert found(check(shop)) == blamed


def test_what_is_too_much_or_unreadable_is_named_as_not_checked(shop, monkeypatch):
    monkeypatch.setattr(python, "MAX_USES", 1)
    monkeypatch.setattr(model, "MAX_CALLERS", 1)
    user = "from shop.cart import Shape"
    bystanders = {"shop/c.py": "x.Shape", "shop/d.py": "cart = Shape", "tests/data/e.py": user}
    shop.commit({"shop/a.py": user, "shop/b.py": user, "new/pyproject.toml": 'python = "^3.99"'})
    shop.commit(
        bystanders | {"shop/broken.py": "Square = 1\n", "shop/f.py": "import Square, broken"}
    )
    shop.edit("shop/cart.py", "Shape", "Form")
    shop.write({"big.py": "#" * (2**20 + 1), "shop/broken.py": "nope\n1 +\n", "new/a.py": ""})
    assert {gap.what for gap in check(shop).not_checked} == {
        "APIs in big.py",
        "APIs in shop/broken.py",
        "Python APIs in new",
        "1 file that may use what the change removes",
        "1 unresolved Python name",
    }


def test_each_package_of_a_repository_imports_from_its_own_source(shop):
    inner = {"lib/pyproject.toml": "", "lib/src/tool/__init__.py": "", "lib/src/tool/json.py": ""}
    shop.commit(inner | {"templates/pyproject.toml": "", "templates/client.py": ""})
    shop.commit({"loose/inner/__init__.py": "", "loose/beside.py": ""})
    shop.write({"shop/a.py": "from tool import absent", "loose/inner/b.py": "from beside import c"})
    assert found(check(shop)) == {
        ("shop/a.py", "absent", "blocking"),
        ("loose/inner/b.py", "c", "blocking"),
    }
    shop.commit()
    shop.write({"lib/src/tool/a.py": "import json, client\njson.loads, client.connect"})
    assert found(check(shop)) == set()


def test_only_what_every_platform_needs_is_required(project):
    poetry = 'python = "^3.9"\nrich = "1"\nextra = { version = "1", optional = true }'
    manifest = f'[project]\ndependencies = ["a; os_name"]\n[tool.poetry.dependencies]\n{poetry}'
    commit = project.commit({"pyproject.toml": manifest, "requirements.txt": "-e .\nflask>=3"})
    tree = Tree.of(Repository.find(project.root), commit)
    assert declared.required(tree, "") == ["flask", "rich"]
    assert (declared.oldest_python(tree, ""), declared.oldest_python(tree, "b")) == ((3, 9), (3, 7))


@pytest.mark.parametrize(
    "path", ["a.go", "a_pb2.py", "{{x}}/a.py", "vendor/a.py", "fixtures/a.py", "tests/data/a.py"]
)
def test_data_and_other_peoples_code_are_no_program(path):
    assert model.is_program("src/a.py", (".py",)) and not model.is_program(path, (".py",))


def test_the_projects_code_is_never_imported(shop, tmp_path):
    shop.write({"shop/__init__.py": f"open({str(tmp_path / 'ran')!r}, 'w')\nimport shop.absent"})
    assert len(check(shop).findings) == 1
    assert not (tmp_path / "ran").exists()


def test_other_languages_cost_nothing(project):
    project.commit({"main.go": ""})
    project.write({"main.go": "package main"})
    assert check(project) == apis.Result()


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
    importers = {
        "src/a.ts": "import { a } from './gone';",
        "src/b.ts": "import * as b from './moved';",
    }
    unjudged = {"src/old.ts": "// @ts-nocheck\n", "src/fixtures/a.ts": importers["src/a.ts"]}
    app.commit(
        importers | unjudged | {"src/gone.ts": "export let a;", "src/moved.ts": "export {};"}
    )
    app.edit("src/cart.ts", "total", "sum")
    app.write({"src/gone.ts": None, "src/moved.ts": None, "src/there.ts": "export {};"})
    app.write({"src/old.ts": "// @ts-nocheck\nno();"})
    assert [
        (f.path, f.rule, f.verdict) for f in sorted(check(app).findings, key=lambda f: f.path)
    ] == [
        ("src/a.ts", "left-behind", "fail"),
        ("src/b.ts", "left-behind", "fail"),
        ("src/page.ts", "left-behind", "fail"),
    ]


def test_without_the_projects_compiler_or_its_config_typescript_is_not_checked(project):
    project.commit({"app/tsconfig.json": "{}"})
    project.write({"app/a.ts": "missing();", "app/b.ts": "", "c.ts": ""})
    result = check(project)
    assert (result.checks, result.findings) == ((), ())
    unbuilt, uncovered = result.not_checked
    assert (unbuilt.what, uncovered.what) == ("APIs in app/a.ts and 1 more", "APIs in c.ts")
    assert "not installed" in unbuilt.why and "tsconfig.json" in uncovered.why


@pytest.mark.parametrize("output", ["a.ts(1,1): error TS1005: ';' expected.", "Out of memory"])
def test_a_compiler_that_stops_early_has_checked_nothing(project, output):
    project.commit({"tsconfig.json": "{}", ".gitignore": "node_modules"})
    script = f'#!/bin/sh\ncase "$*" in *showConfig) echo {{}};; *) echo "{output}"; exit 1;; esac'
    project.write({"a.ts": "", "node_modules/.bin/tsc": script})
    (project.root / "node_modules/.bin/tsc").chmod(0o755)
    result = check(project)
    assert result.checks == () and output in result.not_checked[0].why
