"""Runs the `sayso` command in a process of its own, forked from one that has loaded it.

Loading sayso anew would be half the time of the tests that run it.
"""

import multiprocessing
import os
import sys
import tempfile
from pathlib import Path

_SERVER = multiprocessing.get_context("forkserver")
_SERVER.set_forkserver_preload(["__main__", "psutil", "sayso.checks.run", "sayso.cli.review"])


def sayso(arguments, cwd, env, stdin):
    """The exit code, stdout and stderr."""
    with tempfile.TemporaryDirectory() as folder:
        streams = [Path(folder, name) for name in ("stdin", "stdout", "stderr")]
        for stream, content in zip(streams, (stdin, "", ""), strict=True):
            stream.write_text(content, encoding="utf-8")
        child = _SERVER.Process(target=_main, args=(arguments, cwd, env, streams))
        child.start()
        child.join(300)
        child.kill()
        return child.exitcode, *(stream.read_text(encoding="utf-8") for stream in streams[1:])


def _main(arguments, cwd, env, streams):
    from sayso.cli import main

    os.chdir(cwd)
    os.environ.clear()
    os.environ.update(env)
    for number, stream in enumerate(streams):
        os.dup2(os.open(stream, os.O_RDWR), number)
    sys.stdin = open(0, encoding="utf-8", closefd=False)  # noqa: SIM115 - lasts as the process does
    sys.argv = ["sayso", *arguments]
    sys.exit(main())
