"""`sayso approve`."""

import argparse

from sayso.cli import person, task_decision
from sayso.report import Verdict


def configure(parser: argparse.ArgumentParser) -> None:
    person.configure(parser, "ID", "a run's or a task's id, or its start")


def run(args: argparse.Namespace) -> int:
    return task_decision.decide(args, Verdict.PASS)
