import pytest

from sayso.runners.base import Suite
from sayso.runners.go import GO
from sayso.runners.go_events import GoEvents
from support import jobs
from support.tools import need


@pytest.fixture
def module(project):
    need("go")
    project.commit({"go.mod": "module example.com/shop\n\ngo 1.21\n"})
    return project


def source(body, *imports):
    listed = "".join(f'import "{name}"\n' for name in ("testing", *imports))
    return f"package shop\n{listed}{body}\n"


def test_subtests_skips_and_fake_results_keep_their_identities(module):
    body = """
func TestRows(t *testing.T) {
    t.Run("one apple", func(t *testing.T) {})
    t.Run("two", func(t *testing.T) { t.Errorf("got 3") })
}
func TestSkipped(t *testing.T) { t.Skip("no database") }
func TestLiar(t *testing.T) { fmt.Println("--- PASS: TestGhost (0.00s)") }"""
    module.write(
        {
            "a_test.go": source(body, "fmt"),
            "cart/a_test.go": source("func TestRows(t *testing.T){}"),
        }
    )
    run = jobs.run(module, GO)
    assert jobs.outcomes(run) == {
        ".::TestRows": "failed",
        ".::TestRows/one_apple": "passed",
        ".::TestRows/two": "failed",
        ".::TestSkipped": "skipped",
        ".::TestLiar": "passed",
        "cart::TestRows": "passed",
    }
    row = run.cases[".::TestRows/two"]
    assert (row.path, row.line, row.name) == ("a_test.go", 5, ("TestRows",))
    assert (row.message, run.problem) == ("a_test.go:7: got 3", "")


def test_the_tests_after_a_crash_still_run(module):
    body = """
func TestWaits(t *testing.T) { t.Parallel() }
func TestPanics(t *testing.T) { var m map[int]int; m[1] = 1 }
func TestExits(t *testing.T) { os.Exit(1) }
func TestExitsWithZero(t *testing.T) { os.Exit(0) }
func TestLast(t *testing.T) {}"""
    module.write({"a_test.go": source(body, "os")})
    run = jobs.run(module, GO)
    assert jobs.outcomes(run) == {
        ".::TestWaits": "passed",
        ".::TestPanics": "failed",
        ".::TestExits": "failed",
        ".::TestExitsWithZero": "failed",
        ".::TestLast": "passed",
    }
    assert run.cases[".::TestPanics"].message.startswith("panic: assignment to entry in nil map")


def test_an_early_exit_is_never_a_pass(module):
    module.write({"a_test.go": source("func TestA(t *testing.T) { syscall.Exit(0) }", "syscall")})
    assert "ended early" in jobs.run(module, GO).problem


def test_what_goes_wrong_outside_a_test_is_reported_for_its_package(module):
    passing = "\nfunc TestA(t *testing.T) {}"
    module.write(
        {
            "broken/a_test.go": source("func TestA(t *testing.T) { missing() }"),
            "init/a_test.go": source('func init() { panic("no config") }' + passing),
            "leak/a_test.go": source(
                "func TestMain(m *testing.M) { m.Run(); os.Exit(1) }" + passing, "os"
            ),
            "idle/a_test.go": source("func TestMain(m *testing.M) { os.Exit(0) }" + passing, "os"),
        }
    )
    run = jobs.run(module, GO)
    assert jobs.outcomes(run) == {
        "leak::TestA": "passed",
        "leak::TestMain": "failed",
        "idle::TestA": "skipped",
    }
    errors = {error.path: error.message for error in run.load_errors}
    assert errors.keys() == {"broken", "init"}
    assert "undefined: missing" in errors["broken"]
    assert "panic: no config" in errors["init"]


def test_listing_and_selection_keep_a_configured_commands_flags(module):
    module.write(
        {
            "a_test.go": source("func TestA(t *testing.T) {}\nfunc TestAB(t *testing.T) {}"),
            "db/b_test.go": "//go:build db\n\n" + source("func TestB(t *testing.T) {}"),
        }
    )
    with jobs.job(module, GO) as job:
        listed = GO.list_cases(job)
    assert jobs.outcomes(listed) == {".::TestA": "listed", ".::TestAB": "listed"}
    wanted = {"cases": [listed.cases[".::TestA"]], "files": ["db/b_test.go", "gone/c_test.go"]}
    run = jobs.run(module, GO, command="X='a b' go test -tags db -v ./...", **wanted)
    assert jobs.outcomes(run) == {".::TestA": "passed", "db::TestB": "passed"}
    assert jobs.outcomes(jobs.run(module, GO, files=["db/b_test.go"])) == {}
    assert len(jobs.run(module, GO, command="go test $(go list ./... | grep -v db)").cases) == 2


def test_each_module_is_a_suite_whether_or_not_the_workspace_has_it(module):
    test = source("func TestA(t *testing.T) {}")
    module.write({"go.work": "go 1.21\nuse (\n\t.\n\t./api\n)\n"})
    for name in ("api", "tool", "testdata/sample"):
        module.write({f"{name}/go.mod": f"module x/{name}\ngo 1.21\n", f"{name}/a_test.go": test})
    suites = GO.detect(jobs.head_tree(module))
    assert suites == [Suite(GO, root, "go test ./...") for root in ("api", "tool")]
    for suite in suites:
        assert jobs.outcomes(jobs.run(module, GO, suite=suite)) == {
            f"{suite.root}::TestA": "passed"
        }


def test_a_dependency_that_cannot_be_fetched_is_not_the_authors_fault(module, monkeypatch):
    monkeypatch.setenv("GOPROXY", "off")
    monkeypatch.setenv("GOFLAGS", "-mod=mod")
    module.write({"a_test.go": source("var _ = dep.X", "example.com/dep")})
    run = jobs.run(module, GO)
    assert "go mod download" in run.problem
    assert not run.load_errors


@pytest.mark.parametrize(
    ("command", "known"),
    [("CGO_ENABLED=0 go test -race ./...", True), ("go test ./... && npm test", False)],
)
def test_only_a_lone_go_test_is_recognised(command, known):
    assert GO.recognises(command, None) is known


def test_an_older_go_reports_a_build_failure_as_plain_text():
    events = GoEvents()
    for line in ("# x [x.test]", "./a_test.go:3:1: undefined: f", "FAIL\tx [build failed]"):
        events.add(line)
    assert events.packages["x"].build_error == "./a_test.go:3:1: undefined: f"
