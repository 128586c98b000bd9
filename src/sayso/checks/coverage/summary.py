"""The changed lines that ran, in the words that people, reviewers and agents are all given."""

from collections.abc import Sequence

from sayso.report import FileLines, count

_SPANS = 3


def lines_summary(files: Sequence[FileLines], most: int = 3) -> str:
    """Such as "ran 31 of 40 changed lines; never run: checkout/Page.tsx". It may be empty."""
    ran = sum(file.ran for file in files)
    known = ran + sum(len(file.never_run) for file in files)
    unknown = [file.path for file in files if file.not_measured]
    rest = sum(file.changed - file.ran for file in files if file.not_measured)
    others = f"{rest:,} more" if known else count(rest, "changed line")
    parts = [
        f"ran {ran:,} of {count(known, 'changed line')}" if known else "",
        f"never run: {_listed(places, most)}" if (places := never_run(files)) else "",
        f"{others} not measured: {_listed(unknown, most)}" if unknown else "",
    ]
    return "; ".join(filter(None, parts))


def never_run(files: Sequence[FileLines], spans: int = _SPANS) -> list[str]:
    """A file of which nothing ran, or "cart.py:14-16,20". The most lines come first."""
    idle = sorted((file for file in files if file.never_run), key=lambda f: -len(f.never_run))
    return [f"{f.path}:{line_spans(f.never_run, spans)}" if f.ran else f.path for f in idle]


def line_spans(numbers: Sequence[int], most: int, separator: str = ",") -> str:
    spans: list[list[int]] = []
    for number in numbers:
        if spans and spans[-1][1] == number - 1:
            spans[-1][1] = number
        else:
            spans.append([number, number])
    words = [str(first) if first == last else f"{first}-{last}" for first, last in spans]
    return separator.join(words[:most] + ["…"] * (len(words) > most))


def _listed(names: Sequence[str], most: int) -> str:
    more = len(names) - most
    return ", ".join(names[:most]) + (f" and {more:,} more" if more > 0 else "")
