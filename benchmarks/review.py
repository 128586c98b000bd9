"""How much `sayso review` adds to its slowest reviewer, apart from the checks.

    python benchmarks/review.py [--runs 5] [--files 200] [KIND ...]

Three reviewers of a kind approve a small change. The models are scripted, on loopback. The checks
are run first, so the review reuses them. A CLI's or a command's own time is that of its process;
an API's is that of its server, which here is none, so loading the clients counts as sayso's.
"""

import argparse
import json
import os
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path

sys.path.insert(0, str(Path(__file__).resolve().parents[1] / "tests"))

from support import agents
from support.mocks import MockModel
from support.project import SAYSO, Project

GO = json.dumps({"vote": "go", "findings": []})
COMMAND = json.dumps(["sh", "-c", f"cat >/dev/null; sleep 1; echo '{GO}'"])
PANELS = {
    "command": [f'command = {COMMAND}\nfamily = "{family}"' for family in "abc"],
    "cli": [f'agent = "{agent}"' for agent in agents.AGENTS],
    "api": [
        f'model = "{model}"'
        for model in (
            "anthropic:claude-sonnet-5-5",
            "openai:gpt-5.5",
            "gemini:gemini-3.1-pro-preview",
        )
    ],
}
TARGETS = {"command": 1.0, "cli": 1.0, "api": 2.5}


def sayso(project: Project, env: dict[str, str], *arguments: str) -> dict:
    """In a new process, as a user runs it."""
    command = [*SAYSO, *arguments, "--json"]
    done = subprocess.run(command, cwd=project.root, env=env, capture_output=True, check=False)
    return json.loads(done.stdout)


def measure(kind: str, folder: Path, runs: int, files: int) -> None:
    listed = (f'[[reviewers]]\nname = "r{n}"\n{each}\n' for n, each in enumerate(PANELS[kind]))
    project = Project.create(folder / kind)
    sources = {f"pkg/m{n}.py": f"def f(x):\n    return x + {n}\n" * 50 for n in range(files)}
    project.commit({**sources, "sayso.toml": '[checks]\ntest = "true"\n' + "".join(listed)})
    added, walls, busy, calls = [], [], [], set()
    with MockModel(GO) as model:
        env = agents.environment(model)
        for run in range(runs):
            project.write({"pkg/m0.py": f"def f(x):\n    return x - {run}\n"})
            sayso(project, env, "check")
            started, before = time.monotonic(), sum(os.times()[2:4])
            report = sayso(project, env, "review", "--author", "human")
            walls.append(time.monotonic() - started)
            busy.append(sum(os.times()[2:4]) - before)
            if [review["vote"] for review in report.get("reviews", ())] != ["go"] * 3:
                sys.exit(f"The {kind} panel did not approve: {report.get('reviews') or report}")
            usage = [review["usage"] for review in report["reviews"]]
            calls |= {each["calls"] for each in usage}
            added.append(walls[-1] - (0 if kind == "api" else max(u["seconds"] for u in usage)))
    print(
        f"{kind:8} wall {statistics.median(walls):5.2f} s   added: median "
        f"{statistics.median(added):.2f} s, best {min(added):.2f} s (target {TARGETS[kind]} s)   "
        f"CPU, reviewers included: {statistics.median(busy):.2f} s   "
        f"requests for each reviewer: {sorted(calls)}"
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("kinds", nargs="*", metavar="KIND", help=", ".join(PANELS))
    parser.add_argument("--runs", type=int, default=5)
    parser.add_argument("--files", type=int, default=200, help="the size of the project")
    args = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        Path(scratch, ".gitconfig").write_text("[user]\nname = Test\nemail = test@example.com\n")
        # None of the user's keys or logins is within reach.
        path = os.environ["PATH"]
        os.environ.clear()
        os.environ.update(HOME=scratch, PATH=path)
        for kind in args.kinds or PANELS:
            measure(kind, Path(scratch), args.runs, args.files)


if __name__ == "__main__":
    main()
