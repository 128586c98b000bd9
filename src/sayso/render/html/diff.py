"""The change as the page shows it: masked, coloured, bounded, and with findings on their lines."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from markupsafe import Markup, escape
from pygments import highlight
from pygments.formatters import HtmlFormatter
from pygments.lexers import get_lexer_for_filename
from pygments.util import ClassNotFound

from sayso.checks.unreadable import why_unread
from sayso.git import Change, FileChange, GitError, Repository, between
from sayso.mask import mask
from sayso.panel.diff import Shown, lines_of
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
    cited = dict.fromkeys(finding.path for _, finding in findings if finding.path and finding.line)
    changed = {file.path: file for file in change.files}
    # The secrets check knows more shapes than `mask` does.
    secret = {finding.path for finding in report.findings if finding.check == "secrets"}
    secret |= {gap.what for gap in ChangeInput(change).withheld}
    paths = sorted(changed, key=lambda path: path not in cited)
    paths += [path for path in cited if path not in changed and path in change.head]
    files, room = [], MAX_ROWS
    for path in paths[:MAX_FILES]:
        if room <= 0:
            break
        file = changed.get(path)
        if path in secret or holds_secrets(path):
            files.append(DiffFile(mask(path), _status(file), note="Withheld: it may hold secrets."))
        elif why := _why_not_shown(change, path, file):
            files.append(DiffFile(mask(path), _status(file), note=f"Not shown: {why}."))
        else:
            own = [(n, finding) for n, finding in findings if finding.path == path]
            files.append(_file(_shown(change, path, file), _status(file), own, room))
            room -= len(files[-1].rows)
    more = len(paths) - len(files)
    return Diff(files, f"Files that do not fit on this page: {more:,}." if more else "")


def _status(file: FileChange | None) -> str:
    if file is None:
        return "unchanged"
    if not (file.old and file.new):
        return "new" if file.new else "deleted"
    if file.old_path != file.path:
        return f"moved from {mask(file.old_path)}"
    return f"mode {file.old.mode} to {file.new.mode}" if file.old.mode != file.new.mode else ""


def _why_not_shown(change: Change, path: str, file: FileChange | None) -> str:
    if file and (why := why_unread(file)):
        return why
    sides = [file.old_bytes, file.new_bytes] if file else [change.head.read(path) or b""]
    if (file and file.too_large) or max(map(len, sides)) > MAX_FILE_BYTES:
        return f"over {MAX_FILE_BYTES // 10**6} MB"
    return "binary" if any(b"\0" in side for side in sides) else ""


def _shown(change: Change, path: str, file: FileChange | None) -> Shown:
    if file is None:
        lines = lines_of(mask(change.head.text(path)))
        return Shown(path, lines, lines)
    new, old = (lines_of(mask(text)) for text in (file.new_text, file.old_text))
    added, removed = (frozenset(n for n, _ in side) for side in (file.added(), file.removed()))
    return Shown(path, new, old, added, removed)


def _file(shown: Shown, status: str, findings: Numbered, room: int) -> DiffFile:
    lines = {finding.line for _, finding in findings}
    cited = [at for at, (sign, _, new) in enumerate(shown.rows) if sign != "-" and new in lines]
    edited = [at for at, row in enumerate(shown.rows) if row[0] != " "]
    # The lines with findings get their room first.
    wanted = list(dict.fromkeys(_around([*cited, *edited], len(shown.rows))))
    chosen = sorted(wanted[: min(room, MAX_ROWS_OF_A_FILE)])
    old_code = _coloured(shown.path, shown.old) if shown.removed else []
    new_code = _coloured(shown.path, shown.new) if chosen else []
    rows = []
    for before, at in zip([None, *chosen], chosen, strict=False):
        sign, old, new = shown.rows[at]
        code, plain, n = (old_code, shown.old, old) if sign == "-" else (new_code, shown.new, new)
        rows.append(
            DiffRow(
                sign,
                None if sign == "+" else old,
                None if sign == "-" else new,
                code[n - 1] if code else escape(_readable(plain[n - 1])),
                before is not None and at > before + 1,
                [(number, f) for number, f in findings if sign != "-" and f.line == new],
            )
        )
    more = len(wanted) - len(chosen)
    note = f"Lines that do not fit on this page: {more:,}." if more else ""
    note = note if wanted else "No line changed, line ends aside."
    return DiffFile(mask(shown.path), status, len(shown.added), len(shown.removed), rows, note)


def _around(rows: Sequence[int], total: int) -> Iterator[int]:
    for at in rows:
        yield from range(max(at - CONTEXT_LINES, 0), min(at + CONTEXT_LINES + 1, total))


def _readable(line: str) -> str:
    return printable(cut(line, MAX_LINE))


def _coloured(path: str, lines: Sequence[str]) -> list[Markup]:
    """A line of HTML for each line; none for a file that stays plain."""
    if sum(map(len, lines)) > MAX_COLOURED:
        return []
    try:
        lexer = get_lexer_for_filename(path, stripnl=False)
    except ClassNotFound:
        return []
    source = "".join(f"{_readable(line)}\n" for line in lines)
    coloured = highlight(source, lexer, HtmlFormatter(nowrap=True)).split("\n")[:-1]
    return [Markup(line) for line in coloured] if len(coloured) == len(lines) else []
