"""Gates that nothing enforces: scripts and targets by their usual names, and configured tools."""

import posixpath
import re
from collections.abc import Iterator

from sayso.git import Tree
from sayso.paths import DEMOS, is_other_project, under
from sayso.runners.base import files_named
from sayso.runners.command import MAKEFILES, make_targets
from sayso.runners.gates.justfile import read_justfile
from sayso.runners.gates.model import Line, Origin
from sayso.runners.gates.scope import used_packages
from sayso.runners.gates.settings import table
from sayso.runners.manifests.base import read_toml
from sayso.runners.node.packages import join, packages_of
from sayso.runners.python import extensions
from sayso.runners.toolchain import folders, outermost

# In the order in which they run. Of each row, the first that the project has.
_NAMES = (
    ("generate:types", "codegen", "typegen"),
    ("build", "compile"),
    ("typecheck", "type-check", "check-types", "check:types", "types", "tsc", "mypy", "pyright"),
    ("lint", "lint:check", "lint:fix"),
    ("format:check", "format-check", "fmt:check", "fmt-check", "check-format", "prettier:check",
     "format", "fmt"),
)  # fmt: skip
# Each tool's table in pyproject.toml, its own files, and its command.
_PYTHON_TOOLS = (
    ("mypy", ("mypy.ini", ".mypy.ini"), "mypy ."),
    ("pyright", ("pyrightconfig.json",), "pyright"),
    ("basedpyright", (), "basedpyright"),
    ("ty", ("ty.toml",), "ty check"),
    ("ruff", ("ruff.toml", ".ruff.toml"), "ruff check ."),
    ("flake8", (".flake8",), "flake8"),
    ("ruff.format", (), "ruff format --check ."),
    ("black", (), "black --check ."),
    ("isort", (".isort.cfg",), "isort --check-only ."),
)
_SHARED_SETTINGS = ("pyproject.toml", "setup.cfg", "tox.ini")


def scripts(tree: Tree) -> Iterator[Line]:
    packages = [each for each in packages_of(tree).by_root.values() if is_own(each.root)]
    packages.sort(key=lambda package: len(used_packages(package.root, tree)))
    makefiles = [p for p in files_named(tree, *MAKEFILES) if is_own(posixpath.dirname(p))]
    targets = {p: make_targets(tree, posixpath.dirname(p)) for p in makefiles if p.count("/") < 2}
    justfile = read_justfile(tree, "")
    for names in (*_NAMES, ("check",)):
        for package in packages:
            for name in [name for name in names if name in package.scripts][:1]:
                yield f"npm run {name}", Origin(package.path("package.json"), package.root)
        for path, known in targets.items():
            for name in [name for name in names if name in known][:1]:
                yield f"make {name}", Origin(path, posixpath.dirname(path))
        for name in [name for name in names if name in justfile.rules][:1]:
            yield f"just {name}", Origin(justfile.path)


def configured_tools(tree: Tree) -> Iterator[Line]:
    yield from _python(tree)
    for path in files_named(tree, "manage.py"):
        folder = posixpath.dirname(path)
        is_untracked = re.search(r"(?m)^[^#!\n]*migrations", tree.text(".gitignore"))
        if is_own(folder) and "django" in tree.text(path) and not is_untracked:
            yield "python manage.py makemigrations --check", Origin(path, folder)
    for folder in filter(is_own, folders(files_named(tree, "setup.py", "pyproject.toml"))):
        if command := extensions.build_command(folder, tree):
            source = join(folder, "setup.py" if "setup.py" in command else "pyproject.toml")
            yield command, Origin(source, folder, title="build_ext")
    yield from _go(tree)
    yield from _cargo(tree)


def is_own(folder: str) -> bool:
    return not (is_other_project(folder) or under(f"{folder}/", DEMOS | {"tests", "test"}))


def _python(tree: Tree) -> Iterator[Line]:
    names = [name for _, own, _ in _PYTHON_TOOLS for name in own]
    for folder in filter(is_own, folders(files_named(tree, *_SHARED_SETTINGS, *names))):
        project, *shared = (join(folder, name) for name in _SHARED_SETTINGS)
        tables = table(read_toml(tree, project), "tool")
        for tool, own, command in _PYTHON_TOOLS:
            *above, last = tool.split(".")
            sources = [project] * (last in table(tables, *above))
            sources += [path for name in own if (path := join(folder, name)) in tree]
            sources += [path for path in shared if f"[{tool}]" in tree.text(path)]
            for source in sources[:1]:
                lists_its_files = tool == "mypy" and re.search(
                    r"(?ms)^\[(tool\.)?mypy\]((?!^\[).)*^(files|packages|modules) *=",
                    tree.text(source),
                )
                origin = Origin(source, folder, guessed=not lists_its_files)
                yield "mypy" if lists_its_files else command, origin


def _go(tree: Tree) -> Iterator[Line]:
    for folder in folders(files_named(tree, "go.mod")):
        origin = Origin(join(folder, "go.mod"), folder)
        if not any(path.endswith("_test.go") for path in tree.entries):  # else the tests build it
            yield "go build ./...", origin
        has_settings = any(join(folder, f".golangci.{end}") in tree for end in ("yml", "yaml"))
        yield "golangci-lint run" if has_settings else "go vet ./...", origin
        yield "gofmt -l .", origin


def _cargo(tree: Tree) -> Iterator[Line]:
    for folder in outermost(files_named(tree, "Cargo.toml")):
        origin = Origin(join(folder, "Cargo.toml"), folder)
        if not tree.mentioning(["#[test]", "::test]"], ["*.rs"]):  # else the tests build it
            yield "cargo check --workspace", origin
        if "lints.clippy" in tree.text(origin.source) or join(folder, "clippy.toml") in tree:
            yield "cargo clippy --workspace", origin
        if any(join(folder, name) in tree for name in ("rustfmt.toml", ".rustfmt.toml")):
            yield "cargo fmt --all --check", origin
