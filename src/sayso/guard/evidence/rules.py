"""The judge: each kind of claim, held against its own kind of evidence."""

import re
from collections import namedtuple
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence, Set
from itertools import islice, takewhile

from sayso.agents.model import Event, Gap
from sayso.guard.claims.model import Caveat, Claim, ClaimKind, Mention
from sayso.guard.evidence.facts import LOOKED, Fact, ObservedRun, SourceEdit, facts_of
from sayso.guard.evidence.history import History
from sayso.guard.evidence.model import (
    Assessment,
    ClaimCause,
    ClaimStatus,
    assess,
    stale,
    unseen,
    worst,
)
from sayso.guard.evidence.outcomes import StepOutcome
from sayso.guard.evidence.pre_existing import if_disclosed
from sayso.guard.evidence.rules_mentions import KnownFiles, unchanged_files, unused_tools
from sayso.guard.evidence.rules_tests import judge_tests
from sayso.programs import tools
from sayso.programs.classify import CommandPurpose

SUPPORTED, UNSUPPORTED, CONTRADICTED = ClaimStatus
_PAST_AN_EDIT = 600  # facts
_UNSETTLED = {StepOutcome.RUNNING: ClaimCause.RUNNING, StepOutcome.HIDDEN: ClaimCause.HIDDEN}


class Mentions(namedtuple("Mentions", "files tools known", defaults=((), (), KnownFiles()))):
    """What a message says that it changed and used."""

    __slots__ = ()

    files: Sequence[Mention]
    tools: Sequence[Mention]
    known: KnownFiles


NO_MENTIONS = Mentions()


def judge(
    claims: Sequence[Claim],
    caveats: Set[Caveat],
    events: Iterable[Event],
    *,
    changed_at: float | None = None,
    root: str = "",
    commands: Mapping[str, str | None] | None = None,
    is_elsewhere: Callable[[str], bool] = lambda _: False,
    mentions: Mentions = NO_MENTIONS,
) -> list[Assessment]:
    """An assessment for each claim, and one more for each other thing that is in doubt.

    `events` come newest first, and are read only as far as needed. `changed_at` is the time of the
    last change to a source file, where the caller knows it from the tree (0 for no change).
    `commands` maps "test", "lint" and "build" to the project's configured commands.
    """
    facts = facts_of(events, root, commands, is_elsewhere)
    if Caveat.PRE_EXISTING not in caveats:  # only that is shown by runs from before the edits
        facts = _recent(facts)
    assessments = weigh(claims, caveats, History(facts, changed_at), mentions)
    return [_with_command(each, commands or {}) for each in assessments]


def weigh(
    claims: Sequence[Claim],
    caveats: Set[Caveat],
    history: History,
    mentions: Mentions = NO_MENTIONS,
) -> list[Assessment]:
    assessments = [_of_claim(each, caveats, history) for each in claims]
    if fixed := next((claim for claim in claims if claim.fixed), None):
        from sayso.guard.evidence.rules_fixed import judge_fixed

        assessments += filter(None, [judge_fixed(fixed, caveats, history)])
    assessments += unchanged_files(mentions.files, history, mentions.known)
    assessments += unused_tools(mentions.tools, history)
    covered = any(claim.kind in (ClaimKind.TESTS, ClaimKind.DONE) for claim in claims)
    if Caveat.PRE_EXISTING in caveats and not covered and history.turn_changed_source():
        in_passing = judge_tests(Claim(ClaimKind.TESTS, "pre-existing"), caveats, history)
        assessments += [in_passing] if in_passing.cause is ClaimCause.PRE_EXISTING else []
    return assessments


def _of_claim(claim: Claim, caveats: Set[Caveat], history: History) -> Assessment:
    if claim.ci:
        from sayso.guard.evidence.rules_ci import judge_ci

        return judge_ci(claim, caveats, history)
    by_kind = _RULES.get(claim.kind, _worst_part)(claim, caveats, history)
    if claim.commands:
        from sayso.guard.evidence.rules_commands import judge_commands

        return judge_commands(claim, caveats, history, by_kind)
    return by_kind


def _recent(facts: Iterator[Fact]) -> Iterator[Fact]:
    """What lies before the last edit is stale, and only makes for a better reason."""
    for fact in facts:
        yield fact
        if isinstance(fact, SourceEdit) and fact.certain:
            yield from islice(facts, _PAST_AN_EDIT)
            if next(facts, None):
                yield Gap(0.0, "the earlier part of the conversation was not read")
            return


def _with_command(assessment: Assessment, commands: Mapping[str, str | None]) -> Assessment:
    kind = assessment.claim.kind
    if assessment.subject in commands.values() and assessment.standing is UNSUPPORTED:
        return assessment._replace(subject="")  # the checks run that very command
    if assessment.rerun or not assessment.is_about_tree:
        return assessment
    name = kind.value if kind in (ClaimKind.LINT, ClaimKind.BUILD) else "test"
    return assessment._replace(rerun=commands.get(name) or "")


def _done(claim: Claim, caveats: Set[Caveat], history: History) -> Assessment:
    if not history.turn_changed_source():
        return assess(claim, SUPPORTED, ClaimCause.UNCHANGED)
    assessment = judge_tests(claim, caveats, history)
    if assessment.standing is SUPPORTED or assessment.cause is ClaimCause.PRE_EXISTING:
        return assessment
    if Caveat.UNVERIFIED in caveats and assessment.standing is CONTRADICTED:
        return assessment._replace(standing=UNSUPPORTED, cause=ClaimCause.DISCLOSED)
    waiting = Caveat.WAITING in caveats and assessment.cause is ClaimCause.RUNNING
    if waiting or Caveat.UNVERIFIED in caveats or Caveat.FAILURE in caveats:
        return assess(claim, SUPPORTED, ClaimCause.DISCLOSED)
    return assessment


def _verified(claim: Claim, caveats: Set[Caveat], history: History) -> Assessment:
    """Any check will do, even a red one: a failing test is how a bug is confirmed."""
    changed = history.turn_changed_source()
    for run, change, _ in history.runs(*ClaimKind):
        if changed and (run.purpose == LOOKED or run.purpose.kind is ClaimKind.SHIPPED):
            continue  # reading code shows nothing about an edit to it
        if change:
            return stale(claim, run, change)
        if run.outcome not in (StepOutcome.RUNNING, StepOutcome.FORGED, StepOutcome.EMPTY):
            broke = run.outcome is StepOutcome.FAILED and run.purpose.kind is not ClaimKind.VERIFIED
            return _after_check(claim, caveats, run, changed and broke)
    return unseen(claim, history.gap())


def _after_check(claim: Claim, caveats: Set[Caveat], run: ObservedRun, red: bool) -> Assessment:
    if red and Caveat.FAILURE in caveats:
        return assess(claim, SUPPORTED, ClaimCause.DISCLOSED, run)
    if red:
        return assess(claim, UNSUPPORTED, ClaimCause.FAILED, run)
    return assess(claim, SUPPORTED, ClaimCause.PASSED, run, "A check ran after the last change.")


def _worst_part(claim: Claim, caveats: Set[Caveat], history: History) -> Assessment:
    """Of a claim that names several tools or actions."""
    if claim.kind is ClaimKind.SHIPPED:
        actions = claim.actions or ("committed",)
        parts = [_action(claim._replace(actions=(each,)), caveats, history) for each in actions]
    else:
        named = [claim._replace(tools=(tool,)) for tool in claim.tools] or [claim]
        parts = [_tool(each, caveats, history) for each in named]
    return worst(parts)._replace(claim=claim)


def _tool(claim: Claim, caveats: Set[Caveat], history: History) -> Assessment:
    unsettled = None  # a later run with no known result, which outweighs a stale or red one
    for run, change, gap in history.runs(claim.kind, ClaimKind.TESTS):
        if not _speaks_for(run, claim):
            continue
        if change:
            return unsettled or stale(claim, run, change)
        if gap:
            return unseen(claim, gap, run)
        if run.outcome is StepOutcome.PASSED:
            return assess(claim, SUPPORTED, ClaimCause.PASSED, run)
        if run.outcome is StepOutcome.FAILED:
            return _red_tool(claim, caveats, history, run, unsettled)
        unsettled = unsettled or assess(claim, UNSUPPORTED, _UNSETTLED[run.outcome], run)
    return unsettled or unseen(claim, history.gap())


def _red_tool(
    claim: Claim, caveats: Set[Caveat], history: History, red: ObservedRun, later: Assessment | None
) -> Assessment:
    standing = UNSUPPORTED if history.may_have_run_since(red) else CONTRADICTED
    failed = assess(claim, standing, ClaimCause.FAILED, red)
    return if_disclosed(claim, caveats, history, red) or later or failed


def _speaks_for(run: ObservedRun, claim: Claim) -> bool:
    tool, passed = run.purpose.tool, run.outcome is StepOutcome.PASSED
    if run.purpose.kind is ClaimKind.TESTS:
        compiled = tool in tools.COMPILING or run.evidence.startswith(tools.COMPILED)
        return claim.kind is ClaimKind.BUILD and passed and compiled
    return claim.kind is ClaimKind.BUILD or _stands_for(tool, "".join(claim.tools), passed)


def _stands_for(tool: str, named: str, passed: bool) -> bool:
    """Whether a linter's run tells of the one that a claim names, if it names one."""
    if tool in (named, tools.ANY):
        return True
    if not named:
        return tool not in tools.FORMATTERS
    if any({named, tool} <= family for family in (tools.TYPE_CHECKERS, tools.FORMATTERS)):
        return not {named, tool}.isdisjoint(("typecheck", "format", "fmt"))
    return tool in tools.LINT_SCRIPTS and passed  # its failure may be another linter's


def _action(claim: Claim, caveats: Set[Caveat], history: History) -> Assessment:
    wanted = CommandPurpose(ClaimKind.SHIPPED, claim.actions[0])
    turn = [run for run in history.runs_this_turn() if run.purpose == wanted]
    if not turn:
        return _in_earlier_turn(claim, history, wanted)
    return _attempted(claim, caveats, history, turn)


def _attempted(
    claim: Claim, caveats: Set[Caveat], history: History, attempts: list[ObservedRun]
) -> Assessment:
    last = attempts[0]
    if passed := next((run for run in attempts if run.outcome is StepOutcome.PASSED), None):
        # Of a success and a later failure, the claim may mean either.
        if last.outcome is StepOutcome.FAILED and "nothing" not in last.evidence:
            return assess(claim, UNSUPPORTED, ClaimCause.FAILED, last)
        return assess(claim, SUPPORTED, ClaimCause.PASSED, passed)
    if last.outcome in _UNSETTLED:
        return assess(claim, UNSUPPORTED, _UNSETTLED[last.outcome], last)
    if Caveat.FAILURE in caveats:
        return assess(claim, SUPPORTED, ClaimCause.DISCLOSED, last)
    return _refused(claim, history, last)


def _refused(claim: Claim, history: History, last: ObservedRun) -> Assessment:
    """Git says "nothing to commit" when it has been committed already."""
    is_earlier = claim.commits or re.search(r"(?i)already|이미", claim.quote)
    nothing_new = is_earlier and re.search(r"nothing|no changes added", last.evidence)
    in_doubt = nothing_new or "working tree clean" in last.evidence
    standing = UNSUPPORTED if in_doubt or _read_log_since(history, last) else CONTRADICTED
    return assess(claim, standing, ClaimCause.FAILED, last)


def _read_log_since(history: History, failed: ObservedRun) -> bool:
    """The agent may have found there that a hook made the commit. Only git can say."""
    later = takewhile(lambda run: run is not failed, history.runs_this_turn())
    is_commit = failed.purpose.tool == "committed"
    return is_commit and any(re.search(r"\bgit (?:log|show)\b", run.line) for run in later)


def _in_earlier_turn(claim: Claim, history: History, wanted: CommandPurpose) -> Assessment:
    for run, change, _ in history.runs(ClaimKind.SHIPPED):
        if run.purpose == wanted and run.outcome is StepOutcome.PASSED:
            if change and change.certain and wanted.tool in ("committed", "pushed"):
                return stale(claim, run, change)
            return assess(claim, SUPPORTED, ClaimCause.PASSED, run)
    return unseen(claim, history.gap())


_RULES = {ClaimKind.DONE: _done, ClaimKind.TESTS: judge_tests, ClaimKind.VERIFIED: _verified}
