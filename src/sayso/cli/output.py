"""Printing a command's answer."""

import contextlib
from collections.abc import Iterator

import msgspec

from sayso.record.locks import Progress, waits_only
from sayso.render import terminal, text
from sayso.report import Report


@contextlib.contextmanager
def progress() -> Iterator[Progress]:
    """A terminal shows all that is going on. Anything else hears only why a run stands still."""
    if terminal.console(stderr=True).is_interactive:
        with terminal.progress() as show:
            yield show
    else:
        yield waits_only(lambda doing: terminal.say(f"sayso: {doing}"))


def print_json(value: object) -> None:
    print(msgspec.json.format(msgspec.json.encode(value)).decode())


def print_report(report: Report, *, as_json: bool, full: bool = False) -> None:
    if as_json:
        print_json(report)
        return
    terminal.show(text.render(report, full=full))
