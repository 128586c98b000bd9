"""Writing to a terminal. Text from diffs, tests and models is never read as markup or escapes."""

import contextlib
import re
import sys
from collections.abc import Callable, Iterator

from rich.cells import cell_len
from rich.console import Console, RenderableType
from rich.table import Column, Table
from rich.text import Text

from sayso.translation import translate, translate_lines

# Control characters but for newline and tab, and those that reverse the direction of text.
_UNPRINTABLE = re.compile("[\x00-\x08\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069\ud800-\udfff]")


def printable(text: str) -> str:
    return _UNPRINTABLE.sub(lambda match: ascii(match[0])[1:-1], text.replace("\r\n", "\n"))


def text(content: str, style: str = "") -> Text:
    """sayso's own words, in the user's language."""
    return verbatim(translate(content), style)


def verbatim(content: str, style: str = "") -> Text:
    """A name, code, output, or what a person or a model wrote."""
    return Text(printable(content), style)


def padded(content: str, width: int) -> str:
    """To a number of columns, of which a wide character takes two."""
    return content + " " * (width - cell_len(content))


def grid(*labels: int, gap: int = 1) -> Table:
    """Columns of labels, each of at least the given width, and then one that wraps."""
    columns = (Column(no_wrap=True, min_width=width) for width in labels)
    return Table.grid(*columns, Column(overflow="fold"), padding=(0, gap))


def console(*, stderr: bool = False) -> Console:
    """It honours NO_COLOR, and breaks no line unless a person is reading."""
    made = Console(stderr=stderr, markup=False, emoji=False, highlight=False)
    if not made.is_terminal:
        made.width = 10_000
    return made


@contextlib.contextmanager
def progress() -> Iterator[Callable[[str], None]]:
    """Gives a function that shows what is going on, in one line, where stderr is a terminal."""
    errors = console(stderr=True)
    if not errors.is_interactive:
        yield lambda _: None
        return
    with errors.status(translate("reading the change"), refresh_per_second=8) as status:

        def update(doing: str) -> None:
            line = text(" ".join(doing.split()), "dim")
            line.truncate(errors.width - 4, overflow="crop")
            status.update(line)

        yield update


def say(line: str) -> None:
    """A remark on stderr, which leaves stdout to the answer."""
    print(printable(translate(line)), file=sys.stderr, flush=True)


def tell(lines: str) -> None:
    """A plain answer on stdout, all of it in sayso's own words."""
    print(printable(translate_lines(lines)), flush=True)


def confirm(question: str) -> bool:
    print(f"{printable(translate_lines(question))} [y/N] ", end="", file=sys.stderr, flush=True)
    return sys.stdin.buffer.readline().strip().lower() in (b"y", b"yes")


def show(content: RenderableType) -> None:
    """Print to stdout, without the spaces with which tables fill their lines."""
    out = console()
    with out.capture() as captured:
        out.print(content)
    print(re.sub(r" +$", "", captured.get(), flags=re.MULTILINE), end="")
