"""`sayso log`."""

import argparse
from itertools import islice
from pathlib import Path

from sayso.cli.dispatch import add_report_options
from sayso.cli.output import print_json
from sayso.git import Repository
from sayso.record.reports import Record
from sayso.render import terminal
from sayso.render.history import render_history


def configure(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("-n", "--limit", type=int, default=20, help="how many (default: 20)")
    parser.add_argument(
        "--stats", action="store_true", help="sum up claims, catches, decisions and cost"
    )
    add_report_options(parser)


def run(args: argparse.Namespace) -> int:
    if args.stats:
        return _stats(as_json=args.json)
    reports = list(islice(Record.near(Path.cwd()).reports(), max(args.limit, 0)))
    if args.json:
        print_json(reports)
    else:
        terminal.show(render_history(reports))
    return 0


def _stats(*, as_json: bool) -> int:
    from sayso.record.stats import gather
    from sayso.render.stats import render_stats
    from sayso.tasks.store import Store

    repository = Repository.near(Path.cwd())
    tasks = Store(repository).all()[0] if repository else []
    stats = gather(Record.near(Path.cwd()), [(task.spent.cost, task.paid) for task in tasks])
    if as_json:
        print_json(stats)
    else:
        terminal.show(render_stats(stats))
    return 0
