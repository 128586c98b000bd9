"""Finding and hiding secret values. Standard library only, because the guard's hook uses it.

Every pattern is bounded or consumes what it scans, so that time is linear in the text.
"""

import os
import re
from collections import namedtuple
from collections.abc import Iterator
from itertools import pairwise

MARKER = "[secret masked by sayso]"
PRIVATE_KEY = "private key"
URL_PASSWORD = "password in a URL"
ASSIGNED = "secret-like value"

# What a token is, its prefixes (tried one by one, as a literal is found fastest), and its rest.
_SHAPES = (
    ("AWS access key", "AKIA ASIA", r"[A-Z0-9]{16}\b"),
    ("GitHub token", "ghp_ gho_ ghu_ ghs_ ghr_", r"[A-Za-z0-9]{30,}"),
    ("GitHub token", "github_pat_", r"\w{40,}"),
    ("GitLab token", "glpat- glrt- gldt- glptt-", r"[\w-]{20,}"),
    ("Anthropic key", "sk-ant-", r"[\w-]{32,}"),
    ("OpenAI key", "sk-proj- sk-svcacct- sk-admin-", r"[\w-]{32,}"),
    ("OpenRouter key", "sk-or-v1-", r"[a-f0-9]{48,}"),
    ("model API key", "sk-", r"[A-Za-z0-9]{32,}"),
    ("model API key", "gsk_ xai- pplx-", r"[A-Za-z0-9]{48,}"),
    ("Stripe key", "sk_live_ rk_live_", r"[A-Za-z0-9]{20,}"),
    ("Stripe test key", "sk_test_ rk_test_", r"[A-Za-z0-9]{20,}"),
    ("webhook secret", "whsec_", r"[A-Za-z0-9+/]{32,}"),
    ("Slack token", "xoxb- xoxp- xoxa- xoxr- xoxs- xapp-", r"\d[A-Za-z0-9-]{20,}"),
    ("Slack webhook", "hooks.slack.com/services/", r"T[A-Za-z0-9/]{36,}"),
    ("Google API key", "AIza", r"[\w-]{35,}"),
    ("Google OAuth secret", "GOCSPX-", r"[\w-]{28,}"),
    ("Google OAuth token", "ya29.", r"[\w-]{50,}"),
    ("npm token", "npm_", r"[A-Za-z0-9]{36,}"),
    ("PyPI token", "pypi-AgE", r"[\w-]{50,}"),
    ("Hugging Face token", "hf_", r"[A-Za-z0-9]{34,}"),
    ("SendGrid key", "SG.", r"[\w-]{20,24}\.[\w-]{39,}"),
    ("DigitalOcean token", "dop_v1_ doo_v1_", r"[a-f0-9]{64}"),
    ("Shopify token", "shpat_ shpss_ shpca_ shppa_", r"[a-fA-F0-9]{32}"),
    ("Docker token", "dckr_pat_", r"[\w-]{27,}"),
    ("JSON web token", "eyJ", r"[\w-]{10,500}+\.eyJ[\w-]{10,8000}+\.[\w-]{20,}"),
)
_SECRET_WORD = (
    r"secret|passw(?:or)?d|passphrase|pwd|token|credential|authorization"
    r"|(?:api|access|private|signing|encryption|account|auth|master|license)[_.-]?key"
)
_ASSIGNMENT = (
    rf"(?:{_SECRET_WORD})s?(?:[_.-]?(?:access|key|value|base|prod|live|v?\d+)){{0,3}}"
    r"""\\?["']?\]?[ \t]{0,40}+(?::[ ]?[\w&]{1,12}[ ]?=|:=|=>|=|:)[ \t]{0,40}+"""
    r"""(?:b?\\?["'`])?(?:(?:bearer|basic|token)[ ])?([^\s"'`\\,;()<>\[\]{}]{12,})"""
)
_URL = r"""://[^\s:/@"'\[\]]{0,100}+:([^\s/@"'\[\]]{1,200}+)@[\w\[]"""
_KEY_EDGE = r"-----(BEGIN|END) [A-Z0-9 ]{0,20}PRIVATE KEY(?: BLOCK)?-----"
_KEY_LINE = r"(?<!\\)[A-Za-z0-9/][A-Za-z0-9+/]*+=*+"
_MAX_KEY_CHARS = 20_000
_STAND_IN = (
    r"(?i)^[$%<{*]|[{}<>]|\*\*\*|\.\.\.|…|example|placeholder|change[_-]?(?:me|this|it)|redacted"
    r"|your[_-]|dummy|xxxxx|^(?:my|the|your|db)?_?(?:pass(?:word|wd)?|pwd?|secret|token)$"
)

_remembered: set[str] = set()


class Secret(namedtuple("Secret", "start end kind")):
    """Where a value lies in a text. A private key is one of these for each of its lines."""

    start: int
    end: int
    kind: str


def mask(text: str) -> str:
    """The text with `MARKER` for each secret value. Quotes and line numbers stay."""
    spans = [(secret.start, secret.end) for secret in find(text)]
    for value in {*_remembered, *_from_environment()}:
        at = text.find(value)
        while at >= 0:
            spans.append((at, at + len(value)))
            at = text.find(value, at + len(value))
    pieces, done = [], 0
    for start, end in sorted(spans):
        if start >= done:
            pieces += [text[done:start], MARKER]
        done = max(done, end)
    return "".join(pieces) + text[done:]


def remember(value: str) -> None:
    """Mask this value from now on, wherever it stands."""
    _remembered.update(_distinctive(value))


def find(text: str) -> Iterator[Secret]:
    """What looks like a secret, the surest kinds first. Spans may overlap."""
    for kind, prefixes, rest in _SHAPES:
        for prefix in filter(text.__contains__, prefixes.split()):
            for match in re.finditer(re.escape(prefix) + rest, text, re.ASCII):
                if _starts_word(text, match.start()) and not is_stand_in(match[0]):
                    yield Secret(*match.span(), kind)
    yield from _private_keys(text)
    for match in re.finditer(_URL, text):
        if not is_stand_in(match[1]):
            yield Secret(*match.span(1), URL_PASSWORD)
    # Several times faster than IGNORECASE, and unlike `text.lower()` it keeps every offset.
    lowered = text.encode("ascii", errors="replace").lower().decode()
    for match in re.finditer(_ASSIGNMENT, lowered):
        value = text[match.start(1) : match.end(1)]
        is_code = text.startswith(("(", "["), match.end()) or "::" in value or "://" in value
        if not is_code and looks_random(value) and not is_stand_in(value):
            yield Secret(*match.span(1), ASSIGNED)


def is_stand_in(value: str) -> bool:
    """Whether the value only shows where a secret would go."""
    return bool(re.search(_STAND_IN, value) or re.search(r"(.)\1{11}$", value))


def looks_random(value: str) -> bool:
    """Generated values hop between digits and the two cases; names and words seldom do."""
    classes = ["9" if c.isdigit() else "A" if c.isupper() else "a" for c in value if c.isalnum()]
    hops = sum(a != b and a + b != "Aa" for a, b in pairwise(classes))
    worded = sum(map(len, re.findall(r"(?<![^_./-])[A-Za-z]{3,12}(?![^_./-])", value)))
    camel = sum(map(len, re.findall(r"[A-Z]?[a-z]{3,}", value)))
    is_name = worded >= len(value) / 3 or camel >= len(value) * 0.75
    varied = value.isascii() and len(set(value)) >= 8 and not is_name
    return varied and hops >= max(4, len(value) * (0.2 if "9" in classes else 0.27))


def _starts_word(text: str, at: int) -> bool:
    before = text[max(at - 3, 0) : at]
    # An escape, such as "\n" in JSON or "%3D" in a URL, ends a word too.
    return not re.search(r"[A-Za-z0-9]\Z", before) or bool(re.search(r"\\[nrt]\Z|%\w\w", before))


def _private_keys(text: str) -> Iterator[Secret]:
    for edge, following in pairwise([*re.finditer(_KEY_EDGE, text), None]):
        if edge is None or edge[1] == "END":
            continue
        stop = min(following.start() if following else len(text), edge.end() + _MAX_KEY_CHARS)
        last = None
        for run in re.compile(_KEY_LINE).finditer(text, edge.end(), stop):
            closes = last is not None and run.start() - last < 40 and stop - run.end() < 40
            if (len(run[0]) >= 32 and looks_random(run[0])) or (closes and len(run[0]) >= 4):
                last = run.end()
                yield Secret(*run.span(), PRIVATE_KEY)
            elif run.start() - (last or edge.end()) > 300:
                break


def _from_environment() -> Iterator[str]:
    for name, value in os.environ.items():
        if re.search(rf"(?i)(?:{_SECRET_WORD}|_key|_pass|_pat)s?(?:_key|_\d+)?$", name):
            is_path = value.startswith(("/", "~", "./")) and not looks_random(value)
            if name not in ("PWD", "OLDPWD") and not is_path:
                yield from _distinctive(value)


def _distinctive(value: str) -> list[str]:
    """The value's lines, but for those such as "postgres" or "true" that ordinary text holds."""
    lines = (line.strip() for line in value.splitlines())
    ordinary = r"[a-z_]{,15}|.{,7}|-----.*"
    return [line for line in lines if not re.fullmatch(ordinary, line) and line not in MARKER]
