"""`sayso uninstall`."""

import argparse

from sayso.cli.init import add_shared_options, request_from, tell
from sayso.setup.install import uninstall


def configure(parser: argparse.ArgumentParser) -> None:
    add_shared_options(parser)


def run(args: argparse.Namespace) -> int:
    return tell(uninstall(request_from(args)), "removed from", as_json=args.json)
