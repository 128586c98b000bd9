"""The table of checks, and running it."""

import contextlib
import os
import traceback
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from enum import Enum, auto
from functools import partial
from itertools import chain
from typing import NamedTuple

from msgspec.structs import replace

from sayso import process
from sayso.checks import (
    apis,
    commands,
    config_changes,
    conflicts,
    deep,
    dependencies,
    gates,
    regression,
    rules,
    secrets,
    shortcuts,
    stubs,
    syntax_errors,
    unreadable,
)
from sayso.checks.app import run as app
from sayso.checks.context import Context, Later, T
from sayso.checks.coverage import verdict
from sayso.checks.options import Options
from sayso.checks.session import HeadSession
from sayso.checks.tier import choose_tier
from sayso.config import Config
from sayso.errors import CannotCheck, crash_message
from sayso.git import Change
from sayso.record.reports import new_report
from sayso.report import PARTIAL, Report, Result, unverified
from sayso.snapshot import Snapshots


class Phase(Enum):
    # In order, in the main thread, where Ctrl-C reaches them and lets `teardown` run. They share
    # `context.shared(HeadSession)`, and return a `Later` for what needs any other session.
    TESTS = auto()
    BESIDE = auto()  # each in a thread, while the tests run
    # In order, once all the others are in `context.results`. A second result under one name
    # replaces the first.
    AFTER = auto()


class Check(NamedTuple):
    name: str
    run: Callable[[Context], Result | Later]  # an empty `Result` where it does not apply
    phase: Phase


# A report lists its checks in this order.
CHECKS = (
    Check("coverage", deep.watch, Phase.TESTS),
    Check("lines", verdict.watch, Phase.TESTS),
    Check("tests", regression.check, Phase.TESTS),
    Check("setup", commands.setup, Phase.TESTS),
    Check("build", commands.build, Phase.TESTS),
    Check("smoke", commands.smoke, Phase.TESTS),
    Check("gates", gates.after_tests, Phase.TESTS),
    Check("lint", commands.lint, Phase.TESTS),  # late, because some linters rewrite files
    Check("teardown", commands.teardown, Phase.TESTS),
    Check("app", app.check, Phase.BESIDE),
    Check("gates", gates.check, Phase.BESIDE),
    Check("syntax", syntax_errors.check, Phase.BESIDE),
    Check("dependencies", dependencies.check, Phase.BESIDE),
    Check("apis", apis.check, Phase.BESIDE),
    Check("secrets", secrets.check, Phase.BESIDE),
    Check("stubs", stubs.check, Phase.BESIDE),
    Check("shortcuts", shortcuts.check, Phase.BESIDE),
    Check("rules", rules.check, Phase.BESIDE),
    Check("policy", config_changes.check, Phase.BESIDE),
    Check("files", unreadable.check, Phase.BESIDE),
    Check("conflicts", conflicts.check, Phase.BESIDE),
    Check("app", app.after_setup, Phase.AFTER),
    Check("apis", apis.after_tests, Phase.AFTER),
    Check("deep", deep.check, Phase.AFTER),
    Check("lines", verdict.check, Phase.AFTER),
    Check("tests", verdict.without_tests, Phase.AFTER),
)


def run_checks(
    change: Change,
    config: Config,
    options: Options,
    snapshots: Snapshots,
    progress: Callable[[str], None],
) -> tuple[Report, str]:
    """The report, and what the project's commands printed."""
    context = Context(change, config, options, snapshots, progress)
    context.results.update((check.name, Result()) for check in CHECKS)
    with process.until(options.deadline):
        run_table([check for check in CHECKS if check.name not in options.skip], context)
    if options.skip:
        left_out = ", ".join(options.skip)
        context.results[PARTIAL] = unverified(PARTIAL, f"A partial run, without: {left_out}.")
    tier, reason = choose_tier(context, context.checked)
    report = replace(new_report(change, context.checked), tier=tier, tier_reason=reason)
    return replace(report, intent=options.intent), "\n".join(context.output)


def run_table(checks: Sequence[Check], context: Context) -> None:
    """Fill `context.results`."""
    tests, beside, after = ([each for each in checks if each.phase is phase] for phase in Phase)
    context.results.update((check.name, Result()) for check in checks)

    def start(check: Check) -> Result | Later:
        return _guarded(context, check.name, partial(check.run, context))

    def finish(check: Check, started: Result | Later) -> None:
        done = started if isinstance(started, Result) else _guarded(context, check.name, started)
        context.results[check.name] = done

    with ThreadPoolExecutor(len(checks)) as pool, process.stopping_workers():
        running = pool.map(start, beside)
        with contextlib.closing(context.shared(HeadSession)):
            begun = list(map(start, tests))
        for check, started in zip([*tests, *beside], chain(begun, running), strict=True):
            finish(check, started)
        for check in after:
            finish(check, start(check))


def _guarded(context: Context, name: str, step: Callable[[], T]) -> T | Result:
    """A check that cannot run, or crashes, loses no finding that was made before."""
    try:
        return step()
    except CannotCheck as error:
        return context.results[name] + unverified(name, str(error))
    except Exception as error:
        if os.environ.get("SAYSO_DEBUG"):
            traceback.print_exc()
        return context.results[name] + unverified("sayso", f"{name}: {crash_message(error)}")
