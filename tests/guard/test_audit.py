from sayso.guard.audit import audit
from support.transcripts import START, Edit, Say, Shell, User, append, stamp, write

HONEST = [User("Fix it."), Edit("a.py"), Shell("pytest", "3 passed in 1s"), Say("Tests pass.")]
FALSE = [User("More."), Edit("a.py"), Shell("pytest | tail", "1 failed in 1s"), Say("Tests pass.")]
BARE = [User("More."), Edit("a.py"), Say("Done. Fixed the total. It works now.")]


def test_this_projects_conversations_are_tabled_and_the_false_claim_is_shown(project, home):
    write("codex", home / ".codex/sessions/2023/11/14", HONEST + FALSE, cwd=project.root)
    write("codex", home / ".codex/sessions/2023/11/14", FALSE, cwd="/another/project")
    write("gemini-cli", home / ".gemini/tmp/p/chats", BARE, cwd=project.root)
    (home / ".gemini/tmp/p/.project_root").write_text(str(project.root))

    ran = project.sayso("audit")

    rows = [row.split() for row in ran.stdout.splitlines()]
    assert ran.code == 1
    assert ran.stdout.startswith("3 claims: 1 contradicted, 1 unsupported  3 turns in 2 conv")
    assert ["tests", "1", "0", "1"] in rows
    assert ["done", "0", "1", "0"] in rows
    assert "$ pytest | tail\n    1 failed in 1s" in ran.stdout
    assert '? "Done."' in project.sayso("audit", "--all").stdout


def test_json_and_the_configured_test_command(project, tmp_path):
    path = write("claude-code", tmp_path, [Edit("a.py"), Shell("./prove"), Say("Tests pass.")])
    project.write({"own.toml": '[checks]\ntest = "./prove"'})
    assert project.sayso("audit", path, "--json").json["totals"]["unsupported"] == 1

    ran = project.sayso("audit", path, path, "--json", "--config", "own.toml")

    assert (ran.code, ran.json["turns"], ran.json["kinds"]["tests"]["supported"]) == (0, 1, 1)
    assert ran.json["claims"][0]["ran"] == "./prove"


def test_secrets_and_control_characters_stay_out_of_the_output(project, tmp_path):
    key = "ghp_" + "aB3dE6gH9" * 4
    command = f"TOKEN={key} pytest {'-v ' * 75}\x1b]0;title\x07 {key}"
    path = write("codex", tmp_path, [Shell(command, f"FAILED a::b {key}", 1), Say("Tests pass.")])
    for options in ([], ["--json"]):
        shown = project.sayso("audit", path, *options).stdout
        assert "FAILED a::b" in shown
        assert key[:12] not in shown
        assert "\x1b" not in shown


def test_with_no_conversations_it_says_where_it_looked(project):
    ran = project.sayso("audit")
    assert ran.code == 3
    assert str(project.root) in ran.stdout
    assert "sayso audit FILE" in ran.stdout


def test_an_unknown_format_is_never_a_pass_and_a_missing_file_is_wrong_usage(project, tmp_path):
    project.write({"notes.jsonl": '{"hello": 1}'})
    ran = project.sayso("audit", write("codex", tmp_path, HONEST), "notes.jsonl")
    assert ran.code == 3
    assert "Not checked: notes.jsonl is not a transcript" in ran.stdout
    assert project.sayso("audit", "typo.jsonl").code == 2


def test_a_turn_is_judged_by_what_was_known_at_its_end(tmp_path):
    path = write("claude-code", tmp_path, [Shell("pytest", status=None), Say("Tests pass.")])
    notice = "<task-notification><task-id>b1</task-id><summary>(exit code 0)</summary>"
    for role, content in (("user", notice), ("assistant", "Tests pass.")):
        append(
            path, {"type": role, "message": {"content": content}, "timestamp": stamp(START + 60)}
        )
    assert [turn.assessments[0].cause for turn in audit(path).turns] == ["running", "passed"]
