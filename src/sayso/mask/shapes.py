"""Finding secrets by how they look.

Every pattern is bounded or consumes what it scans, so that time is linear in the text.
"""

import re
from collections import namedtuple
from collections.abc import Iterator
from itertools import pairwise

PRIVATE_KEY = "private key"
URL_PASSWORD = "password in a URL"
AWS_KEY_ID = "AWS access key"
ASSIGNED = "secret-like value"

# What a token is, its prefixes (tried one by one, as a literal is found fastest), and its rest.
_SHAPES = (
    (AWS_KEY_ID, "AKIA ASIA", r"[A-Z0-9]{16}\b"),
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
    ("Supabase secret key", "sb_secret_", r"[\w-]{31,}"),
    ("Langfuse secret key", "sk-lf-", r"[a-f0-9-]{36}"),
    ("MongoDB Atlas secret", "mdb_sa_sk_", r"[\w-]{40,}"),
    ("PlanetScale token", "pscale_tkn_", r"[\w-]{32,}"),
    ("Artifactory key", "AKCp", r"[A-Za-z0-9]{68,70}\b"),
    ("Artifactory token", "cmVmdGtu", r"[A-Za-z0-9]{56}\b"),
    ("Aikido secret", "AIK_SECRET_", r"[A-Za-z0-9]{64}"),
    ("Canva secret", "cnvca", r"[\w-]{51}\b"),
    ("Ramp secret", "ramp_sec_", r"[A-Za-z0-9]{48}"),
    ("JSON web token", "eyJ", r"[\w-]{10,500}+\.eyJ[\w-]{10,8000}+\.[\w-]{20,}"),
)
SECRET_WORD = (
    r"secret|passw(?:or)?d|passphrase|pwd|token|credential|authorization"
    r"|(?:api|access|private|signing|encryption|account|auth|master|license)[_.-]?key"
)
_ASSIGNMENT = (
    rf"(?:{SECRET_WORD})s?(?:[_.-]?(?:access|key|value|base|prod|live|v?\d+)){{0,3}}"
    r"""\\?["']?\]?[ \t]{0,40}+(?::[ ]?[\w&]{1,12}[ ]?=|:=|=>|=|:)[ \t]{0,40}+"""
    r"""(?:b?\\?["'`])?(?:(?:bearer|basic|token)[ ])?([^\s"'`\\,;()<>\[\]{}]{12,})"""
)
# Django's key holds punctuation, and Laravel's has a name that does not say "secret".
_FRAMEWORK_KEYS = (
    r"""secret_key["']?\]?[ \t]{0,40}+[:=,]\s{0,40}+\(?\s{0,40}+["']([^\s"'{}<>]{32,200})["']""",
    r"""app_key["']?[ \t]{0,40}+(?:[:=,]|=>|value=)[ \t]{0,40}+["']?(base64:[a-z0-9+/]{43}=)""",
)
_URL = r"""://[^\s:/@"'\[\]]{0,100}+:([^\s/@"'\[\]]{1,200}+)@[\w\[]"""
_KEY_EDGE = r"-----(BEGIN|END) [A-Z0-9 ]{0,20}PRIVATE KEY(?: BLOCK)?-----"
_KEY_LINE = r"(?<!\\)[A-Za-z0-9/][A-Za-z0-9+/]*+=*+"
_MAX_KEY_CHARS = 20_000
_STAND_IN = (
    r"(?i)^[$%<{*]|[{}<>]|\*\*\*|\.\.\.|…|example|placeholder|change[_-]?(?:me|this|it)|redacted"
    r"|your[_-]|dummy|xxxxx|^(?:my|the|your|db)?_?(?:pass(?:word|wd)?|pwd?|secret|token)$"
)


class Secret(namedtuple("Secret", "start end kind")):
    """Where a value lies in a text. A private key is one of these for each of its lines."""

    start: int
    end: int
    kind: str


def find(text: str) -> Iterator[Secret]:
    """What looks like a secret, the surest kinds first. Spans may overlap."""
    for kind, prefixes, rest in _SHAPES:
        for prefix in filter(text.__contains__, prefixes.split()):
            for match in re.finditer(re.escape(prefix) + rest, text, re.ASCII):
                if starts_word(text, match.start()) and not is_stand_in(match[0]):
                    yield Secret(*match.span(), kind)
    yield from _private_keys(text)
    for match in re.finditer(_URL, text):
        if not is_stand_in(match[1]):
            yield Secret(*match.span(1), URL_PASSWORD)
    yield from _assigned(text)


def _assigned(text: str) -> Iterator[Secret]:
    lower = lowered(text)
    for pattern in _FRAMEWORK_KEYS:
        for match in re.finditer(pattern, lower):
            value = text[match.start(1) : match.end(1)]
            is_random = looks_random(value) or len(set(value) & set("!@#$%^&*()=+")) > 3
            if is_random and not is_stand_in(value.lstrip("$%*")):
                yield Secret(*match.span(1), ASSIGNED)
    for match in re.finditer(_ASSIGNMENT, lower):
        value = text[match.start(1) : match.end(1)]
        is_code = text.startswith(("(", "["), match.end()) or "::" in value or "://" in value
        if not is_code and looks_random(value) and not is_stand_in(value):
            yield Secret(*match.span(1), ASSIGNED)


def lowered(text: str) -> str:
    """Several times faster to search than with IGNORECASE, and it keeps every offset."""
    return text.encode("ascii", errors="replace").lower().decode()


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


def starts_word(text: str, at: int) -> bool:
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
