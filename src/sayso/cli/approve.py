"""`sayso approve`."""

import argparse

from sayso.cli import person
from sayso.report import Verdict


def configure(parser: argparse.ArgumentParser) -> None:
    person.configure(parser, "ID", "a run's or a task's id, or its start")


def run(args: argparse.Namespace) -> int:
    return person.decide(args, Verdict.PASS)
