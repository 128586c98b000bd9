"""How much of a change its tests cover: lines that none runs, and mutants that none kills."""

import time
from collections.abc import Callable, Mapping
from functools import cached_property
from itertools import chain

from sayso.checks import regression
from sayso.checks.context import Context
from sayso.checks.coverage.changed import hunks_of, is_program
from sayso.checks.coverage.collector import LineCollector
from sayso.checks.deep import findings
from sayso.checks.deep.coverage import ChangeCoverage, watch_again
from sayso.checks.deep.mutants import MutantRunner
from sayso.checks.deep.plan import ChangedFile, most_telling_first, plan_file
from sayso.checks.kinds import FileKind
from sayso.checks.options import Options
from sayso.checks.regression.results import Results
from sayso.checks.session import TreeSession
from sayso.checks.tier import choose_tier
from sayso.config import Config
from sayso.report import Intent, NotChecked, Result, Tier
from sayso.runners.base import Outcome, Suite
from sayso.syntax.runnable import Probe

# The default budget: so many times the head's run, and at least so many seconds.
ADVISING, BLOCKING = (1.5, 4.0), (20, 120.0)


def watch(context: Context) -> Result:
    if _may_run(context):
        deep = context.shared(Deep)
        context.shared(regression.watchers).append(deep.watch)
        context.shared(LineCollector).wanted = deep.probes
    return Result()


def check(context: Context) -> Result:
    if not _may_run(context):
        return Result()
    tier, _ = choose_tier(context, context.checked)
    level = level_of(context.config, context.options, tier)
    return context.shared(Deep).check(blocks=level == "block") if level else Result()


def _may_run(context: Context) -> bool:
    """The tier is known only after the tests, so they are watched if any tier would ask."""
    return any(level_of(context.config, context.options, tier) for tier in Tier)


class Deep:
    """It watches the head's run, and tries its mutants once the tier is known."""

    def __init__(self, context: Context) -> None:
        self._context = context
        self._suites: Mapping[str, Suite] = {}
        self._head, self._seconds = Results(), 0.0

    @property
    def probes(self) -> dict[str, set[Probe]]:
        files = self._files.values()
        return {file.path: {Probe(s.line, s.offset) for s in file.watched} for file in files}

    def watch(
        self, session: TreeSession, suites: Mapping[str, Suite], run: Callable[[], Results]
    ) -> Results:
        started = time.monotonic()
        self._head, self._suites = run(), suites
        self._seconds = time.monotonic() - started
        return self._head

    def check(self, *, blocks: bool) -> Result:
        if not (files := self._files.values()):
            return Result()
        if not any(file.statements or file.mutants for file in files):
            found = findings.DeepFindings("nothing to try", [], [*findings.unwatched(files, ())])
        elif why := obstacle(self._context.options, self._head):
            gap = NotChecked("how much of the change the tests cover", why)
            found = findings.DeepFindings("not run", [], [gap])
        else:
            found = self._try_mutants(blocks)
        return findings.conclude(found, files, blocks=blocks)

    def _try_mutants(self, blocks: bool) -> findings.DeepFindings:
        context, files = self._context, self._files.values()
        started = time.monotonic()
        watch_again(context, self._suites, files, self._head)
        watched = context.shared(LineCollector).of_tests
        times, least = BLOCKING if blocks else ADVISING
        usual = max(least, times * self._seconds - (time.monotonic() - started))
        budget = context.config.checks.deep_budget or usual
        deadline = min(time.monotonic() + budget, context.options.deadline or float("inf"))
        edited = frozenset(path for path, kind in context.kinds.items() if kind is FileKind.TEST)
        coverage = ChangeCoverage(self._head, watched, edited)
        runner = MutantRunner(
            context, self._suites, self._files, coverage, self._seconds, deadline, blocks
        )
        results = runner.run(
            most_telling_first(chain.from_iterable(map(coverage.worth_trying, files)))
        )
        return findings.gather(files, coverage, results, budget)

    @cached_property
    def _files(self) -> dict[str, ChangedFile]:
        change, undo = self._context.change, self._context.options.intent is not Intent.REFACTOR
        files = filter(is_program, self._context.code)
        return {file.path: plan_file(file, hunks_of(file, change), undo=undo) for file in files}


def level_of(config: Config, options: Options, tier: Tier) -> str | None:
    """Either "advise" or "block"; None if nothing asks for it, or only some tests run."""
    raised = max(tier, options.tier or tier, key=lambda each: each.rank)
    configured: str | None = getattr(config.tiers, raised).deep or getattr(config.tiers, tier).deep
    return None if options.only else configured or ("advise" if options.deep else None)


def obstacle(options: Options, head: Results) -> str:
    if options.junit:
        return "It takes a test run of sayso's own. Drop --junit."
    if head.problem or not head.where(Outcome.PASSED):
        return "It takes a whole test run in which some test passes."
    return ""
