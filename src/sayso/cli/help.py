"""`--help` in another language than English."""

import argparse
from collections.abc import Iterable

from rich.cells import cell_len
from rich.console import Console

from sayso.render.terminal import text as translated
from sayso.translation import translate


class TranslatedHelp(argparse.HelpFormatter):
    """argparse counts characters where it wraps and indents, but a wide one takes two columns."""

    def __init__(self, prog: str) -> None:
        super().__init__(prog)
        self._usage = f"{translate('usage:')} "
        self._stand_in = "\0" * cell_len(self._usage)

    def add_usage(
        self,
        usage: str | None,
        actions: Iterable[argparse.Action],
        groups: Iterable[argparse._MutuallyExclusiveGroup],
        prefix: str | None = None,
    ) -> None:
        super().add_usage(usage, actions, groups, self._stand_in if prefix is None else prefix)

    def format_help(self) -> str:
        return super().format_help().replace(self._stand_in, self._usage)

    def start_section(self, heading: str | None) -> None:
        super().start_section(heading and translate(heading))

    def _split_lines(self, text: str, width: int) -> list[str]:
        return [line.plain.rstrip() for line in translated(text).wrap(Console(), width)]

    def _fill_text(self, text: str, width: int, indent: str) -> str:
        return "\n".join(indent + line for line in self._split_lines(text, width - len(indent)))
