"""`sayso hook`, for its help. `main` hands every other call straight to the guard."""

import argparse

from sayso.agents import AGENTS
from sayso.cli.dispatch import add_config
from sayso.guard.hook import answer
from sayso.record.installed import SOURCES


def configure(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("agent", choices=AGENTS, help="whose payload and reply format to use")
    add_config(parser)
    where = "where this hook is set, so that an event is handled once"
    parser.add_argument("--from", dest="source", choices=SOURCES, help=where)


def run(args: argparse.Namespace) -> int:
    config = ["--config", str(args.config)] if args.config else []
    return answer([args.agent, *config, *(["--from", args.source] if args.source else [])])
