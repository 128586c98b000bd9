"""JUnit XML, in the shapes that Maven, Gradle, pytest, Bun, Vitest and jest-junit write."""

import os
import posixpath
import re
from collections import defaultdict
from collections.abc import Iterable, Iterator
from functools import cache, cached_property
from pathlib import Path, PurePosixPath

from junitparser.junitparser import (
    Attr,
    JUnitXml,
    JUnitXmlError,
    Result,
    Skipped,
    TestCase,
    TestSuite,
)

from sayso import process
from sayso.runners.base import Case, LoadError, Outcome, Run, worst_of_each
from sayso.snapshot import Snapshot

MAX_BYTES = 64 * 2**20
MAX_NESTING = 100
_CLASS_FILES = {".java", ".kt", ".scala", ".groovy", ".py", ".cs", ".fs", ".php", ".rb", ".swift"}
# What Surefire and Gradle call the stand-in for a class whose set-up failed.
_SET_UP = {"", "initializationError", "classMethod"}
_ROW = re.compile(r"(\w+)(\(.*\))?(\[.*\])?", re.DOTALL)


class _Unreadable(Exception):
    pass


class _TestCase(TestCase):
    file, line, status = Attr(), Attr(), Attr()


class _TestSuite(TestSuite):
    file = Attr()


_Suites = tuple[_TestSuite, ...]


def read_junit(files: Iterable[Path], snapshot: Snapshot, root: str = "") -> Run:
    """The cases in the reports of a command that ran in the folder `root` of the snapshot.

    Sets `cases`, `load_errors` and `problem`. Where an id repeats, the worst outcome wins. A test
    that passed on the runner's own retry (Surefire's `flakyFailure`) has passed.
    """
    sources = _SourceFinder(snapshot, root)
    cases, load_errors, problems = [], [], []
    for file in files:
        shown = snapshot.relative(file) or file.name
        try:
            for element, suites in _testcases(_document(file), ()):
                case = _case(element, suites, sources, shown)
                if case.message.startswith("collection failure"):  # pytest's words
                    path = sources.of_class(case.name[-1], shown)[0]
                    load_errors.append(LoadError(path or root, case.message))
                else:
                    cases.append(case)
        except _Unreadable as error:
            problems.append(f"The test report {shown} {error}")
    return Run(worst_of_each(cases), load_errors, problems[0] if problems else "")


def _document(file: Path) -> JUnitXml:
    try:
        if file.stat().st_size > MAX_BYTES:
            raise _Unreadable(f"is over {MAX_BYTES >> 20} MB. Keep the tests' output out of it.")
        # Expat refuses entities that expand without bound, and never fetches external ones.
        return JUnitXml.fromfile(str(file))
    except (OSError, SyntaxError, LookupError, ValueError) as error:
        raise _Unreadable(
            f"cannot be read ({error}). Check that the run reaches its end."
        ) from None
    except JUnitXmlError:
        raise _Unreadable("is not JUnit XML. Name the right reports in checks.junit.") from None


def _testcases(
    parent: JUnitXml | _TestSuite, suites: _Suites
) -> Iterator[tuple[_TestCase, _Suites]]:
    """Each test case, with the suites around it, outermost first."""
    if len(suites) > MAX_NESTING:
        raise _Unreadable(f"nests suites over {MAX_NESTING} deep. Flatten them.")
    for case in parent.iterchildren(_TestCase):  # type: ignore[no-untyped-call]
        yield case, suites
    for suite in parent.iterchildren(_TestSuite):  # type: ignore[no-untyped-call]
        yield from _testcases(suite, (*suites, suite))


def _case(element: _TestCase, suites: _Suites, sources: "_SourceFinder", report: str) -> Case:
    title, classname = element.name or "", element.classname or ""
    titles = list(filter(None, (suite.name for suite in suites)))
    stated = filter(None, [element.file, *(suite.file for suite in reversed(suites))])
    path = next(filter(None, map(sources.of_file, [*stated, classname, *titles])), None)
    class_path, classes = sources.of_class(classname, report)
    if class_path and path in (None, class_path):
        path, name = class_path, (*classes, row[1] if (row := _ROW.fullmatch(title)) else title)
    else:
        name = (*_scope(title, classname, titles, path, sources), title)
    outcome, message = _outcome(element)
    id = "::".join(filter(None, (path, *name[:-1], title))) or report
    return Case(id, path, name, outcome, _line(element.line, path), message)


def _scope(
    title: str, classname: str, titles: list[str], path: str | None, sources: "_SourceFinder"
) -> list[str]:
    """What encloses a test whose class names no file."""
    if path and path in map(sources.of_file, titles):
        return [name for name in titles if sources.of_file(name) != path]
    if not classname:
        return titles
    return [] if classname == title or sources.of_file(classname) else [classname]


def _line(stated: str | None, path: str | None) -> int | None:
    if not (stated and re.fullmatch("[0-9]{1,9}", stated)):
        return None
    return int(stated) + str(path).endswith(".py") or None  # pytest counts lines from 0


def _outcome(element: _TestCase) -> tuple[Outcome, str]:
    results = element.result
    if red := [result for result in results if not isinstance(result, Skipped)]:
        message = _message(red[0])
        set_up = (element.name or "") in _SET_UP or message.startswith("failed on setup")
        return Outcome.ERROR if set_up else Outcome.FAILED, message
    if results:
        return Outcome.SKIPPED, _message(results[0])
    if element.status in ("notrun", "disabled", "skipped"):  # GoogleTest and CTest
        return Outcome.SKIPPED, ""
    return Outcome.PASSED, ""


def _message(result: Result) -> str:
    summary, details = (result.message or "").strip(), (result.text or "").strip()
    text = details if summary in details[:2000] else f"{summary}\n{details}"
    lines = [line[:300] for line in process.plain(text[:4000]).splitlines() if line.strip()]
    return "\n".join(lines[:6]) or result.type or ""


class _SourceFinder:
    """Finds the file of the tree that a report means."""

    def __init__(self, snapshot: Snapshot, root: str) -> None:
        self._snapshot, self._root = snapshot, root
        self.of_class = cache(self._of_class)

    def of_file(self, name: str) -> str | None:
        if "." not in name:
            return None
        path = self._snapshot.relative(os.path.normpath(self._snapshot.path / self._root / name))
        return next((p for p in (path, name) if p and p in self._snapshot.tree), None)

    def _of_class(self, classname: str, report: str) -> tuple[str | None, tuple[str, ...]]:
        """The file of a dotted class name, and the classes that remain to be named within it."""
        parts = re.split(r"[.$+\\]", classname)
        for end in range(min(len(parts), MAX_NESTING), 0, -1):
            namesakes = self._by_stem.get(parts[end - 1], [])
            wanted = "/" + "/".join(parts[:end])
            found = [p for p in namesakes if f"/{os.path.splitext(p)[0]}".endswith(wanted)]
            # Kotlin, Scala and C# do not tie a package to a folder.
            found = found or [p for p in namesakes if p.endswith((".kt", ".scala", ".cs", ".php"))]
            if found:
                # Modules of one build may each have a class of this name.
                path = max(found, key=lambda p: len(posixpath.commonpath([p, report])))
                return path, tuple(parts[end if path.endswith((".py", ".rb")) else end - 1 :])
        return None, ()

    @cached_property
    def _by_stem(self) -> dict[str, list[str]]:
        paths = defaultdict(list)
        for path in self._snapshot.tree.entries:
            if os.path.splitext(path)[1] in _CLASS_FILES:
                paths[PurePosixPath(path).stem].append(path)
        return paths
