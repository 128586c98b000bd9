"""Mocha."""

import re
from pathlib import Path

from sayso.runners.base import Job
from sayso.runners.node.runner import ScriptRunner, asset, without

_OVERRIDDEN = ("--bail", "-b", "--watch", "-w", "--parallel", "-p")


class Mocha(ScriptRunner):
    name = "mocha"
    config = re.compile(r"\.mocharc(\.[\w.-]+)?|mocha\.opts")

    def arguments(self, own: list[str], job: Job, report: Path) -> list[str]:
        words = without(own, _OVERRIDDEN, ("--reporter", "-R"))
        # The reporter selects tests and isolates load errors, which it can do only in one process.
        ours = ["--bail" if job.bail else "--no-bail", "--no-watch", "--no-parallel", "--reporter"]
        return [*ours, asset("mocha-reporter.cjs"), *words]
