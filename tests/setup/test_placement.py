"""Where `init` puts the hooks, where they then act, and what switches them off."""

import json
import os
import subprocess
from pathlib import Path

import pytest

from sayso.agents import AGENTS
from sayso.doctor.environment import hook_lines
from sayso.git import Repository
from sayso.record import deliveries, last_seen
from sayso.setup import hook_entries, install
from sayso.setup.placement import UserHooks
from support import guard
from support.project import Project

LOCAL, SHARED = ".claude/settings.local.json", ".claude/settings.json"


def init(where, agent, **fields):
    return install.init(install.InstallRequest(cwd=where, agents=[agent], **fields))


def uninstall(where, **fields):
    return install.uninstall(install.InstallRequest(cwd=where, **fields))


def acts(agent, folder):
    """Whether the hook in the user's settings does anything in the folder."""
    entries = UserHooks(agent).settings.entries()
    payload = json.dumps({"hook_event_name": "SessionStart", "session_id": "s", "cwd": str(folder)})
    record = Repository.find(folder).record_dir
    (record / f"seen/{agent}.SessionStart").unlink(missing_ok=True)
    for entry in entries[:1]:
        options = {"cwd": folder, "input": payload.encode(), "capture_output": True}
        done = subprocess.run(entry.command, shell=True, check=True, **options)
        assert (done.stdout, done.stderr) == (b"", b"")
    return bool(last_seen.last_seen(str(record), agent, "SessionStart"))


def earlier(agent, program="/old/bin/sayso"):
    event = next(iter(AGENTS[agent].events))
    return json.dumps({"hooks": {event: [{"hooks": [{"command": f"{program} hook {agent}"}]}]}})


def doctor(project, agent):
    return next(line for line in hook_lines(Repository.find(project.root)) if line.name == agent)


def test_from_a_worktree_the_hooks_go_to_the_main_checkout_and_stay_out_of_git(project, tmp_path):
    project.commit({SHARED: "{}", "sayso.toml": ""})
    exclude = project.root / ".git/info/exclude"
    exclude.write_text("mine")
    project.git("worktree", "add", "-q", str(tmp_path / "feature"))
    init(tmp_path / "feature", "claude-code")
    assert "hook claude-code" in (project.root / LOCAL).read_text()
    assert project.git("status", "--porcelain") == ""
    uninstall(tmp_path / "feature")
    assert not (project.root / LOCAL).exists()
    assert exclude.read_text() == "mine"


@pytest.mark.parametrize("files", [{LOCAL: "{}"}, {".gitignore": "!.claude/**\n"}])
def test_a_local_file_that_git_would_commit_is_not_used(project, files):
    project.commit(files | {"sayso.toml": ""})
    init(project.root, "claude-code")
    assert project.git("status", "--porcelain") == ""
    assert acts("claude-code", project.root)


def test_a_bare_repositorys_worktree_is_guarded_from_the_users_settings(project, tmp_path):
    project.commit({"sayso.toml": ""})
    project.git("clone", "-q", "--bare", ".", str(tmp_path / "bare"))
    project.git("-C", str(tmp_path / "bare"), "worktree", "add", "-q", str(tmp_path / "one"))
    init(tmp_path / "one", "claude-code")
    assert acts("claude-code", tmp_path / "one")


def test_users_settings_that_git_tracks_get_no_path(project, home):
    dotfiles = Project.create(home / "dotfiles")
    dotfiles.commit({"codex/hooks.json": "{}"})
    (home / ".codex").symlink_to(dotfiles.root / "codex")
    init(project.root, "codex")
    assert hook_entries.launcher()[0] not in dotfiles.git("diff")
    assert acts("codex", project.root)


@pytest.mark.parametrize("agent", AGENTS)
def test_earlier_entries_move_and_uninstall_finds_them_too(project, agent):
    name = f"{AGENTS[agent].folder}/{AGENTS[agent].hooks_file}"
    project.commit({name: earlier(agent)})
    assert "worktree" in doctor(project, agent).summary
    assert "Commit" in " ".join(init(project.root, agent).to_do)
    assert "sayso" not in (project.root / name).read_text()
    assert "worktree" not in doctor(project, agent).summary
    project.git("checkout", name)
    uninstall(project.root)
    assert "sayso" not in (project.root / name).read_text()
    assert doctor(project, agent).summary == "not installed"


def test_a_teams_own_entry_stays(project):
    project.commit({SHARED: earlier("claude-code", "sayso")})
    init(project.root, "claude-code")
    assert project.git("diff") == ""


def test_the_users_hook_acts_only_where_init_ran_and_goes_with_the_last(project, tmp_path, home):
    other, stranger = Project.create(tmp_path / "other"), Project.create(tmp_path / "stranger")
    for each in (project, other):
        init(each.root, "codex")
    assert not acts("codex", stranger.root)
    assert not (stranger.root / ".git/sayso").exists()
    uninstall(project.root)
    assert [acts("codex", each.root) for each in (project, other)] == [False, True]
    uninstall(other.root)
    assert not (home / ".codex").exists()


def test_a_repository_that_has_moved_stays_guarded(project, tmp_path):
    other = Project.create(tmp_path / "other")
    for each in (project, other):
        init(each.root, "gemini-cli")
    moved = other.root.rename(tmp_path / "moved")
    uninstall(project.root)
    assert acts("gemini-cli", moved)


def test_the_two_scopes_leave_each_other_working(project, tmp_path):
    stranger = Project.create(tmp_path / "stranger")
    init(tmp_path, "codex", scope="user")
    init(project.root, "codex")
    assert acts("codex", stranger.root)
    uninstall(tmp_path, scope="user")
    assert [acts("codex", each.root) for each in (project, stranger)] == [True, False]


def test_a_named_config_holds_for_its_repository_alone(project, tmp_path):
    guard.set_up(project)
    (tmp_path / "own.toml").write_text('[guard]\nmode = "warn"\n')
    init(project.root, "codex", config=tmp_path / "own.toml")
    assert "own.toml" not in UserHooks("codex").settings.path.read_text()
    talk = guard.Talk(project, "codex").ran(guard.RED)
    payload = talk.payload("Stop", last_assistant_message="All tests pass.")
    answer = guard.call(project, payload, "codex", "--from", "opt-in")
    assert answer.notice and not answer.block


@pytest.mark.parametrize(
    ("sources", "taken"),
    [("aaa", "yyy"), ("abab", "ynyn"), ("abba", "ynyn"), ("abccab", "ynnynn")],
)
def test_each_event_is_taken_once_though_two_are_alike(tmp_path, sources, taken):
    firsts = [deliveries.is_first(str(tmp_path), "stop", source) for source in sources]
    assert firsts == [each == "y" for each in taken]


OFF = {
    "disableAllHooks": ("claude-code", "~/.claude/settings.json", '\ufeff{"disableAllHooks":true}'),
    "allowManagedHooksOnly": (
        "claude-code",
        "/managed-settings.d/a.json",
        '{"allowManagedHooksOnly": true}',
    ),
    "features.hooks": ("codex", ".codex/config.toml", "[features]\r\nhooks = false\r\n"),
    "allow_managed_hooks_only": ("codex", "/requirements.toml", "allow_managed_hooks_only = true"),
    "stop:0:0.enabled": (
        "codex",
        "~/.codex/config.toml",
        '[hooks.state."HOME/.codex/hooks.json:stop:0:0"]\nenabled = false',
    ),
    "hooksConfig.enabled": (
        "gemini-cli",
        ".gemini/settings.json",
        '// off\n{"hooksConfig": {"enabled": false}}',
    ),
    "hooksConfig.disabled": (
        "gemini-cli",
        "~/.gemini/settings.json",
        '{"hooksConfig": {"disabled": [COMMAND]}}',
    ),
}


@pytest.mark.parametrize("key", OFF)
def test_init_and_doctor_name_what_switches_hooks_off(project, tmp_path, home, monkeypatch, key):
    agent, name, text = OFF[key]
    monkeypatch.setattr(AGENTS[agent].switches, "MANAGED", tmp_path)
    path = Path(os.path.expanduser(f"{tmp_path}{name}" if name[0] == "/" else name))
    command = json.dumps(hook_entries.command(agent, None, "opt-in"))
    project.write({path: text.replace("HOME", str(home)).replace("COMMAND", command).encode()})
    done = init(project.root, agent)
    assert done.switched_off == [agent]
    assert f"{key} in {project.root / path}" in " ".join(done.to_do)
    assert key in doctor(project, agent).summary


def test_a_switch_that_a_nearer_file_overrides_is_no_alarm(project, home):
    project.write({home / SHARED: '{"disableAllHooks": true}', LOCAL: '{"disableAllHooks": false}'})
    assert init(project.root, "claude-code").switched_off == []
