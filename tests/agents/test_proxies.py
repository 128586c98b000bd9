import pytest

from sayso.agents.proxies import proxy_for, with_loopback_exempt
from support import agents
from support.mocks import MockModel
from support.reviewers import GO, copy, model, request, reviewer
from support.tools import need

__all__ = ["copy", "model"]

PROXY = "http://proxy.invalid:3128"


@pytest.fixture(autouse=True)
def office(monkeypatch):
    for name in ("http_proxy", "https_proxy", "all_proxy", "no_proxy"):
        monkeypatch.delenv(name, raising=False)
        monkeypatch.delenv(name.upper(), raising=False)
    monkeypatch.setenv("HTTP_PROXY", PROXY)


@pytest.mark.parametrize(
    "host",
    ["LOCALHOST.", "llm.localhost", "127.0.0.2", "127.1", "0.0.0.0", "[::1]", "[::ffff:127.0.0.1]"],
)
def test_no_name_of_this_machine_goes_to_a_proxy(host):
    assert proxy_for(f"http://me:pw@{host}:8080/v1") is None


@pytest.mark.parametrize("host", ["localhost.corp.invalid", "127.0.0.1.invalid", "192.0.2.7"])
def test_any_other_host_does(host):
    assert proxy_for(f"http://{host}/v1") == PROXY


@pytest.mark.parametrize(
    ("exempt", "host"),
    [
        ("a, .corp.invalid", "llm.corp.invalid"),
        ("*.corp.invalid", "llm.corp.invalid"),
        ("192.0.2.0/24", "192.0.2.7"),
        ("box.invalid:8080", "box.invalid"),
        ("2001:db8::1", "[2001:db8::1]"),
        ("*", "192.0.2.7"),
    ],
)
def test_no_proxy_is_obeyed(monkeypatch, exempt, host):
    monkeypatch.setenv("NO_PROXY", exempt)
    assert proxy_for(f"http://{host}:8080/v1") is None


def test_the_desktops_socks_setting_serves_where_there_is_no_other(monkeypatch):
    monkeypatch.setenv("ALL_PROXY", "socks://proxy.invalid:1080/")

    assert proxy_for("https://models.invalid") == "socks5://proxy.invalid:1080/"
    assert proxy_for("http://models.invalid") == PROXY


@pytest.mark.parametrize("agent", agents.AGENTS)
def test_a_cli_asks_a_model_on_this_machine_without_the_proxy(agent, model, copy, monkeypatch):
    need(agents.PROGRAMS[agent])
    monkeypatch.delenv("NO_PROXY")
    with MockModel("The proxy answers.") as proxy:
        for name in ("HTTP_PROXY", "HTTPS_PROXY"):
            monkeypatch.setenv(name, proxy.url)

        answer = reviewer(agent=agent).ask(request(copy, seconds=60))

    assert (answer.text, proxy.requests) == (GO, [])


def test_a_programs_environment_gains_this_machine_and_keeps_the_users_exemptions():
    env = {"https_proxy": PROXY, "NO_PROXY": "corp.invalid", "BASE_URL": "http://127.0.0.2:1"}

    exempt = with_loopback_exempt(env)

    assert exempt["no_proxy"] == exempt["NO_PROXY"]
    assert {"corp.invalid", "localhost", "127.0.0.2"} <= set(exempt["no_proxy"].split(","))
    assert with_loopback_exempt(env | {"NO_PROXY": "*"})["no_proxy"] == "*"
    assert with_loopback_exempt({"LANG": "C"}) == {"LANG": "C"}
