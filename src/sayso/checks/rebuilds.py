"""Keeping tests from loading ignored build output that was made from other source.

Such output is set aside while the tests run. If they miss it, the project's own build makes it
again, in the closed sandbox. If nothing does, those tests have no result.
"""

import contextlib
import hashlib
import os
import tempfile
from collections.abc import Collection, Mapping
from dataclasses import replace
from pathlib import Path

from sayso import process
from sayso.checks.context import Context
from sayso.checks.kinds import FileKind, is_test_side
from sayso.checks.outputs import Sources, build_folder
from sayso.paths import is_test_file
from sayso.runners.base import VARYING, WHOLE_COMMAND, Job, Outcome, Run, Runner, whole_command
from sayso.runners.recipes import Recipe, build, extension_recipes, recipes, runs_any
from sayso.snapshot import Snapshot

_Results = dict[str, tuple[str, str]]


def run_on_fresh_output(context: Context, job: Job) -> Run:
    """`Runner.run`, with no test's result taken from stale output."""
    if problem := _replace_installed(context, job):
        return Run(problem=problem, stale_output=True)
    stale = _Stale(job, _stale_outputs(context, job.snapshot))
    if not stale.sources:
        return job.suite.runner.run(job)
    stale.set_aside()
    try:
        # A test that names the output may wait for it, or quietly do nothing without it.
        # So may code that falls back on plain Python without its extension.
        is_extension = stale.holds_an_extension()
        lacks_extension = is_extension and not stale.build()
        if not is_extension and stale.is_named_by_tests():
            stale.build()
        run = _run(job)
        blind = stale.missed_by(run)
        while (blind or stale.holds_other_tests(run)) and stale.build():
            run = _run(job)
            blind = stale.missed_by(run)
        is_short = bool(blind) or lacks_extension
        if is_short and _built_by_user(context, job.snapshot, stale.sources):
            stale.put_back()  # the build does not work in the sandbox, and theirs is current
            return _run(job)
        return _without(run, blind, stale.explain()) if is_short else run
    finally:
        stale.put_back()


def execute_on_fresh_output(context: Context, job: Job) -> process.Finished:
    """The same for a command that starts the built program, as `checks.smoke` does."""
    runner = _ExitStatus()
    run = run_on_fresh_output(context, replace(job, suite=replace(job.suite, runner=runner)))
    if run.stale_output:
        return replace(runner.ended[0][1], code=process.NOT_STARTED, output=run.problem)
    return next(done for each, done in runner.ended if each is run)


class _ExitStatus(Runner):
    def __init__(self) -> None:
        self.ended: list[tuple[Run, process.Finished]] = []

    def run(self, job: Job) -> Run:
        done = job.execute(job.suite.command)
        run = Run({WHOLE_COMMAND: whole_command(done.code, done.output)}, exit_status_only=True)
        self.ended.append((run, done))
        return run


def _stale_outputs(context: Context, snapshot: Snapshot) -> dict[str, list[str]]:
    """The copies of the user's build output in a snapshot, each with its changed sources."""
    code = {path for file in context.code for path in (file.old_path, file.path)}
    tests = [path for path, kind in context.kinds.items() if kind is FileKind.TEST]
    changed, found = Sources(sorted(code), tests, snapshot.tree), {}

    def read(path: str, size: int) -> bytes:
        with (snapshot.path / path).open("rb") as file:
            return file.read(size)

    for path, original in context.snapshots.ignored.copied.items():
        place = snapshot.path / path
        with contextlib.suppress(OSError):  # this snapshot may lack it
            # What is newer than the user's file was built here, as by checks.build.
            if path in snapshot.tree or place.is_symlink() or _time(place) > _time(original):
                continue
            if sources := changed.of(path, read):
                found[path] = sources
    can_build = recipes(found, {s for each in found.values() for s in each}, snapshot.tree)
    return found if can_build or not _built_by_user(context, snapshot, found) else {}


def _replace_installed(context: Context, job: Job) -> str:
    """A project that is installed from a wheel lends the snapshot its built modules.

    The snapshot's own come first, so stale ones are built there. Says why they could not be.
    """
    snapshot, checks = job.snapshot, context.config.checks
    changed = [file.path for file in context.code if not file.path.endswith(".py")]
    if not changed or checks.build or checks.setup:
        return ""
    sources = Sources(changed, (), snapshot.tree)
    own = {Path(path).name for path in (*snapshot.tree.entries, *context.snapshots.ignored.copied)}
    built = {
        str(file): made_from
        for file in job.suite.runner.installed_builds(job)
        if file.name not in own and (made_from := sources.of(file.name, lambda path, size: b""))
    }
    if not built or _build_extensions(job, built) or _built_by_user(context, snapshot, built):
        return ""
    file, made_from = next(iter(built.items()))
    return (
        f"The installed {file} was not built from this version of {made_from[0]}. "
        'Set "build" under [checks] in sayso.toml, as to "pip install -e .".'
    )


def _build_extensions(job: Job, installed: Mapping[str, list[str]]) -> bool:
    snapshot, sources = job.snapshot, [source for each in installed.values() for source in each]
    names = {Path(file).name for file in installed}
    if (done := snapshot.transient / "built-extensions").exists():
        return True
    for recipe in extension_recipes(names, sources, snapshot.tree)[:1]:
        folder = snapshot.path / recipe.folder
        if not build(job, recipe) and all(_holds(folder, name) for name in names):
            done.touch()
    return done.exists()


def _holds(folder: Path, name: str) -> bool:
    return any(file.relative_to(folder).parts[0] != "build" for file in folder.rglob(name))


def _built_by_user(context: Context, snapshot: Snapshot, outputs: Mapping[str, list[str]]) -> bool:
    """Whether the user has built them since editing the very files that the snapshot holds."""
    sources = {source for each in outputs.values() for source in each}
    head, root = context.change.head, context.change.repository.root
    if any(snapshot.tree.entries.get(path) != head.entries.get(path) for path in sources):
        return False
    try:
        if any((root / path).read_bytes() != head.read(path) for path in sources if path in head):
            return False
        edited = {path: _time(_nearest(root / path)) for path in sources}
        return all(
            _time(root / path) >= max(edited[source] for source in each)
            for path, each in outputs.items()
        )
    except OSError:  # a worktree's output may be borrowed from the main checkout
        return False


def _time(place: Path) -> int:
    return place.stat().st_mtime_ns


def _nearest(place: Path) -> Path:
    """A deleted file's date is that of its folder."""
    return next(each for each in (place, *place.parents) if each.exists())


class _Stale:
    """A snapshot's stale outputs, during one job."""

    def __init__(self, job: Job, sources: Mapping[str, list[str]]) -> None:
        self.sources, self._job = dict(sources), job
        self._notes, self._has_built = job.snapshot.transient / "builds", False
        self._root, self._shelf = job.snapshot.path, job.snapshot.transient / "stale-output"

    def set_aside(self) -> None:
        for path in self.sources:
            _move(self._root / path, self._shelf / path)

    def put_back(self) -> None:
        for path in self._missing():
            _move(self._shelf / path, self._root / path)

    def _missing(self) -> list[str]:
        """Forgets those that a build, or the test command itself, has made again."""
        self.sources = {p: s for p, s in self.sources.items() if not (self._root / p).exists()}
        return list(self.sources)

    def holds_an_extension(self) -> bool:
        """One that this snapshot has not built yet."""
        sources = {source for each in self.sources.values() for source in each}
        found = extension_recipes(self.sources, sources, self._job.snapshot.tree)
        return any(not (note := self._note(r)).exists() or note.read_text() for r in found[:1])

    def is_named_by_tests(self) -> bool:
        tree = self._job.snapshot.tree
        names = {build_folder(path, tree) for path in self.sources} - {""}
        forms = ("./{}", '"{}"', "'{}'", '"{}/', "'{}/")
        words = [form.format(name) for name in names for form in forms]
        readers = (p for p in tree.mentioning(words) if self._job.suite.holds(p))
        named = any(is_test_side(path, tree) for path in readers)
        wanted = any(case.path in self.sources for case in self._job.cases)
        return (named or wanted) and not (
            self._notes.exists() or runs_any(self._job, self._recipes())
        )

    def holds_other_tests(self, run: Run) -> bool:
        """Whether tests are compiled into it, of which a whole run has shown nothing."""
        ran = {_stem(case.path or "") for case in run.cases.values()}
        compiled = (p for p in self._missing() if is_test_file(p) and self._job.suite.holds(p))
        unseen = any(_stem(path) not in ran for path in compiled)
        return unseen and not (self._job.selective or run.exit_status_only or self._has_built)

    def _recipes(self) -> list[Recipe]:
        sources = sorted({source for each in self.sources.values() for source in each})
        return recipes(self.sources, sources, self._job.snapshot.tree)

    def build(self) -> bool:
        """Try the recipes that this snapshot has not, until some output comes of one."""
        before = len(self._missing())
        for recipe in self._recipes():
            if 0 < before == len(self._missing()) and not (note := self._note(recipe)).exists():
                note.parent.mkdir(parents=True, exist_ok=True)
                note.write_text(build(self._job, recipe), errors="replace")
        self._has_built = True
        return len(self._missing()) < before

    def _note(self, recipe: Recipe) -> Path:
        """Holds how a recipe failed in this snapshot, if it has been tried."""
        name = hashlib.sha256(recipe.command.encode(errors="replace")).hexdigest()
        return self._notes / recipe.folder / name

    def missed_by(self, run: Run) -> set[str]:
        """What did not pass in a run, and goes another way once the stale output is there."""
        job, first = self._job, _results(run)
        doubted = {key for key, (outcome, _) in first.items() if outcome != Outcome.PASSED}
        if not (doubted and self._missing()):
            return set()
        if doubted <= run.cases.keys() - {WHOLE_COMMAND}:
            job = replace(job, cases=[run.cases[id] for id in sorted(doubted)], files=())
        self.put_back()
        try:
            stale = _results(_run(job))
        finally:
            self.set_aside()
        if all(stale.get(key) == first[key] for key in doubted):
            return set()
        # A flaky test, or one that depends on the others, differs for reasons of its own.
        again = _results(_run(job))
        return {key for key in doubted if _differs(first[key], stale.get(key), again.get(key))}

    def explain(self) -> str:
        path = min(self.sources, key=lambda path: (not path.endswith(".js"), len(path), path))
        notes = (note for note in map(self._note, self._recipes()) if note.exists())
        failure = next(filter(None, (note.read_text() for note in notes)), "")
        return (
            f"The tests load ignored build output, such as {path}, which was not built from this "
            f'version of {self.sources[path][0]}. Set "build" under [checks] in sayso.toml to the '
            f"command that makes it. {failure}"
        ).strip()


def _stem(path: str) -> str:
    return Path(path).name.partition(".")[0]


def _move(source: Path, target: Path) -> None:
    with contextlib.suppress(FileNotFoundError):  # a test may have deleted it
        target.parent.mkdir(parents=True, exist_ok=True)
        os.replace(source, target)


def _run(job: Job) -> Run:
    return job.suite.runner.run(replace(job, scratch=Path(tempfile.mkdtemp(dir=job.scratch))))


def _results(run: Run) -> _Results:
    """How each case, and each thing that is no case, ended."""
    found = {id: (str(case.outcome), case.message) for id, case in run.cases.items()}
    found |= {f"\0{error.path}": ("unloaded", error.message) for error in run.load_errors}
    if run.problem or not found or (run.exit_code and not run.any_red):
        found["\0"] = ("incomplete", run.problem)
    return {key: (outcome, VARYING.sub("", text)) for key, (outcome, text) in found.items()}


def _differs(
    first: tuple[str, str], stale: tuple[str, str] | None, again: tuple[str, str] | None
) -> bool:
    if again is None or again[0] != first[0]:
        return False
    return stale is None or stale[0] != first[0] or again == first != stale


def _without(run: Run, blind: Collection[str], problem: str) -> Run:
    return replace(
        run,
        cases={id: case for id, case in run.cases.items() if id not in blind},
        load_errors=[error for error in run.load_errors if f"\0{error.path}" not in blind],
        problem=problem,
        exit_status_only=False,
        stale_output=True,
    )
