"""Reviewers' tests, run in the real sandbox through the real runners."""

import venv

import pytest

from sayso import sandbox
from sayso.config.schema import Checks
from sayso.git import Repository, read_change
from sayso.panel.repro import flaw, is_own_failure, placed
from sayso.panel.sandboxed import Trials
from sayso.panel.trial import Shows
from sayso.report import Repro
from support.tools import need

needs_sandbox = pytest.mark.skipif(bool(sandbox.problem()), reason="there is no sandbox here")


def python(*body):
    return "import cart\n\n\ndef test_it():\n" + "".join(f"    {line}\n" for line in body)


def trials(project, **checks):
    return Trials(read_change(Repository.find(project.root)), Checks(**checks))


@pytest.mark.parametrize(
    "path",
    [
        *("../test_a.py", "/tmp/test_a.py", "a/../../test_a.py", "", "a\\test_a.py", "-x_test.py"),
        *("test_cart.py", "TEST_CART.py", "cart.py", "link/test_a.py", ".git/test_a.py"),
        *("conftest.py", "pytest.ini", "build.rs", "node_modules/a.test.js"),
    ],
)
def test_a_test_cannot_escape_overwrite_or_configure(path):
    assert placed(path, {"test_cart.py", "cart.py", "link"}) is None


@pytest.mark.parametrize(
    ("path", "content", "why"),
    [
        ("test_a.py", "def test_it(:", "not valid"),
        ("test_a.py", python("cart.total([])", "assert False"), "whatever"),
        ("test_a.py", python("cart.total([])", "assert 1 == 2"), "whatever"),
        ("test_a.py", python("cart.total([])", "raise ValueError"), "whatever"),
        ("test_a.py", python("total = 1", "assert total == 2"), "never uses"),
        ("test_a.py", python("try: cart.total(0)", "except TypeError: return", "assert 0"), ""),
        ("a.test.js", "require('./cart'); test('a', () => expect(true).toBe(false))", "whatever"),
        ("a.test.js", "const n = 1; test('a', () => expect(n).toBe(2))", "never uses"),
        ("a_test.go", 'func TestA(t *testing.T) { Total(); t.Fatal("x") }', "whatever"),
        ("a_test.go", 'func TestA(t *testing.T) { if Total() != 1 { t.Fatal("x") } }', ""),
    ],
)
def test_a_test_that_would_fail_anyway_proves_nothing(path, content, why):
    said = flaw(Repro(path, content), ["cart.py"], {"Total"})
    assert why in said and bool(said) == bool(why)


def test_a_name_that_the_project_lacks_is_not_the_tests_own_fault():
    error = "NameError: name 'coupon' is not defined"

    assert is_own_failure(error, python("cart.total([], coupon)"))
    assert not is_own_failure(error, python("cart.total([], coupon=5)"))


def test_only_a_file_that_the_sandbox_hides_is_not_the_projects_fault():
    error = "FileNotFoundError: [Errno 2] No such file or directory: '%s'"

    assert is_own_failure(error % "/home/me/.cache/data.csv", "")
    assert not is_own_failure(error % "/tmp/sayso-x1/scratch/tmp/build/index.html", "")


@needs_sandbox
@pytest.mark.parametrize(
    ("content", "shows"),
    [
        (python("cart.largest([])"), Shows.FAULT),
        ("import no_such_thing\n" + python("cart.largest([])"), Shows.NOTHING),
        (python("assert cart.smallest([1]) == 1"), Shows.NOTHING),
        (python("cart.largest([1])", "assert False"), Shows.NOTHING),
    ],
    ids=["raises in the project", "wrong import", "guessed name", "always fails"],
)
def test_only_a_failure_in_the_project_counts(shop, content, shows):
    shop.write({"a.py": ""})
    assert trials(shop).run(Repro("repro.py", content)).shows is shows


@needs_sandbox
def test_a_test_sees_no_secret_and_not_the_checkout(shop, monkeypatch):
    shop.write({".gitignore": ".env\n", ".env": "A=b\n"})
    monkeypatch.setenv("PLANTED", "value")
    content = python(
        "import os",
        "assert cart and 'PLANTED' not in os.environ and not os.path.exists('.env')",
        f"assert not os.path.exists({str(shop.root / 'cart.py')!r})",
    )

    assert trials(shop).run(Repro("test_repro.py", content)).shows is Shows.NO_FAULT


@needs_sandbox
@pytest.mark.parametrize("command", ["pytest tests", "python -m unittest discover -s tests"])
def test_a_test_runs_where_the_command_looks(project, command):
    case = "import unittest, cart\nclass T(unittest.TestCase):\n  def test_it(self):\n"
    project.commit({"cart.py": "N = 1\n", "tests/test_a.py": f"{case}    pass\n"})
    repro = Repro("test_repro.py", f"{case}    self.assertEqual(cart.N, 2)\n")

    trial = trials(project, test=command, env={"PYTHONPATH": "."}).run(repro)

    assert trial.shows is Shows.FAULT, trial


@needs_sandbox
def test_an_editable_install_is_found_though_the_checkout_is_hidden(project):
    project.commit({"src/cart.py": "N = 1\n", "test_a.py": "", ".gitignore": ".venv\n"})
    venv.create(project.root / ".venv", symlinks=True)
    (site,) = project.root.glob(".venv/lib/*/site-packages")
    (site / "cart.pth").write_text(f"{project.root / 'src'}\n")
    case = "import unittest, cart\nclass T(unittest.TestCase):\n  def test_it(self):\n"
    repro = Repro("test_repro.py", f"{case}    self.assertEqual(cart.N, 2)\n")

    trial = trials(project, test="python -m unittest").run(repro)

    assert trial.shows is Shows.FAULT, trial


@needs_sandbox
def test_a_javascript_test_runs_confined(project):
    need("node")
    manifest = '{"scripts": {"test": "node --test"}}'
    project.commit({"package.json": manifest, "cart.js": "exports.n = 1\n", "a.test.js": ""})
    content = (
        "require('node:test')('n', () => require('node:assert').equal(require('./cart').n, "
        f"require('node:fs').existsSync('{project.root}/cart.js') ? 1 : 2))\n"
    )

    trial = trials(project).run(Repro("repro.test.js", content))

    assert trial.shows is Shows.FAULT, trial


@needs_sandbox
def test_a_rust_test_runs_confined(project):
    need("cargo")
    manifest = '[package]\nname = "cart"\nedition = "2021"\n'
    project.commit({"Cargo.toml": manifest, "src/lib.rs": "pub fn total() -> i32 { 1 }\n"})
    project.write({"src/lib.rs": "pub fn total() -> i32 { 2 }\n"})
    repro = Repro("tests/repro.rs", "#[test]\nfn one() { assert_eq!(cart::total(), 1); }\n")

    trial = trials(project).run(repro)

    assert trial.shows is Shows.FAULT, trial
