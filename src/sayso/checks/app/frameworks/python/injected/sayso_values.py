"""Made-up values for environment variables. sayso imports this too, so it is typed and pure."""

import re

MARK = "sayso"  # in every made-up text, so that an error which quotes one can be told
# 32 bytes in URL-safe base64: long enough for a signing key, and the form that Fernet asks for.
_KEY = f"{MARK}MadeUpValueThatOpensNothing01234567890="
_HOST = f"{MARK}.invalid"
# The first pattern that a name ends with decides. An empty value switches a thing off.
_BY_NAME = (
    (r"SENTRY\w*|DSN|PROXY|PREFIX|BASE_?PATH|SCRIPT_NAME", ""),
    (r"DEBUG", "true"),
    (r"(USE|ENABLE|DISABLE|IS|ALLOW|SKIP)_\w+|ENABLED?|DISABLED?|TLS|SSL|SECURE", "false"),
    (r"MONGO\w*(UR[LI]|STRING)", f"mongodb://localhost:27017/{MARK}"),
    (r"(REDIS|BROKER|CACHE|CELERY)\w*(UR[LI]|BACKEND)", "redis://localhost:6379/0"),
    (r"(AMQP|RABBIT)\w*UR[LI]", "amqp://localhost:5672"),
    (r"(EMAIL|SMTP)_URL", "smtp://localhost:25"),
    (
        r"(DATABASE|DB|POSTGRES|PG|SQL|DIRECT)\w*(UR[LI]|STRING)|CONNECTION_STRING",
        f"postgresql://{MARK}:{MARK}@localhost:5432/{MARK}",
    ),
    (r"(DB|DATABASE|SQL)_ENGINE", "django.db.backends.sqlite3"),
    (r"ORIGINS?|(APP|SITE|AUTH|NEXTAUTH|FRONTEND|CLIENT)_URL", "http://localhost:3000"),
    (r"UR[LI]S?|ENDPOINT|WEBHOOK|ISSUER", f"https://{_HOST}"),
    (r"HOSTS?|HOSTNAME|SERVER", "localhost"),
    (r"DOMAIN", _HOST),
    (r"(DB|DATABASE|POSTGRES|PG)_?PORT", "5432"),
    (r"PORT", "2525"),
    (r"EMAIL|FROM|SENDER|SUPERUSER|MAIL_ADDRESS", f"{MARK}@example.com"),
    (r"ALGORITHM|ALG", "HS256"),
    (r"LOG\w*LEVEL", "INFO"),
    (r"ENV|ENVIRONMENT|STAGE|MODE", "development"),
    (r"TIME_?ZONE|TZ", "UTC"),
    (r"LANGUAGE(_CODE)?|LOCALE", "en"),
    (r"REGION(_NAME)?", "us-east-1"),
    (r"REDIS_DB", "0"),
    (
        r"SECONDS|MINUTES|HOURS|DAYS|MS|TIMEOUT|TTL|SIZE|LIMIT|COUNT|WORKERS|ROUNDS|AGE|INTERVAL"
        r"|RETRIES|LENGTH|EXPIR[A-Z]+(_IN|_TIME)?|(MAX|MIN)_\w+",
        "10",
    ),
    (r"ID", "1234567890"),
    # Clerk reads its host out of this key: "sayso.invalid$" in base64.
    (r"CLERK_PUBLISHABLE_KEY", "pk_test_c2F5c28uaW52YWxpZCQ="),
    (r"STRIPE\w*(PUBLISHABLE|PUBLIC)_KEY", f"pk_test_{MARK}"),
    (r"(STRIPE|CLERK)\w*_KEY", f"sk_test_{MARK}"),
    (r"KEY|SECRET|TOKEN|PASSWORD|PASS|SALT", _KEY),
)
_PLACEHOLDER = re.compile(
    r"<.*>|\[[A-Za-z_ -]+\]|\{\{.*\}\}|\.\.\.|\*\*\*|xxx|(\b|_)(your|my)[-_ ]|[-_ ]here\b|\btodo\b"
    r"|change[-_ ]?(me|this|it)|replace|placeholder|^(insert|enter|put|add|generate)[-_ ]",
    re.IGNORECASE,
)


def made_up_value(name: str, example: str = "") -> str:
    """The example's own value where it can be used as it is; else one of the same shape."""
    shaped = next(
        (value for end, value in _BY_NAME if re.search(rf"(^|_)({end})$", name.upper())), MARK
    )
    if example and not _PLACEHOLDER.search(example):
        return _KEY if shaped == _KEY and _is_a_short_secret(name, example) else example
    scheme = re.match(r"([a-z][\w+]*)://", example)
    if not (scheme and shaped):
        return shaped
    address = shaped.partition("://")[2] or _HOST
    return f"{scheme[1].replace('+srv', '')}://{address}"


def _is_a_short_secret(name: str, example: str) -> bool:
    """Libraries that sign sessions refuse one of under 32 characters."""
    return "SECRET" in name.upper() and len(example) < 32 and "_test_" not in example
