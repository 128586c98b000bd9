"""The closed sandbox, for code that a model wrote: no network, no home, no host sockets."""

import functools
import os
import shutil
import sys
import tempfile
from collections.abc import Iterable, Iterator, Mapping, Sequence
from pathlib import Path

from sayso import process
from sayso.errors import CannotCheck

# Never all of "/": a Unix socket can be reached through a read-only mount.
_LINUX = (
    "home/linuxbrew/.linuxbrew",
    *("usr", "bin", "sbin", "lib", "lib32", "lib64", "nix/store"),
    *("etc/alternatives", "etc/ld.so.*"),
    *("etc/passwd", "etc/group", "etc/hosts", "etc/nsswitch.conf", "etc/localtime", "etc/java*"),
    *("etc/ssl/certs", "etc/ssl/openssl.cnf", "etc/os-release", "etc/mime.types", "etc/python3*"),
)
_MACOS = (
    *("usr", "bin", "sbin", "dev", "System/Library", "System/Cryptexes", "System/Volumes/Preboot"),
    *("Library/Apple", "Library/Developer", "Library/Frameworks", "Library/Java", "nix/store"),
    *("Applications/Xcode*.app", "opt/homebrew", "opt/local", "private/etc", "private/var/select"),
    *("private/var/db/dyld", "private/var/db/timezone"),
)
_SEATBELT = """(version 1)
(deny default)
(allow process-exec process-fork sysctl-read file-read-metadata ipc-posix-sem ipc-posix-shm)
(allow signal process-info* (target same-sandbox))
(allow mach-lookup (global-name "com.apple.system.opendirectoryd.libinfo"))
(allow file-read* (literal "/"))
(allow file-write-data (literal "/dev/null") (subpath "/dev/fd"))
"""
_SANDBOX_EXEC = "/usr/bin/sandbox-exec"
_PROGRAMS = (
    *("python", "python3", "pytest", "uv", "node", "npm", "npx", "pnpm", "yarn", "bun", "deno"),
    *("go", "cargo", "rustc", "java", "mvn", "gradle", "ruby", "dotnet", "cc", "make", "git"),
)
# Where toolchains keep versions and packages: the variable, its default, and the parts to show.
_HOMES = (
    ("PYENV_ROOT", "~/.pyenv", ("",)),
    ("RUSTUP_HOME", "~/.rustup", ("",)),
    ("CARGO_HOME", "~/.cargo", ("bin", "registry", "git")),  # not its credentials.toml
    ("GOPATH", "~/go", ("pkg/mod",)),
    ("GOMODCACHE", "", ("",)),
    ("GOROOT", "", ("",)),
    ("JAVA_HOME", "", ("",)),
    ("VOLTA_HOME", "~/.volta", ("",)),
    ("ASDF_DATA_DIR", "~/.asdf", ("",)),
    ("MISE_DATA_DIR", "~/.local/share/mise", ("",)),
)


@functools.cache
def problem() -> str:
    """Why there is no sandbox here, with the remedy. Empty when there is one."""
    if sys.platform not in ("linux", "darwin"):
        return f"There is no sandbox for {sys.platform}. Use Linux or macOS."
    if sys.platform == "linux" and not shutil.which("bwrap"):
        return 'bubblewrap is not installed. Install the package "bubblewrap".'
    with tempfile.TemporaryDirectory(prefix="sayso-") as folder:
        here = Path(folder)
        probe = process.run(_wrap("true", here, {}, here, (), ()), cwd=here, env={}, timeout=30)
    if probe.ok:
        return ""
    return (
        f"The sandbox does not start ({process.tail(probe.output, 1)}). Run sayso outside any "
        "other sandbox and, on Linux, allow unprivileged user namespaces."
    )


def wrap(
    command: process.Command,
    *,
    cwd: Path,
    env: Mapping[str, str],
    scratch: Path,
    writable: Iterable[Path] = (),
    readable: Iterable[Path] = (),
) -> list[str]:
    """The command for `process.run`, to which `env` is all the environment that it gets.

    It sees the system's programs, the folders given, and the toolchains that the virtual
    environments among them and `env`'s PATH lead to. Its home and temporary folders are in
    `scratch`, where build caches last from run to run. Raises `CannotCheck` without a sandbox.
    """
    if why := problem():
        raise CannotCheck(why)
    return _wrap(command, cwd, env, scratch, tuple(writable), tuple(readable))


def _wrap(
    command: process.Command,
    cwd: Path,
    env: Mapping[str, str],
    scratch: Path,
    writable: Sequence[Path],
    readable: Sequence[Path],
) -> list[str]:
    argv = ["/bin/sh", "-c", command] if isinstance(command, str) else list(command)
    homes, shown = _toolchain_homes(env)
    private = {"HOME": scratch / "home", "TMPDIR": scratch / "tmp"}
    private |= {"XDG_CACHE_HOME": scratch / "cache", "GOCACHE": scratch / "cache/go-build"}
    for folder in private.values():
        folder.mkdir(parents=True, exist_ok=True)
    inside = {"PATH": os.defpath, **env, **homes, **{k: str(v) for k, v in private.items()}}
    given = dict.fromkeys(_spellings(readable), False)
    given |= dict.fromkeys(_spellings([scratch, *writable]), True)
    system = _MACOS if sys.platform == "darwin" else _LINUX
    needed = [path for pattern in system for path in Path("/").glob(pattern)]
    needed += _spellings([*shown, *_toolchains(argv[0], inside["PATH"], [cwd, *given])])
    folders = _arrange(given, needed)
    # The variables are set only inside, where LD_PRELOAD and its like can do no harm.
    assigned = [f"{name}={value}" for name, value in inside.items()]
    inner = ["/usr/bin/env", "-i", *assigned, "/bin/sh", "-c", 'exec "$@"', "sh", *argv]
    return [
        *(_seatbelt(folders) if sys.platform == "darwin" else _bubblewrap(folders, cwd)),
        *inner,
    ]


def _arrange(given: Mapping[Path, bool], needed: Iterable[Path]) -> dict[Path, bool]:
    """Each folder and whether it is writable, the outer ones first."""
    folders = dict(given)
    for path in sorted(needed):
        if not any(map(path.is_relative_to, folders)):
            folders[path] = False
    return dict(sorted(folders.items()))


def _bubblewrap(folders: Mapping[Path, bool], cwd: Path) -> list[str]:
    # bwrap's own environment can be read from inside, in /proc/1, so it gets none.
    argv = ["/usr/bin/env", "-i", shutil.which("bwrap") or "bwrap"]
    argv += ["--unshare-all", "--die-with-parent", "--new-session", "--cap-drop", "ALL"]
    argv += ["--proc", "/proc", "--dev", "/dev", "--tmpfs", "/tmp"]
    for folder, writable in folders.items():
        argv += ["--bind" if writable else "--ro-bind", str(folder), str(folder)]
    return [*argv, "--chdir", str(cwd), "--"]


def _seatbelt(folders: Mapping[Path, bool]) -> list[str]:
    # Paths go in as parameters, so that none is read as a rule. The last rule to match wins.
    profile, parameters = _SEATBELT, []
    for number, (folder, writable) in enumerate(folders.items()):
        within = f'(subpath (param "P{number}"))'
        profile += f"(allow file-read* file-map-executable {within})\n"
        if folder != Path("/dev"):
            profile += f"({'allow' if writable else 'deny'} file-write* {within})\n"
        parameters += ["-D", f"P{number}={folder}"]
    return [_SANDBOX_EXEC, "-p", profile, *parameters]


def _spellings(paths: Iterable[Path]) -> list[Path]:
    """Those that exist, both as written and with their links followed."""
    both = (Path(spell(path)) for path in paths for spell in (os.path.abspath, os.path.realpath))
    return list(filter(os.path.exists, both))


def _toolchain_homes(env: Mapping[str, str]) -> tuple[dict[str, str], list[Path]]:
    """The variables that find them without the real home folder, and the parts of them to show."""
    variables: dict[str, str] = {}
    shown: list[Path] = []
    for name, default, parts in _HOMES:
        folder = env.get(name) or os.environ.get(name) or os.path.expanduser(default)
        if os.path.isdir(folder):
            variables[name] = folder
            shown += [Path(folder, part) for part in parts]
    return variables, [path for path in shown if not _holds_home(path)]


def _toolchains(first: str, search_path: str, folders: Iterable[Path]) -> Iterator[Path]:
    search_path = os.pathsep.join(filter(os.path.isabs, search_path.split(os.pathsep)))
    found = (shutil.which(name, path=search_path) for name in (first, *_PROGRAMS))
    programs = [Path(path) for path in found if path and os.path.isabs(path)]
    programs += [folder / "bin/python" for folder in folders if (folder / "pyvenv.cfg").exists()]
    for program in programs:
        for step in _link_chain(program):
            if not _holds_home(installation := _installation(step)):
                yield installation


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
