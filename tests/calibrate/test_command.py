"""`sayso calibrate` on reviewers whose mistakes are known."""

import os
from pathlib import Path

import pytest
from filelock import FileLock

from support import agents
from support.history import asked, control, fault, pairs, scripted, write_history
from support.mocks import Fail, MockModel, Say
from support.panel import at_a_terminal

GO = '{"vote": "go", "findings": []}'


def by_name(scores):
    return {" ".join([*each["reviewers"], each.get("rule", "")]).strip(): each for each in scores}


def counts(score):
    return score["caught"]["count"], score["false_alarms"]["count"], score["no_verdict"]


@pytest.fixture
def small(project, panel):
    write_history(project, pairs(3))
    scripted(panel, "openai", map(fault, range(3)))


def test_it_recovers_the_rates_and_the_correlation_of_scripted_reviewers(project, panel, calibrate):
    write_history(project, pairs(20))
    # Of 20 faults, the twins miss the same 5. The third misses 4, one of them among those 5.
    scripted(panel, "one", map(fault, range(5, 20)))
    scripted(panel, "twin", [*map(fault, range(5, 20)), control(0), control(1)])
    scripted(panel, "third", [fault(n) for n in range(20) if not 4 <= n < 8])

    ran = calibrate("--yes", "--json")

    reviewers, shared, panels = (by_name(ran.json[k]) for k in ("reviewers", "pairs", "panels"))
    assert [counts(each) for each in reviewers.values()] == [(15, 0, 0), (15, 2, 0), (16, 0, 0)]
    wilson = {"value": 0.75, "low": 0.5313, "high": 0.8881, "count": 15, "of": 20}
    assert reviewers["one"]["caught"] == wilson
    twins, strangers = shared["one twin"], shared["one third"]
    assert (twins["both_missed"]["value"], twins["if_independent"]) == (0.25, 0.0625)
    assert twins["correlation"] == 1 and twins["p_value"] == pytest.approx(1 / 15504)
    assert (strangers["both_missed"]["value"], strangers["if_independent"]) == (0.05, 0.05)
    assert strangers["correlation"] == 0
    assert counts(panels["one twin third majority"]) == (15, 0, 0)
    assert counts(panels["one twin third unanimous"]) == (19, 2, 0)
    assert [name for name in panels if panels[name]["configured"]] == ["one twin third majority"]
    assert ran.json["advice"]["reviewers"] == ["one", "third"] and ran.code == 0
    said = Path(ran.json["page"]).read_text()
    assert "Use one + third, for now" in said and "too small to tell whether third" in said
    assert "15/20 75% (53–89)" in said and "they miss together (p &lt; 0.001)" in said


def test_nothing_is_sent_until_the_cost_is_agreed_to(small, project, panel, calibrate):
    dry, unasked = calibrate("--dry-run"), calibrate()
    declined = at_a_terminal(project, "calibrate", "--config", panel.config, answer="n")
    assert (dry.code, unasked.code, declined.code) == (0, 2, 3) and asked(panel, "openai") == []
    for said in (dry.stdout, unasked.stderr, declined.stderr):
        assert "6 cases, about" in said and "cost unknown" in said and "the program" in said
    assert "Fix the bound of fits_2" in dry.stdout and "--yes" in unasked.stderr

    agreed = at_a_terminal(project, "calibrate", "--config", panel.config, answer="y")
    assert len(asked(panel, "openai")) == 6 and "too small to tell: 3 faults" in agreed.stdout


def test_it_stops_at_a_cap_and_goes_on_without_paying_twice(small, project, panel, calibrate):
    scripted(panel, "google", unsure=[fault(0)])
    project.write({"fits_0.py": "an edit of the user's\n", "loose.txt": "untracked\n"})

    def checkout():
        status = project.git("--no-optional-locks", "status", "--short")
        return status, project.git("show-ref"), project.git("count-objects"), index.read_bytes()

    index = project.root / ".git/index"
    before, capped = checkout(), calibrate("--yes", "--json", "--max-calls", 5)
    assert (capped.code, capped.json["complete"], capped.json["usage"]["calls"]) == (3, False, 4)
    assert "stopped at a cap" in capped.json["notes"][0]
    assert "4 cases" in calibrate("--dry-run").stdout

    assert calibrate("--yes").code == calibrate().code == 0
    for name in ("openai", "google"):
        assert len(asked(panel, name)) == len(set(asked(panel, name))) == 6
    assert checkout() == before
    assert project.sayso("log", "--stats", "--json").json["cost"]["calibration"]["calls"] == 12

    with (panel.folder / "google/run").open("a") as script:
        script.write("# another prompt\n")
    assert [quote["cases"] for quote in calibrate("--dry-run", "--json").json["quotes"]] == [0, 6]
    assert calibrate("--dry-run", "--json", "--fresh").json["quotes"][0]["cases"] == 6


def test_a_missing_vote_is_neither_a_catch_nor_a_pass(small, panel, calibrate):
    scripted(panel, "google", [fault(0)], [fault(1), control(0)], [fault(2), control(1)])
    result = calibrate("--yes", "--json").json
    google = by_name(result["reviewers"])["google"]
    assert counts(google) == (1, 0, 4) and google["passed"]["count"] == 1
    assert google["caught"]["of"] == 3 and result["pairs"][0]["both_missed"]["of"] == 1
    assert counts(by_name(result["panels"])["openai google majority"]) == (1, 0, 4)
    assert result["complete"]  # to ask again until it answers would flatter it


def test_a_reviewer_that_is_down_is_left_alone_and_asked_next_time(small, panel, calibrate):
    scripted(panel, "google")
    (panel.folder / "google/down").touch()
    ran = calibrate("--yes", "--json")
    assert ran.code == 3 and len(asked(panel, "google")) == 3
    assert (
        list(by_name(ran.json["panels"])) == ["openai"] and "out of order" in ran.json["notes"][1]
    )

    google = by_name(ran.json["reviewers"])["google"]
    assert (google["caught"]["of"], google["no_verdict"]) == (0, 0)  # an outage is not a miss

    (panel.folder / "google/down").unlink()
    assert counts(by_name(calibrate("--yes", "--json").json["reviewers"])["google"]) == (0, 0, 0)
    assert len(asked(panel, "openai")) == 6


def test_advice_is_not_settled_while_a_reviewer_has_yet_to_answer(project, panel, calibrate):
    write_history(project, pairs(10))
    scripted(panel, "openai", map(fault, range(10)))
    scripted(panel, "google")
    (panel.folder / "google/down").touch()
    assert calibrate("--yes").stdout.startswith("Use openai, for now")


def test_a_time_out_stands_until_the_reviewer_is_given_longer(small, panel, calibrate):
    panel.says("openai", GO, before="sleep 60")
    panel.settings = "[panel]\ntimeout = 1\n"
    assert calibrate("--yes", "--json", "--cases", 2).json["reviewers"][0]["no_verdict"] == 2

    def still_to_ask():
        return calibrate("--dry-run", "--json", "--cases", 2).json["quotes"][0]["cases"]

    assert still_to_ask() == 0
    panel.settings = "[panel]\ntimeout = 100\n"
    assert still_to_ask() == 2


def test_a_family_has_one_vote_and_the_authors_has_none(small, panel, calibrate):
    scripted(panel, "mini", family="openai")
    scripted(panel, "anthropic")
    result = calibrate("--yes", "--json", "--author", "claude-code", "--cases", 2).json
    assert set(by_name(result["panels"])) == {"openai", "mini"} and not asked(panel, "anthropic")


def test_a_metered_reviewer_is_priced_first_and_held_to_the_cap(
    project, panel, calibrate, monkeypatch
):
    write_history(project, pairs(3))
    panel.settings = '[[reviewers]]\nname = "gpt"\nmodel = "openai:gpt-5.5"\n'
    with MockModel(Say(GO, model="gpt-5.5", input_tokens=3000)) as model:
        agents.point_at(monkeypatch, model)
        assert calibrate("--dry-run", "--json").json["quotes"][0]["cost"] > 0.05
        result = calibrate("--yes", "--json", "--max-cost", 0.05).json
        assert 0 < result["usage"]["cost"] <= 0.05 and not result["complete"]
        score = result["reviewers"][0]
        assert score["cost"]["value"] == pytest.approx(0.0156) and score["no_verdict"] == 0

        sent = len(model.requests)
        model.script(Fail(401, "Incorrect key"))
        assert "Incorrect key" in calibrate("--yes").stdout and len(model.requests) == sent + 1


def test_what_cannot_work_is_refused_with_a_remedy(project, panel, calibrate):
    def refused(ran, code, words):
        assert ran.code == code and words in ran.stderr, ran.stderr

    refused(calibrate(), 3, "no commit yet")
    project.commit()
    refused(calibrate(), 2, "sayso init --reviewers")
    scripted(panel, "openai")
    refused(calibrate(), 3, "gives 0 cases")
    for option in ("--cases=1", "--max-cost=nan", "--max-calls=-1", "--html=no/such/page.html"):
        refused(calibrate(option), 2, option.partition("=")[0])
    os.mkfifo(project.root / "pipe")
    refused(calibrate("--html", "pipe"), 2, "--html")
    with FileLock(project.root / ".git/sayso/calibration.lock"):
        refused(calibrate(), 3, "Wait for it")
