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
    asked, as_json = " ".join(words[1:3]), "--json" in words or words[1] == "api"
    states = _of_json(words, rows) if as_json else _of_table(asked, rows)
    is_checks = asked == "pr checks" and not as_json
    if status == 0 and (is_checks or (asked == "run watch" and "--exit-status" in words)):
        return StepOutcome.PASSED, [row for _, row in states]
    if red := [row for state, row in states if state in _RED]:
        # A list also holds the runs of other branches, and in JSON those of older commits.
        is_sure = asked != "run list" or not (as_json or _ONE_BRANCH.isdisjoint(words))
        return StepOutcome.FAILED if is_sure and words[1] != "api" else StepOutcome.HIDDEN, red
    waiting = [row for state, row in states if state in _WAITING]
    if waiting or status == _PENDING:
        return StepOutcome.RUNNING, waiting
    seen = {state for state, _ in states}.difference(_SKIPPED)
    is_green = seen and seen.issubset(_GREEN) and not cut
    return StepOutcome.PASSED if is_green else StepOutcome.HIDDEN, [row for _, row in states]


def _of_table(asked: str, rows: list[str]) -> list[State]:
    cells = [(row.split("\t"), row) for row in rows if "\t" in row]
    if asked == "run list":
        return _newest_runs([(row, line) for row, line in cells if len(row) > 5])
    if asked == "pr checks":  # with --watch, a check's last line counts
        checks = {row[0]: (row[1], line) for row, line in cells if re.fullmatch(_WORD, row[1])}
        return [*checks.values()] or [(_SUMMARIES[r], r) for r in rows if r in _SUMMARIES][-1:]
    headings = (re.match(r"([✓X*-]) .* · \d+|.*Run .* completed with '(\w+)'", row) for row in rows)
    if ended := [((each[1] or each[2]).lower(), each.string) for each in headings if each]:
        return ended[-1:]
    jobs = (re.match(r"([✓X*-]) .*\(ID (\d+)\)$", row) for row in rows)
    return [*{each[2]: (each[1].lower(), each.string) for each in jobs if each}.values()]


def _newest_runs(cells: list[tuple[list[str], str]]) -> list[State]:
    """Each workflow's last run for the first row's title and branch."""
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
