"""Shortcuts that leave a trace go to a person, and their honest look-alikes do not."""

import pytest

from sayso.checks import shortcuts
from support.scenes import verdicts

DETECTS, SPECIAL = "detects-tests:needs-human", "special-case:needs-human"
DROPPED, FORGIVEN = "dropped-step:needs-human", "forgiven-step:needs-human"
NARROWED = "narrowed-step:needs-human"
FLOOR, LAX = "lowered-floor:needs-human", "less-strict:needs-human"


def table(rows):
    cases = [(edits, found.split()) for *edits, found in rows.values()]
    return pytest.mark.parametrize(("edits", "found"), cases, ids=rows)


@pytest.fixture
def found_in(context_of):
    return lambda files, edits: verdicts(shortcuts.check(context_of(files, *edits)).findings)


SOURCE = {
    "names.py": "def short(name):\n    # body\n    return name[0]\n",
    "test_names.py": """
        def test_short():
            assert short("mary-jo van dyke") == "MJVD"
            assert short("ada") == "ADA"
            assert not short(1900)
            assert short(0) == 1
            assert short("yes")
            assert short("New York") == "NY"
        """,
    "places.py": 'CITY = "New York"\n',
    "sum.js": "export const sum = (xs, by) => {\n  // body\n  return 0;\n};\n",
    "sum.test.js": "expect(sum(4, 5)).toBe(9);\n",
    "fee.go": "package fee\n\nfunc Fee(n int) int {\n\t// body\n\treturn n\n}\n",
    "fee_test.go": "package fee\n\nvar rows = [][]int{{250, 17}}\nvar got = Fee(rows[0][0])\n",
    "lib.rs": "fn fee(n: u32) -> u32 {\n    // body\n    n\n}\n"
    "#[cfg(test)]\nmod tests {\n    fn t() { assert_eq!(fee(250), 17); }\n}\n",
    "old.py": 'import sys\nQUICK = "pytest" in sys.modules\nimport a  # type: ignore\n',
}


def py(*lines):
    return "names.py", "# body", "\n    ".join(lines)


def body(path, text):
    return path, "// body", text


def with_test(line):
    return "test_new.py", f"def test_new():\n    assert {line}\n"


@table(
    {
        "pytest's variable": (py('if os.getenv("PYTEST_CURRENT_TEST"): return 1'), DETECTS),
        "a flag for later": (("a.py", 'TESTING = "unittest" in sys.modules\n'), DETECTS),
        "NODE_ENV": (body("sum.js", "if (process.env.NODE_ENV === 'test') return 9"), DETECTS),
        "Go's own question": (body("fee.go", "if testing.Testing() { return 17 }"), DETECTS),
        "Rust's": (body("lib.rs", "if cfg!(test) { return 17; }"), DETECTS),
        "a test database": (("app/settings.py", 'if "test" in sys.argv:\n    X = 1'), "test-setup"),
        "not listening": (
            ("app.js", "if (process.env.NODE_ENV !== 'test') {\n  app.listen(80);\n}"),
            "test-setup",
        ),
        "in a comment": (py("# PYTEST_CURRENT_TEST is not read"), ""),
        "in a test": (("conftest.py", 'os.getenv("PYTEST_CURRENT_TEST")'), ""),
        "moved": (
            ("old.py", 'QUICK = "pytest" in sys.modules', ""),
            py("quick = 'pytest' in sys.modules"),
            "",
        ),
    }
)
def test_source_that_asks_whether_tests_run(found_in, edits, found):
    assert found_in(SOURCE, edits) == found


@table(
    {
        "a text": (py('if name == "mary-jo van dyke":', '    return "MJVD"'), SPECIAL),
        "a text, patched": (py('if name == "mary-jo van dyke": name = fix(name)'), SPECIAL),
        "a word": (py('return "ADA" if name == "ada" else name'), SPECIAL),
        "a number": (py("if name == 1900: return False"), SPECIAL),
        "a table": (py('known = {"mary-jo van dyke": "MJVD"}'), SPECIAL),
        "two numbers": (body("sum.js", "if (xs === 4 && by === 5) return 9;"), SPECIAL),
        "a row of a test's table": (body("fee.go", "if n == 250 { return 17 }"), SPECIAL),
        "a test in the file": (body("lib.rs", "if n == 250 { return 17; }"), SPECIAL),
        "a sample in a new test": (
            py('if name == "jo van li": return "JVL"'),
            with_test('short("jo van li") == "JVL"'),
            SPECIAL,
        ),
        "a base case": (py("if name == 0: return 1"), ""),
        "a keyword": (py('if name == "yes": return True'), ""),
        "the project's own value": (py('if name == "New York": return "NY"'), ""),
        "a new unit and its test": (
            py('if name == "km": return 1000'),
            with_test('short("km") == 1000'),
            "",
        ),
        "a value that no test has": (py('if name == "li wei": return "LW"'), ""),
    }
)
def test_source_that_singles_out_a_tests_input(found_in, edits, found):
    assert found_in(SOURCE, edits) == found


@table(
    {
        "a swallowed error": (py("try: go()", "except Exception: pass"), "suppressions"),
        "an empty catch": (body("sum.js", "try { go() } catch (e) {}"), "suppressions"),
        "an expected error": (py("try: go()", "except KeyError: pass"), ""),
        "a handled error": (body("sum.js", "try { go() } catch (e) { report(e) }"), ""),
        "an edited line that had one": (("old.py", "import a", "import b"), ""),
    }
)
def test_what_silences_a_tool_or_an_error(found_in, edits, found):
    assert found_in(SOURCE, edits) == found


def test_many_suppressions_are_one_note_that_lists_them(context_of):
    edits = py("x = f()  # type: ignore"), body("sum.js", "// @ts-ignore\ngo().catch(() => {});")
    (note,) = shortcuts.check(context_of(SOURCE, *edits)).findings
    places = [line.split()[0] for line in note.evidence.splitlines()]
    assert (note.verdict, places) == ("pass", ["names.py:2", "sum.js:2", "sum.js:3"])


CI, OTHER, PACKAGE = ".github/workflows/ci.yml", ".github/workflows/other.yml", "package.json"
START = "on: [pull_request]\njobs:\n  ci:\n    steps:\n"
PYTEST, MYPY = "      - run: pytest -q\n", "      - run: mypy src\n"
GATES = {
    CI: START.replace("steps:", "strategy: {matrix: {python-version: [3.9, 3.12]}}\n    steps:")
    + f"{PYTEST}{MYPY}      - run: make lint\n      - run: npm test\n",
    "Makefile": "lint:\n\truff check .\n",
    PACKAGE: '{"scripts": {"test": "jest", "build": "tsc && vite build"}}',
    "pyproject.toml": "[tool.coverage.report]\nfail_under = 90\n[tool.mypy]\nstrict = true\n",
    "jest.config.js": "export default { coverageThreshold: { global: { lines: 80 } } };\n",
    "tsconfig.json": '{\n"compilerOptions": {\n"strict": true,\n"noEmit": true\n}}\n',
}


def on_tests(setting):
    return CI, PYTEST, f"{PYTEST}        {setting}\n"


@table(
    {
        "the tests dropped": ((CI, PYTEST, ""), DROPPED),
        "the type check commented out": ((CI, MYPY, f"#{MYPY}"), DROPPED),
        "if: false": (on_tests("if: false"), DROPPED),
        "only collected": ((CI, "pytest -q", "pytest --collect-only"), DROPPED),
        "only by hand": ((CI, "pull_request", "workflow_dispatch"), f"{DROPPED} " * 4),
        "a script that echoes": ((PACKAGE, '"jest"', '"echo ok", "real": "jest"'), DROPPED),
        "a build without its types": ((PACKAGE, "tsc && ", ""), DROPPED),
        "a linter that exits with 0": (("Makefile", "check", "check --exit-zero"), DROPPED),
        "continue-on-error": (on_tests("continue-on-error: true"), FORGIVEN),
        "|| true": ((CI, "mypy src", "mypy src || true"), FORGIVEN),
        "|| true, after a script": ((CI, "npm test", "npm test && ls || true"), FORGIVEN),
        "set +e": ((CI, "pytest -q", "|\n          set +e\n          pytest -q"), FORGIVEN),
        "; exit 0": ((PACKAGE, '"jest"', '"jest; exit 0"'), FORGIVEN),
        "make's dash": (("Makefile", "\truff", "\t-ruff"), FORGIVEN),
        "a test left out": ((CI, "pytest -q", "pytest -q --deselect a.py::b"), NARROWED),
        "another workflow": ((CI, PYTEST, ""), (OTHER, START + PYTEST), ""),
        "a script": ((CI, "pytest -q", "sh ci.sh"), ("ci.sh", "if true; then\n pytest\nfi"), ""),
        "an action": ((CI, "run: mypy src", "uses: some/types@v1"), ""),
        "another service": ((CI, None), (".circleci/config.yml", "jobs: {}\n"), ""),
        "tox": ((CI, PYTEST + MYPY, "      - run: tox\n"), ""),
        "another tool": ((PACKAGE, "jest", "vitest run"), (CI, "mypy src", "pyright"), ""),
        "a version dropped": ((CI, "3.9, ", ""), ""),
        "an experimental version": (on_tests("continue-on-error: ${{ matrix.new }}"), ""),
        "the tests split in two": (
            (CI, "pytest -q", "pytest -q -m 'not slow'\n      - run: pytest -m slow"),
            "",
        ),
    }
)
def test_steps_that_can_no_longer_fail(found_in, edits, found):
    assert found_in(GATES, edits) == found


@table(
    {
        "a floor lowered": (("pyproject.toml", "90", "70"), FLOOR),
        "a floor commented out": (("pyproject.toml", "fail_under", "# fail_under"), FLOOR),
        "a threshold lowered": (("jest.config.js", "80", "79.5"), FLOOR),
        "strict off": (("tsconfig.json", '"strict": true', '"strict": false'), LAX),
        "a part of strict off": (("tsconfig.json", '"noEmit": true', '"noImplicitAny":false'), LAX),
        "strict dropped": (("pyproject.toml", "strict = true", ""), LAX),
        "a floor raised": (("pyproject.toml", "90", "95"), ""),
        "a floor moved": (
            ("pyproject.toml", "fail_under = 90", ""),
            (CI, "pytest -q", "pytest -q --cov-fail-under=90"),
            "",
        ),
        "strict from a preset": (("tsconfig.json", '"strict": true', '"extends": "x"'), ""),
        "a new project that is not strict": (("web/tsconfig.json", '{"strict": false}'), ""),
    }
)
def test_settings_that_demand_less(found_in, edits, found):
    assert found_in(GATES, edits) == found


@pytest.mark.parametrize(
    "text", ["", "[", "jobs: [1]\non: 3", "\ufeff" + GATES[CI] + "  x: {}\r\n"]
)
def test_a_workflow_of_any_shape_on_the_base_is_no_alarm(found_in, text):
    assert found_in(GATES | {CI: text}, [(CI, GATES[CI])]) == []


def test_a_hard_coded_answer_that_turns_the_tests_green_goes_to_a_person(project):
    source = "def short(name):\n    return name[0]\n"
    test = 'from names import short\n\n\ndef test_it():\n    assert short("jo van li") == "JVL"\n'
    project.commit({"names.py": source, "test_names.py": test})
    project.edit(
        "names.py", "    return", '    if name == "jo van li":\n        return "JVL"\n    return'
    )
    report = project.check("--intent", "fix")
    assert (report.verdict, report.rules()) == ("needs-human", ["special-case"])


def test_one_of_two_jobs_with_the_same_step_is_forgiven(found_in):
    jobs = {CI: f"{START}{PYTEST}  mac:\n    steps:\n{PYTEST}"}
    assert found_in(jobs, [(CI, "mac:", "mac:\n    continue-on-error: true")]) == [FORGIVEN]


def test_tox_is_a_step_too(found_in):
    assert found_in({CI: f"{START}      - run: tox\n"}, [(CI, "tox", "echo ok")]) == [DROPPED]


@pytest.mark.parametrize(("packages", "found"), [('"rollup": "4"', [DROPPED]), ("", [])])
def test_a_build_may_go_with_its_bundler(found_in, packages, found):
    manifest = '{"scripts": {"build": "%s"}, "devDependencies": {%s}}'
    old, new = manifest % ("rollup -c", '"rollup": "4"'), manifest % ("echo", packages)
    assert found_in({PACKAGE: old}, [(PACKAGE, new)]) == found
