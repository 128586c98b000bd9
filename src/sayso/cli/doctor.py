import argparse
from pathlib import Path

from sayso.cli.dispatch import add_report_options
from sayso.cli.output import print_answer
from sayso.doctor import examine
from sayso.render import terminal
from sayso.render.doctor import render_diagnosis


def configure(parser: argparse.ArgumentParser) -> None:
    help = "send each reviewer a clean and a faulty sample (none of your code)"
    parser.add_argument("--reviewers", action="store_true", help=help)
    add_report_options(parser)


def run(args: argparse.Namespace) -> int:
    with terminal.progress() as show:
        diagnosis = examine(
            Path.cwd(),
            args.config,
            ask_reviewers=args.reviewers,
            progress=show,
            announce=terminal.say,
        )
    print_answer(diagnosis, render_diagnosis, as_json=args.json)
    return diagnosis.verdict.exit_code
