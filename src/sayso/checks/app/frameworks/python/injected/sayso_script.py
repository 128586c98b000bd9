# mypy: ignore-errors
"""Runs a console script with --help, as the launcher that an installer writes for it would."""

import functools
import importlib
import os
import runpy
import socket
import sys

import sayso_errors
import sayso_restart
from sayso_project import PLAN

_NO_HELP = "It does not seem to know --help, and so ran without what it needs."


def _load(target):
    module, _, attributes = target.partition(":")
    if not attributes:
        importlib.import_module(module)
        return lambda: runpy.run_module(module, run_name="__main__", alter_sys=True) and None
    return functools.reduce(getattr, attributes.split("."), importlib.import_module(module))


def _is_on_import(error):
    """Whether it was raised as a module loaded, other than the one that runs as the script."""
    return any(
        frame.f_code.co_name == "<module>" and frame.f_globals["__name__"] != "__main__"
        for frame in sayso_errors.frames(error)
    )


def main():
    name, target = sys.argv[1:]
    sys.argv[:] = [name, "--help"]
    sys.path[:0] = PLAN["path"]
    sayso_errors.watch_connections()
    sayso_restart.watch()
    # One that knows no --help and starts a server has loaded, and would never end.
    socket.socket.listen = lambda *_: os._exit(0)
    function = None
    try:
        function = _load(target)
        sys.exit(function())
    except Exception as error:
        sayso_restart.again_if_it_helps(error)
        is_code = isinstance(error, sayso_errors.CODE_ITSELF) or _is_on_import(error)
        may_lack_help = function is not None and not is_code
        excuse = ("data", _NO_HELP, "--help" not in str(error)) if may_lack_help else None
        sayso_errors.report(error, otherwise=excuse)
        sys.exit(1)


if __name__ == "__main__":
    main()
