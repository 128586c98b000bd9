"""Trying many mutants in forks of one start of the runner: see injected/sayso_mutants.py."""

import json
import time
from dataclasses import dataclass, replace

from sayso.runners.base import DeepAdapter, Job, SwapJob
from sayso.runners.coverage import MutantResult

# The runner gets this long past the deadline to tear down.
_GRACE_SECONDS = 10


@dataclass(eq=False)
class PythonDeep(DeepAdapter):
    language = "python"
    takes_files: bool

    def try_swaps(self, job: SwapJob) -> dict[int, MutantResult]:
        with job.open_job() as opened:
            answers = _run_in_forks(job, opened)
        rows = [row.split() for row in answers.split("\n")[:-1] if "unfit" not in row]
        # A command may start several sessions, and one that kills is enough.
        rows.sort(key=lambda row: row[1] == MutantResult.KILLED)
        return {int(number): MutantResult(word) for number, word in rows}


def _run_in_forks(asked: SwapJob, job: Job) -> str:
    """A test's first failure is checked against the unedited code; if thorough, every one is."""
    cases = {case.id: case for swap in asked.swaps for case in swap.cases}
    numbers = {id: number for number, id in enumerate(cases)}
    answers, file = job.scratch / "answers", job.scratch / "mutants.json"
    left = asked.deadline - time.monotonic()
    mutants = [
        {
            "path": str(job.snapshot.path / swap.path),
            "start": swap.old.start,
            "stop": swap.old.stop,
            "lines": swap.lines,
            "within": swap.within,
            "tests": [numbers[case.id] for case in swap.cases],
        }
        for swap in asked.swaps
    ]
    request = {
        "answers": str(answers),
        "deadline": time.time() + left,
        "thorough": asked.thorough,
        "ids": list(cases),
        "seconds": [asked.case_seconds.get(id, 1.0) for id in cases],
        "mutants": mutants,
    }
    file.write_text(json.dumps(request))
    answers.touch()
    env = {**job.env, "SAYSO_MUTANTS": str(file)}
    timeout = min(job.timeout, left + _GRACE_SECONDS)
    job.suite.runner.run(replace(job, cases=list(cases.values()), env=env, timeout=timeout))
    return answers.read_text()
