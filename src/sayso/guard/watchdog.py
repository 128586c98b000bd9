"""Answering in time, whatever the rest of the hook is doing."""

from __future__ import annotations

import _thread
import os
import time

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable

# The timeout that `init` gives the agents. It is far above any usual budget, so that a new budget
# needs no new hook definition, which Codex would want approved again.
HOST_SECONDS = 3600
FIRST_LIMIT = 25.0  # until a budget is known
WORKING_SHARE = 0.9  # of a limit: the rest is to clear up and reply
_UNWIND, _GRACE = 3.0, 2.0


class Watchdog:
    """Past its limit it interrupts the main thread, and if that does not help, calls `give_up`."""

    def __init__(self, give_up: Callable[[], None]) -> None:
        self.started = time.monotonic()
        self.deadline = self.started + FIRST_LIMIT
        self._give_up, self._signal = give_up, 0  # none, until there is work to unwind
        _thread.start_new_thread(self._watch, ())

    def allow(self, seconds: float) -> None:
        """Work is to end `seconds` from the start, less the time to clear up and reply."""
        import signal

        # An interrupt, unlike an exit, ends the tests' processes and lets `teardown` run.
        for number in (signal.SIGINT, signal.SIGTERM):
            signal.signal(number, signal.default_int_handler)
        self._signal = signal.SIGINT
        self.deadline = self.started + WORKING_SHARE * min(seconds, HOST_SECONDS)

    def end_now(self) -> None:
        self.deadline = time.monotonic() - _UNWIND

    def _watch(self) -> None:
        while time.monotonic() < self.deadline + _UNWIND:
            time.sleep(0.25)
        if self._signal:
            os.kill(os.getpid(), self._signal)
            time.sleep(_GRACE)
        self._give_up()
