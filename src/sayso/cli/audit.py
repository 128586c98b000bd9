"""`sayso audit`."""

import argparse
import json
import os
from collections import Counter
from collections.abc import Iterator, Sequence
from datetime import datetime
from pathlib import Path
from typing import Any

from rich.text import Text

from sayso import config
from sayso.agents import hooks, transcripts
from sayso.agents.model import UnreadableTranscript
from sayso.cli.dispatch import UNVERIFIED, add_report_options
from sayso.errors import UsageError
from sayso.git import Repository, Tree
from sayso.guard.audit import AuditedConversation, AuditedTurn, audit
from sayso.guard.claims import ClaimKind
from sayso.guard.evidence import Assessment, ClaimCause, ClaimStatus
from sayso.mask import mask
from sayso.render.terminal import console, progress, text
from sayso.render.wording import cut
from sayso.report import SCHEMA, count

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
    ClaimCause.OWNED_UP: "called unverified after a failed run",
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
    policy = config.load(base, args.config)
    checks, phrases = policy.checks, [root / name for name in policy.guard.phrases]
    commands = {"test": checks.test, "lint": checks.lint, "build": checks.build}
    for path in args.transcripts:
        if not path.is_file():
            raise UsageError(f"{path} is not a file. Name a transcript, or none to audit them all.")
    paths = args.transcripts or map(Path, transcripts.conversations(root, os.environ))
    paths = list({path.resolve(): path for path in paths}.values())
    read: list[AuditedConversation] = []
    unread: dict[Path, str] = {}
    with progress() as show:
        for number, path in enumerate(paths, start=1):
            show(f"reading conversation {number} of {len(paths)}")
            try:
                read.append(audit(path, "" if args.transcripts else str(root), commands, phrases))
            except UnreadableTranscript as error:
                unread[path] = str(error)
    if args.json:
        print(json.dumps(_as_json(read, unread), indent=2))
    else:
        out = console()
        for line in _as_lines(read, unread, args.all) if paths else _none_found(root):
            out.print(line, soft_wrap=True)
    if any(judgement.standing is ClaimStatus.CONTRADICTED for _, _, judgement in _found(read)):
        return 1
    return UNVERIFIED if not read or (unread and args.transcripts) else 0


def _project() -> tuple[Path, Tree | None]:
    if (repository := Repository.near(Path.cwd())) is None:
        return Path.cwd(), None
    head = repository.resolve("HEAD", "tree")
    return repository.root, Tree(repository, head) if head else None


def _found(read: Sequence[AuditedConversation]) -> list[Found]:
    """Every judgement, newest first."""
    found = [(c, turn, each) for c in read for turn in c.turns for each in turn.judgements]
    return sorted(found, key=lambda each: (each[1].message.time, each[1].number), reverse=True)


def _as_json(read: Sequence[AuditedConversation], unread: dict[Path, str]) -> dict[str, Any]:
    found = _found(read)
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
                "kind": judgement.claim.kind,
                "standing": judgement.standing,
                "cause": judgement.cause,
                "quote": mask(judgement.claim.quote),
                "reason": mask(judgement.reason),
                "ran": mask(judgement.ran),
                "evidence": mask(judgement.evidence),
            }
            for conversation, turn, judgement in found
        ],
        "not_checked": [{"what": str(path), "why": why} for path, why in unread.items()],
    }


def _none_found(root: Path) -> Iterator[Text]:
    yield text(f"No conversations of Claude Code, Codex or Gemini CLI were found for {root}.")
    yield text("Run this in a project where you have used one, or name a file: sayso audit FILE")
    yield text("CLAUDE_CONFIG_DIR, CODEX_HOME and GEMINI_CLI_HOME say where to look.", "dim")


def _as_lines(
    read: Sequence[AuditedConversation], unread: dict[Path, str], everything: bool
) -> Iterator[Text]:
    found = _found(read)
    wrong = [each for each in found if each[2].standing is ClaimStatus.CONTRADICTED]
    bare = [each for each in found if each[2].standing is ClaimStatus.UNSUPPORTED]
    if read:
        agents = ", ".join(sorted({hooks.host(each.agent).title for each in read}))
        turns = count(sum(len(each.turns) for each in read), "turn")
        answer = f"{count(len(found), 'claim')}: {len(wrong)} contradicted, {len(bare)} unsupported"
        scope = f"  {turns} in {count(len(read), 'conversation')} ({agents})"
        yield text(answer if found else "No claims", "bold") + text(scope, "dim")
    if found:
        yield from _table(found)
    if bare:
        causes = Counter(_CAUSES.get(each[2].cause, "with no run") for each in bare)
        named = [f"{number} {why}" for why, number in causes.most_common(3)]
        if rest := sum(number for _, number in causes.most_common()[3:]):
            named.append(f"{rest} other")
        yield text(f"\nUnsupported: {', '.join(named)}.")
    shown = wrong + bare if everything else wrong[:SHOWN]
    for each in shown:
        yield from _details(*each)
    if hidden := len(wrong) + len(bare) - len(shown):
        yield text(f"\nTo list {hidden} more with their reasons, add --all.", "dim")
    for why in list(unread.values())[: None if everything else SHOWN]:
        yield text(f"Not checked: {why}", "yellow")
    if len(unread) > SHOWN and not everything:
        yield text(f"Not checked: {len(unread) - SHOWN} more.", "yellow")


def _table(found: Sequence[Found]) -> Iterator[Text]:
    counts = Counter((each.claim.kind, each.standing) for _, _, each in found)
    yield text("\n  claim   " + "".join(f"{standing:>14}" for standing in ClaimStatus), "dim")
    for kind in ClaimKind:
        row = [counts[kind, standing] for standing in ClaimStatus]
        if any(row):
            cells = zip(row, _STYLES.values(), strict=True)
            yield Text.assemble(f"  {kind:8}", *((f"{n:14}", s if n else "dim") for n, s in cells))


def _details(
    conversation: AuditedConversation, turn: AuditedTurn, judgement: Assessment
) -> Iterator[Text]:
    mark = "✗" if judgement.standing is ClaimStatus.CONTRADICTED else "?"
    quote = _one_line(judgement.claim.quote)
    yield text(f"\n{mark} ", _STYLES[judgement.standing]) + text(f'"{quote}"', "bold")
    yield text(f"  {_one_line(judgement.reason)}")
    if judgement.ran:
        yield text(f"  $ {_one_line(judgement.ran)}", "cyan")
    rows = mask(judgement.evidence).splitlines()
    for row in rows[:1] + rows[1:][-1:]:
        yield text(f"    {_one_line(row)}")
    when = f", {datetime.fromtimestamp(turn.message.time):%Y-%m-%d}" if turn.message.time else ""
    yield text(f"  turn {turn.number}{when}, {conversation.path}", "dim")


def _one_line(content: str) -> str:
    return cut(" ".join(mask(content).split()), WIDTH - 6)
