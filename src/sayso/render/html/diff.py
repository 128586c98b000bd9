"""The change as the page shows it: masked, coloured, bounded, and with findings on their lines."""

from collections.abc import Container, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass
from functools import cache
from itertools import pairwise

from markupsafe import Markup, escape
from pygments import highlight
from pygments.formatters import HtmlFormatter
from pygments.lexers import get_lexer_for_filename
from pygments.util import ClassNotFound

from sayso.checks.lines import why_unread
from sayso.git import Change, FileChange, GitError, Repository, between
from sayso.git.change import lines_of
from sayso.mask import mask
from sayso.panel.diff import Shown
from sayso.panel.review_input import ChangeInput, holds_secrets
from sayso.render.terminal import printable
from sayso.render.wording import cut
from sayso.report import Finding, Report

CONTEXT_LINES = 3
MAX_FILES, MAX_ROWS, MAX_ROWS_OF_A_FILE = 100, 5000, 800
MAX_FILE_BYTES, MAX_LINE = 1_000_000, 500
MAX_COLOURED = 60_000  # characters of a file; lexing is slow
Numbered = Sequence[tuple[int, Finding]]


@dataclass(frozen=True)
class DiffRow:
    sign: str
    old: int | None
    new: int | None
    code: Markup
    follows_a_gap: bool
    findings: Numbered


@dataclass(frozen=True)
class DiffFile:
    path: str
    status: str = ""
    added: int = 0
    removed: int = 0
    rows: Sequence[DiffRow] = ()
    note: str = ""


@dataclass(frozen=True)
class Diff:
    files: Sequence[DiffFile] = ()
    note: str = ""


def read_diff(report: Report, repository: Repository | None, findings: Numbered) -> Diff:
    if not (report.base and report.head) or report.base == report.head:
        return Diff()  # an artifact, or a change that could not be read
    gone = Diff(note="The diff cannot be shown: this repository does not have the run's trees.")
    if repository is None:
        return gone
    base, head = (repository.resolve(tree, "tree") for tree in (report.base, report.head))
    try:
        return _read(between(repository, base, head), report, findings) if base and head else gone
    except GitError:
        return gone


def _read(change: Change, report: Report, findings: Numbered) -> Diff:
    changed = {file.path: file for file in change.files}
    paths = _cited_first(change, findings)
    # The secrets check knows more shapes than `mask` does.
    secret = {finding.path for finding in report.findings if finding.check == "secrets"}
    secret |= {gap.what for gap in ChangeInput(change).withheld}
    files, room = [], MAX_ROWS
    for path in paths[:MAX_FILES]:
        if room <= 0:
            break
        file = changed.get(path)
        if note := _why_not_shown(change, path, file, path in secret):
            files.append(DiffFile(mask(path), _status(file), note=note))
        else:
            files.append(_file(_shown(change, path, file), _status(file), findings, room))
            room -= len(files[-1].rows)
    more = len(paths) - len(files)
    return Diff(files, f"Files that do not fit on this page: {more:,}." if more else "")


def _cited_first(change: Change, findings: Numbered) -> list[str]:
    """The changed files, and then the others in which a finding has a line."""
    cited = dict.fromkeys(finding.path for _, finding in findings if finding.path and finding.line)
    paths = sorted((file.path for file in change.files), key=lambda path: path not in cited)
    return list(dict.fromkeys([*paths, *filter(change.head.__contains__, cited)]))


def _status(file: FileChange | None) -> str:
    if file is None:
        return "unchanged"
    if not (file.old and file.new):
        return "new" if file.new else "deleted"
    if file.old_path != file.path:
        return f"moved from {mask(file.old_path)}"
    return f"mode {file.old.mode} to {file.new.mode}" if file.old.mode != file.new.mode else ""


def _why_not_shown(change: Change, path: str, file: FileChange | None, is_secret: bool) -> str:
    if is_secret or holds_secrets(path):
        return "Withheld: it may hold secrets."
    if why := file and why_unread(file):
        return f"Not shown: {why}."
    sides = [file.old_bytes, file.new_bytes] if file else [change.head.read(path) or b""]
    if (file and file.too_large) or max(map(len, sides)) > MAX_FILE_BYTES:
        return f"Not shown: over {MAX_FILE_BYTES // 10**6} MB."
    return "Not shown: binary." if b"\0" in b"".join(sides) else ""


def _shown(change: Change, path: str, file: FileChange | None) -> Shown:
    if file is None:
        lines = lines_of(mask(change.head.text(path)))
        return Shown(path, lines, lines)
    new, old = (lines_of(mask(text)) for text in (file.new_text, file.old_text))
    added, removed = (frozenset(n for n, _ in side) for side in (file.added(), file.removed()))
    return Shown(path, new, old, added, removed)


def _file(shown: Shown, status: str, findings: Numbered, room: int) -> DiffFile:
    findings = [(number, finding) for number, finding in findings if finding.path == shown.path]
    wanted = list(dict.fromkeys(_wanted(shown, {finding.line for _, finding in findings})))
    rows = list(_rows(shown, sorted(wanted[: min(room, MAX_ROWS_OF_A_FILE)]), findings))
    more = len(wanted) - len(rows)
    note = f"Lines that do not fit on this page: {more:,}." if more else ""
    note = note if wanted else "No line changed, line ends aside."
    return DiffFile(mask(shown.path), status, len(shown.added), len(shown.removed), rows, note)


def _rows(shown: Shown, chosen: Sequence[int], findings: Numbered) -> Iterator[DiffRow]:
    html = cache(lambda is_old: _as_html(shown.path, shown.old if is_old else shown.new))
    for before, at in pairwise([*chosen[:1], *chosen]):
        sign, old, new = shown.rows[at]
        if sign == "-":
            yield DiffRow(sign, old, None, html(is_old=True)[old - 1], at > before + 1, [])
        else:
            own = [(number, finding) for number, finding in findings if finding.line == new]
            number = None if sign == "+" else old
            yield DiffRow(sign, number, new, html(is_old=False)[new - 1], at > before + 1, own)


def _wanted(shown: Shown, lines: Container[int | None]) -> Iterator[int]:
    """The rows round the findings' lines, which get their room first, and round the edits."""
    cited = [at for at, (sign, _, new) in enumerate(shown.rows) if sign != "-" and new in lines]
    edited = [at for at, row in enumerate(shown.rows) if row[0] != " "]
    for at in (*cited, *edited):
        yield from range(max(at - CONTEXT_LINES, 0), min(at + CONTEXT_LINES + 1, len(shown.rows)))


def _as_html(path: str, lines: Sequence[str]) -> list[Markup]:
    readable = [printable(cut(line, MAX_LINE)) for line in lines]
    if sum(map(len, lines)) <= MAX_COLOURED:
        with suppress(ClassNotFound):
            lexer, source = get_lexer_for_filename(path, stripnl=False), "\n".join([*readable, ""])
            coloured = highlight(source, lexer, HtmlFormatter(nowrap=True)).split("\n")[:-1]
            if len(coloured) == len(lines):
                return list(map(Markup, coloured))
    return list(map(escape, readable))
