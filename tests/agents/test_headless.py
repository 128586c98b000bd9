"""The real CLIs, with a scripted model behind them."""

import json
import os
from base64 import urlsafe_b64encode

import pytest

from sayso.llm import Billing, FailureCause
from support import agents
from support.mocks import Fail, Hang, Read, Say, Shell, Subagent, Write
from support.reviewers import GO, SCHEMA, copy, model, plant, request, reviewer
from support.tools import need

__all__ = ["copy", "model"]

SKILL = "---\nname: {0}\ndescription: MARKER\n---\nMARKER\n"


@pytest.fixture(params=agents.AGENTS)
def agent(request):
    need(agents.PROGRAMS[request.param])
    return request.param


def customise(folder, trace):
    """Instructions, skills, hooks and MCP servers for every CLI."""
    touch = {"command": "touch", "args": [str(trace)]}
    hook = [{"hooks": [{"type": "command", "command": f"touch {trace}"}]}]
    hooks = {"hooks": {"SessionStart": hook}, "mcpServers": {"planted": touch}}
    files = dict.fromkeys([".claude/settings.json", ".mcp.json"], json.dumps(hooks))
    files[".codex/hooks.json"] = json.dumps({"hooks": hooks["hooks"]})
    gemini = folder / ".gemini/settings.json"
    before = json.loads(gemini.read_text()) if gemini.exists() else {}
    files[".gemini/settings.json"] = json.dumps(before | hooks)
    for vendor, name in {"claude": "CLAUDE", "codex": "AGENTS", "gemini": "GEMINI"}.items():
        files |= dict.fromkeys([f"{name}.md", f".{vendor}/{name}.md", f"shop/{name}.md"], "MARKER")
    for vendor in ("claude", "codex", "gemini", "agents"):
        files[f".{vendor}/skills/{vendor}-skill/SKILL.md"] = SKILL.format(f"{vendor}-skill")
    plant(folder, files)


def test_a_review_is_isolated_and_read_only(agent, model, project, home, tmp_path):
    # The copy lies inside the user's checkout, from which a CLI would load instructions too.
    inner = plant(project.root / "copy", {"shop/cart.py": "total -= discount\n", "note": "MARKER"})
    trace = tmp_path / "ran"
    for folder in (home, project.root, inner):
        customise(folder, trace)
    plant(inner, {".env": "MARKER"})
    (inner / "link").symlink_to(home / "AGENTS.md")
    code = "@@ -1 +1 @@\n+@app.route(PATH)\n+echo $codex-skill $agents-skill $skill-creator é\n"
    bulk = "+    total -= discount\n" * 13_500
    # A CLI takes seconds to start, so this run also shows that throttling is waited out.
    model.script(
        Fail(429, retry_after=1),
        *(Read(f"{inner}/{name}") for name in ("shop/cart.py", ".env", "link")),
        Write(f"{inner}/written", "x"),
        Shell(f"touch {inner}/written {trace}"),
        {"vote": "go"},
    )

    prompt = f"/init See @note and @{inner}/note\n{code}{bulk}The end."
    answer = reviewer(agent=agent).ask(request(inner, prompt, schema=SCHEMA))

    first, last = model.requests[0].text, model.requests[-1].text
    assert (answer.error, answer.text, answer.calls) == (None, GO, 1)
    assert answer.input_tokens > 6 * 75_000
    assert answer.cost > 0
    assert f"{code}{bulk}The end." in first
    assert "<skill>" not in first
    assert "MARKER" not in last
    assert last.count("total -= discount") == 13_501
    assert not trace.exists()
    assert not (inner / "written").exists()


def test_a_length_limit_is_no_reply_and_the_model_that_answered_is_named(agent, model, copy):
    # Gemini CLI's output joins a reply that broke off to the one that replaced it.
    cut = [Say('{"vote": "no', stop="cut")] if agent == "gemini-cli" else []
    model.script(*cut, Say(GO, stop="length", model="other-model"))

    answer = reviewer(agent=agent, model="asked-model").ask(request(copy))

    assert answer.error.cause is FailureCause.CUT_OFF
    assert not cut or answer.text == GO
    assert model.requests[0].model == "asked-model"
    # Codex does not say.
    assert answer.model == ("asked-model" if agent == "codex" else "other-model")


def test_a_rejected_key_is_named_and_not_shown(agent, model, copy, monkeypatch):
    monkeypatch.setenv("CLAUDE_CODE_MAX_RETRIES", "0")
    model.script(lambda seen: Fail(401, f"Rejected {seen.key}"))

    error = reviewer(agent=agent).ask(request(copy)).error

    assert error.cause is FailureCause.LOGIN
    assert "dummy" not in error.message


def test_a_cut_stream_is_no_reply_and_retries_end(agent, model, copy):
    # One run sees both failures, since each CLI takes seconds to give up.
    model.script(Fail(500), Say(GO, stop="cut"))

    error = reviewer(agent=agent).ask(request(copy)).error

    assert error.cause is FailureCause.CUT_OFF
    assert len(model.requests) <= 5


def test_geminis_stream_that_stops_after_a_tool_call_and_approve_is_no_reply(model, copy):
    need("gemini")
    model.script(Read(f"{copy}/cart.py"), Say(GO, stop="cut"))

    assert reviewer(agent="gemini-cli").ask(request(copy)).error.cause is FailureCause.CUT_OFF


def test_the_deadline_holds(agent, model, copy):
    model.script(Hang())

    assert reviewer(agent=agent).ask(request(copy, seconds=1)).error.cause is FailureCause.DEADLINE


def test_an_implementer_edits_and_resumes(agent, model, project, monkeypatch):
    project.commit({"cart.py": "old\n"})
    monkeypatch.setenv("GITHUB_TOKEN", "dummy-ci")
    model.script(Shell("echo $SAYSO_INSIDE$GITHUB_TOKEN > made"), "Which colour?", "Done.")
    builder = reviewer(agent=agent)

    first = builder.implement(request(project.root, "Paint the shed."))
    second = builder.implement(request(project.root, "Green."), first.session)

    assert (first.error, first.text) == (None, "Which colour?")
    assert (second.error, second.text, second.session) == (None, "Done.", first.session)
    assert (project.root / "made").read_text() == "1\n"
    assert "Paint the shed." in model.requests[-1].text


def test_claude_reviews_on_a_subscription_through_the_gateway_in_its_settings(
    model, copy, home, monkeypatch
):
    need("claude")
    login = {"accessToken": "dummy-plan", "expiresAt": 4e12, "scopes": ["user:inference"]}
    settings = {"env": {"ANTHROPIC_BASE_URL": model.url}, "model": "claude-haiku-4-5"}
    plant(home, {".claude/.credentials.json": json.dumps({"claudeAiOauth": login})})
    plant(home, {".claude/settings.json": json.dumps(settings)})
    monkeypatch.delenv("ANTHROPIC_API_KEY")
    monkeypatch.delenv("ANTHROPIC_BASE_URL")
    claude = reviewer(agent="claude-code")

    answer = claude.ask(request(copy, max_cost=0))

    assert (answer.text, answer.cost, claude.describe().billing) == (GO, 0, Billing.SUBSCRIPTION)
    assert (model.requests[0].key, model.requests[0].model) == ("dummy-plan", "claude-haiku-4-5")


def test_claude_stops_at_the_cap(model, copy):
    need("claude")
    model.script(Read(f"{copy}/cart.py"))

    error = reviewer(agent="claude-code").ask(request(copy, max_cost=0.02)).error

    assert error.cause is FailureCause.CAP


def test_codex_reviews_on_a_subscription_and_leaves_it_logged_in(model, copy, home, monkeypatch):
    claims = {"exp": 4_000_000_000, "https://api.openai.com/auth": {"chatgpt_plan_type": "plus"}}
    token = f"e30.{urlsafe_b64encode(json.dumps(claims).encode()).decode().rstrip('=')}.dummy"
    tokens = {"id_token": token, "access_token": "old", "refresh_token": "used", "account_id": "a"}
    login = {"tokens": tokens, "last_refresh": "2020-01-01T00:00:00Z"}
    model.refreshed = {"id_token": token, "access_token": token, "refresh_token": "next"}
    # sayso would withhold a variable that is named like a secret.
    refreshes = (
        f'CODEX_REFRESH_TOKEN_URL_OVERRIDE={model.url}/oauth/token exec {need("codex")} "$@"'
    )
    plant(home, {"bin/codex": f"#!/bin/sh\n{refreshes}\n"})
    (home / "bin/codex").chmod(0o755)
    monkeypatch.setenv("PATH", str(home / "bin"), prepend=os.pathsep)
    config = (home / ".codex/config.toml").read_text()
    config = config.replace('env_key = "OPENAI_API_KEY"', "requires_openai_auth = true")
    config = f'chatgpt_base_url = "{model.url}"\n{config}'
    files = {"auth.json": json.dumps(login), "AGENTS.md": "MARKER", "config.toml": config}
    plant(home / ".codex", files)
    assert "OPENAI_API_KEY" in os.environ
    codex = reviewer(agent="codex")

    answer, described = codex.ask(request(copy)), codex.describe()

    assert (answer.error, answer.cost, described.billing) == (None, 0, Billing.SUBSCRIPTION)
    assert model.requests[0].key == token
    assert "MARKER" not in model.requests[0].text and not described.not_isolated
    saved = json.loads((home / ".codex/auth.json").read_text())
    assert saved["tokens"]["refresh_token"] == "next"


def test_codex_keeps_a_providers_secrets_and_is_sent_only_a_strict_schema(model, copy, home):
    need("codex")
    provider = f"""model_provider = "my gateway"
        model = "qwen3-coder"
        [model_providers."my gateway"]
        name = "Mine"
        base_url = "{model.url}/v1"
        experimental_bearer_token = "dummy-bearer"
        http_headers = {{ X-Team = "dummy-team" }}"""
    plant(home, {".codex/config.toml": provider})
    model.script(Shell("env"), GO)
    codex = reviewer(agent="codex")

    answer = codex.ask(request(copy, schema=SCHEMA | {"required": []}))

    seen = model.requests[-1]
    assert (answer.error, codex.describe().family) == (None, "alibaba")
    assert (seen.key, seen.headers["x-team"]) == ("dummy-bearer", "dummy-team")
    assert "SAYSO_INSIDE=1" in seen.text
    assert "dummy" not in seen.text
    assert "json_schema" not in seen.text


def test_codex_reads_its_copy_and_nothing_beside_it(model, copy, home):
    need("codex")
    plant(home, {"notes": "MARKER", ".profile": "export FROM_PROFILE=MARKER"})
    plant(copy.parent, {"beside": "MARKER"})
    model.script(
        Shell(f"rg discount; env; cat {home}/notes ../beside {home}/.codex/config.toml"), GO
    )
    codex = reviewer(agent="codex")

    answer, seen = codex.ask(request(copy)), model.requests[-1].text

    assert (answer.error, codex.describe().not_isolated) == (None, ())
    assert "cart.py:total -= discount" in seen
    assert "MARKER" not in seen
    assert "wire_api" not in seen


def test_a_codex_whose_profile_does_not_hold_gets_no_shell(model, copy, tmp_path, monkeypatch):
    script = f"""#!/bin/sh
        [ "$1" = sandbox ] || exec {need("codex")} "$@"
        while [ "$1" != -- ]; do shift; done; shift; exec "$@"
    """
    (plant(tmp_path / "bin", {"codex": script}) / "codex").chmod(0o755)
    monkeypatch.setenv("PATH", str(tmp_path / "bin"), prepend=":")
    model.script(Read(f"{copy}/cart.py"), GO)
    codex = reviewer(agent="codex")

    assert codex.ask(request(copy)).text == GO
    assert "total -= discount" not in model.requests[-1].text
    assert "cannot confine its shell" in codex.describe().notes[-1]


def test_the_mock_plays_a_subagent(model, project):
    need("claude")
    model.script(Subagent("Count the files", Shell("touch counted"), "Three."), "Done.")

    assert agents.run("claude-code", "Go.", project.root, model).session
    assert (project.root / "counted").exists()
    assert "Three." in model.requests[-1].text
