from sayso.agents.base import PROMPT, START, STOP, SUBAGENT_STOP, Agent

_APPROVE = 'approve the hooks when it asks, or in "/hooks". Until then it skips them in silence.'
_IDS = ("CODEX_THREAD_ID", "CODEX_SESSION_ID")

AGENT = Agent(
    name="codex",
    title="Codex",
    family="openai",
    program="codex",
    folder=".codex",
    instructions="AGENTS",
    settings=r"hooks\.json|config\.toml",
    home_variable="CODEX_HOME",
    key_prefix="CODEX",
    shell_variables=(*_IDS, "CODEX_SANDBOX", "CODEX_SANDBOX_NETWORK_DISABLED"),
    session_variables=_IDS,
    transcript_marks=(
        (b'"session_meta"',),
        (b'"response_item"',),
        (b'"event_msg"',),
        (b'"record_type"', b'"input_text"'),
    ),
    edit_marks=(b"apply_patch", b"patch_apply_end", b'"FileChange"'),
    hooks_file="hooks.json",
    events={
        "SessionStart": START,
        "UserPromptSubmit": PROMPT,
        "Stop": STOP,
        "SubagentStop": SUBAGENT_STOP,
    },
    message_key="last_assistant_message",
    approval=f'Start "codex", and {_APPROVE}',
)
