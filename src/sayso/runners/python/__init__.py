"""Python: pytest, unittest and Django's runner, in the project's own environment."""

import re
from collections.abc import Mapping
from dataclasses import replace
from pathlib import Path

from sayso.git import Tree
from sayso.runners.base import Job, Run, Runner, Suite, Version
from sayso.runners.python import interpreters, journal, layout, pytest_config, wrappers
from sayso.runners.python.deep import PythonDeep
from sayso.runners.python.environment import PythonEnvironment
from sayso.runners.python.installs import find_installs
from sayso.snapshot import Snapshot

_PYTEST = re.compile(r"(?<![\w.-])(-m)?(pytest|py\.test)(-3)?(?![\w-]|\.(?!main))")
_UNITTEST = re.compile(
    r"-m ?unittest\b|\bunittest\.(main|TextTestRunner)\b|\bruntests\.py\b"
    r"|(manage\.py|-m ?django|django-admin) +test\b"
)
_NO_PYTHON = (
    "No working Python was found for this project. Create its virtual environment, activate it, "
    "or put python on PATH."
)
_BUILT = ("*.so", "*_pb2.py")


class _PythonRunner(Runner):
    suffixes = (".py", ".pyi", ".pyx")

    def run(self, job: Job, *, listing: bool = False) -> Run:
        if (python := interpreters.find(job.snapshot, job.suite.root, job.env)) is None:
            return Run(problem=_NO_PYTHON, exit_code=127)
        return self._record(job, python.has_pytest, listing)

    def _record(self, job: Job, has_pytest: bool, listing: bool) -> Run:
        return journal.record(job, job.suite.command, "SAYSO_UNITTEST", listing=listing)

    def list_cases(self, job: Job) -> Run | None:
        return self.run(job, listing=True)

    def version(self, checkout: Snapshot, root: str, env: Mapping[str, str]) -> Version | None:
        if (python := interpreters.find(checkout, root, env)) is None:
            return None
        return Version("interpreter", f"Python {python.version}, {python.executable}")

    def installed_builds(self, job: Job) -> list[Path]:
        python = interpreters.find(job.snapshot, job.suite.root, job.env)
        copies = map(Path, find_installs(job.snapshot, python.sites).copies if python else ())
        return [file for copy in copies for name in _BUILT for file in copy.rglob(name)]


class Pytest(_PythonRunner):
    name = "pytest"
    deep = PythonDeep(takes_files=True)
    mix = staticmethod(pytest_config.mix)

    def detect(self, tree: Tree) -> list[Suite]:
        return [Suite(self, p.root, p.command) for p in layout.plans(tree) if p.uses_pytest]

    def recognises(self, command: str, tree: Tree) -> bool:
        # A command that names unittest runs it, whatever the test files in it mention.
        indirect = not _UNITTEST.search(command) or "runtests" in command
        return wrappers.runs(_PYTEST, command, tree, depth=4 if indirect else 0)

    def _record(self, job: Job, has_pytest: bool, listing: bool) -> Run:
        lacks_pytest = not (job.suite.configured or has_pytest)
        if lacks_pytest and (plain := layout.unittest_command(job.snapshot.tree, job.suite.root)):
            run = journal.record(job, plain, "SAYSO_UNITTEST", listing=listing)
            return replace(run, stand_in=Unittest.name)
        plugins = ",".join(filter(None, ["sayso_pytest", job.env.get("PYTEST_PLUGINS")]))
        job = replace(job, env={**job.env, "PYTEST_PLUGINS": plugins})
        return journal.record(job, job.suite.command, "SAYSO_PYTEST", listing=listing)


class Unittest(_PythonRunner):
    name = "unittest"
    deep = PythonDeep(takes_files=False)

    def detect(self, tree: Tree) -> list[Suite]:
        return [Suite(self, p.root, p.command) for p in layout.plans(tree) if not p.uses_pytest]

    def recognises(self, command: str, tree: Tree) -> bool:
        return wrappers.runs(_UNITTEST, command, tree) and not PYTEST.recognises(command, tree)

    def mix(self, path: str, code: bytes | None, tests: bytes | None) -> bytes | None:
        return tests if path.rpartition("/")[2] == "runtests.py" else code


PYTEST, UNITTEST, ENVIRONMENT = Pytest(), Unittest(), PythonEnvironment()
