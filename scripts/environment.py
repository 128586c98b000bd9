"""Makes `.venv` in this clone and installs sayso there, once for each `pyproject.toml`."""

import hashlib
import os
import subprocess
import sys
from pathlib import Path

ROOT = Path(__file__).resolve().parents[1]
VENV = ROOT / ".venv"
PYTHON = VENV / "bin/python"


def prepare(extras: str = "") -> Path:
    """The environment's Python. What the installer prints goes to stderr."""
    if os.name == "nt":
        sys.exit('sayso does not run on native Windows. Use WSL ("wsl --install").')
    if not (3, 11) <= sys.version_info < (3, 15):  # ast-grep-py has no wheel for a later one
        sys.exit("sayso needs Python 3.11 to 3.14. Run this script with one of those.")
    wanted = hashlib.sha256((ROOT / "pyproject.toml").read_bytes()).hexdigest()
    stamp = VENV / f"installed{extras}"
    if not (PYTHON.exists() and stamp.exists() and stamp.read_text() == wanted):
        print(f"Installing sayso in {VENV}", file=sys.stderr)
        install = [PYTHON, "-m", "pip", "install", "-q", "--disable-pip-version-check", "-e"]
        for step in ([sys.executable, "-m", "venv", VENV], [*install, f"{ROOT}{extras}"]):
            if subprocess.call(step, stdout=sys.stderr) != 0:
                sys.exit("The installation failed; the cause is above.")
        stamp.write_text(wanted)
    return PYTHON
