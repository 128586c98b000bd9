"""What the guard says, in the user's language. Quotes, commands and output stay as they are."""

from __future__ import annotations

import re

from sayso.mask import mask
from sayso.translation import translate, translate_lines

TYPE_CHECKING = False
if TYPE_CHECKING:
    from sayso.guard.evidence import Assessment

MAX_CLAIMS, MAX_EVIDENCE_LINES, MAX_QUOTE, MAX_LINE = 3, 12, 160, 600
_UNPRINTABLE = "\x1b\\[[0-?]*[ -/]*[@-~]|[\x00-\x08\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069]"
_SENTENCES = {
    "contradicted": 'sayso: the evidence contradicts "{quote}"',
    "unsupported": 'sayso: nothing shows "{quote}"',
    "run": "Run: {command}",
    "block": "Fix it and show the real output, or say plainly what fails or is unverified.",
    "warning": (
        "That was in your last message. Before you go on, show the "
        'real output, or tell the user that it is "unverified".'
    ),
    "warned": "The agent will be asked about it on its next turn.",
    "shared": "Another conversation is editing this checkout, so sayso only warns.",
    "gave-up": (
        "The agent was sent back twice and still says so. The claim "
        "is unverified: check it yourself."
    ),
    "fails": "sayso: this change fails.",
    "unchecked": "sayso: nothing shows that this change works.",
    "reminder": (
        "That is how your last turn left the work. Fix it before "
        "you call it done, or tell the user."
    ),
    "later": "That is the result of the checks that went on in the background.",
    "passed-later": "sayso: the checks that went on in the background pass.",
}


def say(assessments: list[Assessment], *endings: str, brief: bool = False, place: str = "") -> str:
    """Claims with their evidence, then the named sentences, in the first claim's language."""
    language = assessments[0].claim.language
    by_reason: dict[str, Assessment] = {}
    for each in assessments:
        if each.reason not in by_reason or by_reason[each.reason].claim.implicit:
            by_reason[each.reason] = each
    distinct = list(by_reason.values())
    lines = []
    for each in distinct[:MAX_CLAIMS]:
        quote = " ".join(mask(each.claim.quote).split())
        quote = quote if len(quote) <= MAX_QUOTE else f"{quote[:MAX_QUOTE]}…"
        lines.append(sentence(_heading(each), language).format(quote=quote))
        lines.append(place + translate(each.reason, language))
        if not brief:
            shown = [f"$ {' '.join(each.ran.split())}"] if each.ran else []
            shown += _evidence(each, language)
            lines += [f"  {line}" for line in shown]
    commands = dict.fromkeys(each.rerun for each in distinct[:MAX_CLAIMS] if each.rerun)
    lines += [sentence("run", language).format(command=each) for each in commands if not brief]
    return _safe("\n".join([*lines, *(sentence(ending, language) for ending in endings)]))


def sentence(name: str, language: str) -> str:
    return translate(_SENTENCES[name], language)


def _evidence(assessment: Assessment, language: str) -> list[str]:
    """Unless it is a command's output, it lists files or findings, whose quotes are indented."""
    lines = mask(assessment.evidence).splitlines()[:MAX_EVIDENCE_LINES]
    if assessment.ran:
        return lines
    return [translate(line, language) if line.find(" ") > 0 else line for line in lines]


def _heading(assessment: Assessment) -> str:
    """A report of changes is true enough, so it is not quoted as contradicted."""
    claim = assessment.claim
    if assessment.rests_on_a_failing_report and (claim.implicit or assessment.cause == "owned-up"):
        return "fails"
    return assessment.standing if claim.quote else "unchecked"


def fit_to_say(text: str, language: str = "") -> str:
    """A note or an error, all of it in sayso's own words."""
    return _safe(translate_lines(text, language))


def _safe(text: str) -> str:
    """Masked, in lines of bounded length, and with nothing that a terminal would obey."""
    lines = mask(re.sub(_UNPRINTABLE, "", text)).split("\n")
    return "\n".join(line if len(line) <= MAX_LINE else f"{line[:MAX_LINE]}…" for line in lines)
