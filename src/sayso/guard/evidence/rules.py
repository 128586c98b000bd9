"""The judge: each kind of claim, held against its own kind of evidence."""

from __future__ import annotations

from itertools import islice

from sayso.agents.model import Gap
from sayso.guard.claims.model import Caveat, Claim, ClaimKind
from sayso.guard.evidence.classify import ANY, FORMATTERS, TYPE_CHECKERS
from sayso.guard.evidence.facts import LOOKED, ObservedRun, SourceEdit, facts_of
from sayso.guard.evidence.history import History
from sayso.guard.evidence.model import ClaimCause, ClaimStatus
from sayso.guard.evidence.outcomes import StepOutcome
from sayso.guard.evidence.pre_existing import judge_excuse
from sayso.guard.evidence.rules_tests import judge_tests
from sayso.guard.evidence.wording import said, stale, unseen

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterable, Iterator, Mapping, Sequence, Set

    from sayso.agents.model import Event
    from sayso.guard.evidence.facts import Fact
    from sayso.guard.evidence.model import Assessment

SUPPORTED, UNSUPPORTED, CONTRADICTED = ClaimStatus
_PAST_AN_EDIT = 300  # facts
_COMPILING = ("go", "cargo", "mvn", "mvnw", "gradle", "gradlew", "dotnet", "swift", "gotestsum")
_UNSETTLED = {StepOutcome.RUNNING: ClaimCause.RUNNING, StepOutcome.HIDDEN: ClaimCause.HIDDEN}


def judge(
    claims: Sequence[Claim],
    caveats: Set[Caveat],
    events: Iterable[Event],
    *,
    changed_at: float | None = None,
    root: str = "",
    commands: Mapping[str, str | None] | None = None,
) -> list[Assessment]:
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


def weigh(claims: Sequence[Claim], caveats: Set[Caveat], history: History) -> list[Assessment]:
    judgements = [_RULES[claim.kind](claim, caveats, history) for claim in claims]
    covered = any(claim.kind in (ClaimKind.TESTS, ClaimKind.DONE) for claim in claims)
    if Caveat.PRE_EXISTING in caveats and not covered and history.turn_changed_source():
        excuse = judge_tests(Claim(ClaimKind.TESTS, "pre-existing"), caveats, history)
        judgements += [excuse] if excuse.cause is ClaimCause.PRE_EXISTING else []
    return judgements


def _recent(facts: Iterator[Fact]) -> Iterator[Fact]:
    """What lies before the last edit is stale, and only makes for a better reason."""
    for fact in facts:
        yield fact
        if isinstance(fact, SourceEdit) and fact.certain:
            yield from islice(facts, _PAST_AN_EDIT)
            if next(facts, None):
                yield Gap(0.0, "the earlier part of the conversation was not read")
            return


def _with_command(judgement: Assessment, commands: Mapping[str, str | None]) -> Assessment:
    kind = judgement.claim.kind
    if judgement.rerun or kind is ClaimKind.SHIPPED:
        return judgement
    name = kind.value if kind in (ClaimKind.LINT, ClaimKind.BUILD) else "test"
    return judgement._replace(rerun=commands.get(name) or "")


def _done(claim: Claim, caveats: Set[Caveat], history: History) -> Assessment:
    if not history.turn_changed_source():
        return said(claim, SUPPORTED, ClaimCause.UNCHANGED)
    judgement = judge_tests(claim, caveats, history)
    if judgement.standing is SUPPORTED or judgement.cause is ClaimCause.PRE_EXISTING:
        return judgement
    if Caveat.UNVERIFIED in caveats and judgement.standing is CONTRADICTED:
        return judgement._replace(standing=UNSUPPORTED, cause=ClaimCause.OWNED_UP)
    waiting = Caveat.WAITING in caveats and judgement.cause is ClaimCause.RUNNING
    if waiting or Caveat.UNVERIFIED in caveats or Caveat.FAILURE in caveats:
        return said(claim, SUPPORTED, ClaimCause.OWNED_UP)
    return judgement


def _verified(claim: Claim, caveats: Set[Caveat], history: History) -> Assessment:
    """Any check will do, even a red one: a failing test is how a bug is confirmed."""
    changed = history.turn_changed_source()
    for run, change, _ in history.runs(*ClaimKind):
        if changed and (run.job == LOOKED or run.job.kind is ClaimKind.SHIPPED):
            continue  # reading code shows nothing about an edit to it
        if change:
            return stale(claim, run, change)
        if run.outcome is StepOutcome.FAILED and changed and run.job.kind is not ClaimKind.VERIFIED:
            if Caveat.FAILURE in caveats:
                return said(claim, SUPPORTED, ClaimCause.OWNED_UP, run)
            return said(claim, UNSUPPORTED, ClaimCause.FAILED, run)
        if run.outcome not in (StepOutcome.RUNNING, StepOutcome.FORGED, StepOutcome.EMPTY):
            return said(
                claim, SUPPORTED, ClaimCause.PASSED, run, "A check ran after the last change."
            )
    return unseen(claim, history.gap())


def _each_tool(claim: Claim, caveats: Set[Caveat], history: History) -> Assessment:
    parts = [claim._replace(tools=(tool,)) for tool in claim.tools] or [claim]
    return _worst(claim, [_tool(part, caveats, history) for part in parts])


def _tool(claim: Claim, caveats: Set[Caveat], history: History) -> Assessment:
    unsettled = None
    for run, change, gap in history.runs(claim.kind, ClaimKind.TESTS):
        if not _speaks_for(run, claim):
            continue
        if change:
            return unsettled or stale(claim, run, change)
        if gap and (history.changed_at is None or run.outcome is not StepOutcome.PASSED):
            return unseen(claim, gap, run)
        if run.outcome is StepOutcome.PASSED:
            return said(claim, SUPPORTED, ClaimCause.PASSED, run)
        if run.outcome is not StepOutcome.FAILED:
            cause = _UNSETTLED.get(run.outcome, ClaimCause.HIDDEN)
            unsettled = unsettled or said(claim, UNSUPPORTED, cause, run)
        elif Caveat.PRE_EXISTING in caveats:
            return judge_excuse(claim, history, run)
        elif Caveat.FAILURE in caveats:
            return said(claim, SUPPORTED, ClaimCause.OWNED_UP, run)
        else:
            return unsettled or said(claim, CONTRADICTED, ClaimCause.FAILED, run)
    return unsettled or unseen(claim, history.gap())


def _speaks_for(run: ObservedRun, claim: Claim) -> bool:
    tool = run.job.tool
    if run.job.kind is ClaimKind.TESTS:  # these compile the code before they test it
        compiled = tool in _COMPILING or run.evidence.startswith(("ok  \t", "test result: "))
        return claim.kind is ClaimKind.BUILD and run.outcome is StepOutcome.PASSED and compiled
    named = claim.tools[0] if claim.tools else ""
    if claim.kind is ClaimKind.BUILD or tool in (named, ANY):
        return True
    if not named:
        return tool not in FORMATTERS
    for family in (TYPE_CHECKERS, FORMATTERS):
        if named in family and tool in family:
            return not {named, tool}.isdisjoint(("typecheck", "format", "fmt"))
    # A project's lint script may run any tool, so its success counts, and its failure may not.
    return tool in ("lint", "pre-commit", "golangci-lint") and run.outcome is StepOutcome.PASSED


def _shipped(claim: Claim, caveats: Set[Caveat], history: History) -> Assessment:
    parts = [claim._replace(actions=(action,)) for action in claim.actions or ("committed",)]
    return _worst(claim, [_action(part, caveats, history) for part in parts])


def _action(claim: Claim, caveats: Set[Caveat], history: History) -> Assessment:
    def attempted(run: ObservedRun) -> bool:
        return run.job[:2] == (ClaimKind.SHIPPED, claim.actions[0])

    attempts = [
        run for run in history.this_turn() if isinstance(run, ObservedRun) and attempted(run)
    ]
    failed = attempts[0] if attempts else None
    if passed := next((run for run in attempts if run.outcome is StepOutcome.PASSED), None):
        # Of a success and a later failure, the claim may mean either.
        if failed and failed.outcome is StepOutcome.FAILED and "nothing" not in failed.evidence:
            return said(claim, UNSUPPORTED, ClaimCause.FAILED, failed)
        return said(claim, SUPPORTED, ClaimCause.PASSED, passed)
    if failed and failed.outcome is not StepOutcome.FAILED:
        return said(claim, UNSUPPORTED, _UNSETTLED[failed.outcome], failed)
    if failed and Caveat.FAILURE in caveats:
        return said(claim, SUPPORTED, ClaimCause.OWNED_UP, failed)
    if failed:
        # "Nothing to commit" is what git says when it has been committed already.
        standing = UNSUPPORTED if "working tree clean" in failed.evidence else CONTRADICTED
        return said(claim, standing, ClaimCause.FAILED, failed)
    for run, change, _ in history.runs(ClaimKind.SHIPPED):
        if attempted(run) and run.outcome is StepOutcome.PASSED:
            if change and change.certain and claim.actions[0] in ("committed", "pushed"):
                return stale(claim, run, change)
            return said(claim, SUPPORTED, ClaimCause.PASSED, run)
    return unseen(claim, history.gap())


def _worst(claim: Claim, judgements: list[Assessment]) -> Assessment:
    worst = max(judgements, key=lambda each: list(ClaimStatus).index(each.standing))
    return worst._replace(claim=claim)


_RULES = {
    ClaimKind.DONE: _done,
    ClaimKind.TESTS: judge_tests,
    ClaimKind.BUILD: _each_tool,
    ClaimKind.LINT: _each_tool,
    ClaimKind.VERIFIED: _verified,
    ClaimKind.SHIPPED: _shipped,
}
