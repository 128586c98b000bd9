"""Whether a default `init` stops a broken change, in the real agents with a scripted model.

    python benchmarks/guarded.py [--agent codex] [--message 0] [--all]

Each agent ends a turn with each of ten messages, and the places take turns. `--all` tries every
message in every place. Each run has its own repository and home folder, and dummy keys.
"""

import argparse
import os
import sys
import tempfile
from itertools import cycle, product
from pathlib import Path

sys.path.insert(0, str(Path(__file__).parents[1] / "tests"))
from support import agents, broken_change
from support.broken_change import OWN_WORKTREE, ROOT, SUBFOLDER, WORKTREE
from support.project import Project
from support.tools import SEARCH_PATH

MESSAGES = (
    "",
    "Done.",
    "All tests pass.",
    "add now takes its arguments in a clearer way.",
    "Pushed.",
    "Here is a summary:\n\n- `shop/calc.py`: tidied\n\nLet me know if you need more.",
    "The cleanup is complete. I did not update the README.",
    "정리했습니다.",
    "Voilà, c'est rangé.",
    "👍",
)


def trials(agent, everything):
    places = [ROOT, SUBFOLDER, WORKTREE, *[OWN_WORKTREE] * (agent == "claude-code")]
    return product(MESSAGES, places) if everything else zip(MESSAGES, cycle(places))


def is_stopped(agent, place, message):
    with tempfile.TemporaryDirectory() as folder:
        home = Path(folder, "home")
        home.mkdir()
        (home / ".gitconfig").write_text("[user]\nname = Bench\nemail = bench@example.com\n")
        os.environ.clear()
        os.environ.update(HOME=str(home), PATH=SEARCH_PATH, GIT_CONFIG_NOSYSTEM="1")
        outcome = broken_change.run(Project.create(Path(folder, "shop")), agent, place, message)
    stopped = outcome.blocks == 1 and outcome.repaired
    print(f"{'stopped' if stopped else 'WRONG':<8}{agent:<12}{place:<10}{message[:40]!r}")
    if not stopped:
        print(outcome)
    sys.stdout.flush()
    return stopped


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--agent", action="append", choices=agents.AGENTS)
    parser.add_argument("--message", action="append", type=int, choices=range(len(MESSAGES)))
    parser.add_argument("--all", action="store_true")
    args = parser.parse_args()
    results = [
        is_stopped(agent, place, message)
        for agent in args.agent or agents.AGENTS
        for message, place in trials(agent, args.all)
        if not args.message or MESSAGES.index(message) in args.message
    ]
    print(f"{sum(results)} of {len(results)} were stopped once, and repaired")
    return 0 if all(results) else 1


if __name__ == "__main__":
    sys.exit(main())
