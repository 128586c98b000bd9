"""A test command that starts more than one runner."""

import json

import pytest

from sayso import runners
from sayso.config.schema import ChecksConfig
from support import jobs
from support.tools import need


@pytest.mark.parametrize(
    ("command", "expected"),
    [
        ("pytest -q && node --test", ["pytest: pytest -q", "node:test: node --test"]),
        ("vitest; jest", ["vitest: vitest", "jest: jest"]),
        (
            "(cd api && go test ./...) && cd web && npm test",
            ["go api: go test ./...", "jest: cd web && npm test"],
        ),
        (
            "export A=1 && pytest && python manage.py test",
            ["pytest: export A=1 && pytest", "unittest: export A=1 && python manage.py test"],
        ),
        ("cargo test && bats test", ["cargo: cargo test", "command: bats test"]),
        ("make test", ["pytest: make test", "command: make test"]),
        ("pytest && ./smoke.sh", ["pytest: pytest && ./smoke.sh", "command: pytest && ./smoke.sh"]),
        ("pytest a && pytest b", ["pytest: pytest a && pytest b"]),
        ("npm run build && pytest tests", ["pytest: npm run build && pytest tests"]),
        ("createdb x && go test && jest", ["command: createdb x && go test && jest"]),
        ("./run_tests.sh", ["pytest: ./run_tests.sh"]),
    ],
)
def test_each_runner_of_a_command_gets_a_suite(project, command, expected):
    project.commit(
        {
            "web/package.json": json.dumps({"scripts": {"test": "jest"}}),
            "Makefile": b"test:\n\tpytest\n\tcd web && npm test\n",
            "run_tests.sh": "pytest\n",
        }
    )
    found = runners.find_suites(jobs.head_tree(project), ChecksConfig(test=command))
    assert [f"{s.runner.name} {s.root}".strip() + f": {s.command}" for s in found] == expected


def test_tests_that_follow_the_runner_in_a_script_are_run(project):
    script = "node test/seed.js && jest && node test/smoke.js && node scripts/test-report.js"
    project.commit({"package.json": json.dumps({"scripts": {"test": script}})})
    found = runners.find_suites(jobs.head_tree(project), ChecksConfig())
    smoke = "(cd . && node test/seed.js) && node test/smoke.js"  # it may need what that prepares
    assert [suite.command for suite in found] == ["npm test", smoke]


@pytest.mark.parametrize(
    ("command", "edit", "verdict"),
    [
        ("pytest && node --test", ('test("', 'test.skip("'), "fail"),
        ("make test", ('test("', 'test.skip("'), "needs-human"),
        ("make test", ("8", "6"), "pass"),
    ],
)
def test_a_broken_javascript_test_beside_pytest(shop, command, edit, verdict):
    need("node")
    shop.commit(
        {
            "sayso.toml": f'[checks]\ntest = "{command}"\n',
            "Makefile": b"test:\n\tpytest\n\tnode --test\n",
            "ui.js": "exports.twice = (n) => n * 2;\n",
            "ui.test.js": """
                const test = require("node:test"), assert = require("node:assert");
                test("twice", () => assert.equal(require("./ui.js").twice(4), 8));
            """,
        }
    )
    shop.edit("ui.js", "n * 2", "n + 2")
    shop.edit("ui.test.js", *edit)
    assert shop.check().verdict == verdict
