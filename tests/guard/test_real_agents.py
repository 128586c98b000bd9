"""After `sayso init`, the three real agents, with a scripted model on loopback."""

import sys
from pathlib import Path

import pytest

from support import agents, guard
from support.mocks import MockModel, Shell

COMMAND = f"{sys.executable} -m unittest"  # Codex runs a login shell, which resets PATH

pytestmark = pytest.mark.parametrize("agent", agents.AGENTS)


def set_up(project, agent, model):
    project.commit(guard.FILES)
    env = agents.environment(model)
    if agent == "codex":  # as `init` tells its user to
        with Path(env["HOME"], ".codex/config.toml").open("a") as config:
            config.write(f'\n[projects."{project.root}"]\ntrust_level = "trusted"\n')
    assert project.sayso("init", "--agent", agent, env=env).code == 0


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
