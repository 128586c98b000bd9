"""Deciding what each nominated use is: honest, doubtful or certainly invented."""

import ast
import os
import posixpath
import re
import sys
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from functools import cached_property
from pathlib import Path

from sayso.checks.apis.model import Suspicion, UseKind, is_aside
from sayso.checks.apis.python import declared, dynamic, own
from sayso.checks.apis.python.installation import Installation, Lookup, LookupRequest
from sayso.checks.apis.python.project import Project
from sayso.checks.apis.python.uses import Use
from sayso.report import NotChecked
from sayso.snapshot import Snapshot

_PATH_TRICKS = re.compile(r"sys\.(path|modules)|addsitedir|^# /// script", re.MULTILINE)
_GENERATED = re.compile(r"_?version|_version_\w+|\w+_pb2(_grpc)?|local_settings|\w+_rc|ui_\w+")


class UseJudge:
    """For the uses in one package, which one interpreter serves."""

    def __init__(
        self, project: Project, snapshot: Snapshot, root: str, python: Installation
    ) -> None:
        self._project, self._snapshot, self._root, self._python = project, snapshot, root, python
        self._answers: Mapping[LookupRequest, Lookup] = {}
        self.not_checked: dict[str, NotChecked] = {}

    def judgements(self, uses: Sequence[Use], scratch: Path) -> Iterator[tuple[Use, Suspicion]]:
        words = {w for u in uses for w in (*u.name.split("."), u.cls, u.function) if w}
        self._project.search(words)
        questions = [question for use in uses if (question := self._question(use))]
        if any(question.kind == UseKind.MODULE for question in questions):
            questions += self._requirements
        self._answers = self._python.ask(questions, scratch)
        for use in uses:
            judgement = self._judge(use)
            if judgement and not (use.kind is UseKind.MEMBER and self._is_set_elsewhere(use)):
                yield use, judgement

    def _is_set_elsewhere(self, use: Use) -> bool:
        project = self._project
        return dynamic.is_patched(project, use.name) or dynamic.gains_attributes(project, use)

    def _judge(self, use: Use) -> Suspicion | None:
        project = self._project
        if use.kind is UseKind.NAME:
            return own.undefined_name(project, use)
        if question := self._question(use):
            return self._installed(use, self._answers[question])
        if use.kind is UseKind.MODULE:
            return self._own_module(use, use.name)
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
        if use.kind is UseKind.NAME or use.name.startswith("."):
            return None
        if use.kind is UseKind.MODULE:
            return None if project.locations(use.name, path) else LookupRequest(use.kind, use.name)
        if use.dotted and not project.locations(use.dotted, path):
            return LookupRequest(use.kind, use.name, use.dotted)
        if not use.cls or any(node.name == use.cls for _, node in project.classes(use.cls)):
            return None
        named = {*use.source.modules, *use.source.imports.values()}
        imports = sorted(m for m in named if m[0] != "." and not project.locations(m, path))
        return LookupRequest(
            use.kind, use.name, "", use.cls, use.function, use.called, tuple(imports)
        )

    def _installed(self, use: Use, answer: Lookup) -> Suspicion | None:
        if answer.exists is not False:
            return None
        if use.kind is UseKind.MODULE and answer.uninstalled:
            return self._uninstalled(use, answer.absent)
        if use.cls and not use.dotted and own.extends(self._project, use):
            return None
        owner = use.dotted or ".".join(filter(None, (use.cls, use.function)))
        missing = (
            f"takes no `{use.name}`" if use.kind is UseKind.KEYWORD else f"has no `{use.name}`"
        )
        if use.kind is UseKind.MODULE:
            owner, _, last = answer.absent.rpartition(".")
            missing = f"has no module `{last}`"
        judgement = Suspicion(f"`{owner}` {missing}.", not answer.doubtful, answer.known)
        packages = [owner] if use.dotted or not use.cls else use.source.modules
        tops = {package.partition(".")[0] for package in packages} - {"", *sys.stdlib_module_names}
        if any(declared.names_module(self._newly_declared, top) for top in tops):
            why = f"{judgement.why} The change may need a newer version than is installed."
            return replace(judgement, why=why, certain=False)
        if not use.cls and self._was_imported(use):
            return replace(judgement, certain=False)
        return judgement

    def _uninstalled(self, use: Use, module: str) -> Suspicion | None:
        top, last = module.partition(".")[0], module.rpartition(".")[2]
        project = self._project
        if last in project.stems or top in sys.stdlib_module_names or self._may_be_built(top):
            return None
        if f"{top}.py" in {posixpath.basename(f.old_path) for f in project.change.files if f.old}:
            return Suspicion(f"There is no module `{module}`.", True)
        if _PATH_TRICKS.search(use.source.text) or project.says(top, rf"sys\.modules.*\b{top}\b"):
            return None
        lacking = [q.name for q in self._requirements if not self._answers[q].exists]
        if lacking or declared.names_module(self._declared, last) or self._was_imported(use):
            why = f"{lacking[0] if lacking else 'it'} is not installed in the project's environment"
            self.not_checked[module] = NotChecked(f"uses of {module}", why)
            return None
        # A distribution's name need not resemble its module's.
        added = (line for file in project.change.files for _, line in file.added())
        told = any(re.search(rf"(?i)\binstall\b.*\b{last}\b", line[:500]) for line in added)
        explained = told or is_aside(use.source.path) or self._adds_requirement
        return Suspicion(f"`{module}` is neither installed nor declared.", not explained)

    def _own_module(self, use: Use, module: str) -> Suspicion | None:
        project = self._project
        places = project.locations(module, use.source.path)
        if not places or any(project.holds(p) or self._may_be_built(p) for p in places):
            return None
        place = places[0]
        while not project.holds(parent := posixpath.dirname(place)):
            place = parent
        package = project.file_at(parent)
        if (package is None and module[0] != ".") or self._may_be_built(place):
            return None  # A folder of that name may have nothing to do with the import.
        if package and re.search(r"sys\.(modules|meta_path)|__path__", project.head.text(package)):
            return None
        existed = any(f"{place}{end}" in project.change.base for end in (".py", "/__init__.py"))
        if not existed and self._was_imported(use):
            return None
        siblings = (name.removesuffix(".py") for name in os.listdir(self._snapshot.path / parent))
        return Suspicion(f"There is no module `{module}`.", True, list(siblings))

    def _may_be_built(self, location: str) -> bool:
        """Whether a build may make this module: an extension, or a generated or ignored file."""
        folder, name = posixpath.split(location)
        repository, on_disk = self._project.change.repository, self._snapshot.path / folder
        if (
            _GENERATED.fullmatch(name)
            or any(on_disk.glob(f"{name}.*"))
            or (on_disk / name).is_dir()
        ):
            return True
        if name.startswith("_") and re.search(rf"\b{name}\b", self._declarations):
            return True
        return repository.maybe("check-ignore", "--", f"{location}.py") is not None

    def _was_imported(self, use: Use) -> bool:
        """Whether the base has the same import, which is then no invention of the change."""
        module = use.name if use.kind is UseKind.MODULE else f"{use.dotted}.{use.name}"
        word = module.rpartition(".")[2]
        if use.kind is not UseKind.MODULE:
            return any(
                module in old.imports.values()
                or any(old.dotted(n) == module for n in old.nodes if isinstance(n, ast.Attribute))
                for old in self._project.said_at_base(word, rf"\b{word}\b")
            )
        if module[0] != "." and not self._project.locations(module, use.source.path):
            answer = self._answers[LookupRequest(use.kind, use.name)]
            module = answer.absent or module
            word = module.rpartition(".")[2]
        pattern = rf"^\s*(from\s+{re.escape(module)}\b|import\s.*(?<![\w.]){re.escape(module)}\b)"
        olds = self._project.said_at_base(word, pattern)
        folder = posixpath.dirname(use.source.path)
        return any(module[0] != "." or posixpath.dirname(old.path) == folder for old in olds)

    @cached_property
    def _requirements(self) -> list[LookupRequest]:
        return [
            LookupRequest("dist", name)
            for name in declared.required(self._project.head, self._root)
        ]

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
        fresh = self._newly_declared - declared.words(file.old_text for file in files)
        return bool(fresh)
