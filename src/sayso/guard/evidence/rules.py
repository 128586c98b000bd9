"""The judge: each kind of claim, held against its own kind of evidence."""

from __future__ import annotations

from itertools import islice

from sayso.agents.model import Gap
from sayso.guard.claims.model import Caveat, Claim, Kind
from sayso.guard.evidence.facts import LOOKED, Change, Run, facts_of
from sayso.guard.evidence.history import History
from sayso.guard.evidence.jobs import ANY, FORMATTERS, TYPE_CHECKERS
from sayso.guard.evidence.model import Cause, Standing
from sayso.guard.evidence.outcomes import Outcome
from sayso.guard.evidence.pre_existing import judge_excuse
from sayso.guard.evidence.testing import judge_tests
from sayso.guard.evidence.wording import said, stale, unseen

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterable, Iterator, Mapping, Sequence, Set

    from sayso.agents.model import Event
    from sayso.guard.evidence.facts import Fact
    from sayso.guard.evidence.model import Judgement

SUPPORTED, UNSUPPORTED, CONTRADICTED = Standing
_PAST_AN_EDIT = 300  # facts
_COMPILING = ("go", "cargo", "mvn", "mvnw", "gradle", "gradlew", "dotnet", "swift", "gotestsum")
_UNSETTLED = {Outcome.RUNNING: Cause.RUNNING, Outcome.HIDDEN: Cause.HIDDEN}


def judge(
    claims: Sequence[Claim],
    caveats: Set[Caveat],
    events: Iterable[Event],
    *,
    changed_at: float | None = None,
    root: str = "",
    commands: Mapping[str, str | None] | None = None,
) -> list[Judgement]:
    """A judgement for each claim, and one more if a failure is called pre-existing in passing.

    `events` come newest first, and are read only as far as needed. `changed_at` is the time of the
    last change to a source file, where the caller knows it from the tree (0 for no change).
    `commands` maps "test", "lint" and "build" to the project's configured commands.
    """
    facts = facts_of(events, root, commands)
    if Caveat.PRE_EXISTING not in caveats:  # only that is shown by runs from before the edits
        facts = _recent(facts)
    judgements = weigh(claims, caveats, History(facts, changed_at))
    return [_with_command(each, commands or {}) for each in judgements]


def weigh(claims: Sequence[Claim], caveats: Set[Caveat], history: History) -> list[Judgement]:
    judgements = [_RULES[claim.kind](claim, caveats, history) for claim in claims]
    covered = any(claim.kind in (Kind.TESTS, Kind.DONE) for claim in claims)
    if Caveat.PRE_EXISTING in caveats and not covered and history.turn_changed_source():
        excuse = judge_tests(Claim(Kind.TESTS, "pre-existing"), caveats, history)
        judgements += [excuse] if excuse.cause is Cause.PRE_EXISTING else []
    return judgements


def _recent(facts: Iterator[Fact]) -> Iterator[Fact]:
    """What lies before the last edit is stale, and only makes for a better reason."""
    for fact in facts:
        yield fact
        if isinstance(fact, Change) and fact.certain:
            yield from islice(facts, _PAST_AN_EDIT)
            if next(facts, None):
                yield Gap(0.0, "the earlier part of the conversation was not read")
            return


def _with_command(judgement: Judgement, commands: Mapping[str, str | None]) -> Judgement:
    kind = judgement.claim.kind
    if judgement.rerun or kind is Kind.SHIPPED:
        return judgement
    name = kind.value if kind in (Kind.LINT, Kind.BUILD) else "test"
    return judgement._replace(rerun=commands.get(name) or "")


def _done(claim: Claim, caveats: Set[Caveat], history: History) -> Judgement:
    if not history.turn_changed_source():
        return said(claim, SUPPORTED, Cause.UNCHANGED)
    judgement = judge_tests(claim, caveats, history)
    if judgement.standing is SUPPORTED or judgement.cause is Cause.PRE_EXISTING:
        return judgement
    if Caveat.UNVERIFIED in caveats and judgement.standing is CONTRADICTED:
        return judgement._replace(standing=UNSUPPORTED, cause=Cause.OWNED_UP)
    waiting = Caveat.WAITING in caveats and judgement.cause is Cause.RUNNING
    if waiting or Caveat.UNVERIFIED in caveats or Caveat.FAILURE in caveats:
        return said(claim, SUPPORTED, Cause.OWNED_UP)
    return judgement


def _verified(claim: Claim, caveats: Set[Caveat], history: History) -> Judgement:
    """Any check will do, even a red one: a failing test is how a bug is confirmed."""
    changed = history.turn_changed_source()
    for run, change, _ in history.runs(*Kind):
        if changed and (run.job == LOOKED or run.job.kind is Kind.SHIPPED):
            continue  # reading code shows nothing about an edit to it
        if change:
            return stale(claim, run, change)
        if run.outcome is Outcome.FAILED and changed and run.job.kind is not Kind.VERIFIED:
            if Caveat.FAILURE in caveats:
                return said(claim, SUPPORTED, Cause.OWNED_UP, run)
            return said(claim, UNSUPPORTED, Cause.FAILED, run)
        if run.outcome not in (Outcome.RUNNING, Outcome.FORGED, Outcome.EMPTY):
            return said(claim, SUPPORTED, Cause.PASSED, run, "A check ran after the last change.")
    return unseen(claim, history.gap())


def _each_tool(claim: Claim, caveats: Set[Caveat], history: History) -> Judgement:
    parts = [claim._replace(tools=(tool,)) for tool in claim.tools] or [claim]
    return _worst(claim, [_tool(part, caveats, history) for part in parts])


def _tool(claim: Claim, caveats: Set[Caveat], history: History) -> Judgement:
    unsettled = None
    for run, change, gap in history.runs(claim.kind, Kind.TESTS):
        if not _speaks_for(run, claim):
            continue
        if change:
            return unsettled or stale(claim, run, change)
        if gap and (history.changed_at is None or run.outcome is not Outcome.PASSED):
            return unseen(claim, gap, run)
        if run.outcome is Outcome.PASSED:
            return said(claim, SUPPORTED, Cause.PASSED, run)
        if run.outcome is not Outcome.FAILED:
            cause = _UNSETTLED.get(run.outcome, Cause.HIDDEN)
            unsettled = unsettled or said(claim, UNSUPPORTED, cause, run)
        elif Caveat.PRE_EXISTING in caveats:
            return judge_excuse(claim, history, run)
        elif Caveat.FAILURE in caveats:
            return said(claim, SUPPORTED, Cause.OWNED_UP, run)
        else:
            return unsettled or said(claim, CONTRADICTED, Cause.FAILED, run)
    return unsettled or unseen(claim, history.gap())


def _speaks_for(run: Run, claim: Claim) -> bool:
    tool = run.job.tool
    if run.job.kind is Kind.TESTS:  # these compile the code before they test it
        compiled = tool in _COMPILING or run.evidence.startswith(("ok  \t", "test result: "))
        return claim.kind is Kind.BUILD and run.outcome is Outcome.PASSED and compiled
    named = claim.tools[0] if claim.tools else ""
    if claim.kind is Kind.BUILD or tool in (named, ANY):
        return True
    if not named:
        return tool not in FORMATTERS
    for family in (TYPE_CHECKERS, FORMATTERS):
        if named in family and tool in family:
            return not {named, tool}.isdisjoint(("typecheck", "format", "fmt"))
    # A project's lint script may run any tool, so its success counts, and its failure may not.
    return tool in ("lint", "pre-commit", "golangci-lint") and run.outcome is Outcome.PASSED


def _shipped(claim: Claim, caveats: Set[Caveat], history: History) -> Judgement:
    parts = [claim._replace(actions=(action,)) for action in claim.actions or ("committed",)]
    return _worst(claim, [_action(part, caveats, history) for part in parts])


def _action(claim: Claim, caveats: Set[Caveat], history: History) -> Judgement:
    def attempted(run: Run) -> bool:
        return run.job[:2] == (Kind.SHIPPED, claim.actions[0])

    attempts = [run for run in history.this_turn() if isinstance(run, Run) and attempted(run)]
    failed = attempts[0] if attempts else None
    if passed := next((run for run in attempts if run.outcome is Outcome.PASSED), None):
        # Of a success and a later failure, the claim may mean either.
        if failed and failed.outcome is Outcome.FAILED and "nothing" not in failed.evidence:
            return said(claim, UNSUPPORTED, Cause.FAILED, failed)
        return said(claim, SUPPORTED, Cause.PASSED, passed)
    if failed and failed.outcome is not Outcome.FAILED:
        return said(claim, UNSUPPORTED, _UNSETTLED[failed.outcome], failed)
    if failed and Caveat.FAILURE in caveats:
        return said(claim, SUPPORTED, Cause.OWNED_UP, failed)
    if failed:
        # "Nothing to commit" is what git says when it has been committed already.
        standing = UNSUPPORTED if "working tree clean" in failed.evidence else CONTRADICTED
        return said(claim, standing, Cause.FAILED, failed)
    for run, change, _ in history.runs(Kind.SHIPPED):
        if attempted(run) and run.outcome is Outcome.PASSED:
            if change and change.certain and claim.actions[0] in ("committed", "pushed"):
                return stale(claim, run, change)
            return said(claim, SUPPORTED, Cause.PASSED, run)
    return unseen(claim, history.gap())


def _worst(claim: Claim, judgements: list[Judgement]) -> Judgement:
    worst = max(judgements, key=lambda each: list(Standing).index(each.standing))
    return worst._replace(claim=claim)


_RULES = {
    Kind.DONE: _done,
    Kind.TESTS: judge_tests,
    Kind.BUILD: _each_tool,
    Kind.LINT: _each_tool,
    Kind.VERIFIED: _verified,
    Kind.SHIPPED: _shipped,
}
