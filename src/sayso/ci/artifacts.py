"""The files that one job leaves for the next, and for people.

The change's own code ran where a handed-on report was written, so it is read as untrusted data.
"""

import os
from pathlib import Path

import msgspec
from msgspec.structs import replace

from sayso.errors import CannotCheck
from sayso.files import write_whole
from sayso.git import Change, Repository
from sayso.record.reports import cleaned, now
from sayso.record.screenshots import copy_screenshots
from sayso.render.accept import HowToAccept
from sayso.render.html import render_html
from sayso.render.markdown import render_markdown
from sayso.render.sarif import render_sarif
from sayso.report import SCHEMA, Binding, Report, worst

REPORT = "report.json"
MAX_BYTES = 16 * 2**20
_AGAIN = "See the job before this one, and run all the jobs again."


def hand_on(report: Report, folder: Path, repository: Repository, advice: HowToAccept) -> None:
    forms = {
        REPORT: msgspec.json.format(msgspec.json.encode(report)).decode(),
        "report.md": render_markdown(report, advice=advice),
        "report.sarif": render_sarif(report),
        "report.html": render_html(report, repository, advice),
    }
    for name, content in forms.items():
        write_whole(folder / name, content.encode())
    copy_screenshots(report, repository.record_dir, folder)


def take_over(folder: Path, change: Change, binding: Binding) -> Report:
    """The report of this very change, with nobody's decision in it."""
    report = _read(folder / REPORT)
    if report.head is None and report.checks:
        raise CannotCheck(f"The job before this one had no result: {report.checks[0].summary}")
    if (report.base, report.head) != (change.base.id, change.head.id):
        raise CannotCheck(f"The report that was handed on is of other trees. {_AGAIN}")
    copy_screenshots(report, folder, change.repository.record_dir)
    return replace(
        cleaned(report),
        id=os.urandom(4).hex(),  # the record makes a file's name from these two
        created=now(),
        verdict=worst([report.verdict, *(check.verdict for check in report.checks)]),
        compared=change.compared,
        files=len(change.files),
        binding=binding,
        decision=None,
        overruled=None,
    )


def _read(path: Path) -> Report:
    if path.is_symlink() or not path.is_file():
        raise CannotCheck(f"No report was handed on. {_AGAIN}")
    if path.stat().st_size > MAX_BYTES:
        raise CannotCheck(f"The report that was handed on is over {MAX_BYTES >> 20} MB. {_AGAIN}")
    try:
        report = msgspec.json.decode(path.read_bytes(), type=Report)
    except (OSError, ValueError, RecursionError) as error:
        raise CannotCheck(f"{REPORT} cannot be read ({error}). {_AGAIN}") from error
    if report.schema != SCHEMA or not report.checks:
        raise CannotCheck(f"{REPORT} is not a report of this version of sayso. {_AGAIN}")
    return report
