"""`sayso log --stats`."""

import pytest

from sayso.git import Repository
from sayso.record.reports import Record
from sayso.record.stats import gather
from sayso.report import Review, Usage, Vote
from support.guard import GREEN, RED, Talk, begin
from support.panel import GO, InProcess, Panel, at_a_terminal, finding, no_go
from support.reports import a_report


@pytest.fixture
def quick(tmp_path):
    """A project whose test fails once `cart.py` says "broken"."""
    project, panel = InProcess.create(tmp_path / "quick"), Panel(tmp_path / "panel")
    project.commit({"cart.py": "total = 1\n"})
    panel.settings = '[checks]\ntest = "! grep -q broken cart.py"\n'
    return project, panel


def stats(project):
    return project.sayso("log", "--stats", "--json").json


def named(rows, name):
    return next(row for row in rows if row["name"] == name)


def test_claims_count_by_agent_and_once_however_often_they_are_repeated(project):
    talk = begin(project)
    talk.breaks().ran(RED)
    assert talk.stop("All tests pass.").block and talk.stop("All tests pass.").block
    assert talk.edit("calc.py", "a - b", "b + a").ran(GREEN).stop("All tests pass.").silent
    talk.prompt("What does it do?")
    assert talk.stop("It adds two numbers.").silent
    other = Talk(project, "codex")
    other.prompt()
    assert other.tidies().ran(GREEN).stop("The tests pass.").silent

    claude, codex = stats(project)["agents"]

    assert (claude["agent"], claude["claims"], claude["blocked"]) == ("claude-code", 2, 2)
    assert (claude["supported"], claude["contradicted_kinds"]) == (1, {"tests": 1})
    assert (codex["agent"], codex["supported"], codex["contradicted"]) == ("codex", 1, 0)
    assert "1 (50%)" in project.sayso("log", "--stats").stdout


def test_a_catch_counts_once_through_reruns_rounds_reviews_and_decisions(quick):
    project, panel = quick
    panel.vote(GO)
    project.write({"cart.py": "total = 'broken'\n"})
    for extra in ((), (), ("--fresh",)):
        project.check("--config", panel.config, *extra)
    panel.review(project, "--keep-going")
    project.write({"cart.py": "total = 'still broken'\n"})
    run = project.check("--config", panel.config)["id"]
    assert at_a_terminal(project, "approve", run, "--reason", "meant").code == 0

    found = stats(project)

    tests = named(found["checks"], "tests")
    logged = [report["id"] for report in project.sayso("log", "--json").json]
    assert len(logged) > len(set(logged)) == found["reports"] > found["changes"] == 2
    assert (tests["changes"], tests["caught"], tests["overruled"]) == (2, 1, 1)
    assert found["decisions"] == [{"sayso": "fail", "person": "pass", "count": 1}]

    for report in project.root.glob(".git/sayso/runs/*"):
        report.unlink()
    assert "approved, in a run that is pruned" in project.sayso("log", "--stats").stdout


def test_a_reviewers_cached_answer_is_not_another_review(quick):
    project, panel = quick
    project.write({"cart.py": "total = 2\n"})
    panel.vote(no_go(finding("total = 2")), GO)
    panel.review(project)
    report = panel.review(project, "--rule", "unanimous")
    (raised,) = (each["id"] for each in report["findings"] if each["reviewers"])
    at_a_terminal(project, "dismiss", raised, "--reason", "meant")
    panel.review(project)

    found = stats(project)

    openai, google = (named(found["reviewers"], name) for name in ("openai", "google"))
    assert [openai[key] for key in ("reviews", "no_go", "caught", "alone", "overruled")] == [1] * 5
    assert (google["reviews"], google["caught"]) == (1, 0) and found["dismissals"] == {"openai": 1}
    assert found["cost"]["reviews"]["calls"] == sum(panel.calls) == 2
    assert "2 calls of unknown cost" in project.sayso("log", "--stats").stdout


def test_a_tasks_reviews_are_paid_for_once_and_an_unknown_cost_hides_no_known_one(project):
    record, usages = (
        Record.of(Repository.find(project.root)),
        [Usage(calls=1, cost=c) for c in (2, None)],
    )
    reviews = tuple(Review(reviewer="r", family="", lens="", vote=Vote.GO, usage=u) for u in usages)
    report = record.save(a_report(reviews=reviews, usage=sum(usages, Usage())))
    cost = gather(record, [(5.0, [report.id, "pruned"])]).cost
    assert (cost.reviews.cost, cost.reviews.unpriced_calls, cost.tasks, cost.total) == (2, 1, 3, 5)


def test_damaged_files_do_not_stop_the_count(quick):
    project, panel = quick
    project.write({"cart.py": "total = 2\n"})
    project.check("--config", panel.config)
    damaged = {
        "runs/1_2_3_4.json": "{",
        "calibration/1_2.json": "[]",
        "tasks/1/state.json": "\0",
        "conversations/1.json": '{"claims": {"tests supported": "many"}}',
        "conversations/2.json": '{"claims": {"tests supported": 0}}',
    }
    project.write({f".git/sayso/{path}": text for path, text in damaged.items()})

    assert "1 report on 1 change" in project.sayso("log", "--stats").stdout


def test_an_empty_record_says_so_in_git_and_outside_it(project):
    for cwd in ("", ".."):
        ran = project.sayso("log", "--stats", cwd=cwd)
        assert ran.code == 0 and "nothing to sum up" in ran.stdout
