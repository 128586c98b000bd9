"""Reading what compilers, linters and formatters print. Pure.

Tools share a few layouts, so no tool has a reader of its own. A place counts only if it names a
file of the tree.
"""

import posixpath
import re
from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property

from sayso.report import GateKind

UNFORMATTED = "is not formatted"
_MAX_LINE = 2000
# After a file's name: `:3:9`, `(3,9)` or ` (3:9)`.
_POSITION = re.compile(r"(?<=\w)(?::(\d{1,7})(?::\d+(?:-\d+)?)?|\((\d+),\d+\)| \((\d+):\d+\))")
_ARROW = re.compile(r"\s*(-->|[╭┌,][─-]\[?|file:)\s*")  # the message came before
_NO_MESSAGE = re.compile(r"\s*(at |:::|[>\s]*\d*\s*[|│╵·]|= )")  # a stack, or quoted source
_BELOW_FILE = re.compile(r"\s*(\d+):\d+\s+(\S.*)")
_ABOUT_FILE = re.compile(r"(\S.*?) ([\w/]+) +(?:FIXABLE +)?━")
_NAMES_FILE = re.compile(
    r"(?:--- |[Ww]ould reformat:? |\[warn\] |ERROR: |Diff in | +--> )?(\S.*?\.\w+)"
    r"(?:$|\t| Imports|(?::| at line )(\d+))"
)
_HUNK = re.compile(r"@@ -(\d+)")
_REMARK = re.compile(r"\W*(note|info|information|hint|help)\b[:\[]", re.IGNORECASE)
_WARNING = re.compile(r"(▲ \[)?warn(ing)?\b|[⚠!] |\S+ [!i⚠ℹ] ", re.IGNORECASE)
_MIGRATION = re.compile(r"(?m)^Migrations for '.*':\n +(.*)((?:\n    .*)+)")


@dataclass(frozen=True)
class Diagnostic:
    path: str  # from the repository's root
    line: int  # 0 where the tool gives none
    message: str

    @property
    def is_warning(self) -> bool:
        return bool(_WARNING.match(self.message))


class OutputReader:
    """For a command that ran in `folder` of a snapshot at `root`, which holds `files`."""

    def __init__(self, files: Collection[str], root: str, folder: str) -> None:
        self._files, self._root, self._folder = files, f"{root}/", folder

    def read(self, output: str, kind: GateKind) -> list[Diagnostic]:
        output = output.replace("file://", "").replace(self._root, "/")
        lines = [line[:_MAX_LINE].rstrip() for line in output.splitlines()]
        if kind is GateKind.MIGRATIONS:
            return list(self._migrations("\n".join(lines)))
        if kind is GateKind.FORMAT and (files := self._unformatted(lines)):
            return files
        return [each for each in self._placed(lines) if not _REMARK.match(each.message)]

    def _placed(self, lines: Sequence[str]) -> Iterator[Diagnostic]:
        heading, file, last = "", "", ("", 0)
        for at, line in enumerate(lines):
            if not line or _NO_MESSAGE.match(line):
                continue
            if file and (below := _BELOW_FILE.fullmatch(line)):
                yield Diagnostic(file, int(below[1]), " ".join(below[2].split()))
            elif found := self._with_place(line, heading, lines[at + 1 : at + 4]):
                if not (_ARROW.match(line) and last == (found.path, found.line)):
                    yield found
                last = (found.path, found.line)
            elif not line[0].isspace() and (path := self._file(line)):
                file = path
            else:
                heading, last = line.strip(), last if line.startswith(" ") else ("", 0)

    def _with_place(self, line: str, heading: str, below: Sequence[str]) -> Diagnostic | None:
        following = next((each.strip() for each in below if each), "")
        for position in _POSITION.finditer(line):
            if not (path := self._ending(line[: position.start()])):
                continue
            message = line[position.end() :].lstrip(":-]) ")
            if _ARROW.match(line) or (not message and _NO_MESSAGE.match(following)):
                message = heading
            elif not message or "━" in message:
                message = f"{message.partition(' ')[0]} {following}".strip()
            return Diagnostic(path, int(position[1] or position[2] or position[3]), message)
        if (about := _ABOUT_FILE.match(line)) and (path := self._file(about[1])):
            return Diagnostic(path, 0, f"{about[2]} {following}")
        return None

    def _unformatted(self, lines: Sequence[str]) -> list[Diagnostic]:
        """One for each file, at the first line that would change."""
        found: dict[str, int] = {}
        path = ""
        for at, line in enumerate(lines):
            if (named := _NAMES_FILE.match(line)) and (file := self._file(named[1])):
                path = file
                found[path] = found.get(path) or int(named[2] or 0)
            elif path and not found[path] and (hunk := _HUNK.match(line)):
                same = (n for n, each in enumerate(lines[at + 1 : at + 9]) if each[:1].strip())
                found[path] = int(hunk[1]) + next(same, 0)
        return [Diagnostic(path, line, UNFORMATTED) for path, line in found.items()]

    def _migrations(self, output: str) -> Iterator[Diagnostic]:
        """Each is placed at the models beside the folder of migrations that lacks it."""
        for file, operations in _MIGRATION.findall(output):
            app = posixpath.dirname(posixpath.dirname(file))
            path = self._file(f"{app}/models.py") or self._file(f"{app}/models/__init__.py")
            for operation in operations.strip().splitlines() if path else ():
                yield Diagnostic(path, 0, f"no migration for: {operation.strip(' +-~')}")

    def _ending(self, text: str) -> str:
        """The file that a text ends with. Names may hold spaces and brackets."""
        starts = [0, *(gap.end() for gap in re.finditer(r"""[\s\[('"]+""", text))]
        return next(filter(None, (self._file(text[start:]) for start in starts[:12])), "")

    def _file(self, written: str) -> str:
        # A path of the snapshot's starts with "/" by now.
        for path in (posixpath.join(self._folder, written).lstrip("/"), written):
            if (path := posixpath.normpath(path)) in self._files:
                return path
        # A tool that runs others gives their paths, which are from folders of their own.
        same_name = self._by_name.get(posixpath.basename(written), ())
        ending = [path for path in same_name if path.endswith(f"/{written.removeprefix('./')}")]
        return ending[0] if len(ending) == 1 and "/" in written else ""

    @cached_property
    def _by_name(self) -> dict[str, list[str]]:
        named: dict[str, list[str]] = {}
        for path in self._files:
            named.setdefault(posixpath.basename(path), []).append(path)
        return named
