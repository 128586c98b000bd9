"""The five JavaScript runners, each the real one."""

import json
from dataclasses import dataclass

import pytest

from sayso.runners.base import Case, Outcome
from sayso.runners.node import ENVIRONMENT, RUNNERS
from support import jobs
from support.tools import NODE_MODULES, need

BY_NAME = {runner.name: runner for runner in RUNNERS}


@dataclass
class Dialect:
    program: str
    script: str  # with the flags that would hide results
    header: str = "// The runner provides globals."
    before: str = "beforeAll"


DIALECTS = {
    "node:test": Dialect(
        "node",
        "node --test --test-reporter tap",
        'const { describe, it, before } = require("node:test");',
        "before",
    ),
    "jest": Dialect("jest", "jest --bail --watchAll -u -i"),
    "vitest": Dialect("vitest", "vitest --watch --bail 1 --globals --pool=threads --no-isolate"),
    "mocha": Dialect("mocha", "mocha --bail -R spec", before="before"),
    "bun": Dialect("bun", "bun test --bail"),
}


class Suite:
    def __init__(self, project, name):
        self.project, self.runner, self.dialect = project, BY_NAME[name], DIALECTS[name]
        need(self.dialect.program)
        self.script(self.dialect.script)
        project.commit({".gitignore": "node_modules\n"})
        if name in ("jest", "vitest"):
            (project.root / "node_modules").symlink_to(NODE_MODULES)

    def script(self, test, **others):
        manifest = {"scripts": {"test": test, **others}, "jest": {"transform": {}}}
        self.project.write({"package.json": json.dumps(manifest)})

    def write(self, **files):
        for name, body in files.items():
            text = f"{self.dialect.header}\n{body.replace('BEFORE', self.dialect.before)}"
            self.project.write({f"test/{name}.test.js": text})

    def run(self, **options):
        return jobs.run(self.project, self.runner, ENVIRONMENT, **options)


@pytest.fixture(params=DIALECTS)
def suite(request, project):
    return Suite(project, request.param)


def test_every_test_keeps_its_own_identity_and_outcome(suite):
    suite.write(
        a="""describe("cart é", () => {
          it("adds up", () => { throw new Error("90 is not 81"); });
          it("adds up", () => { console.log("\\x1b[32mok 9 - fake\\n9 passed\\n# pass 9"); });
          it.skip("later", () => {});
        });""",
        b='describe("cart é", () => { it("adds up", () => {}); });',
        broken='describe("open", () => { require("./missing-module"); });',
        c='it("after the broken file", () => {});',
    )
    run = suite.run()
    assert jobs.outcomes(run) == {
        "test/a.test.js > cart é > adds up": "failed",
        "test/a.test.js > cart é > adds up #2": "passed",
        "test/a.test.js > cart é > later": "skipped",
        "test/b.test.js > cart é > adds up": "passed",
        "test/c.test.js > after the broken file": "passed",
    }
    failed = run.cases["test/a.test.js > cart é > adds up"]
    assert (failed.path, failed.name) == ("test/a.test.js", ("cart é", "adds up"))
    assert "90 is not 81" in failed.message.splitlines()[0]
    assert failed.line == (None if suite.runner.name == "mocha" else 3)
    (error,) = run.load_errors
    assert error.path == "test/broken.test.js"
    assert "missing-module" in error.message
    assert not run.problem


def test_a_selection_leaves_other_files_out_and_may_name_what_is_gone(suite):
    suite.write(a='it("costs $1 (net)", () => {}); it("other", () => {});', b='it("b", () => {});')
    id = "test/a.test.js > costs $1 (net)"
    wanted = Case(id, "test/a.test.js", ("costs $1 (net)",), Outcome.FAILED)
    gone = Case("test/gone.test.js > x", "test/gone.test.js", ("x",), Outcome.FAILED)
    run = suite.run(cases=[wanted, gone])
    others = (
        {"test/a.test.js > other": "passed"} if suite.runner.name in ("node:test", "mocha") else {}
    )
    assert (jobs.outcomes(run), run.problem) == ({id: "passed", **others}, "")
    run = suite.run(files=["test/gone.test.js"])
    assert (run.cases, list(run.load_errors), run.problem) == ({}, [], "")


def test_an_early_exit_is_never_a_pass(suite):
    suite.write(
        a="""it("first", () => {});
        it("leaves", () => { process.exit(0); });
        it("never runs", () => { throw new Error("no"); });"""
    )
    run = suite.run()
    assert run.problem or run.cases["test/a.test.js > leaves"].outcome.red


def test_a_failed_hook_is_red_and_spares_other_files(suite):
    suite.write(
        a='describe("db", () => { BEFORE(() => { throw Error("down"); }); it("x", () => {}); });',
        b='it("fine", () => {});',
    )
    run = suite.run()
    red = [case for case in run.cases.values() if case.outcome.red]
    assert any("down" in found.message for found in [*red, *run.load_errors])
    assert [c.id for c in run.cases.values() if not c.outcome.red] == ["test/b.test.js > fine"]


def test_an_expected_failure_in_bun_is_a_skip(project):
    suite = Suite(project, "bun")
    suite.write(a='it.failing("known", () => { throw new Error(); });\nit("fine", () => {});')
    assert list(jobs.outcomes(suite.run()).values()) == ["skipped", "passed"]


def test_an_error_shows_the_system_error_that_it_wraps(project):
    suite = Suite(project, "node:test")
    cause = 'Object.assign(new Error("listen EADDRINUSE"), { syscall: "listen" })'
    suite.write(a=f'it("starts", () => {{ throw new Error("no start", {{ cause: {cause} }}); }});')
    (case,) = suite.run().cases.values()
    assert case.message.splitlines()[1] == "caused by listen EADDRINUSE"


@pytest.mark.parametrize(("name", "fails"), [("jest", "failing"), ("vitest", "fails")])
def test_hidden_and_expected_failures_are_skips_and_no_snapshot_is_written(project, name, fails):
    suite = Suite(project, name)
    suite.write(
        a='it.only("one", () => {}); it("hidden", () => { throw new Error(); });',
        b=f"""it.todo("todo"); it.{fails}("known", () => {{ throw new Error(); }});
        it("golden", () => {{ expect(1).toMatchSnapshot(); }});""",
    )
    assert jobs.outcomes(suite.run()) == {
        "test/a.test.js > one": "passed",
        "test/a.test.js > hidden": "skipped",
        "test/b.test.js > todo": "skipped",
        "test/b.test.js > known": "skipped",
        "test/b.test.js > golden": "failed",
    }


def test_an_unhandled_rejection_in_vitest_is_blamed_on_its_file(project):
    suite = Suite(project, "vitest")
    body = 'Promise.reject(new Error("lost")); await new Promise((go) => setTimeout(go, 20));'
    suite.write(a=f'it("leaks", async () => {{ {body} }});')
    (error,) = suite.run().load_errors
    assert (error.path, "lost" in error.message) == ("test/a.test.js", True)


def test_vitest_may_transform_an_installed_package_for_a_browser_like_environment(project):
    need("vitest")
    project.write(
        {
            ".gitignore": "node_modules\n",
            "package.json": '{"scripts": {"test": "vitest --globals"}}',
            "vitest.config.mjs": """export default {
              test: { testTransformMode: { web: ["**"] }, server: { deps: { inline: ["ui"] } } },
            };""",
            "node_modules/ui/package.json": '{"name": "ui", "main": "index.js"}',
            "node_modules/ui/index.js": "export default 'button';",
            "a.test.js": "import ui from 'ui'; it(ui, () => {});",
        }
    )
    run = jobs.run(project, BY_NAME["vitest"], ENVIRONMENT)
    assert jobs.outcomes(run) == {"a.test.js > button": "passed"}, run


def test_a_coverage_threshold_binds_only_a_whole_run(project):
    suite = Suite(project, "jest")
    threshold = json.dumps({"global": {"functions": 100}})
    suite.script(f"jest -i --coverage --coverageThreshold='{threshold}'")
    project.write({"cart.js": "exports.unused = () => 1;"})
    suite.write(a='it("loads", () => { require("../cart"); });')
    assert "threshold" in suite.run().problem
    assert suite.run(files=["test/a.test.js"]).problem == ""


@pytest.fixture
def node(project):
    return Suite(project, "node:test")


def test_a_file_without_tests_is_not_a_test(node):
    node.project.write({"test/helper.js": "exports.answer = 42;"})
    run = node.run()
    assert (run.cases, list(run.load_errors), run.problem) == ({}, [], "")


def test_subtests_and_shared_tests_belong_to_the_file_that_runs_them(node):
    node.script("node --test test/*.test.js")
    node.project.write({"shared.js": 'require("node:test").test("shared", () => {});'})
    node.write(
        a="""require("../shared"); require("node:test").test("outer", async (t) => {
          await t.test("inner", () => { throw new Error("no"); });
        });""",
        b='require("../shared"); it.todo("todo", () => { throw new Error("no"); });',
    )
    assert jobs.outcomes(node.run()) == {
        "test/a.test.js > shared": "passed",
        "test/a.test.js > outer > inner": "failed",
        "test/a.test.js > outer": "failed",
        "test/b.test.js > shared": "passed",
        "test/b.test.js > todo": "skipped",
    }


def test_a_file_that_throws_as_it_loads_says_why(node):
    node.write(a='require("./missing-module");')
    (error,) = node.run().load_errors
    assert error.path == "test/a.test.js"
    assert error.message.startswith("Error: Cannot find module './missing-module'")


def test_neither_a_forced_exit_nor_a_forked_child_is_an_early_exit(node):
    node.script("node --test --test-force-exit test/a.test.js")
    node.project.write({"child.js": "process.exit(0);"})
    node.write(
        a="""const { fork } = require("child_process");
        it("forks", (_, done) => { fork("child.js").on("exit", done); });
        setInterval(() => {}, 1000);"""
    )
    run = node.run()
    assert (jobs.outcomes(run), run.problem) == ({"test/a.test.js > forks": "passed"}, "")


def test_a_hang_ends_at_the_timeout(node):
    node.write(a='it("hangs", () => { process.stdin.resume(); for (;;); });')
    assert "checks.timeout" in node.run(timeout=1).problem


def test_a_script_keeps_its_variables_and_preparation_and_leaves_its_linters_to_the_gates(node):
    node.script(
        "npm run lint && cross-env MODE='a b' npm run test:unit -- test/a.test.js && exit 1",
        **{"lint": "exit 1", "pretest": "echo made > made.txt", "test:unit": "node --test"},
    )
    node.write(
        a="""it("sees both", () => {
          require("assert").equal(process.env.MODE, "a b");
          require("fs").accessSync("made.txt");
        });""",
        b='it("is not in the script", () => {});',
    )
    assert jobs.outcomes(node.run()) == {"test/a.test.js > sees both": "passed"}
    assert node.run(files=["test/b.test.js"]).cases == {}


def test_a_coverage_threshold_after_the_runner_holds_for_a_whole_run(node):
    node.script("node --test && sh -c 'exit 1' check-coverage")
    node.write(a='it("passes", () => {});')
    assert "check-coverage" in node.run().problem
    assert not node.run(files=["test/a.test.js"]).problem


def test_a_configured_command_may_run_in_several_packages(node):
    test = 'require("node:test").test("works", () => {});'
    node.project.write({"package.json": '{"workspaces": ["*"]}'})
    for name in "abc":
        manifest = json.dumps({"name": name, "scripts": {"test": "node --test"}})
        node.project.write({f"{name}/package.json": manifest, f"{name}/x.test.js": test})
    command = "turbo run test --filter=!c"
    assert list(node.run(command=command).cases) == ["a/x.test.js > works", "b/x.test.js > works"]
    assert list(node.run(command=command, files=["b/x.test.js"]).cases) == ["b/x.test.js > works"]


def test_a_failed_build_is_a_load_error_of_the_whole_suite(node):
    node.script("node -e 'throw Error(\"bad types\")' && node --test")
    (error,) = node.run().load_errors
    assert (error.path, "bad types" in error.message) == ("", True)


def test_a_missing_runner_has_a_remedy(node):
    node.script("./node_modules/.bin/jest")
    node.project.write({"pnpm-lock.yaml": ""})
    assert 'Run "pnpm install"' in jobs.run(node.project, BY_NAME["jest"], ENVIRONMENT).problem
    node.project.write({".pnp.cjs": ""})
    assert "Plug'n'Play" in jobs.run(node.project, BY_NAME["jest"], ENVIRONMENT).problem


def test_missing_dependencies_are_not_the_authors_fault(node):
    manifest = {"scripts": {"test": "node --test"}, "dependencies": {"left-pad": "1"}}
    node.project.write({"package.json": json.dumps(manifest)})
    node.write(a='require("left-pad");')
    assert 'Run "npm install"' in node.run().problem
