"""Gemini CLI's hooks. It has no event for a subagent's stop."""

from sayso.agents.hooks import PROMPT, START, STOP, Host

HOST = Host(
    title="Gemini CLI",
    program="gemini",
    folder=".gemini",
    home_variable=("GEMINI_CLI_HOME", ".gemini"),
    file="settings.json",
    comments=True,
    events={"SessionStart": START, "BeforeAgent": PROMPT, "AfterAgent": STOP},
    message_key="prompt_response",
    ticks=1000,
    joins=True,
    approval={
        "project": 'Start "gemini" here and trust the folder: it runs no hooks of an untrusted one.'
    },
)
