"""`approve`, `reject` and `dismiss`: each is a person's act, at a terminal."""

import argparse
import getpass
import os
import sys
from pathlib import Path

from rich.console import Group

from sayso.agents import AGENTS
from sayso.agents.headless import INSIDE
from sayso.cli.dispatch import add_report_options
from sayso.cli.output import agrees, print_json
from sayso.cli.task import show
from sayso.errors import UsageError
from sayso.git import Repository
from sayso.record.decisions import Decisions, binding_of
from sayso.record.reports import Record
from sayso.render import terminal, text
from sayso.render.accept import HowToAccept
from sayso.report import SCHEMA, Verdict
from sayso.tasks import api, summary
from sayso.tasks.machine import CLOSED, State
from sayso.tasks.store import ID, Store
from sayso.translation import translate_lines

# What agents set in the shells that they start.
_AGENT_VARIABLES = (
    *(name for agent in AGENTS.values() for name in agent.shell_variables),
    "CURSOR_AGENT",
    INSIDE,
)


def configure(parser: argparse.ArgumentParser) -> None:
    if parser.get_default("command") == "dismiss":
        parser.add_argument("id", metavar="FINDING", help="a finding's id, or its start")
    else:
        parser.add_argument("id", metavar="ID", help="a run's or a task's id, or its start")
    parser.add_argument("--reason", required=True, metavar="TEXT", help="why, for the record")
    add_report_options(parser)


def run(args: argparse.Namespace) -> int:
    by = _require_a_person(args)
    if args.command == "dismiss":
        return _dismiss(args, by)
    verdict = Verdict.PASS if args.command == "approve" else Verdict.FAIL
    named = _task(args.id)
    return _decide_task(args, verdict, by, *named) if named else _decide_run(args, verdict, by)


def _require_a_person(args: argparse.Namespace) -> str:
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


def _undecided(args: argparse.Namespace) -> int:
    if args.json:
        print_json({"schema": SCHEMA, "error": "Nothing was decided."})
    terminal.say("Nothing was decided.")
    return Verdict.NEEDS_HUMAN.exit_code


def _decide_task(args: argparse.Namespace, verdict: Verdict, by: str, store: Store, id: str) -> int:
    with api.opened(store, id, args.config) as (job, task):
        report, on_plan = api.to_decide(job, task, verdict), task.phase is State.PLAN
        why = translate_lines(task.why)
        about = [f"{task.id}: {task.title}", task.plan if on_plan else "", why]
        parts = [terminal.verbatim(f"{words}\n") for words in about if words]
        what = f"the plan of {task.id}" if on_plan else f"{task.branch}, as it is now"
        shown = Group(*parts, text.render(report, full=True))
        if not agrees(shown, f"{args.command.capitalize()} {what}?"):
            return _undecided(args)
        decided = api.decide(job, task, verdict, args.reason.strip(), by)
    show(summary.summarise(store, decided), as_json=args.json)
    return 0


def _task(id: str) -> tuple[Store, str] | None:
    """The task that has this id, or that waits on the run that has it."""
    if (repository := Repository.near(Path.cwd())) is None:
        return None
    store = Store(repository)
    if ID.fullmatch(id):
        return store, store.find(id)
    waiting = [t.id for t in store.all()[0] if t.report == id.lower() and t.state not in CLOSED]
    return (store, waiting[0]) if len(waiting) == 1 else None


def _decide_run(args: argparse.Namespace, verdict: Verdict, by: str) -> int:
    record = Record.near(Path.cwd())
    report = record.find(args.id)
    binding_of(report)
    question = f"{args.command.capitalize()} run {report.id}, as it was then?"
    if not agrees(text.render(report, full=True, advice=HowToAccept()), question):
        return _undecided(args)
    report = Decisions(record).decide(report, verdict, args.reason.strip(), by)
    if args.json:
        print_json(report)
    else:
        terminal.tell(
            f"Run {report.id} is now {verdict}, until the work, config or requirements change."
        )
    return 0


def _dismiss(args: argparse.Namespace, by: str) -> int:
    decisions = Decisions(Record.near(Path.cwd()))
    finding = decisions.finding(args.id)
    shown = Group(*text.finding_lines([finding], full=True))
    if not agrees(shown, "Dismiss this finding, in later runs too?"):
        return _undecided(args)
    dismissal = decisions.dismiss(finding, args.reason.strip(), by)
    if args.json:
        print_json(dismissal)
    else:
        terminal.tell(
            f"Finding {finding.id} is dismissed. Run the check or review again for its verdict."
        )
    return 0
