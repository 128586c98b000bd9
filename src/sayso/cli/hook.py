"""`sayso hook`, for its help. `main` hands every other call straight to the guard."""

import argparse

from sayso.agents import AGENTS
from sayso.guard.hook import answer


def configure(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("agent", choices=AGENTS, help="whose payload and reply format to use")
    parser.add_argument(
        "--config", metavar="FILE", help="use FILE in place of the project's sayso.toml"
    )


def run(args: argparse.Namespace) -> int:
    return answer([args.agent, *(["--config", args.config] if args.config else [])])
