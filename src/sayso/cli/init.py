"""`sayso init` and `sayso uninstall`."""

import argparse
import sys
from dataclasses import replace
from pathlib import Path

from sayso.agents import AGENTS
from sayso.cli.dispatch import USAGE, add_report_options
from sayso.cli.output import print_json
from sayso.render.terminal import confirm, padded, printable
from sayso.setup.agent_settings import FileAction
from sayso.setup.install import InstallRequest, InstallResult, init, uninstall
from sayso.translation import translate

_REQUEST_FIELDS = ("scope", "config", "dry_run", "mode", "reviewers", "allow_same_family")


def configure(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("--agent", action="append", choices=AGENTS, help="only this agent; can be repeated")
    scope = "guard this repository (the default), or every project of yours"
    add("--scope", choices=("project", "user"), default="project", help=scope)
    add("--yes", "-y", action="store_true", help="ask nothing")
    add("--dry-run", action="store_true", help="say what would change")
    add_report_options(parser)
    if parser.get_default("command") == "uninstall":
        return
    add("--mode", choices=("warn", "verify", "strict"), help="the guard's mode (default: verify)")
    add("--reviewers", action="store_true", help="make the installed agents reviewers")
    add("--allow-same-family", action="store_true", help="let a model family review its own work")


def run(args: argparse.Namespace) -> int:
    options = {name: value for name, value in vars(args).items() if name in _REQUEST_FIELDS}
    request = InstallRequest(cwd=Path.cwd(), agents=args.agent or (), **options)
    if args.command == "uninstall":
        done, verb = uninstall(request), "removed from"
    else:
        asks = not (args.yes or args.json or args.dry_run)
        if asks and sys.stdin.isatty() and sys.stdout.isatty():
            request = replace(request, confirm=confirm)
        done, verb = init(request), "installed in"
    if args.json:
        print_json(done)
    else:
        print(printable("\n".join(_lines(done, verb))))
    return 0 if done.whole else USAGE


def _file_line(step: FileAction) -> str:
    path = Path(step.path)
    shown = path.relative_to(Path.cwd()) if path.is_relative_to(Path.cwd()) else path
    return f"  {padded(translate(step.action), 11)}{shown}{step.why and ': '}{translate(step.why)}"


def _lines(done: InstallResult, verb: str) -> list[str]:
    changed = dict.fromkeys(step.agent for step in done.files if step.agent and not step.why)
    titles = [AGENTS[agent].title for agent in changed]
    headline = f"The guard {'would be' if done.dry_run else 'is'} {verb} {', '.join(titles)}."
    lines = [headline if titles else "No hook was changed."]
    lines += [
        f"It will not run in {AGENTS[agent].title}, whose hooks are switched off."
        for agent in done.switched_off
    ]
    lines = list(map(translate, lines))
    if done.files:
        lines += ["", *map(_file_line, done.files)]
    lines += [f"  {padded(translate('tests'), 11)}{command}" for command in done.tests[:5]]
    if done.to_do:
        lines += ["", translate("Still to do:"), *(f"  - {translate(each)}" for each in done.to_do)]
    return lines
