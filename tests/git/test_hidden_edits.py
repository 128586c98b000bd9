"""Edits that git is told not to look at, and conflicts that are left in files."""

import pytest

from support.panel import InProcess

CONFLICT = "<<<<<<< HEAD\nours\n=======\ntheirs\n>>>>>>> feature\n"


@pytest.fixture
def project(tmp_path):
    made = InProcess.create(tmp_path / "project")
    made.commit({"sayso.toml": '[checks]\ntest = "grep -q 1 rate.cfg"\n', "rate.cfg": "1\n"})
    return made


@pytest.mark.parametrize("flags", [["skip-worktree"], ["assume-unchanged", "skip-worktree"]])
@pytest.mark.parametrize(("edit", "verdict"), [("22\n", "fail"), (None, "fail"), ("11\n", "pass")])
def test_an_edit_that_git_is_told_to_skip_is_judged_and_named(project, flags, edit, verdict):
    for flag in flags:
        project.git("update-index", f"--{flag}", "rate.cfg")
    project.write({"rate.cfg": edit, "other.cfg": "2\n"})

    report = project.check()

    assert (report.verdict, report["not_checked"][0]["what"]) == (verdict, "rate.cfg")
    assert project.git("status", "--short") == "?? other.cfg"


def test_a_merge_that_is_left_unresolved_fails_until_the_markers_are_gone(project):
    project.git("switch", "-qc", "feature")
    project.commit({"tests/data.txt": "theirs\n"})
    project.git("switch", "-q", "main")
    project.commit({"tests/data.txt": "ours\n"})
    project.git("merge", "feature", check=False)

    report = project.check()

    assert (report.verdict, report.finding("conflict-markers")["path"]) == (
        "fail",
        "tests/data.txt",
    )
    project.write({"tests/data.txt": "both\n"})
    assert "conflict-markers" not in project.check().rules()


def test_markers_block_unless_they_are_there_on_purpose(project):
    project.commit({"old.yml": CONFLICT})
    project.write(
        {
            "deploy.yml": f"a: 1\n{CONFLICT}",
            "page.html": CONFLICT.replace("\n", "\r\n").encode(),
            "README.md": CONFLICT.replace("HEAD", "Updated upstream"),
            "docs/merging.md": f"```\n{CONFLICT}```\n",
            "tests/fixtures/merge.txt": CONFLICT,
            "prompt.txt": "<<<<<<< SEARCH\nold\n=======\nnew\n>>>>>>> REPLACE\n",
            "edit.txt": "<<<<<<< search\nold\n=======\nnew\n>>>>>>> replace\n",
            "web.css": CONFLICT.replace("HEAD", "fix/menu"),
            "half.css": "ours\n>>>>>>> origin/main\n",
            "mail.txt": "Hi\n>>>>>> Why?\n>>>>>>> Thanks\n",
            "title.rst": "Title\n=======\n",
            "old.yml": f"{CONFLICT}b: 2\n",
        }
    )

    found = [f for f in project.check()["findings"] if f["rule"] == "conflict-markers"]

    assert {f["path"]: f["severity"] for f in found} == {
        **dict.fromkeys(
            ("deploy.yml", "page.html", "README.md", "web.css", "half.css"), "blocking"
        ),
        **dict.fromkeys(("docs/merging.md", "tests/fixtures/merge.txt"), "advisory"),
    }
