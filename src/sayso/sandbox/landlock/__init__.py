"""The sandbox that needs no user namespace: Landlock, a seccomp filter, and a supervisor.

Landlock keeps a command to its folders. It does not cover a file's mode, owner or times, nor
sockets, and early versions lack more. The filter refuses such calls, or hands them to the
supervisor, which makes them for the command where they stay inside.

This runs as a program of its own: it imports the standard library alone, and itself relatively.
"""
