"""The programs and libraries outside the tree that a run may have used.

A path that ends in `/` stands for all that is under it.
"""

import contextlib
import json
import os
import re
import shutil
import tempfile
from collections.abc import Iterable, Iterator, Mapping, Sequence
from itertools import filterfalse, product
from pathlib import Path
from urllib.parse import unquote, urlsplit

from sayso import languages, runners
from sayso.config.schema import ChecksConfig
from sayso.git import Tree
from sayso.report import GateResult
from sayso.snapshot import Snapshot, cache

# Where version managers keep their choice, and toolchains their settings, from the home folder.
_CHOICES = (".tool-versions", ".config/mise/config.toml", *languages.every("user_settings"))
_LOCAL_DEPENDENCY = re.compile(r"""(?:=>\s*|\b(?:use|path|url)"?\s*[:=]?\s*)["']?(/[^\s"']+)""")


def used_places(
    snapshot: Snapshot,
    checks: ChecksConfig,
    env: Mapping[str, str],
    searched: Iterable[str],
    gates: Sequence[GateResult] = (),
) -> set[str]:
    """`searched` is what the run's Python processes had on their search paths."""
    suites = runners.find_suites(snapshot.tree, checks)
    commands = [checks.setup, checks.build, checks.lint, checks.smoke, *(s.command for s in suites)]
    commands += [gate.command for gate in gates]
    roots = {"", *(suite.root for suite in suites), *(gate.folder for gate in gates)}
    listed = languages.every("search_paths")
    libraries = {
        *runners.libraries(snapshot, roots, env),
        *os.pathsep.join(env.get(name, "") for name in listed).split(os.pathsep),
        *filterfalse(_is_standard_library, searched),
        *_local_dependencies(snapshot.tree),
    }
    libraries = libraries.union(*map(_editable, filter(_is_site, libraries)))
    places = {
        *(f"{path}/" if os.path.isdir(path) else path for path in filter(os.path.isabs, libraries)),
        *_programs(" ".join(filter(None, commands)), env),
    }
    return {place for place in places if _is_outside(place, snapshot)}


def _is_outside(place: str, snapshot: Snapshot) -> bool:
    """The user's checkout is in the tree, or among the ignored files, but for its environments."""
    path = Path(place).resolve()
    if not os.path.isabs(place) or path == Path(tempfile.gettempdir()).resolve():
        return False
    if path.is_relative_to(cache.root()):
        return False
    return _is_site(place) or not any(map(path.is_relative_to, snapshot.checkouts))


def _is_site(place: str) -> bool:
    return Path(place).name in ("site-packages", "dist-packages")


def _is_standard_library(entry: str) -> bool:
    """It changes only with its interpreter, and holds packages that the run could not see."""
    return os.path.exists(os.path.join(entry, "os.py"))


def _editable(site: str) -> Iterator[str]:
    """The folders from which an environment's editable installs load."""
    for file in Path(site).glob("*.pth"):
        with contextlib.suppress(OSError):
            lines = (line.strip() for line in os.fsdecode(file.read_bytes()).splitlines())
            named = (os.path.join(site, line) for line in lines if line)
            yield from map(os.path.normpath, filter(os.path.exists, named))
    for file in Path(site).glob("*.dist-info/direct_url.json"):
        with contextlib.suppress(OSError, ValueError):
            match json.loads(file.read_bytes()):
                case {"url": str(url), "dir_info": {"editable": True}} if _has_hook(file.parent):
                    yield unquote(urlsplit(url).path)


def _has_hook(dist_info: Path) -> bool:
    """An import hook names no folder, so its whole project counts."""
    return b".py," in (dist_info / "RECORD").read_bytes()


def _local_dependencies(tree: Tree) -> Iterator[str]:
    for language in (each for each in languages.LANGUAGES if each.dependency_lists):
        manifests = [path for path in tree.entries if path.endswith(language.dependency_lists)]
        tree.preload(manifests)
        texts = "\n".join(map(tree.text, manifests))
        if language.linked_packages:
            yield from _linked_packages(texts, *language.linked_packages)
        else:
            yield from _LOCAL_DEPENDENCY.findall(texts)


def _linked_packages(manifests: str, pattern: str, store: str) -> Iterator[str]:
    for name, version in set(re.findall(pattern, manifests)):
        for depth in range(1, 6):
            yield from map(str, Path.home().glob(f"{store}/{'*/' * depth}{name}/{version}"))


def _programs(commands: str, env: Mapping[str, str]) -> Iterator[str]:
    """A folder of PATH changes with any program that is installed into it."""
    path = env.get("PATH", os.defpath)
    yield from (folder.rstrip("/") for folder in path.split(os.pathsep))
    for word in {"make", *languages.every("programs"), *re.findall(r"[\w./~+-]+", commands)}:
        yield shutil.which(os.path.expanduser(word), path=path) or ""
    yield from (str(Path.home() / name) for name in _CHOICES)
    for language in languages.LANGUAGES:
        for (variable, default, _), pattern in product(language.homes, language.updated):
            yield from map(str, Path(env.get(variable) or default).expanduser().glob(pattern))
