"""The panel's part of a report, and a dry run, for a terminal."""

from collections.abc import Iterator

from rich.console import Group, RenderableType
from rich.text import Text

from sayso.render.terminal import text
from sayso.render.wording import dollars
from sayso.report import Answered, Preview, Report, Review, Usage, Vote, count

_VOTES = {Vote.GO: "green", Vote.NO_GO: "red", Vote.UNKNOWN: "yellow", Vote.ERROR: "yellow"}
_FILES_NAMED = 20


def review_lines(report: Report, *, full: bool) -> Iterator[Text]:
    width = max((len(review.reviewer) for review in report.reviews), default=0)
    for review in report.reviews:
        vote = text(f"{review.vote:<7}", _VOTES[review.vote])
        about = f" {review.family}; {'kept from before' if review.reused else _usage(review.usage)}"
        yield text(f"{review.reviewer:<{width}}  ") + vote + text(about, "dim")
        if review.why:
            yield text(f"  {review.why if full else review.why[:400]}")
        if full:
            yield from _in_full(review)
    if full and report.usage.calls:
        yield text(f"in all: {count(report.usage.calls, 'call')}, {_usage(report.usage)}", "dim")
    for number, requirement in enumerate(report.requirements, 1):
        said = [
            (review.reviewer, answered.answer)
            for review in report.reviews
            for answered in review.requirements
            if answered.item == str(number)
        ]
        if said and (full or any(answer != "pass" for _, answer in said)):
            answers = ", ".join(f"{name}: {answer}" for name, answer in said)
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
    for seat in preview.seats:
        size = f"{count(len(seat.prompts), 'request')}, about {seat.input_tokens:,} tokens"
        lines += [
            Text(),
            text(f"  {seat.reviewer}", "bold") + text(f" ({seat.family}; {seat.lens})"),
        ]
        lines.append(text(f"    To {seat.recipient}"))
        lines.append(text(f"    {seat.problem or f'{size}, {dollars(seat.cost)}'}"))
        lines += [text(f"    {note}", "dim") for note in seat.not_isolated]
    lines += [text(f"  Left out: {gap.what} ({gap.why})", "dim") for gap in preview.not_checked]
    if preview.seats:
        lines += [
            Text(),
            text("Files that a reviewer reads cost more. --json has the prompts.", "dim"),
        ]
    return Group(*lines)


def _in_full(review: Review) -> Iterator[Text]:
    yield text(f"  {review.model or 'model unknown'}; lens: {review.lens}", "dim")
    yield from (_answer("", answered) for answered in review.checklist)
    yield from (_answer("requirement ", answered) for answered in review.requirements)
    yield from (text(f"  not isolated: {note}", "dim") for note in review.not_isolated)


def _answer(kind: str, answered: Answered) -> Text:
    return text(f"  {kind}{answered.item}: {answered.answer}. {answered.why}", "dim")


def _usage(usage: Usage) -> str:
    if not usage.calls:
        return "nothing sent"
    tokens = usage.input_tokens + usage.output_tokens
    said = [f"{usage.seconds:.1f} s", f"{tokens:,} tokens" if tokens else "", dollars(usage.cost)]
    return ", ".join(filter(None, said))
