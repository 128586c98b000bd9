"""The hook's process: whatever happens, one reply in the agent's format, in time, with status 0."""

import _thread
import atexit
import gc
import os
import sys

from sayso import errors
from sayso.agents import AGENTS, hooks
from sayso.agents.hooks import BadPayload, HookReply
from sayso.errors import CannotCheck, UsageError, once_more_if_repaired
from sayso.guard.watchdog import Watchdog

MAX_PAYLOAD_BYTES = 32 * 2**20
_UNCHECKED = "sayso: nothing was checked."
_OUT_OF_TIME = 'It ran out of time. Run "sayso check".'


def answer(arguments: list[str]) -> int:
    if os.environ.get("SAYSO_INSIDE") == "1":  # sayso started this agent, and judges it itself
        return 0
    gc.set_threshold(50_000)  # most calls end before a collection would free anything
    # This runs after all other clean-up. Unloading modules would take a tenth of a quiet stop.
    atexit.register(os._exit, 0)
    replying = _thread.allocate_lock()

    def send(reply: HookReply, event: str = "") -> None:
        replying.acquire()  # never released: a second reply would spoil the first
        sys.stdout.buffer.write(hooks.encode(reply, event))
        sys.stdout.buffer.flush()

    def give_up() -> None:
        if not replying.locked():
            send(HookReply(notice=f"{_UNCHECKED} {_OUT_OF_TIME}"))  # masking may wait for git
        os._exit(0)

    try:
        reply, event = _reply(arguments, Watchdog(give_up))
    except BaseException as error:  # also Ctrl-C, and what native parsers raise
        from sayso.guard.messages import fit_to_say

        reply, event = HookReply(notice=fit_to_say(f"{_UNCHECKED} {explain(error)}")), ""
    send(reply, event)
    return 0


def _reply(arguments: list[str], watchdog: Watchdog) -> tuple[HookReply, str]:
    errors.require_a_supported_system()
    match arguments:
        case [agent] | [agent, "--config", _] if agent in AGENTS:
            config = os.path.abspath(arguments[2]) if arguments[1:] else ""
        case _:
            raise UsageError(f'Call it as "sayso hook {"|".join(AGENTS)} [--config FILE]".')
    payload = hooks.parse(agent, read_payload())
    if payload is None:
        return HookReply(), ""
    from sayso.guard.context import HookContext
    from sayso.guard.events import handle

    reply = once_more_if_repaired(lambda: handle(HookContext(agent, payload, config, watchdog)))
    return reply, payload.event


def read_payload() -> bytes:
    if sys.stdin is None or sys.stdin.isatty():
        return b""
    content = sys.stdin.buffer.read(MAX_PAYLOAD_BYTES + 1)
    if len(content) > MAX_PAYLOAD_BYTES:
        raise BadPayload(f"the payload is over {MAX_PAYLOAD_BYTES >> 20} MB")
    return content


def explain(error: BaseException) -> str:
    if isinstance(error, BadPayload):
        return f'An agent should call this hook with a payload, but {error}. Run "sayso init".'
    if isinstance(error, UsageError | CannotCheck):
        return str(error)
    if isinstance(error, KeyboardInterrupt):
        return _OUT_OF_TIME
    if isinstance(error, OSError) and not errors.machine_problem(error):
        return f"{error}. See that the folder exists, can be written to, and has room."
    if os.environ.get("SAYSO_DEBUG"):
        import traceback

        traceback.print_exception(error)
    return errors.crash_message(error)
