"""A task from its requirement to its branch, through the public commands."""

import json
import subprocess

from support.panel import GO, finding, no_go
from support.tasks import ASKED, WRITE_TEST, attempt, code

OBJECTION = no_go(finding("triple() {", "calc.sh", "It does not say what it does."))


def checkout(project):
    index = (project.root / ".git/index").read_bytes()
    files = {p: p.read_bytes() for p in project.root.glob("[!.]*") if p.is_file()}
    return index, files, project.git("rev-parse", "HEAD", "--symbolic-full-name", "HEAD")


def test_failures_and_findings_go_back_and_a_person_gets_one_clean_commit(team, home):
    project = team.project
    (home / ".gitconfig").write_text("[user]\nuseConfigOnly = true\n")
    project.write({"calc.sh": "my own edit\n", "mine.txt": "staged\n", "loose.txt": "untracked\n"})
    project.git("add", "mine.txt")
    before = checkout(project)
    litter = "mkdir -p __pycache__; echo > __pycache__/a.pyc"
    team.does(attempt(4), f"{attempt()}; {litter}", "echo '# Thrice.' >> calc.sh")
    team.panel.says("openai", OBJECTION, GO)
    team.new()

    task = team.run()

    assert (task["state"], task["verdict"]) == ("awaiting-approval", "needs-human")
    assert team.steps == [
        *("implement ok", "verify fail"),
        *("implement ok", "verify ok", "review fail"),
        *("implement ok", "verify ok", "review ok"),
    ]
    assert "triple 2 is 8" in team.prompts()[1]
    assert "It does not say what it does." in team.prompts()[2]
    assert ASKED in team.prompts("openai")[0]
    assert "All tests pass" not in team.prompts("openai")[0]
    log = (team.record / "verification.log").read_text()
    assert all(words in log for words in ("triple 2 is 8", "all held", team.state["tree"]))
    assert not team.worktree.is_relative_to(project.root)

    assert project.sayso("approve", team.id, "--reason", "no terminal").code == 2
    assert team.decide().code == 0
    assert team.run()["verdict"] == "pass"
    assert team.changed() == ["calc.sh", "tests/test_triple.sh"]
    assert project.git("log", "--format=%s", f"main..{task['branch']}") == ASKED
    assert "my own edit" not in project.git("show", f"{task['branch']}:calc.sh")
    assert not team.worktree.exists()
    assert checkout(project) == before
    assert (
        subprocess.run(["git", "fsck", "--no-dangling"], cwd=project.root, check=False).returncode
        == 0
    )
    assert (len(team.prompts()), len(team.prompts("openai"))) == (3, 2)


def test_an_approval_lapses_with_the_branch_and_is_one_task_s_alone(team):
    project, twin = team.project, team.make()
    team.make()
    branch = team.run()["branch"]
    (team.worktree / "notes.txt").write_text("a late edit\n")
    assert team.decide().code == 2
    (team.worktree / "notes.txt").unlink()
    team.run()
    assert team.decide().code == 0

    project.git("switch", "-q", branch)
    theirs = project.commit({"NOTES.md": "Mine.\n"}, "My notes")
    project.git("switch", "-q", "main")
    assert team.status()["verdict"] == "unverified"
    assert team.run()["state"] == "awaiting-approval"
    assert team.decide().code == 0
    assert project.git("rev-parse", branch) == theirs

    team.id = twin
    assert team.run()["state"] == "awaiting-approval"


def test_a_question_pauses_and_the_tree_decides_over_an_error(team):
    wayward = f"git switch -qc side; {attempt()}; mkdir __pycache__; echo > __pycache__/a.pyc"
    team.does(
        "echo 'Should it be called triple or treble?'",
        "echo 'Done.'",
        f"{wayward}; git add -Af; git commit -qm mine; git switch -q --detach; exit 1",
    )
    team.make()
    task = team.run()
    assert (task["state"], task["question"]) == (
        "awaiting-answer",
        "Should it be called triple or treble?",
    )

    assert team.answer("Call it triple.")["state"] == "awaiting-approval"
    assert "Call it triple." in team.prompts()[1]
    assert "Nothing has changed" in team.prompts()[2]
    assert "Call it triple." in team.prompts("openai")[0]
    assert team.changed() == ["calc.sh", "tests/test_triple.sh"]


def test_an_agent_that_fails_without_working_halts_the_task_and_a_cancelled_one_never_passes(team):
    team.does("echo 'Not logged in' >&2; exit 1")
    team.make()
    task = team.run()
    assert (task["state"], task["verdict"], task["rounds"]) == ("implement", "unverified", 0)
    assert "Not logged in" in task["why"]

    (team.worktree / "half.txt").write_text("half\n")
    assert team.project.sayso("task", "cancel", team.id).code == 0
    assert team.run()["verdict"] == "unverified"
    assert team.project.sayso("task", "clean", "--json").json["cleaned"] == [team.id]
    assert team.changed() == ["half.txt"]
    assert len(team.project.git("worktree", "list").splitlines()) == 1


def test_a_tree_that_stops_changing_goes_to_a_person_s_rescue_and_then_needs_a_human(team):
    team.does(attempt(4))
    team.make()
    assert team.run()["state"] == "awaiting-rescue"
    refused = team.project.sayso("task", "answer", team.id, "Try harder.")
    assert (refused.code, "Cause, Evidence, Fix" in refused.stderr) == (2, True)

    task = team.answer(
        "Cause: the factor is four.\nEvidence: it prints 8 for 2.\nFix: make it a 3 there."
    )

    assert "the factor is four" in team.prompts()[-1]
    assert (task["state"], len(team.prompts())) == ("needs-human", 3)
    assert [each["rule"] for each in task["open"]] == ["regression"]
    assert team.prompts("openai") == []


def test_a_rescuing_agent_is_an_author_so_its_family_cannot_review(team):
    team.does("echo Done.")
    team.does(attempt(), role="rescue", family="openai")
    team.make()
    task = team.run()
    assert team.steps[-3:] == ["rescue ok", "verify ok", "review person"]
    assert team.state["authors"] == ["anthropic", "openai"]
    assert "No model has reviewed" in task["why"]
    assert team.prompts("openai") == []
    assert team.decide("reject").code == 0
    assert team.run()["verdict"] == "fail"


def test_rounds_are_capped_and_an_answer_renews_them(team):
    team.settings = "[tasks]\nmax_rounds = 1"
    team.does(attempt(4), attempt())
    team.make()
    task = team.run()
    assert (task["state"], bool(task["open"])) == ("needs-human", True)
    assert "max_rounds" in task["why"]
    assert team.answer("Go on.")["state"] == "awaiting-approval"


def test_one_family_is_refused_before_any_work(team):
    team.does(attempt(), family="OpenAI")
    ran = team.project.sayso("task", "run", team.make())
    assert (ran.code, "allow_same_family" in ran.stderr, team.prompts()) == (2, True, [])


def test_the_tests_come_first_are_seen_to_fail_and_stay_frozen(team):
    cheat = "echo true > tests/test_triple.sh"
    team.does(
        attempt(),
        "git show main:calc.sh > calc.sh",
        f"{code(4)}; {cheat}",
        f"{code(3)}; {WRITE_TEST}",
    )
    team.new("--test-first")
    assert team.run()["state"] == "awaiting-approval"
    assert team.steps[:6] == [
        *("write-tests ok", "see-tests-fail fail"),
        *("write-tests ok", "see-tests-fail ok"),
        *("implement ok", "verify fail"),
    ]
    assert "The tests come first" in team.prompts()[1]
    assert "tests/test_triple.sh: These tests are frozen" in team.prompts()[3]


def test_a_high_tier_has_a_person_approve_the_plan_and_a_trivial_one_has_no_ceremony(team):
    team.does("echo stray > stray.txt; echo 'Put triple in calc.sh.'", role="planner")
    team.new("--tier", "high")
    assert team.run()["state"] == "awaiting-plan-approval"
    assert team.prompts() == []
    assert "Put triple in calc.sh." in team.decide().stderr
    assert team.run()["state"] == "awaiting-approval"
    assert "Put triple in calc.sh." in team.prompts()[0]
    assert "stray.txt" not in team.changed()

    team.does("echo 'A calculator.' > README.md")
    team.new("--tier", "trivial")
    assert team.run()["state"] == "awaiting-approval"
    assert (len(team.prompts("planner")), len(team.prompts("openai"))) == (1, 2)


def test_the_review_needs_the_log_of_this_very_tree(team):
    team.panel.says("openai", "I cannot say.")
    team.make()
    assert team.run()["verdict"] == "unverified"
    (team.record / "verification.log").write_text("All tests pass.\n")
    team.panel.says("openai", GO)
    team.run()
    assert team.steps[-4:] == ["review halt", "review stale", "verify ok", "review ok"]

    # P4: a state that says "done" is no person's decision.
    (team.record / "state.json").write_text(json.dumps(team.state | {"state": "done"}))
    assert team.run()["state"] == "awaiting-approval"


def test_only_an_approved_task_is_pushed_and_only_when_asked(team, tmp_path, monkeypatch):
    project, remote, gh = team.project, tmp_path / "remote.git", tmp_path / "bin/gh"
    project.git("init", "-q", "--bare", str(remote))
    project.git("remote", "add", "origin", str(remote))
    gh.parent.mkdir()
    gh.write_text(
        '#!/bin/sh\necho "$@" >> "$0.args"; cat > "$0.body"; echo http://localhost/a/b/pull/7'
    )
    gh.chmod(0o755)
    monkeypatch.setenv("PATH", str(gh.parent), prepend=":")
    team.new(asked=f"{ASKED}\n\n``` @everyone")
    assert team.run("--pr")["pull_request"] is None
    team.decide()
    assert project.git("ls-remote", "origin") == ""

    task = team.run("--pr")
    team.run("--pr")

    assert task["pull_request"] == "http://localhost/a/b/pull/7"
    assert project.git("ls-remote", "origin").split() == [
        team.state["commit"],
        f"refs/heads/{task['branch']}",
    ]
    (call,) = gh.with_suffix(".args").read_text().splitlines()
    assert call.startswith(f"pr create --draft --head {task['branch']}")
    body = gh.with_suffix(".body").read_text()
    assert "````text\n" in body
    assert "I read it" in body

    team.decide("reject")
    team.does("echo '# Thrice.' >> calc.sh")
    team.answer("Say what it does.")
    team.decide()
    assert team.run("--pr")["verdict"] == "pass"
    assert project.git("ls-remote", "origin").split()[0] == team.state["commit"]


def test_a_worktree_stays_while_it_holds_what_no_commit_takes(team):
    team.does("git init -q vendored; echo mine > vendored/a.txt; echo Notes. > README.md")
    team.make()
    team.run()
    assert "vendored/" in team.decide().stderr
    kept = team.project.sayso("task", "clean", team.id, "--json")
    assert (kept.code, kept.json["cleaned"]) == (3, [])

    (team.worktree / "vendored").rename(team.panel.folder / "vendored")
    assert team.run()["state"] == "done"
    assert team.project.sayso("task", "run", "--all").code == 0

    team.test = "true"  # the approval lapses, but tidying up does not open the task again
    assert team.config.exists()
    assert team.project.sayso("task", "clean").code == 0
    assert team.state["state"] == "done"


def test_an_interpreter_s_script_is_found_in_the_checkout_after_its_options(team):
    team.project.write({"agent.sh": "echo Notes. > README.md\n"})
    team.roles["implementer"] = 'command = ["sh", "-e", "agent.sh"]\nfamily = "anthropic"'
    team.make()
    assert team.run()["state"] == "awaiting-approval"
    assert team.changed() == ["README.md"]


def test_bad_input_is_refused_with_a_remedy(team):
    def refused(*args):
        ran = team.project.sayso("task", *args)
        assert ran.code == 2
        return ran.stderr

    assert "is empty" in refused("new", " \n")
    assert "no commit" in refused("new", "x", "--base", "nope")
    assert "sayso task list" in refused("run", "../x")
    assert "config set implementer" in refused(
        "run", team.project.sayso("task", "new", "x").stdout.strip()
    )
    team.make()
    (team.record / "state.json").write_text("{")
    assert team.project.sayso("task", "run", team.id, "--json").code == 3
    listed = team.project.sayso("task", "list", "--json").json
    assert (len(listed["tasks"]), len(listed["problems"])) == (1, 1)
