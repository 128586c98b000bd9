"""Any test command: test by test where it writes JUnit XML, and otherwise by its exit status."""

import os
import posixpath
import re
from collections.abc import Iterator
from dataclasses import replace
from fnmatch import fnmatchcase
from pathlib import Path

from sayso import process
from sayso.git import Tree
from sayso.runners import jvm
from sayso.runners.base import Job, LoadError, Run, Runner, Suite, files_named, whole_command
from sayso.runners.junit import read_junit

# Below the suite's folder, and below each Maven or Gradle module in it.
_REPORT_FOLDERS = (
    "target/surefire-reports",
    "target/failsafe-reports",
    "target/test-reports",
    "build/test-results",
    "test-results",
    "test-reports",
    "reports",
)
_REPORT_NAMES = ("*junit*.xml", "report.xml", "results.xml", "test-*.xml", "test_*.xml")
_JEST_LOAD_ERROR = re.compile(r"^ ?FAIL +(\S+).*\n +● Test suite failed to run\s+(.*)", re.M)
MAKEFILES = ("GNUmakefile", "makefile", "Makefile")
_TEST_RULE = re.compile(rb"^(test|check) *:(?![:=]).*(?:\n\t.*)*", re.MULTILINE)


class CommandRunner(Runner):
    name = "command"
    suffixes = jvm.SOURCES
    per_test = can_select = False

    def detect(self, tree: Tree) -> list[Suite]:
        return [Suite(self, root, command) for root, command in jvm.builds(tree)]

    def recognises(self, command: str, tree: Tree) -> bool:
        return True

    def run(self, job: Job) -> Run:
        before = _reports(job)
        done = job.execute(jvm.command_line(job))
        written = [file for file, stamp in _reports(job).items() if before.get(file) != stamp]
        read = read_junit(written, job.snapshot, job.suite.root)
        unloaded = _unloaded_in_jest(job, done) if written and not done.ok else []
        run = replace(
            job.result(done, read.cases.values()),
            load_errors=[*read.load_errors, *jvm.compile_errors(job, done), *unloaded],
            problem=job.unfinished(done) or jvm.trouble(job, done) or read.problem,
        )
        return run if run.problem or run.load_errors else _judged(job, run, done, bool(written))

    def mix(self, path: str, code: bytes | None, tests: bytes | None) -> bytes | None:
        if path in MAKEFILES and code and tests:
            recipes = {rule[1]: rule[0] for rule in _TEST_RULE.finditer(tests)}
            return _TEST_RULE.sub(lambda rule: recipes.get(rule[1], rule[0]), code)
        return jvm.mix(path, code, tests)


COMMAND = CommandRunner()


def _judged(job: Job, run: Run, done: process.Finished, has_report: bool) -> Run:
    """The run, with what the exit status adds to the reports."""
    whole = whole_command(done.code, done.output)
    if not done.ok:
        # Something that the reports do not cover may have failed: a later step, or the runner.
        cases = run.cases if run.any_red else {**run.cases, whole.id: whole}
        return replace(run, cases=cases, exit_status_only=not has_report)
    if problem := jvm.silent_exit(job, run):
        return replace(run, problem=problem)
    if job.suite.reports and not has_report:
        listed = ", ".join(job.suite.reports)
        return replace(run, problem=f"The test command wrote no {listed}. Check checks.junit.")
    # Maven and Gradle report every test that they run, so without a report none ran.
    if has_report or jvm.tool(job.suite.command):
        return run
    return replace(run, cases={whole.id: whole}, exit_status_only=True)


def last_resort(tree: Tree) -> list[Suite]:
    """`make test` or `make check`, for a project in which no runner found anything."""
    targets = make_targets(tree, "")
    return [Suite(COMMAND, "", f"make {name}") for name in ("test", "check") if name in targets][:1]


def make_targets(tree: Tree, folder: str) -> set[str]:
    paths = (posixpath.join(folder, name) for name in MAKEFILES)
    makefile = next((tree.text(path) for path in paths if path in tree), "")
    rules = re.findall(r"^([^\s#:=][^#:=\n]*)::?(?![:=])", makefile, re.MULTILINE)
    return {target for rule in rules for target in rule.split()}


def _unloaded_in_jest(job: Job, done: process.Finished) -> list[LoadError]:
    """jest-junit leaves these files out, so only Jest's own words tell of them."""
    found = _JEST_LOAD_ERROR.findall(process.plain(done.output))
    errors = {posixpath.normpath(posixpath.join(job.suite.root, name)): why for name, why in found}
    return [LoadError(path, why) for path, why in errors.items() if path in job.snapshot.tree]


def _reports(job: Job) -> dict[Path, tuple[int, int, int]]:
    """The reports that are there now, each with a stamp that any write changes."""
    if job.suite.reports:
        files = [file for pattern in job.suite.reports for file in _matching(job.cwd, pattern)]
    else:
        files = list(filter(_is_junit, _usual_reports(job)))
    stats = {file: file.stat() for file in sorted(files) if file.is_file()}
    return {file: (s.st_ino, s.st_ctime_ns, s.st_size) for file, s in stats.items()}


def _matching(folder: Path, pattern: str) -> Iterator[Path]:
    path = Path(pattern)
    if path.name:
        start = Path(path.anchor) if path.is_absolute() else folder
        yield from start.glob(re.sub(r"\*\*(?=[^/])", "**/*", str(path.relative_to(path.anchor))))


def _usual_reports(job: Job) -> Iterator[Path]:
    modules = files_named(job.snapshot.tree, *jvm.MANIFESTS)
    for module in {job.cwd, *(job.snapshot.path / posixpath.dirname(path) for path in modules)}:
        for folder in _REPORT_FOLDERS:
            yield from (module / folder).glob("**/*.xml")
    # A Gradle module needs no build file of its own.
    yield from job.cwd.glob("*/build/test-results/*/*.xml")
    for file in (*job.cwd.glob("*.xml"), *job.cwd.glob("*/*.xml")):
        if any(fnmatchcase(file.name.lower(), name) for name in _REPORT_NAMES):
            yield file


def _is_junit(file: Path) -> bool:
    """Coverage, Failsafe's summary and TestNG's own format lie in the same folders."""
    if not os.path.isfile(file) or not os.access(file, os.R_OK):
        return False
    with file.open("rb") as stream:
        return b"<testsuite" in stream.read(2048)
