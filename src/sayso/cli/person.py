"""What `approve`, `reject` and `dismiss` share: each is a person's act, at a terminal."""

import argparse
import getpass
import os
import sys
from pathlib import Path

from rich.console import RenderableType

from sayso.agents import AGENTS
from sayso.agents.headless import INSIDE
from sayso.cli.dispatch import add_report_options
from sayso.cli.output import print_json
from sayso.errors import UsageError
from sayso.record.decisions import Decisions, binding_of
from sayso.record.reports import Record
from sayso.render import terminal, text
from sayso.render.accept import HowToAccept
from sayso.report import SCHEMA, Verdict

UNDECIDED = Verdict.NEEDS_HUMAN.exit_code
# What agents set in the shells that they start.
_AGENT_VARIABLES = (
    *(name for agent in AGENTS.values() for name in agent.shell_variables),
    "CURSOR_AGENT",
    INSIDE,
)


def configure(parser: argparse.ArgumentParser, what: str, help: str) -> None:
    parser.add_argument("id", metavar=what, help=help)
    parser.add_argument(
        "--reason", required=True, metavar="TEXT", help="why; it goes in the record"
    )
    add_report_options(parser)


def require_a_person(args: argparse.Namespace) -> str:
    """The person's name."""
    remedy = f'A person must run "sayso {args.command}" in a terminal of their own.'
    if variable := next(filter(os.environ.get, _AGENT_VARIABLES), None):
        raise UsageError(f"This is an agent's shell ({variable} is set). {remedy}")
    if sys.stdin is None or not sys.stdin.isatty():
        raise UsageError(f"The input is not a terminal. {remedy}")
    if not args.reason.strip():
        raise UsageError("--reason is empty. Say why, for whoever reads the record.")
    try:
        return getpass.getuser()
    except (KeyError, OSError):  # a container's user may have no name
        return "a person"


def agrees(shown: RenderableType, question: str) -> bool:
    terminal.console(stderr=True).print(shown)
    return terminal.confirm(f"\n{question}")


def undecided(args: argparse.Namespace) -> int:
    if args.json:
        print_json({"schema": SCHEMA, "error": "Nothing was decided."})
    terminal.say("Nothing was decided.")
    return UNDECIDED


def decide(args: argparse.Namespace, verdict: Verdict) -> int:
    by, record = require_a_person(args), Record.near(Path.cwd())
    report = record.find(args.id)
    binding_of(report)
    question = f"{args.command.capitalize()} run {report.id}, as it was then?"
    if not agrees(text.render(report, full=True, advice=HowToAccept()), question):
        return undecided(args)
    report = Decisions(record).decide(report, verdict, args.reason.strip(), by)
    if args.json:
        print_json(report)
    else:
        print(f"Run {report.id} is now {verdict}, until the work, config or requirements change.")
    return 0
