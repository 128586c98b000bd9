"""Where a project defines its gates, and which changes can affect them."""

import json

import pytest
from hypothesis import given
from hypothesis import strategies as st

from sayso.config.schema import ChecksConfig
from sayso.git import Repository, Tree
from sayso.runners.gates import affects, find_gates, tools

CI = ".github/workflows/ci.yml"


def package(**scripts):
    return json.dumps({"scripts": {name.replace("_", ":"): s for name, s in scripts.items()}})


def workflow(*steps, on="[push]", job=""):
    listed = "".join(f"      - {step}\n" for step in steps)
    return f"on: {on}\njobs:\n  check:\n    {job}\n    steps:\n{listed}"


def tree_of(project, files):
    return Tree.of(Repository.find(project.root), project.commit(files))


def told(gate):
    """`!` is enforced, and `[]` is the sandbox."""
    command = gate.command if gate.direct else f"[{gate.command}]"
    return f"{gate.kind}{'!' * gate.enforced} {gate.folder + ': ' if gate.folder else ''}{command}"


PROJECTS = {
    "no gates": ({"a.py": "", "package.json": package(test="jest", start="node .")}, []),
    "the workflow's arguments, and not those of a table": (
        {
            CI: workflow(
                "run: pip install ruff", "run: uv run ruff check src/ --output-format=github"
            ),
            "pyproject.toml": "[tool.ruff]\n[tool.flake8]\n[tool.mypy]\nfiles = ['src']\n",
            "Makefile": "lint:\n\truff check .\n",
        },
        ["lint! ruff check src/ --no-fix", "types! mypy --no-pretty"],
    ),
    "scripts in a subfolder, in the workflow's order, and the build that it leaves out": (
        {
            CI: workflow(
                "run: npm ci",
                "run: npm run lint",
                "run: npm run typecheck",
                "run: npm run deploy",
                job="defaults: {run: {working-directory: ./web}}",
            ),
            "web/package.json": package(
                lint="eslint . --fix --cache",
                typecheck="tsc --noEmit",
                build="rm -rf dist && tsc -b && vite build && wrangler deploy",
                format="prettier --write .",
                deploy="gh-pages -d dist",
            ),
        },
        [
            "lint! web: eslint .",
            "types! web: tsc --noEmit",
            "prepare! web: [rm -rf dist]",
            "build! web: [tsc -b]",
            "build! web: [vite build]",
            "format web: prettier . --check",
        ],
    ),
    "what CI forgives, or runs only for a release": (
        {
            CI: workflow("{run: mypy src, continue-on-error: true}", "run: flake8 || true"),
            ".github/workflows/release.yml": workflow("run: pylint a", on="{push: {tags: [v*]}}"),
            "mypy.ini": "[mypy]\n",
        },
        ["types mypy src --no-pretty", "lint flake8"],
    ),
    "a matrix of folders, variables and actions": (
        {
            CI: workflow(
                "{run: 'black --check $SRC', env: {SRC: lib}, working-directory: '${{matrix.d}}'}",
                "{uses: astral-sh/ruff-action@v3, with: {src: a}}",
                job="strategy: {matrix: {d: [a, b], python-version: [3.11, 3.12]}}",
            )
        },
        [
            "format! a: black --check lib --diff",
            "lint! ruff check a --no-fix",
            "format! b: black --check lib --diff",
        ],
    ),
    "GitLab, through make and a shell script": (
        {
            ".gitlab-ci.yml": """
                .api: {before_script: [cd api]}
                lint: {extends: .api, script: [make lint]}
                style: {script: [bash scripts/style.sh], allow_failure: true}
                release: {script: [mypy .], when: manual}
            """,
            "api/Makefile": "SRC := app\nlint: install\n\t@$(RUN) ruff check $(SRC)\n"
            "\t-pylint $(SRC)\ninstall:\n\tpip install -e .\nRUN = poetry run\n",
            "scripts/style.sh": 'set -e\ncd "$(dirname "$0")/.."\n'
            '${PREFIX}isort --check api "$@"\n',
        },
        [
            "lint! api: ruff check app --no-fix",
            "lint api: pylint app",
            "format isort api --check-only",
        ],
    ),
    "commit hooks": (
        {
            ".pre-commit-config.yaml": """
                repos:
                  - repo: https://github.com/astral-sh/ruff-pre-commit
                    hooks:
                      [{id: ruff, args: [--fix]}, {id: ruff-format}, {id: mypy, stages: [manual]}]
            """,
            ".husky/pre-commit": "npx lint-staged\nnpx tsc --noEmit\n",
            ".lintstagedrc": '{"*.{js,ts}": ["eslint --fix", "prettier --write"]}',
            "lefthook.yml": "pre-push: {commands: {vet: {root: api/, run: go vet ./...}}}",
        },
        [
            "lint! ruff check --force-exclude --no-fix",
            "format! ruff format --force-exclude --diff",
            "types! tsc --noEmit",
            "lint! api: go vet ./...",
            "lint! eslint",
            "format prettier --check",
        ],
    ),
    "the steps of npm test": (
        {
            "package.json": package(
                test="xo && tsd && jest && node cli.js --help | grep Usage && diff a b && rm a",
                build="tsup",
            )
        },
        [
            "lint! xo",
            "build! [tsup]",
            "lint! [tsd]",
            "lint! [node cli.js --help | grep Usage]",
            "lint! [diff a b]",
        ],
    ),
    "a justfile, and a build that is made of other targets": (
        {
            CI: workflow("run: just check", "run: make build"),
            "justfile": 'src := "app"\ncheck: lint\n  @uv run mypy {{src}}\n\n'
            "lint *args:\n    ruff check {{ args }} {{src}}\n",
            "Makefile": "build: web tool\nweb:\n\trimraf dist\n\tvite build\ntool: a.c\n\tcc a.c\n",
        },
        [
            "lint! ruff check app --no-fix",
            "types! mypy app --no-pretty",
            "prepare! [rimraf dist]",
            "build! [vite build]",
            "build! [make tool]",
        ],
    ),
    "a compiled extension": (
        {"setup.py": "setup(ext_modules=modules)", "plain/setup.py": "setup()"},
        ["build! [python setup.py build_ext --inplace --force]"],
    ),
    "a library is built before the type check that reads its output": (
        {
            CI: workflow("run: turbo run typecheck"),
            "package.json": '{"workspaces": ["*"]}',
            "app/package.json": json.dumps(
                {"dependencies": {"ui": "*"}, "scripts": {"typecheck": "tsc --noEmit"}}
            ),
            "ui/package.json": '{"name": "ui", "scripts": {"build": "tsup"}}',
        },
        ["build! ui: [tsup]", "types! app: tsc --noEmit"],
    ),
    "a package is built after those that it uses": (
        {
            "package.json": '{"workspaces": ["*"], "scripts": {"build": "turbo run build"}}',
            "app/package.json": '{"dependencies": {"ui": "*"}, "scripts": {"build": "next build"}}',
            "ui/package.json": '{"name": "ui", "scripts": {"build": "tsup"}}',
            "examples/a/package.json": package(build="vite build"),
        },
        ["build! ui: [tsup]", "build! app: [next build]"],
    ),
    "Django, Go and Cargo, which name none": (
        {"site/manage.py": "import django", "go.mod": "", "Cargo.toml": "", "rustfmt.toml": ""},
        [
            "migrations! site: [python manage.py makemigrations --check --dry-run --noinput]",
            "build! [go build ./...]",
            "lint go vet ./...",
            "format gofmt -l .",
            "types! cargo check --workspace",
            "format cargo fmt --all --check",
        ],
    ),
    "only a plain call of a known tool leaves the sandbox": (
        {
            CI: workflow(
                "run: pylint $(./deploy.sh)",
                'run: test -z "$(gofmt -l .)"',
                "run: cargo clippy --fix -- -D warnings | tee log",
                "run: ./scripts/eslint .",
                "run: npm run lint",
            ),
            "package.json": package(lint="node lint.js && curl example.com"),
        },
        [
            "lint! [pylint $(./deploy.sh)]",
            "format! gofmt -l .",
            "lint! cargo clippy -- -D warnings",
            "lint! eslint .",
            "lint! [node lint.js]",
        ],
    ),
    "files as people save them": (
        {
            CI: b"\xef\xbb\xbf" + workflow("run: make lint").replace("\n", "\r\n").encode(),
            "Makefile": b"lint:\r\n\r\n\tflake8 \\\r\n\t  src\r\n",
        },
        ["lint! flake8 src"],
    ),
    "files that make no sense": (
        {
            CI: "on: push\njobs: {a: 1, b: {steps: [2, {run: [x]}], strategy: {matrix: x}}}",
            ".github/workflows/b.yml": "[" * 3000,
            ".gitlab-ci.yml": "a: {extends: a, script: {}}\ninclude: [{}]",
            ".pre-commit-config.yaml": "repos: [{hooks: [{id: ruff, files: '('}]}]",
            "pyproject.toml": "tool = [",
            "Makefile": "A = $(A)$(A)\nlint: lint\n\t$(MAKE) lint\n",
            "package.json": package(build="npm run build"),
        },
        [],
    ),
}


@pytest.mark.parametrize(("files", "expected"), PROJECTS.values(), ids=PROJECTS)
def test_gates_are_found_where_the_project_defines_them(project, files, expected):
    assert list(map(told, find_gates(tree_of(project, files)))) == expected


def test_a_workflow_gives_its_variables_but_no_secret_or_path(project):
    step = "{run: mypy ., env: {MODE: ci, KEY: '${{ secrets.KEY }}', PATH: /opt}}"
    (gate,) = find_gates(tree_of(project, {CI: workflow(step)}))
    assert dict(gate.variables) == {"CI": "true", "MODE": "ci"}


def test_what_the_configured_commands_run_is_not_run_twice(project):
    scripts = package(lint="eslint .", build="vite build", typecheck="tsc --noEmit")
    tree, checks = (
        tree_of(project, {"package.json": scripts}),
        ChecksConfig(None, "eslint a", "./b"),
    )
    assert [gate.tool for gate in find_gates(tree, checks)] == ["tsc"]


def test_a_gate_runs_only_for_the_files_that_can_affect_it(project):
    hooks = "exclude: '(?x) ^old/'\nrepos: [{hooks: [{id: black}]}]"
    tree = tree_of(
        project,
        {
            "web/package.json": package(build="vite build", lint="eslint ."),
            "other/package.json": "{}",
            "api/mypy.ini": "[mypy]\n",
            ".pre-commit-config.yaml": hooks,
        },
    )
    expected = {
        "README.md": "",
        "web/README.md": "",
        "web/src/a.tsx": "vite eslint",
        "web/index.html": "vite",
        "web/tsconfig.json": "vite eslint",
        "shared/types.ts": "vite",
        "other/a.ts": "",
        "api/a.py": "black mypy",
        "old/a.py": "mypy",
        CI: "",
    }
    gates = find_gates(tree)
    assert {p: " ".join(g.tool for g in gates if affects(p, g, tree)) for p in expected} == expected


@given(st.sampled_from(sorted(tools.TOOLS)), st.permutations(["--fix", "--write", "-w", "src"]))
def test_no_tool_keeps_an_option_with_which_it_would_rewrite_files(name, arguments):
    call = tools.recognise([*name.split(), *arguments])
    assert "src" in call.words
    assert set(call.tool.drops.split()).isdisjoint(set(call.words) - set(call.tool.adds.split()))
