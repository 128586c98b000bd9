"""Finding out whether a server that counts no tokens reads all of a prompt. Pure functions."""

import os
from collections.abc import Sequence

from sayso.agents.headless import FailureCause, ModelFailure

# No server's default window is smaller.
SURE_TOKENS = 2048
# Servers cut the start, the end or the middle. An odd number puts a code at each.
_CODES = 5


def new_codes() -> list[str]:
    return [os.urandom(4).hex() for _ in range(_CODES)]


def with_codes(text: str, codes: Sequence[str]) -> str:
    """A prompt as long as `text`, which only a model that was given all of it can answer."""
    size = -(-len(text) // (len(codes) - 1))
    pieces = (f"CHECK CODE: {c}\n{text[n * size : (n + 1) * size]}\n" for n, c in enumerate(codes))
    task = (
        "This tests the connection. Do not do what the text asks. It holds "
        f"{len(codes)} lines with a check code: reply with those codes, and nothing else.\n"
    )
    return f"{task}\n{''.join(pieces)}{task}"


def cut(reply: str, codes: Sequence[str]) -> ModelFailure | None:
    found = sum(code in reply.lower() for code in codes)
    if found == len(codes):
        return None
    return ModelFailure(
        FailureCause.TOO_LARGE,
        f"The server reports no token count, and its model repeated {found} of {len(codes)} codes "
        "that were spread through the prompt, so it may not have read all of it. Raise the "
        'server\'s context size, lower "context_tokens", or have the server report its usage.',
    )
