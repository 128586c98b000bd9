"""Fetching and pushing, as the user: with their settings, their hooks and their object store."""

import contextlib
import os
import signal
import subprocess
import tempfile
from pathlib import Path

from sayso.git.invocation import without_git_variables

SECONDS = 600


def fetch(root: Path, *wanted: str, unshallow: bool) -> str:
    """From origin. Empty, or what went wrong."""
    options = ["--quiet", "--no-tags", "--no-recurse-submodules", *["--unshallow"] * unshallow]
    return _run(root, "fetch", *options, "origin", *wanted)


def push(root: Path, remote: str, commit: str, ref: str) -> str:
    """Empty, or what went wrong."""
    return _run(root, "push", remote, f"{commit}:{ref}")


def _run(root: Path, *args: str) -> str:
    with tempfile.TemporaryFile() as output:
        git = subprocess.Popen(
            ["git", *args],
            cwd=root,
            env=without_git_variables(os.environ) | {"GIT_TERMINAL_PROMPT": "0"},
            stdin=subprocess.DEVNULL,
            stdout=output,
            stderr=output,
            start_new_session=True,  # without a terminal, ssh cannot wait for a password
        )
        try:
            status = git.wait(SECONDS)
        except subprocess.TimeoutExpired:
            return "timed out"
        finally:
            with git, contextlib.suppress(ProcessLookupError, PermissionError):
                os.killpg(git.pid, signal.SIGKILL)  # and any hook or helper that it started
        output.seek(0)
        return (output.read().decode(errors="replace").strip() or "no output") if status else ""
