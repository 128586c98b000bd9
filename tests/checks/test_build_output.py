"""Tests that load ignored build output, which was built from other source."""

import json
import os
import subprocess
import sys
import venv

import pytest

from sayso import sandbox
from sayso.checks.outputs import Sources
from sayso.runners.recipes import recipes
from support import jobs
from support.tools import missing, need

GREETER = "console.log(`Hello, ${process.argv[2]}`);\n"
COPY = "mkdir -p dist && cp src/cli.js dist/cli.js"


def greeter(project, program='"dist/cli.js"', **scripts):
    """A built command-line program, with a test that starts it."""
    need("node")
    project.commit(
        {
            ".gitignore": "dist\n",
            "package.json": json.dumps({"scripts": {"test": "node --test", **scripts}}),
            "src/cli.js": GREETER,
            "cli.test.js": f"""
                const {{ execFileSync }} = require("node:child_process");
                require("node:test")("greets", () => {{
                  const said = execFileSync("node", [{program}, "Mina"], {{ stdio: "pipe" }});
                  require("node:assert").match(String(said), /^Hello, Mina/);
                }});
                require("node:test")("adds", () => require("node:assert").equal(1 + 1, 2));
            """,
        }
    )
    build(project)


def build(project):
    subprocess.run(COPY, shell=True, cwd=project.root, check=True)
    os.utime(project.root / "dist/cli.js")


@pytest.fixture
def sandboxed():
    if why := sandbox.problem():
        missing(why)


@pytest.mark.parametrize(
    ("program", "rebuilt"), [('"dist/cli.js"', False), ('"di" + "st/cli.js"', True)]
)
def test_each_side_is_built_from_its_own_source(project, sandboxed, tmp_path, program, rebuilt):
    greeter(project, program, build=f"{COPY}; touch {tmp_path}/outside || true")
    project.edit("src/cli.js", "argv[2]", "argv[3]")
    if rebuilt:
        build(project)
    before = (project.root / "dist/cli.js").read_text()
    assert project.check().finding("regression")["subject"] == "cli.test.js > greets"
    assert (project.root / "dist/cli.js").read_text() == before
    assert not (tmp_path / "outside").exists()


def test_output_that_nothing_rebuilds_is_unverified_until_the_user_does(project):
    greeter(project)
    project.edit("src/cli.js", "}`", "}!`")
    report = project.check()
    assert (report.verdict, report.rules("blocking")) == ("unverified", [])
    assert "dist/cli.js" in report.check("tests")["summary"]
    build(project)
    assert project.check().verdict == "pass"


def test_the_base_is_not_tested_with_the_output_of_the_head(project):
    greeter(project)
    project.edit("src/cli.js", "argv[2]", "argv[3]")
    build(project)
    assert project.check().verdict == "unverified"


def test_output_that_no_test_needs_is_not_built(project):
    greeter(project, '"src/cli.js"', build="false")
    project.edit("cli.test.js", '("adds"', '.skip("adds"')
    project.commit()
    project.edit("src/cli.js", "}`", "}!`")
    assert project.check().verdict == "pass"


def test_the_smoke_command_starts_a_fresh_build(project, sandboxed):
    project.write({"sayso.toml": '[checks]\ntest = "true"\nsmoke = "node dist/cli.js"\n'})
    greeter(project, build=COPY)
    project.edit("src/cli.js", "console", "konsole")
    assert project.check().rules("blocking") == ["smoke-broke"]


def test_a_program_that_make_builds(project, sandboxed):
    need("cc")
    project.commit(
        {
            ".gitignore": "answer\n",
            "Makefile": b"answer: main.c\n\tcc -o answer main.c\ntest:\n\t./answer\n",
            "main.c": "int main(void) { return 0; }\n",
        }
    )
    subprocess.run([need("make")], cwd=project.root, check=True)
    project.edit("main.c", "0", "1")
    assert project.check().rules("blocking") == ["regression"]


def test_a_compiled_extension_is_built_for_each_side(project, sandboxed):
    need("cc")
    source = """
        #include <Python.h>
        static struct PyModuleDef module = {PyModuleDef_HEAD_INIT, "rates", "", -1};
        PyMODINIT_FUNC PyInit_rates(void) {
            PyObject *made = PyModule_Create(&module);
            PyModule_AddIntConstant(made, "TAX", 7);
            return made;
        }
    """
    project.commit(
        {
            ".gitignore": "*.so\nbuild\n",
            "setup.py": """
                from setuptools import Extension, setup
                setup(name="rates", py_modules=[], ext_modules=[Extension("rates", ["rates.c"])])
            """,
            "rates.c": source,
            "test_rates.py": """
                def test_tax():
                    try:
                        from rates import TAX
                    except ImportError:
                        TAX = 7
                    assert TAX == 7
            """,
        }
    )
    command = [sys.executable, "setup.py", "-q", "build_ext", "--inplace"]
    subprocess.run(command, cwd=project.root, check=True)
    project.edit("rates.c", "7", "8")
    assert project.check().rules("blocking") == ["regression"]


ELF, GO = b"\x7fELF", b"\x7fELF\n Go buildinf: mod\t%s\t"


@pytest.mark.parametrize(
    ("changed", "ignored", "content", "is_output"),
    [
        ("src/cli.ts", "dist/index.js", b"", True),
        ("src/cli.ts", "src/cli.js", b"", True),
        ("src/mail.html", "dist/mail.html", b"", True),
        ("src/cli.ts", "bin/greet", b"#!/usr/bin/env node\n", True),
        ("api/shop.proto", "app/shop_pb2.py", b"", True),
        ("locale/de.po", "locale/de.mo", b"", True),
        ("openapi.yaml", "app/client.py", b"# Generated from openapi.yaml.\n", True),
        ("src/lib.rs", "shop/_native.abi3.so", b"", True),
        ("shop/cart.py", "build/lib/shop/cart.py", b"", True),
        ("src/app.ts", "static/js/app.bundle.js", b"", True),
        ("main.c", "answer", ELF, True),
        ("main.go", "bin/shop", GO % b"example.com/shop", True),
        ("shop/cart.py", "dist/shop.pyz", b"", True),
        ("src/Main.java", "out/shop.jar", b"", True),
        ("main.go", "bin/etcd", GO % b"go.etcd.io/etcd", False),
        ("shop/cart.py", "shop/local_settings.py", b"", False),
        ("shop/cart.py", "shop/_version.py", b"# generated by setuptools_scm\n", False),
        ("shop/cart.py", "static/dist/cart.js", b"", False),
        ("shop/cart.py", "cart.db", b"", False),
        ("src/config.js", "config.local.js", b"", False),
        ("src/app.js", "vendor/lib/jquery.js", b"", False),
        ("src/app.ts", "src/generated/prisma/index.js", b"", False),
        ("src/app.ts", "src/lib/paraglide/runtime.js", b"", False),
        ("shop/cart.py", "lib/client.py", b"", False),
        ("src/app.ts", "tools/dist/index.js", b"", False),
        ("config.yaml", "config.py", b"", False),
    ],
)
def test_what_is_built_from_a_changed_file(project, changed, ignored, content, is_output):
    project.commit(
        {"go.mod": "module example.com/shop\n", "src/lib/a.ts": "", "tools/package.json": "{}"}
    )
    sources = Sources([changed], [], jobs.head_tree(project))
    assert bool(sources.of(ignored, lambda path, size: content)) == is_output


def test_the_nearest_build_comes_first(project):
    scripts = {"scripts": {"build": "vite build", "deploy": "./deploy"}}
    project.commit({"web/package.json": json.dumps(scripts), "Makefile": "install:\nbuild:\n"})
    found = recipes(["static/dist/app.js"], ["web/src/app.ts"], jobs.head_tree(project))
    assert [(r.folder, r.command) for r in found] == [("web", "npm run build"), ("", "make build")]


def test_a_generated_module_that_an_installed_wheel_lends(project):
    project.commit(
        {
            ".gitignore": ".venv\n",
            "pyproject.toml": '[project]\nname = "shop"\n',
            "order.proto": "message Order { int32 id = 1; }\n",
            "shop/__init__.py": "",
            "test_shop.py": """
                import unittest
                class Orders(unittest.TestCase):
                    def test_id(self):
                        from shop.order_pb2 import FIELDS
                        self.assertEqual(FIELDS, ["id"])
            """,
        }
    )
    venv.create(project.root / ".venv", symlinks=True)
    (site,) = (p.relative_to(project.root) for p in project.root.glob(".venv/lib/*/site-packages"))
    project.write(
        {
            f"{site}/shop-1.dist-info/RECORD": "shop/__init__.py,,\nshop/order_pb2.py,,\n",
            f"{site}/shop/__init__.py": "",
            f"{site}/shop/order_pb2.py": 'FIELDS = ["id"]\n',
        }
    )
    os.utime(project.root / site / "shop/order_pb2.py", (10**9, 10**9))
    project.edit("order.proto", "id", "number")
    report = project.check()
    assert report.verdict == "unverified" and "order_pb2.py" in report.check("tests")["summary"]
