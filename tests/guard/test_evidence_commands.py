"""What one command line ran, and how it went."""

import subprocess
import sys

import pytest
from hypothesis import given
from hypothesis import strategies as st

from sayso.agents.model import RanCommand
from sayso.guard.evidence.changes import is_source
from sayso.guard.evidence.facts import ObservedRun, SourceEdit, facts_of
from sayso.guard.evidence.steps import steps_of
from sayso.programs.classify import purposes_of
from support.tools import need


def facts(line, output="", status=0, **options):
    return list(facts_of([RanCommand(1, line, output, status, "/shop")], **options))


def runs(line, output="", status=0, kind="tests", **options):
    found = facts(line, output, status, **options)
    return [each for each in found if isinstance(each, ObservedRun) and each.purpose.kind == kind]


def outcome(line, output="", status=0, kind="tests"):
    return " ".join(run.outcome.name.lower() for run in runs(line, output, status, kind))


WHOLE = """
pytest -q --tb short -n 4 tests/
CI=1 timeout -k 5 600 uv run --with pytest-cov python3.12 -m pytest -x
.venv/bin/python -W error -m unittest discover -s tests
cd web && npx --yes vitest@3 run 2>&1 | tail -20
bash -lc 'cd /shop && make -j4 lint test'
npm test -- --coverage
pnpm -r test
yarn jest --ci
mise run test:ci
go test -race -count 1 ./...
cargo +nightly test --workspace
./mvnw -q clean verify
./gradlew test
node --test
sayso run -- bun test
sayso check --base main
docker compose exec -T web python manage.py test
./scripts/run_tests.sh
"""
SOME = """
pytest tests/test_cart.py::test_total
pytest -k total
pytest -s tests/unit
pytest --deselect=tests/test_a.py::test_b
python -m unittest test_cart
npm test -- cart.test.js
npm run test:unit
pnpm --filter web test
npx jest -t 'adds up'
go test ./cart/...
go test -run Total ./...
go test
cargo test -p cart
cargo test total
mvn test -Dtest=CartTest
./gradlew :cart:test
"""
NONE = """
echo pytest
grep -r "npm test" .
pytest --collect-only
pip install pytest
npm ci
npm install jest
git commit -m "make test pass; pytest"
which pytest
test -f cart.py
mvn package -DskipTests
cargo test --no-run
cd /tmp/scratch && pytest
cat > run.md <<EOF\\npytest\\nEOF
git commit -m "$(cat <<'EOF'\\nA "quote (and\\npytest\\nEOF\\n)"
# pytest
"""


@pytest.mark.parametrize("line", WHOLE.strip().splitlines())
def test_the_whole_suite_is_seen_through_wrappers(line):
    assert [run.purpose.selection for run in runs(line, "3 passed in 0.1s")] == [()]


@pytest.mark.parametrize("line", SOME.strip().splitlines())
def test_a_selection_is_known_as_one(line):
    (run,) = runs(line, "3 passed in 0.1s")
    assert run.purpose.selection


@pytest.mark.parametrize("line", NONE.strip().splitlines())
def test_naming_a_runner_is_not_running_it(line):
    assert runs(line.replace("\\n", "\n")) == []


def test_the_configured_command_is_the_whole_suite_whatever_it_is_called():
    for configured in ("./go-on --fast", "pytest -m 'not slow' lib"):
        for line in (configured, f"sayso run -- {configured}"):
            (run,) = runs(line, commands={"test": configured})
            assert (run.purpose.selection, run.outcome.name) == ((), "PASSED")
    assert runs("pytest -q -k one", commands={"test": "pytest -q"})[0].purpose.selection


@pytest.mark.parametrize(
    ("line", "kinds"),
    [
        ("uv run ruff check .", ["lint"]),
        ("npx tsc --noEmit", ["lint", "build"]),
        ("npm run type-check", ["lint"]),
        ("cargo clippy", ["lint"]),
        ("go build ./...", ["build"]),
        ("pnpm build", ["build"]),
        ("git -C web -c a=b commit -m x", ["shipped"]),
        ("gh pr create --fill", ["shipped"]),
        ("git push --dry-run", []),
        ("curl localhost", ["verified"]),
    ],
)
def test_other_jobs(line, kinds):
    assert [job.kind for job in purposes_of(line.split())] == kinds


@pytest.mark.parametrize(
    ("line", "speaks"),
    [
        ("T", True),
        ("cd . && T 2>&1 && true", True),
        ("(true; T) && true | cat", True),
        ("set -o pipefail; T | tail -1", True),
        ("set -eu\nT\ntrue", True),
        ("bash -o pipefail -c 'T | cat'", True),
        ("T || exit 1; true", True),
        ("T | tail -1", False),
        ("T || true", False),
        ("T; echo done", False),
        ("T && true || true", False),
        ("true || T", False),
        ("(T) | cat", False),
        ("bash -c 'T' | cat", False),
        ("T &", False),
        ("! T", False),
        ("if T; then true; fi", False),
        ("set -e; T && true; true", False),
        ("set -o pipefail; set +o pipefail; T | cat", False),
    ],
)
def test_whether_the_status_speaks_for_a_step_agrees_with_bash(line, speaks):
    line = line.replace("T", "false")
    (step,) = [step for step in steps_of(line) if step.words == ["false"]]
    assert step.vouched is speaks
    assert (subprocess.run([need("bash"), "-c", line], check=False).returncode != 0) is speaks


@pytest.mark.parametrize(
    ("line", "output", "status", "expected"),
    [
        ("pytest | tail -1", "== 1 failed, 2 passed in 0.2s ==", 0, "failed"),
        ("pytest || true", "\x1b[31m1 error\x1b[0m in 0.2s", 0, "failed"),
        ("pytest | tail -1", "3 passed, 1 xfailed in 61.2s (0:01:01)", 0, "passed"),
        ("pytest | head -1", "collected 3 items", 0, "hidden"),
        ("pytest > /dev/null; echo '3 passed in 1s'", "3 passed in 1s", 0, "hidden"),
        ("pytest > a.log; cat old.log", "3 passed in 1s", 0, "hidden"),
        ("pytest > a.log; tail -1 a.log", "3 passed in 1s", 0, "passed"),
        ('pytest > a.log; echo "exit: $?"', "exit: 1", 0, "failed"),
        ("pytest > a.log && echo OK || echo NO", "OK", 0, "passed"),
        ("echo '3 passed in 1s'", "3 passed in 1s", 0, "forged"),
        ("cat <<E\nTests: 3 passed, 3 total\nE", "Tests: 3 passed, 3 total", 0, "forged"),
        ("cat old.log", "3 passed in 1s", 0, ""),
        ("npm test", "> echo 3 passing\n3 passing", 0, "hidden"),
        ("python test_cart.py", "", 0, "hidden"),
        ("pytest -k typo", "3 deselected in 0.1s", 5, "empty"),
        ("pytest", "3 skipped in 0.1s", 0, "empty"),
        ("npx jest --passWithNoTests", "No tests found, exiting with code 0", 0, "empty"),
        ("go test ./... | grep ok", "ok  \tshop/a\t0.1s", 0, "hidden"),
        ("go test ./... | head -1", "ok  \tshop/a\t0.1s", 0, "hidden"),
        ("go test ./typo", "stat typo: directory not found\nFAIL\t./typo [setup failed]", 1, ""),
        ("pytest", "bash: pytest: command not found", 127, ""),
        ("timeout 9 pytest", "...", 124, "hidden"),
        ("pytest --cov", "3 passed in 1s", 1, "hidden"),
        ("pytest && git push", "3 passed in 1s\nfatal: no remote", 128, "passed"),
        ("ruff check && pytest", "Found 1 error.", 1, "hidden"),
        ("nohup pytest > log &", "", 0, "running"),
        ("make check", "3 passed in 1s", 0, "passed"),
        ("make check", "", 0, ""),
        (
            "mvn test | tail",
            "[ERROR] Tests run: 4, Failures: 1, Errors: 0, Skipped: 0",
            0,
            "failed",
        ),
        ("mvn test | tail", "[INFO] Tests run: 4, Failures: 0, Errors: 0, Skipped: 0", 0, "passed"),
        ("mvn test", "[INFO] No tests to run.\n[INFO] BUILD SUCCESS", 0, "empty"),
        ("gradle test | tail", "4 tests completed, 1 failed", 0, "failed"),
        ("gradle test | tail", "BUILD SUCCESSFUL in 2s", 0, "passed"),
        ("rspec | tail", "4 examples, 0 failures", 0, "passed"),
        ("dotnet test | tail", "Failed!  - Failed: 1, Passed: 3, Skipped: 0", 0, "failed"),
    ],
)
def test_how_a_test_run_went(line, output, status, expected):
    assert outcome(line, output, status) == expected


@pytest.mark.parametrize(
    ("line", "output", "status", "expected"),
    [
        ("npx tsc --noEmit 2>&1 | head", "", 0, "passed"),
        ("npx tsc --noEmit | grep cart", "", 0, "hidden"),
        ("npx tsc | head", "a.ts(1,2): error TS2322: No.", 0, "failed"),
        ("ruff check | tail -1", "All checks passed!", 0, "passed"),
        ("ruff check --fix | tail -1", "Found 2 errors (2 fixed, 0 remaining).", 0, "passed"),
        ("mypy . || true", "Found 2 errors in 1 file (checked 9 source files)", 0, "failed"),
        ("eslint . | tail -2", "✖ 2 problems (0 errors, 2 warnings)", 0, "passed"),
        ("make lint && make test", "2 issues:", 2, "failed"),
        ("ruff check && mypy .", "Found 2 errors.", 1, "hidden hidden"),
    ],
)
def test_how_a_lint_run_went(line, output, status, expected):
    assert outcome(line, output, status, "lint") == expected


JS = "test('a', () => {}); test('b', () => {}); test('c', () => { if (RED) throw Error('no') })"
PYTHON = """import unittest
class T(unittest.TestCase):
    def test_a(self): pass
    def test_b(self): pass
    def test_c(self): assert not RED
"""
GO = """package a
import "testing"
func TestA(t *testing.T) {}
func TestB(t *testing.T) {}
func TestC(t *testing.T) { if RED == 1 { t.Fail() } }
"""
RUST = "#[test] fn a() {} #[test] fn b() {} #[test] fn c() { assert!(RED == 0) }"
CRATE = '[package]\nname = "a"\nversion = "0.1.0"\nedition = "2021"'
REAL = {
    "pytest": {"test_a.py": PYTHON},
    "python -m unittest": {"test_a.py": PYTHON},
    "jest": {"a.test.js": JS, "package.json": "{}"},
    "vitest run --globals": {"a.test.js": JS},
    "mocha --ui tdd": {"test/a.js": JS},
    "bun test": {"a.test.js": JS},
    "node --test": {"a.test.js": "const {test} = require('node:test');" + JS},
    "go test -v ./...": {"a_test.go": GO, "go.mod": "module a\ngo 1.20"},
    "cargo test --offline": {"src/lib.rs": RUST, "Cargo.toml": CRATE},
}


@pytest.mark.parametrize("runner", REAL)
def test_a_real_runners_summary_is_read_through_a_pipe(runner, project):
    need(runner.split()[0])
    line = f"{runner} 2>&1 | tail -40"
    for red, expected in (("0", "PASSED"), ("1", "FAILED")):
        project.write({name: text.replace("RED", red) for name, text in REAL[runner].items()})
        done = subprocess.run(
            ["bash", "-c", f"PYTHONDONTWRITEBYTECODE=1 {line}"],
            cwd=project.root,
            capture_output=True,
            text=True,
            check=True,
        )
        (run,) = runs(line, done.stdout)
        assert run.outcome.name == expected, done.stdout
        assert red == "1" or sum(run.counts) == 3, done.stdout


@pytest.mark.parametrize(
    ("line", "changes"),
    [
        ("sed -i 's/a/b/' cart.py", True),
        ("echo x >> cart.py", True),
        ("cat > cart.py <<E\nx = 1\nE", True),
        ("cp /tmp/old.py cart.py", True),
        ("rm tests/test_cart.py", True),
        ("git checkout -- cart.py", True),
        ("git stash pop", True),
        ("python - <<E\nopen('cart.py', 'w').write('')\nE", True),
        ("find . -name '*.py' | xargs sed -i s/a/b/", True),
        ("(" * 5000, True),
        ("sed -n 1,5p cart.py", False),
        ("echo x >> README.md", False),
        ("pytest > report.json 2>/dev/null", False),
        ("ls 2>&1 >/dev/null", False),
        ("cd /tmp && echo x > try.py", False),
        ("rm -rf dist __pycache__", False),
        ("git checkout -b fix && git add -A && git commit -m 'a > b.py' && git push", False),
    ],
    ids=lambda value: str(value)[:40],
)
def test_which_commands_may_change_source(line, changes):
    assert any(isinstance(fact, SourceEdit) for fact in facts(line)) is changes


def test_what_counts_as_source():
    for path in ("a.py", "requirements-dev.txt", "tests/fixtures/a.md", "/tmp/shop/a.py"):
        assert is_source(path, "/tmp/shop"), path
    for path in ("docs/a.md", "LICENSE", "/tmp/try.py", "/home/me/.claude/plans/a.json"):
        assert not is_source(path, "/tmp/shop"), path


WORDS = [
    "pytest",
    "npm",
    "run",
    "test",
    "git",
    "bash",
    "-c",
    "uv",
    "cd",
    "echo",
    "set",
    "sed",
    "-i",
]
WORDS += ["go", "python", "-m", "--", "if", "fi", "for", "<<", "E", "$(", "$?", "&&", "||", "head"]


@given(
    st.lists(st.sampled_from([*WORDS, *"|&;(){}<>'\"\\\n!#"]), max_size=12).map(" ".join),
    st.sampled_from(["", "1 passed in 1s", "FAIL", "Ran x\nOK", "\x00\ud800"]),
    st.sampled_from([0, 1, None]),
)
def test_any_line_is_read_and_no_failure_becomes_a_pass(line, output, status):
    passed = [run for run in runs(line, output, status) if run.outcome.name == "PASSED"]
    assert not passed or status == 0 or output.startswith("1 passed")


def test_the_hooks_path_imports_nothing_slow():
    modules = [f"sayso.agents.{each}.transcript" for each in ("claude_code", "codex", "gemini_cli")]
    code = (
        f"import sys; before = set(sys.modules); import sayso.guard.evidence, {','.join(modules)}"
    )
    code += "; print(*set(sys.modules) - before)"
    loaded = subprocess.check_output([sys.executable, "-c", code], text=True).split()
    assert not {"dataclasses", "typing", "pathlib", "subprocess", "glob"} & set(loaded)
    assert {name.split(".")[0] for name in loaded} <= {"sayso", *sys.stdlib_module_names}
