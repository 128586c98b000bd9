"""One prompt to a model and what comes back: the types, and what the agents' CLIs share."""

import os
import re
import shutil
import tempfile
import time
from collections.abc import Iterable, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from enum import StrEnum
from pathlib import Path
from typing import Any, Protocol, TypeVar
from urllib.parse import urlsplit

import msgspec

from sayso import process
from sayso.agents.proxies import with_loopback_exempt
from sayso.git import without_git_variables
from sayso.mask import remember

# Set for every agent and command that sayso starts, so that the guard's hook does nothing there.
INSIDE = "SAYSO_INSIDE"
# The most that is sent to a program, and kept of each end of its output. Gemini CLI drops
# whatever follows the first 8 MiB of its input.
MAX_BYTES = 8_000_000

_Event = TypeVar("_Event")
_SECRET_NAME = re.compile(
    r"(^|_)(API_?KEY|KEY|TOKEN|SECRET|PASSWORD|PASSWD|CREDENTIALS?|PAT|JWT)(_|$)", re.IGNORECASE
)
_CI_TOKEN = re.compile(
    r"(GH|GITHUB|GITLAB|GITEA|FORGEJO|BITBUCKET|BUILDKITE|CIRCLE|CI|ACTIONS|INPUT)_"
    r"\w*(TOKEN|JWT|PASSWORD|PAT)(_\w+)?|SYSTEM_ACCESSTOKEN|CI_REPOSITORY_URL"
)


class Billing(StrEnum):
    SUBSCRIPTION = "subscription"
    METERED = "metered"
    LOCAL = "local"
    UNKNOWN = "unknown"


class FailureCause(StrEnum):
    NOT_READY = "not-ready"  # not installed, or no key or login
    LOGIN = "login"  # the key or login was rejected
    QUOTA = "quota"  # out of credit, or the plan is used up
    RATE_LIMIT = "rate-limit"
    TOO_LARGE = "too-large"  # the model did not get all of the prompt
    CUT_OFF = "cut-off"
    REFUSED = "refused"
    EMPTY = "empty"
    DEADLINE = "deadline"
    CAP = "cap"  # one of the request's own caps
    OTHER = "other"


@dataclass(frozen=True)
class ModelFailure:
    cause: FailureCause
    message: str


LENGTH_LIMIT = ModelFailure(FailureCause.CUT_OFF, "The reply hit its length limit.")


@dataclass(frozen=True, kw_only=True)
class PromptRequest:
    prompt: str
    # For a reviewer: a disposable copy with no .git, from which files are removed.
    directory: Path
    deadline: float  # by `time.monotonic()`
    # The reply's JSON Schema. Only some reviewers can be held to it, so the prompt must describe
    # the reply too. Codex takes only a strict one: all keys required, and no others allowed.
    schema: Mapping[str, Any] | None = None
    max_cost: float | None = None  # US dollars, retries included
    max_calls: int | None = None  # see `Answer.calls`
    # Where a command's relative paths are found. Never a folder that the change controls.
    origin: Path | None = None

    @property
    def seconds_left(self) -> float:
        return self.deadline - time.monotonic()


@dataclass(frozen=True, kw_only=True)
class Answer:
    text: str = ""  # unparsed and unmasked; it means nothing when there is an error
    error: ModelFailure | None = None
    model: str = ""  # who answered, where that is known
    input_tokens: int = 0  # cached ones included
    cached_tokens: int = 0
    output_tokens: int = 0
    cost: float | None = None  # US dollars; 0 on a subscription or a local server; None if unknown
    seconds: float = 0.0
    calls: int = 0  # runs of a program, or requests to an API with their retries
    session: str = ""  # resumes an implementer's conversation


@dataclass(frozen=True, kw_only=True)
class Access:
    """How a model would be reached, found without calling it."""

    recipient: str  # who receives the code
    billing: Billing
    model: str = ""  # empty where the program chooses
    notes: tuple[str, ...] = ()  # on the login and the billing
    not_isolated: tuple[str, ...] = ()
    problem: str = ""  # why it cannot be asked, with the remedy


@dataclass(frozen=True)
class Login:
    """What an agent's CLI is started with."""

    access: Access
    variables: dict[str, str]  # its own, from the environment and its settings
    settings: dict[str, Any]  # what of the user's settings a reviewer gets


class Headless(Protocol):
    """Each agent's `headless` module."""

    PRICED_AS: dict[str, str]  # what its aliases and its default ("") stand for, for estimates

    def access(self, model: str | None) -> Access: ...

    def review(self, request: PromptRequest, model: str | None) -> Answer:
        """Run with no way to write, and without the user's or the project's customisation."""

    def implement(self, request: PromptRequest, model: str | None, session: str | None) -> Answer:
        """Run as the user would, free to edit the directory. `session` continues an earlier run."""


def failed(cause: FailureCause, message: str) -> Answer:
    return Answer(error=ModelFailure(cause, message))


_CAUSES = (
    (
        FailureCause.QUOTA,
        r"usage.limit|(hit|reached) your [\w -]*limit|credit balance|out of (credit|extra usage)"
        r"|insufficient.(quota|credit|balance|funds)|quota.(exceeded|exhausted)|spend(ing)? limit"
        r"|(exceeded|exhausted) your [\w ]*(quota|capacity)|(hour|daily|weekly) limit|\b402\b",
    ),
    (FailureCause.RATE_LIMIT, r"\b429\b|rate.limit|too many requests|resource has been exhausted"),
    (
        FailureCause.LOGIN,
        r"\b40[13]\b|unauthori[sz]ed|not logged in|/login|(invalid|incorrect) (x-)?api.key"
        r"|api key not valid|authenticat|(log|sign) in again",
    ),
    (
        FailureCause.TOO_LARGE,
        r"\b413\b|(prompt|input) is too long|context.(window|length|size)|exceeds the maximum",
    ),
    (
        FailureCause.CUT_OFF,
        r"max_output_tokens|output token maximum|stream (disconnected|closed|ended)|ECONNRESET",
    ),
    (FailureCause.EMPTY, r"empty response"),
    (FailureCause.REFUSED, r"usage policy|content.filter|safety"),
)


def failure(message: str) -> ModelFailure:
    """A failure that a program gave only in words."""
    causes = (cause for cause, words in _CAUSES if re.search(words, message, re.IGNORECASE))
    return ModelFailure(next(causes, FailureCause.OTHER), message)


def host(url: str) -> str:
    """The host and port of a URL, without any password in it."""
    try:
        return urlsplit(url).netloc.rpartition("@")[2]
    except ValueError:
        return ""


def find_program(name: str) -> str | None:
    # A relative entry of PATH would be searched in the code under review.
    return shutil.which(name, path=os.pathsep.join(filter(os.path.isabs, os.get_exec_path())))


def not_installed(program: str, package: str) -> str:
    if find_program(program):
        return ""
    return f'"{program}" is not on PATH. Install it with "npm install -g {package}".'


def uses_key(keys: Sequence[str]) -> tuple[str, ...]:
    """For `Access.notes`, as is `left_out`. The first of these variables counts."""
    return tuple(f"It uses the key in {name}." for name in keys[:1])


def left_out(keys: Sequence[str], login: str = "subscription") -> tuple[str, ...]:
    return tuple(f"{name} is left out, so that the {login} is used." for name in keys)


def user_environment() -> dict[str, str]:
    """The user's environment, model keys included, without CI's tokens."""
    inherited = without_git_variables(os.environ)
    return {name: value for name, value in inherited.items() if not _CI_TOKEN.fullmatch(name)}


def agent_environment(own: Mapping[str, str], *, reviewing: bool) -> dict[str, str]:
    """An agent's `own` variables, over an environment with no model key or CI token.

    An implementer keeps the user's other secrets, since the project's tests may need them.
    """
    for name in filter(_SECRET_NAME.search, own):
        remember(own[name])
    return {
        name: value
        for name, value in user_environment().items()
        if not process.is_key(name) and not (reviewing and _SECRET_NAME.search(name))
    } | dict(own)


def launch(argv: Sequence[str], request: PromptRequest, env: Mapping[str, str]) -> process.Finished:
    """Run a program in the request's directory, with the prompt on its standard input."""
    return process.run(
        [find_program(argv[0]) or argv[0], *argv[1:]],
        cwd=request.directory,
        # The ceiling keeps git from finding a repository that the directory happens to lie in.
        env={
            **with_loopback_exempt(env),
            INSIDE: "1",
            "GIT_CEILING_DIRECTORIES": str(request.directory.resolve().parent),
        },
        timeout=request.seconds_left,
        stdin=request.prompt.encode(errors="replace"),
        keep=MAX_BYTES,
        separate_stderr=True,
    )


def ask_status(argv: Sequence[str], env: Mapping[str, str]) -> process.Finished:
    """Run a CLI's command that calls no model, away from any project."""
    with tempfile.TemporaryDirectory(prefix="sayso-") as empty:
        request = PromptRequest(prompt="", directory=Path(empty), deadline=time.monotonic() + 20)
        return launch(argv, request, env)


def json_lines(output: str, kind: type[_Event]) -> list[_Event]:
    """The lines of a CLI's output that are events. Wrappers and updaters print others."""
    decoder, events = msgspec.json.Decoder(kind), []
    for line in output.split("\n"):
        with suppress(ValueError, RecursionError):
            events.append(decoder.decode(line))
    return events


def session_of(ids: Iterable[str]) -> Answer:
    """One run's answer, as far as the session ids of its events give it."""
    return Answer(calls=1, session=next(filter(None, ids), ""))


def ended_badly(program: str, finished: process.Finished) -> ModelFailure:
    """Why a program left no answer that can be read."""
    output = process.tail(finished.stderr, 6) or process.tail(finished.output, 6)
    if finished.timed_out:
        waited = f"{program} gave no answer in {finished.seconds:.0f} s."
        return ModelFailure(
            FailureCause.DEADLINE, f"{waited} It last said: {output}" if output else waited
        )
    how = f"exited with status {finished.code}" if finished.code else "ended without an answer"
    return ModelFailure(
        failure(output).cause, f"{program} {how}: {output}" if output else f"{program} {how}."
    )


def not_a_command(prompt: str) -> str:
    """The prompt, such that no CLI takes its first word for a slash command."""
    return f"The request:\n{prompt}" if prompt.lstrip().startswith("/") else prompt
