import argparse
import sys
from pathlib import Path

from sayso.errors import UsageError
from sayso.guard.messages import fit_to_say
from sayso.guard.record_command import record_command


def configure(parser: argparse.ArgumentParser) -> None:
    help = "its output and exit status pass through"
    parser.add_argument("words", nargs=argparse.REMAINDER, metavar="-- COMMAND", help=help)


def run(args: argparse.Namespace) -> int:
    words = args.words[1:] if args.words[:1] == ["--"] else args.words
    if not words:
        raise UsageError('There is no command. Give one, as in "sayso run -- pytest -q".')
    status, why_not = record_command(words, Path.cwd())
    if why_not:
        print(fit_to_say(f"sayso: this run is not recorded. {why_not}"), file=sys.stderr)
    return status
