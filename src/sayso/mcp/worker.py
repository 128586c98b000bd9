"""One check or review in its own process: a `ToolCall` on stdin, `WorkerEvent`s on stdout.

A signal is the one way to stop a run that ends its tests and still lets `teardown` run.
"""

import contextlib
import signal
import sys
from pathlib import Path

import msgspec
from msgspec import Struct

from sayso.check import CheckRequest, Progress, check, prepare
from sayso.checks.options import Options
from sayso.errors import CannotCheck, UsageError, crash_message
from sayso.mask import mask
from sayso.record.reports import new_report
from sayso.report import Intent, Report, Tier, unverified


class ServerSettings(Struct, frozen=True, kw_only=True):
    """What the person who set the server up chose. No tool's argument reaches these."""

    config: str | None = None
    base: str | None = None  # the base holds the config, so it is as good as `config`
    authors: tuple[str, ...] = ()


class ToolCall(Struct, frozen=True, kw_only=True):
    settings: ServerSettings
    staged: bool = False
    intent: Intent | None = None
    deep: bool = False
    fresh: bool = False
    review: bool = False
    client: str = ""  # the host program's name for itself, which its model does not choose
    requirements: str = ""
    tier: Tier | None = None


class WorkerEvent(Struct, frozen=True, omit_defaults=True):
    progress: str = ""
    report: Report | None = None
    error: str = ""


def main() -> None:
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    with contextlib.suppress(KeyboardInterrupt, BrokenPipeError):  # nobody is waiting any more
        last = _answer(msgspec.json.decode(sys.stdin.buffer.read(), type=ToolCall))
        signal.signal(signal.SIGTERM, signal.SIG_DFL)  # nothing is left to clear up
        _send(last)


def _answer(call: ToolCall) -> WorkerEvent:
    try:
        return WorkerEvent(
            report=_run(call, lambda doing: _send(WorkerEvent(progress=_fit(doing))))
        )
    except CannotCheck as error:
        return WorkerEvent(report=new_report(None, unverified("change", str(error))))
    except UsageError as error:
        return WorkerEvent(error=_fit(str(error)))
    except Exception as error:
        return WorkerEvent(error=_fit(crash_message(error)))


def _run(call: ToolCall, progress: Progress) -> Report:
    settings = call.settings
    request = CheckRequest(
        cwd=Path.cwd(),
        base=settings.base,
        staged=call.staged,
        config=Path(settings.config) if settings.config else None,
        options=Options(intent=call.intent, deep=call.deep, fresh=call.fresh),
    )
    return _review(call, request, progress) if call.review else check(request, progress)


def _review(call: ToolCall, request: CheckRequest, progress: Progress) -> Report:
    # The panel is slow to load, and a check has no use for it.
    from sayso.llm import families
    from sayso.panel import authors
    from sayso.record.conversations import authorship
    from sayso.review import ReviewOptions, review_change

    change, config = prepare(request)
    recorded, caller = authorship(change), families.of_agent(call.client)
    options = ReviewOptions(
        checks=request.options,
        # The caller can add to what its user asked for and to who wrote it, and take nothing away.
        requirements=[*recorded.prompts, *filter(str.strip, [call.requirements])],
        authors=[*call.settings.authors, *authors.found(change, recorded), *filter(None, [caller])],
        tier=call.tier,
        config=request.config,
        announce=progress,
    )
    return review_change(change, config, options, progress)


def _fit(text: str) -> str:
    return mask(text).encode(errors="backslashreplace").decode()


def _send(event: WorkerEvent) -> None:
    sys.stdout.buffer.write(msgspec.json.encode(event) + b"\n")
    sys.stdout.buffer.flush()


if __name__ == "__main__":
    main()
