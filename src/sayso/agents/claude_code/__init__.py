from sayso.agents.base import PROMPT, START, STOP, SUBAGENT_STOP, Agent

AGENT = Agent(
    name="claude-code",
    title="Claude Code",
    family="anthropic",
    program="claude",
    folder=".claude",
    instructions="CLAUDE",
    settings=r"settings.*\.json",
    home_variable="CLAUDE_CONFIG_DIR",
    key_prefix="CLAUDE",
    shell_variables=("CLAUDECODE",),
    session_variables=(
        *("CLAUDECODE", "CLAUDE_CODE_ENTRYPOINT", "CLAUDE_CODE_SESSION_ID", "CLAUDE_CODE_SSE_PORT"),
        *("CLAUDE_PROJECT_DIR", "CLAUDE_ENV_FILE", "CLAUDE_PLUGIN_ROOT"),
    ),
    transcript_marks=(
        (b'"parentUuid"',),
        (b'"leafUuid"',),
        (b'"file-history-snapshot"',),
        (b'"queue-operation"',),
        (b'"message"', b'"content"', b'"assistant"', b'"tool_use"'),
    ),
    # Cursor's records have `message` and `content` too, but a `role` where these have a `type`.
    weak_mark=rb'"type": ?"(?:user|assistant)".{0,2000}"message": ?\{',
    edit_marks=(b'"Edit"', b'"Write"', b'"MultiEdit"', b'"NotebookEdit"', b'"subagent_type"'),
    hooks_file="settings.json",
    local_file="settings.local.json",
    events={
        "SessionStart": START,
        "UserPromptSubmit": PROMPT,
        "Stop": STOP,
        "SubagentStop": SUBAGENT_STOP,
    },
    message_key="last_assistant_message",
)
