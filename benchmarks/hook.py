"""The time and memory of a stop with no new tree to judge, as a ratio to `node -e ""`.

    python benchmarks/hook.py [--runs 21] [--files 500] [--megabytes 20 200] [--agent codex]

Runs of the hook and of node take turns, so that a busy machine slows both alike. Both get a bare
environment, since a variable such as NODE_EXTRA_CA_CERTS can triple node's start.
"""

import argparse
import json
import os
import shutil
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path

sys.path.insert(0, str(Path(__file__).parents[1] / "tests"))
from sayso.guard.claims import find_claims
from support import transcripts
from support.transcripts import Edit, Say, Shell, User

SAYSO = str(Path(sys.executable).with_name("sayso"))
BODY = (
    "In `total()`, the coupon is a percentage, and rounding happens once, at the end.\n\n"
    "- The rounding is in `shop/part_0.py`, beside the tax rule.\n"
    "- Callers that pass no coupon get the same result as before.\n\n"
)
MESSAGES = {
    "no claim": BODY + "Should gift cards follow the same rule?",
    "supported claim": BODY + "Done. All 12 tests pass.",
}


def make_project(root, files, env):
    (root / "shop").mkdir(parents=True)
    for number in range(files):
        (root / f"shop/part_{number}.py").write_text(f"NUMBER = {number}\n")
    (root / "sayso.toml").write_text('[checks]\ntest = "pytest -q"\n')
    who = ["-c", "user.name=Bench", "-c", "user.email=bench@example.com"]
    for step in (["init", "-q"], ["add", "-A"], [*who, "commit", "-qm", "Start"]):
        subprocess.run(["git", *step], cwd=root, env=env, check=True)


def make_transcript(agent, folder, root, megabytes, message):
    """One long turn, which ends with an edit, a green run and the message."""
    old = transcripts.write(agent, folder / "old", [Shell("cat a.py", "x = 1\n" * 600)] * 50)
    steps = [Edit(str(root / "shop/part_0.py")), Shell("pytest -q", "12 passed in 0.31s")]
    new = transcripts.write(
        agent, folder / "new", [*steps, Say(message)], cwd=root, start=time.time()
    )
    path = transcripts.write(agent, folder, [User("Fix coupons.")], cwd=root)
    filler = old.read_bytes()
    with path.open("ab") as file:
        for _ in range(megabytes * 10**6 // len(filler) + 1):
            file.write(filler)
        file.write(new.read_bytes())
    return path


def timed(command, stdin, env):
    """Seconds on the clock and on the processor, and peak megabytes."""
    started = time.perf_counter()
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, env=env) as child:
        child.stdin.write(stdin.encode())
        child.stdin.close()
        output = child.stdout.read()
        _, status, usage = os.wait4(child.pid, 0)
    assert (status, output) == (0, b""), output
    unit = 2**20 if sys.platform == "darwin" else 2**10
    return time.perf_counter() - started, usage.ru_utime + usage.ru_stime, usage.ru_maxrss / unit


def measure(agent, folder, megabytes, message, args):
    root, env = folder / "project", {"PATH": os.environ["PATH"], "HOME": str(folder)}
    make_project(root, args.files, env)
    gemini, hook = agent == "gemini-cli", [SAYSO, "hook", agent]
    payload = {"session_id": "bench", "cwd": str(root), "prompt": "Fix coupons."}
    payload["hook_event_name"] = "BeforeAgent" if gemini else "UserPromptSubmit"
    (root / "shop/part_0.py").write_text("NUMBER = -1\n")
    time.sleep(0.1)
    payload["transcript_path"] = str(make_transcript(agent, folder, root, megabytes, message))
    timed(hook, json.dumps(payload), env)
    payload |= {
        "hook_event_name": "AfterAgent" if gemini else "Stop",
        "prompt_response" if gemini else "last_assistant_message": message,
    }
    node = [shutil.which("node"), "-e", ""]
    (state,) = (root / ".git/sayso/conversations").iterdir()
    at_the_prompt, rounds = state.read_bytes(), []
    for _ in range(args.runs + 1):
        state.write_bytes(at_the_prompt)  # a repeated stop would have less to record
        rounds.append((*timed(hook, json.dumps(payload), env), *timed(node, "", env)))
    assert not (root / ".git/sayso/runs").exists(), "the checks ran"
    clock, cpu, peak, node_clock, node_cpu, _ = map(
        statistics.median, zip(*rounds[1:], strict=True)
    )
    ratios = f"{clock / node_clock:.2f} | {cpu / node_cpu:.2f}"
    return f"{clock * 1000:.0f} ms | {ratios} | {peak:.0f} MB"


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--runs", type=int, default=21)
    parser.add_argument("--files", type=int, default=500, help="in the repository")
    parser.add_argument("--megabytes", type=int, nargs="+", default=[20, 200])
    parser.add_argument("--agent", choices=transcripts.AGENTS, default="claude-code")
    args = parser.parse_args()
    assert [bool(find_claims(message)) for message in MESSAGES.values()] == [False, True]
    print("| stop | transcript | hook | ratio to node | in processor time | memory |")
    print("|---|---|---|---|---|---|")
    for name, message in MESSAGES.items():
        for size in args.megabytes:
            with tempfile.TemporaryDirectory() as folder:
                row = measure(args.agent, Path(folder).resolve(), size, message, args)
            print(f"| {name} | {size} MB | {row} |", flush=True)


if __name__ == "__main__":
    main()
