"""Put real agents' labelled patches to one model: plainly, through the panel, and with blind tests.

The model answers through folders (see relay.py). Run this, have each folder under OUTPUT/requests
that has no `reply.json` answered from its own contents alone, and run it again, until none waits.
One review gives both of the panel's figures, since a reviewer never hears of the blind tests.
"""

import json
import shutil
import sys
from argparse import Namespace
from hashlib import sha256
from pathlib import Path

import corpus
import msgspec
import patches
import relay
from patches import Patch

PLAIN = """\
Does this patch resolve the request? Reply with {{"resolves": true}} or {{"resolves": false}}.

# The request

{request}

# The patch

{patch}
"""


class Reviewed(corpus.Row, frozen=True):
    resolved: bool
    no_go: bool  # the reviewer's vote, as sayso counted it
    own_test: bool  # the reviewer brought a test that fails
    blind_test: bool  # a blind test fails
    blind_ran: bool


def half(patch: Patch) -> str:
    """By task, so that the halves share no blind tests."""
    return ("report", "tune")[sha256(patch.instance_id.encode()).digest()[0] % 2]


def plainly_refused(patch: Patch, requests: Path) -> bool | None:
    place = relay.folder(requests, "plain", patch.id)
    place.mkdir(parents=True, exist_ok=True)
    question = PLAIN.format(request=patch.problem_statement, patch=patch.own_edits)
    (place / "prompt.md").write_text(question)
    reply = place / "reply.json"
    return not json.loads(reply.read_text())["resolves"] if reply.exists() else None


def review(patch: Patch, repository: corpus.Repository, options: Namespace) -> Reviewed | None:
    """None while a request waits."""
    ends = ("toml", "md", "waits")
    config, task, waits = (options.output / "configs" / f"{patch.id}.{end}" for end in ends)
    command = [sys.executable, relay.__file__, str(options.output / "requests"), patch.id]
    config.parent.mkdir(exist_ok=True)
    config.write_text(
        f"{patches.policy(patch, repository)}[panel]\nallow_same_family = true\n"
        f'[[reviewers]]\nname = "model"\nfamily = "relay"\ncommand = {json.dumps(command)}\n'
    )
    waits.unlink(missing_ok=True)
    task.write_text(patch.problem_statement)
    arguments = ["--base", patch.base_commit, "--config", str(config), "--requirements", str(task)]
    with repository.at(patch.base_commit, patch.own_edits):
        # With no earlier review on the branch, one patch is not told the findings of another.
        for earlier in Path(repository.path, ".git/sayso/runs").glob("*.json"):
            if json.loads(earlier.read_text())["series"]:
                earlier.unlink()
        # Nor is a first reply kept, where its second try was still to be answered.
        shutil.rmtree(Path(repository.path, ".git/sayso/opinions"), ignore_errors=True)
        run = repository.run([options.sayso, "review", "--json", "--keep-going", *arguments])
    corpus.outcome(run, options.output, patch.id)
    report = json.loads(run.stdout)
    if waits.exists():
        return None
    proven = [f for f in report["findings"] if f["reviewers"] and f["proof"] == "reproduced"]
    return Reviewed(
        patch.id,
        patch.resolved,
        no_go=any(each["vote"] == "no-go" for each in report["reviews"]),
        own_test=any(f["rule"] != "blind-test" for f in proven),
        blind_test=any(f["rule"] == "blind-test" for f in proven),
        blind_ran=any(check["name"] == "blind-tests" for check in report["checks"]),
    )


def waiting(requests: Path) -> set[Path]:
    return {place for place in requests.iterdir() if not (place / "reply.json").exists()}


def show(rows: list[Reviewed], plain: dict[str, bool | None]) -> None:
    ways = {
        "asked plainly": lambda r: plain[r.id],
        "the panel": lambda r: r.no_go or r.own_test,
        "the panel and blind tests": lambda r: r.no_go or r.own_test or r.blind_test,
        "blind tests alone": lambda r: r.blind_test,
        "the panel, with a failing test": lambda r: r.own_test,
        "both, with a failing test": lambda r: r.own_test or r.blind_test,
    }
    wrong = [row for row in rows if not row.resolved]
    groups = {
        "unresolved": wrong,
        "of them, missed when asked plainly": [row for row in wrong if not plain[row.id]],
        "resolved": [row for row in rows if row.resolved],
    }
    corpus.print_table(
        ["refused by", *(f"{name} ({len(group)})" for name, group in groups.items())],
        (
            [way, *(sum(bool(refuses(row)) for row in group) for group in groups.values())]
            for way, refuses in ways.items()
        ),
    )
    print(f"\nBlind tests ran for {sum(row.blind_ran for row in rows)} of {len(rows)}.")


def main() -> None:
    parser = corpus.parser(__doc__)
    parser.add_argument("patches", type=Path, help="the labelled patches, as JSON lines")
    parser.add_argument("--half", choices=["tune", "report"], required=True)
    options = parser.parse_args()
    options.output = options.output.resolve()
    clones = {each.name: each for each in corpus.load(options.manifest, options.only)}
    # One patch holds no edit of its agent's. sayso refuses that with no model.
    cases = [p for p in patches.read(options.patches) if half(p) == options.half and p.own_edits]
    plain = {patch.id: plainly_refused(patch, options.output / "requests") for patch in cases}
    results = options.output / f"{options.half}.jsonl"
    done = {row.id for row in corpus.read_rows(results, Reviewed)}
    for patch in [p for p in cases if p.id not in done and p.repo in clones][: options.limit]:
        print(patch.id, file=sys.stderr, flush=True)
        if row := review(patch, clones[patch.repo], options):
            with results.open("ab") as file:
                file.write(msgspec.json.encode(row) + b"\n")
    rows = [row for row in corpus.read_rows(results, Reviewed) if row.id in plain]
    unanswered = len(waiting(options.output / "requests"))
    print(f"{len(rows)} of {len(cases)} patches reviewed; {unanswered} requests wait.")
    show(rows, plain)


if __name__ == "__main__":
    main()
