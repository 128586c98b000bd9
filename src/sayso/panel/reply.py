"""A reviewer's words as a typed reply. Pure functions."""

import json
import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from typing import Any

from sayso.report import Answered, Repro, Vote

MAX_CHARACTERS = 1_000_000
MAX_FINDINGS = 100
_MAX_OBJECTS = 500  # places at which JSON seems to start

_START = re.compile(r'\{\s*"|<(think|thinking|thought|reasoning)>', re.IGNORECASE)
_REPLY = re.compile(r'\{\s*"(vote|checklist|findings)"', re.IGNORECASE)
_EXAMPLE = re.compile(
    r"\b(example|e\.g|for instance|such as|looks? like|format|schema|shape|template)\b"
    r"[^.!?\n]{0,80}[.,]?\s*(```\w*|`)?\s*\Z",
    re.IGNORECASE,
)
_ONLY_AN_EXAMPLE = re.compile(r"\b(example|e\.g\.)[:,]?\s*(```\w*|`)?\s*\Z", re.IGNORECASE)
_DID_NOT_READ = re.compile(
    r"(?:^|[.!:;,]\s|\b(?:I|we) )(?:(?:was|were|am) )?"
    r"(?:could ?n[o'’]t|can ?not|can['’]t|unable to|not able to|failed to|did ?n[o'’]t) "
    r"(?:read|access|open|see|view|load|receive) (?:the |any |this )?"
    r"(?:diff|change|patch|code)s?\b",
    re.IGNORECASE | re.MULTILINE,
)
_BROKEN = "The reply's JSON is cut off or broken."
_CONFLICT = "The reply holds answers that conflict."
_VOTES = {"go": Vote.GO, "nogo": Vote.NO_GO, "unknown": Vote.UNKNOWN}
_ANSWERS = {
    **dict.fromkeys(("pass", "passed", "fixed", "met", "n/a", "notapplicable"), "pass"),
    **dict.fromkeys(("fail", "failed", "open", "unmet", "notmet"), "fail"),
}


def _closed(**properties: object) -> dict[str, object]:
    """Some providers take only a schema in which every key is required, and no other allowed."""
    closed = {"required": list(properties), "additionalProperties": False}
    return {"type": "object", "properties": properties, **closed}


def _one_of(*words: str) -> dict[str, object]:
    return {"type": "string", "enum": list(words)}


_TEXT = {"type": "string"}
_ANSWERED = {
    "type": "array",
    "items": _closed(item=_TEXT, answer=_one_of("pass", "fail", "unknown"), why=_TEXT),
}
_FINDING = _closed(
    path=_TEXT,
    line={"type": "integer"},
    quote=_TEXT,
    item=_TEXT,
    severity=_one_of("blocking", "advisory"),
    message=_TEXT,
    cause=_TEXT,
    repro={"anyOf": [_closed(path=_TEXT, content=_TEXT), {"type": "null"}]},
)
# The vote comes last, so that a model gives its reasons before it commits itself.
SCHEMA = _closed(
    checklist=_ANSWERED,
    requirements=_ANSWERED,
    earlier=_ANSWERED,
    findings={"type": "array", "items": _FINDING},
    vote=_one_of("go", "no-go", "unknown"),
)


class Malformed(Exception):
    """The text holds no single answer."""


@dataclass(frozen=True, kw_only=True)
class RawFinding:
    """A finding as a reviewer gave it, before anyone has looked for its quote."""

    message: str
    blocking: bool = True
    path: str = ""
    line: int | None = None
    quote: str = ""
    item: str = ""
    cause: str = ""
    repro: Repro | None = None


@dataclass(frozen=True, kw_only=True)
class Reply:
    vote: Vote
    findings: tuple[RawFinding, ...] = ()
    checklist: tuple[Answered, ...] = ()
    requirements: tuple[Answered, ...] = ()
    earlier: tuple[Answered, ...] = ()
    model: str = ""  # who answered, if a command says so
    unread: bool = False  # it admits that it did not see the work


def parse_reply(text: str) -> Reply:
    """The one answer in a text, which may also hold prose, thinking and examples."""
    if len(text) > MAX_CHARACTERS:
        raise Malformed(f"The reply is over {MAX_CHARACTERS:,} characters.")
    found = list(_answers(text))
    if not found:
        start = " ".join(text.split())[:300]
        raise Malformed(f"The reply holds no JSON object with a vote. It begins: {start}")
    *before, (lead_in, last, end) = found
    if not before and _ONLY_AN_EXAMPLE.search(lead_in[-200:]):
        raise Malformed("The reply holds an example, and no answer.")
    real = [_reply(each) for prose, each, _ in before if not _EXAMPLE.search(prose[-200:])]
    reply = _merged(real, _reply(last))
    return replace(reply, unread=_did_not_read(reply, [lead_in, text[end:], *last.values()]))


def _merged(others: Sequence[Reply], last: Reply) -> Reply:
    if any(other.vote is not last.vote for other in others):
        raise Malformed(_CONFLICT)
    findings = dict.fromkeys(each for reply in (*others, last) for each in reply.findings)
    return replace(last, findings=(*sorted(findings, key=lambda f: not f.blocking),)[:MAX_FINDINGS])


def _did_not_read(reply: Reply, prose: Sequence[object]) -> bool:
    remarks = [*map(_text, prose), *(answered.why for answered in reply.checklist)]
    remarks += [each.message for each in reply.findings if not each.quote]
    return any(map(_DID_NOT_READ.search, remarks))


def _answers(text: str) -> Iterator[tuple[str, dict[str, Any], int]]:
    """Each object with a vote: the prose that leads to it, the object, and where it ends."""
    decoder = json.JSONDecoder(strict=False, object_pairs_hook=_without_two_votes)
    at = prose = 0
    broken = False  # what may be the answer cannot be read, and no other has followed
    for _ in range(_MAX_OBJECTS):
        start = _START.search(text, at)
        if start is None:
            if broken:
                raise Malformed(_BROKEN)
            return
        if start[1]:
            at = _end_of_thinking(text, start)
            continue
        try:
            value, end = decoder.raw_decode(text, start.start())
        except RecursionError as error:
            raise Malformed("The reply's JSON nests too deeply.") from error
        except ValueError as error:
            if _REPLY.match(text, start.start()):
                # Only an example may be loose. An object inside a broken reply is not the reply.
                if not _EXAMPLE.search(text[prose : start.start()][-200:]):
                    raise Malformed(_BROKEN) from error
                broken, prose = True, start.end()
            at = start.end()
            continue
        if _word(value.get("vote")) in _VOTES:
            yield text[prose : start.start()], value, end
            prose, broken = end, False
        at = end if "vote" in value else start.end()
    raise Malformed(f"The reply holds over {_MAX_OBJECTS} pieces of JSON.")


def _end_of_thinking(text: str, start: re.Match[str]) -> int:
    if closing := re.compile(f"</{start[1]}>", re.IGNORECASE).search(text, start.end()):
        return closing.end()
    raise Malformed("The reply stops in the middle of its thinking.")


def _without_two_votes(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    keys = [key.lower() for key, _ in pairs]
    if keys.count("vote") > 1 or keys.count("findings") > 1:
        raise Malformed(_CONFLICT)
    return {key.lower(): value for key, value in pairs}


def _reply(fields: dict[str, Any]) -> Reply:
    findings = fields.get("findings")
    if not isinstance(findings, list) or not all(isinstance(each, dict) for each in findings):
        raise Malformed('The reply is malformed: "findings" must be a list of objects.')
    return Reply(
        vote=_VOTES[_word(fields["vote"])],
        findings=tuple(map(_raw_finding, findings)),
        checklist=_answered(fields.get("checklist")),
        requirements=_answered(fields.get("requirements")),
        earlier=_answered(fields.get("earlier")),
        model=_text(fields.get("model")),
    )


def _raw_finding(fields: dict[str, Any]) -> RawFinding:
    line = re.match(r"\d{1,9}", _text(fields.get("line")))
    test = fields["repro"] if isinstance(fields.get("repro"), dict) else {}
    content = _text(test.get("content"))
    return RawFinding(
        message=_text(fields.get("message")),
        # A severity that is not known may well be a grave one.
        blocking=_word(fields.get("severity")) != "advisory",
        path=_text(fields.get("path")),
        line=int(line[0]) or None if line else None,
        quote=_text(fields.get("quote")),
        item=_text(fields.get("item")).lower(),
        cause=_text(fields.get("cause")),
        repro=Repro(_text(test.get("path")), f"{content}\n") if content else None,
    )


def _answered(entries: object) -> tuple[Answered, ...]:
    return tuple(
        Answered(
            _text(entry.get("item")).lower(),
            _ANSWERS.get(_word(entry.get("answer")), "unknown"),
            _text(entry.get("why")),
        )
        for entry in (entries[:1000] if isinstance(entries, list) else ())
        if isinstance(entry, dict)
    )


def _text(value: object) -> str:
    text = str(value).strip() if isinstance(value, str | int) else ""
    return text.encode(errors="replace").decode()  # JSON can spell half of a surrogate pair


def _word(value: object) -> str:
    return re.sub(r"[\s_-]", "", _text(value).lower())
