"""Invented APIs in TypeScript, through the project's own compiler."""

import json
import os
import posixpath
import re
import tempfile
from collections import defaultdict
from collections.abc import Sequence
from pathlib import Path, PurePosixPath
from typing import Any

import msgspec

from sayso import process, runners
from sayso.checks.apis import model, tsc_errors
from sayso.checks.apis.model import MAX_CALLERS, TIMEOUT, is_program, overlay, unchecked
from sayso.checks.context import Context
from sayso.errors import CannotCheck
from sayso.git import FileChange, Tree
from sayso.report import Result

SUFFIXES = (".ts", ".tsx", ".mts", ".cts")
_MAX_CONFIGS = 8
_OUR_CONFIG = "tsconfig.sayso.json"
_SUPPRESSION = re.compile(r"@ts-(?=ignore|nocheck|expect-error)")
# After an error of syntax or configuration, tsc looks at no types.
_STOPPED = re.compile(r"(?m)^(?:\S*\.json\(\S+ )?error TS.*|.*error TS1(?:00\d|109|128):.*")
_EXPORT = re.compile(
    r"^export\s+(?:(?:declare|abstract|async)\s+)*"
    r"(?:function\*?|class|const|let|var|enum|interface|type)\s+([\w$]+)",
    re.MULTILINE,
)


class _TsConfig(msgspec.Struct, rename="camel"):
    compiler_options: dict[str, Any] = {}
    files: list[str] = []
    references: list[dict[str, Any]] = []


def check(context: Context, files: Sequence[FileChange]) -> tuple[int, Result]:
    """How many of the files were checked, and what was found."""
    head, readable = context.change.head, {file.path for file in context.readable}
    changed = [f.path for f in files if f.path in readable and "@ts-nocheck" not in f.old_text]
    gone = set[str]().union(*map(_removed, files))
    callers = _callers(head, gone, readable)
    checked, found = 0, model.too_many_callers(callers)
    for config, paths in _by_config(head, [*changed, *callers[:MAX_CALLERS]]).items():
        try:
            found += _check_project(context, config, paths, changed, gone)
            checked += len(set(paths).intersection(changed))
        except CannotCheck as error:
            more = f" and {len(paths) - 1} more" if paths[1:] else ""
            found += unchecked(f"APIs in {paths[0]}{more}", str(error))
    return checked, found


def _callers(head: Tree, gone: set[str], changed: set[str]) -> list[str]:
    paths = head.mentioning(gone, [f"*{suffix}" for suffix in SUFFIXES], whole=True)
    return [path for path in paths if is_program(path, SUFFIXES) and path not in changed]


def _by_config(head: Tree, paths: Sequence[str]) -> dict[str, list[str]]:
    """Under the nearest tsconfig.json, or else under ""."""
    groups = defaultdict(list)
    for path in paths:
        configs = (str(folder / "tsconfig.json") for folder in PurePosixPath(path).parents)
        groups[next((config for config in configs if config in head), "")].append(path)
    return groups


def _check_project(
    context: Context, config: str, paths: list[str], changed: list[str], gone: set[str]
) -> Result:
    if not config:
        raise CannotCheck("No tsconfig.json covers it.")
    found = Result()
    with tempfile.TemporaryDirectory(prefix="sayso-") as scratch:
        compiler = _Compiler(context, posixpath.dirname(config), Path(scratch).resolve())
        for chosen, members in compiler.assign(config, paths).items():
            errors = [e for e in compiler.errors(chosen, members, changed) if e.path in members]
            included = set(compiler.files(chosen))
            found += tsc_errors.TscJudge(context.change, errors, included, gone).result()
    return found


def _removed(file: FileChange) -> set[str]:
    """The exports that a file loses, and its own name if it goes away."""
    names = set(_EXPORT.findall(file.old_text)) - set(_EXPORT.findall(file.new_text))
    if file.new is None or file.old_path != file.path:
        names.add(PurePosixPath(re.sub(r"/index\.\w+$", "", file.old_path)).stem)
    return names


class _Compiler:
    def __init__(self, context: Context, root: str, scratch: Path) -> None:
        self._snapshot = context.snapshots.head()
        self._tree = self._snapshot.tree
        self._scratch = scratch
        self._env = runners.activate(self._snapshot, root, context.env, scratch)
        self._configs: dict[str, _TsConfig] = {}
        folders = (self._snapshot.path / f for f in PurePosixPath(root, "tsconfig.json").parents)
        programs = (folder / "node_modules/.bin/tsc" for folder in folders)
        self._program = next((str(program) for program in programs if program.exists()), "")
        if not self._program:
            raise CannotCheck("The project's TypeScript is not installed. Install its packages.")

    def assign(self, nearest: str, paths: Sequence[str]) -> dict[str, list[str]]:
        """Each file under the configuration that includes it, or else under the nearest one."""
        folder = posixpath.dirname(nearest)
        referred = (str(entry.get("path")) for entry in self._config(nearest).references)
        others = [posixpath.normpath(posixpath.join(folder, path)) for path in referred]
        beside = sorted((self._snapshot.path / folder).glob("tsconfig.*.json"))
        others += [posixpath.join(folder, file.name) for file in beside]
        options = [c for c in dict.fromkeys([nearest, *others]) if c in self._tree][:_MAX_CONFIGS]
        assigned = defaultdict(list)
        for path in paths:
            assigned[next((c for c in options if path in self.files(c)), nearest)].append(path)
        return assigned

    def files(self, config: str) -> list[str]:
        return self._config(config).files

    def errors(
        self, config: str, paths: Sequence[str], changed: Sequence[str]
    ) -> list[tsc_errors.TscError]:
        """Compile these files, and what they import, with no ignore comment in the changed ones."""
        texts = {p: _SUPPRESSION.sub("@no-", self._tree.text(p)) for p in paths if p in changed}
        ours = posixpath.join(posixpath.dirname(config), _OUR_CONFIG)
        view = Path(tempfile.mkdtemp(dir=self._scratch))
        overlay(self._snapshot.path, {**texts, ours: self._narrowed(config, paths)}, view)
        done = self._run(view, "--project", ours, "--pretty", "false")
        if stopped := _STOPPED.search(done.output):
            raise CannotCheck(f"tsc stopped: {stopped[0]}")
        if not (done.ok or "error TS" in done.output):
            raise CannotCheck(f"tsc stopped: {process.tail(done.output, 2)}")
        return tsc_errors.parse(done.output)

    def _narrowed(self, config: str, paths: Sequence[str]) -> str:
        """A configuration for these files and the ambient declarations, which writes nothing."""
        folder, options = posixpath.dirname(config), self._config(config).compiler_options
        ambient = [path for path in self.files(config) if re.search(r"\.d\.[cm]?ts$", path)]
        declaring = ["declare global", "declare module", "<reference", "jest-dom"]
        ambient += set(self._tree.mentioning(declaring, ["*.ts", "*.tsx"])) & {*self.files(config)}
        writing = {"composite", "incremental", "noCheck", "emitDeclarationOnly", "declarationMap"}
        off = dict.fromkeys(writing.intersection(options), False) | {"tsBuildInfoFile": None}
        ours = {
            "extends": f"./{posixpath.basename(config)}",
            "compilerOptions": {**off, "noEmit": True, "skipLibCheck": True},
            "include": [],
            "files": [posixpath.relpath(f"/{p}", f"/{folder}") for p in (*paths, *ambient)],
        }
        return json.dumps(ours)

    def _config(self, config: str) -> _TsConfig:
        if config not in self._configs:
            done = self._run(self._snapshot.path, "--project", config, "--showConfig")
            try:
                shown = msgspec.json.decode(done.output, type=_TsConfig)
            except msgspec.DecodeError:
                why = process.tail(done.output, 2)
                raise CannotCheck(f"tsc cannot read {config}: {why}") from None
            folder = posixpath.dirname(config)
            shown.files = [os.path.normpath(posixpath.join(folder, p)) for p in shown.files]
            self._configs[config] = shown
        return self._configs[config]

    def _run(self, cwd: Path, *arguments: str) -> process.Finished:
        done = process.run(
            [self._program, *arguments], cwd=cwd, env=self._env, timeout=TIMEOUT, keep=2**24
        )
        if done.timed_out:
            raise CannotCheck(f"tsc took over {TIMEOUT} s.")
        return done
