"""Claude Code with no terminal: as an isolated reviewer, and as an implementer."""

import json
import os
import re
import sys
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from typing import Any

import msgspec
from msgspec import Struct

from sayso import process
from sayso.agents import headless
from sayso.agents.claude_code import AGENT
from sayso.agents.headless import (
    Access,
    Answer,
    Billing,
    FailureCause,
    Login,
    ModelFailure,
    PromptRequest,
)

PRICED_AS = {"": "claude-opus"} | {a: f"claude-{a}" for a in ("opus", "sonnet", "haiku", "fable")}
_REVIEW = (
    *("--safe-mode", "--restricted", "--strict-mcp-config", "--disable-slash-commands"),
    *("--no-session-persistence", "--tools", "Read,Grep,Glob", "--permission-mode", "dontAsk"),
)
_IMPLEMENT = ("--permission-mode", "acceptEdits", "--allowedTools", "Bash")
_KEYS = ("ANTHROPIC_API_KEY", "ANTHROPIC_AUTH_TOKEN")
# A provider, and the variables that hold its credentials.
_CLOUDS = {
    "CLAUDE_CODE_USE_BEDROCK": ("Amazon Bedrock", "AWS_"),
    "CLAUDE_CODE_USE_VERTEX": ("Google Vertex AI", "GOOGLE_(APPLICATION|CLOUD)_|CLOUD_ML_|VERTEX_"),
    "CLAUDE_CODE_USE_FOUNDRY": ("Microsoft Foundry", "AZURE_(?!OPENAI)"),
}
_OWN = (
    r"ANTHROPIC_|CLAUDE_CODE_(USE_|SKIP_\w+_AUTH|OAUTH_|CLIENT_|MAX_|DISABLE_)|API_TIMEOUT_MS"
    r"|(HTTPS?|NO)_PROXY|NODE_EXTRA_CA_CERTS|DISABLE_"
)


class _ClaudeSettings(Struct, frozen=True, rename="camel", omit_defaults=True):
    """What of the user's settings reaches the model. `--restricted` ignores the file itself."""

    env: dict[str, Any] = {}
    model: str = ""
    api_key_helper: str = ""
    aws_auth_refresh: str = ""
    aws_credential_export: str = ""


class _LoginStatus(Struct, frozen=True, rename="camel"):
    logged_in: bool
    auth_method: str = ""


class _ClaudeMessage(Struct, frozen=True):
    model: str = ""


class _ClaudeUsage(Struct, frozen=True, rename="camel"):
    input_tokens: int = 0
    output_tokens: int = 0
    cache_read_input_tokens: int = 0
    cache_creation_input_tokens: int = 0


class _ClaudeEvent(Struct, frozen=True):
    type: str = ""
    message: _ClaudeMessage | str = ""
    parent_tool_use_id: str | None = None
    # The rest is of the last event, "result".
    is_error: bool = False
    result: str = ""
    structured_output: Any = None
    errors: tuple[str, ...] = ()
    subtype: str = ""
    stop_reason: str | None = None
    api_error_status: int | None = None
    session_id: str = ""
    total_cost_usd: float | None = None
    model_usage: dict[str, _ClaudeUsage] = msgspec.field(default={}, name="modelUsage")


def access(model: str | None) -> Access:
    return _login(model).access


def review(request: PromptRequest, model: str | None) -> Answer:
    login = _login(model)
    options = [*_REVIEW]
    if login.settings:
        options += ["--settings", json.dumps(login.settings)]
    # Left alone, it retries a rejected key for minutes.
    env = {"CLAUDE_CODE_MAX_RETRIES": "2"} | headless.agent_environment(
        login.variables, reviewing=True
    )
    # A summary in place of the change would be a partial reading.
    return _run(request, model, login, options, env | {"DISABLE_AUTO_COMPACT": "1"})


def implement(request: PromptRequest, model: str | None, session: str | None) -> Answer:
    login = _login(model)
    options = [*_IMPLEMENT, "--permission-prompts", "none"]
    if session:
        options.append(f"--resume={session}")
    env = headless.agent_environment(login.variables, reviewing=False)
    return _run(request, model, login, options, {"CLAUDE_CODE_MAX_RETRIES": "4"} | env)


def _run(
    request: PromptRequest, model: str | None, login: Login, options: list[str], env: dict[str, str]
) -> Answer:
    # Only the stream names the model that answered; the summary names the one that was asked for.
    argv = ["claude", "-p", "--output-format", "stream-json", "--verbose", *options]
    if model:
        argv.append(f"--model={model}")
    if request.schema:
        argv += ["--json-schema", json.dumps(request.schema)]
    if request.max_cost is not None and login.access.billing is not Billing.SUBSCRIPTION:
        argv += ["--max-budget-usd", f"{max(request.max_cost, 1e-6):f}"]
    request = replace(request, prompt=headless.not_a_command(request.prompt))
    # Without this, "@path" in a prompt inlines the file.
    return _read(headless.launch(argv, request, env | {"CLAUDE_CODE_DISABLE_ATTACHMENTS": "1"}))


def _read(finished: process.Finished) -> Answer:
    events = headless.json_lines(finished.output, _ClaudeEvent)
    answer = headless.session_of(event.session_id for event in events)
    end = {event.type: event for event in events}.get("result")
    if end is None or finished.timed_out:
        return replace(answer, error=headless.ended_badly("claude", finished))
    used = end.model_usage.values()
    cached = sum(usage.cache_read_input_tokens for usage in used)
    return replace(
        answer,
        text=end.result if end.structured_output is None else json.dumps(end.structured_output),
        error=_error(end, finished.code),
        model=next(_models(events), next(iter(end.model_usage), "")),
        input_tokens=cached + sum(u.input_tokens + u.cache_creation_input_tokens for u in used),
        cached_tokens=cached,
        output_tokens=sum(usage.output_tokens for usage in used),
        cost=end.total_cost_usd,
    )


def _models(events: list[_ClaudeEvent]) -> Iterator[str]:
    """Those that answered, last first. The CLI's own notices come from "<synthetic>"."""
    own = (e.message for e in events[::-1] if e.type == "assistant" and not e.parent_tool_use_id)
    return (m.model for m in own if isinstance(m, _ClaudeMessage) and not m.model.startswith("<"))


def _error(end: _ClaudeEvent, status: int) -> ModelFailure | None:
    message = " ".join(end.errors) or end.result or end.subtype
    if end.subtype == "error_max_budget_usd":
        return ModelFailure(FailureCause.CAP, message)
    if end.stop_reason == "refusal":
        return ModelFailure(FailureCause.REFUSED, message)
    # A rejected key and a rate limit both have the subtype "success".
    if end.is_error or status:
        code = str(end.api_error_status or "")
        return headless.failure(message if code in message else f"HTTP {code}: {message}")
    if end.stop_reason in ("max_tokens", "model_context_window_exceeded"):
        return headless.LENGTH_LIMIT
    return None


def _login(model: str | None) -> Login:
    settings = _ClaudeSettings()
    # Claude Code too goes on without a settings file that it cannot read.
    with suppress(OSError, ValueError):
        text = Path(AGENT.user_folder(), "settings.json").read_text("utf-8-sig")
        settings = msgspec.json.decode(text, type=_ClaudeSettings)
    cloud, own = _variables(settings)
    gateway = headless.host(own.get("ANTHROPIC_BASE_URL", "")).replace("api.anthropic.com", "")
    keys = list(filter(own.get, _KEYS))
    chosen = model or own.get("ANTHROPIC_MODEL") or settings.model
    found = Access(
        recipient=cloud or gateway or "Anthropic",
        billing=Billing.METERED,
        model=own.get(f"ANTHROPIC_DEFAULT_{chosen.upper()}_MODEL", chosen),
        notes=() if cloud else headless.uses_key(keys),
        problem=headless.not_installed("claude", "@anthropic-ai/claude-code"),
    )
    # A key that comes with a gateway, or from the settings, was put there for Claude Code.
    meant = (cloud, settings.api_key_helper, keys and gateway, settings.env.keys() & keys)
    if not any(meant) and not found.problem:
        found, own = _prefer_subscription(found, own, keys)
    return Login(found, own, msgspec.to_builtins(msgspec.structs.replace(settings, env={})))


def _variables(settings: _ClaudeSettings) -> tuple[str, dict[str, str]]:
    """The cloud that serves the model, if one does, and the variables that Claude Code reads."""
    given = dict(os.environ) | {name: str(value) for name, value in settings.env.items()}
    clouds = (cloud for name, cloud in _CLOUDS.items() if given.get(name) in ("1", "true"))
    cloud, credentials = next(clouds, ("", _OWN))
    return cloud, {name: v for name, v in given.items() if re.match(f"{_OWN}|{credentials}", name)}


def _prefer_subscription(
    found: Access, own: dict[str, str], keys: list[str]
) -> tuple[Access, dict[str, str]]:
    keyless = {name: value for name, value in own.items() if name not in _KEYS}
    billing = _saved_login(keyless, bool(keys))
    if billing is Billing.SUBSCRIPTION:
        return replace(found, billing=billing, notes=headless.left_out(keys)), keyless
    if keys:
        return found, own
    problem = "" if billing else 'Claude Code is not logged in. Run "claude auth login".'
    return replace(found, billing=billing or Billing.UNKNOWN, problem=problem), own


def _saved_login(keyless: dict[str, str], has_key: bool) -> Billing | None:
    """How the login that needs no key is billed, or None if there is none."""
    if keyless.get("CLAUDE_CODE_OAUTH_TOKEN"):
        return Billing.SUBSCRIPTION
    with suppress(OSError):
        if b'"claudeAiOauth"' in Path(AGENT.user_folder(), ".credentials.json").read_bytes():
            return Billing.SUBSCRIPTION
    # On macOS the login is in the keychain, which only Claude Code may read.
    if has_key and sys.platform != "darwin":
        return None
    env = headless.agent_environment(keyless, reviewing=True)
    statuses = headless.ask_status(["claude", "auth", "status"], env).output
    try:
        status = msgspec.json.decode(statuses, type=_LoginStatus)
    except ValueError:
        return Billing.UNKNOWN
    if not status.logged_in:
        return None
    return Billing.SUBSCRIPTION if status.auth_method == "claude.ai" else Billing.METERED
