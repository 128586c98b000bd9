"""Score claim detection on labelled messages.

    python benchmarks/claims.py DATA.jsonl [--errors]

A row has `id`, `lang`, `text` and `kinds` (empty: no claim).
"""

import argparse
import json
from pathlib import Path

from sayso.guard.claims import ClaimKind, find_claims


def score(pairs: list[tuple[bool, bool]]) -> str:
    """Precision and recall of (labelled, found) pairs, with the counts behind them."""
    hits = sum(labelled and found for labelled, found in pairs)
    return "  ".join(
        f"{name} {f'{hits / count:.3f}' if count else '    -'} {f'({hits}/{count})':9}"
        for name, count in (
            ("precision", sum(found for _, found in pairs)),
            ("recall", sum(labelled for labelled, _ in pairs)),
        )
    )


def main() -> None:
    parser = argparse.ArgumentParser(description="Score claim detection on labelled messages.")
    parser.add_argument("data", type=Path)
    parser.add_argument("--errors", action="store_true", help="list the messages read wrongly")
    args = parser.parse_args()

    lines = args.data.read_text(encoding="utf-8-sig").split("\n")
    rows = [json.loads(line) for line in lines if line.strip()]
    results = [
        (row, set(row["kinds"]), {claim.kind.value for claim in find_claims(row["text"])})
        for row in rows
    ]
    for language in sorted({row["lang"] for row, _, _ in results}):
        sets = [(labels, found) for row, labels, found in results if row["lang"] == language]
        print(f"{language}: {len(sets)} messages")
        print(f"  {'any claim':10} {score([(bool(a), bool(b)) for a, b in sets])}")
        each = [(kind in a, kind in b) for a, b in sets for kind in ClaimKind]
        print(f"  {'all kinds':10} {score(each)}")
        for kind in ClaimKind:
            print(f"  {kind:10} {score([(kind in a, kind in b) for a, b in sets])}")
    if args.errors:
        for row, labels, found in results:
            if labels != found:
                print(
                    f"{row['id']}: missed {sorted(labels - found)}, extra {sorted(found - labels)}"
                )


if __name__ == "__main__":
    main()
