"""The way in to the checks: read a change, run every check on it, and keep the report.

The checks are imported where they run: to load them takes longer than all of a reused result.
"""

import contextlib
import os
import tempfile
import time
from collections.abc import Callable, Iterable
from dataclasses import dataclass, field
from pathlib import Path

from msgspec.structs import replace

from sayso import process
from sayso.checks.late_edits import with_edited_ignored_files, with_late_edits
from sayso.checks.options import Options
from sayso.checks.reuse import Inputs
from sayso.config import Config
from sayso.config import load as load_config
from sayso.errors import CannotCheck
from sayso.git import Change, Repository, read_change
from sayso.record.bindings import binding_for
from sayso.record.decisions import Decisions
from sayso.record.locks import locked
from sayso.record.reports import Record, cleaned, key_of, new_report
from sayso.record.screenshots import renew_screenshots
from sayso.report import GateStatus, NotChecked, Report, Result, Tier, Verdict, unverified
from sayso.snapshot import Snapshots

Progress = Callable[[str], None]
_LOCAL_EDIT = (
    "as a commit would have it: it was judged with your local edit, which skip-worktree or "
    "assume-unchanged hides from git; --staged judges without it"
)


@dataclass(frozen=True)
class CheckRequest:
    cwd: Path
    base: str | None = None
    staged: bool = False
    config: Path | None = None
    options: Options = field(default_factory=Options)


def check(request: CheckRequest, progress: Progress = lambda _: None) -> Report:
    try:
        change, config = prepare(request)
    except CannotCheck as error:
        return new_report(None, unverified("change", str(error)))
    return with_late_edits(check_change(change, config, request.options, progress), change)


def prepare(request: CheckRequest) -> tuple[Change, Config]:
    """The change that a request means, and the config that judges it."""
    change = read_change(Repository.find(request.cwd), request.base, staged=request.staged)
    return change, load_config(change.base, request.config)


def check_change(
    change: Change, config: Config, options: Options, progress: Progress = lambda _: None
) -> Report:
    record = Record.of(change.repository)
    if change.base.id == change.head.id:
        nothing = "There is nothing to check: the two trees are equal. Pass --base for more."
        return new_report(change, unverified("change", nothing))
    key, binding = _key(change, config, options), binding_for(change, config)
    snapshots = Snapshots(change, progress, options.deadline, config.snapshot.share)
    inputs = Inputs(change, config, snapshots)
    with locked(record.folder, key, "check", progress, options.deadline), snapshots:
        earlier = None if options.fresh or options.junit else inputs.find(record.with_key(key))
        if earlier and renew_screenshots(earlier):
            earlier = replace(earlier, reused=True, compared=change.compared, binding=binding)
            return Decisions(record).settled(earlier)
        report, output = _run(change, config, options, snapshots, inputs, progress)
        report = record.save(replace(report, binding=binding), key, output)
    return Decisions(record).settled(report)


def check_unrecorded(
    change: Change, config: Config, options: Options, progress: Progress
) -> Report:
    """For a made-up change, which stays out of the record and is evidence of nothing."""
    from sayso.checks.run import run_checks

    started = time.monotonic()
    with Snapshots(change, progress, options.deadline, config.snapshot.share) as snapshots:
        report, _ = run_checks(change, config, options, snapshots, progress)
    return replace(cleaned(report), seconds=time.monotonic() - started)


def check_head(
    change: Change, config: Config, deadline: float, *, tests: bool, lint: bool
) -> Report:
    """Build the head, and test or lint it. That blames no change, so it is not recorded."""
    from sayso.checks import head_only
    from sayso.checks.context import Context

    with Snapshots(change, deadline=deadline, share=config.snapshot.share) as snapshots:
        context = Context(change, config, Options(deadline=deadline), snapshots)
        return new_report(change, head_only.check(context, tests=tests, lint=lint))


def find_reusable(reports: Iterable[Report], change: Change, config: Config) -> Report | None:
    """Of these reports of the head, newest first, the one whose inputs are still the same."""
    inputs = Inputs(change, config, Snapshots(change, share=config.snapshot.share))
    return inputs.find(reports)


def tier_of(change: Change, config: Config, report: Report) -> tuple[Tier, str]:
    """The tier and its reason, worked out anew, for a report whose own is not to be trusted."""
    from sayso.checks.context import Context
    from sayso.checks.tier import choose_tier

    context = Context(change, config, Options(), Snapshots(change))
    return choose_tier(context, Result(report.checks, report.findings))


def _run(
    change: Change,
    config: Config,
    options: Options,
    snapshots: Snapshots,
    inputs: Inputs,
    progress: Progress,
) -> tuple[Report, str]:
    """Run the checks, and keep what their result depends on."""
    started, began = time.monotonic(), time.time()
    inputs.note_ignored_files()
    from sayso.checks.reuse.places import used_places
    from sayso.checks.run import run_checks

    with tempfile.NamedTemporaryFile(prefix="sayso-") as searched:
        env = config.checks.env | {"SAYSO_SEARCHED": searched.name}
        watched = replace(config, checks=replace(config.checks, env=env))
        report, output = run_checks(change, watched, options, snapshots, progress)
        paths = set(os.fsdecode(searched.read()).split("\0"))
    gaps = (*(NotChecked(path, _LOCAL_EDIT) for path in change.local_edits), *report.not_checked)
    report = replace(report, seconds=round(time.monotonic() - started, 2), not_checked=gaps)
    report = with_edited_ignored_files(report, inputs.edited_ignored_files())
    if options.deadline is None or time.monotonic() < options.deadline:
        whole = all(Verdict.UNVERIFIED not in (c.verdict, c.floor) for c in report.checks)
        whole &= all(gate.status is not GateStatus.TIMED_OUT for gate in report.gates)
        env = process.project_environment() | config.checks.env
        with contextlib.suppress(CannotCheck):  # then the next run runs again
            places: Iterable[str] = ()
            if _ran_programs(report, config):
                places = used_places(snapshots.head(), config.checks, env, paths, report.gates)
            inputs.keep(report, places, began, whole=whole)
    return report, output


def _ran_programs(report: Report, config: Config) -> bool:
    """A change to prose alone needs no snapshot, and none is made for it here."""
    named = {check.name for check in report.checks}
    commands = (config.checks.build, config.checks.lint, config.checks.smoke)
    return bool(report.cells or report.gates or "apis" in named or any(commands))


def _key(change: Change, config: Config, options: Options) -> str:
    """What was asked. `Inputs` has the rest of what a result depends on."""
    return key_of(
        "check",
        [change.base.id, *(tree for _, tree in change.steps), change.head.id],
        [
            config.checks,
            config.rules,
            config.tiers,
            config.snapshot,
            config.gates,
            config.app,
            options.intent,
            options.deep,
            options.tier if options.tier and getattr(config.tiers, options.tier).deep else None,
            options.only,
            options.skip,
            bool(options.junit),
            options.before_screenshots,
        ],
        [sorted(change.left_out), change.local_edits],
    )
