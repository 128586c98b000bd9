"""The changed files that sayso cannot read. Unread source is never a pass."""

from sayso.checks.context import Context
from sayso.checks.kinds import has_runner
from sayso.checks.lines import why_unread
from sayso.git.change import MAX_READ_BYTES
from sayso.git.trees import Entry
from sayso.report import NotChecked, Result, unverified


def check(context: Context) -> Result:
    head = context.change.head
    unread = {file.path: why for file in context.change.files if (why := why_unread(file))}
    left_out = {**context.snapshots.ignored.left_out, **unread, **context.change.left_out}
    gaps = Result(not_checked=tuple(NotChecked(*gap) for gap in left_out.items()))
    code = [path for path in unread if has_runner(path) and not _is_link(head.entries[path])]
    if not code:
        return gaps
    remedy = f"Save it as UTF-8 text, with no NUL byte, under {MAX_READ_BYTES >> 20} MB."
    return gaps + unverified(
        "files", f"{code[0]} cannot be read: it is {unread[code[0]]}. {remedy}"
    )


def _is_link(entry: Entry) -> bool:
    return not (entry.is_file or entry.is_submodule)
