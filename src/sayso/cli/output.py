"""Printing a command's answer."""

import contextlib
from collections.abc import Callable, Iterator
from typing import TypeVar

import msgspec
from rich.console import RenderableType

from sayso.record.locks import Progress, waits_only
from sayso.render import terminal, text
from sayso.report import Report

T = TypeVar("T")


@contextlib.contextmanager
def progress() -> Iterator[Progress]:
    """A terminal shows all that is going on. Anything else gets only what a run waits for."""
    if terminal.console(stderr=True).is_interactive:
        with terminal.progress() as show:
            yield show
    else:
        yield waits_only(lambda doing: terminal.say(f"sayso: {doing}"))


def print_json(value: object) -> None:
    print(msgspec.json.format(msgspec.json.encode(value)).decode())


def print_answer(value: T, render: Callable[[T], RenderableType], *, as_json: bool) -> None:
    if as_json:
        print_json(value)
    else:
        terminal.show(render(value))


def print_report(report: Report, *, as_json: bool, full: bool = False) -> None:
    print_answer(report, lambda _: text.render(report, full=full), as_json=as_json)


def agrees(shown: RenderableType, question: str) -> bool:
    terminal.console(stderr=True).print(shown)
    return terminal.confirm(f"\n{question}")
