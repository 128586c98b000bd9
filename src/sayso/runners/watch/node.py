"""Watching JavaScript and TypeScript. The other end is node/js/watch.cjs.

Only probes in the source get through every transpiler. They add no line, are valid in both
languages, and do nothing where the other end is missing, as in a browser.
"""

import contextlib
import json
import re
from collections.abc import Collection, Iterator, Sequence
from pathlib import Path

from sayso.git import Tree
from sayso.paths import is_beside_product
from sayso.runners.coverage import Coverage
from sayso.runners.node.environment import ASSETS
from sayso.runners.watch.base import (
    PROBE_NAME,
    Watcher,
    WatchRequest,
    adding_to,
    inserted,
    is_plain_text,
    new_log,
    rows_of,
    source_of,
)
from sayso.snapshot import Snapshot
from sayso.syntax.runnable import Probe

_DIRECTIVES = re.compile(r"""(\s*(['"])use [\w :]+\2;?)*""")
_SETTINGS = ("*package.json", "*jest*.config.*", "*vite*.config.*", "*.nycrc*")
_FLOORS = ("coverageThreshold", "thresholds", "check-coverage", "checkCoverage")
_ALWAYS_ON = re.compile(r"""collectCoverage['"]?\s*:(?!\s*false)|\benabled\s*:(?!\s*false)""")
_OUT_OF_SIGHT = re.compile(r"\b(bun|deno|docker)\b")


class NodeWatcher(Watcher):
    language = "javascript"

    @contextlib.contextmanager
    def watching(self, snapshot: Snapshot, asked: WatchRequest) -> Iterator[Coverage]:
        paths = [path for path in asked.probes if is_plain_text(snapshot, path)]
        log, request = new_log(snapshot, "node-coverage"), snapshot.transient / "node-watch.json"
        coverage = Coverage(unseen=set(asked.probes) - set(paths))
        with contextlib.ExitStack() as stack:
            stack.callback(request.unlink, missing_ok=True)
            copies = {}
            for number, path in enumerate(paths):
                text = with_probes(source_of(snapshot, path), number, asked.probes[path])
                file, copy = snapshot.path / path, snapshot.transient / f"node-probed-{number}"
                if asked.on_disk:
                    stack.callback(file.write_bytes, file.read_bytes())
                    file.write_bytes(text.encode())
                else:
                    copy.write_bytes(text.encode())
                    copies[str(file)] = [number, str(copy)]
            settings = {
                "log": str(log),
                "root": str(snapshot.path),
                "copies": copies,
                "assets": {str(snapshot.path / path): n for n, path in enumerate(asked.assets)},
                "byTest": asked.by_test,
                "floor": _coverage_floor(snapshot.tree) if asked.suites else "",
            }
            request.write_text(json.dumps(settings))
            preload = json.dumps(str(ASSETS / "watch.cjs"), ensure_ascii=False)
            stack.enter_context(adding_to(snapshot, "SAYSO_WATCH", json.dumps(str(request))))
            stack.enter_context(adding_to(snapshot, "NODE_OPTIONS", f"--require={preload}"))
            if asked.on_disk:
                bun = f"--preload={ASSETS / 'watch.cjs'}"
                stack.enter_context(adding_to(snapshot, "BUN_OPTIONS", bun))
            yield coverage
        _read(log, paths, snapshot, asked, coverage)


def with_probes(text: str, number: int, probes: Collection[Probe]) -> str:
    """`number` stands for the file. Line 0 says that it was loaded."""

    def call(line: int) -> str:
        return f"Object(globalThis).{PROBE_NAME}?.({number},{line})"

    pieces = []
    for probe in sorted(probes):
        if probe.end:
            pieces += [(probe.offset, f"({call(probe.line)},"), (probe.end, ")")]
        else:
            # Nothing may come before "use strict" and its like.
            directives = _DIRECTIVES.match(text, probe.offset)
            at = directives.end() if directives else probe.offset
            pieces.append((at, f"{';' * (at > probe.offset)}{call(probe.line)};"))
    return f"{inserted(text, pieces)}\n;{call(0)};\n"


def _coverage_floor(tree: Tree) -> str:
    """Probes would move the project's own figure: "always", "if asked", or "" with no floor."""
    if not (files := tree.mentioning(_FLOORS, _SETTINGS)):
        return ""
    return "always" if any(_ALWAYS_ON.search(tree.text(path)) for path in files) else "if asked"


def _read(
    log: Path, paths: Sequence[str], snapshot: Snapshot, asked: WatchRequest, coverage: Coverage
) -> None:
    read, others, is_blind = set[str](), set[str](), False
    for row in rows_of(log):
        with contextlib.suppress(ValueError, IndexError):
            match row.split(" ", 1):
                case ["ran", rest]:
                    number, line, test = rest.split(" ", 2)
                    _ran(coverage, paths[int(number)], int(line), snapshot.relative(test))
                case ["read", number]:
                    read.add(paths[int(number)])
                case ["unseen", number]:
                    coverage.unseen.add(paths[int(number)])
                case ["used", number]:
                    coverage.used.add(asked.assets[int(number)])
                case ["module", path]:
                    others.add(path)
                case ["blind", _]:
                    is_blind = True
    coverage.served = read - coverage.unseen
    idle = set(paths) - coverage.loaded
    # A file that no probe speaks for may still have run: in a build of it, a bundle or a browser.
    is_built = any(path not in snapshot.tree or is_beside_product(path) for path in others)
    is_bundled = asked.on_disk and not asked.by_test
    coverage.unseen |= idle if is_built or is_bundled else idle & read
    coverage.unseen |= {path for path in paths if is_blind or _is_missed(path, asked, others)}
    coverage.files = (set(paths) if others or coverage.loaded else set()) - coverage.unseen


def _is_missed(path: str, asked: WatchRequest, modules: Collection[str]) -> bool:
    """Whether a suite that may run the file did so in no Node.js that was watched."""
    return any(
        _OUT_OF_SIGHT.search(f"{suite.runner.name} {suite.command}")
        or not any(map(suite.holds, modules))
        for suite in asked.suites
        if suite.holds(path) and suite.may_run(path)
    )


def _ran(coverage: Coverage, path: str, line: int, test_file: str | None) -> None:
    coverage.loaded.add(path)
    if line:
        tests = coverage.tests.setdefault((path, line), set())
        if test_file is None:
            coverage.shared.add((path, line))
        else:
            tests.add(test_file)
