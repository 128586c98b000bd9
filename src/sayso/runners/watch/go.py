"""Watching Go, whose `-overlay` builds a copy with probes in the place of a file.

It also reaches a program that a test builds, and leaves the project's own `-cover` as it is.
"""

import contextlib
import json
import os
from bisect import bisect_left
from collections.abc import Collection, Iterator
from pathlib import Path

from ast_grep_py import SgNode, SgRoot

from sayso.runners.base import Suite
from sayso.runners.coverage import Coverage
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
from sayso.syntax.parse import Source, body_of, is_comment
from sayso.syntax.runnable import Probe, Runnable

_MAC_SETTINGS = "Library/Application Support"
_FUNCTIONS = ("function_declaration", "method_declaration", "func_literal")
# A lock or an atomic would order goroutines, and so hide their races from the detector.
_PROBE = """
var {name}Seen [{size}]bool

//go:norace
func {name}(line int, row string) {{
	if {name}Seen[line] {{
		return
	}}
	{name}Seen[line] = true
	if file, err := {name}OS.OpenFile({log}, {name}OS.O_WRONLY|{name}OS.O_APPEND, 0); err == nil {{
		file.WriteString(row)
		file.Close()
	}}
}}

func init() {{ {name}(0, "{number} 0\\n") }}
"""


class GoWatcher(Watcher):
    language = "go"

    def runnable(self, source: Source, lines: Collection[int]) -> dict[int, Runnable] | None:
        root = source.root
        if root.find(kind="ERROR"):
            return None
        found: dict[int, Runnable] = {}
        for line, runnable in _words(root, sorted(lines)):
            found.setdefault(line, runnable)
        return found

    @contextlib.contextmanager
    def watching(self, snapshot: Snapshot, asked: WatchRequest) -> Iterator[Coverage]:
        log, overlay = new_log(snapshot, "go-coverage"), snapshot.transient / "go-overlay.json"
        paths = [path for path in asked.probes if _takes_probes(snapshot, path)]
        coverage = Coverage(unseen=set(asked.probes) - set(paths))
        # GOFLAGS is split at spaces.
        if not paths or len(str(overlay).split()) > 1 or _has_saved_flags():
            yield coverage
            return
        copies = {}
        for number, path in enumerate(paths):
            copy = snapshot.transient / f"go-probed-{number}.go"
            text = _with_probes(source_of(snapshot, path), number, asked.probes[path], str(log))
            copy.write_bytes(text.encode())
            copies[str(snapshot.path / path)] = str(copy)
        coverage.served = set(paths)
        overlay.write_text(json.dumps({"Replace": copies}))
        with adding_to(snapshot, "GOFLAGS", f"-overlay={overlay}"):
            yield coverage
        for row in rows_of(log):
            with contextlib.suppress(ValueError, IndexError):
                number, line = map(int, row.split())
                coverage.loaded.add(paths[number])
                coverage.tests.setdefault((paths[number], line), set())
        is_reached = any(suite.runner.owns(paths[0]) for suite in asked.suites if _is_plain(suite))
        coverage.files = set(paths) if is_reached else coverage.loaded


def _has_saved_flags() -> bool:
    """The variable would take the place of what `go env -w GOFLAGS=…` has saved."""
    home = Path.home()
    folders = (os.environ.get("XDG_CONFIG_HOME") or home / ".config", home / _MAC_SETTINGS)
    for file in (Path(os.environ.get("GOENV", "")), *(Path(f, "go", "env") for f in folders)):
        with contextlib.suppress(OSError):
            if b"GOFLAGS=" in file.read_bytes():
                return True
    return False


def _is_plain(suite: Suite) -> bool:
    """With `-cover`, Go may read the files past the overlay. An opaque command may do anything."""
    return suite.runner.per_test and "-cover" not in suite.command


def _takes_probes(snapshot: Snapshot, path: str) -> bool:
    text = snapshot.tree.text(path)
    return is_plain_text(snapshot, path) and 'import "C"' not in text and "//go:nosplit" not in text


def _words(root: SgNode, lines: list[int]) -> Iterator[tuple[int, Runnable]]:
    """In the order of the text: each word of a function that is on one of the lines."""
    pending: list[tuple[SgNode, Runnable | None, int]] = [(root, None, 0)]
    while pending:
        node, holder, function = pending.pop()
        kind, span = node.kind(), node.range()
        at = bisect_left(lines, span.start.line + 1)
        if at == len(lines) or lines[at] > span.end.line + 1 or is_comment(kind):
            continue
        if kind in _FUNCTIONS:
            function = span.start.line + 1
            first = next(iter(body_of(node.field("body"))), None)
            holder = holder or (_statement(first, function) if first else None)
        if holder and node.is_leaf() and node.text().strip("(){},;\n"):
            yield lines[at], holder
        for child in reversed(node.children()):
            is_statement = kind == "statement_list" and child.is_named()
            pending.append(
                (child, _statement(child, function) if is_statement else holder, function)
            )


def _statement(node: SgNode, function: int) -> Runnable:
    start = node.range().start
    return Runnable(Probe(start.line + 1, start.index), function)


def _with_probes(text: str, number: int, probes: Collection[Probe], log: str) -> str:
    name, clause = f"{PROBE_NAME}{number}", SgRoot(text, "go").root().find(kind="package_clause")
    if clause is None:
        return text
    pieces = [(p.offset, f'{name}({p.line}, "{number} {p.line}\\n");') for p in probes]
    pieces.append((clause.range().end.index, f'; import {name}OS "os"'))
    size, path = text.count("\n") + 2, json.dumps(log, ensure_ascii=False)
    return inserted(text, pieces) + _PROBE.format(name=name, size=size, log=path, number=number)
