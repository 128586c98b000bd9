"""`sayso hook`, for its help. `main` hands every other call straight to the guard."""

import argparse

from sayso.agents import AGENTS
from sayso.cli.dispatch import add_config
from sayso.guard.hook import answer


def configure(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("agent", choices=AGENTS, help="whose payload and reply format to use")
    add_config(parser)


def run(args: argparse.Namespace) -> int:
    return answer([args.agent, *(["--config", str(args.config)] if args.config else [])])
