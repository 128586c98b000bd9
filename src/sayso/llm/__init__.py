"""How a prompt reaches a model: through an agent's CLI, an API or the user's own command."""

from sayso.agents.headless import Answer, Billing, FailureCause, ModelFailure, PromptRequest
from sayso.llm.client import Description, ModelClient
from sayso.llm.prices import estimate_tokens

__all__ = [
    "Answer",
    "Billing",
    "Description",
    "FailureCause",
    "ModelClient",
    "ModelFailure",
    "PromptRequest",
    "estimate_tokens",
]
