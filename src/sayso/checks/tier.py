"""How much is at stake in a change, and why."""

import re
from collections.abc import Mapping

from pathspec import GitIgnoreSpec

from sayso import syntax
from sayso.checks.config_changes import steers_the_gate
from sayso.checks.context import Context
from sayso.checks.kinds import FileKind
from sayso.checks.regression import fail_before
from sayso.git import FileChange
from sayso.report import Result, Tier, Verdict, count

LOW_LINES = 50
_WORDS = r"(^|[/_.-])({})([/_.-]|$)"
_HIGH_PATHS = {
    "a migration": r"(^|/)(migrations?|migrate|alembic)/|(^|/)schema\.(sql|prisma|rb)$",
    "deployment or infrastructure": (
        r"(^|/)(deploy\w*|infra\w*|terraform|k8s|kubernetes|helm|ansible)([/.]|$)|\.tf(vars)?$"
        r"|(^|/)(Dockerfile[^/]*|(docker-)?compose[^/]*\.ya?ml|Procfile|fly\.toml|serverless\.yml)$"
    ),
    "CI": r"^\.(circleci|buildkite)/|^(Jenkinsfile|azure-pipelines\.yml|\.travis\.yml)$",
    "authentication": _WORDS.format(
        r"o?auth[nz]?|authenticat\w+|authori[sz]\w+|login|passwords?|permissions?|rbac|sso|jwt"
    ),
    "billing": _WORDS.format(r"billing|payments?|stripe"),
}
_ONE_WAY = re.compile(r"\b(DROP\s+(TABLE|COLUMN|DATABASE|SCHEMA)|TRUNCATE\s+TABLE)\b", re.I)


def choose_tier(context: Context, checked: Result) -> tuple[Tier, str]:
    """The highest of what the content, the built-in paths and the configured paths say."""
    tiers = [_by_content(context, checked)]
    for tier in (Tier.LOW, Tier.NORMAL, Tier.HIGH):
        listed = GitIgnoreSpec.from_lines(getattr(context.config.tiers, tier).paths)
        if path := next(iter(listed.match_files(context.kinds)), None):
            tiers.append((tier, f"{path} is in tiers.{tier}.paths"))
    return max(tiers, key=lambda choice: choice[0].rank)


def _by_content(context: Context, checked: Result) -> tuple[Tier, str]:
    kinds, code = context.kinds, {path for f in context.code for path in (f.path, f.old_path)}
    for path, kind in kinds.items():
        if steers_the_gate(path):
            return Tier.HIGH, f"{path} steers the gate"
        for what, pattern in _HIGH_PATHS.items():
            if (path in code or kind is FileKind.META) and re.search(pattern, path, re.IGNORECASE):
                return Tier.HIGH, f"{path} touches {what}"
    for file in context.code:
        if any(_ONE_WAY.search(line) for _, line in file.added()):
            return Tier.HIGH, f"{file.path} destroys data"
    trivial = GitIgnoreSpec.from_lines(context.config.tiers.trivial.paths)
    if all(
        trivial.match_file(file.path) or _is_prose(file, kinds) for file in context.change.files
    ):
        return Tier.TRIVIAL, "only prose and comments changed"
    lines = sum(max(len(file.added()), len(file.removed())) for file in context.code)
    proven = any(c.name == fail_before.NAME and c.verdict is Verdict.PASS for c in checked.checks)
    proven = proven and all(finding.rule != "no-failing-test" for finding in checked.findings)
    size = count(lines, "changed source line")
    if lines <= LOW_LINES and proven:
        return Tier.LOW, f"{size}, with a test that fails before"
    return Tier.NORMAL, size if proven else f"{size}, with no test that fails before"


def _is_prose(file: FileChange, kinds: Mapping[str, FileKind]) -> bool:
    if kinds[file.path] is kinds[file.old_path] is FileKind.PROSE:
        return True
    same_file = (
        file.old and file.new and file.path == file.old_path and file.old.mode == file.new.mode
    )
    readable = same_file and file.new_bytes and kinds[file.path] is not FileKind.META
    return bool(readable) and syntax.same_code(file.path, file.old_text, file.new_text)
