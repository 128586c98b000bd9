"""`sayso init` and `sayso uninstall`."""

import json
import os
import subprocess
import sys
import tomllib
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

from sayso.agents import AGENTS
from sayso.setup import hook_entries, install
from sayso.setup.json_text import JsonText
from support import guard
from support.guard import RED, Talk

CLAUDE, CODEX, GEMINI = ".claude/settings.local.json", ".codex/hooks.json", ".gemini/settings.json"
ALL = [word for agent in AGENTS for word in ("--agent", agent)]
THEIRS = (
    '{\r\n\t"env": {"A": "é"},\r\n\t"hooks": {"Stop": [{"hooks": [{"command": "say hi"}]}]}\r\n}'
)


def commands(path, event="Stop"):
    groups = json.loads(path.read_text(encoding="utf-8-sig"))["hooks"][event]
    return [entry["command"] for group in groups for entry in group["hooks"]]


def files(root):
    paths = (path for path in root.rglob("*") if ".git" not in path.parts)
    return {path: path.is_file() and path.read_bytes() for path in paths}


def request(project, **fields):
    return install.InstallRequest(cwd=project.root, **{"agents": ["claude-code"]} | fields)


def test_init_takes_effect_at_once_and_uninstall_leaves_nothing(project, home):
    project.commit(guard.FILES)
    before = files(project.root)
    assert "would be" in project.sayso("init", *ALL, "--dry-run").stdout
    assert files(project.root) == before
    ran = project.sayso("init", *ALL, "--mode", "warn", "--json")
    assert ran.code == 0
    assert [step["action"] for step in ran.json["files"]] == ["created"] * 4
    assert "unittest" in ran.json["tests"][0]
    assert "approve" in " ".join(ran.json["to_do"])
    policy = tomllib.loads((project.root / "sayso.toml").read_text())
    assert "reviewers" not in policy
    stop = json.loads((home / GEMINI).read_text())["hooks"]["AfterAgent"]
    assert stop[0]["hooks"][0]["timeout"] > 60_000
    answer = Talk(project).ran(RED).stop("All tests pass.")
    assert answer.notice
    assert not answer.block
    assert project.sayso("uninstall").code == 0
    assert files(project.root) == before


def test_the_command_runs_from_an_odd_path_a_subfolder_and_a_bare_environment(project, tmp_path):
    guard.set_up(project)
    program = tmp_path / "it's my tools" / "sayso"
    program.parent.mkdir()
    program.symlink_to(Path(sys.executable).with_name("sayso"))
    (project.root / "deep").mkdir()
    options = {"cwd": project.root / "deep", "capture_output": True, "text": True}
    subprocess.run([program, "init", "--agent", "claude-code"], check=True, **options)
    (command,) = commands(project.root / CLAUDE)
    talk = Talk(project).ran(RED)
    payload = talk.payload("Stop", last_assistant_message="Tests pass.", cwd=str(options["cwd"]))

    def fire():
        env = {"PATH": os.defpath, "HOME": os.environ["HOME"]}
        done = subprocess.run(
            command, shell=True, input=json.dumps(payload), env=env, check=True, **options
        )
        return json.loads(done.stdout)

    assert fire()["decision"] == "block"
    program.unlink()
    assert "could not start" in fire()["systemMessage"]


def test_twice_through_a_link_beside_other_hooks_and_back(project, tmp_path):
    target, original = tmp_path / "dotfiles.json", b"\xef\xbb\xbf" + THEIRS.encode()
    target.write_bytes(original)
    target.chmod(0o600)
    link = project.root / CLAUDE
    link.parent.mkdir()
    link.symlink_to(target)
    actions = [install.init(request(project)).files[-1].action for _ in range(2)]
    assert actions == ["updated", "unchanged"]
    assert ["sayso" in command for command in commands(target)] == [False, True]
    assert target.stat().st_mode & 0o777 == 0o600
    install.uninstall(request(project))
    assert link.is_symlink()
    assert target.read_bytes() == original


@pytest.mark.parametrize(
    "content",
    [
        b'{"a": 1,}',
        b"[]",
        b'{"hooks": []}',
        b'{"hooks": {"Stop": 1}}',
        b"// no\n{}",
        b"\xff\xfe{\0",
    ],
)
def test_a_file_that_does_not_parse_is_left_alone(project, content):
    project.write({CLAUDE: content})
    done = install.init(request(project, agents=["claude-code", "codex"]))
    assert [step.action for step in done.files[1:]] == ["left alone", "created"]
    assert not done.whole
    install.uninstall(request(project))
    assert (project.root / CLAUDE).read_bytes() == content


def test_gemini_keeps_its_comments(project, home):
    original = '{\n  // "hooks": none\n  "url": "http://x/*" /* y */ // z\n}\n'
    project.write({home / GEMINI: original})
    install.init(request(project, agents=["gemini-cli"]))
    text = (home / GEMINI).read_text()
    assert "AfterAgent" in JsonText(text, comments=True).value["hooks"]
    install.uninstall(request(project, agents=["gemini-cli"]))
    assert (home / GEMINI).read_text() == original


def test_an_old_entry_is_updated_in_place_and_what_the_user_added_since_stays(project, home):
    old = {
        "hooks": [{"command": "/gone/sayso hook codex --from opt-in || :"}, {"command": "theirs"}]
    }
    project.write({home / CODEX: json.dumps({"hooks": {"Stop": [old]}})})
    install.init(request(project, agents=["codex"]))
    assert commands(home / CODEX) == [hook_entries.command("codex", None, "opt-in"), "theirs"]
    project.edit("sayso.toml", "# budget", "budget")
    install.uninstall(request(project, agents=[]))
    assert commands(home / CODEX) == ["theirs"]
    assert (project.root / "sayso.toml").exists()


def test_an_existing_config_is_kept_and_a_broken_one_stops_init(project, home):
    project.write({"sayso.toml": '[guard]\nmode = "strict"\n'})
    assert "Edit it yourself" in " ".join(install.init(request(project, mode="warn")).to_do)
    assert "strict" in (project.root / ".git/sayso/sayso.toml").read_text()
    project.write({"sayso.toml": "[gaurd]\n"})
    assert project.sayso("init", "--agent", "codex").code == 2
    assert not (home / CODEX).exists()


def test_user_scope_needs_no_repository(tmp_path, home, monkeypatch):
    monkeypatch.setenv("CODEX_HOME", str(tmp_path / "codex"))
    install.init(
        install.InstallRequest(cwd=tmp_path, scope="user", agents=tuple(AGENTS), mode="warn")
    )
    assert commands(home / ".claude/settings.json") and commands(tmp_path / "codex/hooks.json")
    assert 'mode = "warn"' in (home / ".config/sayso/sayso.toml").read_text()


def test_ci_gives_the_test_command_where_nothing_else_does(project):
    steps = (
        "steps:\n  - name: run pytest\n  - run: pip install pytest\n  - run: ./ci/run-tests.sh\n"
    )
    project.write({".github/workflows/ci.yml": steps})
    install.init(request(project))
    policy = tomllib.loads((project.root / "sayso.toml").read_text())
    assert policy["checks"]["test"] == "./ci/run-tests.sh"


def test_a_person_with_one_vendor_is_offered_the_same_family(project, tmp_path, monkeypatch):
    (tmp_path / "claude").touch(mode=0o755)
    monkeypatch.setenv("PATH", f"{tmp_path}:{os.defpath}")
    asked = []
    done = install.init(request(project, agents=[], confirm=lambda q: asked.append(q) or True))
    assert done.agents == ["claude-code"]
    assert "sends code to" in asked[0]
    policy = tomllib.loads((project.root / "sayso.toml").read_text())
    assert policy["reviewers"] == [{"name": "claude-code", "agent": "claude-code"}]
    assert policy["panel"] == {"allow_same_family": True}
    assert policy["guard"] == {"review": ["normal", "high"]}


def test_no_flag_switches_the_panel_at_a_stop_on(project):
    ran = project.sayso("init", *ALL, "--yes", "--reviewers", "--allow-same-family")
    text = (project.root / "sayso.toml").read_text()
    assert (ran.code, tomllib.loads(text)["guard"]) == (0, {})
    assert "# review = " in text


VALUES = st.recursive(
    st.none() | st.integers() | st.text('a"\\/*,:{[ é', max_size=4),
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(st.text("ab/"), inner, max_size=3),
    max_leaves=8,
)


@given(
    st.dictionaries(st.text("ab"), VALUES, max_size=3),
    st.none() | st.dictionaries(st.sampled_from(["Stop", "Other"]), st.lists(VALUES, max_size=2)),
    st.sampled_from([None, 0, 2, "\t"]),
    st.booleans(),
)
def test_taking_out_undoes_putting_in_byte_for_byte(settings, theirs, indent, comments):
    text = json.dumps(settings | ({} if theirs is None else {"hooks": theirs}), indent=indent)
    file, host = JsonText(text, comments=comments), AGENTS["codex"]
    kept = hook_entries.containers(file)
    hook_entries.put_in(file, host, "sayso hook codex")
    assert json.loads(file.text)["hooks"]["Stop"][-1]["hooks"][0]["command"] == "sayso hook codex"
    hook_entries.take_out(file, host, kept)
    assert file.text == text
