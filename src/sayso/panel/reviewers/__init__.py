"""How a prompt reaches a model: through an agent's CLI, an API or the user's own command."""

from sayso.agents.headless import Answer, Billing, Cause, Failure, Request
from sayso.panel.reviewers.prices import estimate_tokens
from sayso.panel.reviewers.reviewer import Description, Reviewer

__all__ = [
    "Answer",
    "Billing",
    "Cause",
    "Description",
    "Failure",
    "Request",
    "Reviewer",
    "estimate_tokens",
]
