"""Reading an error out of what a program printed. Pure functions."""

import posixpath
import re
from collections.abc import Container, Iterator
from dataclasses import dataclass
from urllib.parse import unquote

from sayso import paths, process
from sayso.checks.app.model import Problem, ProblemKind

_TRACEBACK = "Traceback (most recent call last):"
_ERROR_LINE = re.compile(r"(?:[\w$]+\.)*\w*(?:Error|Exception)(?: \[\w+\])?: .+|\berror TS\d+: .+")
_FRAME = re.compile(
    r'File "([^"\n]+)", line (\d+)|(?<!\S)(\S{1,400}?\.\w+|\S*bin/www)(?:\?\S*?)?[:(](\d+)\b'
)
_STACK = re.compile(r"(?m)^\s+at .+|^\W{0,3}\S+:\d+(?::\d+)?$|^.*(?:[Ee]rror|File: ).*")
_BEFORE_A_PATH = re.compile(r"^\(?(?:file://|webpack-internal:///(?:\(\w+\)/)?)?")
_VARIES = re.compile(r"(?:https?|file)://\S+|\b0x[\da-f]+|\b(?=[a-z-]*\d)[\da-f-]{6,}\b|\d+")


@dataclass(frozen=True)
class TreeFiles:
    """A tree's files, as errors name them."""

    root: str  # the snapshot's path
    folder: str  # the app's, from there
    files: Container[str]

    def own(self, written: str) -> str | None:
        """The project's file, from the root. None for a library's."""
        for path in self._readings(written):
            if path in self.files and not paths.is_vendored(path):
                return path
        return None

    def _readings(self, written: str) -> Iterator[str]:
        for spelling in dict.fromkeys([written, unquote(written)]):
            path = _BEFORE_A_PATH.sub("", spelling)
            inside = posixpath.normpath(posixpath.join(self.folder, path))
            yield from (posixpath.normpath(path).removeprefix("/"), inside)
            # What a compiler made of src/cart.ts is mostly dist/cart.js.
            built = re.sub(r"(^|/)(?:dist|build)/(?:src/)?(.*)\.js$", r"\1src/\2.ts", path)
            yield built.removeprefix("/")


@dataclass(frozen=True)
class AppError:
    kind: ProblemKind
    message: str
    text: str
    frames: tuple[tuple[str, int], ...]  # in the project's own files, the innermost first
    before_refusals: bool = False

    @property
    def signature(self) -> str:
        """The same for one error on two trees: without numbers, ports, hashes and lines."""
        return _VARIES.sub("#", self.message)


def read(problem: Problem, sources: TreeFiles) -> AppError:
    text = _from_root(process.plain(problem.text), sources.root)
    message, printed = _first_error(text)
    frames = [*problem.frames, *printed]
    if problem.kind not in (ProblemKind.EXIT, ProblemKind.SERVER):
        message = problem.message
    message = _from_root(message or problem.message, sources.root) or process.tail(text, 1)
    placed = ((sources.own(path), line) for path, line in frames)
    own = dict.fromkeys((path, line) for path, line in placed if path)
    message = message.strip().partition("\n")[0][:300]
    return AppError(problem.kind, message, text, tuple(own), problem.before_refusals)


def _from_root(text: str, root: str) -> str:
    return text.replace(f"file://{root}/", "").replace(f"{root}/", "")


def _first_error(text: str) -> tuple[str, list[tuple[str, int]]]:
    """Its line, and the places that it gives, the innermost first."""
    if _TRACEBACK in text:
        # Of errors that caused each other, the last is the one that nothing handled.
        last = text.rpartition(_TRACEBACK)[2]
        line = re.search(r"^[ |]*?(?<! )([\w.]+(?::.*)?)$", last, re.MULTILINE)
        return line[1] if line else "", _frames(last)[::-1]
    # Node.js quotes the line that threw, which may itself spell out an error.
    found = (
        m
        for line in text.splitlines()
        if "new " not in line[:40] and (m := _ERROR_LINE.search(line))
    )
    message = next((each[0] for each in found), "")
    # A development server's warnings name files too. Node.js puts the place on a line of its own.
    stack = _STACK.findall(text) if message else []
    return message, _frames("\n".join(stack) or text)


def _frames(text: str) -> list[tuple[str, int]]:
    return [(a or c, int((b or d)[:9])) for a, b, c, d in _FRAME.findall(text)]
