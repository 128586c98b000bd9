"""The coding agents: their transcripts, hooks and headless runs. One package for each.

Any layer may import this list, and the guard's hook does, so it loads only the standard library.
"""

from sayso.agents import claude_code, codex, gemini_cli

AGENTS = {agent.name: agent for agent in (claude_code.AGENT, codex.AGENT, gemini_cli.AGENT)}
# For messages: "A, B or C".
TITLES = " or ".join(", ".join(agent.title for agent in AGENTS.values()).rsplit(", ", 1))
