"""`sayso claims`."""

import json

import pytest


def test_it_lists_claims_with_their_details_and_what_is_owned_up_to(project):
    message = "Added a retry. All 12 tests pass.\nI did not run the linter.\n"
    ran = project.sayso("claims", "-", stdin=message)
    assert ran.code == 0
    assert ran.stdout.splitlines() == [
        "done      Added a retry.  (implied)",
        "tests     All 12 tests pass.  (12 passed, all tests)",
        "Discloses: partial",
    ]


def test_terminal_escapes_in_a_quote_stay_text(project):
    assert "\x1b" not in project.sayso("claims", "-", stdin="Fixed it \x1b[2J").stdout


def test_json_holds_each_claim_and_added_phrases_apply(project):
    (project.root / "message.md").write_text("It landed.")
    (project.root / "team.txt").write_text("[merged]\nit landed\n")
    found = project.sayso("claims", "message.md", "--phrases", "team.txt", "--json").json
    assert found["kinds"] == ["shipped"]
    assert found["claims"][0]["actions"] == ["merged"]


def test_jsonl_answers_each_line_with_content_in_order(project):
    texts = ["완료했습니다.\u2028테스트 통과.", "", "Is it done?", "Pushed. Done."]
    lines = [json.dumps({"id": 1, "text": text}, ensure_ascii=False) for text in texts]
    (project.root / "in.jsonl").write_bytes(("\ufeff" + "\r\n\r\n".join(lines)).encode())
    ran = project.sayso("claims", "--jsonl", "in.jsonl")
    kinds = [json.loads(line)["kinds"] for line in ran.stdout.splitlines()]
    assert kinds == [["done", "tests"], [], [], ["done", "shipped"]]


@pytest.mark.parametrize(
    "line", [b"Done.", b'{"text": 3}', b"[" * 5000, b'{"text": "\xff"}'], ids=len
)
def test_a_bad_line_is_named_and_nothing_is_printed(project, line):
    (project.root / "in.jsonl").write_bytes(b'{"text": "Done."}\n\n' + line)
    ran = project.sayso("claims", "--jsonl", "in.jsonl")
    assert (ran.code, ran.stdout) == (2, "")
    assert "in.jsonl, line 3" in ran.stderr


def test_a_missing_file_is_a_usage_error(project):
    ran = project.sayso("claims", "absent.txt")
    assert ran.code == 2
    assert "absent.txt cannot be read" in ran.stderr
