"""The table of checks, and running them side by side."""

import os
import traceback
from collections.abc import Callable, Mapping
from concurrent.futures import ThreadPoolExecutor
from functools import partial

from msgspec.structs import replace

from sayso import process
from sayso.checks import (
    apis,
    config_changes,
    conflicts,
    deep,
    regression,
    rules,
    secrets,
    stubs,
    unreadable,
)
from sayso.checks.context import Check, Context
from sayso.checks.kinds import changed_code, classify
from sayso.checks.options import Options
from sayso.checks.tier import choose_tier
from sayso.config import Config
from sayso.errors import CannotCheck, crash_message
from sayso.git import Change
from sayso.git.secret_files import mask_secrets_of
from sayso.mask import remember_variables
from sayso.record.reports import new_report
from sayso.report import Report, Result, unverified
from sayso.snapshot import Snapshots

# The first runs in the main thread, where Ctrl-C reaches it and lets `teardown` run.
CHECKS: Mapping[str, Check] = {
    "tests": regression.check,
    "apis": apis.check,
    "secrets": secrets.check,
    "stubs": stubs.check,
    "rules": rules.check,
    "policy": config_changes.check,
    "files": unreadable.check,
    "conflicts": conflicts.check,
}


def run_checks(
    change: Change,
    config: Config,
    options: Options,
    snapshots: Snapshots,
    progress: Callable[[str], None],
) -> tuple[Report, str]:
    """The report, and what the project's commands printed."""
    output: list[str] = []
    context = new_context(change, config, options, snapshots, progress, output)
    first, *others = CHECKS
    depth = deep.Deep(context) if deep.may_run(context) else None
    tests = partial(regression.check, watch=depth.watch) if depth else CHECKS[first]
    with (
        process.until(options.deadline),
        ThreadPoolExecutor(len(others)) as pool,
        process.stopping_workers(),
    ):
        beside = [pool.submit(_guarded, name, CHECKS[name], context) for name in others]
        checked = sum((future.result() for future in beside), _guarded(first, tests, context))
        checked = apis.after_tests(context, checked)
        tier, reason = choose_tier(change, config, context.kinds, context.code, checked)
        if depth:
            checked += _guarded(deep.NAME, lambda _: depth.check(tier), context)
    report = replace(new_report(change, checked), tier=tier, tier_reason=reason)
    return replace(report, intent=options.intent), "\n".join(output)


def new_context(
    change: Change,
    config: Config,
    options: Options,
    snapshots: Snapshots,
    progress: Callable[[str], None],
    output: list[str],
) -> Context:
    # An agent may have written such a file since sayso started.
    mask_secrets_of(*change.repository.checkouts())
    remember_variables(config.checks.env)
    kinds = classify(change, config.checks)
    return Context(
        change=change,
        config=config,
        options=options,
        kinds=kinds,
        code=changed_code(change, kinds),
        readable=[file for file in change.files if file.new and not unreadable.why_unread(file)],
        snapshots=snapshots,
        env=process.tagged(process.project_environment() | config.checks.env, snapshots.tag),
        progress=progress,
        log=lambda title, text: output.append(f"── {title}\n{text.strip()}\n"),
    )


def _guarded(name: str, check: Check, context: Context) -> Result:
    """A check that cannot run, or crashes, loses no other check's findings."""
    try:
        return check(context)
    except CannotCheck as error:
        return unverified(name, str(error))
    except Exception as error:
        if os.environ.get("SAYSO_DEBUG"):
            traceback.print_exc()
        return unverified("sayso", f"{name}: {crash_message(error)}")
