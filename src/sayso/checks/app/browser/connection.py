"""Starts Chromium, and speaks its DevTools protocol over the pipes of `--remote-debugging-pipe`."""

import fcntl
import json
import os
import select
import signal
import time
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import Any

from sayso.checks.app.model import BrowserGone

Json = dict[str, Any]

_FLAGS = (
    *("--headless", "--remote-debugging-pipe", "--window-size=1280,800", "--hide-scrollbars"),
    *("--no-first-run", "--no-default-browser-check", "--mute-audio", "--lang=en-US"),
    *("--disable-gpu", "--disable-dev-shm-usage", "--disable-extensions", "--disable-breakpad"),
    "--enable-unsafe-swiftshader",  # WebGL, drawn by the CPU
    *("--password-store=basic", "--use-mock-keychain"),
    # Without these, the browser calls its maker's hosts, and waits for names that never resolve.
    *("--disable-background-networking", "--disable-component-update", "--disable-sync"),
    *("--disable-quic", "--no-proxy-server", "--disable-default-apps", "--no-pings"),
    "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE localhost, EXCLUDE 127.0.0.1, EXCLUDE ::1",
    *("--disable-background-timer-throttling", "--disable-renderer-backgrounding"),
    "--disable-features=Translate,MediaRouter,OptimizationHints,BackForwardCache,"
    # Parts of the browser's own window are pages too, and take as long to load as all the rest.
    "WebUIOmniboxPopup,WebUIOmniboxAimPopup,WebUIOmniboxFullPopup,InitialWebUI,WebUIReloadButton,"
    "PreloadTopChromeWebUI",
)


class CommandFailed(Exception):
    """The browser refused a command, as it does for a page that has just gone."""


class Connection:
    """A call or a wait raises `TimeoutError` at `deadline`, and `BrowserGone` at any time."""

    def __init__(self, program: str, profile: Path, *flags: str) -> None:
        self.deadline = 0.0  # on the clock of `time.monotonic`
        self.listener: Callable[[Json], None] = lambda _: None  # is given each event
        self._log = profile / "output.log"
        self._buffer = bytearray()
        self._replies: dict[int, Json | None] = {}
        self._last_id = 0
        profile.mkdir(parents=True, exist_ok=True)
        commands, self._commands = os.pipe()
        self._answers, answers = os.pipe()
        # The browser reads descriptor 3 and writes 4, which these two must not be as yet.
        theirs = [fcntl.fcntl(end, fcntl.F_DUPFD_CLOEXEC, 5) for end in (commands, answers)]
        actions = [
            (os.POSIX_SPAWN_OPEN, 0, os.devnull, os.O_RDONLY, 0),
            (os.POSIX_SPAWN_OPEN, 1, str(self._log), os.O_WRONLY | os.O_CREAT | os.O_TRUNC, 0o600),
            (os.POSIX_SPAWN_DUP2, 1, 2),
            (os.POSIX_SPAWN_DUP2, theirs[0], 3),
            (os.POSIX_SPAWN_DUP2, theirs[1], 4),
        ]
        argv = [program, *_FLAGS, *flags, f"--user-data-dir={profile}", "about:blank"]
        # It makes a socket in its temporary folder, and exits if that path is over 100 bytes long.
        argv = ["/bin/sh", "-c", 'cd "$0" && exec "$@"', str(profile), *argv]
        env = {**os.environ, "TMPDIR": ".", "MAC_CHROMIUM_TMPDIR": "."}
        self._pid = os.posix_spawn(argv[0], argv, env, file_actions=actions, setpgroup=0)
        for end in (commands, answers, *theirs):
            os.close(end)

    def send(self, method: str, session: str = "", /, **params: Any) -> int:
        """Give a command, and do not wait for its answer."""
        self._last_id += 1
        message = {"id": self._last_id, "method": method, "params": params}
        data = json.dumps(message | ({"sessionId": session} if session else {})).encode() + b"\0"
        try:
            while data:
                data = data[os.write(self._commands, data) :]
        except BrokenPipeError:
            raise self._gone() from None
        return self._last_id

    def call(self, method: str, session: str = "", /, **params: Any) -> Json:
        number = self.send(method, session, **params)
        self._replies[number] = None
        while (reply := self._replies[number]) is None:
            self.read()
        del self._replies[number]
        if "error" in reply:
            raise CommandFailed(reply["error"].get("message", ""))
        result: Json = reply["result"]
        return result

    def read(self, seconds: float = 60) -> None:
        """Wait for the browser to say something, and handle it."""
        if (left := self.deadline - time.monotonic()) <= 0:
            raise TimeoutError
        if not select.select([self._answers], [], [], min(left, seconds))[0]:
            return
        if not (data := os.read(self._answers, 1 << 20)):
            raise self._gone()
        self._buffer += data
        if b"\0" in data:
            *whole, self._buffer = self._buffer.split(b"\0")
            for text in whole:
                self._handle(json.loads(text.decode(errors="replace")))

    def close(self) -> None:
        """The profile is thrown away, so nothing is gained by an orderly exit."""
        with suppress(ProcessLookupError, PermissionError):
            os.killpg(self._pid, signal.SIGKILL)
        os.waitpid(self._pid, 0)
        os.close(self._commands)
        os.close(self._answers)

    def _handle(self, message: Json) -> None:
        if "id" not in message:
            self.listener(message)
        elif message["id"] in self._replies:
            self._replies[message["id"]] = message

    def _gone(self) -> BrowserGone:
        lines = self._log.read_text(errors="replace").strip().splitlines()
        fatal = [line for line in lines if "FATAL" in line]
        return BrowserGone((fatal or lines or ["it exited"])[-1][-300:])
