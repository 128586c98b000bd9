"""Starting one program, finding where it listens, and hearing what it tells the driver."""

import contextlib
import os
import re
import socket
import time
from collections.abc import Sequence
from pathlib import Path

import msgspec

from sayso.checks.app.driver.child import Child
from sayso.checks.app.driver.messages import Program
from sayso.checks.app.driver.ports import listening
from sayso.checks.app.model import NOTICES, PORT, Notice, Problem, ProblemKind, Visit

# Bundlers open ports of their own first, so one that nothing announces has to last this long.
_UNANNOUNCED_SECONDS = 2.0
_WITHOUT_A_SERVICE_SECONDS = 12.0  # a database's client may try again for minutes
_ANNOUNCED = re.compile(r"(?i)(?:localhost|[\d.]{7,}|\]|port):?\s*(?:\x1b\[\d+m)?(\d{2,5})\b")
# A program that restarts the server on edits stays alive after a crash, and says this.
_WAITS_FOR_EDITS = re.compile(r"app crashed - waiting|Failed running '")


class Server:
    def __init__(
        self, program: Program, notices: Path, deadline: float, port: int | None = None
    ) -> None:
        self.program, self._deadline = program, deadline
        self._file, self._read_up_to = notices, 0
        self._notices: list[Notice] = []
        self._port = free_port(port or program.launch.port or 0) or free_port()
        given = {"PORT": PORT, NOTICES: str(notices), **program.launch.env}
        filled = {name: self._filled(value) for name, value in given.items()}
        self.env = {**os.environ, **program.env, **filled}
        self.child: Child | None = None
        self.origin = ""
        self.failed_steps = ""
        notices.touch()

    @property
    def notices(self) -> list[Notice]:
        with self._file.open("rb") as file:
            file.seek(self._read_up_to)
            whole, end, _ = file.read(2**24).rpartition(b"\n")
        self._read_up_to += len(whole + end)
        for line in whole.splitlines():
            with contextlib.suppress(ValueError):
                self._notices.append(msgspec.json.decode(line, type=Notice))
        return self._notices

    @property
    def was_refused(self) -> bool:
        return any(notice.refused for notice in self.notices)

    def run(self, command: Sequence[str], seconds: float, **env: str) -> tuple[int | None, str]:
        """The exit status, or None after too long, and the output."""
        try:
            child = Child(list(map(self._filled, command)), self.program.folder, self.env | env)
        except OSError as error:
            return 127, _not_started(command, error)
        return child.finish(min(seconds, self._deadline - time.monotonic())), child.output()

    def prepare(self) -> None:
        for step in self.program.launch.prepare:
            code, output = self.run(step, (self._deadline - time.monotonic()) / 2)
            self.failed_steps += "" if code == 0 else f"{output[-4000:]}\n"

    def start(self) -> Visit | None:
        """What went wrong; None once it listens."""
        self.stop()
        if not (command := list(map(self._filled, self.program.launch.command))):
            return None
        try:
            self.child = Child(command, self.program.folder, self.env)
        except OSError as error:
            return _exited(127, _not_started(command, error))
        return self._wait(self.child)

    @property
    def is_down(self) -> bool:
        return self.child is not None and _has_ended(self.child)

    def stop(self) -> None:
        if self.child:
            self.child.end()
        self.origin = ""

    def _wait(self, child: Child) -> Visit | None:
        first_seen: dict[int, float] = {}
        patient_until = time.monotonic() + _WITHOUT_A_SERVICE_SECONDS
        while (now := time.monotonic()) < self._deadline:
            hosts = listening(child.process.pid)
            lasting = [
                p for p in hosts if now - first_seen.setdefault(p, now) > _UNANNOUNCED_SECONDS
            ]
            if hosts and (port := self._choose(child, list(hosts), sorted(lasting))):
                self.origin = f"http://{hosts[port]}:{port}"
                return None
            if _has_ended(child):
                return _exited(child.process.poll(), child.output())
            if not self.was_refused:
                patient_until = now + _WITHOUT_A_SERVICE_SECONDS
            elif now > patient_until:
                break
            time.sleep(0.05)
        return Visit(timed_out=True)

    def _choose(self, child: Child, ports: list[int], lasting: list[int]) -> int | None:
        told = [notice.port for notice in self.notices if notice.port]
        printed = map(int, _ANNOUNCED.findall(child.output()))
        return next((p for p in (self._port, *told, *printed, *lasting) if p in ports), None)

    def _filled(self, text: str) -> str:
        return text.replace(PORT, str(self._port))


def _has_ended(child: Child) -> bool:
    return child.process.poll() is not None or bool(_WAITS_FOR_EDITS.search(child.output()[-400:]))


def _exited(code: int | None, output: str) -> Visit:
    return Visit(status=code, problems=(Problem(ProblemKind.EXIT, "", text=output[-20_000:]),))


def _not_started(command: Sequence[str], error: OSError) -> str:
    return f"{Path(command[0]).name}: command not found ({error.strerror})"


def free_port(wanted: int = 0) -> int:
    """0 where the sandbox allows no server."""
    try:
        with socket.create_server(("127.0.0.1", wanted)) as probe:
            socket.create_connection(probe.getsockname()).close()
            return int(probe.getsockname()[1])
    except OSError:
        return 0
