"""A dry run: who would be sent what, at about what price."""

from sayso.panel import prompt
from sayso.panel.hearing import MAX_PARTS, Hearing
from sayso.panel.reviewers import estimate_tokens
from sayso.panel.seat import Seat
from sayso.panel.seating import family_of
from sayso.panel.sitting import recipient
from sayso.report import Sending


def sending(seat: Seat, hearing: Hearing) -> Sending:
    parts = hearing.parts(seat)
    fits = 0 < len(parts) <= MAX_PARTS
    prompts = [prompt.review_prompt(hearing.brief, seat.lenses, part) for part in parts if fits]
    return _sending(seat, prompts, "" if fits else hearing.too_large(seat), 2000)


def sending_blind(seat: Seat, request: str) -> Sending:
    return _sending(seat, [request], "", 4000)


def _sending(seat: Seat, prompts: list[str], problem: str, reply_tokens: int) -> Sending:
    tokens = sum(map(estimate_tokens, prompts))
    return Sending(
        reviewer=seat.about.name,
        family=family_of(seat.about),
        lens=", ".join(seat.lenses),
        recipient=recipient(seat.about),
        problem=seat.about.problem or problem,
        input_tokens=tokens,
        cost=seat.reviewer.price(tokens, reply_tokens * len(prompts)),
        not_isolated=seat.about.not_isolated,
        prompts=tuple(prompts),
    )
