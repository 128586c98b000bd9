"""What a project's build tools may not take from, or put in, the user's own folders."""

import venv

import pytest

from sayso import runners
from sayso.runners import jvm, node, python
from sayso.runners.command import COMMAND
from sayso.runners.toolchain import BuildTools
from support import jobs
from support.tools import need


def test_go_under_another_command_uses_no_cached_result(project, monkeypatch):
    need("go")
    monkeypatch.setenv("GOFLAGS", "-tags=slow")
    project.commit({"go.mod": "module example.com/shop\n"})
    with jobs.job(project, COMMAND, BuildTools(), command="make test") as job:
        assert job.execute("go env GOFLAGS").output.split() == ["-tags=slow", "-count=1"]


@pytest.mark.parametrize("where", ["variable", "file"])
def test_cargo_under_another_command_builds_in_the_snapshot(project, tmp_path, monkeypatch, where):
    cargo = need("cargo")
    if where == "variable":
        monkeypatch.setenv("CARGO_TARGET_DIR", str(tmp_path / "shared"))
    else:
        (tmp_path / "config.toml").write_text(f'[build]\ntarget-dir = "{tmp_path}/shared"\n')
        monkeypatch.setenv("CARGO_HOME", str(tmp_path))
    project.commit({"Cargo.toml": '[package]\nname = "a"\nversion = "0.1.0"\n', "src/lib.rs": ""})
    with jobs.job(project, COMMAND, BuildTools(), command="make test") as job:
        said = job.execute([cargo, "metadata", "--offline", "--format-version=1"]).output
        assert f'"target_directory":"{job.snapshot.path}/target"' in said


def test_maven_installs_nothing(project):
    project.commit({"pom.xml": "<project/>"})
    with jobs.job(project, COMMAND, command="mvn clean install -Pdeploy") as job:
        assert jvm.command_line(job).startswith("mvn clean verify -Pdeploy ")


@pytest.mark.parametrize("block", ["test", "tasks.named('test')", "tasks.withType<Test>"])
def test_gradles_test_settings_belong_to_the_tests(block):
    start = b"sourceSets {\n    test { java.srcDir 'x' }\n}\n"
    settings = block.encode() + b" {\n    filter { excludeTestsMatching '*Cart*' }\n}"
    plain, narrowed = start + b"version = 1\n", start + settings + b"\nversion = 2\n"
    assert runners.mix("build.gradle", narrowed, plain) == start + b"\nversion = 2\n"
    assert runners.mix("build.gradle", plain, narrowed) == plain + b"\n" + settings
    assert runners.mix("build.gradle", narrowed, narrowed) == narrowed


def test_the_users_own_pip_runs_in_the_stand_in(project):
    project.commit({".gitignore": ".venv\n", "app.py": ""})
    venv.create(project.root / ".venv", symlinks=True)
    (site,) = project.root.glob(".venv/lib/*/site-packages")
    (site / "pip").mkdir()
    (site / "pip/__init__.py").write_text("")
    (site / "pip/__main__.py").write_text("import sys; print(sys.prefix, *sys.argv[1:])")
    with jobs.job(project, python.UNITTEST, python.ENVIRONMENT, command="true") as job:
        said = job.execute(f"{project.root}/.venv/bin/python -m pip install x").output
        assert said == f"{job.snapshot.path}/.venv install x\n"


def test_go_install_in_a_script_leaves_the_users_programs_alone(project, tmp_path, monkeypatch):
    need("go")
    monkeypatch.setenv("GOPATH", str(tmp_path / "go"))
    (tmp_path / "go/bin").mkdir(parents=True)
    (tmp_path / "go/bin/linter").write_text("#!/bin/sh\necho linted\n")
    (tmp_path / "go/bin/linter").chmod(0o755)
    script = "go install . && shop && $(go env GOPATH)/bin/shop && $(go env GOPATH)/bin/linter"
    main = 'package main\nfunc main() { println("built") }\n'
    project.commit({"go.mod": "module example.com/shop\n", "main.go": main, "test.sh": script})
    with jobs.job(project, COMMAND, BuildTools(), command="sh test.sh") as job:
        assert job.execute("sh test.sh").output.split() == ["built", "built", "linted"]
    assert [program.name for program in (tmp_path / "go/bin").iterdir()] == ["linter"]


def test_cargo_install_leaves_the_users_programs_alone(project, tmp_path, monkeypatch):
    need("cargo")
    monkeypatch.setenv("CARGO_INSTALL_ROOT", str(tmp_path / "theirs"))
    manifest = '[package]\nname = "shop"\nversion = "0.1.0"\nedition = "2021"\n'
    project.commit({"Cargo.toml": manifest, "src/main.rs": 'fn main() { print!("built") }'})
    with jobs.job(project, COMMAND, BuildTools(), command="make test") as job:
        assert job.execute("cargo install -q --debug --offline --path . && shop").output == "built"
    assert not (tmp_path / "theirs").exists()


@pytest.mark.parametrize("install", ["npm install -g .", "npm link"])
def test_a_global_npm_install_stays_in_the_snapshot(project, tmp_path, monkeypatch, install):
    need("npm")
    monkeypatch.setenv("npm_config_prefix", str(tmp_path / "theirs"))
    manifest = '{"name": "shop", "version": "1.0.0", "bin": {"shop": "cli.js"}}'
    project.commit({"package.json": manifest, "cli.js": "#!/bin/sh\necho built\n"})
    with jobs.job(project, COMMAND, node.ENVIRONMENT, command="make test") as job:
        assert job.execute(f"{install} --offline --silent && shop").output == "built\n"
    assert not (tmp_path / "theirs").exists()


def test_a_command_that_names_the_users_environment_gets_the_stand_in(project):
    project.commit({".gitignore": ".venv\n", "app.py": ""})
    venv.create(project.root / ".venv", symlinks=True)
    with jobs.job(project, python.UNITTEST, python.ENVIRONMENT, command="true") as job:
        said = job.execute(f"echo uv pip install --python {project.root}/.venv/bin/python").output
        assert said.split()[-1] == f"{job.snapshot.path}/.venv/bin/python"
