"""`sayso show`."""

import argparse
from pathlib import Path

from sayso.cli.dispatch import add_report_options
from sayso.cli.output import print_report
from sayso.record.reports import Record
from sayso.render.terminal import printable


def configure(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("id", nargs="?", help="a report's id, or its start (default: the latest)")
    parser.add_argument("--output", action="store_true", help="print what the commands printed")
    add_report_options(parser)


def run(args: argparse.Namespace) -> int:
    record = Record.near(Path.cwd())
    report = record.find(args.id)
    if args.output and not args.json:
        print(printable(record.output(report.id)) or "No output is kept for this run.")
    else:
        print_report(report, as_json=args.json, full=True)
    return 0
