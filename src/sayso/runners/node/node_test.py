"""The runner that is built into Node.js, from version 18.17."""

import re
from pathlib import Path

from sayso.runners.model import Job
from sayso.runners.node.runner import ScriptRunner, asset, without

_OVERRIDDEN = ("--watch", "--test-update-snapshots", "--test-bail")
_REPORTERS = ("--test-reporter", "--test-reporter-destination")
_THRESHOLDS = ("--test-coverage-lines", "--test-coverage-branches", "--test-coverage-functions")


class NodeTest(ScriptRunner):
    name = "node:test"
    config = re.compile(r"node\.config\.json")

    def arguments(self, own: list[str], job: Job, report: Path) -> list[str]:
        words = without(own, _OVERRIDDEN, _REPORTERS)
        if job.selective:
            words = without(words, ("--experimental-test-coverage",), _THRESHOLDS)
        # Node.js reads whatever follows the first file as another file, so these come first.
        return [
            f"--require={asset('node-preload.cjs')}",
            *("--test-reporter=spec", "--test-reporter-destination=stdout"),
            *(
                f"--test-reporter={asset('node-reporter.cjs')}",
                "--test-reporter-destination=stdout",
            ),
            *words,
        ]
