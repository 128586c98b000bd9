"""The running program: start it, visit it, and blame the change only for what it broke.

`run.py` is the recipe. `driver/` runs inside the sandbox and loads this file, so it stays empty.
"""
