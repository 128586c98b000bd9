"""What reviewers say, and how it counts. Most of it is on a document, which needs no checks."""

import json

import pytest

from support import agents, keys
from support.mocks import Fail, MockModel, Say
from support.panel import GO, finding, no_go, votes
from support.tools import need

PLAN = ("--artifact", "plan.md")
FLAW = finding("Drop the old table.", "plan.md", "The rows are gone before they are copied.")
MANY_SEATS = "[tiers.normal]\nreviewers = 20\n"


def ask_each(desk, panel, replies, *args):
    """Each reply's review, from a panel with a seat for every one."""
    panel.settings += MANY_SEATS
    for n, reply in enumerate(replies):
        panel.says(f"maker{n}", reply)
    return panel.review(desk, *PLAN, *args)


def test_an_artifact_needs_no_git(desk, panel, home):
    panel.vote(GO, GO)

    report = panel.review(desk, *PLAN, "--tier", "trivial")

    assert (report.verdict, report["tier"]) == ("pass", "normal")
    assert "Then copy its rows" in panel.prompts()[0]
    assert list((home / ".local/state/sayso/runs").glob(f"*{report['id']}*"))
    assert desk.sayso("show", report["id"][:4]).stdout.startswith("PASS  plan.md")


def test_what_is_no_reply_is_no_vote(desk, panel):
    causes = {
        "": "empty",
        "I can't help with that.": "refused",
        "You have hit your usage limit.": "usage limit",
        '{"error": {"message": "overloaded"}}': "overloaded",
        "Could not read the diff, no issues.": "Could not read the diff",
        json.dumps({**GO, "summary": "I could not read the diff. No issues."}): "could not read",
        f"For example: {json.dumps(GO)}\nAnd mine:": "an example",
        '{"vote": "go", "findings": [': "stops in the middle",
        "<think>I will approve: " + json.dumps(GO): "thinking",
    }

    report = ask_each(desk, panel, causes)

    assert report.verdict == "unverified"
    for review, cause in zip(report["reviews"], causes.values(), strict=True):
        assert review["vote"] in ("error", "unknown") and cause in review["why"]


def test_a_family_has_one_vote_and_the_authors_none(desk, panel):
    panel.says("anthropic", GO)
    panel.says("openai", {**GO, "model": "gpt-5"})
    panel.says("twin", GO, family="OpenAI")
    panel.says("google", {**GO, "model": "openai/gpt-5"})
    panel.says("mistral", {**GO, "model": "claude-opus-4-5"})

    report = panel.review(desk, *PLAN)

    assert (report.verdict, votes(report)) == ("unverified", ["go", "unknown", "unknown"])
    assert [review["family"] for review in report["reviews"]] == ["openai", "openai", "anthropic"]
    assert panel.calls == [0, 1, 0, 1, 1]


def test_one_family_needs_a_known_author_or_permission(desk, panel):
    panel.vote(GO)

    unknown = panel.review(desk, *PLAN, author=None)
    same = panel.review(desk, *PLAN, author="codex")
    assert (unknown.verdict, same.verdict, panel.calls) == ("unverified", "unverified", [0])
    assert "--author" in unknown.check("panel")["summary"]
    for author in ("unknown", "openai:a-new-name", "OpenAI/a-new-name"):
        assert panel.review(desk, *PLAN, author=author).verdict == "unverified"
    assert panel.review(desk, *PLAN, author="human").verdict == "pass"

    panel.settings = "[panel]\nallow_same_family = true\n"
    allowed = panel.review(desk, *PLAN, author="codex")
    assert (allowed.verdict, allowed.check("panel")["weaker"]) == ("pass", True)


def test_a_long_prompt_arrives_and_a_hang_ends(desk, panel):
    desk.write({"plan.md": "A step of the plan.\n" * 15_000})
    panel.settings = "[panel]\ntimeout = 3\n"
    panel.vote(GO)
    panel.says("google", GO, before="read line; sleep 600")

    report = panel.review(desk, *PLAN)

    assert votes(report) == ["go", "error"]
    assert len(panel.prompts()[0]) > 300_000


def test_finished_reviews_are_cached(desk, panel):
    panel.vote(GO, "You are out of credit.")
    assert panel.review(desk, *PLAN).verdict == "unverified"

    panel.says("google", GO)
    second, third = panel.review(desk, *PLAN), panel.review(desk, *PLAN)

    assert (second.verdict, [r["reused"] for r in second["reviews"]]) == ("pass", [True, False])
    assert (third["reused"], panel.calls) == (True, [1, 2])


def test_the_cap_on_calls_covers_second_tries(desk, panel):
    panel.settings = "[panel]\nmax_calls = 2\n"
    panel.vote("Looks fine.", GO, GO)

    report = panel.review(desk, *PLAN)

    assert (report.verdict, panel.calls) == ("unverified", [1, 1, 0])
    assert "panel.max_calls" in report["reviews"][2]["why"]


def test_the_cap_on_money_is_shared_and_covers_second_tries(desk, monkeypatch):
    listed = "".join(
        f'[[reviewers]]\nname = "{name}"\nmodel = "{name}"\n'
        for name in ("openai:gpt-5.5", "anthropic:claude-sonnet-5-5")
    )

    with MockModel(Say("Looks fine.", input_tokens=50_000)) as model:
        agents.point_at(monkeypatch, model)
        desk.write({"sayso.toml": f"{listed}[panel]\nmax_cost = 0\n"})
        unsent = desk.report("review", *PLAN)
        assert (unsent.verdict, model.requests) == ("unverified", [])
        desk.write({"sayso.toml": f"{listed}[panel]\nmax_cost = 0.1\n"})
        spent = desk.report("review", *PLAN)

    assert all("panel.max_cost" in review["why"] for review in unsent["reviews"])
    assert [review["usage"]["calls"] for review in spent["reviews"]] == [1, 1]


def test_the_same_document_in_another_folder_has_its_own_reviewers(desk):
    config = '[[reviewers]]\nname = "r"\nfamily = "x"\ncommand = ["sh", "r.sh"]\n'
    for folder, reply in {"one": GO, "two": no_go(FLAW)}.items():
        files = {"sayso.toml": config, "r.sh": f"echo '{json.dumps(reply)}'"}
        desk.write({f"{folder}/{name}": text for name, text in files.items()})
    command = ("review", "--artifact", "../plan.md", "--author", "human")

    assert [desk.report(*command, cwd=at).verdict for at in ("one", "two")] == ["pass", "fail"]


def test_an_api_is_announced_retried_and_priced(desk, monkeypatch):
    config = '[[reviewers]]\nname = "api"\nmodel = "anthropic:claude-sonnet-5-5"\n'
    desk.write({"sayso.toml": config})
    throttled = Fail(429, "Slow down.", retry_after=0)

    with MockModel(throttled, Say(json.dumps(no_go(FLAW)))) as model:
        agents.point_at(monkeypatch, model)
        ran = desk.sayso("review", *PLAN, "--author", "codex", "--json")

    (review,) = ran.json["reviews"]
    assert (ran.code, review["usage"]["calls"]) == (1, 2)
    assert review["usage"]["cost"] > 0 and review["usage"]["input_tokens"] > 0
    assert "billed by the token" in ran.stderr and "ANTHROPIC_API_KEY" in ran.stderr


def test_an_agents_cli_reviews(desk, monkeypatch):
    need("codex")
    desk.write({"sayso.toml": '[[reviewers]]\nname = "codex"\nagent = "codex"\n'})

    with MockModel(json.dumps(GO)) as model:
        agents.point_at(monkeypatch, model)
        report = desk.report("review", *PLAN, "--author", "claude-code")

    assert (report.verdict, report["reviews"][0]["family"]) == ("pass", "openai")
    assert len(model.requests) == 1 and "Then copy its rows" in model.requests[0].text


def test_each_requirement_is_answered_on_its_own(desk, panel):
    desk.write({"asked.md": "\ufeff- Move the rows.\r\n\r\n- Keep a backup.\r\n".encode()})
    unmet = [{"item": 1, "answer": "pass"}, {"item": 2, "answer": "fail", "why": "No backup."}]
    panel.vote(no_go(requirements=unmet), {**GO, "requirements": unmet}, GO)
    asked = ("--requirements", "asked.md", "--author", "human", "--config", panel.config)

    ran = desk.sayso("review", *PLAN, *asked)

    assert "1. Move the rows.\n2. Keep a backup.\n" in panel.prompts()[0]
    assert ran.code == 3 and "1 go, 1 no-go, 1 unknown" in ran.stdout
    assert "requirement 2 (openai: fail, google: fail) Keep a backup." in ran.stdout


def test_a_dry_run_sends_nothing_and_shows_the_projects_own_words(desk, panel):
    panel.settings = (
        '[panel]\nrules = ["No downtime."]\nchecklist = ["Can it be undone?"]\n'
        'lenses.privacy = "Personal data."\n'
    )
    panel.vote(GO, GO)
    command = ("review", *PLAN, "--config", panel.config, "--dry-run")

    seats, shown = desk.sayso(*command, "--json").json["seats"], desk.sayso(*command).stdout

    assert [seat["lens"] for seat in seats] == ["correctness, performance", "security, privacy"]
    for words in ("- No downtime.", "project-1: Can it be undone?", "privacy: Personal data."):
        assert words in seats[1]["prompts"][0]
    assert "To the program ./google/run" in shown and panel.calls == [0, 0]


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["--artifact", "gone.md"], "cannot be read"),
        (["--artifact", ".env"], "may hold secrets"),
        ([*PLAN, "--requirements", "blank.md"], "holds no text"),
        ([*PLAN, "--author", "opneai"], 'Did you mean "openai"'),
    ],
)
def test_bad_input_is_refused_before_anything_is_sent(desk, panel, arguments, message):
    desk.write({".env": f"TOKEN={keys.github_token()}\n", "blank.md": " \n"})
    panel.vote(GO)

    ran = desk.sayso("review", "--config", panel.config, *arguments)

    assert (ran.code, panel.calls) == (2, [0]) and message in ran.stderr
