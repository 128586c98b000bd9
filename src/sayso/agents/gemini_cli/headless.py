"""Gemini CLI with no terminal: as an isolated reviewer, and as an implementer."""

import json
import os
import re
import shutil
import tempfile
from collections.abc import Iterable
from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from typing import Any

import msgspec
from msgspec import Struct

from sayso import process
from sayso.agents import headless
from sayso.agents.gemini_cli import AGENT
from sayso.agents.headless import (
    Access,
    Answer,
    Billing,
    FailureCause,
    Login,
    ModelFailure,
    PromptRequest,
)

PRICED_AS = dict.fromkeys(("auto", "pro"), "gemini-3.1-pro-preview") | {"flash": "gemini-3.8-flash"}
# "--approval-mode plan" is not read-only: the model can leave it. Having no other tool is.
_SETTINGS = {
    "tools": {"core": ["read_file", "list_directory", "glob", "grep_search"]},
    "hooksConfig": {"enabled": False},
    "skills": {"enabled": False},
    "experimental": {"enableAgents": False},
    "context": {
        "includeDirectoryTree": False,
        # Otherwise it loads GEMINI.md from the folders above, up to a repository's root.
        "memoryBoundaryMarkers": [],
        "fileFiltering": {"enableRecursiveFileSearch": False},
    },
    "advanced": {"ignoreLocalEnv": True},
    "privacy": {"usageStatisticsEnabled": False},
    "general": {"maxAttempts": 3, "enableAutoUpdate": False},
}
_REVIEW = ("--approval-mode", "default", "-e", "none", "--allowed-mcp-server-names", "none")
# Google's refresh tokens can be used again, so a refresh in a copy leaves the original valid.
_LOGIN_FILES = ("oauth_creds.json", "google_accounts.json", "gemini-credentials.json")
_OWN = re.compile(r"GEMINI_(API_KEY|MODEL|CLI_CUSTOM_HEADERS)|GOOGLE_|CODE_ASSIST_")
# Each of these would bring back the user's or the project's customisation.
_CUSTOMISING = re.compile(
    r"GEMINI_(CLI_TRUST|CLI_IDE_|SYSTEM_MD|WRITE_SYSTEM_MD|SANDBOX|TELEMETRY)"
)
_KEYS = ("GEMINI_API_KEY", "GOOGLE_API_KEY")
_GOOGLE_LOGIN, _API_KEY, _VERTEX = "oauth-personal", "gemini-api-key", "vertex-ai"
_URLS = {
    _GOOGLE_LOGIN: "CODE_ASSIST_ENDPOINT",
    _API_KEY: "GOOGLE_GEMINI_BASE_URL",
    _VERTEX: "GOOGLE_VERTEX_BASE_URL",
}
# Its exit status is the HTTP status modulo 256.
_STATUSES = {
    401 % 256: FailureCause.LOGIN,
    403 % 256: FailureCause.LOGIN,
    429 % 256: FailureCause.RATE_LIMIT,
}
# What the CLI takes for the name of a file to inline.
_MENTION = re.compile(r"""(?<!\\)@(?=((?:"[^"\n\r]*"|\\.|[^\s,;!?()\[\]{}"'`]){1,300}+))""")
_ESCAPED = '\n\n(Where "\\@" stands before the name of a file above, the original has "@" alone.)'


class _Auth(Struct, frozen=True, rename="camel"):
    selected_type: str = ""


class _Security(Struct, frozen=True):
    auth: _Auth = _Auth()


class _GeminiSettings(Struct, frozen=True):
    security: _Security = _Security()
    model: str | dict[str, Any] = ""


class _Tokens(Struct, frozen=True):
    input_tokens: int = 0
    total_tokens: int = 0
    cached: int = 0


class _GeminiStats(_Tokens, frozen=True):
    models: dict[str, _Tokens] = {}


class _GeminiError(Struct, frozen=True):
    message: str = ""


class _GeminiEvent(Struct, frozen=True):
    type: str
    session_id: str = ""
    role: str = ""
    content: str = ""
    message: str = ""
    status: str = ""
    error: _GeminiError = _GeminiError()
    stats: _GeminiStats = _GeminiStats()
    tokens: dict[str, Any] | None = None  # in the transcript


def access(model: str | None) -> Access:
    return _login(model).access


def review(request: PromptRequest, model: str | None) -> Answer:
    login = _login(model)
    env = headless.agent_environment(login.variables, reviewing=True)
    env = {name: value for name, value in env.items() if not _CUSTOMISING.match(name)}
    with tempfile.TemporaryDirectory(prefix="sayso-gemini-") as scratch:
        home, log = Path(scratch, ".gemini"), Path(scratch, "events.log")
        home.mkdir()
        # With a file named, the events go nowhere else.
        telemetry = {"enabled": True, "outfile": str(log), "logPrompts": False}
        settings = _SETTINGS | login.settings | {"telemetry": telemetry}
        (home / "settings.json").write_text(json.dumps(settings))
        for name in _LOGIN_FILES:
            with suppress(FileNotFoundError):
                shutil.copy(Path(AGENT.user_folder(), name), home)
        # After an error it leaves a report, with the prompt in it, in the temporary folder.
        env |= {"GEMINI_CLI_HOME": scratch, "TMPDIR": scratch}
        answer = _run(request, login, _REVIEW, env)
        messages = _messages(home)
        error = answer.error or _unfinished(log) or _broke_off(messages)
        return replace(answer, text=(messages and messages[-1].content) or answer.text, error=error)


def implement(request: PromptRequest, model: str | None, session: str | None) -> Answer:
    login = _login(model)
    options = ("--approval-mode", "yolo", *([f"--resume={session}"] if session else []))
    env = headless.agent_environment(login.variables, reviewing=False)
    return _run(request, login, options, env)


def _run(
    request: PromptRequest, login: Login, options: Iterable[str], env: dict[str, str]
) -> Answer:
    argv = ["gemini", "--skip-trust", "-o", "stream-json", f"--model={login.access.model}"]
    prompt = _without_mentions(headless.not_a_command(request.prompt), request.directory)
    # It would open a browser for an expired login, and start itself twice for a larger heap.
    env = env | {"NO_BROWSER": "true", "GEMINI_CLI_NO_RELAUNCH": "true"}
    return _read(headless.launch([*argv, *options], replace(request, prompt=prompt), env))


def _without_mentions(prompt: str, directory: Path) -> str:
    """Escape each "@" that would inline a file, and no other: the model sees the backslash."""

    def escape(mention: re.Match[str]) -> str:
        name = re.sub(r'\\(.)|"', r"\1", mention[1])
        readings = {name, name.rstrip("."), *re.split(r"[:#@\s]", name.rstrip("."))} - {""}
        return "\\@" if any(os.path.lexists(directory / path) for path in readings) else "@"

    escaped = _MENTION.sub(escape, prompt)
    return prompt if escaped == prompt else escaped + _ESCAPED


def _read(finished: process.Finished) -> Answer:
    events = headless.json_lines(finished.output, _GeminiEvent)
    answer = headless.session_of(event.session_id for event in events)
    end = {event.type: event for event in events}.get("result")
    if end is None or finished.timed_out:
        return replace(answer, error=headless.ended_badly("gemini", finished))
    text = ""
    for event in events:
        if event.type == "tool_use":
            text = ""
        elif event.role == "assistant":
            text += event.content
    stats = end.stats
    written = {name: used.total_tokens - used.input_tokens for name, used in stats.models.items()}
    return replace(
        answer,
        text=text,
        error=_error(end, events, finished, answered=bool(text)),
        model=max(written, key=written.__getitem__, default=""),
        input_tokens=stats.input_tokens,
        cached_tokens=stats.cached,
        output_tokens=stats.total_tokens - stats.input_tokens,  # with its thinking
    )


def _error(
    end: _GeminiEvent, events: list[_GeminiEvent], finished: process.Finished, *, answered: bool
) -> ModelFailure | None:
    warnings = [event.message for event in events if event.type == "error"]
    if end.status == "success" and not finished.code and (answered or not warnings):
        return None
    message = end.error.message or " ".join(warnings)
    error = headless.failure(message) if message else headless.ended_badly("gemini", finished)
    by_status = _STATUSES.get(finished.code, error.cause)
    return replace(error, cause=by_status) if error.cause is FailureCause.OTHER else error


def _unfinished(log: Path) -> ModelFailure | None:
    """The output calls a reply a success when a length limit or a filter ended it."""
    events = log.read_text("utf-8", errors="replace") if log.exists() else ""
    reasons = re.findall(r'"finish_reasons": \[([^\]]*)\]', events)
    if reasons and "length" in reasons[-1]:
        return headless.LENGTH_LIMIT
    if reasons and "content_filter" in reasons[-1]:
        return ModelFailure(FailureCause.REFUSED, "A content filter stopped the reply.")
    return None


def _broke_off(messages: list[_GeminiEvent]) -> ModelFailure | None:
    """After a tool call, it takes a stream that broke off for whole, but has no token count."""
    if messages and messages[0].tokens and not messages[-1].tokens:
        return ModelFailure(FailureCause.CUT_OFF, "The reply broke off before its end.")
    return None


def _messages(home: Path) -> list[_GeminiEvent]:
    """From the transcript: the output joins a reply that broke off to the one that replaced it."""
    lines = (file.read_text("utf-8", errors="replace") for file in home.glob("tmp/*/chats/*.jsonl"))
    return [e for e in headless.json_lines("\n".join(lines), _GeminiEvent) if e.type == "gemini"]


def _login(model: str | None) -> Login:
    home = Path(AGENT.user_folder())
    problem = headless.not_installed("gemini", "@google/gemini-cli")
    try:
        settings = _settings(home / "settings.json")
    except (OSError, ValueError) as error:
        settings = _GeminiSettings()
        problem = problem or f"{home / 'settings.json'} cannot be read ({error}). Fix it."
    own = _variables(home)
    method = settings.security.auth.selected_type or _implied_method(own, home)
    preferred = settings.model if isinstance(settings.model, str) else settings.model.get("name")
    found = Access(
        recipient=headless.host(own.get(_URLS.get(method, _URLS[_API_KEY]), "")) or "Google",
        billing=Billing.METERED,
        # With no model, it pays a second one to choose.
        model=model or own.get("GEMINI_MODEL") or str(preferred or "pro"),
        problem=problem,
    )
    return _authenticated(found, own, method)


def _authenticated(found: Access, own: dict[str, str], method: str) -> Login:
    keys = list(filter(own.get, _KEYS))
    found = replace(found, notes=headless.uses_key(keys))
    if method == _GOOGLE_LOGIN:
        notes = headless.left_out(keys, "Google login")
        found = replace(found, billing=Billing.SUBSCRIPTION, notes=notes)
        own = {name: value for name, value in own.items() if name not in keys}
        own["GOOGLE_GENAI_USE_GCA"] = "true"
    # A chosen method may keep its secret in the system's keychain, which sayso does not read.
    elif not method:
        problem = 'Gemini CLI is not logged in. Run "gemini", or set GEMINI_API_KEY.'
        found = replace(found, billing=Billing.UNKNOWN, problem=found.problem or problem)
    return Login(found, own, {"security": {"auth": {"selectedType": method}}})


def _variables(home: Path) -> dict[str, str]:
    given = _dotenv(home / ".env") or _dotenv(home.parent / ".env")
    return {name: value for name, value in (given | dict(os.environ)).items() if _OWN.match(name)}


def _implied_method(own: dict[str, str], home: Path) -> str:
    if own.get("GOOGLE_GENAI_USE_GCA") == "true":
        return _GOOGLE_LOGIN
    if own.get("GOOGLE_GENAI_USE_VERTEXAI") == "true":
        return _VERTEX
    if (home / _LOGIN_FILES[0]).exists() and not own.get("GOOGLE_GEMINI_BASE_URL"):
        return _GOOGLE_LOGIN
    return _API_KEY if own.get("GEMINI_API_KEY") else ""


def _settings(file: Path) -> _GeminiSettings:
    if not file.exists():
        return _GeminiSettings()
    strings_and_comments = r'("(?:[^"\\]|\\.)*+")|//[^\n]*|/\*[\s\S]*?\*/'
    text = re.sub(strings_and_comments, r"\1", file.read_text("utf-8-sig"))
    return msgspec.json.decode(text, type=_GeminiSettings)


def _dotenv(file: Path) -> dict[str, str]:
    try:
        text = file.read_text("utf-8-sig", errors="replace")
    except OSError:
        return {}
    assignment = r"""^[ \t]*(?:export )?(\w+)[ \t]*=[ \t]*(["']?)(.*?)\2[ \t]*(?:#.*)?$"""
    return {name: value for name, _, value in re.findall(assignment, text, re.MULTILINE)}
