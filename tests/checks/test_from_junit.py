"""`--junit`: other jobs' reports stand for the run on the head."""

import json
import subprocess

import pytest

from support.shop import break_coupons, fix_empty_carts
from support.tools import NODE_MODULES, need


def shards(project, folder):
    for number, chosen in enumerate(["coupon", "not coupon"]):
        report = f"--junitxml={folder}/shard-{number}.xml"
        command = ["pytest", "-p", "no:cacheprovider", "-k", chosen, report]
        subprocess.run(command, cwd=project.root, capture_output=True, check=False)
    return sorted(folder.glob("*.xml"))


def test_only_the_other_cells_run_and_a_missing_shard_is_unverified(shop, tmp_path):
    fix_empty_carts(shop)
    files = shards(shop, tmp_path / "reports")
    report = shop.check("--junit", tmp_path / "reports", "--intent", "fix")
    assert (report.verdict, report.check("tests")["summary"]) == ("pass", "4 passed")
    assert {cell["code"] for cell in report["cells"]} == {"old"}
    partial = shop.check("--junit", files[1])
    assert partial.verdict == "unverified" and "test_coupon" in partial.check("tests")["summary"]
    assert shop.check("--junit", *files, "--shards", "3").verdict == "unverified"


def test_a_reported_failure_is_tried_on_the_base(shop, tmp_path):
    break_coupons(shop)
    report = shop.check("--junit", *shards(shop, tmp_path / "reports"))
    assert report.finding("regression")["subject"] == "test_cart.py::test_coupon"


def test_a_runner_that_cannot_list_its_tests(project, tmp_path):
    test = 'import {{ test, expect }} from "vitest";\nimport {{ n }} from "./n.js";\n{}\n'.format
    project.commit(
        {
            "package.json": json.dumps({"type": "module", "scripts": {"test": "vitest"}}),
            ".gitignore": "node_modules\n",
            "n.js": "export const n = 1;\n",
            "a.test.js": test('test("is one", () => expect(n).toBe(1));'),
            "b.test.js": test('test("is positive", () => expect(n > 0).toBe(true));'),
        }
    )
    (project.root / "node_modules").symlink_to(NODE_MODULES)
    project.write({"n.js": "export const n = 2;\n"})
    options = ["--no-cache", "--reporter=junit", f"--outputFile={tmp_path}/r.xml"]
    subprocess.run([need("vitest"), "run", *options], cwd=project.root, check=False)
    report = project.check("--junit", tmp_path / "r.xml")
    assert (report.rules(), report.check("tests")["summary"]) == (["regression"], "1 of 2 broke")


def titled(*titles):
    """A report as jest-junit writes one by default, with no file's name."""
    cases = "".join(f'<testcase classname="{title}" name="{title}"/>' for title in titles)
    return f'<testsuites><testsuite name="undefined">{cases}</testsuite></testsuites>'


@pytest.mark.parametrize("runs", [True, False], ids=["left out", "whole"])
def test_a_file_that_no_report_holds_is_run(project, tmp_path, runs):
    need("node")
    test = 'const test = require("node:test");\n{}\ntest("{}", () => JSON.parse("1"));\n'.format
    other = "works" if runs else "also works"
    project.commit(
        {
            "rates.js": "exports.RATES = { standard: 2 };\n",
            "a.test.js": test("", "works"),
            "b.test.js": test('const { standard } = require("./rates.js").RATES;', other),
        }
    )
    project.edit("rates.js", *(("RATES", "rates") if runs else ("2", "3")))
    (tmp_path / "r.xml").write_text(titled(" works") if runs else titled(" works", " also works"))
    report = project.check("--junit", tmp_path / "r.xml")
    assert report.rules("blocking") == ["load-error"] * runs
    assert any(cell["code"] == "new" for cell in report["cells"]) == runs


def test_a_file_that_no_report_holds_and_that_hangs_is_unverified(project, tmp_path):
    config = '[checks]\ntest = "sleep 60"\njunit = ["r.xml"]\ntimeout = 1\n'
    project.commit({"sayso.toml": config, "a.test.js": 'test("works", () => {});\n'})
    project.write({"rates.js": "exports.RATE = 2;\n"})
    (tmp_path / "r.xml").write_text(titled(" another"))
    assert project.check("--junit", tmp_path / "r.xml").verdict == "unverified"
