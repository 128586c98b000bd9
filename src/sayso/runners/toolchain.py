"""Driving a build tool (go, cargo, Maven, Gradle): where it runs, and its output."""

import posixpath
import re
from collections.abc import Callable, Iterable, Mapping
from dataclasses import replace

from sayso import process
from sayso.paths import is_other_project
from sayso.runners.base import Job, within

_MAX_LINE = 2**20


def folders(manifests: Iterable[str]) -> list[str]:
    """The manifests' folders, without those of vendored code, fixtures and samples."""
    found = {posixpath.dirname(path) for path in manifests}
    # Go leaves out a folder that starts with "_", and cargo-fuzz keeps a project in "fuzz".
    return sorted(
        f for f in found if not (is_other_project(f) or re.search(r"(^|/)(_|fuzz(/|$))", f))
    )


def outermost(manifests: Iterable[str]) -> list[str]:
    roots: list[str] = []
    for folder in folders(manifests):
        if not any(within(folder, root) for root in roots):
            roots.append(folder)
    return roots


def execute_by_line(
    job: Job, command: process.Command, env: Mapping[str, str], on_line: Callable[[str], None]
) -> process.Finished:
    """Run a command and hand on every line of its output, of which `Finished` holds the ends."""
    rest = b""

    def split(chunk: bytes) -> None:
        nonlocal rest
        if job.on_output:
            job.on_output(chunk)
        *lines, rest = (rest[-_MAX_LINE:] + chunk).split(b"\n")
        for line in lines:
            on_line(line.decode(errors="replace").rstrip("\r"))

    done = replace(job, on_output=split).execute(command, env)
    if rest:
        on_line(rest.decode(errors="replace"))
    return done
