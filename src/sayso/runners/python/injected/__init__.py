"""Code that runs in the project's interpreter: Python 3.7 and up, and nothing of sayso's.

These files are copied into a folder of their own, and imported there as top-level modules.
"""
