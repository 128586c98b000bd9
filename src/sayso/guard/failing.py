"""The failing report of a tree, which no green run outranks. Standard library only."""

import os

from sayso.record import documents

_SEARCHED = 20


def failing_report(record: str, tree: str) -> str:
    """The id of the newest report with a verdict, or else of the newest review, if it fails."""
    folder = os.path.join(record, "runs")
    names = os.listdir(folder) if tree and os.path.isdir(folder) else []
    ours = sorted((n for n in names if f"_{tree[:16]}_" in n and n.endswith(".json")), reverse=True)
    cleared = False
    for name in ours[:_SEARCHED]:
        report = documents.read(os.path.join(folder, name))
        is_review = bool(report.get("reviews"))
        if report.get("verdict") == "fail" and (is_review or not cleared):
            return str(report["id"])
        if report.get("verdict") == "unverified":  # such as a run of some of the checks
            continue
        if is_review:
            break
        cleared = True
    return ""
