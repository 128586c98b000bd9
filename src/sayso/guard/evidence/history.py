"""A conversation's facts as a claim sees them: newest first, and read no further than needed."""

from collections.abc import Iterable, Iterator
from itertools import takewhile, tee

from sayso.agents.model import Gap, Prompt
from sayso.guard.claims.model import ClaimKind
from sayso.guard.evidence.facts import UNREAD_TOOL, Fact, ObservedRun, ProgramRun, SourceEdit
from sayso.guard.evidence.outcomes import StepOutcome
from sayso.programs import tools


class History:
    def __init__(
        self, facts: Iterable[Fact], changed_at: float | None = None, now: float = 0.0
    ) -> None:
        """`now` is when the claim was made, if the transcript goes on past it."""
        self._facts: Iterator[Fact] = (_as_of(now, fact) for fact in facts)
        self.changed_at = changed_at

    def __iter__(self) -> Iterator[Fact]:
        self._facts, again = tee(self._facts)
        return again

    def runs(
        self, *kinds: ClaimKind
    ) -> Iterator[tuple[ObservedRun, SourceEdit | None, Gap | None]]:
        """Each run, with a change that made it stale, and an unread stretch that may have."""
        for fact, change, gap in self._marked(self):
            if isinstance(fact, ObservedRun) and fact.purpose.kind in kinds:
                yield fact, change or self._change_in_tree(fact), self._doubt(fact, gap)

    def programs(
        self, *, this_turn: bool = False
    ) -> Iterator[tuple[ProgramRun, SourceEdit | None, Gap | None]]:
        """The same, for each step as a whole."""
        for fact, change, gap in self._marked(self.this_turn() if this_turn else self):
            if isinstance(fact, ProgramRun):
                yield fact, change or self._change_in_tree(fact.run), self._doubt(fact.run, gap)

    def _marked(
        self, facts: Iterable[Fact]
    ) -> Iterator[tuple[Fact, SourceEdit | None, Gap | None]]:
        change = gap = None
        for fact in facts:
            if isinstance(fact, Gap):
                gap = gap or fact
            elif isinstance(fact, SourceEdit):
                change = fact if self._counts(fact) else change
            else:
                yield fact, change, gap

    def fresh_runs(self, kind: ClaimKind) -> Iterator[ObservedRun]:
        return (run for run, _, _ in takewhile(lambda each: not each[1], self.runs(kind)))

    def before_last_change(self, time: float) -> bool:
        """By the tree. A time of 0 was not recorded."""
        return 0 < time < (self.changed_at or 0)

    def _change_in_tree(self, run: ObservedRun) -> SourceEdit | None:
        is_stale = self.before_last_change(run.fresh_until)
        return SourceEdit(self.changed_at, "", True) if is_stale else None

    def _doubt(self, run: ObservedRun, gap: Gap | None) -> Gap | None:
        """The tree would show an edit in the gap, but not that a red run was repeated there."""
        return gap if self.changed_at is None or run.outcome is not StepOutcome.PASSED else None

    def gap(self) -> Gap | None:
        return next((fact for fact in self if isinstance(fact, Gap)), None)

    def this_turn(self) -> Iterator[Fact]:
        return takewhile(lambda fact: not opens_turn(fact), self)

    def prompt(self) -> str:
        return next((f.text for f in self if isinstance(f, Prompt) and opens_turn(f)), "")

    def runs_this_turn(self) -> Iterator[ObservedRun]:
        return (fact for fact in self.this_turn() if isinstance(fact, ObservedRun))

    def may_have_run_since(self, red: ObservedRun) -> bool:
        """Whether something that sayso cannot read came later, and so may have seen it pass."""
        for fact in self:
            if (fact.run if isinstance(fact, ProgramRun) else fact) is red:
                break
            if isinstance(fact, Gap) or (isinstance(fact, ObservedRun) and is_unread(fact)):
                return True
        return False

    def turn_changed_source(self) -> bool:
        for fact in self:
            if opens_turn(fact):
                return bool(self.changed_at and self.changed_at > fact.time)
            is_edit = isinstance(fact, SourceEdit) and fact.certain
            if is_edit or self.before_last_change(fact.time):
                return True
        return bool(self.changed_at)

    def _counts(self, change: SourceEdit) -> bool:
        """A guess about a command is dropped where the tree has not changed since it began."""
        return change.certain or self.changed_at is None or self.changed_at >= change.time


def _as_of(now: float, fact: Fact) -> Fact:
    if isinstance(fact, ObservedRun) and 0 < now < fact.time:
        return fact._replace(outcome=StepOutcome.RUNNING, evidence="")
    if isinstance(fact, ProgramRun):
        return fact._replace(run=_as_of(now, fact.run))
    return fact


def is_unread(run: ObservedRun) -> bool:
    """Whether it may have run tests out of sight: an MCP tool, a commit hook or a container."""
    others = run.purpose.kind is ClaimKind.VERIFIED and run.purpose.tool in tools.RUN_OTHERS
    return others or run.purpose == UNREAD_TOOL


def opens_turn(event: object) -> bool:
    """Whether it is the user's own prompt. Gemini CLI hands on the guard's block as one."""
    return isinstance(event, Prompt) and not event.text.lstrip().startswith("sayso:")
