"""`go test`, test by test."""

import posixpath
import re
import time
from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from sayso import process, shell
from sayso.git import Tree
from sayso.runners import toolchain
from sayso.runners.base import (
    Case,
    Job,
    LoadError,
    Outcome,
    Run,
    Runner,
    Suite,
    files_named,
    within,
)
from sayso.runners.go_events import GoEvents, GoPackage

# How often a package is started again for the tests that a panic kept from running.
MAX_RESTARTS = 20
_MAX_SELECTED = 500
_MAIN = "TestMain"
_FLAGS = ("-json", "-count=1")
_FUNCTION = re.compile(r"^func\s+(\([^)\n]*\)\s*)?((?:Test|Example|Fuzz)\w*)\s*\(", re.MULTILINE)
_SUBSTITUTION = re.compile(r"\$\([^()]*\)|\$\{?\w+\}?")
_SWITCHES = re.compile(
    r"--?(a|n|v|x|race|msan|asan|cover|short|failfast|fullpath|benchmem|json|trimpath|work"
    r"|buildvcs|linkshared|modcacherw|artifacts)"
)
_NO_DEPENDENCIES = re.compile(
    r"dial tcp|module lookup disabled|reading https?://|Get \"https?://|toolchain not available"
    r"|requires go >= |C compiler \S+ not found"
)
_ADDRESS = re.compile(r"0x[0-9a-f]{8,}")


class Go(Runner):
    name = "go"
    suffixes = (".go",)
    lone_call = True
    version_command = ("go", "version")

    def detect(self, tree: Tree) -> list[Suite]:
        modules = _modules(tree)
        tested = {_module_of(p, modules) for p in tree.entries if p.endswith("_test.go")}
        roots = toolchain.folders(f"{folder}/go.mod".lstrip("/") for folder in modules)
        return [Suite(self, root, "go test ./...") for root in roots if root in tested]

    def recognises(self, command: str, tree: Tree) -> bool:
        return _GoCommand.of(_SUBSTITUTION.sub("x", command)) is not None

    def run(self, job: Job) -> Run:
        return _GoRun(job).run()

    def list_cases(self, job: Job) -> Run | None:
        return _GoRun(job).listing()


GO = Go()


@dataclass(frozen=True)
class _GoCommand:
    """A `go test` command, taken apart."""

    variables: Mapping[str, str]
    flags: Sequence[str]
    packages: Sequence[str]
    rest: Sequence[str]  # from -args on

    @classmethod
    def of(cls, command: str) -> "_GoCommand | None":
        variables, words = shell.split_variables(shell.simple_words(command))
        if words[:2] != ["go", "test"] or {"-C", "-c"} & set(words):
            return None
        end = words.index("-args") if "-args" in words else len(words)
        flags, packages, is_value = [], [], False
        for word in words[2:end]:
            is_flag = word.startswith("-")
            if is_flag or is_value:
                flags.append(word)
            else:
                packages.append(word)
            is_value = is_flag and "=" not in word and not _SWITCHES.fullmatch(word)
        return cls(variables, flags, packages, words[end:])

    @property
    def filters(self) -> bool:
        return any(re.match(r"--?(test\.)?run(=|$)", flag) for flag in self.flags)

    @property
    def takes_folders(self) -> bool:
        return all(package.startswith(".") for package in self.packages)

    def covers(self, folder: str) -> bool:
        """Whether the command tests a folder, given from where it runs."""
        patterns = (posixpath.normpath(pattern) for pattern in self.packages or ["."])
        return any(
            within(folder, p[:-3].rstrip("/")) if p.endswith("...") else p == folder
            for p in patterns
        )


class _GoRun:
    """One job's calls of `go test`, and the cases that they add up to."""

    def __init__(self, job: Job) -> None:
        self.job = job
        self.tree = job.snapshot.tree
        self.call = _GoCommand.of(job.suite.command)
        self.modules = _modules(self.tree)
        self.cases: dict[str, Case] = {}
        self.load_errors: list[LoadError] = []
        self.problem = ""
        self.functions = _test_functions(self.tree, job.suite.root)

    def run(self) -> Run:
        deadline = time.monotonic() + self.job.timeout
        folders, names = self._selection()
        if folders is not None and not folders:
            return Run()
        done, events = self._execute(folders, names, self.job.timeout)
        for import_path, package in events.packages.items():
            folder, wanted = self._folder(import_path), names
            for _ in range(MAX_RESTARTS):
                if not (wanted := self._read(folder, package, wanted)) or self.problem:
                    break
                again = self._execute([folder], wanted, deadline - time.monotonic())[1]
                package = again.packages[import_path]  # noqa: PLW2901
        return self._result(done, events)

    def listing(self) -> Run:
        done, events = self._execute(None, None, self.job.timeout, "-list=.", "-vet=off")
        for import_path, package in events.packages.items():
            folder = self._folder(import_path)
            if package.did_not_load:
                self._load_error(folder, package)
            for test in package.listed:
                self._add(folder, test, Outcome.LISTED)
        return self._result(done, events)

    def _selection(self) -> tuple[list[str] | None, set[str] | None]:
        """The folders and the top-level tests to run. None stands for all."""
        job, call = self.job, self.call
        if not (job.selective and call and call.takes_folders):
            return None, None
        wanted = _wanted(job)
        folders = [f for f in wanted if self._has_tests(f) and call.covers(self._from_root(f))]
        names = set[str]().union(*(wanted[folder] for folder in folders))
        return folders, None if _MAIN in names or len(names) > _MAX_SELECTED else names

    def _has_tests(self, folder: str) -> bool:
        own = _module_of(self.job.suite.root, self.modules)
        return folder in self.functions and _module_of(folder, self.modules) == own

    def _execute(
        self, folders: Iterable[str] | None, names: set[str] | None, timeout: float, *extra: str
    ) -> tuple[process.Finished, GoEvents]:
        job, call, events = self.job, self.call, GoEvents()
        env = self._workspace()
        command: process.Command
        if call is None:
            ours = " ".join(("go test", *_FLAGS, *extra))
            command = re.sub(r"\bgo\s+test\b", ours, job.suite.command, count=1)
        else:
            packages = [f"./{self._from_root(f)}" for f in folders] if folders else call.packages
            if names is not None and not call.filters:
                extra = (*extra, f"-run=^({'|'.join(sorted(names))})$")
            # Packages go first: after a flag that go does not know, all words are the test's.
            command = ["go", "test", *packages, *_FLAGS, *extra, *call.flags, *call.rest]
            env.update(call.variables)
        done = toolchain.execute_by_line(replace(job, timeout=timeout), command, env, events.add)
        self.problem = self.problem or job.unfinished(done)
        return done, events

    def _read(self, folder: str, package: GoPackage, wanted: set[str] | None) -> set[str]:
        """Take in one package's run, and return the tests that a crash kept from running."""
        for test, outcome in package.outcomes.items():
            self._add(folder, test, outcome, str(package.printed[test]))
        declared = {name for name in self.functions.get(folder, ()) if name[0] != "."} - {_MAIN}
        left = (declared if wanted is None else declared & wanted) - package.outcomes.keys()
        if package.did_not_load:
            self._load_error(folder, package)
        elif package.ending is Outcome.FAILED:
            return self._read_failure(folder, package, left)
        elif not package.summed_up or package.running:
            self._read_early_end(folder, package, left)
        return set()

    def _read_failure(self, folder: str, package: GoPackage, left: set[str]) -> set[str]:
        printed = package.printed
        if not any(printed[test].crash for test in package.outcomes):
            # No finished test shows the crash, so it belongs to those that were running.
            for test in package.running:
                self._add(folder, test, Outcome.FAILED, str(printed[test]) or "It exited.")
            left -= package.running
        if not (Outcome.FAILED in package.outcomes.values() or package.running):
            self._add(folder, _MAIN, Outcome.FAILED, str(printed[""]))
        elif not package.summed_up and self.call and not self.call.filters:
            return left
        return set()

    def _read_early_end(self, folder: str, package: GoPackage, left: set[str]) -> None:
        if package.started:
            self.problem = self.problem or (
                f"The tests of {folder or '.'} ended early, with status 0. Look for a call of Exit."
            )
        elif package.ending is Outcome.PASSED:
            for test in left:
                self._add(folder, test, Outcome.SKIPPED, "TestMain ended without running it.")

    def _add(self, folder: str, test: str, outcome: Outcome, message: str = "") -> None:
        functions = self.functions.get(folder, {})
        top, *below = test.split("/")
        own = f".{below[0]}" if below and f".{below[0]}" in functions else top
        path, line = functions.get(own, (None, None))
        steady = _ADDRESS.sub("0x", test.replace(str(self.job.snapshot.path), ""))
        id = f"{folder or '.'}::{steady}"
        if id not in self.cases or not self.cases[id].outcome.red:
            message = "" if outcome is Outcome.PASSED else message
            self.cases[id] = Case(id, path, (own.lstrip("."),), outcome, line, message)

    def _load_error(self, folder: str, package: GoPackage) -> None:
        message = package.build_error or str(package.printed[""])
        if _NO_DEPENDENCIES.search(package.build_error):
            self.problem = (
                self.problem or f'Go cannot build here. Run "go mod download".\n{message}'
            )
        else:
            self.load_errors.append(LoadError(folder, message))

    def _result(self, done: process.Finished, events: GoEvents) -> Run:
        output = "\n".join(events.shown)
        if not (done.ok or self.problem or events.packages):
            if re.search(r"go\.(mod|work):\d+:", output) and not _NO_DEPENDENCIES.search(output):
                self.load_errors.append(LoadError(self.job.suite.root, process.tail(output, 4)))
            else:
                self.problem = f"go test did not start. Run it by hand.\n{process.tail(output, 4)}"
        return Run(self.cases, self.load_errors, self.problem, done.code, output)

    def _workspace(self) -> dict[str, str]:
        """Go looks for go.work in every folder above, and refuses a module that is not in it."""
        job = self.job
        for folder in (Path(job.suite.root), *Path(job.suite.root).parents):
            if (file := job.snapshot.path / folder / "go.work").is_file():
                used = re.findall(r"[^\s()\"]+", file.read_text(errors="replace"))
                member = posixpath.relpath(job.suite.root or ".", folder)
                if member == "." or member in map(posixpath.normpath, used):
                    return {"GOWORK": str(file)}
        return {"GOWORK": "off"}

    def _folder(self, import_path: str) -> str:
        own = _module_of(self.job.suite.root, self.modules)
        owners = [f for f, name in self.modules.items() if within(import_path, name)]
        if not owners:
            return self.job.suite.root
        folder = max(owners, key=lambda f: (len(self.modules[f]), f == own))
        return f"{folder}{import_path.removeprefix(self.modules[folder])}".strip("/")

    def _from_root(self, folder: str) -> str:
        return posixpath.relpath(f"/{folder}", f"/{self.job.suite.root}")


def _wanted(job: Job) -> dict[str, set[str]]:
    """The top-level tests that a job asks for, by folder."""
    wanted: defaultdict[str, set[str]] = defaultdict(set)
    for case in job.cases:
        folder, _, test = case.id.partition("::")
        wanted["" if folder == "." else folder].add(test.partition("/")[0])
    for path in job.files:
        found = _FUNCTION.findall(job.snapshot.tree.text(path))
        # A suite's methods run under a test whose name the file does not tell.
        wanted[posixpath.dirname(path)].update(_MAIN if method else name for method, name in found)
    return wanted


def _modules(tree: Tree) -> dict[str, str]:
    """Each module's folder and name."""
    manifests = files_named(tree, "go.mod")
    tree.preload(manifests)
    named = {p: re.search(r'^\s*module\s+"?([^\s"]+)', tree.text(p), re.M) for p in manifests}
    return {posixpath.dirname(path): match[1] if match else "?" for path, match in named.items()}


def _module_of(path: str, modules: Iterable[str]) -> str | None:
    return max((f for f in modules if within(path, f)), key=len, default=None)


def _test_functions(tree: Tree, root: str) -> dict[str, dict[str, tuple[str, int]]]:
    """By folder, the file and line of each test function. A method's name starts with a dot."""
    paths = [p for p in tree.entries if p.endswith("_test.go") and within(p, root)]
    tree.preload(paths)
    functions: dict[str, dict[str, tuple[str, int]]] = {}
    for path in paths:
        found = functions.setdefault(posixpath.dirname(path), {})
        text, line, at = tree.text(path), 1, 0
        for match in _FUNCTION.finditer(text):
            line, at = line + text.count("\n", at, match.start()), match.start()
            found.setdefault(f".{match[2]}" if match[1] else match[2], (path, line))
    return functions
