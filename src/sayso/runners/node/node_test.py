"""The runner that is built into Node.js."""

import re
from pathlib import Path

from sayso.runners.base import Job
from sayso.runners.node.runner import MAX_SELECTION, ScriptRunner, asset, selected_files, without

_OVERRIDDEN = ("--watch", "--test-update-snapshots", "--test-bail")
_REPORTERS = ("--test-reporter", "--test-reporter-destination")
_THRESHOLDS = ("--test-coverage-lines", "--test-coverage-branches", "--test-coverage-functions")
_FOUND_BY_DEFAULT = re.compile(r"((^|/)test/.*|(^|/)test(-[^/]*)?|[._-]test)\.[cm]?js$")


class NodeTest(ScriptRunner):
    name = "node:test"
    config = re.compile(r"node\.config\.json")

    def arguments(self, own: list[str], job: Job, report: Path) -> list[str]:
        words = without(own, _OVERRIDDEN, _REPORTERS)
        if job.selective:
            words = without(words, ("--experimental-test-coverage",), _THRESHOLDS)
            words += _files(words, job)
        # Node.js reads whatever follows the first file as another file, so these come first.
        return [
            f"--require={asset('node-preload.cjs')}",
            *("--test-reporter=spec", "--test-reporter-destination=stdout"),
            f"--test-reporter={asset('node-reporter.cjs')}",
            "--test-reporter-destination=stdout",
            *words,
        ]


def _files(words: list[str], job: Job) -> list[str]:
    """The selection as arguments, which spares starting a process for every other file.

    Only where Node.js would have found these files itself. Otherwise the preload selects.
    """
    names = [
        path.removeprefix(f"{job.suite.root}/")
        for path in selected_files(job)
        if path in job.snapshot.tree and (job.snapshot.path / path).is_relative_to(job.cwd)
    ]
    plain = all(re.fullmatch(r"\w[\w./-]*", n) and _FOUND_BY_DEFAULT.search(n) for n in names)
    fits = len(" ".join(names)) < MAX_SELECTION
    return names if plain and fits and all(word.startswith("-") for word in words) else []
