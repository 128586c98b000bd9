"""How much of a change its tests pin: lines that none runs, and edits that none notices."""

import time
from collections.abc import Callable, Iterator, Mapping
from functools import cached_property

from sayso.checks.context import Context
from sayso.checks.deep import findings, watching
from sayso.checks.deep.coverage import ChangeCoverage
from sayso.checks.deep.findings import NAME
from sayso.checks.deep.mutants import MutantRunner
from sayso.checks.deep.plan import ChangedFile, Hunk, is_program, most_telling_first, subject_of
from sayso.checks.deep.results import MutantResult
from sayso.checks.kinds import FileKind
from sayso.checks.regression.results import Results
from sayso.checks.session import TreeSession
from sayso.git import FileChange
from sayso.report import Finding, Intent, NotChecked, Result, Tier, Verdict, blocking, result
from sayso.runners.base import Outcome, Suite
from sayso.runners.coverage import Coverage
from sayso.syntax.behaviour import LANGUAGES
from sayso.syntax.parse import language_of

__all__ = ["NAME", "Deep", "may_run"]

# The default budget: so many times the head's run, and at least so many seconds.
ADVISING, BLOCKING = (1.5, 4.0), (20, 120.0)
_UNSURE = "No test that runs the line passes steadily. Mend the failing or flaky tests."


class Deep:
    """It watches the head's run, and makes its trials once the tier is known."""

    def __init__(self, context: Context) -> None:
        self._context = context
        self._suites: Mapping[str, Suite] = {}
        self._head, self._seconds = Results(), 0.0
        self._reach: Coverage | None = None

    def watch(
        self, here: TreeSession, suites: Mapping[str, Suite], run: Callable[[], Results]
    ) -> Results:
        if self._context.options.junit:
            self._head = run()
        else:
            with watching.python(here.snapshot, self._subjects.values()) as self._reach:
                started = time.monotonic()
                self._head = run()
                self._seconds = time.monotonic() - started
        self._suites = suites
        return self._head

    def check(self, tier: Tier) -> Result:
        raised = max(tier, self._context.options.tier or tier, key=lambda each: each.rank)
        tiers = self._context.config.tiers
        policy = getattr(tiers, raised).deep or getattr(tiers, tier).deep
        if not (policy or self._context.options.deep) or not self._subjects:
            return Result()
        blocks = policy == "block"
        files = [file for file in self._context.code if blocks and file.path in self._subjects]
        waived = [finding for file in files for finding in findings.waivers(file)]
        if not any(subject.statements or subject.trials for subject in self._subjects.values()):
            return self._result("nothing to try", waived, [*self._unwatched(Coverage())], blocks)
        if why := self._obstacle():
            gap = NotChecked("how much of the change the tests pin", why)
            return self._result("not run", waived, [gap], blocks)
        return self._judge(blocks, waived)

    def _obstacle(self) -> str:
        if self._context.options.junit:
            return "It takes a test run of sayso's own. Drop --junit."
        whole = not any(run.problem for run in self._head.runs.values())
        if not (whole and self._head.where(Outcome.PASSED)):
            return "It takes a whole test run in which some test passes."
        return ""

    def _judge(self, blocks: bool, waived: list[Finding]) -> Result:
        context, subjects = self._context, self._subjects
        started = time.monotonic()
        reach = watching.javascript(context, self._suites, subjects.values(), self._head)
        reach += self._reach or Coverage()
        times, least = BLOCKING if blocks else ADVISING
        usual = max(least, times * self._seconds - (time.monotonic() - started))
        budget = context.config.checks.deep_budget or usual
        deadline = min(time.monotonic() + budget, context.options.deadline or float("inf"))
        edited = frozenset(path for path, kind in context.kinds.items() if kind is FileKind.TEST)
        reaching = ChangeCoverage(self._head, reach, edited)
        trials = [trial for each in subjects.values() for trial in reaching.open_trials(each)]
        bench = MutantRunner(
            context, self._suites, subjects, reaching, self._seconds, deadline, blocks
        )
        fates = bench.run(most_telling_first(trials))
        unreached = {path: reaching.unreached(subject) for path, subject in subjects.items()}
        found = [
            f for path, at in unreached.items() for f in findings.never_run(subjects[path], at)
        ]
        found += findings.survivors(t for t, fate in fates.items() if fate is MutantResult.SURVIVED)
        spent = f"The budget of {budget:.3g} s ran out. Raise checks.deep_budget in sayso.toml."
        gaps = [
            *findings.untried(fates, MutantResult.LEFT_OUT, spent),
            *findings.untried(fates, MutantResult.UNSURE, _UNSURE),
            *self._unwatched(reach),
        ]
        return self._result(
            findings.summary(sum(map(len, unreached.values())), fates),
            [*(blocking(each) if blocks else each for each in findings.few(found)), *waived],
            gaps,
            blocks,
        )

    def _result(
        self, summary: str, found: list[Finding], gaps: list[NotChecked], blocks: bool
    ) -> Result:
        """Where it blocks, a gap is no pass. Other languages get all that is promised for them."""
        floor = Verdict.UNVERIFIED if blocks and gaps else Verdict.PASS
        if others := [path for path in self._subjects if language_of(path) not in LANGUAGES]:
            why = "Only Python, JavaScript and TypeScript get more than their hunks undone."
            gaps = [*gaps, NotChecked(f"single lines of {findings.listed(others)}", why)]
        return result(NAME, summary, found, gaps, floor=floor)

    def _unwatched(self, reach: Coverage) -> Iterator[NotChecked]:
        subjects = [s for s in self._subjects.values() if language_of(s.path) in LANGUAGES]
        if unparsed := [subject.path for subject in subjects if subject.language is None]:
            why = "It is too large, or has syntax that sayso cannot parse."
            yield NotChecked(f"single lines of {findings.listed(unparsed)}", why)
        if unseen := [s.path for s in subjects if s.statements and s.path not in reach.seen]:
            why = "The tests load it in a way that sayso cannot watch, such as a script."
            yield NotChecked(f"which lines of {findings.listed(unseen)} run", why)

    @cached_property
    def _subjects(self) -> dict[str, ChangedFile]:
        undo = self._context.options.intent is not Intent.REFACTOR
        files = filter(is_program, self._context.code)
        return {file.path: subject_of(file, self._hunks(file), undo=undo) for file in files}

    def _hunks(self, file: FileChange) -> list[Hunk]:
        if file.old and file.new:
            return self._context.change.hunks.get((file.old.blob, file.new.blob), [])
        return [(range(0), range(1, len(file.added()) + 1))]


def may_run(context: Context) -> bool:
    """The tier is known only after the tests, so they are watched if any tier would ask."""
    asked = context.options.deep or any(getattr(context.config.tiers, t).deep for t in Tier)
    return asked and not context.options.only
