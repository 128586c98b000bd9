"""A reviewer that is a coding agent's CLI."""

from typing import cast

from sayso.agents import AGENTS
from sayso.agents.headless import Access, Answer, Headless, PromptRequest
from sayso.llm.withheld import withhold


class CliBackend:
    def __init__(self, name: str, model: str | None) -> None:
        self._model, self._cli = model, cast(Headless, AGENTS[name].headless)

    def access(self) -> Access:
        return self._cli.access(self._model)

    def context_tokens(self) -> int:
        # The least that any agent offers, less the CLI's own instructions.
        return 180_000

    def priced_as(self, model: str) -> str:
        return self._cli.PRICED_AS.get(model.removesuffix("[1m]"), model)

    def review(self, request: PromptRequest) -> Answer:
        withhold(request.directory)
        return self._cli.review(request, self._model)

    def implement(self, request: PromptRequest, session: str | None) -> Answer:
        return self._cli.implement(request, self._model, session)
