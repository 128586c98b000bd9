"""Deciding what each nominated use is: honest, doubtful or certainly invented."""

import os
import posixpath
import re
import sys
from collections.abc import Iterator, Mapping, Sequence
from functools import cached_property
from pathlib import Path

from sayso.checks.apis.model import Suspicion, UseKind, is_aside
from sayso.checks.apis.python import declared, dynamic, own
from sayso.checks.apis.python.installation import Installation, Lookup, LookupRequest
from sayso.checks.apis.python.project import Project
from sayso.checks.apis.python.uses import Use
from sayso.report import NotChecked

_PATH_TRICKS = re.compile(r"sys\.(path|modules)|addsitedir|^# /// script", re.MULTILINE)
_ALIASED = r"sys\.modules.*\b"
_GENERATED = re.compile(r"_?version|_version_\w+|\w+_pb2(_grpc)?|local_settings|\w+_rc|ui_\w+")


class UseJudge:
    """For the uses in one package, which one interpreter serves."""

    def __init__(self, project: Project, folder: Path, root: str, python: Installation) -> None:
        self._project, self._folder, self._root, self._python = project, folder, root, python
        self._answers: Mapping[LookupRequest, Lookup] = {}
        self.not_checked: dict[str, NotChecked] = {}

    def suspicions(self, uses: Sequence[Use]) -> Iterator[tuple[Use, Suspicion]]:
        self._project.search({w for u in uses for w in (*u.name.split("."), u.cls, u.function)})
        questions = list(filter(None, map(self._question, uses)))
        if any(question.kind == UseKind.MODULE for question in questions):
            questions += self._requirements
        self._answers = self._python.ask(questions)
        for use in uses:
            if (suspicion := self._judge(use)) and not dynamic.is_set_elsewhere(self._project, use):
                yield use, suspicion

    def _judge(self, use: Use) -> Suspicion | None:
        project = self._project
        if use.kind is UseKind.NAME:
            return own.undefined_name(project, use)
        if question := self._question(use):
            return self._installed(use, self._answers[question])
        if use.kind is UseKind.MODULE:
            return self._own_module(use)
        if use.kind is UseKind.KEYWORD:
            return own.keyword(project, use)
        if not use.module:
            return own.class_member(project, use)
        for location in project.locations(use.module, use.source.path)[:1]:
            if not self._may_be_built(f"{location}/{use.name}"):
                return own.module_member(project, use, location)
        return None

    def _question(self, use: Use) -> LookupRequest | None:
        """What to ask the interpreter, where a use is not of the project's own code."""
        project, path = self._project, use.source.path
        if use.kind is UseKind.MODULE:
            return None if project.owns(use.name, path) else LookupRequest(use.kind, use.name)
        if use.dotted and not project.owns(use.dotted, path):
            return LookupRequest(use.kind, use.name, use.dotted)
        if not use.cls or project.named(use.cls):
            return None
        named = {*use.source.modules, *use.source.imports.values()}
        imports = tuple(sorted(module for module in named if not project.owns(module, path)))
        return LookupRequest(use.kind, use.name, "", use.cls, use.function, use.called, imports)

    def _installed(self, use: Use, answer: Lookup) -> Suspicion | None:
        if answer.exists is not False:
            return None
        if answer.uninstalled:
            return self._uninstalled(use, answer.absent)
        if use.cls and not use.dotted and own.extends(self._project, use):
            return None
        owner, lacks = _lack(use, answer)
        why, certain = f"`{owner}` {lacks}.", not answer.doubtful
        if self._may_be_upgraded(use, owner):
            why, certain = f"{why} The change may need a newer version than is installed.", False
        elif not use.cls and self._was_imported(use):
            certain = False
        return Suspicion(why, certain, answer.known)

    def _may_be_upgraded(self, use: Use, owner: str) -> bool:
        packages = [owner] if use.dotted or not use.cls else use.source.modules
        tops = {package.partition(".")[0] for package in packages} - {"", *sys.stdlib_module_names}
        return any(declared.names_module(self._newly_declared, top) for top in tops)

    def _uninstalled(self, use: Use, module: str) -> Suspicion | None:
        top, last = module.partition(".")[0], module.rpartition(".")[2]
        project = self._project
        if last in project.stems or top in sys.stdlib_module_names or self._may_be_built(top):
            return None
        if f"{top}.py" in self._edited_names:
            return Suspicion(f"There is no module `{module}`.", True)
        if _PATH_TRICKS.search(use.source.text) or project.matches(top, rf"{_ALIASED}{top}\b"):
            return None
        if lacking := self._not_installed(use, last):
            why = f"{lacking} is not installed in the project's environment"
            self.not_checked[module] = NotChecked(f"uses of {module}", why)
            return None
        why = f"`{module}` is neither installed nor declared."
        return Suspicion(why, not self._may_be_new_dependency(use, last))

    def _not_installed(self, use: Use, name: str) -> str:
        """What the environment lacks, if the fault is its own."""
        is_known = declared.names_module(self._declared, name) or self._was_imported(use)
        lacking = (each.name for each in self._requirements if not self._answers[each].exists)
        return next(lacking, "it" if is_known else "")

    def _may_be_new_dependency(self, use: Use, name: str) -> bool:
        """A distribution's name need not resemble its module's."""
        added = (line for file in self._project.change.files for _, line in file.added())
        mentioned = any(re.search(rf"(?i)\binstall\b.*\b{name}\b", line[:500]) for line in added)
        return mentioned or is_aside(use.source.path) or self._adds_requirement

    def _own_module(self, use: Use) -> Suspicion | None:
        project = self._project
        places = project.locations(use.name, use.source.path)
        if not places or any(map(project.holds, places)) or any(map(self._may_be_built, places)):
            return None
        place = places[0]
        while not project.holds(parent := posixpath.dirname(place)):
            place = parent
        if self._may_be_built(place) or not self._shows_all_its_modules(parent, use):
            return None
        if not self._was_a_file(place) and self._was_imported(use):
            return None
        siblings = [name.removesuffix(".py") for name in os.listdir(self._folder / parent)]
        return Suspicion(f"There is no module `{use.name}`.", True, siblings)

    def _shows_all_its_modules(self, folder: str, use: Use) -> bool:
        package = self._project.file_at(folder)
        if package is None:  # A mere folder may have nothing to do with an absolute import.
            return use.name[0] == "."
        return not re.search(r"sys\.(modules|meta_path)|__path__", self._project.head.text(package))

    def _was_a_file(self, place: str) -> bool:
        return any(f"{place}{end}" in self._project.change.base for end in (".py", "/__init__.py"))

    def _may_be_built(self, location: str) -> bool:
        """Whether a build may make this module: an extension, or a generated or ignored file."""
        folder, name = posixpath.split(location)
        repository, place = self._project.change.repository, self._folder / folder
        if _GENERATED.fullmatch(name) or any(place.glob(f"{name}.*")) or (place / name).is_dir():
            return True
        if name.startswith("_") and re.search(rf"\b{name}\b", self._declarations):
            return True
        return repository.maybe("check-ignore", "--", f"{location}.py") is not None

    def _was_imported(self, use: Use) -> bool:
        """Whether the base has the same import, which is then no invention of the change."""
        if use.kind is not UseKind.MODULE:
            olds = self._project.matching_at_base(use.name, rf"\b{use.name}\b")
            return any(old.refers_to(f"{use.dotted}.{use.name}") for old in olds)
        answer = self._answers.get(LookupRequest(use.kind, use.name), Lookup())
        module = answer.absent or use.name
        pattern = rf"^\s*(from\s+{re.escape(module)}\b|import\s.*(?<![\w.]){re.escape(module)}\b)"
        olds = self._project.matching_at_base(module.rpartition(".")[2], pattern)
        folder = posixpath.dirname(use.source.path)
        return any(module[0] != "." or posixpath.dirname(old.path) == folder for old in olds)

    @cached_property
    def _edited_names(self) -> set[str]:
        """Of the base's files that the change edits, moves or deletes."""
        return {posixpath.basename(f.old_path) for f in self._project.change.files if f.old}

    @cached_property
    def _requirements(self) -> list[LookupRequest]:
        names = declared.required(self._project.head, self._root)
        return [LookupRequest("dist", name) for name in names]

    @cached_property
    def _declarations(self) -> str:
        head = self._project.head
        paths = list(filter(declared.declares, head.entries))
        head.preload(paths)
        return "\n".join(map(head.text, paths))

    @cached_property
    def _declared(self) -> set[str]:
        return declared.words([self._declarations])

    @cached_property
    def _newly_declared(self) -> set[str]:
        files = (file for file in self._project.change.files if declared.declares(file.path))
        return declared.words(line for file in files for _, line in file.added())

    @cached_property
    def _adds_requirement(self) -> bool:
        files = (file for file in self._project.change.files if declared.declares(file.path))
        return bool(self._newly_declared - declared.words(file.old_text for file in files))


def _lack(use: Use, answer: Lookup) -> tuple[str, str]:
    """The owner, and what it lacks, in words."""
    if use.kind is UseKind.MODULE:
        owner, _, last = answer.absent.rpartition(".")
        return owner, f"has no module `{last}`"
    owner = use.dotted or ".".join(filter(None, (use.cls, use.function)))
    return owner, f"{'takes' if use.kind is UseKind.KEYWORD else 'has'} no `{use.name}`"
