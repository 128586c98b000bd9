"""The dependencies that a change adds. Until one is installed, nothing shows that it exists."""

import re
from collections.abc import Iterator
from functools import cached_property

from sayso import paths
from sayso.checks.apis.python.declared import names_module, words
from sayso.checks.context import Context
from sayso.checks.dependencies.model import NAME
from sayso.checks.lines import quote
from sayso.git import FileChange
from sayso.report import Finding, NotChecked, Result, Verdict, advisory, blocking
from sayso.runners.manifests import ECOSYSTEMS
from sayso.runners.manifests.base import (
    Dependency,
    Ecosystem,
    InstalledPackages,
    Lock,
    Manifest,
    numbers,
)

# A command that may give the tests an installation of their own.
_INSTALLS = re.compile(
    r"(?<![\w:=-])(install|sync|npm ci|tox|nox|hatch|docker[ -].*\b(run|build))(?![\w:-])"
)
_ANY_SCRIPT = re.compile(r"\b(make|just|yarn|i)\b|/|\.sh\b")


def check(context: Context) -> tuple[int, Result]:
    """How many there are, and what is wrong with them."""
    number, found = 0, Result()
    for file in context.readable:
        if paths.is_other_project(file.path.rpartition("/")[0]):
            continue
        for ecosystem in ECOSYSTEMS:
            if manifest := ecosystem.read(file.path, context.change.head):
                edit = _ManifestEdit(context, ecosystem, file, manifest)
                number += len(edit.new)
                found += Result(findings=tuple(edit.unlocked())) + edit.uninstalled()
    return number, found


class _ManifestEdit:
    def __init__(
        self, context: Context, ecosystem: Ecosystem, file: FileChange, manifest: Manifest
    ) -> None:
        self._context, self._ecosystem, self._file = context, ecosystem, file
        before = ecosystem.read(file.old_path, context.change.base)
        self._old = [each for each in (before.dependencies if before else ()) if not each.is_peer]
        self._all = [each for each in manifest.dependencies if not each.is_peer]
        known = {each.name for each in self._old}
        self.new = list({d.name: d for d in self._all[::-1] if d.name not in known}.values())[::-1]

    def unlocked(self) -> Iterator[Finding]:
        raised = [each for each in self._all if each.minimum and each not in self._old]
        for each in dict.fromkeys([*self.new, *raised]):
            locks = [lock for lock in self._locks if self._covers(lock, each)]
            lacking = [(lock, why) for lock in locks if (why := self._lack(lock, each))]
            if not lacking or (each.marker and not self._applies(each)):
                continue
            lock, why = lacking[0]
            message = f'{lock.path} {why}. Run "{lock.command}", and commit the lockfile.'
            found = self._finding("not-in-lockfile", each, message)
            # A project may have left the lockfile of another tool behind.
            yield blocking(found) if len(lacking) == len(locks) else found

    def _lack(self, lock: Lock, wanted: Dependency) -> str:
        if wanted.name not in lock.versions:
            return f'lacks "{wanted.name}", which {self._file.path} adds' * (wanted in self.new)
        highest = max(map(numbers, lock.versions[wanted.name]), default=wanted.minimum)
        before = [each.minimum for each in self._old if each.name == wanted.name]
        if highest >= wanted.minimum or any(highest < each for each in before):
            return ""
        has, asks = (".".join(map(str, each)) for each in (highest, wanted.minimum))
        return f'has "{wanted.name}" {has}, and {self._file.path} asks for {asks}'

    def _covers(self, lock: Lock, wanted: Dependency) -> bool:
        """Not a lockfile that was given up, or that is kept for other groups."""
        if lock.groups is not None and wanted.group not in lock.groups:
            return False
        alike = [each for each in self._kept if each.group == wanted.group] or self._kept
        return 2 * sum(each.name in lock.versions for each in alike) >= len(alike)

    def uninstalled(self) -> Result:
        installed = self._installed if self.new else None
        missing = [
            each
            for each in self.new
            if installed and not (each.is_local or installed.has(each.name))
            if each.name not in self._declared_before
        ]
        excuses = {each: self._excuse(each) for each in missing}
        return Result(
            findings=tuple(self._not_installed(each) for each in missing if not excuses[each]),
            not_checked=tuple(
                NotChecked(f'the new dependency "{each.name}"', why)
                for each, why in excuses.items()
                if why
            ),
        )

    def _excuse(self, wanted: Dependency) -> str:
        """Why the user need not have it."""
        checks = self._context.config.checks
        commands = " ".join(filter(None, (checks.setup, checks.build, checks.test)))
        if _INSTALLS.search(commands) or _ANY_SCRIPT.search(checks.setup or ""):
            return "it is not installed here, and is left to the configured commands"
        if not self._applies(wanted):
            return "it is for another platform or version"
        if paths.under(self._file.path, paths.TESTS) and self._is_never_installed:
            return f'the rest of "{self._file.path}" is not installed here either'
        alike = [each for each in self._kept if each.group == wanted.group]
        has = sum(bool(self._installed and self._installed.has(each.name)) for each in alike)
        is_in_use = 2 * has > len(alike) or not (alike or wanted.group)
        is_locked = any(wanted.name in lock.versions for lock in self._locks)
        if is_locked and (not is_in_use or wanted.group == "optionalDependencies"):
            return "it is in the lockfile, in a group that is not installed here"
        if wanted.group and alike and not is_in_use and not self._is_imported(wanted):
            return f'the rest of "{wanted.group}" is not installed here either'
        return ""

    @property
    def _is_never_installed(self) -> bool:
        """As a project is that the tests install for themselves."""
        return not any(self._installed and self._installed.has(each.name) for each in self._all)

    def _is_imported(self, wanted: Dependency) -> bool:
        lines = (line for file in self._context.code for _, line in file.added())
        found = (
            re.search(r"""\b(?:import|from|require)[ ("']+([@\w/-]+)""", each) for each in lines
        )
        return any(names_module(words([wanted.name]), each[1]) for each in found if each)

    def _not_installed(self, wanted: Dependency) -> Finding:
        message = (
            f'{self._file.path} adds "{wanted.name}", which is not installed, so nothing shows '
            "that it works or even exists. Check its name, install it, and check again."
        )
        return blocking(self._finding("not-installed", wanted, message), Verdict.UNVERIFIED)

    def _finding(self, rule: str, about: Dependency, message: str) -> Finding:
        name = re.sub(r"\\?[-_.]", "[-_.]", re.escape(about.name))
        named = re.compile(rf"(?<![\w/-]){name}(?![\w/-])", re.IGNORECASE)
        line, text = next(
            (each for each in self._file.added() if named.search(each[1])), (None, "")
        )
        path, evidence = self._file.path, quote(text)
        return advisory(
            NAME, rule, message, path=path, line=line, evidence=evidence, subject=about.name
        )

    def _applies(self, wanted: Dependency) -> bool:
        return self._installed is None or self._installed.applies(wanted)

    @cached_property
    def _kept(self) -> list[Dependency]:
        names = {each.name for each in self._all}
        return [each for each in self._old if each.name in names and not each.marker]

    @cached_property
    def _locks(self) -> list[Lock]:
        return self._ecosystem.locks(self._file.path, self._context.change.head)

    @cached_property
    def _installed(self) -> InstalledPackages | None:
        context = self._context
        return self._ecosystem.installation(self._file.path, context.snapshots.head(), context.env)

    @cached_property
    def _declared_before(self) -> set[str]:
        """What only moves from one manifest to another is not new."""
        base = self._context.change.base
        listed = [path for path in base.entries if paths.lists_packages(path)]
        base.preload(listed)
        manifests = filter(None, (self._ecosystem.read(path, base) for path in listed))
        return {each.name for manifest in manifests for each in manifest.dependencies}
