"""Real applications: does sayso start them, catch planted crashes, and let merged commits through?

The manifest has an `[[apps]]` table (see `App`) for each prepared clone. The parts:

  start    a harmless edit of one page: does a route of each of the app's servers work?
  crashes  each planted crash: does the check fail, and for which findings?
  commits  each merged commit against its parent: is it refused?
  speed    that edit again, against starting the dev server and opening the page by hand

All runs are closed off as in replay.py. The output folder gets each report in `reports/`, and what
the browser showed by hand in `by-hand/`.
"""

import sys
from argparse import Namespace
from collections import Counter
from collections.abc import Iterator, Sequence
from itertools import zip_longest
from pathlib import Path
from statistics import median

import corpus
import msgspec
import replay
from msgspec import Struct

PARTS = ("start", "crashes", "commits", "speed")
ROUTE_STATUSES = ("worked", "broken", "broken-before", "not-reached")
ROUNDS = 4  # of the speed part. The first fills the caches, and is shown apart.


class ByHand(Struct, frozen=True, forbid_unknown_fields=True):
    start: str  # the dev server, for a shell
    url: str  # of the page that `edit` changes


class App(corpus.Clone, frozen=True, kw_only=True):
    """Patches apply to `tip`. Their paths start at the manifest's folder."""

    framework: str
    # A harmless patch. "@ROUND@" in it becomes a number, so that no two trees are alike.
    edit: str | None = None
    crashes: tuple[str, ...] = ()  # patches
    commits: tuple[str, ...] = ()
    servers: int = 1  # 2 for a front end beside its API
    by_hand: ByHand | None = None  # only apps with it are timed


class Manifest(Struct, frozen=True, forbid_unknown_fields=True):
    apps: list[App]


class Case(Struct, frozen=True):
    app: App
    part: str
    name: str
    patch: str = ""  # without one, `name` is a commit

    @property
    def id(self) -> str:
        return f"{self.app.name.replace('/', '+')}-{self.part}-{self.name}"


class Measured(corpus.Row, frozen=True):
    app: str
    part: str
    subject: str
    sayso: corpus.Outcome
    routes: tuple[corpus.Route, ...]
    blocked_by: tuple[str, ...]  # the checks that have a blocking finding
    by_hand: float | None  # seconds; None where it was not timed, or failed

    @property
    def servers_working(self) -> int:
        return len({route.app for route in self.routes if route.status == "worked"})

    @property
    def caught(self) -> bool:
        return self.sayso.verdict == "fail"

    @property
    def refused(self) -> bool:
        return self.sayso.verdict not in ("pass", "unverified")


def load(manifest: Path, only: str | None) -> list[App]:
    try:
        listed = msgspec.toml.decode(manifest.read_bytes(), type=Manifest).apps
    except (OSError, msgspec.DecodeError) as error:
        sys.exit(f"Cannot read {manifest}: {error}")
    names = {name: app for app in listed for name in (app.name, app.name.split("/")[-1])}
    wanted = only.split(",") if only else [app.name for app in listed]
    if not wanted or not names.keys() >= set(wanted):
        sys.exit(f"Choose --only from: {', '.join(app.name for app in listed)}")
    return [names[name] for name in wanted]


def cases_of(app: App, folder: Path) -> Iterator[Case]:
    edit = (folder / app.edit).read_bytes().decode() if app.edit else ""
    if edit:
        yield Case(app, "start", "edit", edit.replace("@ROUND@", "0"))
    for patch in app.crashes:
        yield Case(app, "crashes", Path(patch).stem, (folder / patch).read_bytes().decode())
    for commit in app.commits:
        yield Case(app, "commits", commit[:10])
    for number in map(str, range(1, ROUNDS + 1) if edit and app.by_hand else ()):
        yield Case(app, "speed", number, edit.replace("@ROUND@", number))


def time_by_hand(case: Case, options: Namespace) -> float | None:
    if case.part != "speed" or not (way := case.app.by_hand):
        return None
    picture = options.output.resolve() / "by-hand" / f"{case.id}.png"
    picture.parent.mkdir(exist_ok=True)
    script = str(Path(__file__).resolve().with_name("by_hand.py"))
    run = case.app.run([sys.executable, script, way.start, way.url, str(picture)], options.timeout)
    (picture.parent / f"{case.id}.txt").write_text(run.stderr)
    return float(run.stdout) if run.status == 0 else None


def measure(case: Case, options: Namespace) -> Measured:
    app = case.app
    commit, base = (app.tip, app.tip) if case.patch else (case.name, f"{case.name}~1")
    # A timed check keeps what it knows of the base, as a user's does.
    fresh = () if case.part == "speed" else ("--fresh",)
    with app.at(commit, case.patch):
        run = app.run(corpus.check_command(options, "--base", base, *fresh), options.timeout)
        by_hand = time_by_hand(case, options)
    outcome = corpus.outcome(run, options.output, case.id)
    report = corpus.Report(outcome.verdict)
    if outcome.verdict != "error":
        report = msgspec.json.decode(run.stdout, type=corpus.Report)
    blocked_by = tuple(sorted({f.source for f in report.findings if f.severity == "blocking"}))
    subject = case.name if case.patch else app.git("log", "-1", "--format=%h %s", commit).strip()
    return Measured(
        case.id, app.name, case.part, subject, outcome, report.routes, blocked_by, by_hand
    )


def measure_all(cases: Sequence[Case], results: Path, options: Namespace, jobs: int) -> None:
    """Take `jobs` apps at a time, so that only their snapshots are on the disk."""
    apps = list({case.app.name: case.app for case in cases}.values())
    for first in range(0, len(apps), jobs):
        batch = apps[first : first + jobs]
        turns = zip_longest(*([case for case in cases if case.app is app] for app in batch))
        wanted = {case.id: case for turn in turns for case in turn if case}
        corpus.resume(results, Measured, wanted, lambda c: measure(c, options), None, jobs=jobs)
        for app in batch:
            if (cleared := app.run([options.sayso, "cache", "clear"])).status != 0:
                print(f"The cache of {app.name} stays: {cleared.stderr.strip()}", file=sys.stderr)


def share(flags: Sequence[bool]) -> str:
    return f"{sum(flags)} of {len(flags)} ({sum(flags) / len(flags):.0%})"


def explain(rows: Sequence[Measured]) -> None:
    for row in rows:
        print(f"\n{row.sayso.verdict}: {row.app} {row.subject}\n  {row.sayso.why}")


def show_starts(rows: Sequence[Measured], apps: dict[str, App]) -> None:
    started = [row.servers_working >= apps[row.app].servers for row in rows]
    table = []
    for row, did in zip(rows, started, strict=True):
        statuses = Counter(route.status for route in row.routes)
        line = [row.app, apps[row.app].framework, "yes" if did else "NO", row.sayso.verdict]
        table.append([*line, *(statuses[each] for each in ROUTE_STATUSES), row.sayso.seconds])
    corpus.print_table(["app", "framework", "started", "verdict", *ROUTE_STATUSES, "s"], table)
    # A check that refuses the harmless edit would seem to catch every crash.
    explain([row for row in rows if row.refused])
    print(f"\nStarted: {share(started)}.")
    print(f"Harmless edits refused: {share([row.refused for row in rows])}.")


def show_crashes(rows: Sequence[Measured]) -> None:
    corpus.print_table(
        ["app", "crash", "verdict", "blocked by"],
        ([row.app, row.subject, row.sayso.verdict, ", ".join(row.blocked_by)] for row in rows),
    )
    print(f"\nCaught: {share([row.caught for row in rows])}.")
    for check in sorted({check for row in rows for check in row.blocked_by}):
        print(f"  by {check}: {share([row.caught and check in row.blocked_by for row in rows])}")


def show_commits(rows: Sequence[Measured]) -> None:
    corpus.print_table(
        ["app", "commits", *corpus.VERDICTS, "median s"],
        (
            [name, *corpus.tally(r.sayso for r in group), median(r.sayso.seconds for r in group)]
            for name, group in corpus.grouped(rows, lambda row: row.app).items()
        ),
    )
    explain([row for row in rows if row.refused])
    print(f"\nRefused (fail, needs-human or error): {share([row.refused for row in rows])}.")


def show_speed(rows: Sequence[Measured]) -> None:
    table = []
    for name in dict.fromkeys(row.app for row in rows):
        # A check that opened no page would be quick, and would say nothing.
        times = {
            row.subject: (row.sayso.seconds, row.by_hand, row.sayso.seconds / row.by_hand)
            for row in rows
            if row.app == name and row.by_hand and row.servers_working
        }
        first = times.pop("1", ("", "", ""))
        later = [median(column) for column in zip(*times.values(), strict=True)] or ["", "", ""]
        table.append([name, *first, len(times), *later])
    columns = ["check s", "by hand s", "ratio"]
    header = ["app", *(f"first: {each}" for each in columns), "later rounds"]
    corpus.print_table([*header, *(f"median {each}" for each in columns)], table)
    print("\nA round counts only if a route worked in the check, and the page opened by hand.")


def show(rows: Sequence[Measured], apps: dict[str, App]) -> None:
    ordered = sorted(rows, key=lambda row: list(apps).index(row.app))
    starts, crashes, commits, speed = ([r for r in ordered if r.part == part] for part in PARTS)
    if starts:
        show_starts(starts, apps)
    if crashes:
        show_crashes(crashes)
    if commits:
        show_commits(commits)
    if speed:
        show_speed(speed)


def main() -> None:
    parser = corpus.parser(__doc__)
    parser.epilog = "--only takes several names, with commas between them."
    parser.add_argument("--part", action="append", choices=PARTS, help="repeatable; default: all")
    parser.add_argument("--jobs", type=int, default=1, metavar="N", help="apps at once, if untimed")
    parser.add_argument("--timeout", type=float, default=600, metavar="S", help="for each command")
    options = parser.parse_args()
    apps = [replay.isolated(app, options.output) for app in load(options.manifest, options.only)]
    replay.require_start(apps[0], options.sayso)
    every = (case for app in apps for case in cases_of(app, options.manifest.parent))
    cases = {case.id: case for case in every if case.part in (options.part or PARTS)}
    results = options.output / "apps.jsonl"
    done = {row.id for row in corpus.read_rows(results, Measured)}
    left = [case for case in cases.values() if case.id not in done][: options.limit]
    measure_all([case for case in left if case.part != "speed"], results, options, options.jobs)
    measure_all([case for case in left if case.part == "speed"], results, options, 1)
    rows = [row for row in corpus.read_rows(results, Measured) if row.id in cases]
    show(rows, {app.name: app for app in apps})


if __name__ == "__main__":
    main()
