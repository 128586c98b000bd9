"""The panel's part of a report, and a dry run, for a terminal."""

from collections.abc import Iterator

from rich.cells import cell_len
from rich.console import Group, RenderableType
from rich.text import Text

from sayso.render.terminal import padded, text, verbatim
from sayso.render.wording import dollars, why
from sayso.report import Preview, Report, Review, Usage, Vote, count
from sayso.translation import translate

_VOTES = {Vote.GO: "green", Vote.NO_GO: "red", Vote.UNKNOWN: "yellow", Vote.ERROR: "yellow"}
_FILES_NAMED = 20


def review_lines(report: Report, *, full: bool) -> Iterator[Text]:
    width = max((cell_len(review.reviewer) for review in report.reviews), default=0)
    for review in report.reviews:
        yield from _review(review, width, full)
    if full and report.usage.calls:
        yield text(f"in all: {count(report.usage.calls, 'call')}, {_usage(report.usage)}", "dim")
    for number, requirement in enumerate(report.requirements, 1):
        if answers := _answers(report, str(number), full):
            yield text(f"requirement {number} ({answers}) {' '.join(requirement.split())[:100]}")
    for each in report.earlier:
        yield text(f"earlier finding {each.id}, {each.status}: {each.message[:100]}", "dim")


def render_preview(preview: Preview) -> RenderableType:
    lines = [text("DRY RUN", "bold") + text(f"  {preview.compared}; nothing was sent"), Text()]
    lines.append(text(f"  Tier {preview.tier} ({preview.tier_reason}), rule {preview.rule}"))
    lines.append(text(f"  Author: {', '.join(preview.authors) or 'unknown'}"))
    if preview.why_not:
        lines.append(text(f"  Nobody would be asked: {preview.why_not}"))
    elif preview.files:
        more = len(preview.files) - _FILES_NAMED
        named = ", ".join(preview.files[:_FILES_NAMED]) + (f" and {more:,} more" * (more > 0))
        lines.append(text(f"  Files: {named}"))
    for request in preview.seats:
        size = f"{count(len(request.prompts), 'request')}, about {request.input_tokens:,} tokens"
        about = text(f" ({request.family}; {request.lens})")
        lines += [Text(), verbatim(f"  {request.reviewer}", "bold") + about]
        lines.append(text(f"    To {request.recipient}"))
        lines.append(text(f"    {request.problem or f'{size}, {dollars(request.cost)}'}"))
        lines += [text(f"    {note}", "dim") for note in request.not_isolated]
    lines += [text(f"  Left out: {gap.what} ({gap.why})", "dim") for gap in preview.not_checked]
    if preview.seats:
        remark = "Files that a reviewer reads cost more. --json has the prompts."
        lines += [Text(), text(remark, "dim")]
    return Group(*lines)


def _review(review: Review, width: int, full: bool) -> Iterator[Text]:
    vote = verbatim(padded(translate(review.vote), 7), _VOTES[review.vote])
    about = f" {review.family}; {translate('reused' if review.reused else _usage(review.usage))}"
    yield verbatim(f"{padded(review.reviewer, width)}  ") + vote + verbatim(about, "dim")
    if review.why:
        yield verbatim(f"  {why(review) if full else why(review)[:400]}")
    if full:
        yield text(f"  {review.model or 'model unknown'}; lens: {review.lens}", "dim")
        for kind, answers in {"": review.checklist, "requirement ": review.requirements}.items():
            for each in answers:
                item = translate(f"{kind}{each.item}") if kind else each.item
                yield verbatim(f"  {item}: {translate(each.answer)}. {each.why}", "dim")
        yield from (text(f"  not isolated: {note}", "dim") for note in review.not_isolated)


def _answers(report: Report, item: str, full: bool) -> str:
    """On one requirement. Empty if all say that it is met, unless in `full`."""
    given = {r.reviewer: a.answer for r in report.reviews for a in r.requirements if a.item == item}
    is_wanted = full or set(given.values()) != {"pass"}
    return (
        ", ".join(f"{name}: {translate(answer)}" for name, answer in given.items())
        if is_wanted
        else ""
    )


def _usage(usage: Usage) -> str:
    if not usage.calls:
        return "nothing sent"
    tokens = usage.input_tokens + usage.output_tokens
    parts = [f"{usage.seconds:.1f} s", f"{tokens:,} tokens" if tokens else "", dollars(usage.cost)]
    return ", ".join(filter(None, parts))
