"""`sayso task`."""

import argparse
import time
from collections.abc import Callable
from pathlib import Path

import msgspec
from msgspec.structs import replace
from rich.console import RenderableType
from rich.live import Live

from sayso.cli.dispatch import add_report_options
from sayso.cli.output import print_json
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

Action = Callable[[argparse.Namespace, Store], int]
_ID = "a task's id, or its start"
_EXAMPLES = {
    "new": '"Add a --dry-run flag" --test-first',
    "run": "--all -j 4",
    "status": "t3f9a",
    "list": "--json",
    "answer": 't3f9a "Use cents."',
    "cancel": "t3f9a",
    "clean": "t3f9a",
}


def configure(parser: argparse.ArgumentParser) -> None:
    actions = parser.add_subparsers(dest="action", metavar="ACTION", required=True)

    def action(name: str, function: Action, job: str) -> Callable[..., object]:
        epilog = f"Example: sayso task {name} {_EXAMPLES[name]}"
        made = actions.add_parser(
            name, help=job, description=job, epilog=epilog, allow_abbrev=False
        )
        made.set_defaults(act=function)
        add_report_options(made)
        return made.add_argument

    add = action("new", _new, "make a task and its branch, and print its id")
    add("text", nargs="?", metavar="TEXT", help="the requirement")
    add("--requirements", dest="file", type=Path, metavar="FILE", help="in place of TEXT")
    add("--base", default="HEAD", metavar="REF", help="the commit to start from")
    add(
        "--intent",
        choices=[each.value for each in Intent],
        default=Intent.FEATURE.value,
        help="as for check (default: feature)",
    )
    add("--tier", choices=[each.value for each in Tier], help="at least this tier")
    add("--test-first", action="store_true", help="see the tests fail, then freeze them")
    add = action("run", _run, "take a task as far as it can go, or resume it")
    add("id", nargs="?", metavar="ID", help=_ID)
    add("--all", action="store_true", help="every open task")
    add("-j", "--jobs", type=int, default=1, metavar="N", help="with --all, so many at once")
    add("--pr", action="store_true", help="if it is approved, push it and open a draft")
    add = action("status", _status, "show a task, or watch the table of all while any runs")
    add("id", nargs="?", metavar="ID", help=f"{_ID} (default: all)")
    action("list", _list, "list the tasks")
    add = action("answer", _answer, "answer a question, give a rescue report or ask for changes")
    add("id", metavar="ID", help=_ID)
    add("text", nargs="?", metavar="TEXT", help="your words to the agent")
    add("--file", type=Path, metavar="FILE", help="in place of TEXT")
    add("--unfreeze", action="store_true", help="let the agent edit the tests that came first")
    add = action("cancel", _cancel, "end a task, and keep its branch")
    add("id", metavar="ID", help=_ID)
    add = action("clean", _clean, "remove the worktrees of closed tasks, or of the named ones")
    add("ids", nargs="*", metavar="ID", help=f"{_ID} (default: all closed ones)")


def run(args: argparse.Namespace) -> int:
    act: Action = args.act
    return act(args, Store(Repository.find(Path.cwd())))


def show(task: TaskSummary, *, as_json: bool) -> None:
    if as_json:
        print_json(task)
    else:
        terminal.show(render_task(task))


def _new(args: argparse.Namespace, store: Store) -> int:
    order = api.NewTask(
        requirements=_given(args, "--requirements"),
        base=args.base,
        intent=Intent(args.intent),
        tier=Tier(args.tier) if args.tier else None,
        test_first=args.test_first,
        config=args.config,
    )
    task = api.new(store, order)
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
        stands = msgspec.to_builtins(summary.summarise(store, store.load(id)))
        print_json(stands | {"verdict": Verdict.UNVERIFIED, "error": mask(str(error))})
        return Verdict.UNVERIFIED.exit_code
    show(summary.summarise(store, task), as_json=args.json)
    return task.verdict.exit_code


def _run_all(args: argparse.Namespace, store: Store) -> int:
    if args.pr:
        raise UsageError("--pr is for one task. Give its ID in place of --all.")
    tasks, damaged = store.all()
    ids = [task.id for task in tasks if task.state not in CLOSED]
    options = ["--config", str(args.config.absolute())] if args.config else []
    errors = parallel.run_all(
        ids, args.jobs, options, lambda id: terminal.say(f"{id}: {store.load(id).state}")
    )
    ended = [summary.summarise(store, store.load(id)) for id in ids]
    # With none open, the closed ones give the result, so that approved work exits 0.
    ended = ended or [summary.current(store, task) for task in tasks]
    ended = [
        replace(each, verdict=Verdict.UNVERIFIED, why=errors[each.id])
        if each.id in errors
        else each
        for each in ended
    ]
    problems = [*damaged, *(f"{id}: {error}" for id, error in errors.items())]
    problems += [] if ended else ['There is no task yet. Make one with "sayso task new".']
    verdict = worst([*(each.verdict for each in ended), *(Verdict.UNVERIFIED for _ in problems)])
    _table(args, ended, problems, verdict=verdict)
    return verdict.exit_code


def _status(args: argparse.Namespace, store: Store) -> int:
    if args.id is not None:
        show(summary.current(store, store.load(store.find(args.id))), as_json=args.json)
        return 0
    if args.json or not terminal.console().is_interactive:
        return _list(args, store)
    seen: dict[tuple[str, int, bool], TaskSummary] = {}  # looking at a worktree is slow

    def table() -> tuple[RenderableType, bool]:
        rows = []
        for task in store.all()[0]:
            key = (task.id, len(task.history), bool(lock.runner(store.folder(task.id))))
            rows.append(seen.get(key) or seen.setdefault(key, summary.current(store, task)))
        return render_table(rows), any(row.running for row in rows)

    with Live(console=terminal.console(), auto_refresh=False) as live:
        idle = 0
        while idle < (4 if any(running for _, _, running in seen) else 1):
            if seen:
                time.sleep(0.5)  # and some idle beats, for the gap between two tasks of one --all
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
    cleaned, problems = [], []
    for id in ids:
        try:
            cleaned += [id] if api.clean(store, id) else []
        except CannotCheck as error:
            problems.append(str(error))
            terminal.say(str(error))
    kept = [path for id in cleaned for path in leftovers.kept(Path(store.load(id).worktree))]
    if args.json:
        print_json({"schema": SCHEMA, "cleaned": cleaned, "kept": kept, "problems": problems})
    else:
        print(f"Removed {count(len(cleaned), 'worktree')}. The work is on the tasks' branches.")
        if kept:
            print(terminal.printable(f"On no commit, and kept:\n{kept_files(kept)}"))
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
