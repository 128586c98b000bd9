"""`sayso check`."""

import argparse
from pathlib import Path

from sayso.checks.door import Request, check
from sayso.checks.options import Options
from sayso.cli.dispatch import add_report_options
from sayso.cli.output import print_report
from sayso.render.terminal import progress
from sayso.report import Intent


def configure(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--base", metavar="REF", help="compare with the point where HEAD left REF")
    parser.add_argument("--staged", action="store_true", help="judge the index alone")
    parser.add_argument(
        "--intent",
        choices=[intent.value for intent in Intent],
        help="a fix or a feature must bring a test that fails without it",
    )
    parser.add_argument("--fresh", action="store_true", help="reuse no earlier result")
    add_report_options(parser)


def request_from(args: argparse.Namespace) -> Request:
    return Request(
        cwd=Path.cwd(),
        base=args.base,
        staged=args.staged,
        config=args.config,
        options=Options(intent=Intent(args.intent) if args.intent else None, fresh=args.fresh),
    )


def run(args: argparse.Namespace) -> int:
    with progress() as show:
        report = check(request_from(args), show)
    print_report(report, as_json=args.json)
    return report.verdict.exit_code
