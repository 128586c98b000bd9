"""What a sandboxed command may read beside its own folders: the system, and its toolchains."""

import os
import shutil
import sys
from collections.abc import Iterable, Iterator, Mapping
from pathlib import Path

from sayso import languages

# Never all of "/": a Unix socket can be reached through a read-only mount.
_LINUX = (
    "home/linuxbrew/.linuxbrew",
    *("usr", "bin", "sbin", "lib", "lib32", "lib64", "nix/store"),
    *("etc/alternatives", "etc/ld.so.*"),
    *("etc/passwd", "etc/group", "etc/hosts", "etc/nsswitch.conf", "etc/localtime"),
    *("etc/ssl/certs", "etc/ssl/openssl.cnf", "etc/os-release", "etc/mime.types"),
)
_MACOS = (
    *("usr", "bin", "sbin", "dev", "System/Library", "System/Cryptexes", "System/Volumes/Preboot"),
    *("Library/Apple", "Library/Developer", "Library/Frameworks", "nix/store"),
    *("Applications/Xcode*.app", "opt/homebrew", "opt/local", "private/etc", "private/var/select"),
    *("private/var/db/dyld", "private/var/db/timezone"),
)
_PROGRAMS = (*languages.every("programs"), "make", "git")
# Where toolchains keep versions and packages: the variable, its default, and the parts to show.
_HOMES = (
    *(home for language in languages.LANGUAGES for home in language.homes if home[2]),
    ("ASDF_DATA_DIR", "~/.asdf", ("",)),
    ("MISE_DATA_DIR", "~/.local/share/mise", ("",)),
)


def needed(
    program: str, search_path: str, given: list[Path], shown: list[Path], hidden: Iterable[Path]
) -> list[Path]:
    """The folders that a program needs beside those `given`. None of them lies in another."""
    patterns = (_MACOS if sys.platform == "darwin" else _LINUX) + languages.every("system_folders")
    paths = [path for pattern in patterns for path in Path("/").glob(pattern)]
    toolchains = spellings([*shown, *_toolchains(program, search_path, given)])
    paths += [path for path in toolchains if not _holds_home(path)]
    private = [path.resolve() for path in (Path.home(), *hidden)]
    found: list[Path] = []
    for path in sorted(part for whole in set(paths) for part in _around(private, whole)):
        if not any(map(path.is_relative_to, [*given, *found])):
            found.append(path)
    return found


def _around(private: list[Path], folder: Path) -> Iterator[Path]:
    """The folder, or its other parts if a private one lies in it, as /usr/src/app does in /usr."""
    real = folder.resolve()
    if not any(path.is_relative_to(real) for path in private):
        yield folder
    elif real not in private:
        for part in folder.iterdir():
            leads_in = part.is_symlink() and any(map(part.resolve().is_relative_to, private))
            if (
                os.path.exists(part)
                and not leads_in
                and part.resolve() not in (real, *real.parents)
            ):
                yield from _around(private, part)


def of_python(executable: Path, prefix: Path) -> list[Path]:
    """What a copy of an interpreter needs of the original, whose base installation is `prefix`."""
    libraries = [
        path for pattern in ("lib*/python*", "lib*/*.so*") for path in prefix.glob(pattern)
    ]
    whole = _installation(prefix / "bin/python") == prefix
    return [*map(_installation, _link_chain(executable)), *([prefix] if whole else libraries)]


def spellings(paths: Iterable[Path]) -> list[Path]:
    """Those that exist, both as written and with their links followed."""
    both = (Path(spell(path)) for path in paths for spell in (os.path.abspath, os.path.realpath))
    return list(filter(os.path.exists, both))


def toolchain_homes(env: Mapping[str, str]) -> tuple[dict[str, str], list[Path]]:
    """The variables that find them without the real home folder, and the parts of them to show."""
    variables: dict[str, str] = {}
    shown: list[Path] = []
    for name, default, parts in _HOMES:
        folder = env.get(name) or os.environ.get(name) or os.path.expanduser(default)
        if os.path.isdir(folder):
            variables[name] = folder
            shown += [Path(folder, part) for part in parts]
    return variables, shown


def _toolchains(first: str, search_path: str, folders: Iterable[Path]) -> Iterator[Path]:
    search_path = os.pathsep.join(filter(os.path.isabs, search_path.split(os.pathsep)))
    found = (shutil.which(name, path=search_path) for name in (first, *_PROGRAMS))
    programs = [Path(path) for path in found if path and os.path.isabs(path)]
    programs += [folder / "bin/python" for folder in folders if (folder / "pyvenv.cfg").exists()]
    for program in programs:
        yield from map(_installation, _link_chain(program))


def _link_chain(path: Path) -> Iterator[Path]:
    for _ in range(20):
        yield path
        if not path.is_symlink():
            return
        path = Path(os.path.normpath(path.parent / path.readlink()))


def _installation(program: Path) -> Path:
    """The folder that a program needs: "…/3.12.4" for "…/3.12.4/bin/python"."""
    packages = [parent for parent in program.parents if parent.name == "node_modules"]
    if packages:
        return packages[-1]
    prefix = program.parent.parent
    is_prefix = program.parent.name == "bin" and (prefix / "lib").is_dir()
    # ~/.local and a project's checkout can look like a prefix, and hold much else.
    holds_more = prefix.name == ".local" or (prefix / ".git").exists() or _holds_home(prefix)
    if is_prefix and not holds_more:
        return prefix
    return program.parent if program.parent.name in ("bin", "shims") else program


def _holds_home(folder: Path) -> bool:
    return Path.home().resolve().is_relative_to(folder.resolve())
