"""Printing a command's answer."""

import msgspec

from sayso.render import terminal, text
from sayso.report import Report


def print_json(value: object) -> None:
    print(msgspec.json.format(msgspec.json.encode(value)).decode())


def print_report(report: Report, *, as_json: bool, full: bool = False) -> None:
    if as_json:
        print_json(report)
        return
    terminal.show(text.render(report, full=full))
