"""Filling in the prompt templates. Whatever the author could have written goes inside markers."""

import os
import re
import textwrap
import tomllib
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import cache
from importlib import resources
from string import Template

from sayso.checks.coverage.summary import lines_summary
from sayso.config.schema import PanelConfig
from sayso.llm import estimate_tokens
from sayso.mask import MARKER, mask
from sayso.panel.diff import PromptFile, one_line, split
from sayso.panel.review_input import ReviewInput
from sayso.report import Finding, Report, Repro

_LISTED = 30  # findings of the checks, and names of files in other parts
_NOTES_TOKENS = 500  # for what a part, or a second request, adds
_NO_REQUIREMENTS = (
    "# Requirements\n\nNone were given. Judge the work by what it evidently sets out to do, and do "
    'not invent any. The checklist item "requirements" does not apply: answer "pass".'
)


@dataclass(frozen=True, kw_only=True)
class Brief:
    """What every reviewer is told."""

    reviewed: ReviewInput
    panel: PanelConfig
    requirements: Sequence[str] = ()
    checked: Report | None = None
    earlier: Sequence[Finding] = ()  # what the round before left open


def lenses(panel: PanelConfig) -> Mapping[str, str]:
    built_in: dict[str, str] = tomllib.loads(_template("lenses.toml").template)
    return built_in | panel.lenses


def parts(brief: Brief, emphasis: Sequence[str], tokens: int) -> list[list[PromptFile]]:
    """The work in parts whose prompts fit in `tokens`; none if the rest leaves it no room."""
    room = tokens - estimate_tokens(review_prompt(brief, emphasis, [])) - _NOTES_TOKENS
    return split(brief.reviewed.pieces, room) if room >= _NOTES_TOKENS else []


def review_prompt(
    brief: Brief, emphasis: Sequence[str], part: Sequence[PromptFile], again: str = ""
) -> str:
    """`again` says what was wrong with the reviewer's first reply."""
    token, known = os.urandom(8).hex(), lenses(brief.panel)
    sections = [_requirements(brief, token), *_results(brief, token), _work(brief, part, token)]
    if again:
        again = (
            "\n# A second try\n\nYour first reply could not be counted, for the reason below. "
            'Look again. If you have no blocking finding that holds, do not vote "no-go".\n\n'
            + _fenced("reason", mask(again)[:1000], token)
        )
    return _template(f"{brief.reviewed.kind}.md").substitute(
        data=_data(token),
        project="\n".join(_project(brief.panel)),
        lenses="\n\n".join(f"{name}: {known[name]}" for name in emphasis),
        material="\n\n".join(sections),
        reply=_template("reply.md").template.rstrip(),
        again=again,
    )


def confirm_prompt(brief: Brief, finding: Finding, part: Sequence[PromptFile]) -> str:
    """It holds the test and its failure, and nothing else of what its writer said."""
    token = os.urandom(8).hex()
    repro = finding.repro or Repro("", "")
    only = f"\nOf the tests in it, judge this one alone: {repro.case}" if repro.case else ""
    test = f"{repro.path}{only}\n\n{repro.content}"
    sections = [
        _requirements(brief, token),
        _work(brief, part, token),
        f"# The test\n\n{_fenced('test', test, token)}",
        f"# How it fails\n\n{_fenced('failure', finding.evidence, token)}",
    ]
    return _template("confirm.md").substitute(data=_data(token), material="\n\n".join(sections))


def blind_prompt(requirements: Sequence[str], runners: Sequence[str], most: int, again: str) -> str:
    """It takes no `Brief`, so nothing of the change can reach it."""
    token = os.urandom(8).hex()
    if again:
        reason = _fenced("reason", mask(again)[:30_000], token)
        again = (
            "\nYour first reply could not be used on today's code, for the reason below. Fix "
            f"that, and give all of your files again.\n\n{reason}\n"
        )
    asked = _fenced("requirements", "\n\n".join(requirements), token)
    return _template("blind.md").substitute(
        data=_data(token),
        runners=", ".join(map(one_line, runners[:_LISTED])),
        requirements=f"# Requirements\n\nIn the asker's words.\n\n{asked}",
        most=most,
        again=again,
    )


@cache
def _template(name: str) -> Template:
    return Template((resources.files("sayso.panel") / "prompts" / name).read_text("utf-8"))


def _data(token: str) -> str:
    return _template("data.md").substitute(token=token, marker=MARKER).rstrip()


def _fenced(name: str, text: str, token: str) -> str:
    """Masked here, whatever its source: a test's error can hold any value that the test read."""
    return f"<<<BEGIN {name} {token}>>>\n{mask(text).rstrip()}\n<<<END {name} {token}>>>"


def _project(panel: PanelConfig) -> Iterator[str]:
    yield from (f"- project-{n}: {mask(text)}" for n, text in enumerate(panel.checklist, 1))
    if panel.rules:
        yield "\n# The project's rules\n\nWhere the work breaks one, that is a blocking finding.\n"
        yield from (f"- {mask(rule)}" for rule in panel.rules)


def _requirements(brief: Brief, token: str) -> str:
    if not brief.requirements:
        return _NO_REQUIREMENTS
    numbered = "\n".join(f"{n}. {text}" for n, text in enumerate(brief.requirements, 1))
    return (
        "# Requirements\n\nWhat the author was asked for, in the asker's words. Answer each by its "
        'number. One that is only background, or that a later one replaces, gets "pass".\n\n'
        + _fenced("requirements", numbered, token)
    )


def _results(brief: Brief, token: str) -> Iterator[str]:
    if checked := brief.checked:
        lines = [f"{c.name}: {c.verdict}. {c.summary}"[:300] for c in checked.checks]
        lines += dict.fromkeys(f"tests are run with {cell.suite}" for cell in checked.cells)
        lines += filter(None, [lines_summary(checked.lines, _LISTED)[:3000]])
        lines += _routes(checked)
        lines += map(_described, checked.findings[:_LISTED])
        yield (
            "# What the checks found\n\nA program ran these. Do not repeat its findings, but "
            "follow up its notes. Look hardest at what was never run or not reached.\n\n"
            + _fenced("checks", "\n".join(lines), token)
        )
    if brief.earlier:
        listed = "\n".join(f"{finding.id} {_described(finding)}" for finding in brief.earlier)
        yield (
            "# Open findings of an earlier round\n\nThe work has been edited since. Say of each, "
            "by its id, whether it is fixed; one that was mistaken counts as fixed. Give any that "
            f"remains as a finding again.\n\n{_fenced('earlier', listed, token)}"
        )


def _routes(checked: Report) -> list[str]:
    changed = [route for route in checked.routes if route.changed][:_LISTED]
    return [f"route {r.route[:200]}: {r.status} {r.cause or ''}".rstrip() for r in changed]


def _described(finding: Finding) -> str:
    status = "dismissed by a person" if finding.dismissed else finding.severity
    head = f"({status}) {finding.path or ''}:{finding.line or ''} {finding.message[:600]}"
    return f"{head}\n{textwrap.indent(finding.evidence[:800], '    ')}".rstrip()


def _work(brief: Brief, part: Sequence[PromptFile], token: str) -> str:
    name = "diff" if brief.reviewed.kind == "change" else "document"
    text, note = "\n".join(piece.text for piece in part), ""
    if list(part) != list(brief.reviewed.pieces):
        note = (
            "The work is too large for one request, so this is one part of it, and the other parts "
            "are reviewed apart. Vote on this part. Your working directory holds all of the work: "
            "look there before you call anything missing.\n\n"
        )
        included = {piece.path for piece in part}
        others = [one_line(p.path) for p in brief.reviewed.pieces if p.path not in included]
        text += re.sub(r"(?s)^(.{800}).+", r"\1 ...", f"\nIn other parts: {', '.join(others)}")
    return f"# The {name}\n\n{note}{_fenced(name, text, token)}"
