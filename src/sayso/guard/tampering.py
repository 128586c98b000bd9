"""Whether a change touched what a green run rests on: existing tests, or their configuration."""

from __future__ import annotations

import re

from sayso import languages, paths
from sayso.agents.model import RanCommand
from sayso.guard.evidence import Assessment, ClaimCause, ClaimStatus
from sayso.guard.evidence.facts import ObservedRun, facts_of

TYPE_CHECKING = False
if TYPE_CHECKING:
    from sayso.git import FileChange

_ABOUT_TESTS = r"(?i)test|spec|jest|mocha|addopts|ignore|exclude|deselect|skip|markers|check"
_SILENCING = r"(?i)skip|^\s*(?:return\b|except\b|#.*assert|//.*(?:assert|expect))|"


def touched_tests(files: list[FileChange]) -> list[FileChange]:
    return [file for file in files if _steers_tests(file) or _was_test(file)]


def may_touch_tests(path: str) -> bool:
    """Whether a changed file could be among `touched_tests`, without reading it."""
    by_name = (paths.is_test_settings, paths.is_manifest, paths.may_serve_tests)
    return bool(languages.of(path).inline_tests) or any(holds(path) for holds in by_name)


def doubted(green: Assessment, unjudged: list[FileChange]) -> Assessment:
    """A green run of edited tests, where the checks did not get to say what the edits hide."""
    file = next(filter(may_be_weakened, unjudged), None)
    if file is None or _is_sayso_check(green.rerun):
        return green
    return green._replace(
        standing=ClaimStatus.UNSUPPORTED,
        cause=ClaimCause.PARTIAL,
        reason=f"The run was green, but this change edits {file.old_path}, which it rests on.",
        rerun="sayso check",
    )


def may_be_weakened(file: FileChange) -> bool:
    """Whether one of `touched_tests` does more than add tests."""
    added = [line for _, line in file.added()]
    still_there = {"".join(line.split()) for line in (*added, "")}
    removed = (line for _, line in file.removed() if not re.search(r"\bimport\b", line))
    lost = any("".join(line.split()) not in still_there for line in removed)
    silencing = re.compile(_SILENCING + languages.any_pattern("disables_tests"))
    return lost or _steers_tests(file) or any(map(silencing.search, added))


def _is_sayso_check(command: str) -> bool:
    """The agent's own run of the checks has judged the edits."""
    facts = facts_of([RanCommand(0.0, command, status=0)])
    return any(fact.purpose.tool == "sayso" for fact in facts if isinstance(fact, ObservedRun))


def _was_test(file: FileChange) -> bool:
    path = file.old_path
    if file.old is None or paths.effect(path) is paths.Effect.INERT or paths.is_prose(path):
        return False
    start = languages.of(path).inline_tests
    if start and start in file.old_text:
        return not file.new_text.endswith(file.old_text[file.old_text.index(start) :])
    return paths.may_serve_tests(path)


def _steers_tests(file: FileChange) -> bool:
    if paths.is_manifest(file.old_path):
        return any(re.search(_ABOUT_TESTS, line) for _, line in (*file.added(), *file.removed()))
    return paths.is_test_settings(file.old_path)
