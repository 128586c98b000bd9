"""What a tool printed about its own result."""

from __future__ import annotations

import re
from collections import namedtuple

from sayso.guard.claims.model import ClaimKind

MAX_LINE = 300


class ToolSummary(namedtuple("ToolSummary", "good bad counts failed empty")):
    __slots__ = ()

    good: list[str]  # the lines that say that it went well
    bad: list[str]
    counts: list[int]  # tests passed, for each summary line that gives the number
    failed: frozenset[str]  # the failing tests' names, where they are printed
    empty: list[str]  # the lines that say that no test ran


# Each pattern comes after words of which a line must hold one. Compiling every pattern would take
# longer than the rest of the hook, and this way only those of the runner at hand are compiled.
_TALLIES = (
    # pytest, Playwright, Mocha, Bun
    (
        (" pass", " fail", " error", " skipped", " deselected"),
        r"(?:\d+ [a-z]+(?:, | \| )?)+(?: in [\d.]+ ?m?s.*| \([\d.]+ ?m?[sm]?\))?$",
    ),
    # Jest, Vitest, cargo, nextest, Deno
    (("Test", "test result", " | ", "Summary"), r"(?:Tests?(?: Suites| Files)?:? +\d|test result: "
     r"|(?:ok|FAILED) \| \d|Summary \[)"),
    # RSpec, Minitest, ExUnit, Gradle, Jasmine, Bats
    ((" failure", "tests completed"),
     r"(?:\d+ doctests?, )?\d+ (?:example|run|test|spec)s?\b.*, \d+ fail"),
)  # fmt: skip
_COUNT = r"(\d+) (pass|fail|error|examples?,|runs?,|tests?,|specs?,|tests completed)"
# node:test and TAP, Maven and PHPUnit, dotnet: the word comes before the number.
_LABELLED = (
    (("pass ", "fail "), r"[#ℹ] (?:pass +(?P<passed>\d+)|fail +(?P<failed>\d+))$"),
    (("Tests run: ",), r"(?:\[\w+\] )?Tests run: (?P<passed>\d+), Failures: (?P<failed>\d+), "
     r"Errors: (?P<errors>\d+), Skipped: (?P<skipped>\d+)$"),
    (("Failed: ",), r"\w+! +- Failed: +(?P<failed>\d+), Passed: +(?P<passed>\d+)"),
    (("OK (",), r"OK \((?P<passed>\d+) tests?,"),
)  # fmt: skip
_FAILED_TEST = (
    ("FAIL", "ERROR", "(fail)", "not ok"),
    r"(?:--- FAIL: |FAILED (?=\S+::)|ERROR (?=\S+\.py)|(?:FAIL|ERROR): (?=\w+ \()|\(fail\) "
    r"|test (?=\S+ \.\.\. FAILED)|FAIL +(?=\S+\.\w+))(\S+)",
)
_BUILD_FAILED = (
    ("rror", "ERROR", "ailed", "FAIL"),
    r"error(?:\[E\d+\]|: could not compile)|\S+ ?[-:]? error TS\d+|Failed to compile"
    r"|(?:\[\w+\] )?BUILD FAIL|.{0,9}Build (?:failed|error)|error during build",
)
_TASK_FAILED = (
    ("rror", "ERROR", "ELIFECYCLE"),
    r"g?make(?:\[\d+\])?: \*\*\* .*Error \d+$|ERROR task failed|ELIFECYCLE"
    r"|error: script .* exited with code|npm (?:error|ERR!) Lifecycle",
)
_GO_DIAGNOSTIC = ((".go:",), r"\S+\.go:\d+:\d+: ")
_BAD = {
    ClaimKind.TESTS: (
        (("FAIL",), r"FAIL(?:\t|$| +\S+ +[\d\[])|FAILED \(\w+=|FAILURES!|(?:\[\w+\] )?BUILD FAIL"),
        (("during collection", "tests failed"), r"!+ Interrupted|\d+% tests passed, [1-9]"),
        (("could not compile",), "error: "),
    ),
    ClaimKind.LINT: (
        (("rror", "issues", "ould "), r"Found [1-9]\d* errors?\b(?!.* 0 remaining)|[1-9]\d* issues:"
         r"|✖ \d+ problems? \([1-9]|[1-9]\d* errors?, \d+ warn|Would reformat|\[warn\] Code style"),
        _GO_DIAGNOSTIC, _BUILD_FAILED, _TASK_FAILED,
    ),
    ClaimKind.BUILD: (_GO_DIAGNOSTIC, _BUILD_FAILED, _TASK_FAILED),
}  # fmt: skip
_BUILT = (
    ("Finished", "BUILD SUCC", "uccess", "uilt in", "Build ", "prerendered"),
    r"Finished `?(?:dev|release|test)|(?:\[\w+\] )?BUILD SUCCESS|.{0,9}built in \d|Build succeeded"
    r"|Successfully built|.{0,40}[Cc]ompiled successfully|.{0,9}Build (?:complete|success)"
    r"|. +\(\w+\) +prerendered",
)
_GOOD = {
    ClaimKind.TESTS: (
        (("ok", "PASS"), r"ok\s+\S+\s+(?:[\d.]+s|\(cached\))(?!.*no tests to run)|PASS$"),
        (("tests passed", "BUILD SUCC"), r"100% tests passed|(?:\[\w+\] )?BUILD SUCCESS"),
    ),
    ClaimKind.LINT: (
        (("passed!", "issues", "remaining", "0 errors", "formatted", "Prettier", "No ", "offenses"),
         r"All checks passed!|Success: no issues|0 issues\.|(?:Found )?0 errors|All matched files"
         r"|\d+ files? already formatted|. No ESLint|Checked \d+ files?.*No fixes|.*no offenses"
         r"|. \d+ problems? \(0 errors|Found .* 0 remaining"),
        _BUILT,
    ),
    ClaimKind.BUILD: (_BUILT,),
}  # fmt: skip
_EMPTY = (
    ("no test", "No test", "Ran 0", "NO TESTS"),
    r"no tests ran|(?:\[INFO\] )?No tests? (?:files )?(?:found|to run)|Ran 0 tests|NO TESTS RAN"
    r"|(?:ok|\?)\s.*\[no test|testing: warning: no tests",
)
_SHIPPED = {
    "committed": (
        r"\[.+ [0-9a-f]{7,}\] ",
        r"nothing (?:added )?to commit|no changes added to commit|fatal: |husky - .* failed",
    ),
    "pushed": (
        r"[+*]? *(?:[0-9a-f]{7,}\.\.\.?[0-9a-f]{7,}|\[new \w+\]) .*->|Everything up-to-date",
        r"! \[(?:remote )?rejected\]|error: (?:failed to push|src refspec)|fatal: ",
    ),
    "pull-request": (r"https://\S+/(?:pull|merge_requests)/\d+$", r"pull request create failed"),
    "merged": (r"Merge made by|Fast-forward|Successfully rebased|.{0,20}[Mm]erged pull", r"(?!)"),
    "deployed": (r"(?!)", r"(?!)"),
}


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
        good, bad = ([row for row in rows if re.match(each, row)] for each in _SHIPPED[tool])
        return ToolSummary(good, bad, [], frozenset(), [])
    good = [found.string for rule in _GOOD[kind] for found in _matches(rule, rows)]
    bad = [found.string for rule in _BAD[kind] for found in _matches(rule, rows)]
    if kind is not ClaimKind.TESTS:
        return ToolSummary(good, bad, [], frozenset(), [])
    counts = []
    empty = [found.string for found in _matches(_EMPTY, rows)]
    if any(row.startswith("testing: warning: no tests") for row in empty):
        good = [row for row in good if row != "PASS"]
    for row, passed, failed in _tallies(rows):
        (bad if failed else good if passed else empty).append(row)
        if passed and not row.startswith(("Test Suites", "Test Files")):
            counts.append(passed)
    if verbose := sum(row.startswith("--- PASS: ") for row in rows):  # go counts nothing itself
        counts.append(verbose)
    if empty and not counts:
        good = [row for row in good if "BUILD SUCCESS" not in row]
    failures = _matches(_FAILED_TEST, rows)
    bad = [found.string for found in failures] + bad
    return ToolSummary(good, bad, counts, frozenset(found[1] for found in failures), empty)


def _matches(rule: tuple[tuple[str, ...], str], rows: list[str]) -> list[re.Match[str]]:
    words, pattern = rule
    text = "\n".join(rows)
    if not any(word in text for word in words):
        return []
    return [found for found in map(re.compile(pattern).match, rows) if found]


def _tallies(rows: list[str]) -> list[tuple[str, int, int]]:
    """Each line that counts tests, with how many passed and how many failed."""
    tallies = []
    for row in [found.string for rule in _TALLIES for found in _matches(rule, rows)]:
        numbers = [(word, int(number)) for number, word in re.findall(_COUNT, row)]
        # A linter's "3 errors" has the same shape as a test runner's line.
        if not re.search("pass|fail|(error|skipped|deselected).* in |^Tests", row):
            continue
        failed = sum(number for word, number in numbers if word in ("fail", "error"))
        passed = sum(number for word, number in numbers if word == "pass")
        total = sum(number for word, number in numbers if word not in ("pass", "fail", "error"))
        tallies.append((row, passed or max(total - failed, 0), failed))
    for found in [found for rule in _LABELLED for found in _matches(rule, rows)]:
        count = {name: int(number or 0) for name, number in found.groupdict().items()}
        failed = count.get("failed", 0) + count.get("errors", 0)
        passed = count["passed"] - (failed + count["skipped"] if "skipped" in count else 0)
        tallies.append((found.string, passed, failed))
    for ran, verdict in zip(rows, rows[1:], strict=False):  # noqa: RUF007
        if ran.startswith("Ran ") and verdict.startswith("OK"):  # unittest
            total = int((re.findall(r"^Ran (\d+)", ran) or [0])[0])
            skipped = int((re.findall(r"skipped=(\d+)", verdict) or [0])[0])
            tallies.append((f"{ran}\n{verdict}", total - skipped, 0))
    return tallies
