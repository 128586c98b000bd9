"""Real installs of a small project, made by uv with each real build backend."""

import os
import subprocess
import sys
import venv
from pathlib import Path

import pytest

from sayso.runners.python import ENVIRONMENT, UNITTEST, interpreters
from support import jobs
from support.tools import need

PROJECT = '[project]\nname = "shop"\nversion = "1"\nscripts = {shop = "shop:main"}\n'
SHOP = "def main(): print(__file__)\n"
SETUPTOOLS = '[build-system]\nrequires = ["setuptools"]\nbuild-backend = "setuptools.build_meta"\n'
HATCH = '[build-system]\nrequires = ["hatchling"]\nbuild-backend = "hatchling.build"\n'
UV = '[build-system]\nrequires = ["uv_build"]\nbuild-backend = "uv_build"\n'
REMAPPED = '[tool.setuptools]\npackages = ["shop"]\npackage-dir = {shop = "lib"}\n'
EXACT = "[tool.hatch.build]\ndev-mode-exact = true\n"
INSTALLS = {
    "path file": (UV, "src/shop", "-e ."),
    "wheel": (UV, "src/shop", "."),
    "remapped finder": (SETUPTOOLS + REMAPPED, "lib", "-e ."),
    "link tree": (SETUPTOOLS, "src/shop", "-e . -C editable_mode=strict"),
    "hatchling finder": (HATCH + EXACT, "src/shop", "-e . editables"),
}


@pytest.fixture(autouse=True)
def _one_download_cache(monkeypatch, tmp_path_factory):
    monkeypatch.setenv("UV_CACHE_DIR", str(tmp_path_factory.getbasetemp() / "uv"))


def install(project, backend=UV, folder="src/shop", how="-e ."):
    files = {"pyproject.toml": PROJECT + backend, f"{folder}/__init__.py": SHOP}
    project.commit({**files, ".gitignore": ".venv\nbuild\n"})
    venv.create(project.root / ".venv", symlinks=True)
    command = [need("uv"), "pip", "install", "-q", "-p", ".venv", *how.split()]
    subprocess.run(command, cwd=project.root, check=True)


def execute(project, command):
    """What a command prints in a snapshot, with that folder as `$`; and the problem with it."""
    with jobs.job(project, UNITTEST, ENVIRONMENT, command=command) as job:
        lines = job.execute(command).output.replace(str(job.snapshot.path), "$").splitlines()
        return lines, ENVIRONMENT.problem(job.snapshot, job.scratch)


def contents(folder):
    return {path: path.read_bytes() for path in folder.rglob("*") if path.is_file()}


@pytest.mark.parametrize(("backend", "folder", "how"), INSTALLS.values(), ids=list(INSTALLS))
def test_every_way_to_start_python_imports_the_snapshot(project, backend, folder, how):
    install(project, backend, folder, how)
    before = contents(project.root / ".venv")
    ways = [
        "shop",
        ".venv/bin/shop",
        "python .venv/bin/shop",
        "python -I -c 'import shop; shop.main()'",
        "env -i .venv/bin/python -c 'import shop; shop.main()'",
        "(. .venv/bin/activate && shop)",
    ]
    assert execute(project, "; ".join(ways)) == ([f"$/{folder}/__init__.py"] * len(ways), "")
    assert contents(project.root / ".venv") == before
    assert execute(project, f"{project.root}/.venv/bin/shop") == ([f"$/{folder}/__init__.py"], "")


def test_a_wheel_lends_what_was_built_and_not_what_was_deleted(project):
    project.write({"src/shop/old.py": "", "src/shop/_version.py": ""})
    install(project, how=".")
    project.write({"src/shop/old.py": None, "src/shop/_version.py": None})
    lines, problem = execute(project, "python -c 'import shop._version, shop.old'")
    assert (lines[-1], problem) == ("ModuleNotFoundError: No module named 'shop.old'", "")


def test_a_wheel_that_cannot_be_redirected_is_a_problem(project):
    install(project, SETUPTOOLS + REMAPPED, "lib", ".")
    assert "site-packages/shop/__init__.py, and not the copy" in execute(project, "shop")[1]


def test_pythonpath_is_redirected_and_a_computed_path_is_a_problem(project, monkeypatch):
    project.write({"lib/shop.py": SHOP})
    monkeypatch.setenv("PYTHONPATH", str(project.root / "lib"))
    assert execute(project, "python -c 'import shop; shop.main()'") == (["$/lib/shop.py"], "")
    code = f'import sys; sys.path.insert(0, "{project.root}/lib"); import shop'
    assert execute(project, f"python -c '{code}; shop.main()'") == (["$/lib/shop.py"], "")
    code = code.replace(project.root.name, f'" + "{project.root.name}')
    assert f"loaded {project.root}/lib/shop.py" in execute(project, f"python -c '{code}'")[1]


def test_a_linked_worktree_uses_the_main_checkouts_environment(project):
    install(project)
    project.git("worktree", "add", "-q", "build/work")
    worktree = type(project)(project.root / "build/work")
    worktree.write({"src/shop/__init__.py": "def main(): print('edited')"})
    assert execute(worktree, "shop") == (["edited"], "")


def test_syncing_and_installing_leave_the_users_environment_alone(project):
    install(project)
    before = contents(project.root / ".venv")
    steps = "uv run shop; uv pip install -q .; uv sync -q; shop; uv pip uninstall -q shop"
    assert execute(project, steps)[0] == ["$/src/shop/__init__.py"] * 2
    execute(project, "echo > .venv/bin/shop; rm -r .venv/")
    assert execute(project, "shop")[0] == ["$/src/shop/__init__.py"]
    assert contents(project.root / ".venv") == before


def test_neither_bytecode_nor_an_earlier_install_outlives_an_edit(project, monkeypatch, home):
    monkeypatch.setenv("PYTHONPYCACHEPREFIX", str(home / "bytecode"))
    install(project)
    execute(project, "uv pip install -q .")
    for n in "12":
        project.write({"src/shop/__init__.py": f"def main(): print({n})"})
        assert execute(project, "shop") == ([n], "")


def test_each_package_has_its_own_environment(project):
    project.write({"api/a.py": "", "web/b.py": ""})
    for name in (".venv", "api/.venv"):
        venv.create(project.root / name, symlinks=True)
        (site,) = (project.root / name).glob("lib/*/site-packages")
        (site / "which.py").write_text(f"print({name!r})")
    command = "python -m which; api/.venv/bin/python -m which"
    assert execute(project, command)[0] == [".venv", "api/.venv"]
    with jobs.job(project, UNITTEST, command="true") as job:
        found = [interpreter(job.snapshot, root, job.env) for root in ("api", "web")]
    assert found == [project.root / "api/.venv/bin/python", project.root / ".venv/bin/python"]


def test_the_active_environment_comes_before_the_one_that_owns_pytest(project, home, monkeypatch):
    project.write({"a.py": ""})
    for name in ("active", "other"):
        venv.create(home / name, symlinks=True)
    monkeypatch.setenv("PATH", f"{home}/other/bin{os.pathsep}{os.environ['PATH']}")
    with jobs.job(project, UNITTEST, ENVIRONMENT, command="true") as job:
        assert interpreter(job.snapshot, "", job.env).parent.samefile(
            os.path.dirname(sys.executable)
        )
    monkeypatch.setenv("VIRTUAL_ENV", str(home / "active"))
    with jobs.job(project, UNITTEST, ENVIRONMENT, command="true") as job:
        assert interpreter(job.snapshot, "", job.env) == home / "active/bin/python"


def test_no_python_is_a_problem_with_a_remedy(project, home):
    project.write({"a.py": ""})
    with jobs.job(project, UNITTEST, command="python -m unittest") as job:
        job.env["PATH"] = str(home)
        assert "No working Python" in UNITTEST.run(job).problem


def test_a_project_without_python_gets_nothing(project, tmp_path):
    project.write({"main.go": ""})
    with jobs.job(project, UNITTEST, command="true") as job:
        assert ENVIRONMENT.activate(job.snapshot, "", job.env, tmp_path) == {}


def test_an_editable_library_next_door_gets_no_bytecode(project, tmp_path):
    project.commit({"shop.py": "import rates\nprint(rates.VAT)\n", ".gitignore": ".venv\n"})
    venv.create(project.root / ".venv", symlinks=True)
    library = tmp_path / "library"
    library.mkdir()
    (library / "rates.py").write_text("VAT = 20\n")
    (next(project.root.glob(".venv/lib/*/site-packages")) / "rates.pth").write_text(str(library))
    assert execute(project, f"python shop.py; {project.root}/.venv/bin/python shop.py") == (
        ["20", "20"],
        "",
    )
    assert os.listdir(library) == ["rates.py"]


def test_a_package_cannot_rewrite_itself_unless_the_environment_is_shared(project):
    steps = 'for step in generate remove; do python -c "import orm; orm.$step()"; done'
    project.commit({"shop.py": "", ".gitignore": ".venv\n"})
    venv.create(project.root / ".venv", symlinks=True)
    package = next(project.root.glob(".venv/lib/*/site-packages")) / "orm"
    package.mkdir()
    (package / "__init__.py").write_text(
        "import pathlib, shutil\nhere = pathlib.Path(__file__).parent\nhere.mkdir(exist_ok=True)\n"
        "def generate(): (here / 'client').write_text('new')\ndef remove(): shutil.rmtree(here)\n"
    )
    before = contents(package)
    assert sum("Read-only file system" in line for line in execute(project, steps)[0]) == 2
    assert contents(package) == before
    with jobs.job(project, UNITTEST, ENVIRONMENT, command=steps, share=[".venv"]) as job:
        assert job.execute(steps).ok
    assert not package.exists()


def interpreter(snapshot, root, env):
    return Path(interpreters.find(snapshot, root, env).executable)
