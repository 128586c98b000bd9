"""Building a project's compiled extensions beside their sources, with its own setuptools."""

import posixpath
import re

from sayso.git import Tree

BUILT = (".so", ".pyd")
SOURCES = (".c", ".h", ".cc", ".cpp", ".cxx", ".hpp", ".hh", ".pyx", ".pxd", ".pxi")
_IN_SETUP = re.compile(r"ext_modules|rust_extensions|cffi_modules")
_IN_PYPROJECT = re.compile(r"(?m)^(\[\[tool\.setuptools(-rust)?\.)?ext-modules\b")


def build_command(folder: str, tree: Tree) -> str:
    """Empty where the folder has no such project."""
    if _IN_SETUP.search(tree.text(posixpath.join(folder, "setup.py"))):
        setup = "setup.py"
    elif _IN_PYPROJECT.search(tree.text(posixpath.join(folder, "pyproject.toml"))):
        setup = "-c 'from setuptools import setup; setup()'"
    else:
        return ""
    # Both tools go by dates, and the user's objects and generated C may be the newer.
    return f"CYTHON_FORCE_REGEN=1 python {setup} build_ext --inplace --force"
