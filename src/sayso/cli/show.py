import argparse
from pathlib import Path

from sayso.cli.dispatch import add_report_options
from sayso.cli.output import print_report
from sayso.errors import UsageError
from sayso.git import Repository
from sayso.record.reports import Record
from sayso.render.markdown import render_markdown
from sayso.render.sarif import render_sarif
from sayso.render.terminal import printable
from sayso.report import Report
from sayso.translation import translate

FORMATS = ("text", "json", "markdown", "sarif", "html")


def configure(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("id", nargs="?", help="a report's id, or its start (default: the latest)")
    parser.add_argument("--format", choices=FORMATS, help="what to print it as (default: text)")
    parser.add_argument(
        "--output", action="store_true", help="print the output of the project's commands"
    )
    add_report_options(parser)


def run(args: argparse.Namespace) -> int:
    form, record = _format(args), Record.near(Path.cwd())
    report = record.find(args.id)
    if args.output and form == "text":
        print(printable(record.output(report.id)) or translate("No output is kept for this run."))
    elif form in ("text", "json"):
        print_report(report, as_json=form == "json", full=True)
    else:
        render = {"markdown": render_markdown, "sarif": render_sarif, "html": _page}[form]
        print(render(report).rstrip("\n"))
    return 0


def _format(args: argparse.Namespace) -> str:
    form = args.format or ("json" if args.json else "text")
    if args.json and form != "json":
        raise UsageError(f"--json and --format {form} disagree. Drop one.")
    if args.output and form not in ("text", "json"):
        raise UsageError(f"--output prints plain text. Drop it, or --format {form}.")
    return form


def _page(report: Report) -> str:
    from sayso.render.html import render_html  # it is slow to load

    return render_html(report, Repository.near(Path.cwd()))
