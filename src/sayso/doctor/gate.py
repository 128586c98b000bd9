"""Proving the checks: a harmless change has to pass, and a planted fault has to fail."""

import time
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import partial
from itertools import islice

from msgspec.structs import replace

from sayso import languages, runners
from sayso.check import Progress, check_unrecorded
from sayso.checks.options import Options
from sayso.checks.regression.gaps import NO_COMMAND_CAUSE, NO_COMMAND_REMEDY, suite_gap
from sayso.config import Config
from sayso.config.schema import AppConfig, GatesConfig
from sayso.doctor import faults
from sayso.doctor.targets import FaultTarget, find_targets
from sayso.git import Change, Tree
from sayso.render.doctor import DoctorLine, DoctorStatus
from sayso.report import Finding, Intent, Report, Verdict, count

HARMLESS, FAULT, FAILING = "harmless change", "planted fault", "already failing"
# A longer suite is first tried with the tests nearest the fault alone.
QUICK_SUITE_SECONDS = 3.0
NARROW_TRIES = 3
# A fault can leave a test waiting for ever, so its run gets this long, beside the harmless one's.
_PATIENCE, _LEAST_SECONDS = 6, 120
_line = partial(DoctorLine, "gate")
_SET_TEST = 'Set "test" under [checks] in sayso.toml to a command that fails when a test does.'


@dataclass(frozen=True)
class Planting:
    sites: Mapping[str, Sequence[faults.Site]]  # by path
    only: tuple[str, ...] = ()

    def __str__(self) -> str:
        (path, first), *others = ((p, site) for p, sites in self.sites.items() for site in sites)
        if others:
            return f"errors in {len(others) + 1} functions of {count(len(self.sites), 'file')}"
        return f"an error in {first.name or 'the script'} ({path}:{first.line})"


def prove(tree: Tree, config: Config, progress: Progress) -> list[DoctorLine]:
    """Half-done work can break the tests, and the checks are not broken for that."""
    lines = _prove(tree, config, progress)
    dead = next((line for line in lines if line.status is DoctorStatus.BROKEN), None)
    if dead is None or (dead.name == FAULT and all(line.name != FAILING for line in lines)):
        return lines
    commit = tree.repository.resolve("HEAD")
    committed = Tree.of(tree.repository, commit)
    if commit is None or committed.id == tree.id:
        return lines
    again = _prove(committed, config, progress)
    if again[-1].status is not DoctorStatus.OK:
        return lines
    message = f"The checks were proved on the last commit, and not with your edits. {dead.summary}"
    remedy = 'See what "sayso check" says of them.'
    return [*again, _line("uncommitted work", DoctorStatus.WARNING, message, remedy)]


def _prove(tree: Tree, config: Config, progress: Progress) -> list[DoctorLine]:
    suites = runners.find_suites(tree, config.checks)
    if not suites:
        message = f"{NO_COMMAND_CAUSE}, so nothing can pass."
        return [_line("tests", DoctorStatus.BROKEN, message, NO_COMMAND_REMEDY)]
    progress("choosing where to plant a fault")
    targets = find_targets(tree, config, suites)
    checker = SampleChecker(tree, config, progress)
    edit, harmless = checker.harmless(targets)
    if harmless.verdict is not Verdict.PASS:
        return [_refused(edit, harmless)]
    return [*_passed(edit, harmless), checker.faulty(targets, harmless)]


@dataclass(frozen=True)
class SampleChecker:
    tree: Tree
    config: Config
    progress: Progress

    def harmless(self, targets: Sequence[FaultTarget]) -> tuple[str, Report]:
        """A test can hold one file to its very bytes, so a failure gets a second file."""
        edits = (
            (target.path, commented)
            for target in targets
            if (commented := faults.with_comment(target.path, self.tree.read(target.path) or b""))
        )
        tries = [(f"a comment in {path}", {path: content}) for path, content in islice(edits, 2)]
        for edit, files in tries or [("a new, empty file", {"sayso-doctor": b""})]:
            tried = edit, self._check(HARMLESS, files, Options(intent=Intent.REFACTOR))
            if tried[1].verdict is not Verdict.FAIL:
                break
        return tried

    def faulty(self, targets: Sequence[FaultTarget], harmless: Report) -> DoctorLine:
        if not targets:
            why = "No source file is in a language in which sayso can plant one."
            remedy = 'Break something yourself, and see that "sayso check" fails.'
            return _line(FAULT, DoctorStatus.UNKNOWN, why, remedy)
        by_status = any(check.weaker for check in harmless.checks)
        slow = sum(cell.seconds for cell in harmless.cells) > QUICK_SUITE_SECONDS
        for planting in plantings(targets, narrow=slow and not by_status):
            report = self._planted(planting, _LEAST_SECONDS + _PATIENCE * harmless.seconds)
            if caught := _caught(report, planting):
                return _line(
                    FAULT, DoctorStatus.OK, f"the tests catch {planting}: {caught.message}"
                )
        return _missed(planting, report)

    def _planted(self, planting: Planting, seconds: float) -> Report:
        files = {
            path: faults.with_faults(self.tree.text(path), sites).encode()
            for path, sites in planting.sites.items()
        }
        deadline = time.monotonic() + seconds
        options = Options(intent=Intent.REFACTOR, deadline=deadline, only=planting.only)
        return self._check(FAULT, files, options)

    def _check(self, title: str, files: Mapping[str, bytes], options: Options) -> Report:
        def progress(doing: str) -> None:
            self.progress(f"{title}: {doing}")

        tree, commit = self.tree, self.tree.repository.resolve("HEAD")
        head = tree.with_entries(
            {
                path: tree.store(content, tree.entries[path].mode if path in tree else "100644")
                for path, content in files.items()
            }
        )
        change = Change(tree, head, title, base_commit=commit, head_commit=commit)
        # This is about the tests. A formatter may well object to these edits.
        config = replace(
            self.config, gates=GatesConfig(enabled=False), app=AppConfig(enabled=False)
        )
        return check_unrecorded(change, config, options, progress)


def plantings(targets: Sequence[FaultTarget], *, narrow: bool) -> Iterator[Planting]:
    """From the cheapest to the surest: one function, those that tests name, and then all."""
    nearest = [Planting({t.path: t.sites[:1]}, t.tests) for t in targets[:NARROW_TRIES] if t.tests]
    first = Planting({targets[0].path: targets[0].sites[:1]})
    tries = [*(nearest if narrow and nearest else [first]), *_wide(targets)]
    return (each for at, each in enumerate(tries) if each.sites and each not in tries[at + 1 :])


def _wide(targets: Sequence[FaultTarget]) -> Iterator[Planting]:
    yield Planting({t.path: t.sites[: t.named] for t in targets if t.named})
    # An error at the end of a module would hide what the tests make of the others.
    functions = {t.path: t.sites for t in targets if t.sites[0].name}
    yield Planting(functions or {t.path: t.sites for t in targets})


def _caught(report: Report, planting: Planting) -> Finding | None:
    """The tests' own objection. A compiler's would prove nothing about them."""
    are_scripts = all(languages.of(path).is_script for path in planting.sites)
    rules = ("regression", "load-error") if are_scripts else ("regression",)
    failing = (f for f in report.findings if f.source == "tests" and f.verdict is Verdict.FAIL)
    return next((finding for finding in failing if finding.rule in rules), None)


def _missed(planting: Planting, report: Report) -> DoctorLine:
    tests = next((check for check in report.checks if check.name == "tests"), None)
    if tests and tests.verdict is Verdict.PASS:
        message = f"The tests miss {planting}: {tests.summary}."
        return _line(FAULT, DoctorStatus.BROKEN, message, _SET_TEST)
    message = f"No test gave a verdict on {planting}. {_objections(report)}"
    remedy = 'Break something yourself, and see what "sayso check" says.'
    return _line(FAULT, DoctorStatus.UNKNOWN, message, remedy)


def _refused(edit: str, report: Report) -> DoctorLine:
    message = f"The verdict on {edit} is {report.verdict}. {_objections(report)}"
    remedy = "Fix that, or the commands under [checks] in sayso.toml. Until then, no code passes."
    return _line(HARMLESS, DoctorStatus.BROKEN, message, remedy)


def _passed(edit: str, report: Report) -> Iterator[DoctorLine]:
    summary = next((check.summary for check in report.checks if check.name == "tests"), "")
    # Where some tests fail, their count does not belong beside a tick.
    counts = "" if any(cell.failed for cell in report.cells) else f": {summary}"
    yield _line(HARMLESS, DoctorStatus.OK, f"{edit} passes{counts}")
    if old := [finding for finding in report.findings if finding.rule == "already-failing"]:
        remedy = "Fix what fails: until then it can catch nothing."
        yield _line(FAILING, DoctorStatus.WARNING, _first_of(old), remedy)
    of_suites = {suite_gap(cell.suite) for cell in report.cells}
    for gap in report.not_checked:
        if gap.what in of_suites:
            yield _line("not run", DoctorStatus.WARNING, gap.what, gap.why)


def _objections(report: Report) -> str:
    checks = [f"{c.name}: {c.summary}" for c in report.checks if c.verdict is not Verdict.PASS]
    findings = [f for f in report.findings if f.verdict is not Verdict.PASS] or report.findings
    evidence = findings[0].evidence.splitlines()[:4] if findings else []
    return "\n".join([*checks, *([_first_of(findings)] if findings else []), *evidence])


def _first_of(findings: Sequence[Finding]) -> str:
    more = f" (and {len(findings) - 1:,} more)" if findings[1:] else ""
    return findings[0].message + more
