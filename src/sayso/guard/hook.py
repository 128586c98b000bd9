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
from sayso.record import installed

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
            from sayso.translation import translate

            # Not masked, since that may wait for git.
            send(HookReply(notice=translate(f"{_UNCHECKED} {_OUT_OF_TIME}")))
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
    agent, config, source = _arguments(arguments)
    payload = hooks.parse(agent, read_payload())
    if payload is None:
        return HookReply(), ""
    from sayso.guard.context import HookContext
    from sayso.guard.events import handle
    from sayso.record import deliveries
    from sayso.record.locate import locate

    place = locate(payload.cwd if os.path.isdir(payload.cwd) else os.getcwd())
    marked = installed.marked_config(place.record, agent) if source and place.git_dir else None
    if source == installed.OPT_IN and marked is None:
        return HookReply(), ""
    if not deliveries.is_first(place.record, repr((agent, payload)), source):
        return HookReply(), ""
    config = marked or config  # the same, whichever of the hooks comes first
    reply = once_more_if_repaired(lambda: handle(HookContext(agent, payload, config, watchdog)))
    return reply, payload.event


def _arguments(arguments: list[str]) -> tuple[str, str, str]:
    """The agent, the config file, and where the hook is set."""
    options = dict(zip(arguments[1::2], arguments[2::2], strict=False))
    config, source = options.pop("--config", ""), options.pop("--from", "")
    is_whole = len(arguments) % 2 and not options
    if not (is_whole and arguments[0] in AGENTS and source in ("", *installed.SOURCES)):
        raise UsageError(f'Call it as "sayso hook {"|".join(AGENTS)} [--config FILE]".')
    return arguments[0], config and os.path.abspath(config), source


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
