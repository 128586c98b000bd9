"""sayso as people install it: everything that it needs is in the wheel."""

import subprocess
import zipfile
from pathlib import Path

from support.tools import need

ROOT = Path(__file__).parents[1]


def test_the_wheel_holds_every_source_and_data_file(tmp_path):
    subprocess.run([need("uv"), "build", "-q", "--wheel", "-o", tmp_path, ROOT], check=True)
    (wheel,) = tmp_path.glob("*.whl")
    wanted = set(subprocess.check_output(["git", "ls-files"], cwd=ROOT / "src", text=True).split())
    assert "sayso/__init__.py" in wanted
    assert wanted <= set(zipfile.ZipFile(wheel).namelist())
