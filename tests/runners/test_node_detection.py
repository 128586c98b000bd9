"""Finding JavaScript tests from the files alone."""

import json

import pytest
from hypothesis import given
from hypothesis import strategies as st

from sayso.config.schema import ChecksConfig
from sayso.runners import steps_beside_tests
from sayso.runners.node import RUNNERS
from sayso.runners.node.detection import other_scripts
from sayso.runners.node.scripts import resolve
from support import jobs

BY_NAME = {runner.name: runner for runner in RUNNERS}


def package(test=None, scripts=None, **fields):
    return json.dumps(
        {"scripts": {**({"test": test} if test else {}), **(scripts or {})}, **fields}
    )


def found(project, files):
    project.write(files)
    tree = jobs.head_tree(project)
    suites = [(s.runner.name, s.root, s.command) for r in RUNNERS for s in r.detect(tree)]
    return sorted(suites + [("other", *script) for script in other_scripts(tree)])


@pytest.fixture
def tree(project):
    scripts = {
        "test:unit": "jest -i",
        "test:unit:watch": "vitest",
        "lint": "xo",
        "loop": "npm run loop",
    }
    project.write({"package.json": package("npm run lint && npm run test:unit", scripts)})
    return jobs.head_tree(project)


def test_runners_are_found_behind_scripts_and_wrappers(tree):
    expected = {
        "npm run lint && vitest run --coverage && tsc": ("vitest", "vitest run --coverage"),
        "cross-env NODE_ENV=test jest": ("jest", "export NODE_ENV=test && jest"),
        "c8 --100 node --test test/*.js": ("node:test", "c8 --100 node --test test/*.js"),
        "node --import tsx --test": ("node:test", "node --import tsx --test"),
        "tsx --test 'a b/*.ts'": ("node:test", "tsx --test 'a b/*.ts'"),
        "react-scripts test --env=jsdom": ("jest", "react-scripts test --env=jsdom"),
        "node --trace-warnings node_modules/jest/bin/jest.js": (
            "jest",
            "node --trace-warnings node_modules/jest/bin/jest.js",
        ),
        "npm run test:unit -- --silent": ("jest", "jest -i --silent"),
        "npm run test:unit --silent a.js": ("jest", "jest -i a.js"),
        "yarn -s test:unit --silent": ("jest", "jest -i --silent"),
        "nyc pnpm run test:unit": ("jest", "nyc jest -i"),
        "node --run test:unit": ("jest", "jest -i"),
        "run-s lint 'test:*'": ("jest", "jest -i"),
        "npx --yes mocha -r x": ("mocha", "mocha -r x"),
        "pnpm vitest run": ("vitest", "vitest run"),
        "dotenv -e .env -- bun test": ("bun", "dotenv -e .env -- bun test"),
    }
    for command, wanted in expected.items():
        steps = [step for step in resolve(command, "", tree) if step.runner]
        assert [(step.runner[0], step.line()) for step in steps] == [wanted], command


def test_a_change_of_folder_ends_with_its_subshell(tree):
    steps = resolve("(cd web && jest) && jest", "", tree)
    assert [step.folder for step in steps] == ["web", ""]


def test_a_configured_command_is_recognised_only_if_all_of_it_would_run(tree):
    recognises = BY_NAME["jest"].recognises
    for command in ("npm test", "make data && npx jest", "jest && eslint ."):
        assert recognises(command, tree), command
    for command in ("jest && pytest", "ava && jest", "vitest && jest", "echo jest", "npm run loop"):
        assert not recognises(command, tree), command


def test_no_step_of_a_test_script_is_dropped(project):
    test = "tsc --noEmit && jest && vite build && npx playwright test && cypress run && publint"
    scripts = {"posttest": "c8 check-coverage && node size.js && rimraf tmp && codecov"}
    built = "(cd . && vite build) && export CI=true &&"
    assert found(project, {"package.json": package(test, scripts)}) == [
        ("jest", "", "npm test"),
        ("other", "", f"{built} cypress run"),
        ("other", "", f"{built} playwright test"),
    ]
    beside = steps_beside_tests(jobs.head_tree(project), ChecksConfig())
    assert [step.line() for step in beside] == ["tsc --noEmit", "publint", "node size.js"]


def test_a_configured_command_keeps_its_linters(tree):
    beside = steps_beside_tests(tree, ChecksConfig(test="npm test"))
    assert [step.line() for step in beside] == ["xo"]


def test_any_text_resolves_without_an_error(tree):
    words = (
        "npm yarn pnpm turbo npx run test exec c8 jest node --run -- -C && ; || | ( ) ' A=1 cd #"
    )

    @given(st.lists(st.sampled_from(words.split()) | st.text(max_size=4)).map(" ".join))
    def resolves(command):
        assert all(step.line() for step in resolve(command, "", tree))

    resolves()
    assert not any(step.runner for step in resolve("(" * 9000 + "jest" + ")" * 9000, "", tree))
    assert len(resolve("(" * 900 + "jest" + ")" * 900, "", tree)) == 1


@pytest.mark.parametrize(
    ("files", "suites"),
    [
        ({"package.json": package("jest"), "yarn.lock": ""}, [("jest", "", "yarn test")]),
        ({"package.json": package("vitest"), "bun.lock": ""}, [("vitest", "", "bun run test")]),
        (
            {"package.json": b'\xef\xbb\xbf{"scripts":\r\n{"test":"jest"}}'},
            [("jest", "", "npm test")],
        ),
        ({"package.json": package("xo && ava")}, [("other", "", "npm test")]),
        (
            {"package.json": package("jest && ava")},
            [("jest", "", "npm test"), ("other", "", "export CI=true && ava")],
        ),
        ({"package.json": package('echo "Error: no test specified" && exit 1')}, []),
        ({"package.json": '{"scripts": [', "a/package.json": '{"scripts": {"test": 1}}'}, []),
        ({"package.json": package(devDependencies={"jest": "*"})}, [("jest", "", "npx jest")]),
        ({"a.test.mjs": "import test from 'node:test';"}, [("node:test", "", "node --test")]),
        (
            {"web/package.json": package("jest"), "tests/fixtures/a/package.json": package("jest")},
            [("jest", "web", "npm test")],
        ),
        (
            {"package.json": package("cd web && npm test"), "web/package.json": package("jest")},
            [("jest", "", "npm test")],
        ),
        (
            {
                "package.json": package("npm run check -ws", workspaces=["a"]),
                "a/package.json": package(scripts={"check": "jest"}),
            },
            [("jest", "", "npm test")],
        ),
        (
            {
                "package.json": package("vitest", workspaces=["a"]),
                "vitest.workspace.ts": "",
                "a/package.json": package("vitest"),
            },
            [("vitest", "", "npm test")],
        ),
    ],
)
def test_detection(project, files, suites):
    assert found(project, files) == suites


@pytest.mark.parametrize(
    "script",
    [
        "pnpm -r test",
        "pnpm --filter './packages/*' run test",
        "npm test --workspaces --if-present",
        "yarn workspaces foreach -A run test",
        "turbo run build test",
        "nx run-many -t test",
    ],
)
def test_a_script_that_fans_out_gives_way_to_each_packages_own(project, script):
    files = {
        "package.json": package(script),
        "pnpm-workspace.yaml": "packages:\r\n  # a\r\n  - packages/*\r\n  - '!packages/old'\r\n",
        "packages/a/package.json": package("jest"),
        "packages/b/package.json": package("uvu"),
        "packages/old/package.json": package("jest"),
    }
    assert found(project, files) == [
        ("jest", "packages/a", "pnpm test"),
        ("other", "packages/b", "pnpm test"),
    ]


def test_what_steers_tests_comes_from_the_tests_side():
    code = package("echo ok", {"build": "new"}, jest={"testMatch": []}, type="module").encode()
    tests = package("npm run all", {"build": "old", "all": "jest"}).encode()
    jest = BY_NAME["jest"]
    assert json.loads(jest.mix("web/package.json", code, tests)) == {
        "scripts": {"test": "npm run all", "build": "new", "all": "jest"},
        "type": "module",
    }
    assert jest.mix("package.json", code, code) is code
    assert jest.mix("package.json", code, b"{") is code
    assert jest.mix("jest.config.js", b"deselects", None) is None
    assert jest.mix("cart.js", b"new", b"old") == b"new"
    assert BY_NAME["vitest"].mix("a/vitest.config.mts", b"new", b"old") == b"old"


def test_vites_configuration_goes_with_the_tests_only_when_their_part_differs():
    old = b"export default defineConfig({ base: '/', test: { globals: true } })"
    excluding, moved = old.replace(b"true", b"true, exclude: ['a']"), old.replace(b"/", b"/shop")
    assert BY_NAME["vitest"].mix("vite.config.ts", excluding, old) == old
    assert BY_NAME["vitest"].mix("vite.config.ts", moved, old) == moved
