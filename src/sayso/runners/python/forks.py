"""Trying many edits for one start of the runner. The other end is injected/sayso_trials.py."""

import json
import time
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace

from sayso.runners.base import Case, Job

# The runner gets this long past the deadline to tear down.
_GRACE_SECONDS = 10


@dataclass(frozen=True)
class Swap:
    """Other lines, in the body of a function."""

    path: str
    old: range  # the lines to replace, from 1
    lines: Sequence[str]
    within: int  # a line of that function
    cases: Sequence[Case]  # to run in this order, up to the first failure


def try_in_forks(
    job: Job,
    swaps: Sequence[Swap],
    seconds: Mapping[str, float],
    deadline: float,
    *,
    thorough: bool,
) -> dict[int, str]:
    """By each swap's place: "noticed", "survived", "invalid" or "unsure".

    There is no answer for a swap that time did not allow, or that cannot be made in memory.
    A test's first failure is checked against the unedited code; with `thorough`, every one is.
    """
    cases = {case.id: case for swap in swaps for case in swap.cases}
    numbers = {id: number for number, id in enumerate(cases)}
    answers, request = job.scratch / "answers", job.scratch / "trials.json"
    left = deadline - time.monotonic()
    trials = [
        {
            "path": str(job.snapshot.path / swap.path),
            "start": swap.old.start,
            "stop": swap.old.stop,
            "lines": swap.lines,
            "within": swap.within,
            "tests": [numbers[case.id] for case in swap.cases],
        }
        for swap in swaps
    ]
    asked = {
        "answers": str(answers),
        "deadline": time.time() + left,
        "thorough": thorough,
        "ids": list(cases),
        "seconds": [seconds.get(id, 1.0) for id in cases],
        "trials": trials,
    }
    request.write_text(json.dumps(asked))
    answers.touch()
    env = {**job.env, "SAYSO_TRIALS": str(request)}
    timeout = min(job.timeout, left + _GRACE_SECONDS)
    job.suite.runner.run(replace(job, cases=list(cases.values()), env=env, timeout=timeout))
    rows = [row.split() for row in answers.read_text().split("\n")[:-1] if "unfit" not in row]
    # A command may start several sessions, and one that notices is enough.
    return {int(number): word for number, word in sorted(rows, key=lambda r: r[1] == "noticed")}
