"""Which values are secrets: True fails a change, False is a note, and None draws no word."""

import base64
import json
import string

import pytest

from sayso.checks.secret_values import PossibleSecret, certainty, certainty_of_rule, find, is_words
from support.keys import HEX, noise, private_key

DJANGO = string.ascii_lowercase + string.digits + "!@#$%^&*(-_=+)"
AWS_ID = "AKIA" + noise(16, string.ascii_uppercase + "234567")
GOOGLE = "AIza" + noise(35)
LARAVEL = f"base64:{noise(43)}="


def worst(path, text):
    judged = set()
    for start, end, kind in find(path, text):
        found = PossibleSecret(
            kind, text[start:end], text[:start], text[end:], path, "tests/" in path
        )
        judged.add(certainty(found))
    return next((each for each in (True, False) if each in judged), None)


def web_token(**claims):
    parts = (json.dumps(part).encode() for part in ({"alg": "HS256"}, claims | {"exp": 2**31}))
    return ".".join([*(base64.urlsafe_b64encode(p).decode().rstrip("=") for p in parts), noise(43)])


CASES = {
    "an AWS id alone": ("a.tf", f'id = "{AWS_ID}"  # since {noise(40, HEX)}', False),
    "an AWS id with its secret": ("a.csv", f"{AWS_ID},{noise(40)}", True),
    "a publishable key": ("a.js", f'apiKey: "pk_live_{noise(24)}"', None),
    "a Maps key": ("a.html", f'src="//maps.googleapis.com/maps/api/js?key={GOOGLE}"', False),
    "a Gemini key beside Maps": ("a.env", f"GOOGLE_MAPS=1\nGEMINI_API_KEY={GOOGLE}", True),
    "Supabase's secret key": ("db.py", f'"sb_secret_{noise(22)}_{noise(8)}"', True),
    "its key for local use": ("db.py", "sb_secret_" + "N7UND0UgjKTV" + noise(19), None),
    "its publishable key": ("a.js", f"apiKey: 'sb_publishable_{noise(22)}_{noise(8)}'", None),
    "its anon key": ("a.js", web_token(iss="supabase", ref="a", role="anon"), None),
    "its service key": ("a.js", web_token(iss="supabase", ref="a", role="service_role"), True),
    "its local demo key": ("a.js", web_token(iss="supabase-demo", role="service_role"), None),
    "another web token": ("a.js", web_token(sub="somebody"), False),
    "Laravel's key": (".env.production", f"APP_KEY={LARAVEL}\n", True),
    "Laravel's key for tests": (".env.testing", f"APP_KEY={LARAVEL}\n", False),
    "Laravel's key in CI": (".github/workflows/a.yml", f"  APP_KEY: {LARAVEL}\n", False),
    "Laravel's key in its config": ("config/app.php", f"'key' => '{LARAVEL}',", True),
    "Laravel's key in an image": ("Dockerfile", f"ENV APP_KEY {LARAVEL}\n", True),
    "Laravel's key in a cluster": ("k8s/a.yaml", f"- name: APP_KEY\n  value: {LARAVEL}\n", True),
    "Laravel's key for production": ("docker-compose.prod.yml", f"- APP_KEY={LARAVEL}\n", True),
    "Flask's key": ("app.py", f'app.config["SECRET_KEY"] = "{noise(64, HEX)}"', True),
    "Django's key, wrapped": ("settings.py", f'SECRET_KEY = (\n  "{noise(50, DJANGO)}"\n)', True),
    "its key for tests": ("tests/settings.py", f"SECRET_KEY = '{noise(50, DJANGO)}'", False),
    "a new project's": (
        "settings.py",
        f"SECRET_KEY = 'django-insecure-{noise(50, DJANGO)}'",
        False,
    ),
    "a fallback": ("settings.py", f"env('SECRET_KEY', default='{noise(50, DJANGO)}')", False),
    "a phrase": ("settings.py", "SECRET_KEY = 'only-for-local-development-never-in-prod-1'", None),
    "a call": ("settings.py", "SECRET_KEY = read_k8s_hs256_b64_v2_x509_p12(k8s_ns_v1)", None),
    "a bare word in code": ("a.py", f"APP_KEY = {noise(40)}", None),
    "a signing key without a digit": (
        "a.py",
        f"APP_KEY = '{noise(40, string.ascii_letters)}'",
        None,
    ),
    "a test key as a signing key": ("a.py", f"SECRET_KEY = 'sk_test_{noise(30)}'", False),
    "a signing key in a fixture": ("unittests/a.py", f"APP_KEY = '{noise(40)}'", False),
    "an AWS id beside a path": (
        "a.tf",
        f"{AWS_ID} {'Qzx/' * 10}",
        False,
    ),
    "an AWS secret by its name": ("a.ini", f"aws_secret_access_key = {noise(40)}", True),
    "a shorter value by that name": ("a.ini", f"aws_secret_access_key = {noise(39)}", False),
    "another secret of that length": ("a.ini", f"secret = {noise(40)}", False),
    "a secret's hash in a lock file": ("yarn.lock", f"token: {noise(40)}", None),
    "a made-up value": ("a.ini", f"token = fake{noise(30)}", None),
    "a key of few characters": ("a.py", "ghp_" + "x1" * 18, False),
    "a made-up Google key": ("a.py", GOOGLE + "fake", False),
    "a private key": ("a.pem", private_key(), True),
    "a database's password": ("a.py", f"db://app:{noise(20)}@db.corp.net", True),
    "a local one": ("a.py", f"db://app:{noise(20)}@localhost", False),
    "one in a test": ("tests/a.py", f"db://app:{noise(20)}@db.corp.net", False),
    "a local one in a test": ("tests/a.py", f"db://app:{noise(20)}@localhost", None),
    "a made-up one": ("a.py", f"db://app:fake{noise(20)}@db.corp.net", False),
    "a weak one": ("a.py", "db://app:xq7zk-jvbw@db.corp.net", False),
    "a weak local one": ("a.py", "db://app:hunter2@localhost", None),
    "a weak one in a test": ("tests/a.py", "db://app:hunter2@db.corp.net", None),
    "a word for one": ("a.py", "db://app:hunter@db.corp.net", None),
    "a variable": ("run.sh", "SECRET_KEY=$DJANGO_SECRET_KEY_FOR_PRODUCTION_2024", None),
}


@pytest.mark.parametrize("name", CASES)
def test_a_value_is_judged_by_what_it_gives_away(name):
    path, text, expected = CASES[name]
    assert worst(path, text) is expected


@pytest.mark.parametrize(
    ("rule", "name", "value", "confident", "expected"),
    [
        ("linear api key", "key", "lin_" + noise(40), True, True),
        ("linear api key", "key", "lin_" + noise(40), False, False),
        ("generic secret", "key", noise(40), True, None),
        ("linear api key", "key", "your_" + noise(40), True, None),
        ("linear api key", "key", "fake" + noise(40), True, None),
        ("stripe key", "key", "sk_4eC39HqLyjWD" + noise(12), True, None),
        ("posthog key", "key", "phc_" + noise(40), True, None),
        ("datadog key", "commit_sha", noise(40), True, False),
        ("datadog key", "key", noise(40), True, True),
        ("linear api key", "public_key", "lin_" + noise(40), True, True),
        ("algolia api key", "key", noise(32), True, False),
        ("algolia api key", "admin_key", noise(32), True, True),
        ("duffel token", "key", "duffel_test_" + noise(40), True, False),
    ],
)
def test_a_match_of_kingfishers_is_judged_by_its_rule_name_and_value(
    rule, name, value, confident, expected
):
    found = PossibleSecret(rule, value, f"{name} = ", "", "a.py", is_fixture=False)
    assert certainty_of_rule(found, confident) is expected


def test_words_round_a_long_random_run_are_no_words():
    words = "the-server-connection-string-for-this-internal-application-is-set-here-to-"
    assert is_words(words + noise(19)) and not is_words(words + noise(24))


def test_every_key_that_django_generates_is_a_secret():
    keys = (noise(50, DJANGO, seed) for seed in range(500))
    assert all(worst("shop/settings.py", f"SECRET_KEY = '{key}'\n") for key in keys)


@pytest.mark.parametrize(
    ("prefix", "words"),
    [
        ("sk-ant-", "api03-private-words-that-stay-off-the-log"),
        ("sk-ant-", "api03-this_must_never_reach_the_output_42"),
        ("sk-proj-", "supersecretvaluethatmustnotleakanywhere"),
        ("sk-proj-", "SECRET-TOKEN-SHOULD-BE-HIDDEN-FROM-LOGS"),
        ("ghp_", "ThisIsATestTokenForRedactionTests2024"),
        ("xoxb-", "1029-5647382910-my-slack-bot-token"),
        ("sk_live_", "donotleakthiskeyplease"),
        ("glpat-", "hunter2-correct-horse-battery"),
    ],
)
def test_a_key_of_plain_words_is_a_note(prefix, words):
    assert worst("test_logs.py", f'hide("{prefix}{words}")') is False


@pytest.mark.parametrize(
    ("prefix", "length", "alphabet"),
    [
        ("sk_live_", 24, string.ascii_letters + string.digits),
        ("glpat-", 20, string.ascii_letters + string.digits + "-_"),
        ("Endpoint=sb://servicebus.windows.net/;AccessKeyName=RootManager;Key=", 43, HEX),
        ("hf_", 34, string.ascii_letters),
        ("shpat_", 32, HEX),
        ("", 32, string.ascii_lowercase + string.digits),
        ("xoxb-5647382910-10293847561-", 24, string.ascii_letters + string.digits),
    ],
)
def test_no_generated_key_passes_for_words(prefix, length, alphabet):
    assert not any(is_words(prefix + noise(length, alphabet, seed)) for seed in range(1000))


@pytest.mark.parametrize(("length", "expected"), [(0, None), (24, True)])
def test_the_ids_that_start_a_slack_token_are_no_secret(length, expected):
    value = "xoxb-5647382910-10293847561-" + noise(length, string.ascii_letters, 1)
    assert certainty(PossibleSecret("Slack token", value, "", "", "bot.py", False)) is expected
