"""The command line. Each command's module has `configure(parser)` and `run(args) -> int`."""

import sys


def main() -> int:
    arguments = sys.argv[1:]
    # The hook has no time to load argparse, whose exit status for wrong usage also means "block".
    if arguments[:1] == ["hook"] and {"-h", "--help"}.isdisjoint(arguments):
        from sayso.guard.hook import answer

        return answer(arguments[1:])
    from sayso.cli.dispatch import dispatch

    return dispatch(arguments)
