import argparse
import math
import os
import sys
from pathlib import Path

from msgspec.structs import replace

from sayso.calibrate import api
from sayso.cli.dispatch import UNVERIFIED, add_author, add_report_options
from sayso.cli.output import agrees, print_answer
from sayso.errors import CannotCheck, UsageError
from sayso.files import write_whole
from sayso.record.calibration import Calibration, CalibrationPlan
from sayso.render import terminal
from sayso.render.calibration import render_calibration, render_plan
from sayso.render.html import render_calibration_page

MOST_CASES = 1000


def configure(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("--cases", type=int, default=60, metavar="N", help="half of them faulty (default: 60)")
    add_author(parser, "who writes your changes")
    add("--max-cost", type=float, metavar="USD", help="for this run (default: panel.max_cost)")
    add("--max-calls", type=int, metavar="N", help="for this run (default: panel.max_calls)")
    add("--html", type=Path, metavar="FILE", help="where the page goes (default: the record)")
    add("--fresh", action="store_true", help="reuse no earlier answer")
    add("--dry-run", action="store_true", help="show the cases and the cost, and send nothing")
    add("--yes", "-y", action="store_true", help="send without asking")
    add_report_options(parser)


def run(args: argparse.Namespace) -> int:
    request = _request(args)
    with api.alone(request.cwd) as scratch:
        with terminal.progress() as show:
            prepared = api.prepare(request, scratch, show)
            plan = api.plan(prepared)
        if args.dry_run:
            print_answer(plan, lambda _: render_plan(plan, dry_run=True), as_json=args.json)
            return 0
        if any(quote.cases for quote in plan.quotes):
            _consent(plan, given=args.yes)
        with terminal.progress() as show:
            result = api.measure(prepared, show)
    result = _with_page(result, args.html or prepared.repository.record_dir / "calibration.html")
    print_answer(result, render_calibration, as_json=args.json)
    return 0 if result.complete and result.page else UNVERIFIED


def _request(args: argparse.Namespace) -> api.CalibrationRequest:
    if not 2 <= args.cases <= MOST_CASES:
        raise UsageError(f"--cases takes a number from 2 to {MOST_CASES:,}.")
    if not all(0 <= (cap or 0) < math.inf for cap in (args.max_cost, args.max_calls)):
        raise UsageError("--max-cost and --max-calls take a number, 0 or more.")
    if args.html and not _can_replace(args.html):
        raise UsageError(
            f"--html cannot write {args.html}. Name a file in a folder that you can write."
        )
    return api.CalibrationRequest(
        cwd=Path.cwd(),
        cases=args.cases,
        config=args.config,
        authors=args.author,
        max_cost=args.max_cost,
        max_calls=args.max_calls,
        fresh=args.fresh,
    )


def _can_replace(page: Path) -> bool:
    """The page is renamed into place, which would destroy a pipe or a device."""
    folder = page.absolute().parent
    is_special = os.path.exists(page) and not os.path.isfile(page)
    return os.path.isdir(folder) and os.access(folder, os.W_OK) and not is_special


def _consent(plan: CalibrationPlan, *, given: bool) -> None:
    shown = render_plan(plan, dry_run=False)
    if not given and sys.stdin and sys.stdin.isatty():
        if not agrees(shown, "Send them?"):
            raise CannotCheck("Nothing was sent.")
        return
    terminal.console(stderr=True).print(shown)
    if not given:
        raise UsageError("Nothing was sent. Pass --yes to agree to the cost, or use a terminal.")


def _with_page(result: Calibration, page: Path) -> Calibration:
    try:
        write_whole(os.path.realpath(page), render_calibration_page(result).encode())
    except OSError as error:
        note = f"{page} cannot be written ({error.strerror}). Run it again with another --html."
        return replace(result, notes=(note, *result.notes))
    return replace(result, page=terminal.printable(os.path.realpath(page)))
