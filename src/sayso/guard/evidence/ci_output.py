"""What `gh` printed of a pull request's checks, or of a workflow's run."""

import re

from sayso.guard.evidence.outcomes import StepOutcome

State = tuple[str, str]  # in gh's words, and the line that gives it

_READERS = ("pr checks", "pr view", "pr status", "run list", "run view", "run watch", "api")
_FIELDS = r"statusCheckRollup|conclusion|bucket|check-runs|actions/runs"
_GREEN, _SKIPPED = ("pass", "success", "✓"), ("skipping", "skipped", "neutral", "-")
_RED = ("fail", "failure", "error", "timed_out", "startup_failure", "x")
_WAITING = ("pending", "queued", "in_progress", "waiting", "requested", "expected", "*")
_WORD = "|".join(word for word in (*_GREEN, *_SKIPPED, *_RED, *_WAITING) if len(word) > 1)
_SUMMARIES = {
    "All checks were successful": "pass",
    "Some checks were not successful": "fail",
    "Some checks are still pending": "pending",
}
_PENDING = 8  # the status of `gh pr checks`. It gives 1 for a red check, and for any error too.
_ONE_BRANCH = {"-b", "--branch", "-c", "--commit"}


def reads_ci(words: list[str]) -> bool:
    asked = " ".join(words[1:])
    if words[:1] != ["gh"] or not asked.startswith(_READERS) or "--log" in asked:
        return False
    return asked.startswith(("pr checks", "run")) or bool(re.search(_FIELDS, asked))


def ci_outcome(
    words: list[str], rows: list[str], status: int | None, *, cut: bool
) -> tuple[StepOutcome, list[str]]:
    """How CI stood, and the lines that show it. `cut` says that a filter may have dropped some."""
    asked = " ".join(words[1:3])
    states = _of_json(words, rows) if _is_json(words) else _TABLES.get(asked, _of_run)(rows)
    if status == 0 and _exits_with_result(words):
        return StepOutcome.PASSED, [row for _, row in states]
    if red := _lines(states, _RED):
        return StepOutcome.FAILED if _is_of_one_commit(words) else StepOutcome.HIDDEN, red
    if (waiting := _lines(states, _WAITING)) or status == _PENDING:
        return StepOutcome.RUNNING, waiting
    return _without_failure(states, cut)


def _without_failure(states: list[State], cut: bool) -> tuple[StepOutcome, list[str]]:
    seen = {state for state, _ in states}.difference(_SKIPPED)
    is_green = seen and seen.issubset(_GREEN) and not cut
    return StepOutcome.PASSED if is_green else StepOutcome.HIDDEN, [row for _, row in states]


def _lines(states: list[State], wanted: tuple[str, ...]) -> list[str]:
    return [row for state, row in states if state in wanted]


def _is_json(words: list[str]) -> bool:
    return "--json" in words or words[1] == "api"


def _exits_with_result(words: list[str]) -> bool:
    if words[1:3] == ["run", "watch"]:
        return "--exit-status" in words
    return words[1:3] == ["pr", "checks"] and not _is_json(words)


def _is_of_one_commit(words: list[str]) -> bool:
    """A list also holds the runs of other branches, and in JSON those of older commits."""
    if words[1:3] == ["run", "list"]:
        return not (_is_json(words) or _ONE_BRANCH.isdisjoint(words))
    return words[1] != "api" and words[2] != "status"


def _of_checks(rows: list[str]) -> list[State]:
    """With --watch, a check's last line counts."""
    found = filter(None, (re.match(rf"([^\t]+)\t({_WORD})\b", row) for row in rows))
    checks = {each[1]: (each[2], each.string) for each in found}
    return [*checks.values()] or [(_SUMMARIES[r], r) for r in rows if r in _SUMMARIES][-1:]


def _of_run(rows: list[str]) -> list[State]:
    headings = (re.match(r"([✓X*-]) .* · \d+|.*Run .* completed with '(\w+)'", row) for row in rows)
    if ended := [((each[1] or each[2]).lower(), each.string) for each in headings if each]:
        return ended[-1:]
    jobs = (re.match(r"([✓X*-]) .*\(ID (\d+)\)$", row) for row in rows)
    return [*{each[2]: (each[1].lower(), each.string) for each in jobs if each}.values()]


def _newest_runs(rows: list[str]) -> list[State]:
    """Each workflow's last run for the first row's title and branch."""
    cells = [(row.split("\t"), row) for row in rows if row.count("\t") > 4]
    first = cells[0][0] if cells else []
    same = [(row, line) for row, line in cells if (row[2], row[4]) == (first[2], first[4])]
    return [*{row[3]: (row[1] or row[0], line) for row, line in reversed(same)}.values()]


def _of_json(words: list[str], rows: list[str]) -> list[State]:
    """With `--jq`, a state can stand anywhere: at either end of a line, it is no part of a name."""
    keyed = rf'(?i)"(?:conclusion|state|status|bucket)": ?"({_WORD}|cancel\w*)"'
    text = "\n".join(rows)
    if found := [(each[1].lower(), each[0]) for each in re.finditer(keyed, text)]:
        return found
    if {"-q", "--jq", "-t", "--template"}.isdisjoint(words):
        return []
    ends = (re.search(rf"(?i)\b({_WORD})\W*$|^\W*({_WORD})(?:\t|:| {{2}})", row) for row in rows)
    return [((each[1] or each[2]).lower(), each.string) for each in ends if each]


_TABLES = {"pr checks": _of_checks, "run list": _newest_runs}
