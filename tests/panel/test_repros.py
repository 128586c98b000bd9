"""Reviewers' tests, run in the real sandbox through the real runners."""

import os
import sys
import venv

import pytest

from sayso import sandbox
from sayso.config.schema import ChecksConfig
from sayso.git import Repository, read_change
from sayso.mask import MARKER
from sayso.panel.repro import flaw, limit_met, placed
from sayso.panel.repro_result import ReproStatus
from sayso.panel.sandbox_inputs import harmless, is_shown
from sayso.panel.sandboxed import ReproRunner
from sayso.report import Repro
from sayso.runners.failures import lacked_names
from support.tools import missing, need

needs_sandbox = pytest.mark.usefixtures("has_sandbox")


def python(*body):
    return "import cart\n\n\ndef test_it():\n" + "".join(f"    {line}\n" for line in body)


def runner(project, **checks):
    return ReproRunner(read_change(Repository.find(project.root)), ChecksConfig(**checks))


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
    reason = flaw(Repro(path, content), ["cart.py"], {"Total"})
    assert why in reason and bool(reason) == bool(why)


def test_a_name_that_the_project_lacks_is_not_the_tests_own_fault():
    error = "NameError: name 'coupon' is not defined"

    assert lacked_names(error, python("cart.total([], coupon)"))
    assert not lacked_names(error, python("cart.total([], coupon=5)"))


NO_FILE = "FileNotFoundError: [Errno 2] No such file or directory: "


@pytest.mark.parametrize(
    ("message", "is_limit"),
    [
        (f"{NO_FILE}'/home/me/.cache/data.csv'", True),
        (f"{NO_FILE}'/tmp/sayso-x1/tree/shop/data/prices.csv'", True),
        (f"{NO_FILE}'data'", True),
        ("Error: ENOENT: no such file or directory, open '/home/me/.shoprc'", True),
        ("ModuleNotFoundError: No module named 'shop.local_settings'", True),
        ("Error: Cannot find module '../local_settings'", True),
        ("RuntimeError: Create secrets.yaml first.", True),
        ("OSError: Network is unreachable", True),
        ("SystemError: uv_interface_addresses returned Unknown system error 1", True),
        ("PermissionError: [Errno 1] Operation not permitted", True),
        ("PermissionError: [Errno 13] Permission denied: '/tmp/out'", True),
        ("socket.gaierror: [Errno 8] nodename nor servname provided, or not known", True),
        ("Error: listen EPERM: operation not permitted 0.0.0.0", True),
        ("dial tcp 127.0.0.1:5432: connect: connection refused", True),
        (f"{NO_FILE}'/tmp/sayso-x1/scratch/tmp/data'", False),
        (f"{NO_FILE}'templates/index.html'", False),
        (f"{NO_FILE}'exports/prices.csv'", False),
        ("KeyError: 'ORDER_ID'", False),
        ("PermissionDenied: Only staff may refund.", False),
        ("assert 'Saved' in page\n where page = 'Connection refused'", False),
    ],
)
def test_what_the_sandbox_refuses_or_hides_is_not_the_projects_fault(message, is_limit):
    hidden = ["data/prices.csv", "shop/local_settings.py", "secrets.yaml"]

    assert bool(limit_met(message, hidden)) == is_limit


def test_of_the_ignored_files_a_test_gets_generated_code_alone(shop, tmp_path):
    shown = ["shop/_version.py", "shop/fast.abi3.so", "dist/config.js", "dist/app.css"]
    shown += ["shop.egg-info/PKG-INFO", "gen/order_pb2.py"]
    hidden = ["secrets.yaml", "config/master.key", "service-account.json", "db.sqlite3", "token"]
    hidden += ["shop/local_settings.py", "dump.sql", "dist/.env", "customers.html", "run.sh"]
    files = dict.fromkeys(shown + hidden, "N = 1")
    files["mine.py"] = files["dist/env.js"] = 'DB_PASSWORD = "Tr0ub4dor&3x"'

    head = runner(shop).change.head

    def shows(path):
        (tmp_path / "file").write_text(files[path])
        return is_shown(path, tmp_path / "file", head)

    assert list(filter(shows, files)) == shown


def test_a_second_run_gets_plain_settings_and_no_secret():
    secret = {"DB_PASS": "hunter2", "SHOP_PIN": "1234", "DATABASE_URL": "pg://me:pw@db/shop"}

    assert {harmless(name, value) for name, value in secret.items()} == {"withheld"}
    assert harmless("SHOP_REGION", "eu") == "eu"


@needs_sandbox
@pytest.mark.parametrize(
    ("code", "status"),
    [
        ("def vat(): return RATES[os.environ['SHOP_REGION']]", ReproStatus.NOT_RUN),
        ("def vat(): return RATES[os.getenv('SHOP_COUNTRY', 'us')]", ReproStatus.NOT_RUN),
        ("KEY = os.environ['SHOP_KEY']\ndef vat(): return 20", ReproStatus.NOT_RUN),
        ("def vat(): return int(open('rate.txt').read())", ReproStatus.NOT_RUN),
        ("def vat(): return RATES[os.getenv('SHOP_REGION', 'us')] + 1", ReproStatus.FAULT),
    ],
    ids=["exported", "in .env, with a default", "read on import", "ignored file", "wrong anyway"],
)
def test_a_failure_for_a_setting_that_the_sandbox_lacks_is_no_proof(
    shop, monkeypatch, code, status
):
    monkeypatch.setenv("SHOP_REGION", "eu")
    monkeypatch.setenv("SHOP_KEY", "private")
    shop.write(
        {".gitignore": ".env\nrate.txt\n", ".env": "SHOP_COUNTRY='eu'\r\n", "rate.txt": "20"}
    )
    shop.write({"cart.py": f"import os\nRATES = dict(eu=20, us=0)\n{code}\n"})

    result = runner(shop).run(Repro("test_repro.py", python("assert cart.vat() == 20")))

    assert result.status is status, result
    assert ("sandbox" in result.detail) == (status is ReproStatus.NOT_RUN)


@needs_sandbox
@pytest.mark.parametrize(
    ("content", "status"),
    [
        (python("cart.largest([])"), ReproStatus.FAULT),
        ("import no_such_thing\n" + python("cart.largest([])"), ReproStatus.NOTHING),
        (python("assert cart.smallest([1]) == 1"), ReproStatus.NOTHING),
        (python("cart.largest([1])", "assert False"), ReproStatus.NOTHING),
    ],
    ids=["raises in the project", "wrong import", "guessed name", "always fails"],
)
def test_only_a_failure_in_the_project_counts(shop, content, status):
    shop.write({"a.py": ""})
    assert runner(shop).run(Repro("repro.py", content)).status is status


@needs_sandbox
@pytest.mark.parametrize("backend", sandbox.BACKENDS.get(sys.platform, ()), ids=lambda b: b.name)
def test_a_test_sees_no_secret_and_not_the_checkout(shop, monkeypatch, backend):
    if why := sandbox.fault(backend):
        missing(why)
    monkeypatch.setattr(sandbox, "_choose", lambda: (backend, ""))
    ignored = {".env": "A=b\n", "secrets.yaml": "a: b\n", "_version.py": "N = 1\n"}
    shop.write({".gitignore": "\n".join(ignored), **ignored})
    monkeypatch.setenv("PLANTED", "value")
    content = python(
        "import os, pytest, _version",
        "assert cart and 'PLANTED' not in os.environ",
        # Backwards, since a path into the checkout that is written out moves to the snapshot.
        f"for path in ('.env', 'secrets.yaml', {str(shop.root / 'cart.py')[::-1]!r}[::-1]):",
        "    with pytest.raises(OSError): open(path)",
    )

    assert runner(shop).run(Repro("test_repro.py", content)).status is ReproStatus.NO_FAULT


@needs_sandbox
@pytest.mark.parametrize("command", ["pytest tests", "python -m unittest discover -s tests"])
def test_a_test_runs_where_the_command_looks(project, command):
    case = "import unittest, cart\nclass T(unittest.TestCase):\n  def test_it(self):\n"
    project.commit({"cart.py": "N = 1\n", "tests/test_a.py": f"{case}    pass\n"})
    repro = Repro("test_repro.py", f"{case}    self.assertEqual(cart.N, 2)\n")

    result = runner(project, test=command, env={"PYTHONPATH": "."}).run(repro)

    assert result.status is ReproStatus.FAULT, result


@needs_sandbox
def test_an_editable_install_is_found_though_the_checkout_is_hidden(project):
    project.commit({"src/cart.py": "N = 1\n", "test_a.py": "", ".gitignore": ".venv\n"})
    venv.create(project.root / ".venv", symlinks=True)
    (site,) = project.root.glob(".venv/lib/*/site-packages")
    (site / "cart.pth").write_text(f"{project.root / 'src'}\n")
    case = "import unittest, cart\nclass T(unittest.TestCase):\n  def test_it(self):\n"
    repro = Repro("test_repro.py", f"{case}    self.assertEqual(cart.N, 2)\n")

    result = runner(project, test="python -m unittest").run(repro)

    assert result.status is ReproStatus.FAULT, result


@needs_sandbox
def test_a_javascript_test_runs_confined(project):
    need("node")
    manifest = '{"scripts": {"test": "node --test"}}'
    project.commit({"package.json": manifest, "cart.js": "exports.n = 1\n", "a.test.js": ""})
    original = f"{list(project.root.parts)}.join('/') + '/cart.js'"  # built, so it does not move
    content = (
        f"let n = 2; try {{ n = require({original}).n }} catch {{}}\n"
        "require('node:test')('n', () => require('node:assert').equal(require('./cart').n, n))\n"
    )

    result = runner(project).run(Repro("repro.test.js", content))

    assert result.status is ReproStatus.FAULT, result


@needs_sandbox
@pytest.mark.parametrize("loads", ["require('./dist/cart.js').n", "run('node dist/cart.js')"])
def test_build_output_counts_only_once_it_is_built_from_the_change(project, loads):
    need("node")
    files = {"package.json": '{"scripts": {"test": "node --test"}}', ".gitignore": "dist\n"}
    project.commit({**files, "src/cart.js": "", "a.test.js": ""})
    project.write({"dist/cart.js": "console.log(exports.n = 1)"})
    os.utime(project.root / "dist/cart.js", (1e9, 1e9))
    project.write({"src/cart.js": "console.log(exports.n = 2)"})
    repro = Repro(
        "repro.test.js",
        "const run = (c) => +require('node:child_process').spawnSync(c, {shell: true}).stdout\n"
        f"require('node:test')('n', () => require('node:assert').equal({loads}, 2))\n",
    )

    stale = runner(project).run(repro)
    project.write({"dist/cart.js": "console.log(exports.n = 2)"})

    assert (stale.status, "dist/cart.js" in stale.detail) == (ReproStatus.NOT_RUN, True), stale
    assert runner(project).run(repro).status is ReproStatus.NO_FAULT


@needs_sandbox
def test_a_rust_test_runs_confined(project):
    need("cargo")
    manifest = '[package]\nname = "cart"\nedition = "2021"\n'
    project.commit({"Cargo.toml": manifest, "src/lib.rs": "pub fn total() -> i32 { 1 }\n"})
    project.write({"src/lib.rs": "pub fn total() -> i32 { 2 }\n"})
    repro = Repro("tests/repro.rs", "#[test]\nfn one() { assert_eq!(cart::total(), 1); }\n")

    result = runner(project).run(repro)

    assert result.status is ReproStatus.FAULT, result


@needs_sandbox
def test_a_failure_does_not_show_a_password_that_the_project_commits(shop):
    passwords = ["-".join([word, "2031"]) for word in ("Winter", "Harbor")]
    shop.commit(
        {
            "login.py": f'DB_PASSWORD = "{passwords[0]}"\n',
            ".netrc": f"machine a login b password {passwords[1]}\n",
        }
    )
    shop.write({"new.py": "N = 1\n"})
    body = ("import login", "assert not cart, login.DB_PASSWORD + ' ' + open('.netrc').read()")

    result = runner(shop).run(Repro("test_login.py", python(*body)))

    assert result.status is ReproStatus.FAULT
    assert f"AssertionError: {MARKER} " in result.detail
    assert [password for password in passwords if password in result.detail] == []
