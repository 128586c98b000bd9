"""The guard: at the end of an agent's turn, hold its claims against evidence.

`hook` is the process, `events` follows a conversation, and `stop` has the recipe. Most stops hold
no claim and most claims are true, so `stop` is imported only for a claim, and `run_checks` only
where the transcript and git leave one open.
"""
