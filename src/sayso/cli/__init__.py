"""The command line. Each command is a module with `configure(parser)` and `run(args) -> int`."""

import sys


def main() -> int:
    from sayso.cli.dispatch import dispatch

    return dispatch(sys.argv[1:])
