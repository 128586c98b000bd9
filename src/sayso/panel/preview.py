"""A dry run: who would be sent what, at about what price."""

from sayso.llm import estimate_tokens
from sayso.panel import prompt
from sayso.panel.ask import Asker
from sayso.panel.reviewer_session import ReviewerSession, recipient
from sayso.panel.select import family_of
from sayso.report import PlannedRequest


def plan_review(session: ReviewerSession, asker: Asker) -> PlannedRequest:
    prompts = [prompt.review_prompt(asker.brief, session.lenses, p) for p in asker.parts(session)]
    return _planned(session, prompts, session.about.problem if prompts else asker.problem(session))


def plan_blind_tests(writer: ReviewerSession, request: str) -> PlannedRequest:
    return _planned(writer, [request], "", reply_tokens=4000)


def _planned(
    session: ReviewerSession, prompts: list[str], problem: str, reply_tokens: int = 2000
) -> PlannedRequest:
    tokens = sum(map(estimate_tokens, prompts))
    return PlannedRequest(
        reviewer=session.about.name,
        family=family_of(session.about),
        lens=", ".join(session.lenses),
        recipient=recipient(session.about),
        problem=problem,
        input_tokens=tokens,
        cost=session.reviewer.price(tokens, reply_tokens * len(prompts)),
        not_isolated=session.about.not_isolated,
        prompts=tuple(prompts),
    )
