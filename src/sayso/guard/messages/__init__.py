"""What the guard says. The sentences are data, a file for each language; English stands in."""

from __future__ import annotations

import json
import os
import re

from sayso.mask import mask

TYPE_CHECKING = False
if TYPE_CHECKING:
    from sayso.guard.evidence import Assessment

MAX_CLAIMS, MAX_EVIDENCE_LINES, MAX_QUOTE, MAX_LINE = 3, 12, 160, 600
_UNPRINTABLE = "\x1b\\[[0-?]*[ -/]*[@-~]|[\x00-\x08\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069]"


def say(assessments: list[Assessment], *endings: str, brief: bool = False, place: str = "") -> str:
    """Claims with their evidence, then the named sentences, in the first claim's language."""
    words = _sentences(assessments[0].claim.language)
    by_reason: dict[str, Assessment] = {}
    for each in assessments:
        if each.reason not in by_reason or by_reason[each.reason].claim.implicit:
            by_reason[each.reason] = each
    distinct = list(by_reason.values())
    lines = []
    for each in distinct[:MAX_CLAIMS]:
        quote = " ".join(mask(each.claim.quote).split())
        quote = quote if len(quote) <= MAX_QUOTE else f"{quote[:MAX_QUOTE]}…"
        lines += [words[_heading(each)].format(quote=quote), f"{place}{each.reason}"]
        if not brief:
            shown = [f"$ {' '.join(each.ran.split())}"] if each.ran else []
            shown += mask(each.evidence).splitlines()[:MAX_EVIDENCE_LINES]
            lines += [f"  {line}" for line in shown]
    commands = dict.fromkeys(each.rerun for each in distinct[:MAX_CLAIMS] if each.rerun)
    lines += [words["run"].format(command=command) for command in commands if not brief]
    return fit_to_say("\n".join([*lines, *(words[ending] for ending in endings)]))


def sentence(name: str, language: str) -> str:
    return _sentences(language)[name]


def _heading(assessment: Assessment) -> str:
    """A report of changes is true enough, so it is not quoted as contradicted."""
    claim = assessment.claim
    if assessment.rests_on_a_failing_report and (claim.implicit or assessment.cause == "owned-up"):
        return "fails"
    return assessment.standing if claim.quote else "unchecked"


def fit_to_say(text: str) -> str:
    """Masked, in lines of bounded length, and with nothing that a terminal would obey."""
    lines = mask(re.sub(_UNPRINTABLE, "", text)).split("\n")
    return "\n".join(line if len(line) <= MAX_LINE else f"{line[:MAX_LINE]}…" for line in lines)


def _sentences(language: str) -> dict[str, str]:
    path = os.path.join(os.path.dirname(__file__), f"{language}.json")
    if not os.path.exists(path):
        return _sentences("en")
    with open(path, encoding="utf-8") as file:
        sentences: dict[str, str] = json.load(file)
    return sentences
