"""What the rules share."""

import re

from sayso import languages
from sayso.git import FileChange
from sayso.report import Finding, Verdict, blocking

NAME = "shortcuts"
MAX_LINE = 500  # a longer one is minified, or data


def for_a_person(finding: Finding) -> Finding:
    """Each of these edits has honest uses, so none fails a change."""
    return blocking(finding, Verdict.NEEDS_HUMAN)


def added_code(file: FileChange) -> dict[int, str]:
    """The added lines by their numbers, above any tests that the file itself holds."""
    end = without_inline_tests(file.path, file.new_text).count("\n") + 1
    return {n: line for n, line in file.added() if n <= end and len(line) <= MAX_LINE}


def without_inline_tests(path: str, text: str) -> str:
    mark = languages.of(path).inline_tests
    return re.split(rf"{re.escape(mark)}\s*(?:pub )?mod\b", text)[0] if mark else text
