import json
import os
import re
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace

import pytest

from sayso.errors import UsageError
from sayso.llm import Billing, FailureCause, api_failures, endpoint
from support.agents import KEYS
from support.mocks import Call, Fail, Hang, MockModel, Raw, Read, Say
from support.reviewers import GO, SCHEMA, copy, model, request, reviewer

__all__ = ["copy", "model"]

MODELS = {
    "anthropic": "anthropic:claude-sonnet-5-5",
    "responses": "openai:gpt-5.5",
    "gemini": "gemini:gemini-3.8-flash",
}
BARE_COMPLETION = json.dumps({"choices": [{"message": {"content": GO}}]})
LOCAL_SERVER = os.environ.get("SAYSO_TESTS_MODEL_URL")
LOCAL_MODEL = os.environ.get("SAYSO_TESTS_MODEL", "local")


@pytest.fixture
def short_waits(monkeypatch):
    monkeypatch.setattr(api_failures, "_FIRST_WAIT", 0.001)


@pytest.fixture
def local(model):
    return reviewer(model="qwen3:8b", base_url=f"{model.url}/v1")


@pytest.fixture(params=[*MODELS, "chat"])
def api(request, local, model, monkeypatch):
    # Only Anthropic's own address is asked for a stream.
    own = replace(endpoint._VENDORS["anthropic"], url=model.url)
    monkeypatch.setitem(endpoint._VENDORS, "anthropic", own)
    return reviewer(model=MODELS[request.param]) if request.param in MODELS else local


def test_a_direct_answer_takes_one_request(api, model, copy):
    model.script(Say(GO, model="gpt-5.5", input_tokens=1000))

    api.warm_up()
    answer = api.ask(request(copy, schema=SCHEMA))

    (seen,) = model.requests
    assert (answer.error, answer.text, answer.calls) == (None, GO, 1)
    assert (answer.model, answer.input_tokens, answer.output_tokens) == ("gpt-5.5", 1000, 20)
    assert answer.cost == pytest.approx(api.price(0, 0) if seen.wire == "chat" else 0.0056)
    assert '"vote"' in json.dumps(seen.body)
    assert seen.tools == {"read_file", "list_files", "search"}


def test_it_reads_the_copy(api, model, copy):
    model.script(Read("cart.py"), GO)

    answer = api.ask(request(copy))

    assert (answer.text, answer.calls, answer.output_tokens) == (GO, 2, 40)
    assert "1\ttotal -= discount" in model.requests[1].text


@pytest.mark.parametrize(
    ("step", "cause", "words"),
    [
        (Fail(401, "Incorrect key"), FailureCause.LOGIN, "Incorrect key"),
        (Fail(429, "You exceeded your current quota"), FailureCause.QUOTA, "current quota"),
        (Fail(400, "Your credit balance is too low"), FailureCause.QUOTA, "credit balance"),
        (Fail(429, "Slow down", retry_after=3600), FailureCause.RATE_LIMIT, "3600 s"),
        (Fail(400, "Nonsense"), FailureCause.OTHER, "Nonsense"),
        (
            Raw('{"error": {"message": "No credit", "code": 402}}'),
            FailureCause.QUOTA,
            "200: No credit",
        ),
        (Say(GO, stop="length"), FailureCause.CUT_OFF, "length limit"),
        (Say("No.", stop="refusal"), FailureCause.REFUSED, "refused"),
        (Say(""), FailureCause.EMPTY, "empty"),
    ],
)
def test_what_is_no_reply_is_an_error_and_is_not_retried(api, model, copy, step, cause, words):
    model.script(step)

    error = api.ask(request(copy, schema=SCHEMA)).error

    assert (error.cause, len(model.requests)) == (cause, 1)
    assert words in error.message


def test_a_stream_that_stops_after_approve_is_no_reply(api, model, copy, monkeypatch):
    monkeypatch.setattr(api_failures, "_MAX_RETRIES", 0)
    model.script(Say(GO, stop="cut"))

    assert api.ask(request(copy)).error.cause is FailureCause.CUT_OFF


def test_a_web_page_is_an_error_and_prose_is_the_callers_to_judge(api, model, copy):
    model.script(Raw("<html>Sign in</html>", "text/html"))
    page = api.ask(request(copy, schema=SCHEMA))
    model.script("It looks fine.")
    prose = api.ask(request(copy, schema=SCHEMA))

    assert page.error
    assert (prose.error, prose.text) == (None, "It looks fine.")


def test_brief_trouble_is_waited_out(api, model, copy, short_waits):
    model.script(Fail(500), Fail(429, retry_after=0.01), GO)

    answer = api.ask(request(copy))

    assert (answer.error, answer.text, answer.calls) == (None, GO, 3)


def test_retries_are_bounded(api, model, copy, short_waits):
    model.script(Fail(500, "On fire", retry_after=0.01))

    answer = api.ask(request(copy))

    assert "HTTP 500: On fire" in answer.error.message
    assert answer.calls == len(model.requests) == 3


@pytest.mark.parametrize(
    ("message", "asked", "retries", "wait"),
    [
        ("Slow down", 7, 0, 7),
        ("Slow down", 61, 0, None),
        ("Slow down", None, 0, 0.5),
        ("Slow down", None, 1, 2),
        ("Slow down", 7, 2, None),
        ("insufficient_quota", None, 0, None),
    ],
)
def test_the_wait_is_the_one_asked_for_or_grows(message, asked, retries, wait):
    from pydantic_ai.exceptions import ModelRateLimitError

    throttled = ModelRateLimitError("m", message, retry_after=asked)

    assert api_failures.wait_before_retry(throttled, retries) == wait


def test_a_server_without_tools_or_schemas_still_answers(local, model, copy):
    def plain_server(seen):
        if "tools" in seen.body:
            return Fail(500, "tools param requires --jinja flag")
        return Fail(400, "Unknown field response_format") if "response_format" in seen.body else GO

    model.script(plain_server)

    answer = local.ask(request(copy, schema=SCHEMA))

    assert (answer.error, answer.text, answer.calls) == (None, GO, 3)


@pytest.mark.filterwarnings("ignore:Model .* (deprecated|retired)")
@pytest.mark.parametrize("name", ["anthropic:claude-3-haiku", "gemini:gemini-2.5-pro"])
def test_a_model_that_takes_no_schema_gets_one_request_with_its_tools(model, copy, name):
    answer = reviewer(model=name).ask(request(copy, schema=SCHEMA))

    (seen,) = model.requests
    assert (answer.error, answer.calls, seen.stream) == (None, 1, False)
    assert "read_file" in seen.tools


@pytest.mark.parametrize("other", [Fail(404), Fail(405), Fail(501), Raw(BARE_COMPLETION)])
def test_a_gateway_with_only_bare_chat_completions_works(model, copy, other):
    model.script(lambda seen: Raw(BARE_COMPLETION) if seen.wire == "chat" else other)

    answer = reviewer(model=MODELS["responses"]).ask(request(copy))

    assert (answer.error, answer.text, answer.calls) == (None, GO, 2)


def test_a_reply_that_is_handed_to_a_tool_counts(api, model, copy):
    model.script(Call("final_result", {"vote": "go"}))

    answer = api.ask(request(copy, schema=SCHEMA))

    assert (json.loads(answer.text), answer.calls) == ({"vote": "go"}, 1)


@pytest.mark.parametrize(("reported", "cut"), [(4096, True), (2047, True), (None, False)])
def test_a_server_that_cut_the_prompt_gives_no_reply(local, model, copy, reported, cut):
    model.script(Say(GO, input_tokens=reported))

    error = local.ask(request(copy, "+    total -= discount * rate\n" * 1000)).error

    assert (error and error.cause) == (FailureCause.TOO_LARGE if cut else None)


@pytest.mark.parametrize(
    ("window", "cause"),
    [
        (lambda text: text, None),
        (lambda text: text[-20_000:], FailureCause.TOO_LARGE),
        (lambda text: text[:20_000], FailureCause.TOO_LARGE),
        (lambda text: text[:14_000] + text[-14_000:], FailureCause.TOO_LARGE),
    ],
    ids=["whole", "keeps the end", "keeps the start", "drops the middle"],
)
def test_a_server_that_counts_no_tokens_must_show_that_it_read_all(
    local, model, copy, window, cause
):
    def server(seen):
        codes = re.findall(r"CHECK CODE: (\w+)", window(seen.text))
        return Say(" ".join(codes) or GO, input_tokens=0)

    model.script(server)

    answer = local.ask(request(copy, "+    total -= discount * rate\n" * 1000))

    assert (answer.error and answer.error.cause, answer.calls) == (cause, 2)
    assert answer.text == ("" if cause else GO)


def test_reading_never_pushes_the_prompt_out_of_a_small_window(model, copy):
    small = reviewer(model="tiny", base_url=f"{model.url}/v1", context_tokens=2048)
    (copy / "big.py").write_text("x = 1\n" * 9000)
    model.script(Read("big.py"), GO)

    assert small.ask(request(copy)).text == GO
    assert model.requests[1].tokens < 2048 * 1.2
    assert small.ask(request(copy, "word " * 2000)).error.cause is FailureCause.TOO_LARGE
    assert len(model.requests) == 2


def test_an_echoed_key_is_masked(model, copy, monkeypatch):
    monkeypatch.setenv("MINE", "open-sesame-42")
    model.script(lambda seen: Fail(401, f"Bad key {seen.key}"))

    mine = reviewer(model="m", base_url=f"{model.url}/v1", api_key_env="MINE")
    error = mine.ask(request(copy)).error

    assert model.requests[0].key == "open-sesame-42"
    assert "sesame" not in error.message
    assert "Check MINE" in error.message


@pytest.mark.parametrize("name", MODELS.values())
def test_a_vendors_key_does_not_go_to_a_base_url(model, copy, monkeypatch, name):
    monkeypatch.setenv("ANTHROPIC_AUTH_TOKEN", "dummy-token-4")

    reviewer(model=name, base_url=model.url).ask(request(copy))

    assert "dummy" not in str(model.requests[0].headers)


@pytest.mark.parametrize("scheme", ["http", "socks5", "socks4"])
def test_a_model_on_this_machine_is_asked_without_the_proxy(api, model, copy, monkeypatch, scheme):
    monkeypatch.delenv("NO_PROXY")
    with MockModel("The proxy answers.") as proxy:
        for name in ("HTTP_PROXY", "ALL_PROXY"):
            monkeypatch.setenv(name, proxy.url.replace("http", scheme))

        answer = api.ask(request(copy))

    assert (answer.error, answer.text, proxy.requests) == (None, GO, [])


def test_a_model_elsewhere_is_asked_through_the_proxy(model, copy, monkeypatch):
    remote = reviewer(model="m", base_url="http://models.invalid/v1")

    monkeypatch.setenv("HTTP_PROXY", model.url)
    assert remote.ask(request(copy)).text == GO
    monkeypatch.setenv("HTTP_PROXY", model.url.replace("http", "socks4"))
    assert "not an http, https or socks5 URL" in remote.ask(request(copy)).error.message


def test_the_deadline_holds(local, model, copy):
    local.ask(request(copy))
    model.script(Hang())

    assert local.ask(request(copy, seconds=1)).error.cause is FailureCause.DEADLINE


def test_a_server_that_is_down_is_named(copy, model, monkeypatch):
    monkeypatch.setattr(api_failures, "_MAX_RETRIES", 0)
    with MockModel() as stopped:
        pass

    error = reviewer(model="m", base_url=stopped.url).ask(request(copy)).error

    assert f"{stopped.url.removeprefix('http://')}: cannot be reached" in error.message


def test_the_cap_on_calls_covers_retries(local, model, copy, short_waits):
    model.script(Fail(500, "On fire", retry_after=0.01))

    error = local.ask(request(copy, max_calls=2)).error

    assert (error.cause, len(model.requests)) == (FailureCause.CAP, 2)
    assert "On fire" in error.message


def test_the_cap_on_money_stops_a_conversation_before_it_is_passed(model, copy):
    paid = reviewer(model=MODELS["responses"])
    model.script(Read("cart.py"))

    unsent = paid.ask(request(copy, "word " * 9000, max_cost=0.01))
    assert (unsent.error.cause, unsent.cost, model.requests) == (FailureCause.CAP, 0, [])

    stopped = paid.ask(request(copy, max_cost=0.02))
    assert stopped.error.cause is FailureCause.CAP
    assert 0.01 < stopped.cost <= 0.02
    assert model.requests[0].body["max_output_tokens"] < 1000


@pytest.mark.parametrize("counted", [None, 0], ids=["counted", "uncounted"])
def test_a_model_with_no_known_price_is_capped_too(model, copy, counted):
    def reads_on(seen):
        step = Call("read_file", {"path": "cart.py"})
        step.input_tokens = counted
        return step

    unpriced = reviewer(model="openai:home-made")
    model.script(reads_on)

    stopped = unpriced.ask(request(copy, "word " * 12_000, max_cost=0.5))
    unsent = unpriced.ask(request(copy, "word " * 12_000, max_cost=0.01))

    assert (stopped.error.cause, stopped.cost) == (FailureCause.CAP, None)
    assert 70_000 < stopped.input_tokens <= 100_000
    assert (unsent.error.cause, unsent.calls) == (FailureCause.CAP, 0)


def test_a_model_that_never_stops_reading_is_told_to_answer(local, model, copy):
    model.script(lambda seen: GO if "final reply now" in seen.text else Read("cart.py"))

    assert local.ask(request(copy, max_calls=3)).text == GO


def test_it_describes_itself_without_a_request(local, model, monkeypatch):
    monkeypatch.delenv("ANTHROPIC_BASE_URL")
    monkeypatch.delenv("ANTHROPIC_API_KEY")
    vendor = reviewer(model="anthropic:claude-sonnet-99-1")

    theirs, ours = vendor.describe(), local.describe()

    assert (theirs.family, theirs.recipient) == ("anthropic", "Anthropic")
    assert (theirs.billing, ours.billing) == (Billing.METERED, Billing.LOCAL)
    assert "ANTHROPIC_API_KEY is not set" in theirs.problem
    assert (ours.family, ours.problem, local.price(9000), model.requests) == ("alibaba", "", 0, [])
    assert 0.1 < vendor.price(100_000) < 1  # as the latest Sonnet in the table
    assert reviewer(model="openai:home-made").price(1000) is None


@pytest.mark.parametrize(
    "config", [{"model": "gpt-5.5"}, {"model": "openai:"}, {"model": "m", "base_url": "box:8080"}]
)
def test_a_model_that_names_no_api_is_a_usage_error(config):
    with pytest.raises(UsageError, match='"second"'):
        reviewer(**config)


@pytest.mark.parametrize(
    ("config", "family"),
    [
        ({"model": "openai:a-new-name"}, "openai"),
        ({"model": "gemini:a-new-name"}, "google"),
        ({"model": "openai:qwen3"}, "alibaba"),
        ({"model": "openai:a-new-name", "base_url": "http://localhost:1/v1"}, None),
        ({"command": ("/opt/bin/claude", "-p")}, "anthropic"),
        ({"command": ("/opt/codex/review",)}, None),
    ],
)
def test_a_family_is_inferred_where_the_names_show_it(config, family):
    assert reviewer(**config).family() == family


def test_threads_share_a_reviewer_and_nothing_else(local, model, copy):
    model.script(lambda seen: f"saw {seen.body['messages'][-1]['content']}")

    with ThreadPoolExecutor() as pool:
        answers = list(pool.map(lambda word: local.ask(request(copy, word)), "abcd"))

    assert [answer.text for answer in answers] == ["saw a", "saw b", "saw c", "saw d"]


def test_no_sdk_or_price_table_loads_until_it_is_needed(model):
    program = (
        "import sys; from sayso.llm import ModelClient; from sayso.config import schema\n"
        "ModelClient(schema.ReviewerConfig(name='r', agent='codex')).describe()\n"
        "print({'pydantic_ai', 'genai_prices'} & set(sys.modules))"
    )

    assert subprocess.check_output([sys.executable, "-c", program], env=KEYS) == b"set()\n"


@pytest.mark.skipif(not LOCAL_SERVER, reason="set SAYSO_TESTS_MODEL_URL to a local model server")
def test_a_real_local_model_answers_in_the_schema(copy):
    vote = {"type": "string", "enum": ["go", "no-go"]}
    real = reviewer(model=LOCAL_MODEL, base_url=LOCAL_SERVER)
    prompt = 'Does "return a + b" add two numbers? Reply {"vote": "go"} or {"vote": "no-go"}.'

    answer = real.ask(request(copy, prompt, schema=SCHEMA | {"properties": {"vote": vote}}))

    assert answer.error is None
    assert json.loads(answer.text)["vote"] in vote["enum"]
    assert answer.input_tokens > 20
    assert answer.cost == 0
