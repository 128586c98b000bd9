"""The three ways to reach a model: an agent's CLI, an HTTP API, and the user's own program."""

import os
from collections.abc import Sequence
from pathlib import Path
from typing import Protocol, cast

from sayso.agents import AGENTS, headless
from sayso.agents.headless import Access, Answer, Billing, FailureCause, PromptRequest, failed
from sayso.config import schema
from sayso.llm import prices, sdks
from sayso.llm.endpoint import find_endpoint
from sayso.llm.withheld import withhold
from sayso.mask import remember
from sayso.process import Finished

_UNKNOWN_WINDOW = 32_768
# Models read less carefully, and some cost more, past this.
_LARGEST_WINDOW = 200_000


class ModelBackend(Protocol):
    def access(self) -> Access: ...

    def review(self, request: PromptRequest) -> Answer: ...

    def implement(self, request: PromptRequest, session: str | None) -> Answer: ...

    def context_tokens(self) -> int:
        return 180_000  # the least that any agent offers, less its CLI's own instructions

    def priced_as(self, model: str) -> str:
        """The name in the price table of the model that would answer."""
        return model


class CliBackend(ModelBackend):
    def __init__(self, name: str, model: str | None) -> None:
        self._model, self._cli = model, cast(headless.Headless, AGENTS[name].headless)

    def access(self) -> Access:
        return self._cli.access(self._model)

    def priced_as(self, model: str) -> str:
        return self._cli.PRICED_AS.get(model.removesuffix("[1m]"), model)

    def review(self, request: PromptRequest) -> Answer:
        withhold(request.directory)
        return self._cli.review(request, self._model)

    def implement(self, request: PromptRequest, session: str | None) -> Answer:
        return self._cli.implement(request, self._model, session)


class ApiBackend(ModelBackend):
    def __init__(self, config: schema.ReviewerConfig) -> None:
        self._endpoint = find_endpoint(config)
        remember(self._endpoint.key)
        self._context_tokens = config.context_tokens

    def access(self) -> Access:
        endpoint = self._endpoint
        billing = Billing.LOCAL if endpoint.local else Billing.UNKNOWN
        unset = f"{endpoint.key_variable} is not set. Set it to an API key."
        return Access(
            recipient=endpoint.vendor or headless.host(endpoint.url),
            billing=Billing.METERED if endpoint.key_variable else billing,
            model=endpoint.model,
            notes=headless.uses_key([endpoint.key_variable]) if endpoint.key else (),
            problem=unset if endpoint.key_variable and not endpoint.key else "",
        )

    def context_tokens(self) -> int:
        # A local server's window is a setting of the server's, whatever the model could take.
        known = None if self._endpoint.local else prices.context_window(self._endpoint.model)
        usual = _UNKNOWN_WINDOW if self._endpoint.wire == "chat" else _LARGEST_WINDOW
        return min(known or usual, _LARGEST_WINDOW)

    def warm_up(self) -> None:
        sdks.load_in_background(self._endpoint.wire)

    def review(self, request: PromptRequest) -> Answer:
        with sdks.importing():
            from sayso.llm.conversation import converse

        return converse(self._endpoint, request, self._context_tokens or self.context_tokens())

    def implement(self, request: PromptRequest, session: str | None) -> Answer:
        why = 'An API cannot edit files. Give "agent" or "command".'
        return failed(FailureCause.NOT_READY, why)


class CommandBackend(ModelBackend):
    """The prompt goes to its stdin, and the reply comes from its stdout."""

    def __init__(self, argv: Sequence[str]) -> None:
        self._program, self._arguments = os.path.expanduser(argv[0]), argv[1:]
        self._relative = bool(os.path.dirname(self._program)) and not os.path.isabs(self._program)

    def access(self) -> Access:
        # A relative path is looked for only once a request says where.
        found = self._relative or headless.find_program(self._program)
        missing = f'"{self._program}" is not an executable program. Install it, or fix "command".'
        return Access(
            recipient=f"the program {self._program}",
            billing=Billing.UNKNOWN,
            not_isolated=("It runs unconfined, with your environment and network.",),
            problem="" if found else missing,
        )

    def review(self, request: PromptRequest) -> Answer:
        withhold(request.directory)
        return self._run(request, must_reply=True)

    def implement(self, request: PromptRequest, session: str | None) -> Answer:
        return self._run(request, must_reply=False)

    def _run(self, request: PromptRequest, *, must_reply: bool) -> Answer:
        # A script for an interpreter is as much the program as the first word is.
        paths = [self._program] if self._relative else []
        paths += [word for word in self._arguments if _names_a_file(word, request)]
        trusted = {}
        for path in paths:
            if request.origin is None or not (request.origin / path).is_file():
                return failed(
                    FailureCause.NOT_READY,
                    f'"{path}" is not in the base, and a change cannot bring its own reviewer. '
                    "Commit it first, or give an absolute path.",
                )
            trusted[path] = str(request.origin.absolute() / path)
        argv = [trusted.get(word, word) for word in (self._program, *self._arguments)]
        finished = headless.launch(argv, request, self._environment(request.origin))
        error = self._error(finished, must_reply=must_reply)
        return Answer(text=finished.output.removeprefix("\ufeff"), error=error, calls=1)

    def _error(self, finished: Finished, *, must_reply: bool) -> headless.ModelFailure | None:
        only_complains = must_reply and not finished.output.strip() and finished.stderr.strip()
        if not finished.ok or only_complains:
            return headless.ended_badly(self._program, finished)
        if len(finished.output.encode()) > headless.MAX_BYTES:
            why = f"The reply is longer than {headless.MAX_BYTES:,} bytes."
            return headless.ModelFailure(FailureCause.CUT_OFF, why)
        return None

    def _environment(self, origin: Path | None) -> dict[str, str]:
        env = headless.user_environment()
        env["PATH"] = os.pathsep.join(filter(os.path.isabs, os.get_exec_path()))
        if Path(self._program).name.startswith("python") and {"-m", "-c"} & set(self._arguments):
            # Python would import from the working directory first, which the change controls.
            search = [str(origin.absolute()) if origin else "", env.get("PYTHONPATH", "")]
            env |= {"PYTHONSAFEPATH": "1", "PYTHONPATH": os.pathsep.join(filter(None, search))}
        return env


def _names_a_file(word: str, request: PromptRequest) -> bool:
    folders = filter(None, (request.origin, request.directory))
    return not os.path.isabs(word) and any(os.path.isfile(folder / word) for folder in folders)
