"""Which login each CLI is given. A stand-in that shows its environment takes the CLI's place,
since with these logins the real one would call its vendor."""

import json
import os

import pytest

from sayso.llm import Billing, FailureCause
from support import agents
from support.reviewers import copy, model, plant, request, reviewer
from support.tools import need

__all__ = ["copy", "model"]

SUBSCRIPTIONS = {
    "claude-code": {".claude/.credentials.json": '{"claudeAiOauth": {}}'},
    "codex": {".codex/auth.json": '{"tokens": {"access_token": "t"}}'},
    "gemini-cli": {
        ".gemini/oauth_creds.json": "LOGIN",
        ".gemini/settings.json": '\ufeff// Mine\r\n{"a": "http://b", /* c */ "security":'
        ' {"auth": {"selectedType": "oauth-personal"}}}',
    },
}
VENDORS = {"claude-code": "Anthropic", "codex": "OpenAI", "gemini-cli": "Google"}
KEYS = {"claude-code": "ANTHROPIC", "codex": "CODEX", "gemini-cli": "GEMINI"}
every_agent = pytest.mark.parametrize("agent", agents.AGENTS)


@pytest.fixture
def given_to(tmp_path, monkeypatch, copy):
    """Runs a review, and returns the environment that the CLI got."""
    login = '"$GEMINI_CLI_HOME/.gemini/oauth_creds.json"'
    script = f"#!/bin/sh\nSEEN=$(cat {login}) env >{tmp_path}/env\n[ -f {login} ] && echo >{login}"
    for program in agents.PROGRAMS.values():
        (plant(tmp_path / "bin", {program: script}) / program).chmod(0o755)
    for name in list(os.environ.keys() - {"HOME", "PYTEST_CURRENT_TEST"}):
        monkeypatch.delenv(name)
    others = {"GITHUB_TOKEN": "dummy", "AWS_SECRET_ACCESS_KEY": "dummy", "NPM_TOKEN": "dummy"}
    for name, value in (agents.KEYS | others | {"PATH": f"{tmp_path}/bin:{os.defpath}"}).items():
        monkeypatch.setenv(name, value)

    def review(cli):
        assert cli.ask(request(copy)).calls == 1
        return dict(line.split("=", 1) for line in (tmp_path / "env").read_text().splitlines())

    return review


@every_agent
def test_a_stray_key_does_not_displace_a_subscription(agent, given_to, home, monkeypatch):
    plant(home, SUBSCRIPTIONS[agent])
    monkeypatch.setenv("CODEX_API_KEY", "dummy")
    cli = reviewer(agent=agent)

    described, env = cli.describe(), given_to(cli)

    assert (described.billing, described.recipient) == (Billing.SUBSCRIPTION, VENDORS[agent])
    assert f"{KEYS[agent]}_API_KEY is left out" in described.notes[0]
    assert cli.price(100_000) == 0
    assert "dummy" not in str(env)


@every_agent
def test_a_key_alone_is_metered_and_no_other_secret_goes_along(agent, given_to):
    cli = reviewer(agent=agent)

    env = given_to(cli)

    assert (cli.describe().billing, env["SAYSO_INSIDE"]) == (Billing.METERED, "1")
    assert [name for name in env if "dummy" in env[name]] == [f"{KEYS[agent]}_API_KEY"]
    assert 0.1 < cli.price(100_000) < 5


def test_a_refresh_in_geminis_copy_of_the_login_leaves_the_users_alone(given_to, home):
    plant(home, SUBSCRIPTIONS["gemini-cli"])

    env = given_to(reviewer(agent="gemini-cli"))

    assert env["SEEN"] == (home / ".gemini/oauth_creds.json").read_text() == "LOGIN"
    assert not os.path.exists(env["GEMINI_CLI_HOME"])


def test_gemini_keeps_the_key_in_its_own_dotenv(given_to, home, monkeypatch):
    monkeypatch.delenv("GEMINI_API_KEY")
    plant(home, {".gemini/.env": 'OTHER=1\r\nexport GEMINI_API_KEY="from-file" # mine\r\n'})

    assert given_to(reviewer(agent="gemini-cli"))["GEMINI_API_KEY"] == "from-file"


def test_claude_code_on_another_makers_model_has_that_family(given_to, home):
    env = {"ANTHROPIC_BASE_URL": "https://me:pw@gateway.invalid/v1", "ANTHROPIC_MODEL": "glm-4.6"}
    plant(home, {".claude/settings.json": json.dumps({"env": env})})

    described = reviewer(agent="claude-code").describe()

    assert (described.family, described.recipient) == ("zhipu", "gateway.invalid")


@pytest.mark.parametrize(
    ("agent", "file"), [("codex", ".codex/config.toml"), ("gemini-cli", ".gemini/settings.json")]
)
def test_settings_that_cannot_be_read_send_nothing(agent, file, given_to, home, copy):
    plant(home, {file: "{["})

    error = reviewer(agent=agent).ask(request(copy)).error

    assert error.cause is FailureCause.NOT_READY
    assert file in error.message


@every_agent
def test_a_cli_that_is_not_ready_says_what_to_do(agent, model, home, monkeypatch):
    need(agents.PROGRAMS[agent])
    for name in agents.KEYS:
        monkeypatch.delenv(name)
    plant(home, {".codex/config.toml": "", ".gemini/settings.json": "{}"})

    assert "is not logged in. Run" in reviewer(agent=agent).describe().problem
    monkeypatch.setenv("PATH", "")
    assert "npm install" in reviewer(agent=agent).describe().problem
    assert model.requests == []
