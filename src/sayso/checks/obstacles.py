"""Failures that sayso or the machine caused, which say nothing of the code."""

import os
import posixpath
import re
import shutil
from collections.abc import Iterator
from functools import cached_property, lru_cache

from sayso import process, syntax
from sayso.checks.context import Context
from sayso.git import Tree
from sayso.paths import lists_packages
from sayso.runners import failures
from sayso.runners.base import Case, Run
from sayso.runners.failures import Obstacle, OutsideCause

_A_MODEL_KEY = re.compile(r"api[ _-]?key|auth_token", re.IGNORECASE)
_PATH = re.compile(r"(?<![\w./@+-])[\w@+-]*[./][\w./@+-]+")
_OPENS = re.compile(r"path|open|glob|dir|connect|/", re.IGNORECASE)
_ASKS_FOR = re.compile(
    r"""(?:(?:[gG]etenv|environ\.get|LookupEnv|env::var)\(["']|process\.env\.|["'](?=\w+["'] """
    r"(?:not )?in os\.environ))(\w+)\b(?! *=[^=])"
)
_STARTS = re.compile(r"subprocess|Popen|os\.exec|pexpect")
# A change can bring on the others by itself, as by closing its own server too early.
_NEVER_THE_CHANGE = (Obstacle.FULL_DISK, Obstacle.LONG_SOCKET_PATH)
_SAYSO_REFUSED = "sayso lets no test change"


class Obstacles:
    """Each answer completes a sentence that starts with what failed; it is empty for no cause."""

    def __init__(self, context: Context) -> None:
        self._context, self._head = context, context.change.head

    def of(self, message: str, case: Case | None = None, *, passed_before: bool = False) -> str:
        """For what `passed_before` the change, only a cause that the user's own run lacks."""
        package = failures.missing_package(message)
        if package and is_a_dependency(package, self._head):
            return f'needs "{package}", which is declared and not installed. Install it.'
        if lacks := self._withheld(message, passed_before) or self._left_out(message, case):
            return lacks
        for cause in failures.outside_causes(message):
            is_foreign = cause.obstacle in _NEVER_THE_CHANGE or _SAYSO_REFUSED in message
            if (is_foreign or not passed_before) and self._is_real(cause, case):
                return _explained(cause)
        if passed_before:
            return ""
        return (
            self._no_program(message)
            or self._not_copied(message)
            or self._reads_left_out(message, case)
        )

    def on_both_sides(self, message: str) -> str:
        """What the change did not bring on is the machine's to supply, declared or not."""
        name = failures.missing_package(message)
        is_foreign = name and not _is_own(name, self._head)
        return f'needs "{name}", which is not installed. Install it.' if is_foreign else ""

    def of_skip(self, case: Case) -> str:
        """Many tests skip themselves without a key, which the user's own run has."""
        written = self._head.text(case.path) if case.path and self._withheld_keys else ""
        asked = " ".join([case.message, *_ASKS_FOR.findall(written)])
        named = failures.named_variables(asked, self._withheld_keys)
        if not named:
            return ""
        return (
            f"is skipped without {named[0]}, which sayso keeps from tests. "
            "Give it a value under [checks.env] in sayso.toml, or add a test that needs no key."
        )

    def of_command(self, name: str, done: process.Finished, *, passed_before: bool = False) -> str:
        lines = process.tail(done.output).splitlines()
        if name != "smoke":
            # A linter or a compiler quotes the source and gives its places, whatever they hold.
            lines = [line for line in lines if not self._is_about_source(line)]
        return self.of("\n".join(lines), passed_before=passed_before) if not done.ok else ""

    def printed(self, run: Run) -> str:
        """A cause that a run printed and no failure gives, as a test's own server does."""
        messages = [each.message for each in run.cases.values() if each.outcome.red]
        given = {cause.obstacle for text in messages for cause in failures.outside_causes(text)}
        for line in run.output.splitlines():
            cause = failures.outside_cause(line)
            if cause is None or cause.obstacle in given or not self._is_real(cause, None):
                continue
            # A runner also prints the source around a failure.
            if not self._head.mentioning([re.sub(r"^[>\s]*(\d+ ?\|)?\s*", "", line)]):
                return _explained(cause)
        return ""

    def _is_about_source(self, line: str) -> bool:
        placed = any(path.removeprefix("./") in self._head for path, _ in failures.frames(line))
        return placed or bool(re.match(r"[>\s]*\d+\s*[|│ ]", line))

    def _withheld(self, message: str, passed_before: bool) -> str:
        named = failures.named_variables(message, self._withheld_keys)
        if not (named or passed_before) and _A_MODEL_KEY.search(message):
            # A client library may ask for "an API key", and name no variable.
            named = [key for key in self._withheld_keys if self._uses_vendor(key)]
        if not named:
            return ""
        return (
            f"needs {named[0]}, which sayso keeps from tests. "
            f'Set {named[0]} = "test" under [checks.env] in sayso.toml.'
        )

    @cached_property
    def _withheld_keys(self) -> list[str]:
        return sorted(process.withheld_keys() - self._context.env.keys())

    def _uses_vendor(self, key: str) -> bool:
        vendor = re.sub(r"_.*", "", key).lower()
        return key.endswith("API_KEY") and is_a_dependency(vendor, self._head)

    def _left_out(self, message: str, case: Case | None) -> str:
        """A file that the failure names, which the user has and the snapshot lacks."""
        words = [*failures.missing_files(message), *_PATH.findall(message)]
        for path in map(posixpath.normpath, words):
            if path not in self._head and (left := self._left_out_above(path)):
                return self._lacks(left)
        folders = {"", posixpath.dirname(case.path or "") if case else ""}
        paths = (self._from_root(posixpath.join(folder, w)) for w in words for folder in folders)
        if outside := next((p for p in paths if p.startswith("../") and self._only_theirs(p)), ""):
            return (
                f"needs {outside}, which lies outside the repository, and so is not beside the "
                "copy that sayso tests. Move it in, or give its absolute path."
            )
        return ""

    def _left_out_above(self, path: str) -> str:
        for left in self._context.snapshots.ignored.left_out:
            place = left.removesuffix("/*")
            # A suite below the root gives paths from its own folder.
            if f"/{place}/" in f"/{path}/" or posixpath.basename(place) == path.partition("/")[0]:
                return left
        return ""

    def _not_copied(self, message: str) -> str:
        """A cache, a log or an empty folder: git does not track it, and no snapshot gets it."""
        paths = [*map(self._from_root, failures.missing_files(message))]
        paths += filter(None, [*map(posixpath.dirname, paths)])
        theirs = [path for path in paths if not path.startswith("../") and self._only_theirs(path)]
        repository = self._head.repository
        folders = [path for path in theirs if (repository.root / path).is_dir()]
        if not (lacking := repository.ignored(repository.root, theirs) or folders):
            return ""
        return (
            f"needs {min(lacking)}, which git does not track and sayso does not copy. "
            "Track it, or make it in checks.setup in sayso.toml."
        )

    def _from_root(self, path: str) -> str:
        snapshot = self._context.snapshots.head().path
        return os.path.relpath(snapshot / path, snapshot)

    def _only_theirs(self, path: str) -> bool:
        theirs, ours = (
            any(os.path.exists(root / f"{path}{suffix}") for suffix in ("", ".js", ".ts"))
            for root in (self._head.repository.root, self._context.snapshots.head().path)
        )
        return theirs and not ours

    def _reads_left_out(self, message: str, case: Case | None) -> str:
        """An empty listing or a missing table does not name the file that was not there."""
        paths = [case.path if case else None, *(path for path, _ in failures.frames(message))]
        texts = [self._head.text(path) for path in paths if path and path in self._head]
        for left in self._context.snapshots.ignored.left_out:
            name = re.escape(posixpath.basename(left.removesuffix("/*")))
            lines = (line for text in texts for line in _lines(text, rf"""["'`/]{name}["'`/]"""))
            is_database = (
                left.endswith((".db", ".sqlite", ".sqlite3")) and "no such table" in message
            )
            if is_database or any(map(_OPENS.search, lines)):
                return self._lacks(left)
        return ""

    def _lacks(self, left: str) -> str:
        return f"needs {left}, which is {self._context.snapshots.ignored.left_out[left]}."

    def _is_real(self, cause: OutsideCause, case: Case | None) -> bool:
        if cause.obstacle is Obstacle.NO_VARIABLE:
            return not self._context.env.get(cause.name) and self._is_variable(cause)
        # A test of error handling holds the words that it expects, or makes a mock raise.
        return not (case and any(cause.words in source for source in self._written(case)))

    def _is_variable(self, cause: OutsideCause) -> bool:
        """Any dictionary raises a KeyError."""
        if not cause.words.startswith("KeyError"):
            return True
        texts = map(self._head.text, self._head.mentioning([cause.name], whole=True))
        lines = [line for text in texts for line in _lines(text, cause.name)]
        return not lines or any("env" in line.lower() for line in lines)

    def _written(self, case: Case) -> Iterator[str]:
        outline = syntax.outline(case.path, self._head.text(case.path)) if case.path else None
        for test in outline.tests if outline else ():
            if test.name[-1:] == case.name[-1:]:
                yield test.source

    def _no_program(self, message: str) -> str:
        """Python has the same words for a program that is not installed as for a missing file."""
        raised_in = (path for path, _ in failures.frames(message) if path in self._head)
        if not any(_STARTS.search(self._head.text(path)) for path in raised_in):
            return ""
        for name in failures.missing_files(message):
            if re.fullmatch(r"[\w+-]+", name) and not shutil.which(name):
                return _explained(OutsideCause(Obstacle.NO_PROGRAM, name, name))
        return ""


def _explained(cause: OutsideCause) -> str:
    what, _, remedy = cause.obstacle.value.partition(". ")
    return f"{what} ({cause.name}). {remedy}" if cause.name else cause.obstacle.value


def _lines(text: str, pattern: str) -> Iterator[str]:
    return (line for line in text.splitlines() if re.search(pattern, line))


@lru_cache(maxsize=64)
def _is_own(name: str, head: Tree) -> bool:
    return any(re.search(rf"(^|/){re.escape(name)}(/|\.py$)", path) for path in head.entries)


@lru_cache(maxsize=64)
def is_a_dependency(name: str, head: Tree) -> bool:
    if _is_own(name, head):
        return False
    manifests = list(filter(lists_packages, head.entries))
    head.preload(manifests)
    # A distribution is often its module's name with "py" or "python-" before it.
    pattern = re.sub(r"\\?[-_.]", "[-_.]", re.escape(name))
    declared = re.compile(rf"(?<![\w-])(py|python-)?{pattern}(?![a-z])", re.IGNORECASE)
    return any(declared.search(head.text(path)) for path in manifests)
