"""Bun's runner, through its JUnit report."""

import re
import shlex
from collections.abc import Iterator
from pathlib import Path
from xml.etree import ElementTree

from sayso import process, syntax
from sayso.runners.base import Job, Outcome
from sayso.runners.node.runner import ReportedTest, ScriptRunner, file_filters, name_filter, without

_OVERRIDDEN = ("--bail", "--watch", "--hot", "--update-snapshots", "-u", "--changed")
_REPORTERS = ("--reporter", "--reporter-outfile", "--reporter-junit-suites")
_FAILING = re.compile(r"[\w.\s]*\.failing\b")
_NOTHING = re.compile(r"did not match any test files|No tests found|matched 0 tests")


class Bun(ScriptRunner):
    name = "bun"
    config = re.compile(r"bunfig\.toml")

    def arguments(self, own: list[str], job: Job, report: Path) -> list[str]:
        words = without(own, _OVERRIDDEN, _REPORTERS)
        if job.selective:
            words = [*file_filters(job), *without(words, ("--coverage",)), *name_filter(own, job)]
        outfile = f"--reporter-outfile={shlex.quote(str(report))}"
        return [*words, "--pass-with-no-tests", "--reporter=junit", outfile]

    def results(self, report: Path, cwd: Path, done: process.Finished) -> list[ReportedTest] | None:
        try:
            files = ElementTree.parse(report).getroot()
        except (OSError, ElementTree.ParseError):
            # With no test to run, Bun writes no report. It names each file that it starts.
            started = re.search(r"^\S.*\.\w+:$", done.output, re.MULTILINE)
            return [] if _NOTHING.search(done.output) and not started else None
        return [r for file in files for r in _results(file, str(cwd / file.get("name", "")), ())]


def _results(
    suite: ElementTree.Element, file: str, titles: tuple[str, ...]
) -> Iterator[ReportedTest]:
    for element in suite:
        name = (*titles, element.get("name", ""))
        if element.tag == "testsuite":
            yield from _results(element, file, name)
        elif element.tag == "testcase":
            yield _result(element, file, name)


def _result(case: ElementTree.Element, file: str, name: tuple[str, ...]) -> ReportedTest:
    line = int(text) if (text := case.get("line", "")).isdecimal() else None
    if (failure := case.find("failure")) is None:
        idle = case.find("skipped") is not None or _is_expected_to_fail(file, line)
        return ReportedTest(file, name, Outcome.SKIPPED if idle else Outcome.PASSED, line)
    message = failure.text or failure.get("message", "")
    # Bun makes up a case, with no line, for a file that throws and for a hook that fails.
    if line is None and name[-1] in ("(unhandled error)", "(unnamed)"):
        return ReportedTest(file, message=message)
    return ReportedTest(file, name, Outcome.FAILED, line, message)


def _is_expected_to_fail(file: str, line: int | None) -> bool:
    """Bun reports such a test as passed, so only its source tells."""
    try:
        text = Path(file).read_text(encoding="utf-8", errors="replace")
    except OSError:
        return False
    if ".failing" not in text:
        return False
    outline = syntax.outline(file, text)
    around = (d for d in outline.tests if d.line <= (line or 0) <= d.end_line) if outline else ()
    return any(_FAILING.match(test.source) for test in around)
