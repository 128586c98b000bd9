"""The program that runs inside the sandbox, beside the servers and the browser.

It reads a `Plan`, and writes an `Observed`. It judges nothing. Of sayso's dependencies, it can
import only those that `sandboxed.py` shows it.
"""
