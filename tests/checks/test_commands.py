"""`lint`, `build`, `smoke`, and the commands that serve a database."""

import os
import shutil
import socket
import tempfile

import pytest

from sayso.checks.places import new_faults
from sayso.git import Repository, read_change
from support.shop import add_test, fix_empty_carts
from support.tools import need


def configure(project, **checks):
    lines = [f"{name} = '''{command}'''" for name, command in checks.items()]
    project.commit({"sayso.toml": "\n".join(["[checks]", *lines, ""])})


def test_a_command_is_blamed_on_the_change_only_where_the_base_passes(shop):
    broken = "! grep -n default cart.py"
    configure(shop, lint="echo old trouble; false", build="true", smoke=broken)
    fix_empty_carts(shop)
    report = shop.check()
    verdicts = [report.check(name)["verdict"] for name in ("tests", "lint", "build", "smoke")]
    assert verdicts == ["pass", "pass", "pass", "fail"]
    assert "default=0" in report.finding("smoke-broke")["evidence"]
    assert report.finding("already-failing")["source"] == "lint"


def test_commands_that_pass_on_a_clean_second_run_are_flaky(shop, tmp_path):
    def once(name):
        return f"test -e {tmp_path}/{name} || ! touch {tmp_path}/{name}"

    # The linter's fault lasts only until it has rewritten the file, so it is no flake.
    fixes = "! grep default cart.py || ! echo > cart.py"
    configure(shop, test=once("test"), smoke=once("smoke"), lint=fixes)
    shop.edit("cart.py", "max(prices)", "max(prices, default=0)")
    report = shop.check("--intent", "refactor")
    verdicts = [report.check(name)["verdict"] for name in ("tests", "smoke", "lint")]
    assert (verdicts, report.rules()) == (
        ["pass", "pass", "fail"],
        ["flaky", "flaky", "lint-broke"],
    )
    assert report.check("tests")["summary"].startswith("the command passes")


def test_a_command_that_the_machine_stops_on_both_sides_is_unverified(shop):
    quotes = "echo 'cart.py:1:1: F821 Undefined name ECONNREFUSED'; false"
    configure(shop, test="true", smoke="sh -c no-such-browser || exit 1", lint=quotes)
    shop.edit("cart.py", "max(prices)", "max(prices, default=0)")
    report = shop.check("--intent", "refactor")
    assert [report.check(name)["verdict"] for name in ("smoke", "lint")] == ["unverified", "pass"]
    assert "not installed (no-such-browser)" in report.check("smoke")["summary"]


def test_each_tree_is_built_before_its_tests(project):
    test = "import built\ndef test_value():\n    assert built.VALUE == 1\n"
    project.write({"value.in": "VALUE = 1\n", "test_value.py": test, ".gitignore": "built.py\n"})
    configure(project, build="cp value.in built.py")
    project.write({"built.py": "VALUE = 1\n", "value.in": "VALUE = 22\n"})
    assert project.check().rules("blocking") == ["regression"]


@pytest.fixture
def postgres():
    """Commands that start and stop a real server, which refuses to run as root."""
    for program in ("initdb", "pg_ctl", "psql"):
        need(program)
    folder = tempfile.mkdtemp()
    os.chmod(folder, 0o777)
    with socket.socket() as free:
        free.bind(("127.0.0.1", 0))
        port = free.getsockname()[1]
    run = "cd / && " + ("setpriv --reuid=nobody --clear-groups --regid=65534 " * (os.getuid() == 0))
    assert os.system(f"{run}initdb -N -A trust -U shop {folder}/db >/dev/null") == 0
    options = f"-p {port} -k {folder} -h 127.0.0.1 -F"
    yield {
        "setup": f'{run}pg_ctl -w -D {folder}/db -l {folder}/log -o "{options}" start',
        "teardown": f"{run}pg_ctl -w -D {folder}/db -m immediate stop",
        "env.DATABASE": f"postgresql://shop@127.0.0.1:{port}/postgres",
    }
    shutil.rmtree(folder)


ASKS_THE_DATABASE = """def test_empty_in_sql():
    import os, subprocess
    query = ["psql", os.environ["DATABASE"], "-Atc", "select 0"]
    answer = subprocess.run(query, capture_output=True, text=True)
    assert answer.returncode == 0, answer.stderr
    assert largest([]) == int(answer.stdout)
"""


@pytest.mark.parametrize(("state", "verdict"), [("up", "pass"), ("down", "unverified")])
def test_a_suite_that_needs_postgresql(shop, postgres, state, verdict):
    configure(shop, **(postgres if state == "up" else {"env.DATABASE": postgres["env.DATABASE"]}))
    shop.edit("cart.py", "max(prices)", "max(prices, default=0)")
    add_test(shop, ASKS_THE_DATABASE)
    assert shop.check("--intent", "fix").verdict == verdict
    assert os.system(f"psql {postgres['env.DATABASE']} -c '' 2>/dev/null") != 0


def test_a_setup_that_fails_on_both_sides_is_unverified(shop):
    configure(shop, setup="echo no docker here; false")
    fix_empty_carts(shop)
    report = shop.check()
    assert report.verdict == "unverified" and "no docker" in report.check("setup")["summary"]


def test_a_command_that_was_red_and_now_fails_in_changed_code_goes_to_a_person(shop):
    smoke = 'python -c "import cart; cart.largest([1]); assert 0"'
    configure(shop, test="true", smoke=smoke, build="echo cart.py:1: error: old; false")
    shop.edit("cart.py", "max(prices)", "prices.max")
    report = shop.check("--intent", "refactor")
    assert [report.check(name)["verdict"] for name in ("smoke", "build")] == ["needs-human", "pass"]


TRACE = 'File "/tmp/a/run.py", line {}, in <module>\nAssertionError'.format


@pytest.mark.parametrize(
    ("before", "after", "faults"),
    [
        ("not ok 2 - bye", "not ok 1 - hi\nnot ok 3 - bye", {"hi"}),
        ("FAIL: bye (0.1 s)\nFAIL: hi", "FAIL: bye (0.2 s)", set()),
        ("FAILED /tmp/a/bye: got x", "FAILED /tmp/b/bye: got y", set()),
        ("lib.ts(1,1): error TS1", "lib.ts(2,1): error TS1", set()),
        ("lib.ts(1,1): error TS1", "lib.ts(1,1): error TS2\nlib.ts(2,1): error TS1", {"lib.ts:1"}),
        ("no", "lib.ts:1: DeprecationWarning: old\nno", set()),
        (TRACE(2), TRACE(1), {"run.py:1"}),
        (TRACE(1), TRACE(2), set()),
    ],
    ids=["a test", "fewer", "other text", "moved", "a place", "a warning", "sooner", "further"],
)
def test_what_is_new_in_a_command_that_fails_on_both_sides(project, before, after, faults):
    project.commit({"lib.ts": "old\n", "run.py": "assert a\nassert b\n"})
    project.write({"lib.ts": "new\nold\n"})
    change = read_change(Repository.find(project.root))
    assert new_faults(before, [after], change, {"lib.ts"}) == faults
