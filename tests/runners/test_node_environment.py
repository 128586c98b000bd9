"""Stand-ins for `node_modules`, over real installations. Nothing here uses the network."""

import io
import json
import os
import subprocess
import tarfile

import pytest

from sayso import sandbox
from sayso.runners.node import ENVIRONMENT, RUNNERS
from support import jobs
from support.tools import need

NODE_TEST = next(runner for runner in RUNNERS if runner.name == "node:test")
INSTALL = {
    "npm": "npm install --offline --no-audit",
    "pnpm": "pnpm install --offline",
    "yarn": "yarn --offline",
}


def tarball(manifest, source):
    packed = io.BytesIO()
    with tarfile.open(fileobj=packed, mode="w:gz") as archive:
        for name, text in {"package.json": json.dumps(manifest), "index.js": source}.items():
            member = tarfile.TarInfo(f"package/{name}")
            member.size = len(text)
            archive.addfile(member, io.BytesIO(text.encode()))
    return packed.getvalue()


def workspace(project, manager):
    """`app` uses `@shop/lib`, both by itself and through an installed plugin."""
    need(manager)
    lib = "workspace:*" if manager == "pnpm" else "*"
    plugin = {"name": "plugin", "version": "1.0.0", "peerDependencies": {"@shop/lib": "*"}}
    plain = {"name": "plain", "version": "1.0.0", "scripts": {"postinstall": "echo >> ran"}}
    archives = {name: f"file:{project.root}/{name}.tgz" for name in ("plugin", "plain")}
    manifests = {
        "": {"private": True, "workspaces": ["packages/*"]},
        "packages/lib/": {"name": "@shop/lib", "version": "1.0.0", "bin": {"shop": "cli.js"}},
        "packages/app/": {
            "name": "app",
            "version": "1.0.0",
            "scripts": {"test": "node --test"},
            "dependencies": {"@shop/lib": lib, **archives},
        },
    }
    project.write({f"{at}package.json": json.dumps(fields) for at, fields in manifests.items()})
    project.write({"pnpm-workspace.yaml": "packages:\n  - 'packages/*'\n"} if lib != "*" else {})
    project.write(
        {
            ".gitignore": "node_modules\n",
            "plugin.tgz": tarball(plugin, 'module.exports = require("@shop/lib");'),
            "plain.tgz": tarball(plain, "module.exports = require;"),
            "packages/lib/index.js": "module.exports = __filename;",
            "packages/lib/cli.js": "#!/usr/bin/env node\nconsole.log(__filename);",
        }
    )
    (project.root / "packages/lib/cli.js").chmod(0o755)
    subprocess.run(INSTALL[manager], shell=True, cwd=project.root, check=True)
    project.commit()


def contents(project):
    found = {}
    for folder, folders, files in os.walk(project.root):
        folders[:] = [name for name in folders if name != ".git"]
        for path in (os.path.join(folder, name) for name in [*folders, *files]):
            found[path] = os.lstat(path).st_mtime_ns
    return found


@pytest.mark.parametrize("manager", INSTALL)
def test_a_workspace_loads_the_snapshot_and_an_install_spares_the_user(project, manager):
    workspace(project, manager)
    before = contents(project)
    with jobs.job(project, NODE_TEST, ENVIRONMENT) as job:
        assert (job.suite.root, job.suite.command) == ("packages/app", f"{manager} test")
        lib = job.snapshot.path / "packages/lib"
        script = 'require.resolve("@shop/lib") + "\\n" + require("plugin")'
        found = job.execute(f"node -p '{script}' && shop").output.split()
        assert found == [f"{lib}/index.js", f"{lib}/index.js", f"{lib}/cli.js"]
        assert ENVIRONMENT.problem(job.snapshot, job.scratch) == ""

        assert job.execute("cd ../.. && mkdir -p node_modules/.cache/x node_modules/.vite").ok
        rebuild = "npm rebuild && " if manager == "npm" else ""
        done = job.execute(f"cd ../.. && {rebuild}{INSTALL[manager]}")
        assert done.ok, done.output
        ENVIRONMENT.activate(job.snapshot, "", job.env, job.scratch)
        own = job.execute(["node", "-p", 'require.resolve("plain")']).output
        assert own.startswith(str(job.snapshot.path))
    assert contents(project) == before


@pytest.mark.parametrize("manager", INSTALL)
def test_an_install_that_is_not_found_through_the_path_spares_the_user_too(project, manager):
    workspace(project, manager)
    before = contents(project)
    with jobs.job(project, NODE_TEST, ENVIRONMENT) as job:
        command = INSTALL[manager].replace(manager, need(manager))
        print(job.execute(f"cd ../.. && {command}", {"CI": "true"}).output)
    assert contents(project) == before


def test_loading_the_checkout_is_noticed(project):
    workspace(project, "npm")
    with jobs.job(project, NODE_TEST, ENVIRONMENT) as job:
        # An installed package that loads by name what it has not declared.
        assert job.execute(["node", "-e", 'require("plain")("@shop/lib")']).ok
        assert ENVIRONMENT.problem(job.snapshot, job.scratch) == ""
        assert job.execute(["node", "-e", f'require("{project.root}/packages/lib")']).ok
        problem = ENVIRONMENT.problem(job.snapshot, job.scratch)
    assert f"{project.root}/packages/lib/index.js" in problem


def test_yarns_copy_of_a_local_dependency_gives_way_to_the_snapshot(project):
    need("yarn")
    manifest = {"scripts": {"test": "node --test"}, "dependencies": {"lib": "file:./lib"}}
    project.write(
        {
            ".gitignore": "node_modules\n",
            "package.json": json.dumps(manifest),
            "lib/package.json": '{"name": "lib", "version": "1.0.0"}',
            "lib/index.js": "module.exports = 'old';",
        }
    )
    subprocess.run(INSTALL["yarn"], shell=True, cwd=project.root, check=True)
    project.write({"lib/index.js": "module.exports = 'new';"})
    with jobs.job(project, NODE_TEST, ENVIRONMENT) as job:
        assert job.execute(["node", "-p", 'require("lib")']).output == "new\n"


def test_a_stand_in_follows_the_installation_and_leaves_caches_out(project):
    project.commit({".gitignore": "node_modules\n", "package.json": "{}"})
    project.write({"node_modules/a/index.js": "", "node_modules/.cache/turbo/green": ""})

    def stand_in():
        with jobs.job(project, NODE_TEST, ENVIRONMENT, command="node --test") as job:
            assert job.env["TURBO_FORCE"] == job.env["NX_SKIP_NX_CACHE"] == "true"
            links = (job.snapshot.path / "node_modules").iterdir()
            return {p.name: p.lstat().st_ctime_ns for p in links if p.is_dir()}

    first = stand_in()
    assert list(first) == ["a"]
    assert stand_in() == first
    project.write({"node_modules/b/index.js": ""})
    assert sorted(stand_in()) == ["a", "b"]


def test_a_write_in_a_package_reaches_neither_the_user_nor_the_next_run(project):
    project.commit({".gitignore": "node_modules\n", "package.json": "{}"})
    project.write({"node_modules/orm/client.js": "installed\n"})
    generate = "cd node_modules; ls . orm; cat orm/*; echo made | tee orm/client.js orm/new extra"
    for _ in range(2):
        with jobs.job(project, NODE_TEST, ENVIRONMENT, command="node --test") as job:
            said = job.execute(generate).output.split()
        assert said == [".:", "orm", "orm:", "client.js", "installed", "made"]
    assert [p.read_text() for p in project.root.glob("node_modules/orm/*")] == ["installed\n"]


def test_shared_packages_are_linked_but_for_those_that_get_written_to(project):
    project.commit({".gitignore": "node_modules\n", "package.json": "{}", "a.test-d.ts": ""})
    project.write({"node_modules/vitest/index.js": "", "node_modules/big/index.js": ""})
    with jobs.job(project, NODE_TEST, ENVIRONMENT, command="x", share=["node_modules"]) as job:
        linked = [p.name for p in job.snapshot.path.glob("node_modules/*") if p.is_symlink()]
    assert linked == ["big"]


def test_a_workspace_package_is_built_from_the_snapshots_source(
    project, tmp_path, has_sandbox, monkeypatch
):
    outside = tmp_path / "deployed"
    # Each build gives the test a title of its own.
    stamp = """node -p '"+ ` " + crypto.randomUUID() + "`"' >> dist/index.js"""
    build = f"mkdir dist && cp src.js dist/index.js && {stamp} && (touch {outside} || true)"
    lib = {"name": "lib", "main": "dist/index.js", "scripts": {"build": build}}
    app = {"scripts": {"test": "node --test"}, "dependencies": {"lib": "*"}}
    project.commit(
        {
            ".gitignore": "node_modules\ndist\n",
            "package.json": '{"workspaces": ["lib", "app"]}',
            "lib/package.json": json.dumps(lib),
            "lib/src.js": "module.exports = 'new'",
            "lib/dist/index.js": "module.exports = 'stale';",
            "app/package.json": json.dumps(app),
            "app/a.test.js": 'require("node:test").test(require("lib"), () => {});',
        }
    )
    (project.root / "node_modules").mkdir()
    (project.root / "node_modules/lib").symlink_to("../lib")

    def titles():
        return [case.name[0] for case in jobs.run(project, NODE_TEST, ENVIRONMENT).cases.values()]

    (first,) = titles()
    assert first.startswith("new ")
    project.write({"app/unrelated.js": ""})
    assert titles() == [first]
    project.write({"lib/src.js": "module.exports = 'newer'"})
    assert titles()[0].startswith("newer ")
    assert "stale" in (project.root / "lib/dist/index.js").read_text()
    assert not outside.exists()

    monkeypatch.setattr(sandbox, "problem", lambda: "There is none.")
    assert "There is none." in jobs.run(project, NODE_TEST, ENVIRONMENT).problem
    with jobs.job(project, NODE_TEST, ENVIRONMENT) as job:  # as after checks.build
        job.snapshot.build_mark.touch()
        (job.snapshot.path / "lib/dist/index.js").write_text("module.exports = 'configured';")
        assert [case.name[0] for case in NODE_TEST.run(job).cases.values()] == ["configured"]
