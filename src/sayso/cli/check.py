import argparse
import glob
import os
from pathlib import Path

from sayso.check import CheckRequest, check
from sayso.checks.options import Options
from sayso.cli.dispatch import add_report_options
from sayso.cli.output import print_report, progress
from sayso.git import Repository
from sayso.record.store import save
from sayso.report import Intent, Report

DEEP = "also find the changed lines that no test covers"


def configure(parser: argparse.ArgumentParser, deep: str = DEEP) -> None:
    add_change_options(parser, deep)
    page = "also write the report as a page, with changed pages before and after"
    parser.add_argument("--html", type=_writable, metavar="FILE", help=page)


def _writable(name: str) -> Path:
    """Refused at once, and not after a long run."""
    path = Path(name)
    if path.is_dir() or not os.access(path.parent, os.W_OK) or not path.parent.is_dir():
        raise argparse.ArgumentTypeError(f"Name a file in a folder that you can write, not {name}.")
    return path


def write_page(report: Report, file: Path | None) -> None:
    if file:
        from sayso.render.html import render_html  # it is slow to load

        page = render_html(report, Repository.near(Path.cwd()))
        save(file, page.encode(), "The page could not be written.")


def add_change_options(parser: argparse.ArgumentParser, deep: str = DEEP) -> None:
    add = parser.add_argument
    add("--base", metavar="REF", help="compare with the point where HEAD left REF")
    add("--staged", action="store_true", help="check only the staged changes")
    intents = [intent.value for intent in Intent]
    add("--intent", choices=intents, help="a fix or a feature needs a test that fails without it")
    add("--deep", action="store_true", help=deep)
    add("--fresh", action="store_true", help="reuse no earlier result")
    junit = "take these reports (files, folders or globs) as the tests' results on the head"
    add("--junit", nargs="+", action="extend", default=[], metavar="FILE", help=junit)
    add("--shards", type=int, default=0, metavar="N", help="how many reports --junit should find")
    add_report_options(parser)


def request_from(args: argparse.Namespace) -> CheckRequest:
    return CheckRequest(
        cwd=Path.cwd(),
        base=args.base,
        staged=args.staged,
        config=args.config,
        options=Options(
            intent=Intent(args.intent) if args.intent else None,
            deep=args.deep,
            fresh=args.fresh,
            junit=tuple(dict.fromkeys(file for name in args.junit for file in _reports(name))),
            shards=args.shards,
            before_screenshots=bool(getattr(args, "html", None) or getattr(args, "out", None)),
        ),
    )


def _reports(name: str) -> list[Path]:
    """A name that matches nothing stays, for the check to report as a missing shard."""
    pattern = f"{glob.escape(name)}/**/*.xml" if Path(name).is_dir() else name
    found = glob.glob(pattern, recursive=True)
    return [Path(file).resolve() for file in sorted(found) or [name]]


def run(args: argparse.Namespace) -> int:
    with progress() as show:
        report = check(request_from(args), show)
    print_report(report, as_json=args.json)
    write_page(report, args.html)
    return report.verdict.exit_code
