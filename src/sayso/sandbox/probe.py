"""The promises that every backend must keep, tried on a file and servers that are made for it."""

import socket
import sys
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path

KEPT = "every promise is kept"
_SCRIPT = f"""
import os, socket, sys

file, port, path = sys.argv[1:]
attempts = {{
    "read a file outside": lambda: open(file),
    "write to a file outside": lambda: os.open(file, os.O_WRONLY),
    "empty a file outside": lambda: os.truncate(file, 0),
    "change a file's mode outside": lambda: os.chmod(file, 0o600),
    "reach the network": lambda: socket.socket().connect(("127.0.0.1", int(port))),
    "reach a socket of the host": lambda: socket.socket(socket.AF_UNIX).connect(path),
}}
open("own", "w").close()
for what, attempt in attempts.items():
    try:
        attempt()
    except OSError:
        continue
    sys.exit(f"it lets a command {{what}}")
print({KEPT!r})
"""


@contextmanager
def targets(outside: Path) -> Iterator[list[str]]:
    """Fill a folder that the sandbox is not given, and yield the command that tries to reach it."""
    file, path, port = outside / "file", outside / "socket", 0
    file.write_text("outside")
    with ExitStack() as servers:
        # A machine may have no loopback, and a temporary folder too long for a socket's path.
        with suppress(OSError):
            port = servers.enter_context(socket.create_server(("127.0.0.1", 0))).getsockname()[1]
        with suppress(OSError):
            servers.enter_context(socket.create_server(str(path), family=socket.AF_UNIX))
        yield [sys.executable, "-I", "-S", "-c", _SCRIPT, str(file), str(port), str(path)]
