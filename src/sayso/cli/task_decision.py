"""`sayso approve` and `sayso reject`, for a task."""

import argparse
from pathlib import Path

from rich.console import Group

from sayso.cli import person
from sayso.cli.task import show
from sayso.git import Repository
from sayso.render import terminal, text
from sayso.report import Verdict
from sayso.tasks import api, summary
from sayso.tasks.machine import CLOSED, State
from sayso.tasks.store import ID, Store


def decide(args: argparse.Namespace, verdict: Verdict) -> int:
    """On a task, if the id is one's or that of the run on which one waits; else on the run."""
    by, named = person.require_a_person(args), _task(args.id)
    if named is None:
        return person.decide(args, verdict)
    store, id = named
    with api.opened(store, id, args.config) as (job, task):
        report, on_plan = api.to_decide(job, task, verdict), task.phase is State.PLAN
        about = [f"{task.id}: {task.title}", task.plan if on_plan else "", task.why]
        parts = [terminal.text(f"{words}\n") for words in about if words]
        what = f"the plan of {task.id}" if on_plan else f"{task.branch}, as it is now"
        shown = Group(*parts, text.render(report, full=True))
        if not person.agrees(shown, f"{args.command.capitalize()} {what}?"):
            return person.undecided(args)
        decided = api.decide(job, task, verdict, args.reason.strip(), by)
    show(summary.summarise(store, decided), as_json=args.json)
    return 0


def _task(id: str) -> tuple[Store, str] | None:
    if (repository := Repository.near(Path.cwd())) is None:
        return None
    store = Store(repository)
    if ID.fullmatch(id):
        return store, store.find(id)
    waiting = [t.id for t in store.all()[0] if t.report == id.lower() and t.state not in CLOSED]
    return (store, waiting[0]) if len(waiting) == 1 else None
