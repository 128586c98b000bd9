"""The project's hard rules: patterns that no added line may hold, and paths that may not change."""

import json
import sys
from collections.abc import Callable, Iterator
from dataclasses import dataclass

from pathspec import GitIgnoreSpec

from sayso import process
from sayso.checks.context import Context
from sayso.checks.lines import added_lines, quote
from sayso.config.schema import HardRule
from sayso.errors import CannotCheck
from sayso.git import Change
from sayso.report import Finding, NotChecked, Result, Verdict, advisory, blocking, count, result

NAME = "rules"
MAX_FINDINGS = 10  # for each rule
PATTERN_SECONDS = 5.0

# A search cannot be interrupted in the process that runs it, and some patterns never finish.
_SEARCH = """
import json, re, sys
pattern, lines = json.load(sys.stdin)
search = re.compile(pattern).search
print("".join("1" if search(line) else "0" for line in lines))
"""


@dataclass(frozen=True)
class _Breach:
    path: str
    line: int | None
    text: str  # the line, or what happened to the file


def check(context: Context) -> Result:
    rules = context.config.rules
    if not rules:
        return Result()
    findings: list[Finding] = []
    not_checked: list[NotChecked] = []
    broken = total = 0
    for rule in rules:
        try:
            breaches = _breaches(context.change, rule, not_checked)
        except CannotCheck as error:
            not_checked.append(NotChecked(f'the rule "{rule.message}"', str(error)))
            continue
        broken, total = broken + bool(breaches), total + len(breaches)
        findings += [_finding(rule, breach) for breach in breaches[:MAX_FINDINGS]]
    if broken:
        summary = f"{count(broken, 'rule')} broken in {count(total, 'place')}"
    else:
        summary = not_checked[0].why if not_checked else f"{count(len(rules), 'rule')} followed"
    floor = Verdict.UNVERIFIED if not_checked else Verdict.PASS
    return result(NAME, summary, findings, dict.fromkeys(not_checked), floor=floor)


def _breaches(change: Change, rule: HardRule, not_checked: list[NotChecked]) -> list[_Breach]:
    covers = _scope(rule)
    if rule.pattern is None:
        return list(_touched(change, covers))
    lines = []
    for file in change.files:
        if file.new and covers(file.path):
            if file.too_large:
                not_checked.append(NotChecked(file.path, "too large for the rules"))
            # All of a file is new to a rule when the file moves into the rule's paths.
            added = added_lines(file, whole=not covers(file.old_path))
            lines += [_Breach(file.path, *line) for line in added]
    return _matching(change, rule.pattern, lines) if lines else []


def _scope(rule: HardRule) -> Callable[[str], bool]:
    if not rule.paths:
        return lambda path: path != "sayso.toml"  # which spells out what it forbids
    return GitIgnoreSpec.from_lines(rule.paths).match_file


def _touched(change: Change, covers: Callable[[str], bool]) -> Iterator[_Breach]:
    for file in change.files:
        if file.old_path != file.path:
            if covers(file.old_path) or covers(file.path):
                yield _Breach(file.path, None, f"moved from {file.old_path}")
        elif covers(file.path):
            what = "deleted" if not file.new else "changed" if file.old else "added"
            yield _Breach(file.path, None, what)


def _matching(change: Change, pattern: str, lines: list[_Breach]) -> list[_Breach]:
    done = process.run(
        [sys.executable, "-I", "-S", "-W", "ignore", "-c", _SEARCH],
        cwd=change.repository.root,
        env=process.project_environment(),
        timeout=PATTERN_SECONDS + len(lines) / 50_000,
        stdin=json.dumps([pattern, [line.text for line in lines]]).encode(),
        keep=len(lines) + 4096,
        separate_stderr=True,
    )
    if done.timed_out:
        raise CannotCheck(
            f"The pattern {pattern} did not finish in {done.seconds:.0f} s. Simplify it in "
            "sayso.toml: a repetition inside a repetition, as in (a+)+, is the usual cause."
        )
    if not done.ok:
        raise CannotCheck(f"The pattern {pattern} could not run: {process.tail(done.stderr, 1)}")
    hits = zip(lines, done.output.strip(), strict=True)
    return [line for line, hit in hits if hit == "1"]


def _finding(rule: HardRule, breach: _Breach) -> Finding:
    evidence = quote(breach.text)
    return blocking(
        advisory(
            NAME,
            "forbidden-pattern" if rule.pattern else "forbidden-path",
            rule.message,
            path=breach.path,
            line=breach.line,
            evidence=evidence,
            subject=f"{rule.pattern}: {evidence}" if rule.pattern else breach.path,
        )
    )
