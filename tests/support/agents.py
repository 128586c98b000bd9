"""The real agent CLIs and API clients, pointed at a `MockModel`, with dummy keys and no others."""

import json
import os
import subprocess
from pathlib import Path

from support.tools import SEARCH_PATH, need

PROGRAMS = {"claude-code": "claude", "codex": "codex", "gemini-cli": "gemini"}
AGENTS = tuple(PROGRAMS)
KEYS = {
    "ANTHROPIC_API_KEY": "dummy-anthropic-1",
    "OPENAI_API_KEY": "dummy-openai-2",
    "GEMINI_API_KEY": "dummy-gemini-3",
}

_CODEX = """\
model_provider = "mock"
check_for_update_on_startup = false
analytics.enabled = false
features.plugins = false
features.apps = false
features.shell_snapshot = false

[model_providers.mock]
name = "mock"
base_url = "{url}/v1"
env_key = "OPENAI_API_KEY"
wire_api = "responses"
"""
_GEMINI = {
    "security": {"auth": {"selectedType": "gemini-api-key"}},
    "privacy": {"usageStatisticsEnabled": False},
    "general": {"enableAutoUpdate": False, "maxAttempts": 2},
    "model": {"name": "gemini-3.8-flash"},
}
# Each runs with the user's and the project's hooks, and may edit and run anything in its folder.
_COMMANDS = {
    "claude-code": "claude -p --output-format json --permission-mode acceptEdits"
    " --allowedTools Bash --permission-prompts none",
    "codex": "codex exec --json --skip-git-repo-check --dangerously-bypass-hook-trust"
    " -s workspace-write -c approval_policy=never",
    "gemini-cli": "gemini --approval-mode yolo -o json",
}


def environment(model, *, anthropic=None, openai=None, gemini=None):
    """A whole environment in which every CLI and API reaches `model`, or its vendor's own mock.

    Sets the CLIs up in the test's home folder. Call it before editing their settings there:
    it replaces Codex's config.toml when the mock is another one, and adds to Gemini's settings.
    """
    home, openai_url = Path(os.environ["HOME"]), (openai or model).url
    for folder in (".claude", ".codex", ".gemini"):
        (home / folder).mkdir(exist_ok=True)
    codex, settings = home / ".codex/config.toml", home / ".gemini/settings.json"
    if not codex.exists() or f"{openai_url}/" not in codex.read_text():
        codex.write_text(_CODEX.format(url=openai_url))
    theirs = json.loads(settings.read_text()) if settings.exists() else {}
    settings.write_text(json.dumps(_GEMINI | theirs))
    return KEYS | {
        "HOME": str(home),
        "PATH": SEARCH_PATH,
        "LANG": "C.UTF-8",
        "GIT_CONFIG_NOSYSTEM": "1",
        "ANTHROPIC_BASE_URL": (anthropic or model).url,
        "OPENAI_BASE_URL": f"{openai_url}/v1",
        "GOOGLE_GEMINI_BASE_URL": (gemini or model).url,
        "CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC": "1",
        # The mock refuses to be a proxy, so whatever else a client tries goes nowhere.
        "HTTPS_PROXY": model.url,
        "NO_PROXY": "127.0.0.1",
    }


def point_at(monkeypatch, model, **vendors):
    """Make that this process's whole environment, for the agents and APIs that sayso calls."""
    env = environment(model, **vendors)
    for name in os.environ.keys() - {"PYTEST_CURRENT_TEST"}:
        monkeypatch.delenv(name)
    for name, value in env.items():
        monkeypatch.setenv(name, value)


def run(agent, prompt, cwd, model, *, resume=None, env=None, options=()):
    """One turn of an agent, as its user would run it. The result has a `session` to `resume`."""
    program, *options = [*_COMMANDS[agent].split(), *options]
    if resume:
        options += ["resume" if agent == "codex" else "--resume", resume]
    own = {"GEMINI_CLI_TRUST_WORKSPACE": "true", "GEMINI_CLI_NO_RELAUNCH": "true"}
    finished = subprocess.run(
        [need(program), *options, *(["-"] if agent == "codex" else [])],
        input=prompt,
        cwd=cwd,
        env=environment(model) | own | {"CLAUDE_CODE_MAX_RETRIES": "1"} | (env or {}),
        capture_output=True,
        text=True,
        timeout=180,
        check=False,
    )
    first = json.JSONDecoder().raw_decode(finished.stdout)[0] if finished.stdout[:1] == "{" else {}
    finished.session = first.get("session_id") or first.get("thread_id")
    return finished
