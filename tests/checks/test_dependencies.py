"""A new dependency is installed and locked, and shipped code imports only what is declared."""

import json
import subprocess
import sys

import pytest

from sayso.checks import dependencies
from sayso.runners.manifests import ECOSYSTEMS
from sayso.runners.manifests.base import numbers
from support.checks import run_check
from support.tools import need

IGNORED = {".gitignore": "node_modules\n.venv\n"}


def found(project):
    findings = run_check(dependencies.check, project).findings
    return {(f.rule, f.subject): f.verdict.value for f in findings}


def package(needs=(), dev=(), **fields):
    lists = {"dependencies": needs, "devDependencies": dev}
    tables = {k: v if isinstance(v, dict) else dict.fromkeys(v, "^1.0.0") for k, v in lists.items()}
    return json.dumps({"name": "shop", **tables, **fields}, indent=1)


def node_modules(**needs):
    return {f"node_modules/{name}/package.json": package(each) for name, each in needs.items()}


def install(project, **distributions):
    """Each is the module that it holds, then its requirements."""
    subprocess.run(
        [sys.executable, "-m", "venv", "--without-pip", project.root / ".venv"], check=True
    )
    (site,) = project.root.glob(".venv/lib/*/site-packages")
    for name, (module, *needs) in distributions.items():
        metadata = f"Name: {name}\nVersion: 1.0\n" + "".join(f"Requires-Dist: {n}\n" for n in needs)
        info = site / f"{name}-1.0.dist-info"
        project.write({info / "METADATA": metadata, info / "RECORD": f"{module}/__init__.py,,\n"})


def pyproject(needs=(), dev=(), **extras):
    optional = "".join(f"{name} = {list(each)}\n" for name, each in extras.items())
    return (
        f'[project]\nname = "shop"\nversion = "1"\ndependencies = {list(needs)}\n'
        f"[project.optional-dependencies]\n{optional}[dependency-groups]\ndev = {list(dev)}\n"
    )


@pytest.mark.parametrize(
    "command",
    [
        "npm install --package-lock-only --offline --no-audit",
        "pnpm install --lockfile-only --offline",
        "yarn install --offline",
        "bun install --lockfile-only",
        "uv lock --offline --no-cache",
        "cargo generate-lockfile --offline",
    ],
    ids=lambda command: command.split()[0],
)
def test_a_new_dependency_fails_until_its_own_tool_has_locked_it(project, command):
    tool, *arguments = command.split()

    def files(name, *needs):
        if tool == "uv":
            sources = "".join(f'{each} = {{path = "{each}"}}\n' for each in needs)
            text = pyproject(needs).replace("shop", name) + f"[tool.uv.sources]\n{sources}"
            return {"pyproject.toml": text}
        if tool == "cargo":
            listed = "".join(f'{each} = {{path = "{each}"}}\n' for each in needs)
            text = f'[package]\nname = "{name}"\nversion = "1.0.0"\n[dependencies]\n{listed}'
            return {"Cargo.toml": text, "src/lib.rs": ""}
        specs = {each: f"file:./{each}" for each in needs}
        return {"package.json": package(specs, name=name, version="1.0.0")}

    def lock():
        python = ["--python", sys.executable] * (tool == "uv")
        subprocess.run([need(tool), *arguments, *python], cwd=project.root, check=True)

    project.write({f"{n}/{path}": text for n in ("old", "new") for path, text in files(n).items()})
    project.write(IGNORED | files("shop", "old"))
    lock()
    project.commit()
    project.write(files("shop", "old", "new"))
    assert found(project)["not-in-lockfile", "new"] == "fail"
    lock()
    assert ("not-in-lockfile", "new") not in found(project)


@pytest.mark.parametrize(
    ("manifest", "text", "lockfile", "locked"),
    [
        (
            "pyproject.toml",
            '[tool.poetry.dependencies]\npython = "^3.9"\nOld_One = "^2"\nnew = {version = "1"}',
            "poetry.lock",
            '[[package]]\nname = "old-one"\nversion = "2.1"\n[package.dependencies]\nsix = "*"',
        ),
        (
            "pyproject.toml",
            pyproject(["old.one[a]>=2", "new"]),
            "pdm.lock",
            '[[package]]\nname = "old-one"\nversion = "2.1"\ndependencies = ["six>1"]',
        ),
        (
            "Pipfile",
            '[packages]\nold-one = "*"\n[dev-packages]\nnew = "*"',
            "Pipfile.lock",
            '{"default": {"old-one": {"version": "==2.1"}}}',
        ),
        (
            "requirements.in",
            "old-one  # why\n-r a.in\nnew",
            "requirements.txt",
            "old-one==2.1 \\\n",
        ),
        (
            "package.json",
            package(["@a/old", "new"]),
            "yarn.lock",
            '__metadata:\n  version: 8\n\n"@a/old@npm:^1.0.0, @a/old@npm:^1.1":\n  version: 2.1\n',
        ),
        (
            "go.mod",
            "module a\nrequire (\n\tb.c/old v2.1.0 // indirect\n)\nrequire new v1.0.0\n",
            "go.sum",
            "b.c/old v2.1/go.mod h1:a=\n",
        ),
    ],
)
def test_other_lockfiles_are_read(scenes, manifest, text, lockfile, locked):
    tree = scenes.tree({manifest: text, lockfile: locked})
    (ecosystem,) = [each for each in ECOSYSTEMS if each.read(manifest, tree)]
    (lock,) = ecosystem.locks(manifest, tree)
    versions = [lock.versions.get(d.name) for d in ecosystem.read(manifest, tree).dependencies]
    assert [each and list(map(numbers, each)) for each in versions] == [[(2, 1, 0)], None]
    for broken in ("[", "[]", "package = 1\nproject = 2", '{"packages": [], "dependencies": 1}'):
        tree = scenes.tree({manifest: broken, lockfile: broken})
        assert ecosystem.read(manifest, tree).dependencies == ()
        assert not any(any(lock.versions.values()) for lock in ecosystem.locks(manifest, tree))


def test_what_a_node_package_adds(project):
    locked = {f"node_modules/{n}": {"version": "1.0.0"} for n in ("old", "raised", "had", "away")}
    lock = {"package-lock.json": json.dumps({"packages": locked}), "yarn.lock": "# given up\n"}
    project.commit(IGNORED | lock | {"package.json": package(["old", "raised"])})
    needs = dict.fromkeys(["old", "had", "away", "invented"], "^1.0.0") | {"raised": "^2.0.0"}
    project.write(node_modules(old=[], raised=[], had=[]))
    project.write({"package.json": package(needs, peerDependencies={"react": "*"})})
    project.write({"examples/a/package.json": package(["sample"])})
    assert found(project) == {
        ("not-in-lockfile", "invented"): "fail",
        ("not-in-lockfile", "raised"): "fail",
        ("not-installed", "invented"): "unverified",
        ("not-installed", "away"): "unverified",
    }


def test_what_a_python_project_adds(project):
    install(project, PyYAML=["yaml"], pytest=["pytest"])
    before = pyproject([], ["pytest"], docs=["sphinx"])
    project.commit(IGNORED | {"pyproject.toml": before, "requirements.txt": "moved\n"})
    needs = ["pyyaml", "moved", "invented>=2", "pywin32; os_name == 'nt'", "here; os_name != 'nt'"]
    project.write({"pyproject.toml": pyproject(needs, ["pytest", "plug"], docs=["sphinx", "furo"])})
    assert found(project) == {
        ("not-installed", n): "unverified" for n in ("invented", "here", "plug")
    }
    assert len(run_check(dependencies.check, project).not_checked) == 2

    project.commit({"pyproject.toml": before, "sayso.toml": '[checks]\nsetup = "uv sync"'})
    project.write({"pyproject.toml": pyproject(["invented"])})
    assert found(project) == {}


def test_a_project_that_the_tests_install_for_themselves_need_not_be_installed(project):
    project.commit(IGNORED)
    manifest = json.dumps({"dependencies": {"express": "^5"}})
    project.write({"tests/tools/package.json": manifest, "web/package.json": manifest})
    assert [f.path for f in run_check(dependencies.check, project).findings] == ["web/package.json"]


def test_a_function_may_import_what_comes_with_a_tool_for_development(project):
    install(project, flask=["flask", "werkzeug"], werkzeug=["werkzeug"])
    project.commit(IGNORED | {"pyproject.toml": pyproject([], ["flask"]), "shop/__init__.py": ""})
    for source, verdict in [("def f():\n    import werkzeug", "pass"), ("import werkzeug", "fail")]:
        project.write({"shop/plugin.py": source})
        assert found(project) == {("undeclared-import", "werkzeug"): verdict}


def test_what_shipped_python_imports(project):
    plain = ("packaging", "werkzeug", "faker", "byhand", "old", "guarded", "typed", "debugpy", "h2")
    modules = {
        name: [name] for name in (*plain, "redis", "dropped", "tool", "asgiref", "own", "inner")
    }
    flask = ["flask", "werkzeug", "asgiref; extra == 'async'", "h2; extra == 'other'"]
    install(project, flask=flask, pytest=["pytest", "packaging"], Pillow=["PIL"], **modules)
    dev, needs = ["pytest", "faker", "debugpy", "typed", "tool"], ["flask[async]", "pillow"]
    files = {"shop/__init__.py": "import old\n", "shop/kept.py": "import dropped\n"}
    files |= {"shop/faker.py": "", "docs/packaging.md": "", "own/__init__.py": ""}
    project.commit(
        IGNORED | files | {"pyproject.toml": pyproject([*needs, "dropped"], dev, a=["redis"])}
    )
    source = """
        import os, flask, PIL, redis, old, shop.kept, own
        import packaging.version, werkzeug, asgiref, h2
        from faker import Faker
        try:
            import guarded
        except ImportError:
            pass
        if TYPE_CHECKING:
            import typed
        def f():
            import byhand, debugpy
        """
    aside = ("tests/a.py", "scripts/a.py", "shop/settings/dev.py", "noxfile.py")
    project.write(
        {"shop/tools/search.py": "import inner\n", "shop/a.py": "import shop.tools.search"}
    )
    project.write({"shop/cart.py": source, **dict.fromkeys(aside, "import pytest\n")})
    project.write(
        {"loose.py": "import tool\n", "pyproject.toml": pyproject(needs, dev, a=["redis"])}
    )
    verdicts = dict.fromkeys(("packaging", "faker", "byhand", "dropped", "h2", "inner"), "fail")
    verdicts |= dict.fromkeys(("werkzeug", "asgiref", "debugpy", "tool"), "pass")
    assert found(project) == {("undeclared-import", name): v for name, v in verdicts.items()}


@pytest.mark.parametrize("build", ["tsc", "vite build"])
def test_what_shipped_javascript_imports(project, build):
    dev = ["jest", "chalk", "types", "elided", "tried", "lazy", "aside"]
    installed = {name: [] for name in (*dev, "qs", "glob", "old", "dropped")}
    project.write(node_modules(**installed | {"express": ["qs"], "jest": ["glob"]}))
    fields = {"main": "dist/index.js", "scripts": {"build": build}}
    files = {
        "package.json": package(["express", "dropped"], dev, **fields),
        "tsconfig.json": '{"compilerOptions": {"paths": {"@app/*": ["src/*"]}}}',
        "src/index.ts": 'import "./cart.js"; import "old"; import "dropped";',
    }
    project.commit(IGNORED | files)
    source = """
        import "fs/promises"; import "node:test"; import "express/lib"; import "old";
        import "@app/a"; import "@/a"; import "#a"; import "src/a"; import "virtual:a";
        import "qs"; import "glob"; import "invented";
        import chalk from "chalk"; chalk();
        import type { A } from "types";
        import { B } from "elided"; let b: B;
        try { require("tried"); } catch {}
        if (b) await import("lazy");
        // import "comment";
        """
    aside = ("src/cart.test.ts", "scripts/a.js", "vite.config.ts")
    project.write({"src/cart.ts": source, **dict.fromkeys(aside, 'import "aside";')})
    project.write({"package.json": package(["express"], dev, **fields)})
    verdicts = {"invented": "fail", "dropped": "fail", "qs": "pass", "glob": "pass"}
    if build == "tsc":
        verdicts |= {"chalk": "fail", "glob": "fail", "lazy": "pass"}
    assert found(project) == {("undeclared-import", name): v for name, v in verdicts.items()}


def test_with_nothing_installed_only_a_lockfile_shows_that_a_package_is_absent(project):
    project.commit({"package.json": package(["nuxt"]), "index.js": ""})
    project.write({"index.js": 'import "vue"; import "invented";'})
    assert set(found(project).values()) == {"pass"}

    project.commit({"index.js": "", "pnpm-lock.yaml": "packages:\n  vue@3.0.0: {}\n"})
    project.write({"index.js": 'import "vue"; import "invented";'})
    wanted = {("undeclared-import", "vue"): "pass", ("undeclared-import", "invented"): "fail"}
    assert found(project) == wanted


def test_breaking_or_mending_a_manifest_neither_drops_nor_adds_its_dependencies(project):
    sound = package(["express"])
    project.commit({"package.json": sound, "index.js": 'require("express");'})
    project.write({"package.json": f"{sound},"})
    assert found(project) == {}
    project.commit()
    project.write({"package.json": sound})
    assert found(project) == {}
    assert run_check(dependencies.check, project).not_checked
