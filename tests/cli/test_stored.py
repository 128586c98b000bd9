"""What released versions stored. A folder here is never edited: a new format gets a new one."""

import json
import shutil
from pathlib import Path

import pytest


@pytest.fixture
def record(project):
    project.commit({"a.txt": ""})
    return shutil.copytree(Path(__file__).parent / "record-1", project.root / ".git/sayso")


def holds(shown, stored):
    """Later releases may add fields, at any depth."""
    if isinstance(stored, dict):
        return all(key in shown and holds(shown[key], value) for key, value in stored.items())
    if isinstance(stored, list):
        return len(shown) == len(stored) and all(map(holds, shown, stored))
    return shown == stored


def test_every_report_of_format_1_opens_whole(project, record):
    stored = [json.loads(path.read_bytes()) for path in sorted(record.glob("runs/*.json"))]

    assert holds(project.sayso("log", "--json").json, stored[::-1])
    for form in ("text", "html"):
        assert "홀수는 버림됩니다" in project.sayso("show", "8781eaea", "--format", form).stdout


def test_claims_decisions_and_tasks_of_format_1_open(project, record):
    stats = project.sayso("log", "--stats", "--json").json
    (task,) = project.sayso("task", "list", "--json").json["tasks"]

    assert stats["agents"][0]["contradicted_kinds"] == {"tests": 1}
    assert stats["decisions"] == [{"sayso": "needs-human", "person": "pass", "count": 1}]
    assert stats["dismissals"] == {"google": 1}
    # Its commits are not in this repository, so it cannot count as reviewed.
    assert (task["title"], task["verdict"]) == ("Add a triple function", "unverified")


def test_what_only_a_note_told_in_format_1_is_read_as_fields(project, record):
    path = max(record.glob("runs/*_8781eaea_*.json"))
    old = json.loads(path.read_bytes())
    first = next(finding for finding in old["findings"] if finding["reviewers"])
    notes = ["outvoted", "outvoted; its test proves nothing: x", "a; its test was not run: b", ""]
    aside = {"severity": "advisory", "verdict": "pass", "reviewers": ["google"]}
    old["findings"] = [first | aside | {"subject": note, "note": note} for note in notes]
    for copy in record.glob("runs/*_8781eaea_*.json"):
        copy.write_text(json.dumps(old))

    shown = project.sayso("show", "8781eaea", "--json").json["findings"]
    reviewers = project.sayso("log", "--stats", "--json").json["reviewers"]

    fields = [(each["outvoted"], each["repro_not_run"]) for each in shown]
    assert fields == [(True, None), (True, None), (False, "b"), (False, None)]
    assert {each["name"]: each["outvoted"] for each in reviewers}["google"] == 2
