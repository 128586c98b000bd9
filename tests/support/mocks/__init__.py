"""A scripted model on loopback, which speaks the Anthropic, OpenAI and Gemini protocols.

    with MockModel(Shell("pytest -q"), "All tests pass.") as model:
        agents.run("codex", "Fix it.", project.root, model)
    assert "1 failed" in model.requests[-1].text

Each request takes the script's next step, and the last step repeats. See `steps` for the steps.
"""

from support.mocks.server import MockModel
from support.mocks.steps import Call, Fail, Hang, Raw, Read, Say, Seen, Shell, Subagent, Write

__all__ = [
    "Call",
    "Fail",
    "Hang",
    "MockModel",
    "Raw",
    "Read",
    "Say",
    "Seen",
    "Shell",
    "Subagent",
    "Write",
]
