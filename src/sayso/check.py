"""`check`: read the change, run every check on it, and keep the report."""

import contextlib
import os
import tempfile
import time
from collections.abc import Callable
from dataclasses import dataclass, field
from pathlib import Path

from msgspec.structs import replace

from sayso import config, process
from sayso.checks.late_edits import with_edited_ignored_files, with_late_edits
from sayso.checks.options import Options
from sayso.checks.reuse import Inputs
from sayso.config import Config
from sayso.errors import CannotCheck
from sayso.git import Change, Repository, read_change
from sayso.record.bindings import binding_for
from sayso.record.decisions import Decisions
from sayso.record.locks import locked
from sayso.record.reports import Record, key_of, new_report
from sayso.report import NotChecked, Report, Verdict, unverified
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
        change, policy = prepare(request)
    except CannotCheck as error:
        return new_report(None, unverified("change", str(error)))
    return with_late_edits(check_change(change, policy, request.options, progress), change)


def prepare(request: CheckRequest) -> tuple[Change, Config]:
    """The change that a request means, and the policy that judges it."""
    change = read_change(Repository.find(request.cwd), request.base, staged=request.staged)
    return change, config.load(change.base, request.config)


def check_change(
    change: Change, policy: Config, options: Options, progress: Progress = lambda _: None
) -> Report:
    record = Record.of(change.repository)
    if change.base.id == change.head.id:
        nothing = "There is nothing to check: the two trees are equal. Pass --base for more."
        return new_report(change, unverified("change", nothing))
    key, binding = _key(change, policy, options), binding_for(change, policy)
    snapshots = Snapshots(change, progress, options.deadline, policy.snapshot.share)
    inputs = Inputs(change, policy, snapshots)
    with locked(record.folder, key, "check", progress, options.deadline), snapshots:
        if not (options.fresh or options.junit) and (earlier := inputs.find(record.with_key(key))):
            earlier = replace(earlier, reused=True, compared=change.compared, binding=binding)
            return Decisions(record).settled(earlier)
        report, output = _run(change, policy, options, snapshots, inputs, progress)
        report = record.save(replace(report, binding=binding), key, output)
    return Decisions(record).settled(report)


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
    # Loading the checks takes longer than all of a reused result.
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
        env = process.project_environment() | config.checks.env
        with contextlib.suppress(CannotCheck):  # then the next run runs again
            ran = _ran_programs(report, config)
            places = used_places(snapshots.head(), config.checks, env, paths) if ran else ()
            inputs.keep(report, places, began, whole=whole)
    return report, output


def _ran_programs(report: Report, config: Config) -> bool:
    """A change to prose alone needs no snapshot, and none is made for it here."""
    named = {check.name for check in report.checks}
    commands = (config.checks.build, config.checks.lint, config.checks.smoke)
    return bool(report.cells or "apis" in named or any(commands))


def _key(change: Change, policy: Config, options: Options) -> str:
    """What was asked. `Inputs` has the rest of what a result depends on."""
    return key_of(
        "check",
        [change.base.id, *(tree for _, tree in change.steps), change.head.id],
        [
            policy.checks,
            policy.rules,
            policy.tiers,
            policy.snapshot,
            options.intent,
            options.deep,
            options.tier if options.tier and getattr(policy.tiers, options.tier).deep else None,
            options.only,
            bool(options.junit),
        ],
        [sorted(change.left_out), change.local_edits],
    )
