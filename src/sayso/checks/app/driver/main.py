"""The driver's recipe, and its end."""

import contextlib
import os
import signal
import sys
import threading
import time
import traceback
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import NoReturn

import msgspec
from msgspec.structs import replace

from sayso.checks.app.driver import child
from sayso.checks.app.driver.messages import Attempt, Observed, Plan, Target
from sayso.checks.app.driver.server import Server, free_port
from sayso.checks.app.driver.tour import Tour
from sayso.checks.app.driver.visitor import Visitor
from sayso.checks.app.model import Route

_BESIDE_SECONDS = 30  # how long a front end waits for the servers beside it


def main() -> NoReturn:
    plan = msgspec.json.decode(Path(sys.argv[1]).read_bytes(), type=Plan)
    threading.Thread(target=_end_with_sayso, args=(plan.tag,), daemon=True).start()
    try:
        Path(sys.argv[2]).write_bytes(msgspec.json.encode(observe(plan)))
    except Exception:
        traceback.print_exc()
    finally:
        child.end_all()
        os._exit(0)  # without waiting for a thread that still starts something


def observe(plan: Plan) -> Observed:
    if plan.program.launch.command and not free_port():
        return Observed(allows_servers=False)
    deadline = time.monotonic() + plan.seconds
    ports = dict(enumerate(plan.program.launch.api_ports, 1))
    servers = [
        Server(program, Path(plan.scratch, f"notices-{number}"), deadline, ports.get(number))
        for number, program in enumerate([plan.program, *plan.beside])
    ]
    server, pool = servers[0], ThreadPoolExecutor(len(servers))
    with contextlib.closing(Visitor(plan, servers, deadline)) as visitor:
        beside = [pool.submit(_start_beside, each) for each in servers[1:]]
        server.prepare()
        if first := visitor.start():
            second = visitor.start() if first.looks_broken and plan.only is None else None
            if second or plan.only is not None or not first.looks_broken:
                failed = Attempt(Target(Route(""), ""), first, second)
                return _with_logs(Observed(failed_start=failed), server)
        for starting in beside:
            with contextlib.suppress(TimeoutError):
                starting.result(min(_BESIDE_SECONDS, visitor.seconds_left / 2))
        return _with_logs(_visit(plan, visitor), server)


def _start_beside(server: Server) -> None:
    server.prepare()
    server.start()


def _visit(plan: Plan, visitor: Visitor) -> Observed:
    no_login = visitor.log_in(plan.login) if plan.login and visitor.server.origin else ""
    tour = Tour(plan, visitor)
    if plan.only is None:
        tour.explore()
    else:
        tour.repeat(plan.only)
    return Observed(
        attempts=tuple(tour.attempts.values()),
        late=tuple(tour.late),
        routes=tuple(tour.routes),
        no_browser=visitor.no_browser,
        no_login=no_login,
    )


def _with_logs(observed: Observed, server: Server) -> Observed:
    log = server.child.output()[-20_000:] if server.child else ""
    return replace(observed, failed_steps=server.failed_steps, log=log)


def _end_with_sayso(tag: str) -> None:
    """A sayso that is killed ends nothing, and not every sandbox does. Its pipe closes, though."""
    with contextlib.suppress(OSError):
        while os.write(1, b"\n"):
            time.sleep(0.1)
    child.end_all()
    with contextlib.suppress(OSError):
        from sayso.process import end_tagged  # slow to load

        end_tagged(tag)
    os.killpg(0, signal.SIGKILL)
