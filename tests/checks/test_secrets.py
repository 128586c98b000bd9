import json
import string

import pytest
from kingfisher import get_binary_path

from sayso.checks import kingfisher, secrets
from sayso.errors import CannotCheck
from sayso.git import change
from support.checks import run_check
from support.keys import HEX, github_token, noise, private_key


def found(report):
    """The worst finding of each file."""
    worst_last = reversed(report["findings"])
    return {f["path"]: f["rule"] for f in worst_last if f["source"] == "secrets"}


def searched(project):
    return run_check(secrets.check, project)


def rules(result):
    return sorted((finding.path, finding.rule, finding.verdict) for finding in result.findings)


@pytest.fixture
def asked(project, monkeypatch):
    """The texts that would go to Kingfisher, whose first run in a new home folder takes seconds."""
    texts = []
    monkeypatch.setattr(kingfisher, "scan", lambda more: texts.extend(more) or [])
    project.commit({"README.md": "Hello\n"})
    return texts


def test_added_secrets_fail_and_are_masked_everywhere(project):
    project.commit({"README.md": "Hello\n", "old.pem": private_key(1)})
    aws = "AKIA" + noise(16, string.ascii_uppercase)
    project.write(
        {
            "a.env": f"A=1\nB={github_token()}\n",
            "b.ini": f"id = {aws}\nother = {noise(40)}\n",
            "c.json": json.dumps({"key": private_key()}),
            "d.cfg": f"url = postgres://app:{noise(20)}@db.corp.net/app\n",
            "old.pem": private_key(2),
        }
    )
    report = project.check()
    assert report.verdict == "fail"
    assert found(report) == dict.fromkeys(
        ["a.env", "b.ini", "c.json", "d.cfg", "old.pem"], "secret"
    )
    assert report.check("secrets")["summary"] == "5 secrets added"
    stored = "".join(p.read_text() for p in (project.root / ".git/sayso").rglob("*.json"))
    for value in (github_token(), aws, noise(40), noise(20), private_key().split("\n")[1]):
        assert value not in json.dumps(report) + stored


def test_a_removed_key_is_found_and_decoys_are_not(project):
    project.commit({"old.env": f"T={github_token(1)}\n"})
    project.git("switch", "-qc", "work")
    leaking = project.commit({"a.env": f"T={github_token()}\n"})
    project.commit(
        {
            "a.env": "T=ghp_" + "x" * 36 + "\nURL=postgres://postgres:postgres@localhost/db\n",
            "old.env": None,
            "moved.md": f"The old one, among other things, was {github_token(1)}\n",
            "yarn.lock": f"integrity sha512-{noise(86)}==\n",
            "guide.md": "AKIA" + "IOSFODNN7EXAMPLE, as of " + noise(40, HEX),
        }
    )
    report = project.check()
    assert found(report) == {"a.env": "secret-in-history"}
    assert leaking[:8] in report.finding("secret-in-history")["message"]
    assert github_token() not in json.dumps(report)


def test_keys_in_files_that_look_binary_are_found_unless_they_were_there(project, asked):
    project.commit({"old.txt": github_token(2).encode("utf-16")})
    project.write({"a.txt": github_token().encode("utf-16"), "b.cfg": f"\0 {github_token(1)}"})
    project.write({"old.txt": f"Now in UTF-8: {github_token(2)}"})
    assert rules(searched(project)) == [("a.txt", "secret", "fail"), ("b.cfg", "secret", "fail")]


def test_an_ignore_comment_asks_a_person_and_a_fixture_key_is_advisory(project, asked):
    project.write({"a.md": f"{github_token()} # gitleaks:allow\n", "b.md": github_token(1)})
    project.write({"examples/a.pem": private_key(), "e2e/a.pem": private_key(1)})
    project.write({"c.md": f"token = {noise(20)} # gitleaks:allow"})
    result = searched(project)
    assert rules(result) == [
        ("a.md", "secret", "needs-human"),
        ("b.md", "secret", "fail"),
        ("c.md", "possible-secret", "pass"),
        ("e2e/a.pem", "possible-secret", "pass"),
        ("examples/a.pem", "possible-secret", "pass"),
    ]
    assert [f.path for f in result.findings if "for a person" in f.message] == ["a.md"]


def test_each_new_key_is_one_finding(project, asked):
    project.commit({"old.pem": private_key(3)})
    project.write(
        {"old.pem": f"{private_key(3)}# A remark\n", "two.pem": private_key() + private_key(1)}
    )
    project.write({"a.md": f"{github_token()}\n{github_token(1)}\ntoken = {github_token(2)}.x"})
    lines = sorted((finding.path, finding.line) for finding in searched(project).findings)
    assert lines == [("a.md", 1), ("a.md", 2), ("a.md", 3), ("two.pem", 2), ("two.pem", 11)]


def test_a_value_of_the_users_own_settings_is_a_note(project, asked):
    project.commit({".gitignore": ".env"})
    project.write({".env": f"DB_PASSWORD=Horse-battery-9\nTOKEN={github_token()}"})
    project.write(
        {"a.md": "Log in with Horse-battery-9", "b.md": f"Horse-battery-9 {github_token(1)}"}
    )
    assert rules(searched(project)) == [
        ("a.md", "possible-secret", "pass"),
        ("b.md", "secret", "fail"),
    ]


def test_only_the_lines_round_an_unexplained_random_word_go_to_kingfisher(project, asked):
    wanted = [noise(30), f"key {noise(32, HEX)}", f"password = {noise(24)}"]
    unwanted = [
        noise(32, HEX),
        "a_long_name_of_plain_words",
        f"fake{noise(30)}",
        "xq_zj_kw_vb_qz_jx_wk",
    ]
    unwanted += [github_token(), f"sk_test_{noise(24)}", f"aws_secret = {noise(40)}"]
    project.write({f"{n}.md": line for n, line in enumerate(wanted + unwanted)})
    project.write({"yarn.lock": noise(31), "long.md": "far\n1\n2\n3\n" + noise(29)})
    searched(project)
    assert asked == [*wanted, "1\n2\n3\n" + noise(29)]


def test_kingfisher_adds_only_what_is_not_judged_already(project, monkeypatch):
    values = ["lin_" + noise(40), "phc_" + noise(40), "AKIA" + noise(16, string.ascii_uppercase)]
    matches = [kingfisher.Match(0, n, v, "vendor key", True) for n, v in enumerate(values, 1)]
    monkeypatch.setattr(kingfisher, "scan", lambda _: matches)
    project.commit({"a.md": ""})
    project.commit()
    assert searched(project).checks == ()
    project.write({"a.md": "\n".join([*(match.value for match in matches), noise(30)])})
    assert [f.line for f in searched(project).findings if f.rule == "secret"] == [1]


def test_a_commit_that_adds_a_key_counts_though_the_change_ends_empty(project, asked):
    project.git("switch", "-qc", "work")
    leaking = project.commit({"a.md": f"token = {noise(20)}"})
    project.commit({"a.md": None})
    result = searched(project)
    assert rules(result) == [("a.md", "possible-secret", "pass")]
    assert leaking[:8] in result.findings[0].message
    assert result.checks[0].summary == "1 value may be secret"


@pytest.mark.parametrize(("path", "verdict"), [("big.py", "unverified"), ("big.md", "pass")])
def test_code_that_is_too_large_to_search_is_no_pass(project, asked, monkeypatch, path, verdict):
    monkeypatch.setattr(change, "MAX_READ_BYTES", 100)
    project.commit({"deleted.md": "Gone. " * 100})
    project.write({path: "#" * 101, "small.py": "", "deleted.md": None})
    result = searched(project)
    assert ([gap.what for gap in result.not_checked], result.checks[0].verdict) == ([path], verdict)


def test_old_commits_and_a_broken_kingfisher_are_named_as_not_checked(project, monkeypatch):
    monkeypatch.setattr(secrets, "MAX_COMMITS", 1)
    monkeypatch.setattr(kingfisher, "get_binary_path", lambda: "false")
    project.commit({"a.md": ""})
    project.git("switch", "-qc", "work")
    for text in ("one", "two", noise(30)):
        project.commit({"a.md": text})
    result = searched(project)
    assert [gap.what for gap in result.not_checked] == ["1 commit", "keys of less common shapes"]
    assert (result.checks[0].verdict, result.checks[0].summary[:9]) == ("unverified", "could not")
    monkeypatch.setattr(kingfisher, "_TIMEOUT", 0)
    monkeypatch.setattr(kingfisher, "get_binary_path", get_binary_path)
    with pytest.raises(CannotCheck, match="ran out of time"):
        kingfisher.scan([""])


def test_other_vendors_secrets_block_and_their_public_keys_and_ids_do_not(project):
    uuid = "-".join(noise(length, HEX) for length in (8, 4, 4, 4, 12))
    lower = string.ascii_lowercase + string.digits
    harmless = [
        f'posthog.init("phc_{noise(43)}")',
        f"flags = dvc_client_{noise(24)}",
        f"key = configcat-sdk-1/{noise(22)}/{noise(22, seed=1)}",
        f"TWILIO_API_KEY = SK{noise(32, HEX)}",
        f"ADOBE_KEY = {noise(32, HEX, 1)}",
        f"mailgun_key = pubkey-{noise(32, HEX, 2)}",
        f"facebook_client_token = {noise(32, HEX, 3)}",
        f"hubspotFormId = '{uuid}' # for the api",
        f"datadog_commit_sha = {noise(40, lower)}",
        f"api_key = {noise(30)}",
        f"key = duffel_test_{noise(43)}",
    ]
    secret = [
        f"key = phx_{noise(43, seed=1)}",
        f"flags = dvc_server_{noise(24, seed=1)}",
        f"facebook_app_secret = {noise(32, HEX, 4)}",
        f"Use\nNEXT_PUBLIC_KEY = lin_api_{noise(40)}",
        f"key = duffel_live_{noise(43, seed=2)}",
    ]
    project.commit({"README.md": "Hello\n"})
    project.write({f"harmless{n}.md": f"{line}\n" for n, line in enumerate(harmless)})
    project.write({f"secret{n}.md": f"{line}\n" for n, line in enumerate(secret)})
    report = project.check()
    blocked = {path for path, rule in found(report).items() if rule == "secret"}
    assert blocked == {f"secret{n}.md" for n in range(len(secret))}
    assert found(report)["harmless9.md"] == "possible-secret"
    assert [f["line"] for f in report["findings"] if f["path"] == "secret3.md"] == [2]
    assert noise(40) not in json.dumps(report)


def test_a_key_in_an_edit_that_git_overlooks_is_a_note(project, asked):
    project.commit({"local.md": "key =\n", "both.md": ""})
    project.git("switch", "-qc", "work")
    project.commit({"both.md": github_token(1)})
    project.git("update-index", "--skip-worktree", "local.md", "both.md")
    project.write({"local.md": f"key = {github_token()}\n", "both.md": "None now."})
    assert rules(searched(project)) == [
        ("both.md", "secret-in-history", "fail"),
        ("local.md", "possible-secret", "pass"),
    ]
