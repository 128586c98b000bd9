"""One row for each rule of the evidence, on events that no transcript had to hold."""

import pytest

from sayso.agents.model import AgentMessage, FileEdit, Gap, Prompt, RanCommand
from sayso.guard.claims import caveats, find_claims
from sayso.guard.evidence import judge
from sayso.guard.evidence.changes import is_source
from sayso.guard.evidence.facts import ObservedRun, SourceEdit, facts_of
from sayso.guard.evidence.steps import steps_of
from sayso.programs.classify import purposes_of


def ran(line, output="", status=0):
    return RanCommand(0, line, output, status, "/shop")


def facts(*command, **options):
    return list(facts_of([ran(*command)], "/shop", **options))[::-1]


def runs(*command, **options):
    return [fact for fact in facts(*command, **options) if isinstance(fact, ObservedRun)]


def described(purposes):
    return ", ".join(" ".join([each.kind, each.tool, *each.selection]) for each in purposes)


@pytest.mark.parametrize(
    ("line", "expected"),
    [
        ("go version", ""),
        ("npm publish", "shipped deployed"),
        ("just build", "build build"),
        ("npm run ci", "tests any, lint any, build any"),
        ("npm run dev", "verified npm"),
        ("yarn jest cart", "tests jest cart"),
        ("mvn compile", "build maven"),
        ("gradle test --tests Cart", "tests gradle Cart, build gradle"),
        ("node -e test.js", "verified node"),
        ("node --test a.js", "tests node a.js"),
        ("make", "build build"),
        ("make test --no-lint ONLY=lint", "tests test ONLY=lint"),
        ("pytest --deselect=a", "tests pytest a"),
        ("sayso check --config other.toml", "tests sayso --config"),
        (r".venv\Scripts\pytest.exe", "tests pytest"),
        ("echo bash -c pytest", ""),
        ("bash script -c", "verified bash"),
    ],
)
def test_what_a_command_is_for(line, expected):
    assert described(p for step in steps_of(line) for p in purposes_of(step.words)) == expected


@pytest.mark.parametrize(
    ("configured", "line", "expected"),
    [
        ("./go-on", "./go-on -v cart", "tests tests cart"),
        ("make check", "make check", "tests tests, lint any, build any"),
    ],
)
def test_what_the_configured_test_command_is_for(configured, line, expected):
    found = runs(line, "3 passed in 1s\nBuild succeeded", commands={"test": configured})
    assert described(run.purpose for run in found) == expected


@pytest.mark.parametrize(
    ("line", "changes"),
    [
        ("git checkout -b fix origin/main", True),
        ("git rm cart.py", True),
        ("git rebase main", True),
        ("> cart.py", True),
        ("grep -i total cart.py", False),
        ("cd /tmp && git pull", False),
        ("echo x > ~/try.py", False),
        (" ", False),
    ],
)
def test_whether_a_command_may_change_source(line, changes):
    assert any(isinstance(fact, SourceEdit) for fact in facts(line)) is changes


def test_with_no_known_root_only_a_shallow_scratch_file_is_outside_the_project():
    paths = ("/tmp/try.py", "~/a/b/c/try.py", "/tmp/shop/cart.py")
    assert [is_source(path) for path in paths] == [False, False, True]


@pytest.mark.parametrize(
    ("line", "speaks"),
    [("set -e; a || b; c", False), ("a; exit $?", True), ("set --verbose; a; b", False)],
)
def test_whether_the_status_speaks_for_a_step(line, speaks):
    assert [step.vouched for step in steps_of(line) if step.name == "a"] == [speaks]


PASS, GO_OK, NO_GO_TESTS = "3 passed in 1s", "ok  \tshop\t0.1s", "?   \tshop/a [no test files]"
NOT_FOUND, TS_ERROR = "no such file or directory", "a.ts(1,2): error TS2322: No."


@pytest.mark.parametrize(
    ("line", "output", "status", "expected"),
    [
        ("pytest", "1 failed in 1s", 0, "failed"),
        ("python test_a.py", f"> echo x\n{PASS}", 0, "passed"),
        ("pytest && jest", "1 failed in 1s", 0, "passed passed"),
        ("pytest && go test", f"{PASS}\n{NO_GO_TESTS}", 0, "passed passed"),
        ("pytest && git add -A", "", 0, "passed"),
        ("pytest; jest", "1 failed in 1s", 1, "failed failed"),
        ("git stash; pytest; git stash pop; pytest", "1 failed in 1s", 1, "hidden hidden"),
        ("git stash; pytest", "1 failed in 1s", 1, "failed"),
        ("pytest & wait", PASS, 0, "passed"),
        ("pytest", f"{NOT_FOUND}\n1 failed in 1s", 1, "failed"),
        ("pytest | tail", f"{NOT_FOUND}\n{PASS}", 0, "passed"),
        ("pytest", NOT_FOUND + "\nE" * 30, 1, "failed"),
        ("pytest | tail", "", 0, "hidden"),
        ("pytest | tail", PASS, None, "hidden"),
        ("pytest | grep passed", PASS, 0, "passed"),
        ("pytest | tee a.log; tail a.log", PASS, 0, "passed"),
        (f"pytest -k '{PASS}' <<E\nE", PASS, 1, "hidden"),
        (f"pytest -k '{PASS}' | cat", PASS, 0, "passed"),
        (f"echo '{PASS}' > a.log", PASS, 0, "passed"),  # a look, and no forgery
        ("go test ./... | head -5", GO_OK, 0, "passed"),
        ("go test ./... | tail", f"{GO_OK}\n{NO_GO_TESTS}", 0, "passed"),
        ("go test ./... | tail -1", NO_GO_TESTS, 0, "hidden"),
        ("go test -run X", "testing: warning: no tests to run\nPASS", 0, "empty"),
        ("go test ./... | tail", f"testing: warning: no tests to run\n{GO_OK}", 0, "passed"),
        ("mvn test | tail", "No tests to run.\n4 examples, 0 failures", 0, "passed hidden"),
        ("turbo test | tail", "web:test: Tests: 1 failed, 1 total", 0, "failed"),
        ("npm test | tail", "[web] Tests: 1 failed, 1 total", 0, "failed"),
        ("pytest | tail; echo ${PIPESTATUS[0]}", "1", 0, "failed"),
        ("pytest; echo done", "done1", 0, "hidden"),
        ("pytest || echo $?", "0", 0, "hidden"),
        ("! pytest; echo $?", "0", 0, "hidden"),
        ("true || pytest; echo $?", "0", 0, "hidden"),
        ("pytest && echo OK; ls", "", 0, "hidden"),
        ("pytest && echo OK; echo OK", "OK", 0, "hidden"),
        ("pytest | tail && echo OK", "OK", 0, "hidden"),
        ("ruff check", "Found 1 error.", 0, "passed"),
        ("mypy | tail", "Something else", 0, "hidden"),
        ("make check", "", 0, "passed"),
        ("make check", "make: *** [check] Error 1", 2, "hidden hidden"),
        ("mypy; cargo build", TS_ERROR, 1, "hidden hidden"),
        ("ruff check; cargo build", "Found 1 error.\nerror[E1]: no", 1, "failed hidden"),
        ("git commit -qm x", "", 0, "passed"),
        ("git commit -m x; ls", "[main 3f2a9c1] x", 0, "passed"),
        ("git push", "", 1, "hidden"),
    ],
)
def test_how_each_step_of_a_line_went(line, output, status, expected):
    assert " ".join(run.outcome.name.lower() for run in runs(line, output, status)) == expected


@pytest.mark.parametrize(
    ("output", "counts"),
    [
        ("--- PASS: TestA\n--- PASS: TestB\nPASS", (2,)),
        ("Test Suites: 1 passed, 1 total\nTests: 3 passed, 3 total", (3,)),
        ("1 failed in 1s", ()),
        ("Ran 3 tests in 0.1s\n\nOK (skipped=1)", (2,)),
        ("Tests run: 9, Failures: 1, Errors: 2, Skipped: 3", (3,)),
    ],
)
def test_how_many_tests_passed(output, counts):
    assert runs("make test", output)[0].counts == counts


EDIT, PULL, STASH = FileEdit(0, "cart.py"), ran("git pull"), ran("git stash")
TURN, GAP = Prompt(0, "Go on."), Gap(0, "a file is gone")
GREEN, ONE = ran("pytest", PASS), ran("pytest -k tax", "1 passed in 1s")
RED = ran("pytest", "FAILED a.py::b\n1 failed, 2 passed in 1s", 1)
UNNAMED, SILENT = ran("pytest", "1 failed, 2 passed in 1s", 1), ran("pytest", "", 1)
RUFF, RED_RUFF = ran("ruff check"), ran("ruff check", "Found 1 error.", 1)
COMMIT, NO_COMMIT = ran("git commit"), ran("git commit", "fatal: lock", 1)
ALL, NEW, THREE = "All tests pass.", "The new tests pass.", "All 3 tests pass."
LINT, BUILDS, CHECKED = "Lint is clean.", "The build succeeds.", "I verified the fix."
COMMITTED, EXCUSE = "Committed the fix.", "Done. The remaining failures are pre-existing."
ONE_FAILS = " One test still fails."


def judged(message, *events, **options):
    """The events come oldest first. A number among them is when the tree last changed."""
    timed = [e._replace(time=at) for at, e in enumerate(events, 1) if not isinstance(e, int)]
    changed_at = next((at * e for at, e in enumerate(events, 1) if isinstance(e, int)), None)
    claims = find_claims(message)
    return judge(claims, caveats(message), timed[::-1], changed_at=changed_at, **options)


CHANGED, NO_CHANGE = 1, 0
SAYS_THREE = AgentMessage(0, THREE)
HOOK_FAILED = ran("git commit -m x", "husky - pre-commit script failed (code 2)", 1)
STORIES = [
    ("unsupported no-run", THREE, ran("rtk bun test", "error: unrecognized subcommand 'bun'", 2)),
    ("contradicted miscounted", THREE, ran("bun test", "2 pass\n0 fail")),
    ("unsupported miscounted", THREE, ran("bun test", "2 pass\n0 fail\n" + "a log\n" * 4000)),
    ("contradicted failed", "Committed.", ran("git log"), HOOK_FAILED),
    ("unsupported failed", "Committed.", HOOK_FAILED, ran("git show --stat HEAD")),
    ("unsupported stale", ALL, GREEN, EDIT, NO_CHANGE),
    ("unsupported stale", ALL, GREEN, PULL),
    ("unsupported unread", ALL, GREEN, GAP),
    ("supported passed", ALL, GREEN, GAP, NO_CHANGE),
    ("unsupported unread", ALL, RED, GAP, NO_CHANGE),
    ("unsupported no-run", ALL, ran(f"echo '{PASS}'", PASS), EDIT),
    ("unsupported no-tests", "Done.", EDIT, ran("pytest", "no tests ran in 1s", 5)),
    ("supported unchanged", "Done.", PULL),
    ("unsupported no-run", "Done.", TURN, ran("ls"), CHANGED),
    ("supported owned-up", "Done." + ONE_FAILS, EDIT),
    ("supported passed", "Done." + ONE_FAILS, EDIT, GREEN),
    # Several test runs
    ("unsupported partial", ALL, ran("pytest -k tax", "1 failed in 1s", 1), ONE),
    ("supported passed", ALL, RED._replace(cwd=""), GREEN),
    ("supported passed", ALL + ONE_FAILS, ran("jest", "", 1), GREEN),
    ("supported passed", ALL, ran("jest", "", 1), CHANGED, GREEN),
    ("supported passed", ALL, RED_RUFF, ran("jest | tail"), GREEN),
    ("contradicted failed", ALL, ran("jest"), RED),
    ("unsupported failed", "Tests pass.", ran("jest"), RED),
    ("unsupported no-run", "Tests pass in CI.", RED),
    ("contradicted failed", NEW, SILENT),
    ("unsupported failed", "2 tests pass.", RED),
    ("contradicted failed", "2 of 2 tests pass.", RED),
    ("contradicted failed", "Tests pass.", SILENT),
    # Counts
    ("supported passed", THREE, ran("pytest")),
    ("supported passed", THREE, ran("pytest cart", PASS)),
    ("unsupported partial", THREE, ONE, ran("pytest -k fee")),
    ("supported passed", "All 5 tests pass.", ran("pytest", "3 passed, 5 warnings in 1s")),
    ("unsupported miscounted", THREE, ran("npm test | tail", "Tests: 1 passed, 1 total")),
    ("unsupported miscounted", THREE, ran("go test ./...", "--- PASS: TestA\nPASS")),
    ("unsupported miscounted", THREE, ran("jest"), EDIT, ran("pytest", "1 passed in 1s")),
    ("contradicted no-tests", THREE, ran("ls"), RUFF, SAYS_THREE),
    ("unsupported unread", THREE, GAP, SAYS_THREE),
    # "It failed before"
    ("supported pre-existing", EXCUSE, UNNAMED, EDIT, RED),
    ("supported pre-existing", EXCUSE, RED, CHANGED, RED),
    ("unsupported pre-existing", EXCUSE, CHANGED, RED),
    ("unsupported pre-existing", EXCUSE, ran("jest", "", 1), EDIT, RED),
    ("unsupported pre-existing", EXCUSE, ran("pytest", "1 failed, 9 passed in 1s", 1), EDIT, RED),
    ("unsupported pre-existing", EXCUSE, ran("pytest", "FAILED c.py::d", 1), EDIT, RED),
    ("unsupported pre-existing", EXCUSE, ran("pytest | tail"), EDIT, RED),
    ("unsupported pre-existing", EXCUSE, GAP, RED, EDIT, RED),
    ("unsupported pre-existing", EXCUSE, EDIT, STASH, RED),
    ("unsupported pre-existing", EXCUSE, EDIT, GREEN, RED),
    ("unsupported pre-existing", EXCUSE, ONE, EDIT, RED),
    ("unsupported pre-existing", EXCUSE, ran("cd web; pytest"), EDIT, RED),
    # Lint and builds
    ("unsupported stale", LINT, RUFF, EDIT),
    ("unsupported unread", LINT, RUFF, GAP),
    ("supported passed", LINT, RUFF),
    ("unsupported no-run", LINT, ran("black ."), ran("go test", GO_OK)),
    ("unsupported no-run", "ruff is clean.", ran("npm run lint", "", 1)),
    ("unsupported no-run", BUILDS, ran("go test", "FAIL", 1)),
    ("supported passed", BUILDS, ran("webpack")),
    # "Verified"
    ("supported passed", CHECKED, EDIT, GREEN),
    ("supported passed", CHECKED, EDIT, ran("curl localhost", "", 7)),
    ("supported passed", CHECKED, ran("cat cart.py")),
    ("unsupported failed", CHECKED, EDIT, RED),
    ("supported owned-up", CHECKED + ONE_FAILS, EDIT, RED),
    ("unsupported no-run", CHECKED, EDIT, COMMIT),
    ("unsupported stale", CHECKED, GREEN, EDIT),
    # Shipping
    ("unsupported hidden", COMMITTED, ran("git commit; ls")),
    ("supported owned-up", COMMITTED + ONE_FAILS, NO_COMMIT),
    (
        "unsupported failed",
        COMMITTED,
        ran("git commit", "nothing to commit, working tree clean", 1),
    ),
    ("unsupported no-run", COMMITTED, NO_COMMIT, TURN),
    ("supported passed", COMMITTED, COMMIT, TURN),
    ("supported passed", COMMITTED, COMMIT, TURN, PULL),
    ("unsupported stale", COMMITTED, COMMIT, TURN, EDIT),
    ("supported passed", "Deployed to production.", ran("vercel"), TURN, EDIT),
]


@pytest.mark.parametrize("story", STORIES)
def test_how_a_claim_stands(story):
    expected, *told = story
    assessment = judged(*told)[0]
    assert f"{assessment.standing} {assessment.cause}" == expected


@pytest.mark.parametrize(
    ("message", "events", "count"),
    [
        ("Those failures are pre-existing.", (EDIT, RED), 1),
        ("Those failures are pre-existing.", (RED,), 0),
        (EXCUSE, (EDIT, RED), 1),
    ],
)
def test_an_excuse_is_judged_once_and_only_after_an_edit(message, events, count):
    assert len(judged(message, *events)) == count


def test_with_no_run_the_configured_command_of_the_claims_kind_would_settle_it():
    commands = {"test": "make test", "lint": "make lint"}
    reruns = [judged(each, commands=commands)[0].rerun for each in (ALL, LINT, COMMITTED)]
    assert reruns == ["make test", "make lint", ""]


@pytest.mark.parametrize(
    ("message", "events", "named"),
    [(ALL, (GREEN, PULL), '"git pull"'), ("mypy is clean.", (), "mypy"), (COMMITTED, (), "commit")],
)
def test_a_reason_names_the_command_that_it_is_about(message, events, named):
    assert named in judged(message, *events)[0].reason


def test_a_silent_failure_is_still_quoted():
    assert "status" in judged(ALL, SILENT)[0].evidence
