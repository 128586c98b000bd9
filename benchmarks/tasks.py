"""Tasks under SIGKILL, and tasks side by side. The agents and the reviewer are shell scripts.

python benchmarks/tasks.py kills [--kills 50] [--seed 1]
python benchmarks/tasks.py many [--tasks 20] [-j 4]
"""

import argparse
import contextlib
import io
import os
import random
import statistics
import sys
import tempfile
import time
from collections import Counter, defaultdict
from pathlib import Path

sys.path.insert(0, str(Path(__file__).resolve().parents[1] / "tests"))

from support import kills
from support.project import Project
from support.tasks import Team, attempt


def killed(scratch: Path, wanted: int, seed: int) -> None:
    """Each task is killed once in every step, at a seeded share of that step's usual time."""
    seeded, hit, repeated = random.Random(seed), Counter(), 0
    plain = kills.long_task(Project.create(scratch / "plain"), scratch / "plain-team")
    check_whole(plain, 0)
    usual = [entry["seconds"] for entry in plain.state["history"]]
    tasks = 0
    while hit.total() < wanted:
        tasks += 1
        team = kills.long_task(Project.create(scratch / f"p{tasks}"), scratch / f"team{tasks}")
        in_flight = 0
        for step, seconds in enumerate(usual):
            if state := kills.kill_in(team, step, seeded.uniform(0, seconds)):
                hit[state["state"]] += 1
                in_flight += kills.is_unpaid(state)
        check_whole(team, in_flight)
        repeated += kills.calls(team) - kills.CALLS
    print(f"{hit.total()} kills in {tasks} tasks, which all resumed and took every step once")
    print("by state:", ", ".join(f"{state} {number}" for state, number in hit.items()))
    print(f"calls that a kill cut short, and that were made again: {repeated}")


def check_whole(team: Team, in_flight: int) -> None:
    with contextlib.redirect_stdout(io.StringIO()):  # the tests' support prints each run
        kills.check_whole(team, in_flight)


def many(scratch: Path, number: int, jobs: int) -> None:
    team = Team.create(Project.create(scratch / "project"), scratch / "team")
    team.does(f'{attempt()}; echo "# $PWD" >> calc.sh')  # no two tasks share a result
    project = team.project
    project.write({"calc.sh": "an edit of the user's\n", "loose.txt": "untracked\n"})
    before, ids = checkout(project), [team.new() for _ in range(number)]
    started = time.monotonic()
    ran = project.sayso("task", "run", "--all", "-j", jobs, "--json")
    wall = time.monotonic() - started
    assert [task["state"] for task in ran.json["tasks"]] == ["awaiting-approval"] * number, ran
    assert checkout(project) == before
    times = defaultdict(list)
    for team.id in ids:
        for entry in team.state["history"]:
            if entry["event"] != "skip":
                times[entry["state"]].append(entry["seconds"])
    print(f"{number} tasks at -j {jobs} in {wall:.1f} s; the checkout is untouched")
    for state, seconds in times.items():
        print(f"{state}: median {statistics.median(seconds):.2f} s, most {max(seconds):.2f} s")


def checkout(project: Project) -> dict[Path, bytes]:
    own = [project.root / ".git" / name for name in ("HEAD", "index", "config", "refs/heads/main")]
    files = (path for path in project.root.rglob("*") if ".git" not in path.parts)
    return {path: path.read_bytes() for path in (*own, *files) if path.is_file()}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("what", choices=["kills", "many"])
    parser.add_argument("--kills", type=int, default=50)
    parser.add_argument("--seed", type=int, default=1)
    parser.add_argument("--tasks", type=int, default=20)
    parser.add_argument("-j", dest="jobs", type=int, default=4)
    args = parser.parse_args()
    with tempfile.TemporaryDirectory(prefix="sayso-tasks-") as name:
        scratch, path = Path(name).resolve(), os.environ["PATH"]
        (scratch / ".gitconfig").write_text("[user]\nname = Test\nemail = test@example.com\n")
        os.environ.clear()
        os.environ.update(HOME=str(scratch), PATH=path, GIT_CONFIG_NOSYSTEM="1")
        if args.what == "kills":
            killed(scratch, args.kills, args.seed)
        else:
            many(scratch, args.tasks, args.jobs)
    print(f"load average {os.getloadavg()[0]:.1f} on {os.cpu_count()} cores")


if __name__ == "__main__":
    main()
