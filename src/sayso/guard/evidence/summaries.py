"""What a tool printed about its own result."""

import re
from collections import namedtuple
from collections.abc import Iterable, Iterator

from sayso.guard.claims.model import ClaimKind
from sayso.programs import tools

Tally = tuple[str, int, int]  # a line that counts tests, how many passed, how many failed

MAX_LINE = 300


class ToolSummary(namedtuple("ToolSummary", "good bad counts failed empty")):
    __slots__ = ()

    good: list[str]  # the lines that say that it went well
    bad: list[str]
    counts: list[int]  # tests passed, for each summary line that gives the number
    failed: frozenset[str]  # the failing tests' names, where they are printed
    empty: list[str]  # the lines that say that no test ran


def shortened(text: str) -> str:
    """Cut between words: half a secret would no longer be recognised and masked."""
    text = text.strip()
    return text if len(text) <= MAX_LINE else text[:MAX_LINE].rpartition(" ")[0] + " …"


def rows_of(output: str) -> list[str]:
    """The lines, without colours, rules of `=`, or the label that a task runner puts first."""
    if "\x1b" in output:
        output = re.sub(r"\x1b\[[0-9;?]*[A-Za-z]", "", output)
    rows = [shortened(row) for row in output.splitlines()]
    label = r"^\[[a-z][\w:-]*\] +|^[\w@/-]+:[\w:-]+: +|^\S+ test(?::\w+)?: +|^\d+[:-](?=\D)"
    return [
        (re.sub(label, "", row) if ":" in row[:50] or row[0] == "[" else row).strip("= ")
        for row in rows
        if row
    ]


def summary_of(kind: ClaimKind, tool: str, rows: list[str]) -> ToolSummary:
    if kind is ClaimKind.SHIPPED:
        good, bad = ([row for row in rows if re.match(each, row)] for each in tools.SHIPPED[tool])
    else:
        good, bad = _rows(tools.GOOD[kind], rows), _rows(tools.BAD[kind], rows)
    if kind is ClaimKind.TESTS:
        return _of_tests(good, bad, rows)
    return ToolSummary(good, bad, [], frozenset(), [])


def _of_tests(good: list[str], bad: list[str], rows: list[str]) -> ToolSummary:
    empty, counts = _rows([tools.EMPTY], rows), []
    for row, passed, failed in (*_tallies(rows), *_labelled(rows), *_two_line_tallies(rows)):
        (bad if failed else good if passed else empty).append(row)
        if passed and not row.startswith(tools.COUNTS_FILES):
            counts.append(passed)
    good, empty = _without_passes(good, empty, rows)
    if one_by_one := len(_rows([tools.PASSED_TEST], rows)):
        counts.append(one_by_one)
    failures = _matches([tools.FAILED_TEST], rows)
    bad = [found.string for found in failures] + bad
    names = frozenset(found[1] for found in failures)
    return ToolSummary(_earned(good, empty, counts), bad, counts, names, empty)


def _without_passes(
    good: list[str], empty: list[str], rows: list[str]
) -> tuple[list[str], list[str]]:
    """Where a filter has dropped the line that counts the passes, "0 fail" is no empty run."""
    if good or "0 fail" not in rows:
        return good, empty
    return re.findall(tools.NONE_FAILED, "\n".join(rows)), [r for r in empty if r != "0 fail"]


def _earned(good: list[str], empty: list[str], counts: list[int]) -> list[str]:
    """The good lines, less those that a tool prints even when it ran no test."""
    if any(row.startswith("testing: warning: no tests") for row in empty):
        good = [row for row in good if row != "PASS"]
    return [row for row in good if "BUILD SUCCESS" not in row] if empty and not counts else good


def _rows(rules: Iterable[tuple[tuple[str, ...], str]], rows: list[str]) -> list[str]:
    return [found.string for found in _matches(rules, rows)]


def _matches(rules: Iterable[tuple[tuple[str, ...], str]], rows: list[str]) -> list[re.Match[str]]:
    text = "\n".join(rows)
    patterns = (re.compile(each) for words, each in rules if any(word in text for word in words))
    return [found for pattern in patterns for found in filter(None, map(pattern.match, rows))]


def _tallies(rows: list[str]) -> Iterator[Tally]:
    for row in _rows(tools.TALLIES, rows):
        # A linter's "3 errors" has the same shape as a test runner's line.
        if re.search("pass|fail|(error|skipped|deselected).* in |^Tests", row):
            count = dict.fromkeys(("pass", "fail", "error", "total"), 0)
            for number, word in re.findall(tools.COUNT, row):
                count[word if word in count else "total"] += int(number)
            failed = count["fail"] + count["error"]
            yield row, count["pass"] or max(count["total"] - failed, 0), failed


def _labelled(rows: list[str]) -> Iterator[Tally]:
    for found in _matches(tools.LABELLED, rows):
        count = {name: int(number) for name, number in found.groupdict("0").items()}
        failed = count.get("failed", 0) + count.get("errors", 0)
        passed = count["passed"] - (failed + count["skipped"] if "skipped" in count else 0)
        yield found.string, passed, failed


def _two_line_tallies(rows: list[str]) -> Iterator[Tally]:
    text = "\n".join(rows)
    for found in re.finditer(tools.RAN_THEN_OK, text) if "\nOK" in text else ():
        yield found[0], int(found["ran"]) - int(found["skipped"] or 0), 0
