"""Edits to the gate itself. They do not apply to the change that makes them, and are reported."""

import re

from sayso import config
from sayso.agents import AGENTS
from sayso.checks.context import Context
from sayso.errors import UsageError
from sayso.git import FileChange
from sayso.report import Finding, Result, advisory, blocking, result

NAME = "policy"
_GATE = re.compile(
    r"(.*/)?\.(gitignore|gitattributes)|\.github/(workflows|actions)/.*|\.gitlab-ci\.yml|\.ci/.*"
    r"|\.pre-commit-config\.yaml"
    + "".join(f"|{re.escape(agent.folder)}/({agent.settings})" for agent in AGENTS.values())
)


def steers_the_gate(path: str) -> bool:
    return path.lower() == config.FILE_NAME or bool(_GATE.fullmatch(path))


def check(context: Context) -> Result:
    edited = [f for f in context.change.files if any(map(steers_the_gate, (f.path, f.old_path)))]
    if not edited:
        return Result()
    return result(NAME, "judged by the base's config", map(_finding, edited))


def _finding(file: FileChange) -> Finding:
    message = f"{file.path} changed, and it steers what is checked."
    if config.FILE_NAME in (file.path.lower(), file.old_path.lower()):
        message = f"{file.path} changed. This change was judged by the old config."
        try:
            config.parse(file.new_bytes, file.path)
        except UsageError as error:
            return blocking(advisory(NAME, "broken-policy", str(error), path=file.path))
    return advisory(NAME, "policy-changed", message, path=file.path, subject=file.path)
