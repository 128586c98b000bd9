"""The command's manners: its output, its exit codes and its record."""

import contextlib
import json
import os
import pty
import subprocess

import pytest

from sayso.checks import run
from sayso.cli.dispatch import dispatch
from support.project import SAYSO
from support.shop import add_test, break_coupons, fix_empty_carts


def test_text_json_exit_code_and_record_agree(shop):
    break_coupons(shop)
    ran, report = shop.sayso("check"), shop.check()
    assert (ran.code, ran.stderr) == (1, "")
    assert ran.stdout.startswith("FAIL  ran 1 of 1 changed line\n      HEAD…working tree, 1 file\n")
    assert f"sayso show {report['id']}" in ran.stdout
    assert shop.sayso("show", report["id"][:4], "--json").json == {**report, "reused": False}
    assert "was it broken already?" in shop.sayso("show").stdout
    assert "1 failed, 2 passed" in shop.sayso("show", "--output").stdout
    assert [row["id"] for row in shop.sayso("log", "--json").json] == [report["id"]]
    assert "1 of 3 broke" in shop.sayso("log").stdout


@pytest.mark.parametrize(
    "arguments",
    [("check", "--intent", "mend"), ("check", "--config", "absent.toml"), ("show", "ffff")],
)
def test_wrong_usage_is_one_json_document_too(shop, arguments):
    ran = shop.sayso(*arguments, "--json")
    assert ran.code == 2 and arguments[-1] in ran.json["error"]


def test_a_crash_is_unverified_and_loses_no_other_finding(shop, monkeypatch, capsys):
    crashing = run.Check("crashing", lambda context: 1 / 0, run.Phase.BESIDE)
    monkeypatch.setattr(run, "CHECKS", (*run.CHECKS, crashing))
    monkeypatch.setattr("signal.signal", lambda *_: None)
    monkeypatch.chdir(shop.root)
    shop.write({"README.md": "Shop\n"})
    assert dispatch(["check", "--json"]) == 3
    checks = {check["name"]: check for check in json.loads(capsys.readouterr().out)["checks"]}
    assert "ZeroDivisionError" in checks["sayso"]["summary"] and "secrets" in checks


def test_a_result_is_reused_until_something_it_depends_on_changes(shop):
    shop.commit({".gitignore": "local.cfg\n", "sayso.toml": '[checks]\ntest = "true"\n'})
    fix_empty_carts(shop)
    assert [shop.check()["reused"] for _ in range(2)] == [False, True]
    assert not shop.check("--fresh")["reused"]
    assert not shop.check("--intent", "refactor")["reused"]
    assert not shop.check(env={"DATABASE": "elsewhere"})["reused"]
    shop.write({"local.cfg": "debug\n"})
    assert not shop.check()["reused"]


def test_unverified_is_never_reused(project):
    project.write({"main.py": "print(1)\n"})
    assert [(r.verdict, r["reused"]) for r in (project.check(), project.check())] == [
        ("unverified", False)
    ] * 2


def test_a_tests_output_stays_text_on_a_terminal_that_shows_progress(shop):
    add_test(shop, "def test_loud():\n    raise ValueError('\\x1b]0;title\\x07 [bold]loud')\n")
    reader, terminal = pty.openpty()
    env = {**os.environ, "TERM": "xterm", "COLUMNS": "100"}
    child = subprocess.Popen(
        [*SAYSO, "check"], cwd=shop.root, env=env, stdout=terminal, stderr=terminal
    )
    os.close(terminal)
    shown = b""
    with contextlib.suppress(OSError):
        while chunk := os.read(reader, 4096):
            shown += chunk
    assert child.wait() == 1
    assert b"tests: new code" in shown and b"[bold]loud" in shown and b"\x1b]0;" not in shown


def test_the_demo_catches_the_hidden_fault(project):
    ran = project.sayso("demo", cwd="..")
    assert ran.code == 0
    assert (
        ran.stdout.index("OK (skipped=1)") < ran.stdout.index("FAIL") < ran.stdout.index("80 != 81")
    )
