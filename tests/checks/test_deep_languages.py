"""`check --deep` through the other runners."""

import json
import subprocess

import pytest

from sayso.runners.node.deep import with_versions
from support.tools import NODE_MODULES, need

AMPLE = "[checks]\ndeep_budget = 120\n"
OLD = "export function fee(n) {\n  return 4;\n}\n"
NEW = """export function fee(n) {
  if (n < 0) {
    throw new Error("negative");
  }
  return n >= 10;
}
"""
TESTS = """import assert from "node:assert";
import { fee } from "./fee.js";
IMPORT
it("charges", () => assert.deepEqual([fee(1), fee(20)], [false, true]));
"""
RUNNERS = {
    "node": ("node --test", 'import { it } from "node:test";'),
    "mocha": ("mocha *.test.js", ""),
    "vitest": ("vitest", 'import { it } from "vitest";'),
    "jest": ("NODE_OPTIONS=--experimental-vm-modules jest", ""),
}


def places(report):
    return [(f["rule"], f["line"]) for f in report["findings"] if f["source"] == "deep"]


@pytest.mark.parametrize("runner", RUNNERS)
def test_javascript_gets_unrun_lines_and_mutants(project, runner):
    need(runner)
    script, imports = RUNNERS[runner]
    project.commit(
        {
            "package.json": json.dumps({"type": "module", "scripts": {"test": script}}),
            "sayso.toml": AMPLE,
            ".gitignore": "node_modules\n",
            "fee.js": OLD,
        }
    )
    if runner != "node":
        (project.root / "node_modules").symlink_to(NODE_MODULES)
    tests = TESTS.replace("IMPORT", imports)
    project.write({"fee.js": NEW, "fee.test.js": tests})

    report = project.check("--deep", "--intent", "refactor")

    assert places(report) == [("untested-lines", 3), ("surviving-mutant", 5)]
    assert report.check("deep")["summary"].endswith("tests caught 1 of 2 mutants")
    starts = project.sayso("show", "--output").stdout.count("tests on mutant at")
    assert starts == (0 if runner in ("jest", "vitest") else 2)


def test_a_hoisted_function_counts_as_run_and_a_mutant_that_may_hang_goes_last(project):
    source = """export function fee(n) {
  while (n > 9) {
    n -= 9;
  }
  return rest();
  function rest() {
    return n;
  }
}
"""
    script, imports = RUNNERS["node"]
    need("node")
    package = json.dumps({"type": "module", "scripts": {"test": script}})
    project.commit({"package.json": package, "sayso.toml": AMPLE, "fee.js": OLD})
    tests = TESTS.replace("IMPORT", imports).replace("fee(1)", "fee(9)")
    project.write({"fee.js": source, "fee.test.js": tests.replace("false, true", "9, 2")})

    report = project.check("--deep", "--intent", "refactor")

    assert places(report) == []
    assert report.check("deep")["summary"] == "tests caught 4 of 4 mutants"
    output = project.sayso("show", "--output").stdout
    assert output.rpartition("mutant at ")[2].startswith("fee.js:3")


def test_a_version_that_loops_forever_fails_its_own_copy_alone():
    text = "function drain(n) { while (n) { n--; } return n; } // é\n"
    versions = {1: text.replace("n--", ""), 2: text.replace("return n", "return 7"), 3: f"1;{text}"}
    source, taken = with_versions("drain.js", text, versions)
    source += """for (const n of [0, 1, 2]) {
      globalThis.__vitest_worker__ = { filepath: `/a-sayso${n}.test.js` };
      try { console.log(drain(3)); } catch { console.log("ended"); }
    }"""

    printed = subprocess.check_output([need("node"), "-e", source], text=True, timeout=60)

    assert (taken, printed.split()) == ({1, 2}, ["0", "ended", "7"])


def test_any_command_gets_its_hunks_undone(project):
    script = "half() {\n  echo $(($1 / %d))\n}\n\ntwice() {\n  echo $(($1 * %d))\n}\n# %s\n"
    project.commit(
        {
            "sayso.toml": f'{AMPLE}test = "sh test.sh"\n',
            "maths.sh": script % (3, 3, "Old."),
            "test.sh": "true\n",
        }
    )
    test = '. ./maths.sh; [ "$(half 8)" = 4 ]\n'
    project.write({"maths.sh": script % (2, 2, "New."), "test.sh": test})

    report = project.check("--deep")

    assert places(report) == [("unpinned-hunk", 6)]
    assert report.check("deep")["summary"] == "tests caught 1 of 2 mutants"
    assert [gap["what"] for gap in report["not_checked"]] == ["single lines of maths.sh"]
