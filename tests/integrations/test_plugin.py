"""The Claude Code plugin."""

import json
import os
import shutil
import subprocess
from pathlib import Path

import pytest

from sayso import __version__
from sayso.agents import AGENTS
from sayso.guard.watchdog import HOST_SECONDS
from sayso.record import last_seen
from sayso.setup import hook_entries, install
from support import agents
from support.mocks import Call, MockModel
from support.tools import need

PLUGIN = Path(__file__).parents[2] / ".claude-plugin"
LOG_TOOL = "mcp__plugin_sayso_sayso__log"


def guard(project, programs):
    """What the plugin's hook prints, with `programs` and grep alone on PATH."""
    programs.mkdir(exist_ok=True)
    (programs / "grep").unlink(missing_ok=True)
    (programs / "grep").symlink_to(need("grep"))
    env = {"PATH": str(programs), "HOME": os.environ["HOME"], "CLAUDE_PROJECT_DIR": project.root}
    return subprocess.check_output([need("sh"), PLUGIN / "guard.sh"], env=env, input="", text=True)


def test_the_manifest_keeps_step_with_sayso():
    assert json.loads((PLUGIN / "plugin.json").read_text())["version"] == __version__
    listed = json.loads((PLUGIN / "hooks.json").read_text())["hooks"]
    timeouts = {event: groups[0]["hooks"][0]["timeout"] for event, groups in listed.items()}
    assert timeouts == dict.fromkeys(AGENTS["claude-code"].events, HOST_SECONDS)


def test_a_missing_or_broken_sayso_is_said_and_never_blocks(project, tmp_path):
    programs = tmp_path / "bin"
    assert "not on PATH" in json.loads(guard(project, programs))["systemMessage"]
    (programs / "sayso").write_text("#!/bin/sh\nexit 2\n")
    (programs / "sayso").chmod(0o755)
    assert "could not start" in json.loads(guard(project, programs))["systemMessage"]


@pytest.mark.parametrize("scope", ["project", "user"])
@pytest.mark.parametrize("launcher", [["/my tools/sayso"], ["python", "-P", "-m", "sayso"]])
def test_it_stands_back_where_init_installed_the_guard(
    project, tmp_path, monkeypatch, scope, launcher
):
    monkeypatch.setattr(hook_entries, "launcher", lambda: launcher)
    install.init(install.InstallRequest(cwd=project.root, agents=["claude-code"], scope=scope))
    assert guard(project, tmp_path / "bin") == ""


def test_it_does_not_stand_back_for_a_hook_that_acts_in_other_repositories(project, tmp_path, home):
    project.write({home / ".claude/settings.json": '"sayso hook claude-code --from opt-in"'})
    assert "not on PATH" in guard(project, tmp_path / "bin")


def test_claude_code_installs_it_and_runs_its_hooks_and_tools(project, tmp_path):
    source = shutil.copytree(PLUGIN, tmp_path / "sayso" / PLUGIN.name).parent
    project.commit({"value.txt": "1\n"})
    with MockModel(Call(LOG_TOOL, {}), "Hello.") as model:

        def claude(*arguments):
            done = subprocess.run(
                [need("claude"), *map(str, arguments)],
                cwd=project.root,
                env=agents.environment(model) | {"MCP_TIMEOUT": "120000"},
                input="",
                capture_output=True,
                text=True,
                timeout=240,
                check=False,
            )
            assert done.returncode == 0, done.stdout + done.stderr
            return done.stdout

        for manifest in ("marketplace.json", "plugin.json"):
            assert "passed" in claude("plugin", "validate", source / PLUGIN.name / manifest)
        claude("plugin", "marketplace", "add", source)
        claude("plugin", "install", "sayso@sayso")
        claude("-p", "Read the log.", "--allowedTools", LOG_TOOL)
    assert '"reports"' in model.requests[-1].text
    for event in ("SessionStart", "UserPromptSubmit", "Stop"):
        assert last_seen.last_seen(str(project.root / ".git/sayso"), "claude-code", event)
