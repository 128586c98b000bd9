"""A reviewer that is a model behind an HTTP API."""

from sayso.agents.headless import Access, Answer, Billing, FailureCause, PromptRequest, failed, host
from sayso.config import schema
from sayso.llm import prices, sdks
from sayso.llm.endpoint import find_endpoint
from sayso.mask import remember

_UNKNOWN_WINDOW = 32_768
# Models read less carefully, and some cost more, past this.
_LARGEST_WINDOW = 200_000


class ApiBackend:
    def __init__(self, config: schema.ReviewerConfig) -> None:
        self._endpoint = find_endpoint(config)
        remember(self._endpoint.key)
        self._context_tokens = config.context_tokens

    def access(self) -> Access:
        endpoint = self._endpoint
        billing = Billing.LOCAL if endpoint.local else Billing.UNKNOWN
        unset = f"{endpoint.key_variable} is not set. Set it to an API key."
        return Access(
            recipient=endpoint.vendor or host(endpoint.url),
            billing=Billing.METERED if endpoint.key_variable else billing,
            model=endpoint.model,
            notes=(f"It uses the key in {endpoint.key_variable}.",) if endpoint.key else (),
            problem=unset if endpoint.key_variable and not endpoint.key else "",
        )

    def context_tokens(self) -> int:
        # A local server's window is a setting of the server's, whatever the model could take.
        known = None if self._endpoint.local else prices.context_window(self._endpoint.model)
        usual = _UNKNOWN_WINDOW if self._endpoint.wire == "chat" else _LARGEST_WINDOW
        return min(known or usual, _LARGEST_WINDOW)

    def priced_as(self, model: str) -> str:
        return model

    def warm_up(self) -> None:
        sdks.load_in_background(self._endpoint.wire)

    def review(self, request: PromptRequest) -> Answer:
        with sdks.importing():
            from sayso.llm.conversation import converse

        return converse(self._endpoint, request, self._context_tokens or self.context_tokens())

    def implement(self, request: PromptRequest, session: str | None) -> Answer:
        return failed(
            FailureCause.NOT_READY, 'An API cannot edit files. Give "agent" or "command".'
        )
