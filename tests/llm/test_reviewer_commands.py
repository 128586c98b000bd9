import sys

import pytest

from sayso.llm import Billing, FailureCause
from support.reviewers import GO, copy, plant, request, reviewer

__all__ = ["copy"]


def shell(script):
    return reviewer(command=("sh", "-c", script))


def test_the_prompt_is_on_stdin_and_the_copy_is_the_folder(copy):
    answer = shell("wc -c; cat cart.py; echo noise >&2").ask(request(copy, "é" * 150_000))

    assert answer.text.split() == ["300000", "total", "-=", "discount"]
    assert (answer.error, answer.calls, answer.cost) == (None, 1, None)


def test_a_command_that_waits_meets_the_deadline(copy):
    error = shell("echo Please log in >&2; sleep 600").ask(request(copy, seconds=1)).error

    assert error.cause is FailureCause.DEADLINE


@pytest.mark.parametrize(
    ("script", "cause", "words"),
    [
        ("true", FailureCause.EMPTY, "empty"),
        ("echo You have hit your usage limit", FailureCause.QUOTA, "usage limit"),
        ("echo Quota exceeded >&2", FailureCause.QUOTA, "Quota exceeded"),
        ("echo Sorry, I cannot help with that.", FailureCause.REFUSED, "cannot help"),
        ("""echo '{"error": {"message": "Overloaded"}}'""", FailureCause.OTHER, "Overloaded"),
        ("""echo '{"vote": "go", "findings": ['""", FailureCause.CUT_OFF, "middle"),
        ("""echo '{"vote": "go'""", FailureCause.CUT_OFF, "middle"),
        (f"echo '{GO}'; echo Broken >&2; exit 3", FailureCause.OTHER, "status 3: Broken"),
    ],
)
def test_what_is_no_reply_is_an_error(copy, script, cause, words):
    error = shell(script).ask(request(copy)).error

    assert error.cause is cause
    assert words in error.message


@pytest.mark.parametrize(
    "reply",
    [
        '{"vote": "no-go", "findings": [{"message": "A 429 breaks the rate limit"}]}',
        '\ufeff{"vote": "go"}\r\n',
        'I cannot review the logo. {"vote": "go"}',
        '{"vote": "go"} and {"vote": "no-go"}',
        '{"a":' * 5000,
    ],
    ids=range(5),
)
def test_a_reply_is_passed_on_as_it_came(copy, reply):
    answer = shell("cat").ask(request(copy, reply))

    assert (answer.error, answer.text) == (None, reply.removeprefix("\ufeff"))


def test_it_has_the_users_keys_but_not_cis_token(copy, monkeypatch):
    for name in ("OPENAI_API_KEY", "GITHUB_TOKEN", "CI_JOB_TOKEN", "ACTIONS_RUNTIME_TOKEN"):
        monkeypatch.setenv(name, "dummy")

    seen = shell("env | grep -e dummy -e SAYSO_INSIDE | sort").ask(request(copy)).text

    assert seen.split() == ["OPENAI_API_KEY=dummy", "SAYSO_INSIDE=1"]


def test_the_copy_loses_instructions_secrets_and_links_that_lead_out(copy, tmp_path):
    outside = plant(tmp_path / "outside", {"kept": "x"})
    gone = ["AGENTS.md", "a/claude.MD", ".claude/settings.json", "a/.env.local", "a/id.pem"]
    plant(copy, dict.fromkeys([*gone, ".env.example", "a/keys.py"], "x"))
    for name, target in {"out": outside, ".codex": outside, "up": "..", "in": "cart.py"}.items():
        (copy / name).symlink_to(target)

    shell("true").ask(request(copy))

    left = {path.relative_to(copy).as_posix() for path in copy.rglob("*")}
    assert left == {".env.example", "a", "a/keys.py", "cart.py", "in"}
    assert (outside / "kept").exists()


def test_git_does_not_find_the_repository_round_the_copy(project):
    project.commit({"cart.py": "old\n"})
    project.write({"cart.py": "new\n"})
    inner = plant(project.root / "copies/one", {"cart.py": "new\n"})

    shell("git stash; git checkout .; git reset --hard").ask(request(inner))

    assert (project.root / "cart.py").read_text() == "new\n"


def test_a_checkout_is_never_taken_for_a_copy(project):
    project.write({"AGENTS.md": "mine"})

    assert "checkout" in shell("true").ask(request(project.root)).error.message
    assert (project.root / "AGENTS.md").exists()


@pytest.mark.parametrize(
    "command",
    [("./judge.py",), (sys.executable, "judge.py"), (sys.executable, "-m", "judge")],
    ids=["program", "script", "module"],
)
def test_the_change_cannot_replace_its_reviewer(copy, tmp_path, command):
    base = tmp_path / "base"
    for folder in (base, copy):
        plant(folder, {"judge.py": f"#!{sys.executable}\nprint('{folder.name}')"})
        (folder / "judge.py").chmod(0o755)
    judge = reviewer(command=command)

    assert judge.ask(request(copy, origin=base)).text == "base\n"
    (base / "judge.py").unlink()
    assert judge.ask(request(copy, origin=base)).error


def test_a_missing_program_is_known_before_anything_is_sent(copy):
    missing = reviewer(command=("no-such-reviewer",), family="Claude")

    described = missing.describe()

    assert (described.family, described.billing) == ("anthropic", Billing.UNKNOWN)
    assert "no-such-reviewer" in described.problem
    assert missing.ask(request(copy)).error.cause is FailureCause.NOT_READY


def test_an_implementer_keeps_the_projects_files_and_may_say_nothing(project):
    project.write({"AGENTS.md": "mine"})

    answer = shell("cat AGENTS.md - > made").implement(request(project.root, "!"))

    assert answer.error is None
    assert (project.root / "made").read_text() == "mine!"
