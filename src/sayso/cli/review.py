"""`sayso review`."""

import argparse
from pathlib import Path

from sayso import review
from sayso.check import CheckRequest, Progress, prepare
from sayso.cli import check
from sayso.cli.dispatch import add_author
from sayso.cli.output import print_answer, print_report, progress
from sayso.errors import CannotCheck, UsageError
from sayso.panel.review_input import read_document
from sayso.record.reports import new_report
from sayso.render import terminal
from sayso.render.panel import render_preview
from sayso.report import Report, Tier, unverified
from sayso.review import ReviewOptions

MAX_REQUIREMENTS_BYTES = 200_000


def configure(parser: argparse.ArgumentParser) -> None:
    check.configure(parser, f"{check.DEEP}, and have a reviewer write blind tests")
    add_panel_options(parser)
    add = parser.add_argument
    add("--rule", choices=["unanimous", "majority"], help="how the votes are counted")
    artifact = "review a plan, an analysis or a conclusion in place of a change"
    add("--artifact", type=Path, nargs="+", action="extend", metavar="FILE", help=artifact)
    add("--keep-going", action="store_true", help="ask the panel even if the checks fail")
    add("--dry-run", action="store_true", help="show who would be sent what, and send nothing")


def add_panel_options(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("--requirements", type=Path, metavar="FILE", help="what the author was asked for")
    add_author(parser, "who wrote it")
    add("--tier", choices=[tier.value for tier in Tier], help="at least this tier")


def run(args: argparse.Namespace) -> int:
    if args.artifact and (args.base or args.staged or args.intent or args.deep):
        raise UsageError(
            "--base, --staged, --intent and --deep are for a change. Drop them or --artifact."
        )
    if args.dry_run:
        return _dry_run(args)
    with progress() as show:
        try:
            report = _review(args, show)
        except CannotCheck as error:
            report = new_report(None, unverified("change", str(error)))
    print_report(report, as_json=args.json)
    check.write_page(report, args.html)
    return report.verdict.exit_code


def _review(args: argparse.Namespace, show: Progress) -> Report:
    request, options = _read(args)
    if args.artifact:
        return review.review_documents(args.artifact, request.cwd, options, show)
    return review.review_change(*prepare(request), options, show)


def _dry_run(args: argparse.Namespace) -> int:
    request, options = _read(args)
    with progress() as show:
        preview = review.preview(
            review.prepare_documents(args.artifact, request.cwd, options)
            if args.artifact
            else review.prepare_change(*prepare(request), options, show)
        )
    print_answer(preview, render_preview, as_json=args.json)
    return 0


def _read(args: argparse.Namespace) -> tuple[CheckRequest, ReviewOptions]:
    request, file = check.request_from(args), args.requirements
    return request, ReviewOptions(
        checks=request.options,
        requirements=[read_document(file, MAX_REQUIREMENTS_BYTES)] if file else None,
        authors=args.author,
        tier=Tier(args.tier) if args.tier else None,
        rule=args.rule,
        blind=tuple(Tier) if args.deep else (),
        keep_going=args.keep_going,
        config=args.config,
        announce=terminal.say,
    )
