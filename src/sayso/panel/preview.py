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
    tokens = sum(map(estimate_tokens, prompts))
    return Sending(
        reviewer=seat.about.name,
        family=family_of(seat.about),
        lens=", ".join(seat.lenses),
        recipient=recipient(seat.about),
        problem=seat.about.problem or ("" if fits else hearing.too_large(seat)),
        input_tokens=tokens,
        cost=seat.reviewer.price(tokens, 2000 * len(prompts)),
        not_isolated=seat.about.not_isolated,
        prompts=tuple(prompts),
    )
