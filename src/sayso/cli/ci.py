"""`sayso ci check|review|report`."""

import argparse
import contextlib
import os
from functools import partial
from pathlib import Path

from sayso.ci import approval, artifacts, publish, steps
from sayso.ci.event import CiEvent, on_github, read_event
from sayso.cli import check
from sayso.cli.dispatch import add_command, add_report_options
from sayso.cli.output import print_answer
from sayso.cli.review import MAX_REQUIREMENTS_BYTES, add_panel_options
from sayso.errors import CannotCheck, UsageError
from sayso.git import Repository
from sayso.mask import mask
from sayso.panel.review_input import read_document
from sayso.record.reports import new_report
from sayso.render import terminal, text, workflow
from sayso.report import Report, Tier, unverified
from sayso.review import ReviewOptions

# Each step's job, and the options of an example.
STEPS = {
    "check": ("run the checks, in a job that holds no secret", "--out checked --hand-on"),
    "review": (
        "ask the panel about the checks' report, and run none of the project's code",
        "--from checked --out reviewed --hand-on",
    ),
    "report": (
        "apply a maintainer's approval, and comment on the pull request",
        "--from reviewed --out final --comment-as 'github-actions[bot]'",
    ),
}


def configure(parser: argparse.ArgumentParser) -> None:
    choices = parser.add_subparsers(dest="step", metavar="STEP", required=True)
    made = {name: add_command(choices, name, *about) for name, about in STEPS.items()}
    check.add_change_options(made["check"])
    for name, step in made.items():
        add = step.add_argument
        add("--out", type=Path, required=True, metavar="DIR", help="where to write the report")
        add("--hand-on", action="store_true", help="exit with 0: a later job gives the verdict")
        if name != "check":
            handed = "the --out of the step before"
            add("--from", dest="handed", type=Path, required=True, metavar="DIR", help=handed)
            add("--base", metavar="REF", help="the base that the check step was given")
            add_report_options(step)
    add_panel_options(made["review"])
    add = made["report"].add_argument
    add("--name", default="sayso", help="tells this job's comment from another's")
    add("--comment-as", metavar="LOGIN", help="keep one comment, as the token's account")


def run(args: argparse.Namespace) -> int:
    event, annotated = read_event(os.environ), _is_annotated(args)
    thread = _thread(args, event)
    with steps.with_a_new_record(Path.cwd()) as repository:
        report = _run_step(args, repository, event)
        report = thread.settled(report) if thread else report
        later = args.hand_on and event.number is not None
        advice = approval.advice(report, takes_approvals=bool(thread or later))
        artifacts.hand_on(report, args.out, repository, advice)
    with workflow.commands_stopped() if annotated else contextlib.nullcontext():
        print_answer(report, partial(text.render, full=True, advice=advice), as_json=args.json)
    publish.write_output(report)
    if args.hand_on:
        return 0
    publish.write_summary(report, advice)
    if annotated:
        print(*workflow.annotations(report, advice), sep="\n", flush=True)
    if thread and args.comment_as:
        thread.comment(report, args.name, args.comment_as)
    return report.verdict.exit_code


def _run_step(args: argparse.Namespace, repository: Repository, event: CiEvent) -> Report:
    if args.step == "check" and args.staged:
        raise UsageError("CI checks commits, not the index. Drop --staged.")
    try:
        job = steps.prepare(repository, event, args.base or "", args.config)
        if args.step == "check":
            return steps.check(job, check.request_from(args).options)
        if args.step == "review":
            return steps.ask_the_panel(job, args.handed, _review_options(args, repository))
        return artifacts.take_over(args.handed, job.change, job.binding)
    except CannotCheck as error:
        return new_report(None, unverified("change", str(error)))


def _review_options(args: argparse.Namespace, repository: Repository) -> ReviewOptions:
    file = steps.outside_the_checkout(args.requirements, repository)
    return ReviewOptions(
        requirements=[read_document(file, MAX_REQUIREMENTS_BYTES)] if file else (),
        authors=args.author,
        tier=Tier(args.tier) if args.tier else None,
        config=args.config,
        announce=terminal.say,
    )


def _is_annotated(args: argparse.Namespace) -> bool:
    return on_github(os.environ) and not args.json


def _thread(args: argparse.Namespace, event: CiEvent) -> publish.PullRequestThread | None:
    def warn(message: str) -> None:
        message = mask(message)
        terminal.say(workflow.command("warning", message) if _is_annotated(args) else message)

    if args.step != "report" or event.number is None:
        return None
    if not os.environ.get("GITHUB_TOKEN"):
        warn("GITHUB_TOKEN is not set, so no approval counts and no comment is posted.")
        return None
    return publish.PullRequestThread(event, event.number, warn)
