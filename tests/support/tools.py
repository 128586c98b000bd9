"""The real programs that tests drive."""

import os
import shutil
import sys
from pathlib import Path

import pytest

TOOLS = Path(__file__).resolve().parents[2] / ".tools"
NODE_MODULES = TOOLS / "node" / "node_modules"
PROGRAMS = TOOLS / "programs" / "node_modules"
_FOLDERS = (
    Path(sys.executable).parent,
    NODE_MODULES / ".bin",
    PROGRAMS / ".bin",
    *TOOLS.glob("*/bin"),
)
SEARCH_PATH = os.pathsep.join([*map(str, _FOLDERS), os.environ["PATH"]])
_REQUIRED = bool(os.environ.get("SAYSO_TESTS_REQUIRE_TOOLS"))


def need(program):
    """The program's path. Without it the test is skipped, or fails where all tools are required."""
    found = shutil.which(program, path=SEARCH_PATH)
    if found is None:
        missing(f"{program} is not installed; see .ci/run")
    return found


def missing(why):
    (pytest.fail if _REQUIRED else pytest.skip)(why)
