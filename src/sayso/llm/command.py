"""A reviewer that is the user's own program: the prompt on stdin, the reply on stdout."""

import os
from collections.abc import Sequence
from pathlib import Path

from sayso.agents.headless import (
    MAX_BYTES,
    Access,
    Answer,
    Billing,
    FailureCause,
    ModelFailure,
    PromptRequest,
    ended_badly,
    failed,
    find_program,
    launch,
    user_environment,
)
from sayso.llm.withheld import withhold


class CommandBackend:
    def __init__(self, argv: Sequence[str]) -> None:
        self._program, self._arguments = os.path.expanduser(argv[0]), argv[1:]
        self._relative = bool(os.path.dirname(self._program)) and not os.path.isabs(self._program)

    def access(self) -> Access:
        # A relative path is looked for only once a request says where.
        found = self._relative or find_program(self._program)
        missing = f'"{self._program}" is not an executable program. Install it, or fix "command".'
        return Access(
            recipient=f"the program {self._program}",
            billing=Billing.UNKNOWN,
            not_isolated=("It runs unconfined, with your environment and network.",),
            problem="" if found else missing,
        )

    def context_tokens(self) -> int:
        return 180_000

    def priced_as(self, model: str) -> str:
        return model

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
        finished = launch(argv, request, self._environment(request.origin))
        error = None if finished.ok else ended_badly(self._program, finished)
        if not error and len(finished.output.encode()) > MAX_BYTES:
            error = ModelFailure(
                FailureCause.CUT_OFF, f"The reply is longer than {MAX_BYTES:,} bytes."
            )
        if must_reply and not error and not finished.output.strip() and finished.stderr.strip():
            error = ended_badly(self._program, finished)
        return Answer(text=finished.output.removeprefix("\ufeff"), error=error, calls=1)

    def _environment(self, origin: Path | None) -> dict[str, str]:
        env = user_environment()
        env["PATH"] = os.pathsep.join(filter(os.path.isabs, os.get_exec_path()))
        if Path(self._program).name.startswith("python") and {"-m", "-c"} & set(self._arguments):
            # Python would import from the working directory first, which the change controls.
            search = [str(origin.absolute()) if origin else "", env.get("PYTHONPATH", "")]
            env |= {"PYTHONSAFEPATH": "1", "PYTHONPATH": os.pathsep.join(filter(None, search))}
        return env


def _names_a_file(word: str, request: PromptRequest) -> bool:
    folders = filter(None, (request.origin, request.directory))
    return not os.path.isabs(word) and any(os.path.isfile(folder / word) for folder in folders)
