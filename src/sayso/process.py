"""Running other people's programs: bounded in time and memory, and leaving no child behind."""

import contextlib
import math
import os
import re
import signal
import subprocess
import sys
import tempfile
import threading
import time
import uuid
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import IO, TYPE_CHECKING, TypeVar

from sayso.agents import AGENTS
from sayso.git import without_git_variables

if TYPE_CHECKING:
    import psutil

# A string runs in the shell; a sequence is a program and its arguments.
Command = str | Sequence[str]
A = TypeVar("A")
B = TypeVar("B")

# Every descendant inherits this variable, which finds it after it has left its process group.
_MARK = "SAYSO_PROCESS"
_MODEL_KEYS = re.compile(
    rf"({'|'.join(agent.key_prefix for agent in AGENTS.values())}"
    r"|ANTHROPIC|OPENAI|AZURE_OPENAI|GOOGLE_(GEN)?AI|MISTRAL|DEEPSEEK|XAI|GROQ|COHERE"
    r"|CO|OPENROUTER|TOGETHER|FIREWORKS|MOONSHOT|DASHSCOPE|CEREBRAS)_\w*(API_KEY|TOKEN)"
    r"|GOOGLE_(GENERATIVE_AI_)?API_KEY|AWS_BEARER_TOKEN_BEDROCK|GITHUB_TOKEN|GH_TOKEN"
)
_DUMMY = re.compile(
    r"(?<![a-z])(test|dummy|fake|mock|stub|placeholder|example|sample|change.?me|none|null|empty"
    r"|unused|invalid|foo|xxx|your|ollama|lm.studio"
    r"|not?[-_ ]?(a[-_ ]|needed|used|required|real|set|key))",
    re.IGNORECASE,
)
_ESCAPES = re.compile(r"\x1b\[[0-?]*[ -/]*[@-~]")

NOT_STARTED = 127  # as in the shell
_DYING = 5.0  # seconds that killed processes get to go

_stopping = threading.Event()
_deadlines: list[float] = []


class Waiting(str):
    """A progress message that says why a run stands still."""


@dataclass(frozen=True)
class Finished:
    code: int
    output: str  # stdout, with stderr unless that was kept apart; without colour codes
    seconds: float
    timed_out: bool = False
    stderr: str = ""

    @property
    def ok(self) -> bool:
        return self.code == 0 and not self.timed_out


class Stopped(BaseException):
    """Raised in worker threads after Ctrl-C, so that they unwind as the main one does."""


def project_environment() -> dict[str, str]:
    """The user's environment, without git's per-repository variables or any real key."""
    inherited = without_git_variables(os.environ)
    return {
        name: value for name, value in inherited.items() if not is_key(name) or _is_dummy(value)
    }


def withheld_keys() -> set[str]:
    """The names of the user's keys that `project_environment` leaves out."""
    return set(filter(is_key, os.environ)) - project_environment().keys()


def is_key(name: str) -> bool:
    """Whether a variable is for a model's key or CI's token."""
    return bool(_MODEL_KEYS.fullmatch(name))


def _is_dummy(value: str) -> bool:
    """Whether a key is plainly made up: a few words, one of which says so. A real one is random."""
    pieces = re.findall(r"[A-Za-z]+|\d+", value)
    words = all(re.fullmatch(r"[A-Z]?[a-z]{1,16}|[A-Z]{1,16}|\d{1,10}|[xX0]+", p) for p in pieces)
    return len(value) <= 3 or (words and len(pieces) <= 8 and bool(_DUMMY.search(value)))


def plain(text: str) -> str:
    """The text without colour codes."""
    return _ESCAPES.sub("", text)


def tail(text: str, lines: int = 12) -> str:
    """The last lines that hold anything, which is where programs say what went wrong."""
    return "\n".join([line[:300] for line in text.splitlines() if line.strip()][-lines:])


def run(
    command: Command,
    *,
    cwd: Path,
    env: Mapping[str, str],
    timeout: float,
    stdin: bytes | None = None,
    keep: int = 256 * 1024,
    separate_stderr: bool = False,
    on_output: Callable[[bytes], None] | None = None,
    outlive: str | None = None,
    past_deadline: bool = False,
) -> Finished:
    """Run a command to its end or its timeout, then end whatever it left running.

    Of each stream, the first and last `keep` bytes are kept; `on_output` sees all of stdout, in
    chunks. With `outlive`, a tag, what the command leaves running stays until `end_tagged(tag)`.
    """
    started = time.monotonic()
    tag = outlive or uuid.uuid4().hex
    try:
        # A file, unlike a pipe, is whole even if sayso is killed before the child has read it.
        with tempfile.TemporaryFile() as given:
            given.write(stdin or b"")
            given.seek(0)
            child = subprocess.Popen(
                command,
                shell=isinstance(command, str),
                cwd=cwd,
                env={**tagged(env, tag), "PWD": str(cwd)},
                stdin=subprocess.DEVNULL if stdin is None else given,
                stdout=subprocess.PIPE,
                stderr=subprocess.PIPE if separate_stderr else subprocess.STDOUT,
                bufsize=0,
                start_new_session=True,
            )
    except (OSError, ValueError) as error:
        return Finished(NOT_STARTED, str(error), 0.0, stderr=str(error) if separate_stderr else "")
    out, err = _Capture(child.stdout, keep, on_output), _Capture(child.stderr, keep, None)
    ended = False
    try:
        ended = _wait(child, min([started + timeout, *([] if past_deadline else _deadlines)]))
    finally:
        if not (ended and outlive):
            _end_group(child)
            end_tagged(tag)
    patience = 0.1 if outlive else 5.0
    output, stderr = out.text(patience), err.text(patience)
    return Finished(child.returncode, output, time.monotonic() - started, not ended, stderr)


@contextlib.contextmanager
def until(deadline: float | None) -> Iterator[None]:
    """Time out every `run` of this process, in any thread, at a time on `time.monotonic()`."""
    _deadlines.append(math.inf if deadline is None else deadline)
    try:
        yield
    finally:
        _deadlines.remove(math.inf if deadline is None else deadline)


@contextlib.contextmanager
def stopping_workers() -> Iterator[None]:
    """On Ctrl-C, make every `run` in a worker thread end its children and raise `Stopped`."""
    try:
        yield
    except KeyboardInterrupt:
        _stopping.set()
        raise


def side_by_side(work: Callable[[A], B], items: Iterable[A]) -> list[B]:
    """Each item in a thread of its own. Ctrl-C stops them all."""
    from concurrent.futures import ThreadPoolExecutor  # slow to load, and the hook needs none

    listed = list(items)
    with ThreadPoolExecutor(len(listed) or 1) as pool, stopping_workers():
        return list(pool.map(work, listed))


def raise_if_stopped() -> None:
    if _stopping.is_set() and threading.current_thread() is not threading.main_thread():
        raise Stopped


def tagged(env: Mapping[str, str], tag: str) -> dict[str, str]:
    """An environment whose processes `end_tagged(tag)` finds, even from a later sayso."""
    return {**env, _MARK: f"{env.get(_MARK, '')} {tag}".strip()}


def end_tagged(tag: str) -> None:
    """Kill the tag's processes, and wait until they are gone: a signal takes effect later."""
    import psutil  # slow to load, and a reused result runs nothing

    deadline = time.monotonic() + _DYING
    # One may start another while it is being killed.
    while (killed := _kill_tagged(tag)) and time.monotonic() < deadline:
        for process in killed:
            with contextlib.suppress(psutil.Error):
                while process.status() != psutil.STATUS_ZOMBIE and time.monotonic() < deadline:
                    time.sleep(0.002)


def _kill_tagged(tag: str) -> "list[psutil.Process]":
    import psutil

    killed = []
    for process in psutil.process_iter():
        with contextlib.suppress(psutil.Error, OSError):
            if tag in process.environ().get(_MARK, "").split() and process.pid != os.getpid():
                process.kill()
                killed.append(process)
    return killed


def _wait(child: "subprocess.Popen[bytes]", deadline: float) -> bool:
    # A thread waits, because `Popen.wait` with a timeout polls, and so notices the end late.
    waiter = threading.Thread(target=child.wait, daemon=True)
    waiter.start()
    while waiter.is_alive() and time.monotonic() < deadline:
        raise_if_stopped()
        waiter.join(0.05)
    return not waiter.is_alive()


def _end_group(child: "subprocess.Popen[bytes]") -> None:
    if sys.platform != "win32":
        with contextlib.suppress(ProcessLookupError, PermissionError):
            os.killpg(child.pid, signal.SIGKILL)
    child.kill()
    child.wait()


class _Capture:
    """Drains a pipe in a thread, keeping its two ends."""

    def __init__(
        self, pipe: IO[bytes] | None, keep: int, on_output: Callable[[bytes], None] | None
    ) -> None:
        self._first, self._last, self._cut = bytearray(), bytearray(), False
        self._thread = threading.Thread(
            target=self._drain, args=(pipe, keep, on_output), daemon=True
        )
        self._thread.start()

    def _drain(
        self, pipe: IO[bytes] | None, keep: int, on_output: Callable[[bytes], None] | None
    ) -> None:
        if pipe is None:
            return
        with pipe:
            while chunk := pipe.read(65536):
                if on_output:
                    on_output(chunk)
                room = keep - len(self._first)
                self._first += chunk[:room]
                self._last += chunk[room:]
                if len(self._last) > keep:
                    del self._last[:-keep]
                    self._cut = True

    def text(self, patience: float) -> str:
        self._thread.join(patience)
        gap = b"\n[... output left out ...]\n" if self._cut else b""
        return plain((self._first + gap + self._last).decode(errors="replace"))
