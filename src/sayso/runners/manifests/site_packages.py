"""What a Python has installed, read from its folders."""

import re
from collections.abc import Iterable, Iterator
from functools import cached_property
from importlib.metadata import PathDistribution
from pathlib import Path

from packaging.markers import Marker
from packaging.utils import canonicalize_name

from sayso.runners.manifests.base import Dependency, InstalledPackages
from sayso.runners.python.interpreters import Interpreter

_REQUIREMENT = re.compile(r"([\w.-]+) *(?:\[([^\]]*)\])?(?:.*extra *== *['\"]([^'\"]+))?")


class SitePackages(InstalledPackages):
    def __init__(self, python: Interpreter | None) -> None:
        self._python = python
        infos = (i for site in (python.sites if python else ()) for i in Path(site).glob("*-info"))
        self._found: dict[str, PathDistribution] = {
            canonicalize_name(info.stem.partition("-")[0]): PathDistribution(info) for info in infos
        }

    def has(self, name: str) -> bool:
        return name in self._found

    def applies(self, dependency: Dependency) -> bool:
        if not (dependency.marker and self._python):
            return not dependency.marker
        version = self._python.version
        ours = {"python_full_version": version, "python_version": version.rpartition(".")[0]}
        try:
            return Marker(dependency.marker).evaluate(ours)
        except (ValueError, KeyError):
            return False

    def brought_by(self, dependencies: Iterable[Dependency]) -> set[str]:
        pending = [(each.name, extra) for each in dependencies for extra in ("", *each.extras)]
        for name, extra in pending:
            pending += sorted(set(self._needs(name, extra)).difference(pending))
        return {name for name, _ in pending}

    def _needs(self, name: str, extra: str) -> Iterator[tuple[str, str]]:
        for line in (self._found[name].requires if name in self._found else None) or ():
            needed = _REQUIREMENT.match(line)
            if needed and canonicalize_name(needed[3] or "") == canonicalize_name(extra):
                extras = ["", *re.findall(r"[\w.-]+", needed[2] or "")]
                yield from ((canonicalize_name(needed[1]), each) for each in extras)

    def providers(self, module: str) -> set[str]:
        held = re.compile(rf"^{re.escape(module)}(/|\.(py|[\w.-]*so),|$)", re.MULTILINE)
        return {
            name for name, files in self._files.items() if module in files and held.search(files)
        }

    @cached_property
    def _files(self) -> dict[str, str]:
        return {
            name: "\n".join(each.read_text(file) or "" for file in ("RECORD", "top_level.txt"))
            for name, each in self._found.items()
        }
