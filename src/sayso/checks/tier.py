"""How much is at stake in a change, and why."""

import re
from collections.abc import Iterator, Mapping, Sequence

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
    change, config, kinds, code = context.change, context.config, context.kinds, context.code
    trivial = GitIgnoreSpec.from_lines(config.tiers.trivial.paths)
    if reason := next(_high_stakes(kinds, code), ""):
        tiers = [(Tier.HIGH, reason)]
    elif all(trivial.match_file(file.path) or _is_prose(file, kinds) for file in change.files):
        tiers = [(Tier.TRIVIAL, "only prose and comments changed")]
    else:
        tiers = [_by_size(code, checked)]
    for tier in (Tier.LOW, Tier.NORMAL, Tier.HIGH):
        listed = GitIgnoreSpec.from_lines(getattr(config.tiers, tier).paths)
        if path := next(iter(listed.match_files(kinds)), None):
            tiers.append((tier, f"{path} is in tiers.{tier}.paths"))
    return max(tiers, key=lambda choice: choice[0].rank)


def _high_stakes(kinds: Mapping[str, FileKind], code: Sequence[FileChange]) -> Iterator[str]:
    acting = {path for file in code for path in (file.path, file.old_path)}
    for path, kind in kinds.items():
        if steers_the_gate(path):
            yield f"{path} steers the gate"
        if path in acting or kind is FileKind.META:
            touched = (what for what, paths in _HIGH_PATHS.items() if re.search(paths, path, re.I))
            yield from (f"{path} touches {what}" for what in touched)
    for file in code:
        if any(_ONE_WAY.search(line) for _, line in file.added()):
            yield f"{file.path} destroys data"


def _by_size(code: Sequence[FileChange], checked: Result) -> tuple[Tier, str]:
    lines = sum(max(len(file.added()), len(file.removed())) for file in code)
    size = count(lines, "changed source line")
    if not _is_proven(checked):
        return Tier.NORMAL, f"{size}, with no test that fails before"
    if lines > LOW_LINES:
        return Tier.NORMAL, size
    return Tier.LOW, f"{size}, with a test that fails before"


def _is_proven(checked: Result) -> bool:
    ran = any(c.name == fail_before.NAME and c.verdict is Verdict.PASS for c in checked.checks)
    return ran and all(finding.rule != "no-failing-test" for finding in checked.findings)


def _is_prose(file: FileChange, kinds: Mapping[str, FileKind]) -> bool:
    if kinds[file.path] is kinds[file.old_path] is FileKind.PROSE:
        return True
    same_file = (
        file.old and file.new and file.path == file.old_path and file.old.mode == file.new.mode
    )
    readable = same_file and file.new_bytes and kinds[file.path] is not FileKind.META
    return bool(readable) and syntax.same_code(file.path, file.old_text, file.new_text)
