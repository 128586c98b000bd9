"""Putting a job in the closed sandbox."""

import contextlib
from collections.abc import Iterable, Mapping
from dataclasses import replace
from pathlib import Path

from sayso import process, sandbox
from sayso.runners.base import Job
from sayso.runners.environments import sandbox_needs
from sayso.snapshot.files import make_folder


def closed(job: Job, *, readable: Iterable[Path] = (), toolchains: Iterable[Path] = ()) -> Job:
    """The job, for commands that nobody asked for: they reach no network, and only the snapshot.

    Ask `sandbox.problem()` first: with no sandbox, `execute` raises `CannotCheck`.
    """
    snapshot = job.snapshot
    needed, programs = sandbox_needs(snapshot, job.suite.root, job.env)
    history = snapshot.tree.repository.common_dir / "objects"
    needed += [history, *snapshot.ignored.shared.values(), *readable]
    programs += toolchains
    # A compiler's cache takes long to fill, so it outlives the job.
    make_folder(snapshot.cache, caches := snapshot.cache / "sandbox-caches")
    with contextlib.suppress(FileExistsError):
        (job.scratch / "cache").symlink_to(caches)

    def confine(command: process.Command, cwd: Path, env: Mapping[str, str]) -> process.Command:
        return sandbox.wrap(
            command,
            cwd=cwd,
            env=env,
            scratch=job.scratch,
            writable=[snapshot.path, snapshot.cache],
            readable=needed,
            toolchains=programs,
            hidden=snapshot.checkouts,
        )

    return replace(job, confine=confine)
