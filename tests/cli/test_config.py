import pytest

from sayso.config import parse
from sayso.config.writing import edited

POLICY = """\
# Ours.
[roles.implementer]
agent = "claude-code"  # the builder
model = "opus"

[[reviewers]]
name = "codex"
agent = "codex"

# Slow on CI.
[checks]
timeout = 60
"""


def settings(project, *args):
    listed = project.sayso("config", "--json", *args).json["settings"]
    return {each["key"]: (each["value"], each["origin"]) for each in listed}


def test_a_role_that_is_set_applies_at_once_and_each_setting_has_its_origin(project):
    project.commit({"sayso.toml": POLICY})
    shown = settings(project, "set", "implementer", "--command", "./mine 'a b'")

    value, origin = shown["roles.implementer"]
    assert (value, origin.endswith("roles.toml")) == ({"command": ["./mine", "a b"]}, True)
    assert shown["checks.timeout"] == (60, "sayso.toml in the base")
    assert shown["tasks.max_rounds"] == (10, "default")
    assert project.git("status", "--porcelain") == ""
    said = project.sayso("config", "set", "implementer", "codex", "--user").stdout
    assert f"Tasks here use the implementer of {origin}" in said
    project.sayso("config", "unset", "implementer")
    assert '"model": "opus"' in project.sayso("config").stdout


@pytest.mark.parametrize(
    ("key", "value"),
    [
        (("roles", "implementer"), {"agent": "codex"}),
        (("roles", "planner"), {"agent": "codex"}),
        (("roles", "implementer"), None),
        (("reviewers",), [{"name": "g", "agent": "gemini-cli"}]),
    ],
)
def test_an_edit_keeps_the_comments_the_bom_and_the_line_ends(key, value):
    written = edited(POLICY.replace("\n", "\r\n").encode("utf-8-sig"), key, value, "file")

    assert written.startswith(b"\xef\xbb\xbf# Ours.\r\n")
    assert written.count(b"\n") == written.count(b"\r\n")
    assert b"# Slow on CI." in written
    assert value is None or b"# the builder" in written
    found = parse(written, "file")
    assert found["checks"] == {"timeout": 60}
    assert (found.get("roles", {}).get(key[1]) if len(key) > 1 else found[key[0]]) == value


@pytest.mark.parametrize(
    "text", ["", "roles = { rescue = { agent = 'codex' } }\n", "roles.rescue.agent = 'codex'\n"]
)
def test_a_role_can_be_added_to_any_spelling_of_the_table(text):
    written = edited(text.encode(), ("roles", "planner"), {"agent": "codex"}, "file")
    assert parse(written, "file")["roles"]["planner"] == {"agent": "codex"}


def test_an_edit_keeps_a_link_and_the_files_mode(project, tmp_path):
    real, link = tmp_path / "real.toml", tmp_path / "link.toml"
    real.write_text(POLICY)
    real.chmod(0o600)
    link.symlink_to(real)
    project.commit({"a.txt": "a"})
    project.sayso("config", "set", "rescue", "codex", "--config", str(link))

    assert parse(real.read_bytes(), "f")["roles"]["rescue"] == {"agent": "codex"}
    assert (link.is_symlink(), real.stat().st_mode & 0o777) == (True, 0o600)
