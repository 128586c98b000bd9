"""Gemini CLI. It has no event for a subagent's stop."""

from sayso.agents.base import PROMPT, START, STOP, Agent

AGENT = Agent(
    name="gemini-cli",
    title="Gemini CLI",
    family="google",
    program="gemini",
    folder=".gemini",
    instructions="GEMINI",
    settings=r"settings\.json",
    home_variable="GEMINI_CLI_HOME",
    home_suffix=".gemini",
    key_prefix="GEMINI",
    shell_variables=("GEMINI_CLI",),
    session_variables=("GEMINI_CLI", "GEMINI_CWD", "GEMINI_PROJECT_DIR", "GEMINI_SESSION_ID"),
    transcript_marks=((b'"projectHash"',), (b'"gemini"', b'"toolCalls"')),
    edit_marks=(b'"replace"', b'"write_file"'),
    hooks_file="settings.json",
    events={"SessionStart": START, "BeforeAgent": PROMPT, "AfterAgent": STOP},
    message_key="prompt_response",
    comments=True,
    ticks=1000,
    joins=True,
    approval='Start "gemini" and trust the folder, also a new worktree: else it runs no hooks.',
)
