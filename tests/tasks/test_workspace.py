"""The environment that an agent finds in a worktree."""

import subprocess
import sys
from pathlib import Path

from support.tasks import attempt
from support.tools import need


def files(folder):
    found = (path for path in folder.rglob("*") if path.is_file() and path.suffix != ".pyc")
    return {path: path.read_bytes() for path in found if not path.is_symlink()}


def test_the_agent_s_tests_load_the_worktree_and_it_cannot_alter_the_user_s_environments(team):
    project, node = team.project, need("node")
    project.commit({"src/till.py": "WHERE = 'base'\n", "package.json": "{}"})
    venv = project.root / ".venv"
    subprocess.run([sys.executable, "-m", "venv", "--without-pip", venv], check=True)
    (site,) = venv.glob("lib/*/site-packages")
    (site / "till.pth").write_text(f"{project.root / 'src'}\n")  # an editable install
    (site / "dependency.py").write_text("NAME = 'borrowed'\n")
    # Only the user's uncommitted .gitignore knows of the generated file.
    project.write({".gitignore": "local.cfg\n", "local.cfg": "mine\n"})
    project.write({"node_modules/pad/index.js": "module.exports = 'padded'\n"})
    before = files(venv) | files(project.root / "node_modules")
    team.does(f"""
        echo "WHERE = 'worktree'" > src/till.py
        seen=$(python -c 'import till, dependency; print(till.WHERE, dependency.NAME)')
        echo "QUESTION: $seen $({node} -p 'require("pad")') $(cat local.cfg)"
        for site in .venv/lib/*/site-packages; do echo "$PWD/src" > "$site/till.pth"; done
        rm -r node_modules/pad; mkdir node_modules/other; echo > node_modules/other/index.js
        rm .venv/.gitignore .venv/pyvenv.cfg
    """)
    team.make()

    assert team.run()["question"] == "worktree borrowed padded mine"
    assert team.changed() == ["src/till.py"]
    assert project.sayso("task", "clean", team.id).code == 0
    assert files(venv) | files(project.root / "node_modules") == before


def test_ignored_files_that_were_made_in_the_worktree_outlive_it(team, tmp_path):
    project = team.project
    (tmp_path / "disk").mkdir()
    (project.root / "uploads").symlink_to(tmp_path / "disk")
    project.commit({".gitignore": "*.local\nreports/\n"})
    project.write({"read.local": "mine\n", "edited.local": "mine\n"})
    made = "mkdir reports __pycache__; echo made | tee reports/a __pycache__/a.pyc uploads/b"
    team.does(f"{attempt()}; echo theirs > edited.local; {made}")
    team.make()
    assert team.run()["state"] == "awaiting-approval"
    assert team.changed() == ["calc.sh", "tests/test_triple.sh"]

    team.decide()

    kept = {Path(path).name: Path(path).read_text() for path in team.status()["kept"]}
    assert kept == {"edited.local": "theirs\n", "a": "made\n", "b": "made\n"}
    assert not team.worktree.exists() and not any((tmp_path / "disk").iterdir())
    assert "reports/a" in project.sayso("task", "status", team.id, env={"COLUMNS": "300"}).stdout
