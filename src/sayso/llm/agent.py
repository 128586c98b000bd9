"""A reviewer that is a coding agent's CLI."""

from sayso.agents.claude_code import headless as claude_code
from sayso.agents.codex import headless as codex
from sayso.agents.gemini_cli import headless as gemini_cli
from sayso.agents.headless import Access, Answer, Headless, PromptRequest
from sayso.config.schema import AgentName
from sayso.llm.withheld import withhold

_AGENTS: dict[AgentName, Headless] = {
    "claude-code": claude_code,
    "codex": codex,
    "gemini-cli": gemini_cli,
}
# What the CLIs' aliases and defaults stand for, for estimates only.
_PRICED_AS = {
    "claude-code": "claude-opus",
    "opus": "claude-opus",
    "sonnet": "claude-sonnet",
    "haiku": "claude-haiku",
    "fable": "claude-fable",
    "codex": "gpt-astra",
    "auto": "gemini-3.1-pro-preview",
    "pro": "gemini-3.1-pro-preview",
    "flash": "gemini-3.8-flash",
}


class CliBackend:
    def __init__(self, name: AgentName, model: str | None) -> None:
        self._name, self._model, self._cli = name, model, _AGENTS[name]

    def access(self) -> Access:
        return self._cli.access(self._model)

    def context_tokens(self) -> int:
        # The least that any of the three offers, less the CLI's own instructions.
        return 180_000

    def priced_as(self, model: str) -> str:
        return _PRICED_AS.get(model.removesuffix("[1m]") or self._name, model)

    def review(self, request: PromptRequest) -> Answer:
        withhold(request.directory)
        return self._cli.review(request, self._model)

    def implement(self, request: PromptRequest, session: str | None) -> Answer:
        return self._cli.implement(request, self._model, session)
