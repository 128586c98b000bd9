"""The ports on which a process and its descendants listen. No other is ever tried."""

import contextlib
import sys
from collections.abc import Iterator
from pathlib import Path

import psutil


def listening(pid: int) -> dict[int, str]:
    """The host to connect to, by port."""
    found = {}
    for each in _family(pid):
        with contextlib.suppress(psutil.Error, OSError):
            for connection in psutil.Process(each).net_connections("tcp"):
                if connection.status == psutil.CONN_LISTEN and connection.laddr:
                    found[connection.laddr.port] = _host(connection.laddr.ip)
    return found


def _host(address: str) -> str:
    # Development servers let pages load from this name, and often not from the address.
    return "localhost" if address in ("0.0.0.0", "127.0.0.1", "::", "::1") else address


def _family(pid: int) -> Iterator[int]:
    yield pid
    with contextlib.suppress(psutil.Error, OSError):
        if sys.platform != "linux":
            yield from (child.pid for child in psutil.Process(pid).children(recursive=True))
            return
        # psutil would list all processes, which Landlock does not allow.
        for thread in Path(f"/proc/{pid}/task").iterdir():
            for child in (thread / "children").read_text().split():
                yield from _family(int(child))
