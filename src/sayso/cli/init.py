"""`sayso init`."""

import argparse
import sys
from dataclasses import replace
from pathlib import Path

from sayso.agents import AGENTS
from sayso.cli.dispatch import USAGE, add_report_options
from sayso.cli.output import print_json
from sayso.render.terminal import confirm, printable
from sayso.setup.agent_settings import FileAction
from sayso.setup.install import InstallRequest, InstallResult, init


def configure(parser: argparse.ArgumentParser) -> None:
    add_shared_options(parser)
    add = parser.add_argument
    add("--mode", choices=("warn", "verify", "strict"), help="the guard's mode (default: verify)")
    add("--reviewers", action="store_true", help="make the installed agents reviewers")
    add("--allow-same-family", action="store_true", help="let a model family review its own work")


def add_shared_options(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("--agent", action="append", choices=AGENTS, help="only this agent; can be repeated")
    scope = "this project's settings (the default), or your own for every project"
    add("--scope", choices=("project", "user"), default="project", help=scope)
    add("--yes", "-y", action="store_true", help="ask nothing")
    add("--dry-run", action="store_true", help="say what would change")
    add_report_options(parser)


def request_from(args: argparse.Namespace) -> InstallRequest:
    return InstallRequest(
        cwd=Path.cwd(),
        agents=args.agent or (),
        scope=args.scope,
        config=args.config,
        dry_run=args.dry_run,
    )


def run(args: argparse.Namespace) -> int:
    request = replace(
        request_from(args),
        mode=args.mode,
        reviewers=args.reviewers,
        allow_same_family=args.allow_same_family,
    )
    if sys.stdin.isatty() and sys.stdout.isatty() and not (args.yes or args.json or args.dry_run):
        request = replace(request, confirm=confirm)
    return print_result(init(request), "installed in", as_json=args.json)


def print_result(done: InstallResult, verb: str, *, as_json: bool) -> int:
    if as_json:
        print_json(done)
    else:
        print(printable("\n".join(_lines(done, verb))))
    return 0 if done.whole else USAGE


def _file_line(step: FileAction) -> str:
    path = Path(step.path)
    shown = path.relative_to(Path.cwd()) if path.is_relative_to(Path.cwd()) else path
    return f"  {step.action:<11}{shown}{step.why and ': '}{step.why}"


def _lines(done: InstallResult, verb: str) -> list[str]:
    titles = [AGENTS[step.agent].title for step in done.files if step.agent and not step.why]
    headline = f"The guard {'would be' if done.dry_run else 'is'} {verb} {', '.join(titles)}."
    lines = [headline if titles else "No hook was changed."]
    if done.files:
        lines += ["", *map(_file_line, done.files)]
    lines += [f"  {'tests':<11}{command}" for command in done.tests[:5]]
    if done.to_do:
        lines += ["", "Still to do:", *(f"  - {each}" for each in done.to_do)]
    return lines
