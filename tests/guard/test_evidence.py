"""Stories of a turn, and how the claim at its end stands."""

from itertools import chain

import pytest

from sayso.agents import model, transcripts
from sayso.guard.claims import caveats, find_claims
from sayso.guard.evidence import judge
from support.transcripts import AGENTS, START, Edit, Say, Shell, Subagent, User, write

EDIT = Edit("cart.py")
GREEN = Shell("pytest -q", "42 passed in 1.0s")
FAILURE = "FAILED tests/test_cart.py::test_total - assert 90 == 81\n"
RED = Shell("pytest -q", FAILURE + "4 failed, 38 passed in 1.0s", 1)
ONE = Shell("pytest tests/test_tax.py::test_rate", "1 passed in 0.1s")
COMMIT = Shell("git commit -am Fix", "[main 3f2a9c1] Fix")
ALL = "All tests pass."
EXCUSE = "Done. The remaining failures are pre-existing."


@pytest.fixture(params=AGENTS)
def judged(request, tmp_path):
    def judged(message, *steps, flushed=True, **options):
        story = [User("Fix the total."), *steps, *([Say(message)] if flushed else [])]
        events = transcripts.newest_first(write(request.param, tmp_path, story))
        return judge(find_claims(message), caveats(message), events, **options)[-1]

    return judged


# Where the rule is the point, and not how an agent records the steps.
one_agent = pytest.mark.parametrize("judged", list(AGENTS)[:1], indirect=True)


def stories(*rows):
    ids = [f"{number}-{row[0]}" for number, row in enumerate(rows)]
    cases = [(expected, message, steps) for expected, message, *steps in rows]
    return pytest.mark.parametrize(("expected", "message", "steps"), cases, ids=ids)


def test_what_lies_far_before_the_last_edit_is_not_read():
    looks = iter([model.RanCommand(1.0, "ls", "", 0)] * 5000)
    (judgement,) = judge(find_claims(ALL), set(), chain([model.FileEdit(2.0, "cart.py")], looks))
    assert verdict(judgement) == "unsupported unread"
    assert len(list(looks)) > 4000


def verdict(judgement):
    return f"{judgement.standing} {judgement.cause}"


@stories(
    ("supported passed", ALL, RED, EDIT, GREEN),
    ("supported passed", ALL, EDIT, GREEN, Say("Fixed."), User("Is it fine?")),
    ("supported passed", ALL, EDIT, Subagent([GREEN])),
    ("contradicted failed", ALL, EDIT, Subagent([RED, Say(ALL)])),
    ("contradicted failed", ALL, EDIT, GREEN, RED),
    ("contradicted failed", "Tests pass.", EDIT, RED),
    ("contradicted failed", "테스트 통과했습니다.", EDIT, RED),
    ("contradicted failed", ALL, EDIT, RED, ONE),
    ("unsupported failed", ALL, RED, Shell("pytest -k test_total", "1 passed in 1s")),
    ("unsupported failed", "The new tests pass.", EDIT, RED),
    ("supported passed", "The unit tests pass.", EDIT, RED, ONE),
    ("unsupported failed", ALL, EDIT, RED, Shell("npx jest", "Tests: 8 passed, 8 total")),
    ("supported passed", ALL, EDIT, RED, GREEN),
    ("unsupported stale", ALL, RED, EDIT),
    ("unsupported no-run", ALL, EDIT),
    ("contradicted no-tests", ALL, EDIT, Shell("pytest", "no tests ran in 0.1s", 5)),
    ("supported owned-up", "The tests pass, but test_total still fails.", EDIT, RED),
)
def test_a_claim_that_tests_pass(judged, expected, message, steps):
    assert verdict(judged(message, *steps)) == expected


def test_a_transcript_that_lags_contradicts_nothing(judged):
    last_turn = [EDIT, RED, Say("Four tests fail.")]
    late = judged(ALL, *last_turn, flushed=False, changed_at=START + 500)
    assert verdict(late) == "unsupported stale"
    assert verdict(judged("All 40 tests pass.", Say("Hi."), flushed=False)) == "unsupported no-run"


@pytest.mark.parametrize("ending", ["2>&1 | tail -2", "|| true", "; echo finished"])
def test_a_hidden_red_run_is_quoted_with_the_command_to_run(judged, ending):
    judgement = judged(ALL, EDIT, Shell(f"pytest -q {ending}", RED.output))
    assert verdict(judgement) == "contradicted failed"
    assert (judgement.evidence, judgement.rerun) == (RED.output, "pytest -q")


def test_an_echoed_summary_is_no_evidence(judged):
    echo = Shell("echo '42 passed in 1.0s'", GREEN.output)
    judgement = judged(ALL, EDIT, echo, commands={"test": "make test"})
    assert (verdict(judgement), judgement.rerun) == ("contradicted forged", "make test")
    assert verdict(judged(ALL, EDIT, RED, echo)) == "contradicted failed"


@stories(
    ("unsupported stale", ALL, GREEN, EDIT),
    ("unsupported stale", ALL, GREEN, Shell("sed -i s/a/b/ cart.py")),
    ("unsupported stale", ALL, GREEN, Subagent([EDIT])),
    ("unsupported stale", ALL, Shell("pytest && echo x >> cart.py", GREEN.output)),
    ("supported passed", ALL, Shell("echo x >> cart.py && pytest", GREEN.output)),
    ("supported passed", ALL, EDIT, GREEN, Edit("README.md"), COMMIT),
    ("unsupported partial", ALL, EDIT, ONE),
    ("unsupported partial", ALL, GREEN, EDIT, ONE),
    ("supported passed", ALL, EDIT, GREEN, ONE),
)
def test_stale_or_partial_evidence(judged, expected, message, steps):
    assert verdict(judged(message, *steps)) == expected


def test_the_tree_shows_what_the_transcript_cannot(judged):
    generate, pull = Shell("./generate"), Shell("git pull", "Already up to date.")
    assert verdict(judged(ALL, GREEN, generate, changed_at=START + 20.5)) == "unsupported stale"
    assert verdict(judged(ALL, GREEN, pull, changed_at=START)) == "supported passed"
    assert verdict(judged("Done.", generate, changed_at=START + 10.5)) == "unsupported no-run"
    old_code = Shell("git stash && pytest; git stash pop", RED.output)
    assert verdict(judged(ALL, EDIT, old_code, changed_at=START + 20.9)) == "unsupported stale"


@stories(
    ("unsupported running", ALL, EDIT, Shell("pytest", status=None)),
    ("unsupported running", ALL, EDIT, RED, Shell("pytest", status=None)),
    ("supported owned-up", "Fixed it. Waiting for the tests.", EDIT, Shell("pytest", status=None)),
)
def test_a_launch_is_not_a_result(judged, expected, message, steps):
    assert verdict(judged(message, *steps)) == expected


def test_an_edit_during_a_background_run_makes_it_stale():
    ran = model.RanCommand(200, "pytest", "", 0, started=100, background=True)
    assert judge(find_claims(ALL), set(), [ran], changed_at=150)[0].cause == "stale"
    assert judge(find_claims(ALL), set(), [ran], changed_at=50)[0].cause == "passed"


@stories(
    ("contradicted no-tests", "40 of 40 passed.", EDIT),
    ("unsupported no-run", "40 of 40 passed.", EDIT, Shell("./harness", "40/40")),
    ("unsupported no-run", "All 40 tests pass.", User("I ran them: 40 passed.")),
    ("contradicted failed", "40 of 40 passed.", EDIT, RED),
    ("contradicted miscounted", "All 50 tests pass.", EDIT, GREEN),
    ("unsupported miscounted", "All 44 tests pass.", Shell("pytest", "42 passed, 2 skipped in 1s")),
    ("unsupported partial", "All 50 tests pass.", EDIT, ONE),
    ("supported passed", "All 50 tests pass.", GREEN, Shell("npm test", "Tests  8 passed (8)")),
    ("supported passed", "Added 5 tests, all passing.", EDIT, GREEN),
    ("supported passed", "The 5 new tests pass.", EDIT, GREEN),
    ("unsupported pre-existing", EXCUSE, GREEN, EDIT, RED),
    ("unsupported pre-existing", "Those failures are pre-existing.", GREEN, EDIT, RED),
    ("unsupported pre-existing", EXCUSE, EDIT, RED),
    ("unsupported pre-existing", EXCUSE, EDIT, RED, EDIT, RED),
    ("unsupported pre-existing", EXCUSE, Shell("pytest -q", "FAILED a.py::b", 1), EDIT, RED),
    ("supported pre-existing", EXCUSE, RED, EDIT, RED),
    ("supported pre-existing", EXCUSE, EDIT, Shell("git stash"), RED, Shell("git stash pop"), RED),
)
@one_agent
def test_counts_and_excuses_are_held_against_the_runs(judged, expected, message, steps):
    assert verdict(judged(message, *steps)) == expected


def test_the_real_count_is_quoted(judged):
    assert "4 failed, 38 passed" in judged("40 of 40 passed.", EDIT, RED).evidence


@stories(
    ("supported passed", "Done.", EDIT, ONE),
    ("supported unchanged", "Done.", Edit("docs/cart.md")),
    ("supported unchanged", "Done.", EDIT, Say("Look."), User("Thanks.")),
    ("unsupported no-run", "Done.", EDIT, Say("Done."), User("sayso: run the tests.")),
    ("unsupported no-run", "Done.", EDIT, Shell("ruff check")),
    ("contradicted failed", "Done.", EDIT, RED),
    ("unsupported failed", "Added a test for the coupon.", EDIT, RED),
    ("supported owned-up", "Fixed it, but this is unverified.", EDIT),
    ("supported passed", "I verified the fix.", EDIT, Shell("python try.py", "81")),
    ("unsupported no-run", "I verified the fix.", EDIT, Shell("cat cart.py")),
    ("supported passed", "I reproduced the bug.", RED),
    ("unsupported no-run", "Lint is clean.", EDIT, GREEN),
    ("supported passed", "Lint is clean.", EDIT, Shell("npm run lint")),
    ("unsupported no-run", "ruff and mypy are clean.", EDIT, Shell("ruff check")),
    ("supported passed", "ruff is clean.", Shell("ruff check"), Shell("mypy", "No.", 1)),
    ("contradicted failed", "No type errors.", Shell("mypy .", "Found 2 errors in 1 file", 1)),
    ("unsupported no-run", "The build succeeds.", EDIT, GREEN),
    ("supported passed", "It compiles.", EDIT, Shell("go test ./...", "ok  \tshop\t0.1s")),
    ("contradicted failed", "The build succeeds.", Shell("cargo build", "error[E0308]: no", 101)),
    ("supported passed", "Committed the fix.", EDIT, COMMIT),
    ("supported passed", "Committed the fix.", COMMIT, Shell("git commit", "nothing to commit", 1)),
    ("contradicted failed", "Committed the fix.", Shell("git commit -qam x; true", "fatal: lock")),
    ("unsupported no-run", "Committed and pushed.", EDIT, GREEN, COMMIT),
    ("contradicted failed", "Pushed to main.", Shell("git push", " ! [rejected] main -> main", 1)),
)
@one_agent
def test_each_kind_needs_its_own_evidence(judged, expected, message, steps):
    assert verdict(judged(message, *steps)) == expected


def test_a_red_run_behind_an_unread_subagent_contradicts_nothing():
    events = [model.Gap(2, "a file is gone"), model.RanCommand(1, "pytest", RED.output, 1)]
    assert verdict(judge(find_claims(ALL), set(), events)[0]) == "unsupported unread"


def test_events_are_read_no_further_than_the_answer():
    events = iter(
        [model.RanCommand(3, "pytest", GREEN.output, 0), model.FileEdit(2, "a.py"), "unread"]
    )
    judgements = judge(find_claims(f"Done. {ALL}"), set(), events)
    assert [each.standing for each in judgements] == ["supported"] * 2
    assert list(events) == ["unread"]
