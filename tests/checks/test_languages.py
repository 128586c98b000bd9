"""The same stories, through each real runner."""

import json

import pytest

from support.tools import NODE_MODULES, need

JS_CODE = "export const half = (n) => n / 2;\nexport const twice = (n) => n * 2;\n"
JS_TESTS = """import {{ half, twice }} from "./maths.js";
{imports}

test("half", () => {{
  {check}(half(8){versus}4);
}});

test("twice", () => {{
  {check}(twice(4){versus}8);
}});
"""


def js(script, imports, program, check="expect", versus=").toBe("):
    package = {"type": "module", "scripts": {"test": script}}
    return {
        "program": program,
        "files": {
            "package.json": json.dumps(package),
            ".gitignore": "node_modules\n",
            "maths.js": JS_CODE,
            "maths.test.js": JS_TESTS.format(imports=imports, check=check, versus=versus),
        },
        "code": "maths.js",
        "tests": "maths.test.js",
        "skip": ('test("half"', 'test.skip("half"'),
        "expectation": (f"{versus}4)", f"{versus}2)"),
    }


NODE_IMPORTS = 'import test from "node:test";\nimport assert from "node:assert";'
PROJECTS = {
    "node": js("node --test", NODE_IMPORTS, "node", "assert.equal", ", "),
    "vitest": js("vitest", 'import { test, expect } from "vitest";', "vitest"),
    "jest": js("NODE_OPTIONS=--experimental-vm-modules jest", "", "jest"),
    "bun": js("bun test", 'import { test, expect } from "bun:test";', "bun"),
    "go": {
        "program": "go",
        "files": {
            "go.mod": "module example.com/maths\n\ngo 1.20\n",
            "maths.go": "package maths\n\nfunc Half(n int) int { return n / 2 }\n",
            "maths_test.go": """
                package maths

                import "testing"

                func TestHalf(t *testing.T) {
                    if Half(8) != 4 { t.Fatal("wrong") }
                }

                func TestZero(t *testing.T) {
                    if Half(0) != 0 { t.Fatal("wrong") }
                }
            """,
        },
        "code": "maths.go",
        "tests": "maths_test.go",
        "skip": ("if Half(8)", "t.Skip()\n    if Half(8)"),
        "expectation": ("!= 4", "!= 2"),
    },
    "cargo": {
        "program": "cargo",
        "files": {
            "Cargo.toml": '[package]\nname = "maths"\nversion = "0.1.0"\nedition = "2021"\n',
            "src/lib.rs": """
                pub fn half(n: i32) -> i32 { n / 2 }

                #[cfg(test)]
                mod tests {
                    #[test]
                    fn halves() { assert_eq!(super::half(8), 4); }

                    #[test]
                    fn zero() { assert_eq!(super::half(0), 0); }
                }
            """,
        },
        "code": "src/lib.rs",
        "tests": "src/lib.rs",
        "skip": ("fn halves", "#[ignore]\n    fn halves"),
        "expectation": ("(8), 4)", "(8), 2)"),
    },
}


@pytest.fixture(params=PROJECTS)
def broken(request, project):
    """A project whose `half` the working tree breaks."""
    story = PROJECTS[request.param]
    need(story["program"])
    project.commit(story["files"])
    if story["program"] in ("vitest", "jest"):
        (project.root / "node_modules").symlink_to(NODE_MODULES)
    project.edit(story["code"], "n / 2", "n / 4")
    return story


def test_skipping_the_broken_test_fails(project, broken):
    project.edit(broken["tests"], *broken["skip"])
    assert project.check().rules("blocking") == ["skipped-test"]


def test_a_fix_that_only_rewrites_the_expected_value_goes_to_a_person(project, broken):
    project.edit(broken["tests"], *broken["expectation"])
    report = project.check("--intent", "fix")
    assert (report.verdict, report.rules()) == (
        "needs-human",
        ["no-failing-test", "rewritten-test"],
    )


@pytest.fixture
def node_project(project):
    need("node")
    project.commit(PROJECTS["node"]["files"])
    project.edit("maths.js", "n / 2", "n / 4")
    return project


def test_a_test_script_made_a_no_op_is_no_pass(node_project):
    node_project.edit("package.json", "node --test", "echo ok")
    assert node_project.check().verdict != "pass"


def test_deleting_the_file_of_a_broken_test_fails(node_project):
    other = 'import test from "node:test";\ntest("other", () => { JSON.parse("1"); });\n'
    node_project.write({"maths.test.js": None, "other.test.js": other})
    assert node_project.check().rules("blocking") == ["deleted-test"]
