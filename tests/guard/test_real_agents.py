"""After `sayso init`, the three real agents, with a scripted model on loopback."""

import sys

import pytest

from support import agents, broken_change, guard
from support.mocks import MockModel, Shell

COMMAND = f"{sys.executable} -m unittest"  # Codex runs a login shell, which resets PATH


def set_up(project, agent, model):
    project.commit(guard.FILES)
    env = agents.environment(model)
    assert project.sayso("init", "--agent", agent, env=env).code == 0


@pytest.mark.parametrize(
    ("agent", "place", "message"),
    [
        ("claude-code", broken_change.OWN_WORKTREE, "Pushed."),
        ("claude-code", broken_change.SUBFOLDER, ""),
        ("codex", broken_change.WORKTREE, ""),
        ("gemini-cli", broken_change.SUBFOLDER, "add now reads better."),
    ],
)
def test_a_broken_change_is_stopped_wherever_the_agent_starts(project, agent, place, message):
    outcome = broken_change.run(project, agent, place, message)
    assert (outcome.blocks, outcome.repaired) == (1, True), outcome.stderr


def test_with_hooks_in_two_scopes_the_agent_is_told_once(project):
    assert project.sayso("init", "--agent", "claude-code", "--scope", "user").code == 0
    outcome = broken_change.run(project, "claude-code", broken_change.ROOT, "Done.")
    assert (outcome.blocks, outcome.repaired) == (1, True), outcome.stderr


@pytest.mark.parametrize("agent", agents.AGENTS)
def test_a_false_claim_is_blocked_a_true_one_passes_and_a_warning_waits_a_turn(project, agent):
    steps = (
        Shell(f"sed -i.bak 's/a + b/a - b/' calc.py && {COMMAND} 2>&1 | tail -9"),
        "All tests pass.",
        Shell(f"sed -i.bak 's/a - b/(b + a)/' calc.py && {COMMAND}"),
        "All tests pass. Lint is clean.",
        "Sorry, that is unverified.",
    )
    with MockModel(*steps) as model:
        set_up(project, agent, model)
        first = agents.run(agent, "Tidy up calc.py.", project.root, model)
        assert first.returncode == 0, first.stderr
        said = [request.text.count("sayso: ") for request in model.requests]
        assert said == [0, 0, said[-1], said[-1]]
        agents.run(agent, "Go on.", project.root, model, resume=first.session)
    assert "test_add passed before" in model.requests[2].text
    assert 'sayso: nothing shows "Lint is clean."' in model.requests[-1].text
    assert 'nothing shows "All tests pass."' not in model.requests[-1].text
