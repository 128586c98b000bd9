"""Codex with no terminal: as an isolated reviewer, and as an implementer."""

import json
import os
import tempfile
import tomllib
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import msgspec
from msgspec import Struct

from sayso import process
from sayso.agents import headless
from sayso.agents.codex import AGENT, permissions
from sayso.agents.headless import Access, Answer, Billing, Login, PromptRequest
from sayso.folders import cache_folder

PRICED_AS = {"": "gpt-astra"}
_REVIEW = (
    *("--ephemeral", "--ignore-user-config", "--ignore-rules", "--strict-config"),
    *("--disable", "hooks", "--disable", "plugins", "--disable", "apps", "--disable", "memories"),
    *("--disable", "view_image", "--disable", "shell_snapshot"),
)
_ISOLATION = {
    "project_doc_max_bytes": 0,
    # Otherwise it looks for a project, with its skills and configuration, in the folders above.
    "project_root_markers": [],
    "skills.include_instructions": False,
    "skills.bundled.enabled": False,
    "web_search": "disabled",
    "agents.enabled": False,
    # A login shell would load the user's variables again, and lose the `rg` that Codex brings.
    "allow_login_shell": False,
    "shell_environment_policy.inherit": "core",
    "shell_environment_policy.set": {headless.INSIDE: "1"},
}
# What of the user's configuration reaches the model. `--ignore-user-config` drops the file itself.
_CARRIED = (
    *("model", "model_provider", "model_reasoning_effort", "model_context_window"),
    *("openai_base_url", "chatgpt_base_url", "cli_auth_credentials_store", "forced_login_method"),
)
_NO_SHELL = (
    "Codex cannot confine its shell here, so it gets none and sees the prompt alone. "
    'Update Codex, and see that "codex sandbox -- true" works.'
)
_OPENAI = "OpenAI"
_KEYS = ("CODEX_API_KEY", "OPENAI_API_KEY")
_INSTRUCTIONS = ("AGENTS.override.md", "AGENTS.md")


class _Saved(Struct, frozen=True):
    auth_mode: str | None = None
    tokens: dict[str, Any] | None = None


class _CodexUsage(Struct, frozen=True):
    input_tokens: int = 0
    cached_input_tokens: int = 0
    output_tokens: int = 0


class _Item(Struct, frozen=True):
    type: str = ""
    text: str = ""
    message: str = ""


class _CodexEvent(Struct, frozen=True):
    type: str
    thread_id: str = ""
    item: _Item = _Item()
    usage: _CodexUsage = _CodexUsage()
    error: _Item = _Item()
    message: str = ""


@dataclass(frozen=True)
class _CodexLogin(Login):
    own_home: bool  # another CODEX_HOME is both needed and possible
    linked: tuple[str, ...]  # the files of the user's that it has


def access(model: str | None) -> Access:
    found = _login(model).access
    if found.problem or _shell_programs() is not None:
        return found
    return replace(found, notes=(*found.notes, _NO_SHELL))


def _shell_programs() -> tuple[str, ...] | None:
    return permissions.shell_programs(headless.find_program("codex") or "codex")


def review(request: PromptRequest, model: str | None) -> Answer:
    login = _login(model)
    # "$name" in a prompt inlines a skill, even an unlisted one, unless that skill is disabled.
    skills = [{"path": str(skill), "enabled": False} for skill in _skills()]
    config = login.settings | _ISOLATION | {"skills.config": skills}
    programs = _shell_programs()
    config |= permissions.profile(request.directory, programs or ())
    env = headless.agent_environment(login.variables, reviewing=True)
    # Codex will not set up its helper programs in a home under the temporary folder.
    parent = cache_folder() if login.own_home else None
    if parent:
        Path(parent).mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(prefix="sayso-codex-", dir=parent) as scratch:
        options = [*_REVIEW, *(["--disable", "shell_tool"] if programs is None else [])]
        if login.own_home:
            env["CODEX_HOME"] = scratch
            # Codex rewrites its login in place. A copy would use up the single-use refresh token.
            for file in filter(Path.exists, (_home() / name for name in login.linked)):
                Path(scratch, file.name).symlink_to(file)
        if request.schema and _is_strict(request.schema):
            Path(scratch, "schema.json").write_text(json.dumps(request.schema))
            options += ["--output-schema", str(Path(scratch, "schema.json"))]
        return _read(headless.launch([*_command(options, config), "-"], request, env))


def implement(request: PromptRequest, model: str | None, session: str | None) -> Answer:
    login = _login(model)
    config = {k: value for k, value in login.settings.items() if k in ("model", "openai_base_url")}
    argv = _command(["-s", "workspace-write"], config)
    argv += ["resume", session, "-"] if session else ["-"]
    env = headless.agent_environment(login.variables, reviewing=False)
    return _read(headless.launch(argv, request, env))


def _command(options: list[str], config: Mapping[str, Any]) -> list[str]:
    given = permissions.overrides({**config, "approval_policy": "never"})
    return ["codex", "exec", "--json", "--skip-git-repo-check", *options, *given]


def _is_strict(schema: object) -> bool:
    """Codex sends a schema as strict, and OpenAI then rejects one with optional or open keys."""
    if isinstance(schema, list | tuple):
        return all(map(_is_strict, schema))
    if not isinstance(schema, Mapping):
        return True
    closed = schema.get("type") != "object" or (
        schema.get("additionalProperties") is False
        and set(schema.get("required", ())) == set(schema.get("properties", ()))
    )
    return closed and all(map(_is_strict, schema.values()))


def _read(finished: process.Finished) -> Answer:
    events = headless.json_lines(finished.output, _CodexEvent)
    last = {event.type: event for event in events}
    answer = headless.session_of(event.thread_id for event in events)
    if "turn.failed" in last:
        return replace(answer, error=headless.failure(last["turn.failed"].error.message))
    if "turn.completed" not in last or not finished.ok:
        if "error" in last:
            finished = replace(finished, stderr=last["error"].message)
        return replace(answer, error=headless.ended_badly("codex", finished))
    items = {event.item.type: event.item.text for event in events}
    usage = last["turn.completed"].usage
    return replace(
        answer,
        text=items.get("agent_message", ""),
        input_tokens=usage.input_tokens,
        cached_tokens=usage.cached_input_tokens,
        output_tokens=usage.output_tokens,
    )


def _home() -> Path:
    return Path(AGENT.user_folder()).absolute()


def _skills() -> list[Path]:
    roots = (_home() / "skills", Path.home() / ".agents/skills", Path("/etc/codex/skills"))
    # Written out, since "**" does not follow links, and skills are often linked.
    depths = ("*/" * depth + "SKILL.md" for depth in range(7))
    return [skill for pattern in depths for root in roots for skill in root.glob(pattern)]


def _login(model: str | None) -> _CodexLogin:
    problem, file = headless.not_installed("codex", "@openai/codex"), _home() / "config.toml"
    try:
        config, provider = _configuration(file)
    except (OSError, ValueError) as error:
        # Going on without it could send the code to another provider than the user's.
        config, provider = {}, {}
        problem = problem or f"{file} cannot be read ({error}). Fix it."
    if model:
        config["model"] = model
    if url := os.environ.get("OPENAI_BASE_URL"):
        config.setdefault("openai_base_url", url)
    name = config.get("model_provider", "openai")
    variables = _provider_variables(name, provider)
    found = Access(
        recipient=_recipient(name, provider.get("base_url"), config.get("openai_base_url")),
        billing=Billing.LOCAL if name in ("ollama", "lmstudio") else Billing.UNKNOWN,
        model=config.get("model", ""),
        problem=problem,
    )
    if provider:
        retries = {"request_max_retries": 1, "stream_max_retries": 1}
        config["model_providers"] = {name: retries | provider}
    return _authenticated(Login(found, variables, config), name, provider)


def _recipient(name: str, provider_url: str | None, openai_url: str | None) -> str:
    url = provider_url or (openai_url if name == "openai" else "")
    gateway = headless.host(url or "").replace("api.openai.com", "")
    return gateway or (_OPENAI if name == "openai" or url else name)


def _authenticated(login: Login, name: str, provider: dict[str, Any]) -> _CodexLogin:
    found = login.access
    if key := provider.get("env_key"):
        is_set = key in login.variables or (_home() / ".env").exists()
        unset = "" if is_set else f'{key} is not set, and Codex needs it for "{name}". Set it.'
        found = replace(found, billing=Billing.METERED, problem=found.problem or unset)
    elif not found.problem and (name == "openai" or provider.get("requires_openai_auth")):
        return _with_openai_login(login)
    return _isolated(replace(login, access=found), uses_saved=False)


def _with_openai_login(login: Login) -> _CodexLogin:
    """A subscription wins over a key, unless Codex's own key comes with a gateway."""
    found, saved = login.access, _saved_login(login.settings)
    keys = list(filter(os.environ.get, _KEYS))
    own_key, variables = _KEYS[0] in keys, login.variables
    direct = found.recipient in (_OPENAI, login.settings.get("model_provider"))
    if saved is Billing.SUBSCRIPTION and (direct or not own_key):
        found = replace(found, billing=saved, notes=headless.left_out(keys))
    elif saved and not own_key:
        found = replace(found, billing=saved)
    elif keys:
        found = replace(found, billing=Billing.METERED, notes=headless.uses_key(keys))
        saved, variables = None, variables | {_KEYS[0]: os.environ[keys[0]]}
    else:
        found = replace(found, problem='Codex is not logged in. Run "codex login".')
    return _isolated(Login(found, variables, login.settings), uses_saved=bool(saved))


def _isolated(login: Login, *, uses_saved: bool) -> _CodexLogin:
    """The user's instructions stay out only where Codex can do without the user's folder."""
    # A login in the keychain is filed under the folder's path.
    store = login.settings.get("cli_auth_credentials_store", "file")
    needs_home = uses_saved and store != "file"
    linked = (".env", "auth.json") if uses_saved else (".env",)
    loaded = next((_home() / file for file in _INSTRUCTIONS if (_home() / file).exists()), None)
    leaks = (
        (f"It loads {loaded}, as its login is in the keychain.",) if loaded and needs_home else ()
    )
    found = replace(login.access, not_isolated=leaks)
    own_home = bool(loaded) and not needs_home
    return _CodexLogin(found, login.variables, login.settings, own_home, linked)


def _configuration(file: Path) -> tuple[dict[str, Any], dict[str, Any]]:
    """The keys to carry over, and the table of the chosen provider."""
    config = tomllib.loads(file.read_text("utf-8-sig")) if file.exists() else {}
    tables = dict[str, dict[str, Any]]
    profiles = msgspec.convert(config.get("profiles", {}), tables)
    config |= profiles.get(str(config.get("profile")), {})
    providers = msgspec.convert(config.get("model_providers", {}), tables)
    carried = {key: config[key] for key in _CARRIED if key in config}
    return carried, providers.get(str(config.get("model_provider")), {})


def _provider_variables(name: str, provider: dict[str, Any]) -> dict[str, str]:
    """What a provider reads from the environment, to which its written secrets are moved too.

    The rest of its table goes on the command line, which every user of the machine can read.
    """
    named = [provider.get("env_key", ""), *provider.get("env_http_headers", {}).values()]
    if name == "amazon-bedrock":
        named += [key for key in os.environ if key.startswith("AWS_")]
    variables = {key: os.environ[key] for key in named if os.environ.get(key)}
    if (token := provider.pop("experimental_bearer_token", None)) and "env_key" not in provider:
        provider["env_key"] = "SAYSO_CODEX_TOKEN"
        variables["SAYSO_CODEX_TOKEN"] = token
    for number, (header, value) in enumerate(provider.pop("http_headers", {}).items()):
        provider.setdefault("env_http_headers", {})[header] = f"SAYSO_CODEX_HEADER_{number}"
        variables[f"SAYSO_CODEX_HEADER_{number}"] = value
    return variables


def _saved_login(config: Mapping[str, Any]) -> Billing | None:
    with suppress(OSError, ValueError):
        saved = msgspec.json.decode((_home() / "auth.json").read_bytes(), type=_Saved)
        by_plan = saved.tokens and saved.auth_mode != "apikey"
        return Billing.SUBSCRIPTION if by_plan else Billing.METERED
    if config.get("cli_auth_credentials_store", "file") == "file":
        return None
    env = headless.agent_environment({}, reviewing=True)
    status = headless.ask_status(["codex", "login", "status"], env)
    if not status.ok:
        return None
    return Billing.SUBSCRIPTION if "ChatGPT" in status.output + status.stderr else Billing.METERED
