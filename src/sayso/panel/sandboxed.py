"""Running a test that a model wrote: in the closed sandbox, through the project's own runner."""

import os
import posixpath
import re
import tempfile
import time
from collections.abc import Mapping
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path

from sayso import process, runners, sandbox, syntax
from sayso.checks.kinds import has_runner, is_test_file, is_test_side
from sayso.config.schema import Checks
from sayso.errors import CannotCheck
from sayso.git import Change, Tree
from sayso.panel.material import holds_secrets
from sayso.panel.repro import flaw, judge, placed
from sayso.panel.trial import Shows, Trial
from sayso.report import Repro
from sayso.runners.model import Job, Run, Suite
from sayso.runners.node.environment import ASSETS
from sayso.runners.python import interpreters
from sayso.snapshot import Snapshot, remove
from sayso.snapshot.checkout import check_out
from sayso.snapshot.ignored import Ignored, find_ignored

MAX_SECONDS = 300
MAX_CHARACTERS = 100_000
# All that the sandbox gets of the user's own environment.
_INHERITED = re.compile(
    r"PATH|LANG|LC_\w+|TZ|VIRTUAL_ENV|CONDA_PREFIX|PYTHONPATH|PYENV_VERSION|DJANGO_SETTINGS_MODULE"
    r"|NODE_(ENV|OPTIONS|PATH)|GO(FLAGS|PATH|ROOT|MODCACHE|TOOLCHAIN)|RUSTUP_TOOLCHAIN|JAVA_HOME"
)


@dataclass(frozen=True)
class Trials:
    """Safe to use from several threads: each run has a snapshot of its own."""

    change: Change
    checks: Checks
    deadline: float | None = None

    def run(self, repro: Repro, *, on_base: bool = False) -> Trial:
        tree = self.change.base if on_base else self.change.head
        path = placed(repro.path, {*tree.entries, *self.change.head.entries})
        if path is None:
            return Trial(Shows.NOTHING, "its path is not that of a new test file in the project")
        if len(repro.content) > MAX_CHARACTERS:
            return Trial(Shows.NOTHING, f"it is over {MAX_CHARACTERS:,} characters")
        if why := sandbox.problem():
            return Trial(Shows.NOT_RUN, f"there is no sandbox. {why}")
        try:
            trial = self._try(Repro(path, repro.content), tree)
            # The project's command may look in one folder alone.
            if trial.shows is Shows.NOT_RUN and (moved := self._beside_the_tests(path, tree)):
                trial = self._try(Repro(moved, repro.content), tree)
        except (CannotCheck, OSError) as error:
            return Trial(Shows.NOT_RUN, str(error))
        why = flaw(Repro(path, repro.content), *self._project_code)
        return Trial(Shows.NOTHING, why) if why and trial.shows is not Shows.NO_FAULT else trial

    @cached_property
    def _project_code(self) -> tuple[list[str], set[str]]:
        head = self.change.head
        sources = [path for path in head.entries if has_runner(path) and not is_test_file(path)]
        changed = (file for file in self.change.files if not is_test_side(file.path, head))
        return sources, {name for f in changed for name in syntax.defined_names(f.path, f.new_text)}

    @cached_property
    def _ignored(self) -> Ignored:
        found = find_ignored(self.change.head)
        copied = {path: at for path, at in found.copied.items() if not holds_secrets(path)}
        return replace(found, copied=copied)

    def _beside_the_tests(self, path: str, tree: Tree) -> str | None:
        suffix, name = posixpath.splitext(path)[1], posixpath.basename(path)
        folders = [
            posixpath.dirname(p) for p in tree.entries if is_test_file(p) and p.endswith(suffix)
        ]
        if not folders or posixpath.dirname(path) in folders:
            return None
        return placed(posixpath.join(min(folders, key=len), name), tree.entries)

    def _try(self, repro: Repro, tree: Tree) -> Trial:
        with_test = tree.with_entries({repro.path: tree.store(repro.content.encode())})
        # The test must not change how the project is run, unless the project has no tests.
        suites = runners.find_suites(tree, self.checks) or runners.find_suites(
            with_test, self.checks
        )
        able = [
            suite
            for suite in suites
            if (not suite.root or repro.path.startswith(f"{suite.root}/"))
            and (suite.runner.owns(repro.path) or suite.configured)
        ]
        if not able:
            return Trial(Shows.NOT_RUN, "none of the project's test commands runs such a file")
        suite = max(able, key=lambda suite: len(suite.root))
        # Never the checks' lasting snapshots: what the test left there would run unconfined.
        home = Path(tempfile.mkdtemp(prefix="sayso-")).resolve()
        try:
            return judge(repro, self._run(suite, with_test, repro.path, home))
        finally:
            remove(home)

    def _run(self, suite: Suite, tree: Tree, path: str, home: Path) -> Run:
        folder, scratch = home / "tree" / tree.repository.checkouts()[-1].name, home / "scratch"
        snapshot = Snapshot(folder, tree, home / "cache", self._ignored.environments)
        check_out(tree, folder, home / "index", self._ignored)
        for made in (scratch, snapshot.cache):
            made.mkdir()
        given = process.project_environment() | self.checks.env
        env = runners.activate(snapshot, suite.root, given, scratch)
        readable = [ASSETS, *snapshot.environments.values(), *self._ignored.linked.values()]
        if "SAYSO_PYTHON" in env and (python := interpreters.find(snapshot, suite.root, given)):
            readable += map(Path, python.sites)
            readable += [Path(python.prefix)] if python.is_virtual else map(Path, python.scripts)

        def confine(command: process.Command, cwd: Path, full: Mapping[str, str]) -> list[str]:
            return sandbox.wrap(
                command,
                cwd=cwd,
                env={name: value for name, value in full.items() if self._may_see(name, value)},
                scratch=scratch,
                writable=[folder, snapshot.cache],
                readable=readable,
            )

        job = Job(suite, snapshot, env, self._seconds(), scratch, files=[path], confine=confine)
        if self.checks.build:
            job.execute(self.checks.build)  # if it fails, the test says what it misses
        run = suite.runner.run(replace(job, timeout=self._seconds()))
        escaped = runners.escape(snapshot, scratch)
        return Run(problem=escaped) if escaped else run

    def _may_see(self, name: str, value: str) -> bool:
        is_ours = name in self.checks.env or os.environ.get(name) != value
        return is_ours or bool(_INHERITED.fullmatch(name))

    def _seconds(self) -> float:
        most = min(self.checks.timeout, MAX_SECONDS)
        return (
            most if self.deadline is None else max(0, min(most, self.deadline - time.monotonic()))
        )
