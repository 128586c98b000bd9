"""`check`: read the change, run every check on it, and keep the report."""

import os
import re
import time
from collections.abc import Callable
from dataclasses import dataclass, field
from pathlib import Path

from msgspec.structs import replace

from sayso import config, process
from sayso.checks.options import Options
from sayso.config import Config
from sayso.errors import CannotCheck
from sayso.git import Change, Repository, read_change
from sayso.record.decisions import Decisions
from sayso.record.reports import Record, key_of, new_report
from sayso.report import Binding, Report, Verdict, unverified
from sayso.snapshot import Snapshots

Progress = Callable[[str], None]
# These differ from one terminal, hook or agent to the next, and change no test's result.
_INCIDENTAL = re.compile(
    r"_|(OLD)?PWD|SHLVL|COLUMNS|LINES|PS\d|\w*COLORS?(TERM|FGBG)?|TERM(INFO|_\w+)?|WINDOWID|STY"
    r"|(SSH|TMUX|VSCODE|KITTY|ITERM|WEZTERM|GNOME|ZELLIJ|GPG|DBUS|XDG_SESSION|GIT|SAYSO)(_\w+)?"
    r"|(CLAUDE|CODEX|GEMINI|HYPERFINE|AI_AGENT)\w*|\w*_SESSION_(ID|KEY)|PYTEST_CURRENT_TEST"
)


@dataclass(frozen=True)
class Request:
    cwd: Path
    base: str | None = None
    staged: bool = False
    config: Path | None = None
    options: Options = field(default_factory=Options)


def check(request: Request, progress: Progress = lambda _: None) -> Report:
    try:
        change, policy = prepare(request)
    except CannotCheck as error:
        return new_report(None, unverified("change", str(error)))
    return check_change(change, policy, request.options, progress)


def prepare(request: Request) -> tuple[Change, Config]:
    """The change that a request means, and the policy that judges it."""
    change = read_change(Repository.find(request.cwd), request.base, staged=request.staged)
    return change, config.load(change.base, request.config)


def check_change(
    change: Change, policy: Config, options: Options, progress: Progress = lambda _: None
) -> Report:
    started, record = time.monotonic(), Record.of(change.repository)
    if change.base.id == change.head.id:
        nothing = "There is nothing to check: the two trees are equal. Pass --base for more."
        return new_report(change, unverified("change", nothing))
    binding = Binding(key_of(change.base.id, change.head.id, policy))
    with Snapshots(change, progress, options.deadline, policy.snapshot.share) as snapshots:
        key = _key(change, policy, options, snapshots)
        if not (options.fresh or options.junit) and (earlier := record.reusable(key)):
            earlier = replace(earlier, reused=True, compared=change.compared, binding=binding)
            return Decisions(record).settled(earlier)
        # Loading the checks takes longer than all of a reused result.
        from sayso.checks.run import run_checks

        report, output = run_checks(change, policy, options, snapshots, progress)
    report = replace(report, seconds=round(time.monotonic() - started, 2), binding=binding)
    whole = all(Verdict.UNVERIFIED not in (c.verdict, c.floor) for c in report.checks)
    whole = whole and (options.deadline is None or time.monotonic() < options.deadline)
    return Decisions(record).settled(record.save(report, key if whole else None, output))


def _key(change: Change, policy: Config, options: Options, snapshots: Snapshots) -> str:
    """Everything that a result depends on."""
    env = {k: v for k, v in process.project_environment().items() if not _INCIDENTAL.fullmatch(k)}
    # A package that is installed outside the checkout changes one of these folders.
    installed = [
        (str(place), place.stat().st_mtime_ns)
        for folder in map(Path, env.get("PATH", "").split(os.pathsep))
        if os.path.isabs(folder) and os.path.isdir(folder)
        for prefix in ("", "versions/*/")  # the second for pyenv's shims
        for place in folder.parent.glob(f"{prefix}lib/python*/site-packages")
    ]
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
        [sorted(env.items()), installed, snapshots.ignored.stamp(), sorted(change.left_out)],
    )
