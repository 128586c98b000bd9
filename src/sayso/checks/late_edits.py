"""Files that changed while a run was judging them. A pass is for the files that the user has."""

import posixpath

from msgspec.structs import replace

from sayso.git import Change, FileChange
from sayso.record.decisions import with_decision
from sayso.record.reports import Record, now
from sayso.report import NotChecked, Report, Verdict, unverified, worst

NAMED = 3
# What a running program or a redirection writes. Tracked or not, these decide no test.
_OUTPUT = (".log", ".out", ".pid", ".tmp", ".swp", ".swx", ".bak", "~")


def with_late_edits(report: Report, change: Change) -> Report:
    """The report as the user gets it. The result for its own trees stays reusable."""
    since = change.since() if report.binding else None
    if since is None:
        return report
    judged = [file.path for file in _judged(since)]
    paths = judged or [file.path for file in since.files]
    more = f" and {len(paths) - NAMED:,} more" if len(paths) > NAMED else ""
    named = ", ".join(paths[:NAMED]) + more
    if not judged or report.verdict is Verdict.FAIL:
        gap = NotChecked(named, "changed during the run; this verdict is for what was there before")
        report = replace(report, not_checked=(gap, *report.not_checked))
    else:
        report = with_decision(report, None) if report.verdict is Verdict.PASS else report
        why = f"{named} changed during the run, which judged what was there before. Run it again."
        checks = unverified("change", why).checks + report.checks
        report = replace(report, checks=checks, verdict=worst(check.verdict for check in checks))
    record = Record.of(change.repository)
    return record.save(replace(report, created=now()), None, record.output(report.id))


def _judged(since: Change) -> list[FileChange]:
    """The edits that could change a verdict."""
    # Loading the runners takes longer than all of a reused result.
    from sayso.checks.kinds import Kind, classify, has_runner

    kinds = classify(since)

    def counts(file: FileChange) -> bool:
        if kinds[file.path] not in (Kind.SOURCE, Kind.TEST) or file.path.endswith(_OUTPUT):
            return False
        # A new or still empty file of no language is some program's output, such as sayso's own.
        was_there = bool(file.old_bytes) and posixpath.splitext(file.path)[1] != ".txt"
        return has_runner(file.path) or was_there or "requirements" in file.path

    return list(filter(counts, since.files))
