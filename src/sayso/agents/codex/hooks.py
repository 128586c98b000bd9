"""Codex's hooks."""

from sayso.agents.hooks import PROMPT, START, STOP, SUBAGENT_STOP, Host

_APPROVE = 'approve the hooks when it asks, or in "/hooks". Until then it skips them in silence.'

HOST = Host(
    title="Codex",
    program="codex",
    folder=".codex",
    home_variable=("CODEX_HOME", ""),
    file="hooks.json",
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
    approval={
        "project": f'Start "codex" here, trust the project, and {_APPROVE}',
        "user": f'Start "codex", and {_APPROVE}',
    },
)
