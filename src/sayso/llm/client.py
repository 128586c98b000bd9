"""The one way to describe and ask a reviewer, whatever its kind."""

import json
import os
import re
from dataclasses import dataclass, replace
from functools import cached_property
from time import monotonic

from sayso.agents import headless
from sayso.agents.headless import Access, Answer, Billing, FailureCause, ModelFailure, PromptRequest
from sayso.config import schema
from sayso.llm import families, prices
from sayso.llm.backends import ApiBackend, CliBackend, CommandBackend, ModelBackend
from sayso.mask import mask

FREE = (Billing.SUBSCRIPTION, Billing.LOCAL)
# No model's input costs more, so below this a cap needs no price table.
_DEAREST_TOKEN = 200e-6
# A notice or a refusal is short. Longer prose is a reply, for the caller to judge.
_NOTICE_LENGTH = 600
_MESSAGE_LENGTH = 1000
_REFUSAL = re.compile(
    r"\bI(?:['’]m| am)? ?(?:can['’]?t|cannot|won['’]t|will not|unable to|not able to)"
    r" (?:help|assist|comply|review|provide|do)|\bI must (?:decline|refuse)",
    re.IGNORECASE,
)
_NOTICES = (FailureCause.QUOTA, FailureCause.RATE_LIMIT, FailureCause.LOGIN)


@dataclass(frozen=True, kw_only=True)
class Description(Access):
    name: str
    family: str | None  # None where it is neither configured nor plain from the model's name
    # The longest prompt, by `estimate_tokens`, that leaves room to read files and to reply.
    prompt_tokens: int


class ModelClient:
    """Safe to use from several threads. Raises `UsageError` for a model that names no API."""

    def __init__(self, config: schema.ReviewerConfig) -> None:
        self.config = config
        self._backend: ModelBackend
        if config.command:
            self._backend = CommandBackend(config.command)
        elif config.agent:
            self._backend = CliBackend(config.agent, config.model)
        else:
            self._backend = ApiBackend(config)

    def describe(self) -> Description:
        """Sends nothing to any model."""
        config, access = self.config, self._access
        return Description(
            **vars(access),
            name=config.name,
            family=self.family(access.model),
            prompt_tokens=(config.context_tokens or self._backend.context_tokens()) * 2 // 3,
        )

    def family(self, model: str = "") -> str | None:
        """As configured, or as the names show. `model` is the one that a CLI's settings choose."""
        config = self.config
        if config.family:
            return families.normalise(config.family)
        if config.command:
            program = os.path.basename(config.command[0])
            return families.of_model(config.name) or families.of_model(program)
        if config.agent or config.base_url:
            return families.of_agent(config.agent or "", model or config.model)
        return families.of_api(config.model or "")

    def price(self, input_tokens: int, output_tokens: int = 2000) -> float | None:
        """About what one request costs, in US dollars. None where that is unknown."""
        if self._access.billing in FREE:
            return 0.0
        model = self._backend.priced_as(self._access.model)
        return prices.price(model, input_tokens, output_tokens) if model else None

    def warm_up(self) -> None:
        """Start loading an API's SDK, which takes seconds that can pass during the checks."""
        if isinstance(self._backend, ApiBackend) and not self._access.problem:
            self._backend.warm_up()

    def ask(self, request: PromptRequest) -> Answer:
        """One fresh, read-only conversation. A provider's trouble comes back as `Answer.error`."""
        return self._run(request, reviewing=True)

    def implement(self, request: PromptRequest, session: str | None = None) -> Answer:
        """Let an agent or a command edit the directory. `session` is an earlier answer's."""
        return self._run(request, reviewing=False, session=session)

    @cached_property
    def _access(self) -> Access:
        return self._backend.access()

    def _run(
        self, request: PromptRequest, *, reviewing: bool, session: str | None = None
    ) -> Answer:
        started = monotonic()
        if obstacle := self._obstacle(request):
            answer = Answer(error=obstacle, cost=0.0)
        else:
            if self.config.agent and self._access.billing not in FREE:
                prices.load_in_background()
            try:
                if reviewing:
                    answer = self._backend.review(request)
                    answer = replace(answer, error=answer.error or _fault(answer.text.strip()))
                else:
                    answer = self._backend.implement(request, session)
            except OSError as cause:
                answer = headless.failed(FailureCause.OTHER, f"Could not prepare the run: {cause}")
            answer = replace(answer, model=answer.model or self._access.model)
            answer = replace(answer, cost=self._cost(answer))
        if error := answer.error:  # providers echo the key that they reject
            error = replace(error, message=mask(error.message)[:_MESSAGE_LENGTH])
        return replace(answer, error=error, seconds=monotonic() - started)

    def _obstacle(self, request: PromptRequest) -> ModelFailure | None:
        tokens = prices.estimate_tokens(request.prompt)
        most = min(self.config.context_tokens or headless.MAX_BYTES, headless.MAX_BYTES // 3)
        if self._access.problem:
            return ModelFailure(FailureCause.NOT_READY, self._access.problem)
        if request.seconds_left <= 0:
            return ModelFailure(FailureCause.DEADLINE, "The time ran out before anything was sent.")
        if tokens > most:
            why = f"The prompt has about {tokens:,} tokens, and this reviewer reads {most:,}."
            return ModelFailure(FailureCause.TOO_LARGE, why)
        return self._over_a_cap(request, tokens)

    def _over_a_cap(self, request: PromptRequest, tokens: int) -> ModelFailure | None:
        if request.max_calls is not None and request.max_calls < 1:
            return ModelFailure(FailureCause.CAP, "The cap on calls is used up. Nothing was sent.")
        cap = None if self.config.command else request.max_cost
        if cap is not None and cap < tokens * _DEAREST_TOKEN:
            known = self.price(tokens, 0)
            if (least := prices.against_cap(known, tokens, 0)) > cap:
                costs = "costs about" if known else "of a model with no known price counts as"
                why = f"The prompt {costs} ${least:.4f}, and the cap leaves ${cap:.4f}."
                return ModelFailure(FailureCause.CAP, why)
        return None

    def _cost(self, answer: Answer) -> float | None:
        if self._access.billing in FREE or not answer.calls:
            return 0.0
        if answer.cost is not None or not answer.input_tokens + answer.output_tokens:
            return answer.cost
        model = self._backend.priced_as(answer.model)
        return prices.price(model, answer.input_tokens, answer.output_tokens, answer.cached_tokens)


def _fault(text: str) -> ModelFailure | None:
    """Why a text that came as a success is no reply at all."""
    if not text:
        return ModelFailure(FailureCause.EMPTY, "The reply is empty.")
    if "{" in text:
        return _json_fault(text.removeprefix("```json").lstrip())
    if len(text) > _NOTICE_LENGTH:
        return None
    if (cause := headless.failure(text).cause) in _NOTICES:
        return ModelFailure(cause, f"A notice came in place of a reply: {text}")
    if _REFUSAL.search(text):
        return ModelFailure(FailureCause.REFUSED, f"The model refused: {text}")
    return None


def _json_fault(text: str) -> ModelFailure | None:
    if not text.startswith("{"):
        return None
    try:
        reply = json.loads(text, strict=False)
    except json.JSONDecodeError as error:
        if error.pos >= len(text) or error.msg.startswith("Unterminated string"):
            return ModelFailure(FailureCause.CUT_OFF, "The reply stops in the middle of its JSON.")
        return None
    except (RecursionError, ValueError):
        return None
    if reply.get("error") and reply.keys() <= {"error", "type", "code", "message", "request_id"}:
        return headless.failure(f"An error came in place of a reply: {text}")
    return None
