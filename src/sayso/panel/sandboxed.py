"""Running a test that a model wrote: in the closed sandbox, through the project's own runner."""

import os
import posixpath
import tempfile
import time
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path
from shutil import which

from sayso import process, runners, sandbox, syntax
from sayso.checks.kinds import has_runner, is_test_side
from sayso.config.schema import ChecksConfig
from sayso.errors import CannotCheck
from sayso.git import Change, Tree
from sayso.mask import mask
from sayso.panel import repro, sandbox_inputs
from sayso.panel.repro_result import ReproResult, ReproStatus
from sayso.paths import is_test_file
from sayso.record.reports import MAX_TEST
from sayso.report import Repro
from sayso.runners import failures
from sayso.runners.base import Job, Run, Suite
from sayso.snapshot import Snapshot, remove
from sayso.snapshot.checkout import check_out
from sayso.snapshot.ignored import Ignored, find_ignored

MAX_SECONDS = 300


@dataclass(frozen=True)
class ReproRunner:
    """Safe to use from several threads: each run has a snapshot of its own."""

    change: Change
    checks: ChecksConfig
    deadline: float | None = None

    def run(self, given: Repro, on_base: bool = False) -> ReproResult:
        if why := self.misfit(given, on_base):
            return ReproResult(ReproStatus.NOTHING, why)
        (test,), run = self.attempt([given], on_base)
        result = repro.judge(test, run)
        if result.status is not ReproStatus.NO_FAULT and (why := self.flaw(test)):
            return ReproResult(ReproStatus.NOTHING, why)
        return result

    def misfit(self, test: Repro, on_base: bool) -> str:
        """Why the test cannot be put in the project."""
        if self._placed(test.path, self._tree(on_base)) is None:
            return "its path is not that of a new test file in the project"
        return f"it is over {MAX_TEST:,} characters" if len(test.content) > MAX_TEST else ""

    def attempt(self, tests: Sequence[Repro], on_base: bool) -> tuple[Sequence[Repro], Run]:
        """Tests that are no misfits, at the paths that they came to have, and one run of all."""
        if why := sandbox.problem():
            return tests, Run(problem=f"there is no sandbox. {why}")
        tree = self._tree(on_base)
        try:
            moved, run = self._run_where_found([self._at(t.path, t, tree) for t in tests], tree)
            run = self._without_limits_blamed(moved, run, tree)
            run = run if on_base else self._without_variables_blamed(moved, run)
            return moved, self._masked(run)
        except (CannotCheck, OSError) as error:
            return tests, Run(problem=str(error))

    def _tree(self, on_base: bool) -> Tree:
        return self.change.base if on_base else self.change.head

    def _run_where_found(self, tests: list[Repro], tree: Tree) -> tuple[list[Repro], Run]:
        """The project's command may look in one folder alone."""
        run = self._try(tests, tree)
        found = {case.path for case in run.cases.values()} & {test.path for test in tests}
        moved = [self._beside_the_tests(test, tree) for test in tests]
        if found or run.load_errors or run.exit_status_only or moved == tests:
            return tests, run
        return moved, self._try(moved, tree)

    def _without_limits_blamed(self, tests: Sequence[Repro], run: Run, tree: Tree) -> Run:
        hidden = {*self._found.present(), *self._found.left_out} - self._ignored(tree).present()
        # A test that starts a program which is not there fails on its output, and names no file.
        stale = [] if self.checks.build else sorted(self._shown.keys() & hidden)
        started = (p for p in stale for t in tests if "/".join(p.split("/")[-2:]) in t.content)
        unbuilt = next(started, "")

        def excuse(_: str, message: str) -> str:
            if unbuilt:
                return f"{unbuilt} was built from other source; set checks.build"
            programs = (p for p in failures.missing_files(message) if "/" not in p)
            return repro.limit_met(message, [*sorted(hidden), *filter(which, programs)])

        return repro.excused(run, excuse)

    def _without_variables_blamed(self, tests: Sequence[Repro], run: Run) -> Run:
        """A missing variable often fails far from where it is read, so only a second run tells.

        No reviewer is shown what that run printed.
        """
        if not (failed := "\n".join(repro.messages(run).values())):
            return run
        names = {*self._named_variables, *failures.named_variables(failed, self._dropped)}
        if not names:
            return run
        values = {name: sandbox_inputs.harmless(name, self._dropped[name]) for name in names}
        second = self._try(tests, self.change.head, values)
        return repro.excused(
            run, lambda key, message: repro.variables_needed(key, message, names, second)
        )

    def _masked(self, run: Run) -> Run:
        """Its failures are shown to other reviewers."""

        def masked(message: str) -> str:
            return message and mask(message, self._passwords)

        return replace(
            run,
            cases={id: replace(c, message=masked(c.message)) for id, c in run.cases.items()},
            load_errors=[replace(e, message=masked(e.message)) for e in run.load_errors],
        )

    @cached_property
    def _passwords(self) -> set[str]:
        return sandbox_inputs.committed_passwords(self.change.base)

    def flaw(self, test: Repro) -> str:
        return repro.flaw(test, self._sources, self.defined)

    @cached_property
    def defined(self) -> set[str]:
        """The names that the changed source files define."""
        changed = (f for f in self.change.files if not is_test_side(f.path, self.change.head))
        return {name for f in changed for name in syntax.defined_names(f.path, f.new_text)}

    @cached_property
    def _sources(self) -> list[str]:
        paths = self.change.head.entries
        return [path for path in paths if has_runner(path) and not is_test_file(path)]

    @cached_property
    def _found(self) -> Ignored:
        return find_ignored(self.change.head)

    @cached_property
    def _shown(self) -> dict[str, Path]:
        copied, head = self._found.copied.items(), self.change.head
        return {path: at for path, at in copied if sandbox_inputs.is_shown(path, at, head)}

    def _ignored(self, tree: Tree) -> Ignored:
        on_base = tree.id != self.change.head.id
        stale = set(sandbox_inputs.stale_outputs(self.change, self._shown, on_base=on_base))
        return self._found.only(lambda path: path in self._shown and path not in stale)

    @cached_property
    def _dropped(self) -> dict[str, str]:
        return sandbox_inputs.dropped_variables(self._found.copied, self.checks.env)

    @cached_property
    def _named_variables(self) -> set[str]:
        return set(sandbox_inputs.named_by(self.change.head, self._dropped))

    def _at(self, path: str, test: Repro, tree: Tree) -> Repro:
        """The test at this path, if it may go there."""
        return Repro(self._placed(path, tree) or test.path, test.content, test.case)

    def _placed(self, path: str, tree: Tree) -> str | None:
        """It may take the place of a test file that the change adds, such as a copy of itself."""
        new = repro.placed(path, self.change.base.entries)
        return new and repro.placed(new, tree.entries.keys() - {new})

    def _beside_the_tests(self, test: Repro, tree: Tree) -> Repro:
        (folder, name), suffix = posixpath.split(test.path), posixpath.splitext(test.path)[1]
        folders = [
            posixpath.dirname(p) for p in tree.entries if is_test_file(p) and p.endswith(suffix)
        ]
        if not folders or folder in folders:
            return test
        return self._at(posixpath.join(min(folders, key=len), name), test, tree)

    def _try(self, tests: Sequence[Repro], tree: Tree, extra: Mapping[str, str] = {}) -> Run:
        with_tests = tree.with_entries({t.path: tree.store(t.content.encode()) for t in tests})
        # The test must not change how the project is run, unless the project has no tests.
        suites = runners.find_suites(tree, self.checks)
        suites = suites or runners.find_suites(with_tests, self.checks)
        first = tests[0].path
        able = [s for s in suites if s.holds(first) and (s.runner.owns(first) or s.configured)]
        if not able:
            return Run(problem="none of the project's test commands runs such a file")
        suite = max(able, key=lambda suite: (suite.runner.owns(first), len(suite.root)))
        # Never the checks' lasting snapshots: what the test left there would run unconfined.
        home = Path(tempfile.mkdtemp(prefix="sayso-")).resolve()
        try:
            folder = home / "tree" / tree.repository.checkouts()[-1].name
            ignored = self._ignored(tree)
            snapshot = Snapshot(folder, with_tests, home / "cache", ignored, ignored.environments)
            check_out(snapshot, home / "index")
            return self._run(suite, snapshot, [test.path for test in tests], extra)
        finally:
            remove(home)

    def _run(
        self, suite: Suite, snapshot: Snapshot, paths: list[str], extra: Mapping[str, str]
    ) -> Run:
        scratch = snapshot.cache.with_name("scratch")
        scratch.mkdir()
        given = process.project_environment() | self.checks.env
        env = runners.activate(snapshot, suite.root, given, scratch)
        readable, toolchains = runners.sandbox_needs(snapshot, suite.root, env)

        def confine(command: process.Command, cwd: Path, full: Mapping[str, str]) -> list[str]:
            return sandbox.wrap(
                command,
                cwd=cwd,
                env={**extra, **{k: value for k, value in full.items() if self._may_see(k, value)}},
                scratch=scratch,
                writable=[snapshot.path, snapshot.cache],
                readable=readable,
                toolchains=toolchains,
                hidden=snapshot.checkouts,
            )

        job = Job(suite, snapshot, env, self._seconds(), scratch, files=paths, anywhere=True)
        job = replace(job, confine=confine)
        if self.checks.build:
            job.execute(self.checks.build)  # if it fails, the test says what it misses
        run = suite.runner.run(replace(job, timeout=self._seconds()))
        escaped = runners.escape(snapshot, scratch)
        return Run(problem=escaped) if escaped else run

    def _may_see(self, name: str, value: str) -> bool:
        is_ours = name in self.checks.env or os.environ.get(name) != value
        return is_ours or bool(sandbox_inputs.INHERITED.fullmatch(name))

    def _seconds(self) -> float:
        most = min(self.checks.timeout, MAX_SECONDS)
        left = most if self.deadline is None else self.deadline - time.monotonic()
        return max(0, min(most, left))
