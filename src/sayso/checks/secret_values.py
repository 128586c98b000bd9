"""Which values that look like keys are secrets, which may be, and which are none. Pure."""

import base64
import re
from collections.abc import Callable, Iterator
from dataclasses import dataclass

from sayso import mask
from sayso.syntax.parse import language_of

SIGNING_KEY = "application's signing key"
AWS_SECRET = "AWS secret key"
CONTEXT = 400  # characters on each side of a value that can say what it is
HASH_FILE = re.compile(r"(?:[.-]lock(?:\.json|\.ya?ml|file)?|\.sum|shrinkwrap\.json|\.svg|\.map)$")

# How the keys in the documentation of Stripe, jwt.io, GitHub and Azurite begin or end.
_SAMPLES = re.compile(
    r"4eC39HqLyjWD|BQokikJOvBiI|SflKxwRJSMeK|KMUFsIDTnFmy|TJVA95OrM7E2|16C7e42F292c|Eby8vdM02xNO"
    r"|N7UND0UgjKTV"  # every local Supabase has this one
)
_MADE_UP = re.compile(r"(?i)abcdefg|1234567|fake|mock|sample|invalid|not.?a?.?real|(.)\1{6}")
# The 190 commonest pairs of letters: seven in eight of those in the words of Python's own source.
_COMMON_PAIR = re.compile(
    r"(?i)(?=a[bcdgilmnprstuy]|b[aeilou]|c[aehiklortu]|d[adeiosu]|e[acdefglmnprstvx]|f[aefioru]"
    r"|g[eirs]|h[aeio]|i[abcdefglmnoprstvz]|ke|l[adeilostuy]|m[aeiops]|n[acdefginostu]"
    r"|o[bcdlmnoprstuw]|p[aeiloprt]|qu|r[acdegimnorstuy]|s[acehiopstuy]|t[acehiloprstuy]"
    r"|u[belmnprst]|v[aei]|w[ai]|xt|yp|ze)"
)
# Keys that their vendors mean for pages and apps. Klaviyo's private keys start with a bare "pk_".
_PUBLIC = re.compile(
    r"phc_|pk_(live|test)_|pk\.eyJ|sb_publishable_|pk-lf-|dvc_(client|mobile)_|FLWPUBK|NRJS-"
    r"|pubkey-|(test|live)_pub_|(SB-)?Mid-client-|glffct-|xnd_public_|pub[a-f0-9]{32}$"
    r"|mob-[a-f0-9-]{36}$|rzp_(live|test)_"
)
# Kingfisher's rules for a name that is useless without its secret, or for a key that clients hold.
_HARMLESS_RULE = re.compile(
    r".* (id|(pub|public)( api)? key)|.* (client|mobile) sdk key|configcat sdk key.*"
    r"|.* (browser|delivery|test) api token|mapbox api token|(posthog project|algolia) api key"
    r"|gitlab feature flag client token|(amplitude secret|disqus api|twilio api) key"
    r"|(bittrex access|endorlabs api|exoscale api|polymarket api|twitter api) key"
    r"|(aws|confluent|flickr|kucoin) access token"
)
_TEST_MODE = re.compile(r"(?i)[a-z]+_(test|sandbox)[_-]")
_NAME_BEFORE = re.compile(r"""([\w.-]+)["'`\]]{0,2}\s*(?:=>|[:=,(]+)\s*["'`]?\Z""")
_PUBLIC_NAME = re.compile(
    r"(?i)(id|sha|hash|commit|version|dsn|verification)$"
    r"|(public|publishable|anon|client|site|search|browser)[_.-]?(api[_.-]?)?(key|token)$"
)
_BROWSER_KEY = re.compile(
    r"(?i)firebase|google-?service|authDomain|maps\.google|google.?maps|android\.geo|GMSServices"
    r"|(maps?|places|picker|recaptcha)[_.-]?(api[_.-]?)?key|maps/embed"
)
_MODEL_KEY = re.compile(r"(?i)(gemini|genai|generative|vertex).*\Z")
_LOCAL_HOST = re.compile(
    r"@(?:[\w-]+|127\.[\d.]+|0\.0\.0\.0|\[::1\]|[\w.-]*(?:example\.\w+|\.(?:test|invalid|local)))"
    r"(?![\w.-])"
)
# What Django, Flask, Rails, Laravel and Auth.js sign sessions with. Django's holds punctuation.
_SIGNING = re.compile(
    r"(?:\b(?:(?:DJANGO_|FLASK_|JWT_)?SECRET_KEY(?:_BASE)?|APP_KEY"
    r"|(?:NEXTAUTH|AUTH|JWT|SESSION)_SECRET)|\bapp\.secret_key|'key(?=' *=> *'base64:))"
    r"""["']?\]?(?P<how>(?:: ?\w+)? *(?:=>|[=:]) *|, *(?:default=)?|\)? (?:or|\|\||\?\?) """
    r"| +|\s+value: *)"  # as in a Dockerfile, and in Kubernetes
    r"""(?:\(\s*)?[rb]?(?P<quote>["']?)"""
    r"(?P<value>(?:base64:)?[\w!@#$%^&*()=+/?~-]{32,128})(?P=quote)(?![^\s,;)}])",
    re.ASCII,
)
_NOT_DEPLOYED = re.compile(
    r"(?i)(?:^|[/_.-])(?:dev(?:elop(?:ment)?|container)?|local|testing|ci|circleci|github|demos?"
    r"|samples?|docs?|template|dist|(?:docker-)?compose|phpunit|example|test|e2e)(?:[/_.-]|$)"
    r"|\.(?:mdx?|rst)$"
)
_DEPLOYED = re.compile(r"(?i)compose[._-]prod(?:uction)?\.ya?ml$")
_AWS_SECRET = re.compile(r"(?<![\w/+%])[A-Za-z0-9/+]{40}(?![\w/+=%])")


@dataclass(frozen=True)
class PossibleSecret:
    """A value, and where it stands."""

    kind: str
    value: str
    before: str
    after: str
    path: str
    is_fixture: bool

    @property
    def name(self) -> str:
        """What it is assigned to, or empty."""
        found = _NAME_BEFORE.search(self.before[-100:])
        return found[1] if found else ""


def find(path: str, text: str) -> Iterator[mask.Secret]:
    """What `mask` finds, and the secrets that only their name or their neighbour gives away."""
    known = list(mask.find(text))
    shapes = {secret.start for secret in known if secret.kind != mask.ASSIGNED}
    for match in _SIGNING.finditer(text):
        is_literal = match["quote"] or language_of(path) in (None, "yaml", "bash")
        if is_literal and match.start("value") not in shapes:
            yield mask.Secret(*match.span("value"), SIGNING_KEY)
    yield from known
    for key_id in known:
        if key_id.kind == mask.AWS_KEY_ID:
            yield from _aws_secrets(text, key_id)


def _aws_secrets(text: str, key_id: mask.Secret) -> Iterator[mask.Secret]:
    for match in _AWS_SECRET.finditer(text, max(0, key_id.start - CONTEXT), key_id.end + CONTEXT):
        if match[0] not in (match[0].lower(), match[0].upper()) and mask.looks_random(match[0]):
            yield mask.Secret(*match.span(), AWS_SECRET)


def certainty(found: PossibleSecret) -> bool | None:
    """True for a secret, False for what may be one, and None for what is not worth a word."""
    if _SAMPLES.search(found.value) or _PUBLIC.match(found.value):
        return None
    return _BY_KIND[found.kind](found) if found.kind in _BY_KIND else not _is_made_up(found.value)


def certainty_of_rule(found: PossibleSecret, confident: bool) -> bool | None:
    """The same, for the match of one of Kingfisher's rules, whose name is the kind."""
    if "generic" in found.kind or is_sample(found.value) or _PUBLIC.match(found.value):
        return None
    # Many rules take any word of the right length that follows a vendor's name.
    unmarked = re.fullmatch(r"[A-Za-z0-9]+|[a-fA-F0-9-]{36}", found.value)
    named_public = unmarked and _PUBLIC_NAME.search(found.name)
    harmless = _HARMLESS_RULE.fullmatch(found.kind) and not re.search(
        r"(?i)secret|admin|private|write", found.name
    )
    return confident and not (named_public or harmless or _TEST_MODE.match(found.value))


def is_sample(value: str) -> bool:
    return bool(mask.is_stand_in(value) or _SAMPLES.search(value) or _is_made_up(value))


def is_words(value: str) -> bool:
    """Whether a person wrote it: most of its neighbouring characters are neighbours in English."""
    runs = re.findall(r"[A-Za-z0-9]+", value)
    if any(len(run) >= 20 and mask.looks_random(run) for run in runs):
        return False  # such as the key in a connection string
    # A number that stands alone, as in "xoxb-1234-my-token", says nothing either way.
    pairs = sum(len(run) - 1 for run in runs if not run.isdigit())
    words = re.findall(r"[A-Z]?[a-z]+|[A-Z]+(?![a-z])", value)
    common = sum(len(_COMMON_PAIR.findall(word)) for word in words)
    return common >= max(8, pairs * 0.56)


def _is_made_up(value: str) -> bool:
    return bool(_MADE_UP.search(value)) or len(set(value)) < 8 or is_words(value)


def _url_password(found: PossibleSecret) -> bool | None:
    value, local = found.value, _LOCAL_HOST.match(found.after)
    if mask.looks_random(value) and not _is_made_up(value) and not (local and found.is_fixture):
        return not (local or found.is_fixture)
    return None if local or found.is_fixture or value.isalpha() else False


def _assigned(found: PossibleSecret) -> bool | None:
    if _is_made_up(found.value) or HASH_FILE.search(found.path):
        return None
    is_aws = re.search(r"(?i)(?:aws\w*secret|secret_?access).*$", found.before[-80:])
    return len(found.value) == 40 and bool(is_aws)


def _signing_key(found: PossibleSecret) -> bool | None:
    value = found.value
    # A real one may start as a variable or a template does.
    if is_sample(value.lstrip("$%*")) or not re.search(r"\d", value):
        return None
    is_fallback = not re.search(
        r"""(?:(?<!default)[=:]|=>|ENV \w+)[\s(]*[rb]?["']?\Z""", found.before
    )
    is_local = _NOT_DEPLOYED.search(found.path) and not _DEPLOYED.search(found.path)
    for_development = value.startswith("django-insecure-") or is_local
    return not (is_fallback or for_development or found.is_fixture)


def _google_key(found: PossibleSecret) -> bool | None:
    """Those for Firebase and Maps look like Google's others, and are meant to be published."""
    around = f"{found.path} {found.before} {found.after}"
    public = _BROWSER_KEY.search(around) and not _MODEL_KEY.search(found.before)
    return not (public or _is_made_up(found.value))


def _slack_token(found: PossibleSecret) -> bool | None:
    """Its numbers are the ids of a team and a bot. The secret comes after them."""
    return not _is_made_up(found.value) if re.search(r"[A-Za-z]", found.value[5:]) else None


def _web_token(found: PossibleSecret) -> bool | None:
    """Supabase's older keys are tokens, and say what they are."""
    body = found.value.split(".")[1]
    claims = base64.urlsafe_b64decode(body[: len(body) // 4 * 4])
    if re.search(rb'"role": ?"anon"|"supabase-demo"', claims):
        return None
    return all(word in claims for word in (b'"supabase"', b'"ref"', b'"service_role"'))


_BY_KIND: dict[str, Callable[[PossibleSecret], bool | None]] = {
    mask.PRIVATE_KEY: lambda found: not found.is_fixture,
    mask.URL_PASSWORD: _url_password,
    mask.ASSIGNED: _assigned,
    SIGNING_KEY: _signing_key,
    "Google API key": _google_key,
    "JSON web token": _web_token,
    "Slack token": _slack_token,
    mask.AWS_KEY_ID: lambda _: False,  # only an id: its secret is a finding of its own
    "Stripe test key": lambda _: False,
}
