"""Time sayso. Run this on an idle machine.

ratio: on real commits, against one bare test run; then on the same tree again.
scale: its own time and peak memory on generated repositories with one trivial test.
"""

import shlex
import sys
import time
from argparse import ArgumentParser, Namespace, RawDescriptionHelpFormatter
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from pathlib import Path
from statistics import median
from tempfile import TemporaryDirectory

import corpus
import psutil

SHORTEST_BARE_RUN = 5
LATER_RUNS = 3
TEST = """\
import unittest

from app.p0 import m0


class Scale(unittest.TestCase):
    def test_scale(self):
        self.assertEqual(m0.scale(0), 0)
"""


class Timed(corpus.Row, frozen=True):
    repository: str
    bare: float
    fresh: corpus.Outcome
    again: corpus.Outcome


def time_commit(commit: corpus.Commit, options: Namespace) -> Timed:
    repository, base = commit.repository, ["--base", commit.parent]
    with repository.at(commit.sha):
        # The first run fills the runner's caches; the faster of two is the harder one to match.
        bare = min(repository.run_tests().seconds for _ in range(2))
        fresh = corpus.check(repository, options, commit.id, *base, "--fresh")
        again = corpus.check(repository, options, f"{commit.id}-again", *base)
    return Timed(commit.id, repository.name, bare, fresh, again)


def ratio(options: Namespace) -> None:
    commits = corpus.commits(corpus.load(options.manifest, options.only))
    cases = {commit.id: commit for commit in commits if commit.touches_code}
    results = options.output / "ratio.jsonl"
    rows = corpus.resume(results, Timed, cases, lambda c: time_commit(c, options), options.limit)
    # A check that gives up early is quick for the wrong reason.
    kept = [row for row in rows if row.bare >= SHORTEST_BARE_RUN and row.fresh.verdict == "pass"]
    table = []
    for name, group in corpus.grouped(kept, lambda row: row.repository).items():
        fresh = [row.fresh.seconds / row.bare for row in group]
        again = [row.again.seconds / row.bare for row in group]
        bare = median(row.bare for row in group)
        table.append([name, len(group), bare, median(fresh), max(fresh), median(again), max(again)])
    corpus.print_table(["repository", "commits", "bare s", "fresh", "max", "again", "max"], table)
    print(f"\nLeft out: {len(rows) - len(kept)} under {SHORTEST_BARE_RUN} s, or with no pass.")


class Sample(corpus.Row, frozen=True):
    sayso: corpus.Outcome
    megabytes: float


class Scaled(corpus.Row, frozen=True):
    first: Sample
    later: list[Sample]


def write_modules(root: Path, count: int, version: int) -> None:
    for number in range(count):
        path = root / "app" / f"p{number // 100}" / f"m{number}.py"
        path.parent.mkdir(parents=True, exist_ok=True)
        steps = "".join(f"    value *= {number + version + step}\n" for step in range(10))
        path.write_text(f"def scale(value):\n{steps}    return value\n")


def generate(root: Path, files: int) -> corpus.Repository:
    test = f"{shlex.quote(sys.executable)} -m unittest test_app"
    write_modules(root, files, 0)
    (root / "test_app.py").write_text(TEST)
    (root / ".gitignore").write_text("__pycache__\n")
    (root / "sayso.toml").write_text(f'[checks]\ntest = "{test}"\n')
    repository = corpus.Repository(name="generated", path=str(root), test=test, runner="unittest")
    repository.git("init", "--quiet")
    repository.git("add", ".")
    # A collection in the background would be timed along with sayso.
    settings = ["user.name=Benchmark", "user.email=benchmark@example.com", "gc.auto=0"]
    repository.git(*(word for each in settings for word in ("-c", each)), "commit", "-qm", "Start")
    return repository


def resident_bytes(pid: int) -> int:
    total = 0
    with suppress(psutil.NoSuchProcess):
        for process in corpus.process_tree(pid):
            with suppress(psutil.NoSuchProcess):
                total += process.memory_info().rss
    return total


def sample(repository: corpus.Repository, options: Namespace, name: str) -> Sample:
    """One check, with the memory of its whole process tree read every 25 ms."""
    started, peak = time.monotonic(), 0
    command = corpus.check_command(options, "--base", "HEAD")
    with repository.start(command) as process, ThreadPoolExecutor() as pool:
        output = pool.submit(process.communicate)
        while not output.done():
            peak = max(peak, resident_bytes(process.pid))
            time.sleep(0.025)
    run = corpus.Run(process.returncode, time.monotonic() - started, *output.result())
    return Sample(name, corpus.outcome(run, options.output, name), peak / 1e6)


def size_name(files: int, changed: int) -> str:
    return f"{files}-files-{changed}-changed"


def measure_size(files: int, changed: int, options: Namespace) -> Scaled:
    name, samples = size_name(files, changed), []
    with TemporaryDirectory() as folder:
        repository = generate(Path(folder), files)
        for version in range(1, LATER_RUNS + 2):
            write_modules(Path(folder), changed, version)  # a new edit, so no result is reused
            samples.append(sample(repository, options, f"{name}-{version}"))
    return Scaled(name, samples[0], samples[1:])


def summary(samples: list[Sample]) -> list[object]:
    own = median(each.sayso.seconds - each.sayso.test_seconds for each in samples)
    verdicts = ", ".join(sorted({each.sayso.verdict for each in samples}))
    return [own, round(max(each.megabytes for each in samples)), verdicts]


def scale(options: Namespace) -> None:
    files, changed = options.files, options.changed
    sizes = [(files, changed), (files, 10 * changed), (10 * files, changed)]
    cases = {size_name(*size): size for size in sizes}
    results = options.output / "scale.jsonl"
    rows = corpus.resume(results, Scaled, cases, lambda s: measure_size(*s, options), options.limit)
    corpus.print_table(
        ["size", "first run: own s", "MB", "verdict", "later runs: own s", "MB", "verdict"],
        ([row.id, *summary([row.first]), *summary(row.later)] for row in rows),
    )


def main() -> None:
    parser = ArgumentParser(description=__doc__, formatter_class=RawDescriptionHelpFormatter)
    modes = parser.add_subparsers(required=True)
    real = modes.add_parser("ratio", parents=[corpus.parser(None)], add_help=False)
    real.set_defaults(run=ratio)
    made = modes.add_parser("scale", parents=[corpus.parser(None, manifest=False)], add_help=False)
    made.add_argument("--files", type=int, default=20_000)
    made.add_argument("--changed", type=int, default=40, help="files edited, ten lines in each")
    made.set_defaults(run=scale)
    options = parser.parse_args()
    options.run(options)


if __name__ == "__main__":
    main()
