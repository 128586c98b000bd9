"""GitHub's own payloads, as Octokit publishes them."""

import json

import pytest

from sayso.ci.event import read_event
from support.github import MockGitHub, checkout, event_variables, propose, run_action
from support.tools import PROGRAMS, need

EXAMPLES = PROGRAMS / "@octokit/webhooks-examples/api.github.com/index.json"


@pytest.fixture(scope="module")
def payloads():
    if not EXAMPLES.exists():
        need("@octokit/webhooks-examples")
    return {event["name"]: event["examples"] for event in json.loads(EXAMPLES.read_bytes())}


def variables(folder, name, commit, payload):
    env = event_variables(folder, name, commit, payload.get("ref", ""))
    (folder / "event.json").write_text(json.dumps(payload))
    return env


@pytest.mark.parametrize("name", ["pull_request", "merge_group", "push", "workflow_dispatch"])
def test_every_payload_is_read(payloads, tmp_path, name):
    assert payloads[name]
    for payload in payloads[name]:
        event = read_event(variables(tmp_path, name, "a" * 40, payload))
        if name == "pull_request":
            assert event.proposed == payload["pull_request"]["head"]["sha"]
        elif name == "merge_group":
            assert event.target == payload["merge_group"]["base_sha"]
        else:
            assert event.proposed == event.target == ""


def test_the_action_judges_and_comments_on_a_real_payload(payloads, project, tmp_path):
    project.commit({"rate": "1\n", "sayso.toml": '[checks]\ntest = "grep -q 1 rate"\n'})
    with MockGitHub() as github:
        github.pull, merge = propose(project, {"rate": "2\n"})
        payload = next(each for each in payloads["pull_request"] if each["action"] == "opened")
        payload["pull_request"]["number"] = github.pull["number"]
        for side in ("head", "base"):
            payload["pull_request"][side] |= github.pull[side]
        env = variables(tmp_path, "pull_request", merge, payload) | github.env
        _, checked = run_action(checkout(project, merge), env, hand_on="true")
        ran, _ = run_action(checkout(project, merge), env, checked, step="report")
    assert ran.code == 1 and "sayso: FAIL" in github.comments[0]["body"]
