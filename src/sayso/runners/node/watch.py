"""Watching statements during a run of JavaScript tests, through probes in their text."""

import contextlib
import json
import tempfile
from collections.abc import Callable, Collection, Mapping, Sequence
from pathlib import Path

from sayso.git import Tree
from sayso.runners.base import DeepAdapter
from sayso.runners.coverage import Coverage, Watched, with_texts
from sayso.runners.node.environment import ASSETS
from sayso.snapshot import Snapshot


class NodeDeep(DeepAdapter):
    """Only probes in the files themselves get through every transpiler."""

    language = "javascript"

    def probe(
        self,
        tree: Tree,
        watched: Watched,
        test_files: Collection[str],
        run: Callable[[Tree], Snapshot | None],
    ) -> Coverage:
        with tempfile.TemporaryDirectory(prefix="sayso-") as folder:
            (log := Path(folder, "coverage")).touch()
            texts = {
                path: _with_probes(tree.text(path).replace("\r\n", "\n"), number, places, log)
                for number, (path, places) in enumerate(watched.items())
            }
            snapshot = run(with_texts(tree, {p: self.loadable(p, t) for p, t in texts.items()}))
            return _read(log, list(watched), snapshot, test_files) if snapshot else Coverage()

    def loadable(self, path: str, text: str) -> str:
        return without_type_checks(path, text)


def _with_probes(text: str, number: int, places: Mapping[int, int], log: Path) -> str:
    """`places` has the line of each statement, by its offset. `number` stands for the file."""
    name = f"__sayso{number}"
    for offset in sorted(places, reverse=True):
        text = f"{text[:offset]}{name}({places[offset]});{text[offset:]}"
    probe = (ASSETS / "probe.js").read_text().replace("PROBE", name)
    probe = probe.replace("NUMBER", str(number)).replace("LOG", json.dumps(str(log)))
    return f"{text}\n{probe}"


def without_type_checks(path: str, text: str) -> str:
    """For a probe or a mutant, which ts-jest or `vitest --typecheck` would refuse unseen."""
    if not path.endswith((".ts", ".tsx", ".mts", ".cts")):
        return text
    start = text.find("\n") + 1 if text.startswith("#!") else 0
    return f"{text[:start]}// @ts-nocheck\n{text[start:]}"


def _read(
    log: Path, paths: Sequence[str], snapshot: Snapshot, test_files: Collection[str]
) -> Coverage:
    coverage = Coverage(files=set(paths))
    for row in log.read_text(errors="replace").split("\n")[:-1]:
        with contextlib.suppress(ValueError, IndexError):  # a kill may cut a row short
            number, line, file = row.split(" ", 2)
            place, test = (paths[int(number)], int(line)), snapshot.relative(file)
            tests = coverage.tests.setdefault(place, set())
            if test is not None and test in test_files:
                tests.add(test)
            else:
                coverage.shared.add(place)
    return coverage
