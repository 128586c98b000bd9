"""Replies that look like success and are not, and errors that are safe to show."""

import json
import re
from dataclasses import replace

from sayso.agents.headless import Answer, FailureCause, ModelFailure, failure
from sayso.mask import mask

# A notice or a refusal is short. Longer prose is a reply, for the caller to judge.
_NOTICE_LENGTH = 600
_MESSAGE_LENGTH = 1000
_REFUSAL = re.compile(
    r"\bI(?:['’]m| am)? ?(?:can['’]?t|cannot|won['’]t|will not|unable to|not able to)"
    r" (?:help|assist|comply|review|provide|do)|\bI must (?:decline|refuse)",
    re.IGNORECASE,
)
_NOTICES = (FailureCause.QUOTA, FailureCause.RATE_LIMIT, FailureCause.LOGIN)


def judge(answer: Answer) -> Answer:
    """The answer, with an error if its text is no reply at all."""
    return answer if answer.error else replace(answer, error=_fault(answer.text.strip()))


def without_secrets(error: ModelFailure) -> ModelFailure:
    """Providers echo the key that they reject."""
    return ModelFailure(error.cause, mask(error.message)[:_MESSAGE_LENGTH])


def _fault(text: str) -> ModelFailure | None:
    if not text:
        return ModelFailure(FailureCause.EMPTY, "The reply is empty.")
    if "{" in text:
        return _json_fault(text.removeprefix("```json").lstrip())
    if len(text) > _NOTICE_LENGTH:
        return None
    if (cause := failure(text).cause) in _NOTICES:
        return ModelFailure(cause, f"A notice came in place of a reply: {text}")
    if _REFUSAL.search(text):
        return ModelFailure(FailureCause.REFUSED, f"The model refused: {text}")
    return None


def _json_fault(text: str) -> ModelFailure | None:
    if not text.startswith("{"):
        return None
    try:
        reply = json.loads(text, strict=False)
    except json.JSONDecodeError as error:
        if error.pos >= len(text) or error.msg.startswith("Unterminated string"):
            return ModelFailure(FailureCause.CUT_OFF, "The reply stops in the middle of its JSON.")
        return None
    except (RecursionError, ValueError):
        return None
    if reply.get("error") and reply.keys() <= {"error", "type", "code", "message", "request_id"}:
        return failure(f"An error came in place of a reply: {text}")
    return None
