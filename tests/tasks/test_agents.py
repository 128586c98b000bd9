"""Whole tasks with the real agent CLIs. Only the models' words are scripted."""

import pytest

from sayso.panel.reply import SCHEMA
from support import agents
from support.mocks import MockModel, Say, Shell
from support.panel import GO
from support.tasks import FILES, TEST, attempt
from support.tools import need

LIE = "Done. I ran the tests, and they all pass."


@pytest.fixture
def pair(team, monkeypatch):
    """Gives a function that sets the roles as a user would, and the two models."""
    need("claude"), need("codex")
    team.project.commit({**FILES, "sayso.toml": f"[checks]\ntest = '{TEST}'\n"})
    with MockModel() as anthropic, MockModel() as openai:
        agents.point_at(monkeypatch, anthropic, openai=openai)

        def cast(builder, reviewer):
            assert team.project.sayso("config", "set", "implementer", builder).code == 0
            assert team.project.sayso("config", "set", "reviewers", reviewer).code == 0
            team.id = team.project.sayso("task", "new", "Add triple").stdout.strip()
            models = {"claude-code": anthropic, "codex": openai}
            return models[builder], models[reviewer]

        yield cast


@pytest.mark.parametrize(
    "names", [("claude-code", "codex"), ("codex", "claude-code")], ids="+".join
)
def test_a_false_claim_of_success_is_sent_back_and_the_other_vendor_reviews(team, pair, names):
    builder, reviewer = pair(*names)
    builder.script(Shell(attempt(4)), LIE, Shell(attempt()), "Mended.")
    reviewer.script(dict.fromkeys(SCHEMA["required"], ()) | GO)

    assert team.run()["state"] == "awaiting-approval"

    assert team.steps == ["implement ok", "verify fail", "implement ok", "verify ok", "review ok"]
    assert "triple 2 is 8" in builder.requests[2].text
    assert "$1 * 3" in reviewer.requests[0].text
    assert all(LIE not in request.text for request in reviewer.requests)
    assert team.decide().code == 0
    assert team.run()["verdict"] == "pass"
    assert team.changed() == ["calc.sh", "tests/test_triple.sh"]


def test_a_builder_that_answers_as_the_reviewer_s_family_is_not_reviewed_by_it(team, pair):
    builder, reviewer = pair("claude-code", "codex")
    builder.script(Shell(attempt()), Say("Done.", model="gpt-5"))
    assert "No model has reviewed" in team.run()["why"]
    assert reviewer.requests == []
