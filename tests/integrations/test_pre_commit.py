"""The hook definition, run by the real pre-commit."""

import os
import shlex
import subprocess
import sys
from pathlib import Path

from support.project import SAYSO, Project

MANIFEST = Path(__file__).parents[2] / ".pre-commit-hooks.yaml"
# Installing all of sayso's dependencies takes minutes. So the real definition comes with a package
# that pip builds offline, and whose `sayso` script starts the sayso under test.
_BACKEND = """
    import zipfile

    def build_wheel(folder, *_, **__):
        with zipfile.ZipFile(f"{folder}/sayso-0-py3-none-any.whl", "w") as wheel:
            wheel.write("sayso", "sayso-0.data/scripts/sayso")
            wheel.writestr("sayso-0.dist-info/METADATA", "Metadata-Version: 2.1\\nName: sayso\\nVersion: 0")
            wheel.writestr("sayso-0.dist-info/WHEEL", "Wheel-Version: 1.0\\nRoot-Is-Purelib: true")
            wheel.writestr("sayso-0.dist-info/RECORD", "")
        return "sayso-0-py3-none-any.whl"
"""  # noqa: E501


def hook_repository(folder):
    hooks = Project.create(folder)
    hooks.write(
        {
            MANIFEST.name: MANIFEST.read_bytes(),
            "pyproject.toml": '[build-system]\nrequires = []\nbuild-backend = "backend"\n'
            'backend-path = ["."]\n',
            "backend.py": _BACKEND,
            "sayso": f'#!/bin/sh\nexec {shlex.join(SAYSO)} "$@"\n',
        }
    )
    (hooks.root / "sayso").chmod(0o755)
    return f"repos: [{{repo: '{hooks.root}', rev: '{hooks.commit()}', hooks: [{{id: sayso}}]}}]\n"


def test_a_commit_that_breaks_the_tests_is_refused(project, tmp_path):
    # The test command fails in the hook's own environment, as a project's real tests would.
    test = "grep -q 1 value.txt && ! command -v python | grep -q py_env"
    project.commit(
        {
            ".pre-commit-config.yaml": hook_repository(tmp_path / "hooks"),
            "sayso.toml": f'[checks]\ntest = "{test}"\n',
            "value.txt": "1\n",
        }
    )
    env = os.environ | {"PIP_NO_INDEX": "1", "PIP_DISABLE_PIP_VERSION_CHECK": "1"}
    env["VIRTUALENV_NO_PERIODIC_UPDATE"] = "1"

    def run(*command):
        done = subprocess.run(
            command, cwd=project.root, env=env, capture_output=True, text=True, check=False
        )
        print(done.stdout, done.stderr)
        return done

    assert run(sys.executable, "-m", "pre_commit", "install").returncode == 0
    project.git("rm", "-q", "value.txt")
    refused = run("git", "commit", "-m", "Delete")
    assert (refused.returncode, "FAIL  HEAD…index" in refused.stderr) == (1, True)
    project.write({"value.txt": "11\n"})
    project.git("add", "value.txt")
    assert run("git", "commit", "-m", "Eleven").returncode == 0
    assert run("git", "commit", "--amend", "-m", "Reworded").returncode == 0
