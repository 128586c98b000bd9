import json
import string

from support.keys import HEX, github_token, noise, private_key


def found(report):
    """The worst finding of each file."""
    worst_last = reversed(report["findings"])
    return {f["path"]: f["rule"] for f in worst_last if f["source"] == "secrets"}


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


def test_keys_in_files_that_look_binary_are_found(project):
    project.commit({"README.md": "Hello\n"})
    project.write({"a.txt": github_token().encode("utf-16"), "b.cfg": f"\0 {github_token(1)}"})
    assert found(project.check()) == {"a.txt": "secret", "b.cfg": "secret"}


def test_an_ignore_comment_asks_a_person_and_a_fixture_key_is_advisory(project):
    project.commit({"README.md": "Hello\n"})
    project.write({"a.md": f"{github_token()} # gitleaks:allow\n", "tests/a.pem": private_key()})
    report = project.check()
    assert report.check("secrets")["verdict"] == "needs-human"
    assert found(report) == {"a.md": "secret", "tests/a.pem": "possible-secret"}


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


def test_a_key_in_an_edit_that_git_overlooks_is_a_note(project):
    project.commit({"local.md": "key =\n"})
    project.git("update-index", "--skip-worktree", "local.md")
    project.write({"local.md": f"key = {github_token()}\n", "README.md": "Hello\n"})
    assert found(project.check()) == {"local.md": "possible-secret"}
