"""`sayso ci check|review|report`."""

import argparse
import contextlib
import os
from collections.abc import Callable
from pathlib import Path

from sayso.ci import approval, artifacts, publish, steps
from sayso.ci.event import CiEvent, on_github, read_event
from sayso.cli import check
from sayso.cli.dispatch import add_report_options
from sayso.cli.output import print_json
from sayso.cli.review import MAX_REQUIREMENTS_BYTES
from sayso.errors import CannotCheck, UsageError
from sayso.git import Repository
from sayso.mask import mask
from sayso.panel.options import ReviewOptions
from sayso.panel.review_input import read_document
from sayso.record.reports import new_report
from sayso.render import terminal, text, workflow
from sayso.report import Report, Tier, unverified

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
    made = {
        name: choices.add_parser(
            name,
            help=job,
            description=job,
            epilog=f"Example: sayso ci {name} {example}",
            allow_abbrev=False,
        )
        for name, (job, example) in STEPS.items()
    }
    check.configure(made["check"])
    for name, step in made.items():
        add = step.add_argument
        add("--out", type=Path, required=True, metavar="DIR", help="where to write the report")
        add("--hand-on", action="store_true", help="exit with 0: a later job gives the verdict")
        if name != "check":
            handed = "the --out of the step before"
            add("--from", dest="handed", type=Path, required=True, metavar="DIR", help=handed)
            add("--base", metavar="REF", help="the base that the check step was given")
            add_report_options(step)
    add = made["review"].add_argument
    add("--author", action="append", default=[], metavar="WHO", help="who wrote the change")
    add("--requirements", type=Path, metavar="FILE", help="what the author was asked for")
    add("--tier", choices=[tier.value for tier in Tier], help="at least this tier")
    add = made["report"].add_argument
    add("--name", default="sayso", help="tells this gate's comment from another's")
    add("--comment-as", metavar="LOGIN", help="keep one comment, as the token's account")


def run(args: argparse.Namespace) -> int:
    event, annotated = read_event(os.environ), on_github(os.environ) and not args.json

    def warn(message: str) -> None:
        terminal.say(workflow.command("warning", mask(message)) if annotated else mask(message))

    conversation = _conversation(args, event, warn)
    with steps.with_a_new_record(Path.cwd()) as repository:
        report = _reach(args, repository, event)
        report = conversation.settled(report) if conversation else report
        later = args.hand_on and event.number is not None
        advice = approval.advice(report, takes_approvals=bool(conversation or later))
        artifacts.hand_on(report, args.out, repository, advice)
    with workflow.commands_stopped() if annotated else contextlib.nullcontext():
        if args.json:
            print_json(report)
        else:
            terminal.show(text.render(report, full=True, advice=advice))
    publish.write_output(report)
    if args.hand_on:
        return 0
    publish.write_summary(report, advice)
    if annotated:
        print(*workflow.annotations(report, advice), sep="\n", flush=True)
    if conversation and args.comment_as:
        conversation.comment(report, args.name, args.comment_as)
    return report.verdict.exit_code


def _reach(args: argparse.Namespace, repository: Repository, event: CiEvent) -> Report:
    if args.step == "check" and args.staged:
        raise UsageError("CI judges commits, not the index. Drop --staged.")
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


def _conversation(
    args: argparse.Namespace, event: CiEvent, warn: Callable[[str], None]
) -> publish.PullRequestThread | None:
    if args.step != "report" or event.number is None:
        return None
    if not os.environ.get("GITHUB_TOKEN"):
        warn("GITHUB_TOKEN is not set, so no approval counts and no comment is posted.")
        return None
    return publish.PullRequestThread(event, event.number, warn)
