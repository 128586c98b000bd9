"""The variables that a result depends on: all, but those known to be of no project's."""

import re

from sayso import process
from sayso.agents import AGENTS

# What shells, terminals, git's hooks and agents set anew for each window or conversation.
# Never a bare prefix: GEMINI_MODEL, SSH_HOST and GIT_SHA belong to applications.
_INCIDENTAL = re.compile(
    r"_|(OLD)?PWD|SHLVL|PS\d|LS_?COLORS|COLORFGBG|WINDOWID|STY|GPG_TTY|SECURITYSESSIONID"
    r"|TERM_(SESSION_ID|PROGRAM(_VERSION)?)|WT_SESSION|XDG_SESSION_ID|DBUS_SESSION_BUS_ADDRESS"
    r"|SSH_(AUTH_SOCK|AGENT_PID|CLIENT|CONNECTION|TTY)|TMUX(_PANE)?|ZELLIJ(_PANE_ID|_SESSION_NAME)?"
    r"|(VSCODE_(GIT|IPC)|KITTY|ITERM|WEZTERM|GNOME_TERMINAL|HYPERFINE|SAYSO)_\w+"
    r"|GIT_(EDITOR|PAGER|ASKPASS|EXEC_PATH|AUTHOR_DATE)|PYTEST_CURRENT_TEST|AI_AGENT"
    + "".join(f"|{name}" for agent in AGENTS.values() for name in agent.session_variables)
)


def relevant_variables() -> list[tuple[str, str]]:
    given = process.project_environment().items()
    return sorted((name, value) for name, value in given if not _INCIDENTAL.fullmatch(name))
