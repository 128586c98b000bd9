"""Which changed lines ran: watched in every check, without changing what a test does."""

import json

import pytest

from support.shop import add_test
from support.tools import need

FEE = "export function fee(n) {\n  return 4;\n}\n"
NEW_FEE = "export function fee(n) {\n  if (n < 0) {\n    throw new Error();\n  }\n  return 4;\n}\n"
FEE_TEST = """import assert from "node:assert";
import { readFileSync } from "node:fs";
import { it } from "node:test";
import { fee } from "./fee.js";
it("charges", () => assert.equal(fee(1), 4));
it("is short", () => assert(readFileSync("fee.js").length < 99));
"""
SITE = """
    from flask import Flask

    app = Flask(__name__)


    @app.get("/")
    def home():
        return "Hello"


    @app.post("/pay")
    def pay():
        return "Paid"
"""


def lines_of(report):
    """Of each file: how many lines ran, and those that never did, or None if it is not known."""
    return {
        file["path"]: (file["ran"], None if file["not_measured"] else file["never_run"])
        for file in report["lines"]
    }


def test_a_pass_says_what_was_never_run(shop):
    guarded = "if not prices:\n        return 0\n    return max(prices)"
    shop.edit("cart.py", "return max(prices)", guarded)
    shop.write({"refunds.py": '"""Refunds."""\n\n\ndef refund(price):\n    return -price\n'})

    report = shop.check()

    assert report.verdict == "pass"
    assert lines_of(report) == {"cart.py": (1, [7]), "refunds.py": (0, [4, 5])}
    headline = shop.sayso("show").stdout.splitlines()[0]
    assert headline == "PASS  ran 1 of 4 changed lines; never run: refunds.py, cart.py:7"


def test_a_test_of_bytecode_passes_and_a_script_is_not_said_to_be_unrun(shop):
    shop.edit("cart.py", "max(prices)", "max(list(prices))")
    shop.write({"tool.py": "def main():\n    return 0\n\n\nraise SystemExit(main())\n"})
    add_test(shop, "def test_size():\n    n = len(largest.__code__.co_names)\n    assert n == 2\n")
    started = "subprocess.run([sys.executable, 'tool.py'], check=True)"
    add_test(shop, f"def test_tool():\n    import subprocess, sys\n    {started}\n")

    report = shop.check()

    assert (report.verdict, report.rules()) == ("pass", [])
    assert report.check("tests")["summary"] == "5 passed"
    assert lines_of(report) == {"cart.py": (1, []), "tool.py": (0, None)}


@pytest.mark.parametrize(
    ("script", "more", "expected"),
    [
        ("NODE_OPTIONS='--no-warnings' node --test", "", (1, [3])),
        ("node --test", 'it("shows", () => assert(fee.toString().length < 80));', (1, None)),
        ("node --test --experimental-test-coverage", "", (0, None)),
    ],
    ids=["own options", "a test of a function's text", "own coverage"],
)
def test_javascript_tests_pass_as_they_do_unwatched(project, script, more, expected):
    need("node")
    manifest = json.dumps({"type": "module", "scripts": {"test": script}})
    project.commit({"package.json": manifest, "fee.js": FEE, "fee.test.js": FEE_TEST + more})
    project.write({"fee.js": NEW_FEE})

    report = project.check("--intent", "refactor")

    assert (report.verdict, report.rules()) == ("pass", [])
    assert lines_of(report) == {"fee.js": expected}


def test_go_is_watched_through_an_overlay(project):
    need("go")
    source = "package fee\n\nfunc Fee(n int) int {\n\treturn 4\n}\n"
    test = 'package fee\n\nimport "testing"\n\nfunc TestFee(t *testing.T) { Fee(1) }\n'
    project.commit({"go.mod": "module fee\n\ngo 1.19\n", "fee.go": source, "fee_test.go": test})
    project.edit("fee.go", "\treturn 4", "\tif n < 0 {\n\t\treturn 0\n\t}\n\treturn 4")

    report = project.check("--intent", "refactor")

    assert (report.verdict, lines_of(report)) == ("pass", {"fee.go": (1, [5])})


def test_with_no_tests_only_what_the_running_program_ran_can_pass(project, has_sandbox):
    project.commit({"app.py": SITE, "requirements.txt": "flask\n"})
    project.edit("app.py", '"Hello"', '"Hello, " + "you"')
    report = project.check()
    assert (report.verdict, report["lines"][0]["by"]) == ("pass", ["route"])
    assert report.check("tests")["qualified"]

    project.edit("app.py", '"Paid"', '"Paid " + 1')
    report = project.check()
    assert (report.verdict, lines_of(report)) == ("unverified", {"app.py": (1, [13])})


def test_with_no_tests_a_change_that_was_only_built_says_so(project):
    project.commit({"sayso.toml": '[checks]\nbuild = "node --check fee.mjs"\n', "fee.mjs": FEE})
    project.write({"fee.mjs": NEW_FEE})

    report = project.check()

    assert (report.verdict, lines_of(report)) == ("unverified", {"fee.mjs": (0, [2, 3])})
    assert "builds" in report.check("tests")["summary"]
