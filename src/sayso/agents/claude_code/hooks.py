"""Claude Code's hooks."""

from sayso.agents.hooks import PROMPT, START, STOP, SUBAGENT_STOP, Host

HOST = Host(
    title="Claude Code",
    program="claude",
    folder=".claude",
    home_variable=("CLAUDE_CONFIG_DIR", ""),
    file="settings.json",
    comments=False,
    events={
        "SessionStart": START,
        "UserPromptSubmit": PROMPT,
        "Stop": STOP,
        "SubagentStop": SUBAGENT_STOP,
    },
    message_key="last_assistant_message",
    ticks=1,
    joins=False,
    approval={},
)
