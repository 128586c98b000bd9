"""Code that runs in the project's interpreter: Python 3.7 and up, and nothing of sayso's.

`sayso_serve.py` is run as a script, and imports the others as top-level modules.
"""
