"""The programs that confine a command, best first for each system."""

import json
import os
import re
import shutil
import sys
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass
from functools import partial
from pathlib import Path

from sayso import process
from sayso.errors import CannotCheck

_SEATBELT = """(version 1)
(deny default)
(allow process-exec process-fork sysctl-read file-read-metadata ipc-posix-sem ipc-posix-shm)
(allow signal process-info* (target same-sandbox))
(allow mach-lookup (global-name "com.apple.system.opendirectoryd.libinfo"))
(allow file-read* (literal "/"))
(allow file-write-data (literal "/dev/null") (subpath "/dev/fd"))
"""
# macOS 26 is reported to ignore a port's denial after a rule for TCP alone, so one for UDP follows
# it, for the port that discards. Where the denial is ignored anyway, the probe finds out.
_SEATBELT_SERVERS = """(allow system-socket (socket-domain AF_UNIX))
(allow network-bind network-inbound (local tcp "localhost:*"))
(allow network-outbound (remote tcp "localhost:*"))
(allow network-outbound (remote udp "localhost:9"))
"""
# A database may start, or be starting, while a command runs: Oracle, SQL Server, MySQL, PostgreSQL,
# RabbitMQ, CouchDB, Redis, PgBouncer, Neo4j, Kafka, Elasticsearch, Memcached, CockroachDB, MongoDB
# and Supabase.
SERVICE_PORTS = (
    *(1521, 1433, 3306, 5432, 5433, 5672, 5984, 6379, 6432, 7687, 9092, 9200, 11211, 26257),
    *(27017, 54321, 54322),
)
# The package is loaded under a name of its own, so that nothing else of sayso is.
_LAUNCH = "import sys; sys.path.append(sys.argv.pop(1)); from landlock.launch import main; main()"


@dataclass(frozen=True)
class Folders:
    writable: Sequence[Path]
    readable: Sequence[Path]  # those that the caller named
    system: Sequence[Path]  # readable too: the system's programs, and toolchains

    def outer_first(self) -> list[tuple[Path, bool]]:
        """Each folder, and whether it is writable."""
        read_only = dict.fromkeys([*self.system, *self.readable], False)
        return sorted((read_only | dict.fromkeys(self.writable, True)).items())


@dataclass(frozen=True)
class Backend:
    name: str
    # Given the folders and the working one, what goes before the command.
    prefix: Callable[[Folders, Path], list[str]]


def bubblewrap(folders: Folders, cwd: Path) -> list[str]:
    if not (program := shutil.which("bwrap")):
        raise CannotCheck("it is not installed")
    argv = [os.path.abspath(program)]
    argv += ["--unshare-all", "--die-with-parent", "--new-session", "--cap-drop", "ALL"]
    argv += ["--proc", "/proc", "--dev", "/dev", "--tmpfs", "/tmp"]
    for folder, writable in folders.outer_first():
        argv += ["--bind" if writable else "--ro-bind", str(folder), str(folder)]
    # A read-only mount does not keep a command from a socket or a named pipe in it.
    for path in sorted({*_bound_sockets(folders.system), *_special_files(folders.readable)}):
        argv += ["--ro-bind", "/dev/null", str(path)]
    return [*argv, "--chdir", str(cwd), "--"]


def _special_files(folders: Sequence[Path]) -> Iterator[Path]:
    pending = list(set(map(str, folders)))
    while pending:
        with suppress(OSError), os.scandir(pending.pop()) as entries:
            for entry in entries:
                if entry.is_dir(follow_symlinks=False):
                    pending.append(entry.path)
                elif not (entry.is_symlink() or entry.is_file()):
                    yield Path(entry.path)


def _bound_sockets(folders: Sequence[Path]) -> Iterator[Path]:
    """From the kernel's list, for folders that are too large to search."""
    with suppress(OSError):
        listed = os.fsdecode(Path("/proc/net/unix").read_bytes())
        real = {folder: os.path.realpath(folder) for folder in folders}
        for path in map(Path, map(os.path.realpath, set(re.findall(r"(?m) (/.*)", listed)))):
            for folder, place in real.items():
                if path.is_relative_to(place) and os.path.exists(path):
                    yield folder / path.relative_to(place)


def landlock(folders: Folders, cwd: Path, *, abi: int | None = None) -> list[str]:
    """With `abi`, it uses no more of Landlock than a kernel of that version has."""
    paths = {"writable": folders.writable, "readable": [*folders.readable, *folders.system]}
    settings = json.dumps({**paths, "abi": abi}, default=str)
    return [sys.executable, "-I", "-S", "-c", _LAUNCH, str(Path(__file__).parent), settings]


def seatbelt(folders: Folders, cwd: Path, *, servers: bool) -> list[str]:
    # Paths go in as parameters, so that none is read as a rule. The last rule to match wins.
    profile, parameters = _SEATBELT + (server_rules(_netstat()) if servers else ""), []
    for number, (folder, writable) in enumerate(folders.outer_first()):
        within = f'(subpath (param "P{number}"))'
        profile += f"(allow file-read* file-map-executable {within})\n"
        if folder != Path("/dev"):
            profile += f"({'allow' if writable else 'deny'} file-write* {within})\n"
        if writable and servers:
            profile += f"(allow network-bind network-inbound (local unix-socket {within}))\n"
            profile += f"(allow network-outbound (remote unix-socket {within}))\n"
        parameters += ["-D", f"P{number}={folder}"]
    return ["/usr/bin/sandbox-exec", "-p", profile, *parameters]


def server_rules(netstat: str) -> str:
    """macOS has one loopback for all, so a command gets the ports on which nothing listens yet."""
    if "Local Address" not in netstat:
        return ""
    taken = re.findall(r"(?m)^tcp\S*\s+\d+\s+\d+\s+\S*\.(\d+)\s.*LISTEN", netstat)
    ports = sorted({*map(int, taken), *SERVICE_PORTS})
    return _SEATBELT_SERVERS + "".join(
        f'(deny network-outbound (remote tcp "*:{port}"))\n'
        f'(deny network-bind network-inbound (local tcp "*:{port}"))\n'
        for port in ports
    )


def _netstat() -> str:
    command = ["/usr/sbin/netstat", "-an", "-p", "tcp"]
    done = process.run(command, cwd=Path("/"), env={}, timeout=10, keep=2**26)
    return done.output if done.ok else ""


BACKENDS = {
    # bubblewrap gives a command a network and a /tmp of its own. Landlock needs nothing installed.
    "linux": (Backend("bubblewrap", bubblewrap), Backend("Landlock", landlock)),
    "darwin": (
        Backend("Seatbelt", partial(seatbelt, servers=True)),
        Backend("Seatbelt without servers", partial(seatbelt, servers=False)),
    ),
}
