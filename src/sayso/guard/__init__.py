"""The guard: at the end of an agent's turn, hold its claims against evidence.

`hook` is the way in. Most stops hold no claim and most claims are true, so modules are imported in
four steps: `turns` always, `stop` for a claim, `inquiry` where a glance does not bear it out, and
`verify` only to run the checks.
"""
