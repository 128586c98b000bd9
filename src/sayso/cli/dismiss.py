"""`sayso dismiss`."""

import argparse
from pathlib import Path

from rich.console import Group

from sayso.cli import person
from sayso.cli.output import agrees, print_json
from sayso.record.decisions import Decisions
from sayso.record.reports import Record
from sayso.render.text import finding_lines


def configure(parser: argparse.ArgumentParser) -> None:
    person.configure(parser, "FINDING", "a finding's id, or its start")


def run(args: argparse.Namespace) -> int:
    by, decisions = person.require_a_person(args), Decisions(Record.near(Path.cwd()))
    finding = decisions.finding(args.id)
    shown = Group(*finding_lines([finding], full=True))
    if not agrees(shown, "Dismiss this finding, in later runs too?"):
        return person.undecided(args)
    dismissal = decisions.dismiss(finding, args.reason.strip(), by)
    if args.json:
        print_json(dismissal)
    else:
        print(f"Finding {finding.id} is dismissed. Run the check or review again for its verdict.")
    return 0
