"""`sayso uninstall`."""

import argparse

from sayso.cli.init import add_shared_options, print_result, request_from
from sayso.setup.install import uninstall


def configure(parser: argparse.ArgumentParser) -> None:
    add_shared_options(parser)


def run(args: argparse.Namespace) -> int:
    return print_result(uninstall(request_from(args)), "removed from", as_json=args.json)
