"""`cargo test` on stable Rust, test by test."""

import contextlib
import os
import posixpath
import re
import tomllib
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace

import msgspec

from sayso import process, shell, syntax
from sayso.git import Tree
from sayso.git.trees import decode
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
    merged,
    within,
)
from sayso.runners.libtest import CargoOutput, CargoTarget, Section

_MAX_SELECTED = 500
# These change only what is printed, which has to be read.
_DISPLAY = re.compile(r"-q|--quiet|-v+|--verbose|--no-?capture|--show-output|--no-fail-fast")
_REPLACED = ("--target-dir", "--message-format", "--format", "--color")
_CHOOSES_TARGETS = re.compile(r"--(lib|doc|all-targets|(bin|test|example|bench)(s|es|=.*)?)")
_DOC_TEST = re.compile(r"(.+?) - (.*?) ?\(line (\d+)\)")
_DOC_MARK = " (doc test "
_BROKEN_BUILD = re.compile(
    r"failed to (parse|load) manifest|^ *--> .*Cargo\.toml|custom build", re.M
)


class _CargoPackage(msgspec.Struct):
    targets: list[CargoTarget]


class _Metadata(msgspec.Struct):
    packages: list[_CargoPackage]


class Cargo(Runner):
    name = "cargo"
    suffixes = (".rs",)
    lone_call = True
    version_command = ("cargo", "--version")

    def detect(self, tree: Tree) -> list[Suite]:
        roots = toolchain.outermost(files_named(tree, "Cargo.toml"))
        return [Suite(self, root, _default_command(tree, root)) for root in roots]

    def recognises(self, command: str, tree: Tree) -> bool:
        words = shell.split_variables(shell.simple_words(command))[1]
        return [word for word in words if not word.startswith("+")][:2] == ["cargo", "test"]

    def run(self, job: Job) -> Run:
        runs = []
        for ours, filters in _selections(job):
            run = _execute(job, ours, filters)
            if ours and run.exit_code and not (run.cases or run.load_errors):
                return _execute(job)  # The command's own packages or features rule a target out.
            runs.append(run)
        whole = merged(runs)
        return replace(whole, load_errors=whole.load_errors[:1])

    def list_cases(self, job: Job) -> Run | None:
        return _execute(job, (), ["--list"])

    def mix(self, path: str, code: bytes | None, tests: bytes | None) -> bytes | None:
        if code is None or tests is None:
            return code
        if posixpath.basename(path) == "Cargo.toml":
            return _with_test_tables(code, tests)
        if not self.owns(path):
            return code
        mixed = syntax.with_tests_from(path, decode(code), decode(tests))
        return code if mixed == decode(code) else mixed.encode()


CARGO = Cargo()


def _default_command(tree: Tree, root: str) -> str:
    with contextlib.suppress(tomllib.TOMLDecodeError, RecursionError):
        workspace = tomllib.loads(tree.text(posixpath.join(root, "Cargo.toml"))).get("workspace")
        if isinstance(workspace, dict) and "default-members" in workspace:
            return "cargo test"
    return "cargo test --workspace"


def _with_test_tables(code: bytes, tests: bytes) -> bytes:
    """A manifest with the other version's test targets and development dependencies."""

    def tables(manifest: bytes, for_tests: bool) -> bytes:
        heading = re.compile(rb"\[\[test\]\]|\[[^\]\n]*dev-dependencies")
        parts = re.split(rb"(?m)^(?=\[)", manifest)
        return b"".join(part for part in parts if bool(heading.match(part)) == for_tests)

    if tables(code, True).strip() == tables(tests, True).strip():
        return code
    return tables(code, False) + b"\n" + tables(tests, True)


def _call(job: Job) -> tuple[dict[str, str], list[str], list[str]]:
    """The command's variables, its words for cargo, and its words for the test binaries."""
    variables, words = shell.split_variables(shell.simple_words(job.suite.command))
    words = [
        word
        for before, word in zip(["", *words], words, strict=False)
        if not (_DISPLAY.fullmatch(word) or before in _REPLACED or word.split("=")[0] in _REPLACED)
    ]
    end = words.index("--") if "--" in words else len(words)
    return variables, words[:end], words[end + 1 :]


def _execute(job: Job, ours: Sequence[str] = (), filters: Sequence[str] = ()) -> Run:
    variables, cargo, binaries = _call(job)
    command = [*cargo, "--no-fail-fast", "--message-format=json", *ours, "--", *binaries, *filters]
    transcript = CargoOutput()
    done = toolchain.execute_by_line(
        job, command, {**variables, **prepare_target(job)}, transcript.add
    )
    output, problem = "\n".join(transcript.shown), job.unfinished(done)
    if not (done.ok or problem or transcript.sections):
        return _unbuilt(job, transcript.compile_errors, done.code, output)
    cases = {}
    for section in transcript.sections:
        source = job.snapshot.relative(section.target.src_path) or section.target.name
        cases.update({case.id: case for case in _cases(job, section, source, "--list" in filters)})
        if not (section.whole or problem):
            problem = (
                f"The tests of {source} ended early, or their results do not add up. "
                "Look for process::exit, a crash, or a test that prints result lines."
            )
    return Run(cases, (), problem, done.code, output)


def _unbuilt(job: Job, errors: list[str], code: int, output: str) -> Run:
    """Cargo builds every target before it runs any, so one error stops them all."""
    if errors or _BROKEN_BUILD.search(output):
        message = "\n".join([*errors, output][0].splitlines()[:8])
        return Run({}, [LoadError(job.suite.root, message)], "", code, output)
    problem = f'cargo could not build the tests. Run "cargo fetch".\n{process.tail(output, 4)}'
    return Run({}, (), problem, code, output)


def prepare_target(job: Job) -> Mapping[str, str]:
    """Ready the snapshot's own target folder, and return the variables that lead cargo to it."""
    target = job.snapshot.cache / "cargo-target"
    target.mkdir(parents=True, exist_ok=True)
    stamp = target / "sayso-last-build"
    if stamp.exists():
        # Cargo rebuilds only from files that are dated after the last build began.
        built = stamp.stat().st_mtime_ns
        for path in job.snapshot.tree.entries:
            with contextlib.suppress(OSError):
                stat = os.lstat(file := f"{job.snapshot.path}/{path}")
                if stat.st_mtime_ns < built < stat.st_ctime_ns:
                    os.utime(file, follow_symlinks=False)
    stamp.touch()
    return {
        "CARGO_TARGET_DIR": str(target),
        "CARGO_BUILD_BUILD_DIR": str(target),
        "CARGO_TERM_QUIET": "false",
        "CARGO_TERM_VERBOSE": "false",
        "RUST_TEST_NOCAPTURE": "0",
    }


def _selections(job: Job) -> list[tuple[list[str], list[str]]]:
    """The calls that cover a job: the targets of each, and its name filters."""
    _, cargo, binaries = _call(job)
    may_choose = job.selective and not any(map(_CHOOSES_TARGETS.fullmatch, cargo))
    if not (may_choose and (targets := _targets(job))):
        return [([], [])]
    flags = {_flag_of(case, targets) for case in job.cases}
    for path in filter(CARGO.owns, job.files):
        flags.update(_flags_of(path, targets, job.snapshot.tree))
    # Filters add up, so ours would widen one of the user's.
    filters = [] if binaries else _name_filters(job)
    calls = [(sorted(flags - {"", "--doc"}), filters), (sorted(flags & {"--doc"}), [])]
    return [call for call in calls if call[0]]


def _flag_of(case: Case, targets: Mapping[str, str]) -> str:
    return "--doc" if _DOC_MARK in case.id else targets.get(case.id.partition("::")[0], "")


def _flags_of(path: str, targets: Mapping[str, str], tree: Tree) -> list[str]:
    if path not in tree:
        return []
    around = [flag for root, flag in targets.items() if within(path, posixpath.dirname(root))]
    own = [targets[path]] if path in targets else around
    has_examples = "--lib" in own and re.search(r"```|include_str!", tree.text(path))
    return [*own, "--doc"] if has_examples else own


def _name_filters(job: Job) -> list[str]:
    """A target's own `main` takes none."""
    names = [case.id.partition("::")[2] for case in job.cases if _DOC_MARK not in case.id]
    by_name = not (job.files or job.suite.configured) and len(names) <= _MAX_SELECTED
    return names if by_name and all(names) else []


def _targets(job: Job) -> dict[str, str]:
    """The flag that selects each target, by its root file."""
    command = ["cargo", "metadata", "--no-deps", "--offline", "--format-version=1"]
    done = process.run(
        command, cwd=job.cwd, env=job.env, timeout=job.timeout, keep=2**24, separate_stderr=True
    )
    try:
        packages = msgspec.json.decode(done.output, type=_Metadata).packages
    except msgspec.DecodeError:
        return {}
    return {
        path: "--lib" if target.is_library else f"--{target.kind[0]}={target.name}"
        for package in packages
        for target in package.targets
        if target.kind != ("custom-build",) and (path := job.snapshot.relative(target.src_path))
    }


def _cases(job: Job, section: Section, source: str, listing: bool) -> Iterator[Case]:
    tree = job.snapshot.tree
    if not (section.harnessed or section.outcomes or listing):
        outcome = Outcome.FAILED if section.failed else Outcome.PASSED
        yield Case(source, source, ("main",), outcome)
    examples: Counter[tuple[str, str]] = Counter()
    for test in sorted(section.outcomes, key=_doc_line):
        outcome = section.outcomes[test]
        message = "" if outcome is Outcome.PASSED else "\n".join(section.details.get(test, ()))
        if section.doc and (doc := _DOC_TEST.fullmatch(test)):
            path, item = _doc_file(tree, doc[1], source), doc[2] or "the module"
            examples[path, item] += 1
            name = f"{item}{_DOC_MARK}{examples[path, item]})"
            yield Case(f"{path}::{name}", path, (name,), outcome, int(doc[3]), message)
        else:
            path, inner = _file_of(tree, source, test.split("::"))
            line = _line_of(tree.text(path), inner)
            yield Case(f"{source}::{test}", path, tuple(inner), outcome, line, message)


def _doc_line(test: str) -> int:
    return int(doc[3]) if (doc := _DOC_TEST.fullmatch(test)) else 0


def _doc_file(tree: Tree, shown: str, source: str) -> str:
    """rustdoc names a file from the workspace's folder, which is somewhere above the source."""
    parts = source.split("/")
    paths = (posixpath.normpath("/".join([*parts[:end], shown])) for end in range(len(parts)))
    return next((path for path in paths if path in tree), source)


def _file_of(tree: Tree, source: str, parts: list[str]) -> tuple[str, list[str]]:
    """The file that holds a test, and the test's path within that file."""
    path, start, folder = source, 0, posixpath.dirname(source)
    for depth, module in enumerate(parts[:-1], 1):
        folder = posixpath.join(folder, module.removeprefix("r#"))
        inline = re.search(rf"\bmod\s+{re.escape(module)}\s*\{{", tree.text(path))
        for file in (f"{folder}.rs", f"{folder}/mod.rs"):
            if file in tree and not inline:
                path, start = file, depth
    return path, parts[start:]


def _line_of(text: str, inner: list[str]) -> int | None:
    """Where the innermost of the names is declared. A macro may have made the last ones up."""
    at = None
    for name in inner:
        if found := re.compile(rf"\b(?:mod|fn)\s+{re.escape(name)}\b").search(text, at or 0):
            at = found.start()
    return None if at is None else text.count("\n", 0, at) + 1
