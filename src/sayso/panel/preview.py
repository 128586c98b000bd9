"""A dry run: who would be sent what, at about what price."""

from sayso.llm import estimate_tokens
from sayso.panel import prompt
from sayso.panel.ask import MAX_PARTS, Asker
from sayso.panel.reviewer_session import ReviewerSession
from sayso.panel.run import recipient
from sayso.panel.select import family_of
from sayso.report import PlannedRequest


def sending(seat: ReviewerSession, hearing: Asker) -> PlannedRequest:
    parts = hearing.parts(seat)
    fits = 0 < len(parts) <= MAX_PARTS
    prompts = [prompt.review_prompt(hearing.brief, seat.lenses, part) for part in parts if fits]
    return _sending(seat, prompts, "" if fits else hearing.too_large(seat), 2000)


def sending_blind(seat: ReviewerSession, request: str) -> PlannedRequest:
    return _sending(seat, [request], "", 4000)


def _sending(
    seat: ReviewerSession, prompts: list[str], problem: str, reply_tokens: int
) -> PlannedRequest:
    tokens = sum(map(estimate_tokens, prompts))
    return PlannedRequest(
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
