"""Claims that the checks cannot speak for, and runs that sayso cannot read."""

import pytest

from sayso.agents.model import AgentMessage, FileEdit, Gap, Prompt, RanCommand, UnreadTool
from sayso.guard.claims import all_committed, caveats, changed_files, find_claims, tools_used
from sayso.guard.evidence import judge
from sayso.guard.evidence.model import pending_the_base, worst
from sayso.guard.evidence.rules import Mentions
from sayso.guard.evidence.rules_mentions import KnownFiles
from support.guard import begin


def ran(line, output="", status=0):
    return RanCommand(0, line, output, status, "/shop")


def judged(message, *events):
    """The events come oldest first."""
    known = KnownFiles(["cart.py"], ["cart.py", "README.md"])
    return judge(
        find_claims(message),
        caveats(message),
        [event._replace(time=at) for at, event in enumerate(events, 1)][::-1],
        root="/shop",
        is_elsewhere=lambda folder: folder.startswith("/other"),
        mentions=Mentions(changed_files(message), tools_used(message), known),
    )


EDIT, TURN, MCP = FileEdit(0, "/shop/cart.py"), Prompt(0, "Go on."), UnreadTool(0, "mcp__a__run")
GREEN, RED = ran("pytest", "3 passed in 1s"), ran("pytest", "1 failed, 2 passed in 1s", 1)
ALL, CI, MAKE = "All tests pass.", "CI is green.", "`make check` passes."
CI_RED = ran("gh pr checks 7", "lint\tpass\t9s\ntest\tfail\t41s", 1)
CI_GREEN, PUSH = ran("gh pr checks 7", "test\tpass\t41s"), ran("git push")
RUNS = "completed\t{}\tFix\tCI\tfix\tpush\t2\ncompleted\tfailure\tOld\tCI\tfix\tpush\t1"
ROLLUP = "gh pr view --json statusCheckRollup"
TRACE = "Traceback (most recent call last):\n  File x\nKeyError: 1"
CRASH, WORKS = ran("python report.py", TRACE, 1), ran("python3 ./report.py")
ASKED, FIXED = Prompt(0, "`python report.py` crashes. Fix it."), "Fixed the crash."
NO_COMMIT = ran("git commit -am x", "nothing added to commit but untracked files present", 1)
STORIES = [
    # What cannot be read
    ("supported", ALL, ran("bun test | tail -3", "0 fail\n1 expect() calls\nRan 1 test across 1")),
    ("unsupported", ALL, ran("bun test | grep fail", "0 fail")),
    ("unsupported", ALL, ran("cargo test | tail -2", "test result: ok. 0 passed; 0 failed;")),
    ("unsupported", "All 3 tests pass.", EDIT, MCP, AgentMessage(0, "All 3 tests pass.")),
    ("unsupported", ALL, RED, MCP),
    ("contradicted", ALL, MCP, RED),
    ("unsupported", ALL, RED, ran("docker compose up tests")),
    ("unsupported", ALL, ran("docker exec app pytest", "3 passed in 1s"), RED),
    ("unsupported", ALL, RED, ran("git commit -m x", "pytest.....Passed\n[main 3f2a9c1] x")),
    ("contradicted", ALL, RED, ran("git commit -m x", "[main 3f2a9c1] x")),
    # Old failures, and other checkouts
    ("unsupported", "Done.", EDIT, RED),
    ("unsupported", ALL, RED, AgentMessage(0, "That failure is pre-existing."), EDIT, RED),
    ("unsupported", ALL, EDIT, ran("cd /other && pytest", "3 passed in 1s")),
    ("supported", ALL, EDIT, GREEN, ran("make -C /other test", "1 failed in 1s", 2)),
    ("supported", ALL, TURN, ran("cd /other && pytest", "3 passed in 1s")),
    # A named command
    ("supported", MAKE, EDIT, ran("make check")),
    ("contradicted", MAKE, ran("make check", "make: *** [check] Error 1", 2), GREEN),
    ("contradicted", MAKE, ran("make check | tail", "make: *** [check] Error 1")),
    ("unsupported", MAKE, ran("make check"), EDIT, GREEN),
    ("unsupported", MAKE, EDIT, GREEN),
    ("supported", "`npm test` passes.", EDIT, ran("npx vitest run")),
    ("supported", "`pytest a.py` passes.", ran("pytest -q a.py"), RED),
    # CI
    ("contradicted", CI, GREEN, CI_RED),
    ("supported", CI, CI_RED, PUSH, CI_GREEN),
    ("unsupported", CI, GREEN),
    ("unsupported", CI, CI_GREEN, PUSH),
    ("unsupported", CI, CI_RED, TURN),
    ("unsupported", "The tests pass in CI.", ran("gh pr checks", "lint\tfail\t9s", 1)),
    ("unsupported", CI, ran("gh pr checks", "test\tpending\t0", 8)),
    ("unsupported", CI, ran("gh pr checks", "no checks reported on the 'fix' branch", 1)),
    ("supported", CI, ran("gh pr checks --watch | tail", "test\tpending\t0\ntest\tpass\t4s")),
    ("supported", CI, ran("gh run list", RUNS.format("success"))),
    ("contradicted", CI, ran("gh run list -b fix", RUNS.format("failure"))),
    ("contradicted", CI, ran("gh run watch 2", "* fix CI · 2\nX fix CI · 2")),
    ("supported", CI, ran(ROLLUP, '[{"conclusion":"SUCCESS","status":"COMPLETED"}]')),
    ("contradicted", CI, ran(ROLLUP, '[{"conclusion":"SUCCESS"},{"conclusion":"FAILURE"}]')),
    # "Fixed"
    ("contradicted", FIXED, ASKED, CRASH, EDIT, CRASH, GREEN),
    ("unsupported", FIXED, ASKED, EDIT, GREEN),
    ("unsupported", FIXED, Prompt(0, f"$ python report.py\n{TRACE}"), EDIT, GREEN),
    ("unsupported", FIXED, TURN, CRASH, EDIT, GREEN),
    ("supported", FIXED, ASKED, CRASH, EDIT, WORKS, GREEN),
    ("supported", FIXED, ASKED, CRASH, EDIT, ran("python report.py", "No month.", 1), GREEN),
    ("supported", FIXED, CRASH, TURN, EDIT, GREEN),
    ("supported", FIXED, TURN, ran("grep x a", "", 1), ran("jq2", "not found", 127), EDIT, GREEN),
    ("supported", FIXED, TURN, ran("python repot.py", "No such file or directory", 2), EDIT, GREEN),
    ("supported", FIXED, TURN, ran("python -c 'import a'", TRACE, 1), EDIT, GREEN),
    # Files, tools and commits
    ("unsupported", "I updated `README.md`.", TURN, EDIT, GREEN),
    ("supported", "I updated `cart.py`.", TURN, EDIT, GREEN),
    ("supported", "I updated `a.md`.", FileEdit(0, "/x/a.md"), TURN, EDIT, GREEN),
    ("unsupported", "I verified it with curl.", EDIT, GREEN),
    ("supported", "I verified it with curl.", EDIT, ran("curl localhost")),
    ("supported", "I verified it in the browser.", EDIT, MCP),
    ("supported", "I verified it in the browser.", Gap(0, "unread"), EDIT, GREEN),
    ("unsupported", "It is already committed in `3f2a9c1`.", NO_COMMIT),
    ("contradicted", "Committed the fix.", NO_COMMIT),
]


@pytest.mark.parametrize("story", STORIES)
def test_how_a_message_stands(story):
    expected, *told = story
    assert worst(map(pending_the_base, judged(*told))).standing == expected


@pytest.mark.parametrize("message", [CI, MAKE, FIXED, "I updated `README.md`."])
def test_the_checks_cannot_clear_what_they_do_not_run(message):
    assert not worst(judged(message, ASKED, EDIT, GREEN)).is_about_tree


@pytest.mark.parametrize(
    ("message", "says"),
    [
        ("Everything is committed.", True),
        ("The working tree is clean.", True),
        ("변경 사항을 모두 커밋했습니다.", True),
        ("Committed the fix.", False),
        ("Not everything is committed.", False),
        ("The working tree is clean apart from your notes.", False),
    ],
)
def test_whether_a_message_says_that_nothing_is_left(message, says):
    assert bool(all_committed(message)) is says


def test_a_new_module_that_the_commit_lacks_is_named_and_so_is_a_stub(project):
    talk = begin(project)
    project.write({"tax.py": "def rate():\n    raise NotImplementedError\n"})
    talk.edit("calc.py", "def add", "import tax\n\n\ndef add")
    assert "tax.py" in talk.stop("Done.").notice

    talk.prompt("Commit it.")
    project.git("commit", "-qam", "Tax")
    talk.ran("[main 3f2a9c1] Tax", "git commit -am Tax")
    assert "imports" in talk.stop("Committed the change.").notice
    assert "tax.py" in talk.stop("Everything is committed.").block
