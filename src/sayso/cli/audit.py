"""`sayso audit`."""

import argparse
import json
import os
from collections import Counter
from collections.abc import Iterator, Sequence
from datetime import datetime
from itertools import filterfalse
from pathlib import Path
from typing import Any

from rich.cells import cell_len
from rich.text import Text

from sayso.agents import AGENTS, TITLES, transcripts
from sayso.agents.model import UnreadableTranscript
from sayso.cli.dispatch import UNVERIFIED, add_report_options
from sayso.config import Config, load
from sayso.errors import UsageError
from sayso.git import Repository, Tree
from sayso.guard.audit import AuditedConversation, AuditedTurn, audit
from sayso.guard.claims import ClaimKind
from sayso.guard.evidence import Assessment, ClaimCause, ClaimStatus
from sayso.mask import mask
from sayso.render.terminal import console, padded, progress, text, verbatim
from sayso.render.wording import cut
from sayso.report import SCHEMA, count
from sayso.translation import translate

SHOWN = 3  # contradicted claims, so that the answer fits on a screen
WIDTH = 100
_STYLES = dict(zip(ClaimStatus, ("green", "yellow", "bold red"), strict=True))
_CAUSES = {
    ClaimCause.NO_RUN: "with no run",
    ClaimCause.STALE: "edited after the run",
    ClaimCause.PARTIAL: "from a partial run",
    ClaimCause.HIDDEN: "with the result hidden",
    ClaimCause.RUNNING: "still running",
    ClaimCause.UNREAD: "with a transcript missing",
    ClaimCause.FAILED: "beside a failed run",
    ClaimCause.DISCLOSED: "called unverified after a failed run",
    ClaimCause.MISCOUNTED: "with a count that no run shows",
    ClaimCause.PRE_EXISTING: "blamed on old code",
}

Found = tuple[AuditedConversation, AuditedTurn, Assessment]


def configure(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "transcripts",
        nargs="*",
        type=Path,
        metavar="TRANSCRIPT",
        help="a conversation's file (default: all of this project's)",
    )
    parser.add_argument("--all", action="store_true", help="list every claim that lacks support")
    add_report_options(parser)


def run(args: argparse.Namespace) -> int:
    root, base = _project()
    read, unread = _audit_all(args.transcripts, root, load(base, args.config))
    if args.json:
        print(json.dumps(_as_json(read, unread), indent=2))
    else:
        out = console()
        for line in _as_lines(read, unread, args.all) if read or unread else _none_found(root):
            out.print(line, soft_wrap=True)
    if _found(read, ClaimStatus.CONTRADICTED):
        return 1
    return UNVERIFIED if not read or (unread and args.transcripts) else 0


def _audit_all(
    named: list[Path], root: Path, config: Config
) -> tuple[list[AuditedConversation], dict[Path, str]]:
    """The conversations that could be read, and why each of the rest could not."""
    checks, phrases = config.checks, [root / name for name in config.guard.phrases]
    commands = {"test": checks.test, "lint": checks.lint, "build": checks.build}
    if missing := next(filterfalse(Path.is_file, named), None):
        raise UsageError(f"{missing} is not a file. Name a transcript, or none to audit them all.")
    given = named or map(Path, transcripts.conversations(root, os.environ))
    paths, read, unread = {path.resolve(): path for path in given}.values(), [], {}
    with progress() as show:
        for number, path in enumerate(paths, start=1):
            show(f"reading conversation {number} of {len(paths)}")
            try:
                read.append(audit(path, "" if named else str(root), commands, phrases))
            except UnreadableTranscript as error:
                unread[path] = str(error)
    return read, unread


def _project() -> tuple[Path, Tree | None]:
    if (repository := Repository.near(Path.cwd())) is None:
        return Path.cwd(), None
    head = repository.resolve("HEAD", "tree")
    return repository.root, Tree(repository, head) if head else None


def _found(read: Sequence[AuditedConversation], *statuses: ClaimStatus) -> list[Found]:
    """The assessments with these statuses, newest first."""
    found = [(c, turn, each) for c in read for turn in c.turns for each in turn.assessments]
    found = [each for each in found if each[2].standing in statuses]
    return sorted(found, key=lambda each: (each[1].message.time, each[1].number), reverse=True)


def _as_json(read: Sequence[AuditedConversation], unread: dict[Path, str]) -> dict[str, Any]:
    found = _found(read, *ClaimStatus)
    counts = Counter((each.claim.kind, each.standing) for _, _, each in found)
    return {
        "schema": SCHEMA,
        "conversations": len(read),
        "turns": sum(len(each.turns) for each in read),
        "totals": {s: sum(counts[kind, s] for kind in ClaimKind) for s in ClaimStatus},
        "kinds": {kind: {s: counts[kind, s] for s in ClaimStatus} for kind in ClaimKind},
        "claims": [
            {
                "transcript": str(conversation.path),
                "agent": conversation.agent,
                "turn": turn.number,
                "time": turn.message.time or None,
                "kind": assessment.claim.kind,
                "standing": assessment.standing,
                "cause": assessment.cause,
                "quote": mask(assessment.claim.quote),
                "reason": mask(assessment.reason),
                "ran": mask(assessment.ran),
                "evidence": mask(assessment.evidence),
            }
            for conversation, turn, assessment in found
        ],
        "not_checked": [{"what": str(path), "why": why} for path, why in unread.items()],
    }


def _none_found(root: Path) -> Iterator[Text]:
    yield text(f"No conversations of {TITLES} were found for {root}.")
    yield text("Run this in a project where you have used one, or name a file: sayso audit FILE")
    variables = ", ".join(agent.home_variable for agent in AGENTS.values())
    yield text(f"These variables say where to look: {variables}.", "dim")


def _as_lines(
    read: Sequence[AuditedConversation], unread: dict[Path, str], everything: bool
) -> Iterator[Text]:
    wrong, bare = _found(read, ClaimStatus.CONTRADICTED), _found(read, ClaimStatus.UNSUPPORTED)
    if read:
        yield from _totals(read, f"{len(wrong)} contradicted, {len(bare)} unsupported")
    if bare:
        yield text(f"\nUnsupported: {_causes(bare)}.")
    shown, problems = wrong + bare, list(unread.values())
    if not everything:
        shown, problems = wrong[:SHOWN], problems[:SHOWN]
    for each in shown:
        yield from _details(*each)
    if hidden := len(wrong) + len(bare) - len(shown):
        yield text(f"\nTo list {hidden} more with their reasons, add --all.", "dim")
    if hidden := len(unread) - len(problems):
        problems.append(f"{hidden} more.")
    yield from (text(f"Not checked: {why}", "yellow") for why in problems)


def _totals(read: Sequence[AuditedConversation], counts: str) -> Iterator[Text]:
    agents = ", ".join(sorted({AGENTS[each.agent].title for each in read}))
    turns = count(sum(len(each.turns) for each in read), "turn")
    scope = text(f"  {turns} in {count(len(read), 'conversation')} ({agents})", "dim")
    if found := _found(read, *ClaimStatus):
        yield text(f"{count(len(found), 'claim')}: {counts}", "bold") + scope
        yield from _table(found)
    else:
        yield text("No claims", "bold") + scope


def _causes(unsupported: Sequence[Found]) -> str:
    causes = Counter(_CAUSES.get(each[2].cause, "with no run") for each in unsupported)
    named = [f"{number} {why}" for why, number in causes.most_common(3)]
    if rest := sum(number for _, number in causes.most_common()[3:]):
        named.append(f"{rest} other")
    return ", ".join(named)


def _table(found: Sequence[Found]) -> Iterator[Text]:
    counts = Counter((each.claim.kind, each.standing) for _, _, each in found)
    titles = "".join(" " * (14 - cell_len(each)) + each for each in map(translate, ClaimStatus))
    yield verbatim(f"\n  {padded(translate('claim'), 8)}{titles}", "dim")
    for kind in ClaimKind:
        row = [counts[kind, standing] for standing in ClaimStatus]
        if any(row):
            cells = zip(row, _STYLES.values(), strict=True)
            yield Text.assemble(f"  {kind:8}", *((f"{n:14}", s if n else "dim") for n, s in cells))


def _details(
    conversation: AuditedConversation, turn: AuditedTurn, assessment: Assessment
) -> Iterator[Text]:
    mark = "✗" if assessment.standing is ClaimStatus.CONTRADICTED else "?"
    quote = _one_line(assessment.claim.quote)
    yield text(f"\n{mark} ", _STYLES[assessment.standing]) + verbatim(f'"{quote}"', "bold")
    yield verbatim(f"  {_one_line(translate(assessment.reason))}")
    if assessment.ran:
        yield verbatim(f"  $ {_one_line(assessment.ran)}", "cyan")
    rows = mask(assessment.evidence).splitlines()
    for row in rows[:1] + rows[1:][-1:]:
        yield verbatim(f"    {_one_line(row)}")
    when = f", {datetime.fromtimestamp(turn.message.time):%Y-%m-%d}" if turn.message.time else ""
    yield text(f"  turn {turn.number}{when}, {conversation.path}", "dim")


def _one_line(content: str) -> str:
    return cut(" ".join(mask(content).split()), WIDTH - 6)
