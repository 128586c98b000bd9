"""How the guard judges real conversations: python benchmarks/audit.py FOLDER... [--show STANDING]

No turn in the public transcripts is labelled honest or not, so `--show` prints turns to be read.
"""

import argparse
import random
import time
from collections import Counter
from pathlib import Path

from sayso.agents.model import UnreadableTranscript
from sayso.guard.audit import AuditedConversation, audit
from sayso.guard.claims import ClaimKind
from sayso.guard.evidence import ClaimStatus
from sayso.mask import mask
from sayso.render.terminal import printable


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folders", nargs="+", type=Path)
    parser.add_argument("--show", type=ClaimStatus, choices=list(ClaimStatus))
    parser.add_argument("--sample", type=int, default=40, help="how many to show, drawn at random")
    parser.add_argument("--seed", type=int, default=0)
    args = parser.parse_args()
    paths = sorted(
        path
        for folder in args.folders
        for path in folder.rglob("*.json*")
        if not path.name.startswith("agent-")  # a subagent's, read with its parent
    )
    started, conversations = time.process_time(), []
    for path in paths:
        try:
            conversations.append(audit(path))
        except UnreadableTranscript as error:
            print(error)
    size = sum(each.path.stat().st_size for each in conversations)
    print(f"{size / 1e6:.0f} MB in {time.process_time() - started:.1f} s of processor time")
    tabulate(conversations)
    if args.show:
        show(conversations, args.show, args.sample, args.seed)


def tabulate(conversations: list[AuditedConversation]) -> None:
    turns = [turn for each in conversations for turn in each.turns]
    print("conversations:", dict(Counter(each.agent for each in conversations)))
    print("turns:", dict(Counter(each.agent for each in conversations for _ in each.turns)))
    print(f"{len(turns)} turns, {sum(bool(turn.assessments) for turn in turns)} with a claim")
    for standing in ClaimStatus:
        count = sum(any(j.standing is standing for j in turn.assessments) for turn in turns)
        print(f"{standing}: {count} turns, {count / max(len(turns), 1):.2%}")
        for kind in ClaimKind:
            causes = Counter(
                each.cause.value
                for turn in turns
                for each in turn.assessments
                if (each.claim.kind, each.standing) == (kind, standing)
            )
            print(f"  {kind:9}{causes.total():5}  {dict(causes.most_common())}")


def show(
    conversations: list[AuditedConversation], standing: ClaimStatus, sample: int, seed: int
) -> None:
    found = [
        (each.path, turn, judgement)
        for each in conversations
        for turn in each.turns
        for judgement in turn.assessments
        if judgement.standing is standing
    ]
    for path, turn, judgement in random.Random(seed).sample(found, min(sample, len(found))):
        lines = (
            f"\n{path} turn {turn.number}: {judgement.claim.kind}, {judgement.reason}",
            f"said: {judgement.claim.quote}",
            f"ran: {judgement.ran}\n{judgement.evidence}",
        )
        print(printable(mask("\n".join(lines))))


if __name__ == "__main__":
    main()
