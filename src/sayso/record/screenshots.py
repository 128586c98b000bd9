"""Screenshots, kept beside the reports that name them. `pruning.LIMITS` says how many stay."""

import contextlib
import hashlib
import os
from pathlib import Path

from sayso.record.store import save
from sayso.report import Report

FOLDER = "screenshots"
MAX_BYTES = 5 * 2**20
_PNG = b"\x89PNG\r\n\x1a\n"


def keep_screenshot(record: Path, png: bytes) -> str:
    """Gives its absolute path; "" if it is no PNG, or too large. Equal ones share a file."""
    if not png.startswith(_PNG) or len(png) > MAX_BYTES:
        return ""
    path = record.absolute() / FOLDER / f"{hashlib.sha256(png).hexdigest()[:12]}.png"
    save(path, png, "A screenshot could not be saved.")
    return str(path)


def read_screenshot(record: Path, path: str) -> bytes:
    """Empty if it is gone. Only its name counts, since a report that was handed on may lie."""
    file = record / FOLDER / os.path.basename(path)
    with contextlib.suppress(OSError, ValueError):
        if file.is_file() and not file.is_symlink() and file.stat().st_size <= MAX_BYTES:
            return content if (content := file.read_bytes()).startswith(_PNG) else b""
    return b""


def screenshots_of(report: Report) -> set[str]:
    of_routes = (path for r in report.routes for path in (r.screenshot, r.screenshot_before))
    return {*of_routes, *(finding.screenshot for finding in report.findings)} - {""}


def copy_screenshots(report: Report, source: Path, target: Path) -> None:
    """From one record, or a folder that a CI job hands on, to another."""
    for path in screenshots_of(report):
        keep_screenshot(target, read_screenshot(source, path))


def renew_screenshots(report: Report) -> bool:
    """Keep them from being pruned before the report. False if one is gone already."""
    try:
        for path in screenshots_of(report):
            os.utime(path)
    except OSError:
        return False
    return True
