"""`sayso log`."""

import argparse
from itertools import islice
from pathlib import Path

from sayso.cli.dispatch import add_report_options
from sayso.cli.output import print_answer
from sayso.git import Repository
from sayso.record.reports import Record
from sayso.render.history import render_history


def configure(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("-n", "--limit", type=int, default=20, help="how many (default: 20)")
    parser.add_argument("--stats", action="store_true", help="sum up claims, findings and cost")
    add_report_options(parser)


def run(args: argparse.Namespace) -> int:
    if args.stats:
        return _stats(as_json=args.json)
    reports = list(islice(Record.near(Path.cwd()).reports(), max(args.limit, 0)))
    print_answer(reports, render_history, as_json=args.json)
    return 0


def _stats(*, as_json: bool) -> int:
    from sayso.record.stats import gather
    from sayso.render.stats import render_stats
    from sayso.tasks.store import Store

    repository = Repository.near(Path.cwd())
    tasks = Store(repository).all()[0] if repository else []
    stats = gather(Record.near(Path.cwd()), [(task.spent.cost, task.paid) for task in tasks])
    print_answer(stats, render_stats, as_json=as_json)
    return 0
