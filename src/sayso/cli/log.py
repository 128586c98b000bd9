"""`sayso log`."""

import argparse
from itertools import islice
from pathlib import Path

from sayso.cli.dispatch import add_report_options
from sayso.cli.output import print_json
from sayso.record.reports import Record
from sayso.render import terminal
from sayso.render.history import render_history


def configure(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("-n", "--limit", type=int, default=20, help="how many (default: 20)")
    add_report_options(parser)


def run(args: argparse.Namespace) -> int:
    reports = list(islice(Record.near(Path.cwd()).reports(), max(args.limit, 0)))
    if args.json:
        print_json(reports)
    else:
        terminal.show(render_history(reports))
    return 0
