# mypy: ignore-errors
"""Reaches, through PYTHONPATH, the interpreters that do not start from a stand-in."""

import os
import sys


def _start():
    import sayso_startup

    sayso_startup.start()
    sayso_startup.divert_pip()
    _run_hidden_sitecustomize()


def _run_hidden_sitecustomize():
    from importlib.machinery import PathFinder

    own = os.path.dirname(__file__)
    later = sys.path[sys.path.index(own) + 1 :]
    spec = PathFinder.find_spec(__name__, [entry for entry in later if entry != own])
    if spec and spec.loader:
        from importlib.util import module_from_spec  # slow to import, and seldom needed

        sys.modules[__name__] = module_from_spec(spec)
        spec.loader.exec_module(sys.modules[__name__])


if sys.version_info >= (3, 7):
    _start()
