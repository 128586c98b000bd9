"""Running the project's own commands on a tree: set up, build, do the work, tear down."""

import contextlib
import tempfile
import uuid
from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path

from sayso import process, runners
from sayso.checks.context import Context
from sayso.checks.rebuilds import execute_on_fresh_output, run_on_fresh_output
from sayso.git import Tree
from sayso.runners.base import Case, Job, Run, Suite
from sayso.snapshot import Snapshot
from sayso.snapshot.moves import moved_command, moved_variables


@dataclass
class TreeSession:
    context: Context
    snapshot: Snapshot
    title: str  # for people: "old code, new tests"
    # How each of `setup`, `build`, `smoke` and `lint` that has run here ended.
    steps: dict[str, process.Finished] = field(default_factory=dict)

    def step(self, name: str, outlive: str | None = None) -> None:
        """Run one of the configured commands, if there is one."""
        command = getattr(self.context.config.checks, name)
        if command is None:
            return
        self.context.progress(f"{name}: {self.title}")
        if name == "build":
            self.snapshot.build_mark.touch()
        with self.job(runners.plain_suite(command)) as job:
            if name == "smoke":
                done = execute_on_fresh_output(self.context, job)
            else:
                done = process.run(
                    self.snapshot.wrap(moved_command(self.snapshot, command)),
                    cwd=self.snapshot.path,
                    env=job.env,
                    timeout=job.timeout,
                    outlive=outlive,
                    past_deadline=name == "teardown",  # it frees what the setup took
                )
            if escaped := runners.escape(self.snapshot, job.scratch):
                done = replace(done, code=process.NOT_STARTED, output=escaped)
        self.context.log(f"{name} on {self.title}: {command}", done.output)
        self.steps[name] = done

    def run(
        self,
        suite: Suite,
        cases: Sequence[Case] = (),
        files: Sequence[str] = (),
        *,
        bail: bool = False,
    ) -> Run:
        setup = self.steps.get("setup")
        if setup is not None and not setup.ok:
            why = process.tail(setup.output, 3)
            return Run(problem=f"The setup command failed, so no test ran: {why}")
        if not (self.snapshot.path / suite.root).is_dir():
            return Run()
        with self.job(suite) as job:
            self.context.progress(f"tests: {self.title}")
            asked = replace(job, cases=cases, files=files, bail=bail, on_output=self._show)
            run = run_on_fresh_output(self.context, asked)
            run = replace(run, problem=run.problem or runners.escape(self.snapshot, job.scratch))
        self.context.log(f"tests on {self.title}: {suite.command}", run.output)
        return run

    def list_cases(self, suite: Suite) -> Run | None:
        with self.job(suite) as job:
            return suite.runner.list_cases(job)

    @contextlib.contextmanager
    def job(self, suite: Suite) -> Iterator[Job]:
        with tempfile.TemporaryDirectory(prefix="sayso-", ignore_cleanup_errors=True) as folder:
            scratch = Path(folder).resolve()
            env = moved_variables(self.snapshot, self.context.env)
            env = runners.activate(self.snapshot, suite.root, env, scratch)
            yield Job(suite, self.snapshot, env, self.context.config.checks.timeout, scratch)

    def _show(self, chunk: bytes) -> None:
        latest = process.tail(process.plain(chunk[-400:].decode(errors="replace")), 1)
        self.context.progress(f"tests: {self.title}  {latest}")


@contextlib.contextmanager
def open_session(
    context: Context, tree: Tree, title: str, *, without: Collection[str] = (), clean: bool = False
) -> Iterator[TreeSession]:
    """`without` names ignored files that the snapshot is to lack.

    The head's own snapshot keeps what ran in it, unless it is to be `clean`. Others always are.
    """
    with contextlib.ExitStack() as stack:
        if tree is context.change.head and not (without or clean):
            snapshot = context.snapshots.head()
        else:
            snapshot = stack.enter_context(context.snapshots.other(tree, without))
        session, services = TreeSession(context, snapshot, title), uuid.uuid4().hex
        if context.config.checks.setup:
            stack.callback(process.end_tagged, services)
        stack.callback(session.step, "teardown")
        session.step("setup", outlive=services)
        session.step("build")
        yield session


class HeadSession:
    """The session on the head that checks share, so that `setup` and `build` run once for all."""

    def __init__(self, context: Context) -> None:
        self._context, self._stack = context, contextlib.ExitStack()
        self._session: TreeSession | None = None

    @property
    def steps(self) -> Mapping[str, process.Finished]:
        return self._session.steps if self._session else {}

    def open(self) -> TreeSession:
        if self._session is None:
            opening = open_session(self._context, self._context.change.head, "new code")
            self._session = self._stack.enter_context(opening)
        return self._session

    def close(self) -> None:
        self._stack.close()
