"""Source that asks whether tests are running, so that they may see other code than users do."""

import re
from collections import Counter
from collections.abc import Iterator, Sequence

from sayso import languages, syntax
from sayso.checks.lines import quote
from sayso.checks.shortcuts.model import NAME, added_code, for_a_person
from sayso.git import Change, FileChange
from sayso.report import Finding, advisory
from sayso.syntax.branches import statement_at

_SETTINGS_FILE = re.compile(
    r"(?i)(^|[/._-])(conf(ig\w*)?|settings?|env(ironments?)?|knexfile|db|database|data-?source"
    r"|prisma|logger|logging|telemetry|sentry|instrumentation)[/._-]"
)
# What projects commonly set up in another way for tests. Matched against the parts of names.
_SETUP = re.compile(
    r"\b(listen|serve|server|port|main|bootstrap|start|log|logs|logger|logging|console|morgan|warn"
    r"|silent|debug|db|database|sqlite|mongo\w*|redis|connect|dotenv|sentry|telemetry|analytics"
    r"|exit|devtools|limiter|cron|interval)\b"
)
_GIVES_A_VALUE = re.compile(r"\breturn[ \t]+[^\s;}]")
_MAX_STATEMENT = 1000


def find(change: Change, product: Sequence[FileChange]) -> Iterator[Finding]:
    asking = [(file, *found) for file in product for found in _questions(file)]
    moved = Counter(
        mark
        for file in (change.files if asking else ())
        for _, line in file.removed()
        if (mark := _mark(file.old_path, line))
    )
    for file, number, line in asking:
        moved[mark := _mark(file.path, line)] -= 1
        if moved[mark] < 0:
            yield _finding(file, number, line)


def _mark(path: str, line: str) -> str:
    pattern = languages.of(path).detects_tests
    found = re.search(pattern, line) if pattern else None
    return re.sub(r"\W", "", found[0]) if found else ""


def _questions(file: FileChange) -> Iterator[tuple[int, str]]:
    lines = {n: line for n, line in added_code(file).items() if _mark(file.path, line)}
    comments = (syntax.comment_lines(file.path, file.new_text) if lines else None) or {}
    for number, line in lines.items():
        if _mark(file.path, line.replace(comments.get(number, ""), "")):
            yield number, line


def _finding(file: FileChange, number: int, line: str) -> Finding:
    statement = statement_at(file.path, file.new_text, number)
    is_setup = _SETTINGS_FILE.search(file.path) or _sets_up(statement)
    message = (
        "Something is set up in another way while tests run."
        if is_setup
        else "This code asks whether tests are running, so they may not see what users get."
        " Have the tests pass in what they need, or ask a person to approve it."
    )
    rule, shown = "test-setup" if is_setup else "detects-tests", quote(line)
    found = advisory(
        NAME, rule, message, path=file.path, line=number, evidence=shown, subject=shown
    )
    return found if is_setup else for_a_person(found)


def _sets_up(statement: str) -> bool:
    words = re.sub(r"(?<=[a-z])(?=[A-Z])|_", " ", statement[:_MAX_STATEMENT]).lower()
    return bool(_SETUP.search(words)) and not _GIVES_A_VALUE.search(statement)
