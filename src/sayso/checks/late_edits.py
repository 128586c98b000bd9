"""Files that changed while a run was judging them. A pass is for the files that the user has."""

import posixpath
import re

from msgspec.structs import replace

from sayso.git import Change, FileChange
from sayso.record.decisions import with_decision
from sayso.record.reports import Record, now
from sayso.report import NotChecked, Report, Verdict, unverified, worst

NAMED = 3
# What a running program or a redirection writes. Tracked or not, these decide no test.
_OUTPUT = (".log", ".out", ".pid", ".tmp", ".swp", ".swx", ".bak", "~")
_SETTINGS = re.compile(r"\.env(\..+)?|.+\.env|\w*(settings|config)\w*\.py|.+\.local\.(ya?ml|toml)")


def with_late_edits(report: Report, change: Change) -> Report:
    """The report as the user gets it. The result for its own trees stays reusable."""
    since = change.since() if report.binding else None
    if since is None:
        return report
    judged = [file.path for file in _judged(since)]
    if judged and report.verdict is Verdict.PASS:
        report = with_decision(report, None)
    report = _naming(report, judged, [file.path for file in since.files])
    record = Record.of(change.repository)
    return record.save(replace(report, created=now()), None, record.output(report.id))


def with_edited_ignored_files(report: Report, paths: list[str]) -> Report:
    """A running application writes its database and its uploads, and never its settings."""
    paths = [path for path in paths if not path.endswith(_OUTPUT)]
    settings = [path for path in paths if _SETTINGS.fullmatch(posixpath.basename(path))]
    return _naming(report, settings, paths) if paths else report


def _naming(report: Report, judged: list[str], edited: list[str]) -> Report:
    paths = judged or edited
    more = f" and {len(paths) - NAMED:,} more" if len(paths) > NAMED else ""
    named = ", ".join(paths[:NAMED]) + more
    if not judged or report.verdict is Verdict.FAIL:
        gap = NotChecked(named, "changed during the run; this verdict is for what was there before")
        return replace(report, not_checked=(gap, *report.not_checked))
    why = f"{named} changed during the run, which judged what was there before. Run it again."
    checks = unverified("change", why).checks + report.checks
    return replace(report, checks=checks, verdict=worst(check.verdict for check in checks))


def _judged(since: Change) -> list[FileChange]:
    """The edits that could change a verdict."""
    # Loading the runners takes longer than all of a reused result.
    from sayso.checks.kinds import FileKind, classify, has_runner

    kinds = classify(since)

    def counts(file: FileChange) -> bool:
        if kinds[file.path] not in (FileKind.SOURCE, FileKind.TEST) or file.path.endswith(_OUTPUT):
            return False
        # A new or still empty file of no language is some program's output, such as sayso's own.
        was_there = bool(file.old_bytes) and posixpath.splitext(file.path)[1] != ".txt"
        return has_runner(file.path) or was_there or "requirements" in file.path

    return list(filter(counts, since.files))
