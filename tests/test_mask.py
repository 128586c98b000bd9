import json
import string

import pytest
from hypothesis import given
from hypothesis import strategies as st

from sayso.mask import MARKER, mask, remember
from support.keys import HEX, github_token, noise, private_key

TOKENS = [
    github_token(),
    "AKIA" + noise(16, string.ascii_uppercase),
    "sk-ant-api03-" + noise(90),
    "sk_live_" + noise(24),
    "xoxb-" + noise(12, string.digits) + "-" + noise(24),
    "AIza" + noise(35),
]


@pytest.mark.parametrize("token", TOKENS, ids=range(len(TOKENS)))
@pytest.mark.parametrize("text", ['use("{}")', "é\\n{} é", "?k%3D{}&b=1"])
def test_only_the_value_is_masked(token, text):
    assert mask(text.format(token)) == text.format(MARKER)


@pytest.mark.parametrize(
    "text",
    ['API_KEY = "{}"', "İ password: {}", '{{\\"token\\": \\"{}\\"}}', "db://app:{}@db.corp/x"],
)
@pytest.mark.parametrize("value", [noise(24), noise(32, HEX)], ids=["mixed", "hex"])
def test_a_random_value_in_a_secret_place_is_masked(text, value):
    assert mask(text.format(value)) == text.format(MARKER)


@pytest.mark.parametrize(
    ("text", "value"),
    [
        (
            "SECRET_KEY = '{}'",
            "$(" + noise(48, string.ascii_lowercase + "0123456789!@#$%^&*(-_=+)"),
        ),
        ("APP_KEY={}", f"base64:{noise(43)}="),
        ("connect({})", "sb_secret_" + noise(31)),
    ],
    ids=["Django", "Laravel", "Supabase"],
)
def test_a_frameworks_key_is_masked_whole(text, value):
    assert mask(text.format(value)) == text.format(MARKER)


@pytest.mark.parametrize("wrap", [str, json.dumps, lambda key: key.replace("\n", "\r\n+")])
def test_a_private_key_keeps_its_line_count(wrap):
    first, *body, last = private_key().splitlines()
    assert mask(wrap(private_key())) == wrap("\n".join([first, *[MARKER] * len(body), last, ""]))


@pytest.mark.parametrize(
    "text",
    [
        "password = get_password()",
        "token = self.config.oauth2_access_token",
        "token: baseV2RequestContext",
        "tests/test_token.py::test_token_v2_is_utf8[a1-b2] PASSED",
        "postgres://user:${PASSWORD}@host/db",
        "ghp_" + "x" * 36,
        "commit " + noise(40, HEX),
    ],
)
def test_ordinary_text_stays(text):
    assert mask(text) == text


def test_values_from_the_environment_and_remembered_ones_are_masked(monkeypatch):
    monkeypatch.setenv("DEPLOY_TOKEN", "Horse-battery")
    monkeypatch.setenv("DB_PASSWORD", "postgres")
    remember(noise(19))
    assert mask(f"Horse-battery postgres {noise(19)}") == f"{MARKER} postgres {MARKER}"


@pytest.mark.parametrize("unit", ["token=", "-eyJ", "://a:", "sk-", private_key()[:31]])
def test_repetitive_text_is_got_through(unit):
    assert mask(unit * 30_000).count("\n") == 0


@given(st.lists(st.sampled_from([*TOKENS, "token=", "\n", '"', private_key()]) | st.text()))
def test_masking_hides_tokens_keeps_lines_and_can_be_repeated(pieces):
    text = " ".join(pieces)
    masked = mask(text)
    assert not any(token in masked for token in TOKENS)
    assert masked.count("\n") == text.count("\n")
    assert mask(masked) == masked
