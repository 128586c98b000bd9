"""Whether `calibrate` recovers the rates and the correlation of reviewers whose truth is known.

python benchmarks/calibrate.py command [--cases 200] [--seed 1]
python benchmarks/calibrate.py coverage [--cases 60] [--samples 1000]
python benchmarks/calibrate.py history CLONE...
"""

import argparse
import random
import sys
import tempfile
import time
from collections import Counter
from pathlib import Path
from unittest import mock

sys.path.insert(0, str(Path(__file__).resolve().parents[1] / "tests"))

from sayso.calibrate import cases, intervals, labels, scores
from sayso.calibrate.scores import advise
from sayso.git import Repository
from sayso.record.calibration import CaseResult, Estimate, Sample
from sayso.report import Usage, Vote
from support import history
from support.panel import InProcess, Panel

# Each reviewer's catch rate, false alarms and price. `b` copies `a` on this share of the faults.
TRUTH = {"a": (0.7, 0.10, 1.0), "b": (0.7, 0.05, 0.5), "c": (0.5, 0.02, 0.1)}
COPIED = 0.6  # with equal rates, that is their correlation too


def refusals(seeded: random.Random, *, faulty: bool) -> dict[str, bool]:
    said = {name: seeded.random() < rates[0 if faulty else 1] for name, rates in TRUTH.items()}
    return said | {"b": said["a"]} if faulty and seeded.random() < COPIED else said


def command(number: int, seed: int) -> None:
    """Through the real command, on a real history, with shell scripts for reviewers."""
    seeded, half = random.Random(seed), range(number // 2)
    drawn = {history.fault(n): refusals(seeded, faulty=True) for n in half}
    drawn |= {history.control(n): refusals(seeded, faulty=False) for n in half}
    with tempfile.TemporaryDirectory() as scratch:
        project, panel = InProcess.create(Path(scratch, "project")), Panel(Path(scratch, "panel"))
        history.write_history(project, history.pairs(len(half)))
        for name in TRUTH:
            history.scripted(panel, name, [line for line in drawn if drawn[line][name]])
        options = ("--config", panel.config, "--cases", number, "--yes", "--json")
        result = project.sayso("calibrate", *options).json
    for score in result["reviewers"]:
        (name,) = score["reviewers"]
        for rate, truth, line in zip(
            ("caught", "false_alarms"), TRUTH[name], (history.fault, history.control), strict=False
        ):
            found, planted = score[rate], sum(drawn[line(n)][name] for n in half)
            print(
                f"{name} {rate}: true {truth:.0%}, planted {planted}, found {found['count']} of "
                f"{found['of']} ({found['low']:.0%} to {found['high']:.0%})"
            )
    for pair in result["pairs"]:
        truth = COPIED if pair["reviewers"] == ["a", "b"] else 0
        print(
            *pair["reviewers"],
            f"true {truth}, found {pair['correlation']} (p {pair['p_value']:.2g})",
        )


def coverage(number: int, samples: int) -> None:
    """The statistics alone, over many samples of the same reviewers."""
    seeded, seen, correlations = random.Random(1), Counter(), []
    for _ in range(samples):
        drawn = [_case(seeded, faulty=n % 2 == 0) for n in range(number)]
        # Prices do not vary here, so their bootstrap would only take time.
        with mock.patch.object(intervals, "mean", lambda values: Estimate(*[values[0]] * 3)):
            panels = list(scores.panels({name: name for name in TRUTH}, 3, drawn))
        for score in (each.score for each in panels[: len(TRUTH)]):
            truths = TRUTH[score.reviewers[0]]
            for rate, truth in zip((score.caught, score.false_alarms), truths, strict=False):
                seen["intervals that hold the true rate"] += (rate.low <= truth <= rate.high) / 6
        linked, apart = scores.pair("a", "b", drawn), scores.pair("a", "c", drawn)
        correlations.append(linked.correlation or 0)
        seen["a and b are said to miss together"] += linked.p_value < 0.05
        seen["a and c are, wrongly"] += apart.p_value < 0.05
        advice = advise(panels)[1]
        seen["the advice is settled"] += advice.settled
        seen["c alone, the cheapest and the worst, is advised"] += advice.reviewers == ("c",)
    for what, times in seen.items():
        print(f"{what}: {times / samples:.1%}")
    print(f"mean correlation of a and b: {sum(correlations) / samples:.2f}, true {COPIED}")


def _case(seeded: random.Random, *, faulty: bool) -> Sample:
    heard = {
        name: CaseResult(vote=Vote.NO_GO if refused else Vote.GO, usage=Usage(cost=TRUTH[name][2]))
        for name, refused in refusals(seeded, faulty=faulty).items()
    }
    blank = {"commit": "", "subject": "", "diff": "", "tested": True, "added": 1, "removed": 1}
    return Sample(faulty=faulty, heard=heard, **blank)


def real(clone: Path, number: int) -> None:
    """How many cases a history gives, and how well a diff's size alone would tell them apart."""
    started = time.monotonic()
    chosen = cases.choose(Repository.find(clone), "HEAD", number // 2, lambda _: None)
    seconds, net = time.monotonic() - started, {True: [], False: []}
    for case in chosen:
        net[case.faulty].append(sum(len(f.added()) - len(f.removed()) for f in case.change.files))
    wins = [(fault < clean) + (fault == clean) / 2 for fault in net[True] for clean in net[False]]
    tested = sum(case.faulty and labels.has_tests(case.commit) for case in chosen)
    print(
        f"{clone.name}: {len(chosen)} cases in {seconds:.0f} s; {tested} of the fixes had a test; "
        f"AUC of lines removed less lines added {sum(wins) / max(len(wins), 1):.2f}"
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("what", choices=("command", "coverage", "history"))
    parser.add_argument("clones", nargs="*", type=Path)
    parser.add_argument("--cases", type=int)
    parser.add_argument("--seed", type=int, default=1)
    parser.add_argument("--samples", type=int, default=1000)
    args = parser.parse_args()
    if args.what == "command":
        command(args.cases or 200, args.seed)
    elif args.what == "coverage":
        coverage(args.cases or 60, args.samples)
    else:
        for clone in args.clones:
            real(clone.resolve(), args.cases or 60)


if __name__ == "__main__":
    main()
