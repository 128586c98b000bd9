import argparse
import time
from collections.abc import Callable
from pathlib import Path

import msgspec
from msgspec.structs import replace
from rich.console import RenderableType
from rich.live import Live

from sayso.cli.dispatch import add_command, add_report_options
from sayso.cli.output import print_answer, print_json
from sayso.errors import CannotCheck, UsageError
from sayso.git import Repository
from sayso.mask import mask
from sayso.render import terminal
from sayso.render.tasks import TaskSummary, kept_files, render_table, render_task
from sayso.report import SCHEMA, Intent, Tier, Verdict, count, worst
from sayso.tasks import api, leftovers, lock, parallel, summary
from sayso.tasks.machine import CLOSED, State
from sayso.tasks.model import Task
from sayso.tasks.store import Store
from sayso.translation import translate

Action = Callable[[argparse.Namespace, Store], int]
_ID = "a task's id, or its start"


def configure(parser: argparse.ArgumentParser) -> None:
    actions = parser.add_subparsers(dest="action", metavar="ACTION", required=True)

    def action(name: str, function: Action, job: str, example: str) -> Callable[..., object]:
        made = add_command(actions, name, job, example)
        made.set_defaults(act=function)
        add_report_options(made)
        return made.add_argument

    add = action("new", _new, "make a task and its branch, and print its id", '"Add a flag"')
    add("text", nargs="?", metavar="TEXT", help="the requirement")
    add("--requirements", dest="file", type=Path, metavar="FILE", help="in place of TEXT")
    add("--base", default="HEAD", metavar="REF", help="the commit to start from")
    intents = [each.value for each in Intent]
    add("--intent", choices=intents, default="feature", help="as for check (default: feature)")
    add("--tier", choices=[each.value for each in Tier], help="at least this tier")
    add("--test-first", action="store_true", help="see the tests fail, then freeze them")
    add = action("run", _run, "take a task as far as it can go, or resume it", "--all -j 4")
    add("id", nargs="?", metavar="ID", help=_ID)
    add("--all", action="store_true", help="every open task")
    add(
        "-j", "--jobs", type=int, default=1, metavar="N", help="with --all, how many to run at once"
    )
    add("--pr", action="store_true", help="if it is approved, push it and open a draft")
    add = action("status", _status, "show a task, or watch all while any runs", "t3f9a")
    add("id", nargs="?", metavar="ID", help=f"{_ID} (default: all)")
    action("list", _list, "list the tasks", "--json")
    job = "answer a question, give a rescue report or ask for changes"
    add = action("answer", _answer, job, 't3f9a "Use cents."')
    add("id", metavar="ID", help=_ID)
    add("text", nargs="?", metavar="TEXT", help="your message to the agent")
    add("--file", type=Path, metavar="FILE", help="in place of TEXT")
    add("--unfreeze", action="store_true", help="let the agent edit the frozen tests")
    add = action("cancel", _cancel, "end a task, and keep its branch", "t3f9a")
    add("id", metavar="ID", help=_ID)
    add = action("clean", _clean, "remove the worktrees of closed or named tasks", "t3f9a")
    add("ids", nargs="*", metavar="ID", help=f"{_ID} (default: all closed ones)")


def run(args: argparse.Namespace) -> int:
    act: Action = args.act
    return act(args, Store(Repository.find(Path.cwd())))


def show(task: TaskSummary, *, as_json: bool) -> None:
    print_answer(task, render_task, as_json=as_json)


def _new(args: argparse.Namespace, store: Store) -> int:
    request = api.NewTask(
        requirements=_given(args, "--requirements"),
        base=args.base,
        intent=Intent(args.intent),
        tier=Tier(args.tier) if args.tier else None,
        test_first=args.test_first,
        config=args.config,
    )
    task = api.new(store, request)
    if args.json:
        print_json(summary.summarise(store, task))
    else:
        print(task.id)
    if args.base == "HEAD" and store.repository.maybe("status", "--porcelain"):
        terminal.say("The task starts from HEAD, without your uncommitted edits.")
    return 0


def _run(args: argparse.Namespace, store: Store) -> int:
    if args.all == (args.id is not None) or args.jobs < 1:
        raise UsageError("Give a task's ID, or --all with -j of 1 or more.")
    if args.all and args.pr:
        raise UsageError("--pr is for one task. Give its ID in place of --all.")
    if args.all:
        return _run_all(args, store)
    return _advance(args, store, lambda task: task, publishing=args.pr)


def _answer(args: argparse.Namespace, store: Store) -> int:
    text = _given(args, "--file")
    return _advance(
        args, store, lambda t: store.save(api.answered(t, text, unfreeze=args.unfreeze))
    )


def _advance(
    args: argparse.Namespace,
    store: Store,
    first: Callable[[Task], Task],
    *,
    publishing: bool = False,
) -> int:
    id = store.find(args.id)
    try:
        with api.opened(store, id, args.config, terminal.say) as (job, found):
            # The checks and the panel take longer to load than the other actions take to run.
            from sayso.tasks.publish import publish
            from sayso.tasks.running import advance

            task = advance(job, first(found))
            if publishing and task.state is State.DONE:
                task = publish(job, task)
    except CannotCheck as error:
        if not args.json:
            raise
        state = msgspec.to_builtins(summary.summarise(store, store.load(id)))
        print_json(state | {"verdict": Verdict.UNVERIFIED, "error": mask(str(error))})
        return Verdict.UNVERIFIED.exit_code
    show(summary.summarise(store, task), as_json=args.json)
    return task.verdict.exit_code


def _run_all(args: argparse.Namespace, store: Store) -> int:
    tasks, damaged = store.all()
    ids = [task.id for task in tasks if task.state not in CLOSED]
    options = ["--config", str(args.config.absolute())] if args.config else []
    errors = parallel.run_all(
        ids, args.jobs, options, lambda id: terminal.say(f"{id}: {translate(store.load(id).state)}")
    )
    ended = [_ended(store, id, errors.get(id)) for id in ids]
    # With none open, the closed ones give the result, so that approved work exits 0.
    ended = ended or [summary.current(store, task) for task in tasks]
    problems = [*damaged, *map(": ".join, errors.items())]
    problems += [] if ended else ['There is no task yet. Make one with "sayso task new".']
    verdict = worst([each.verdict for each in ended] + [Verdict.UNVERIFIED] * len(problems))
    _table(args, ended, problems, verdict=verdict)
    return verdict.exit_code


def _ended(store: Store, id: str, error: str | None) -> TaskSummary:
    task = summary.summarise(store, store.load(id))
    return task if error is None else replace(task, verdict=Verdict.UNVERIFIED, why=error)


def _status(args: argparse.Namespace, store: Store) -> int:
    if args.id is not None:
        show(summary.current(store, store.load(store.find(args.id))), as_json=args.json)
        return 0
    if args.json or not terminal.console().is_interactive:
        return _list(args, store)
    cached: dict[tuple[str, int, bool], TaskSummary] = {}  # looking at a worktree is slow

    def table() -> tuple[RenderableType, bool]:
        rows = []
        for task in store.all()[0]:
            key = (task.id, len(task.history), bool(lock.runner(store.folder(task.id))))
            rows.append(cached.get(key) or cached.setdefault(key, summary.current(store, task)))
        return render_table(rows), any(row.running for row in rows)

    with Live(console=terminal.console(), auto_refresh=False) as live:
        idle = 0
        while idle < (4 if any(running for _, _, running in cached) else 1):
            if cached:
                time.sleep(0.5)  # and some idle rounds, for the gap between two tasks of one --all
            shown, running = table()
            live.update(shown, refresh=True)
            idle = 0 if running else idle + 1
    return 0


def _list(args: argparse.Namespace, store: Store) -> int:
    tasks, damaged = store.all()
    _table(args, [summary.current(store, task) for task in tasks], damaged)
    return 0


def _cancel(args: argparse.Namespace, store: Store) -> int:
    show(summary.summarise(store, api.cancel(store, store.find(args.id))), as_json=args.json)
    return 0


def _clean(args: argparse.Namespace, store: Store) -> int:
    ids = [*map(store.find, args.ids)] or [t.id for t in store.all()[0] if t.state in CLOSED]
    cleaned, kept, problems = [], [], []
    for id in ids:
        try:
            if api.clean(store, id):
                cleaned.append(id)
                kept += leftovers.kept(Path(store.load(id).worktree))
        except CannotCheck as error:
            problems.append(str(error))
            terminal.say(str(error))
    if args.json:
        print_json({"schema": SCHEMA, "cleaned": cleaned, "kept": kept, "problems": problems})
    else:
        removed = count(len(cleaned), "worktree")
        terminal.tell(f"Removed {removed}. The work is on the tasks' branches.")
        if kept:
            terminal.tell("On no commit, and kept:")
            print(terminal.printable(kept_files(kept)))
    return Verdict.UNVERIFIED.exit_code if problems else 0


def _table(
    args: argparse.Namespace, tasks: list[TaskSummary], problems: list[str], **more: object
) -> None:
    if args.json:
        print_json({"schema": SCHEMA, **more, "tasks": tasks, "problems": problems})
        return
    if tasks or not problems:
        terminal.show(render_table(tasks))
    for problem in problems:
        terminal.say(problem)


def _given(args: argparse.Namespace, option: str) -> str:
    if (args.text is None) == (args.file is None):
        raise UsageError(f"Give either TEXT or {option} FILE.")
    if args.file is None:
        return str(args.text)
    from sayso.panel.review_input import read_document

    return read_document(args.file, api.MAX_TEXT_BYTES)
