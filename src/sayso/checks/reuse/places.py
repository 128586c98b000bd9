"""The programs and libraries outside the tree that a run may have used.

A path that ends in `/` stands for all that is under it.
"""

import contextlib
import json
import os
import re
import shutil
import tempfile
from collections.abc import Iterable, Iterator, Mapping
from pathlib import Path
from urllib.parse import unquote, urlsplit

from sayso import runners
from sayso.config.schema import ChecksConfig
from sayso.git import Tree
from sayso.snapshot import Snapshot, cache

_TOOLS = (
    "python python3 node npm pnpm yarn bun deno go cargo rustc java mvn gradle ruby php cc make"
)
# Where version managers keep their choice, and toolchains their settings, from the home folder.
_CHOICES = (
    *(".pyenv/version", ".rbenv/version", ".nodenv/version", ".tool-versions", ".npmrc"),
    *(".config/mise/config.toml", ".volta/tools/user/platform.json", ".cargo/config.toml"),
    *(".config/go/env", "Library/Application Support/go/env", ".gradle/gradle.properties"),
)
_SEARCH_PATHS = ("PYTHONPATH", "NODE_PATH", "CLASSPATH", "RUBYLIB", "PERL5LIB", "GEM_PATH")
# Manifests that can take a dependency from a folder.
_MANIFESTS = ("go.mod", "go.work", "Cargo.toml", ".cargo/config.toml", "Gemfile", "composer.json")
_LOCAL_DEPENDENCY = re.compile(r"""(?:=>\s*|\b(?:use|path|url)"?\s*[:=]?\s*)["']?(/[^\s"']+)""")
_MAVEN_SNAPSHOT = re.compile(r"<artifactId>([\w.-]+)</artifactId>\s*<version>([\w.-]+-SNAPSHOT)<")
_GRADLE_SNAPSHOT = re.compile(r":([\w.-]+):([\w.-]+-SNAPSHOT)")


def used_places(
    snapshot: Snapshot, checks: ChecksConfig, env: Mapping[str, str], searched: Iterable[str]
) -> set[str]:
    """`searched` is what the run's Python processes had on their search paths."""
    suites = runners.find_suites(snapshot.tree, checks)
    commands = [checks.setup, checks.build, checks.lint, checks.smoke, *(s.command for s in suites)]
    roots = {"", *(suite.root for suite in suites)}
    libraries = {
        *runners.libraries(snapshot, roots, env),
        *(entry for name in _SEARCH_PATHS for entry in env.get(name, "").split(os.pathsep)),
        *(entry for entry in searched if not _is_standard_library(entry)),
        *_local_dependencies(snapshot.tree),
    }
    libraries |= {folder for site in libraries if _is_site(site) for folder in _editable(site)}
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
    manifests = [path for path in tree.entries if path.endswith(_MANIFESTS)]
    builds = [path for path in tree.entries if path.endswith(("pom.xml", ".gradle", ".gradle.kts"))]
    tree.preload([*manifests, *builds])
    for path in manifests:
        yield from _LOCAL_DEPENDENCY.findall(tree.text(path))
    # "mvn install" next door replaces a snapshot version in place.
    texts = "\n".join(map(tree.text, builds))
    for name, version in {*_MAVEN_SNAPSHOT.findall(texts), *_GRADLE_SNAPSHOT.findall(texts)}:
        for depth in range(1, 6):
            yield from map(str, Path.home().glob(f".m2/repository/{'*/' * depth}{name}/{version}"))


def _programs(commands: str, env: Mapping[str, str]) -> Iterator[str]:
    """A folder of PATH changes with any program that is installed into it."""
    path = env.get("PATH", os.defpath)
    yield from (folder.rstrip("/") for folder in path.split(os.pathsep))
    for word in {*_TOOLS.split(), *re.findall(r"[\w./~+-]+", commands)}:
        yield shutil.which(os.path.expanduser(word), path=path) or ""
    yield from (str(Path.home() / name) for name in _CHOICES)
    rustup = Path(env.get("RUSTUP_HOME") or Path.home() / ".rustup")
    yield from map(str, (rustup / "settings.toml", *rustup.glob("toolchains/*/bin/rustc")))
