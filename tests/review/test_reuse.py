"""A result is reused for the same inputs alone, and is for the files that the user has."""

import json
import os
import subprocess
import sys
import time

import pytest

from sayso.checks import reuse
from sayso.checks.reuse import places, relevant_variables, stamps
from support import jobs
from support.panel import GO
from support.project import SAYSO


def environment(folder):
    """A virtual environment, and its site-packages."""
    subprocess.run([sys.executable, "-m", "venv", "--without-pip", folder], check=True)
    return next(folder.glob("lib/*/site-packages"))


def put(path, text):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(text)
    time.sleep(0.02)  # file times are a few milliseconds coarse
    return path


def reused(project, command="true", **options):
    config = put(project.root.parent / "config.toml", f"[checks]\ntest = {json.dumps(command)}\n")
    return project.check("--config", config, **options)["reused"]


@pytest.mark.parametrize(
    "name",
    ["GEMINI_MODEL", "CLAUDE_MODEL", "SHOP_SESSION_KEY", "SSH_HOST", "GIT_SHA", "BRAND_COLOR"],
)
def test_an_applications_variable_counts_whatever_it_is_called(monkeypatch, name):
    monkeypatch.setenv(name, "large")
    assert (name, "large") in relevant_variables()


def test_another_window_reuses_a_result_and_no_value_is_stored(quick):
    secret = {"SHOP_SESSION_KEY": "hunter-two-hunter-two"}
    assert not reused(quick, env=secret | {"TMUX_PANE": "%1", "CLAUDECODE": "1"})
    assert not reused(quick, env={"SHOP_SESSION_KEY": "another"})
    assert reused(quick, env=secret | {"TMUX_PANE": "%2"})
    stored = (path for path in (quick.root / ".git/sayso").rglob("*") if path.is_file())
    assert not any(b"hunter-two" in path.read_bytes() for path in stored)


def test_a_change_to_any_library_outside_the_tree_runs_the_tests_again(quick, tmp_path):
    site = environment(tmp_path / "elsewhere")
    put(site / "tax.pth", f"{tmp_path}/tax/src\n")
    origin = {"url": (tmp_path / "hooked").as_uri(), "dir_info": {"editable": True}}
    put(site / "hooked-1.dist-info/direct_url.json", json.dumps(origin))
    put(site / "hooked-1.dist-info/RECORD", "__editable___hooked_finder.py,,\n")
    quick.commit({"go.mod": f"module shop\nreplace example.com/a => {tmp_path}/golib\n"})
    quick.write({"till.py": "RATE = 1\n"})
    env = {"VIRTUAL_ENV": str(tmp_path / "elsewhere"), "PYTHONPATH": str(tmp_path / "searched")}
    files = [
        site / "package/deep/module.py",
        *(tmp_path / name for name in ("tax/src/tax/rates.json", "hooked/hooked.py")),
        *(tmp_path / name for name in ("searched/extra.py", "golib/a.go")),
    ]
    for file in files:
        put(file, "1")
    assert not reused(quick, env=env)
    put(tmp_path / "tax/src/tax/__pycache__/tax.pyc", "litter")
    assert reused(quick, env=env)
    for file in files:
        put(file, "2")
        assert not reused(quick, env=env), file


def test_an_upgrade_in_a_python_that_only_a_script_names_runs_the_tests_again(quick, tmp_path):
    site = environment(tmp_path / "hidden")
    quick.commit({"test.sh": f"{tmp_path}/hidden/bin/python -c pass\n"})
    quick.write({"till.py": "RATE = 1\n"})
    assert [reused(quick, "sh test.sh") for _ in range(2)] == [False, True]
    put(site / "new.py", "")
    assert not reused(quick, "sh test.sh")


def test_a_new_toolchain_runs_the_tests_again(quick, tmp_path, home):
    tool = put(tmp_path / "bin/runner", "#!/bin/sh\n")
    tool.chmod(0o755)
    env = {"PATH": f"{tool.parent}:{os.environ['PATH']}"}
    put(tmp_path / "bin/other", "")
    assert [reused(quick, "runner", env=env) for _ in range(2)] == [False, True]
    for file in (tool, home / ".tool-versions"):
        put(file, "#!/bin/sh\n# 2\n")
        assert not reused(quick, "runner", env=env)


def test_a_dependency_from_elsewhere_on_this_machine_is_watched(project, home):
    built = [put(home / f".m2/repository/com/x/{n}/1-SNAPSHOT/a.jar", "") for n in "ab"]
    project.commit(
        {
            "pom.xml": "<artifactId>a</artifactId> <version>1-SNAPSHOT</version>",
            "app/build.gradle": 'implementation "com.x:b:1-SNAPSHOT"',
            "go.mod": "replace lib => /srv/lib",
        }
    )
    found = set(places._local_dependencies(jobs.head_tree(project)))
    assert found == {"/srv/lib", *(str(jar.parent) for jar in built)}


def test_in_doubt_the_tests_run_again(quick, tmp_path, monkeypatch):
    library = put(tmp_path / "library/a.py", "")
    env, edits_it = {"PYTHONPATH": str(library.parent)}, f"echo >> {library}"
    assert [reused(quick, edits_it, env=env) for _ in range(2)] == [False, False]
    with monkeypatch.context() as patch:
        patch.setattr(stamps, "MAX_FILES", 1)
        assert [reused(quick) for _ in range(2)] == [False, False]
    monkeypatch.setattr(reuse, "KEPT_SECONDS", 0)
    monkeypatch.setattr(reuse, "KEPT_RUN_TIMES", 0)
    assert [reused(quick) for _ in range(2)] == [False, False]


def test_a_review_with_other_variables_runs_the_checks_again_and_pays_once(quick, panel):
    panel.vote(GO)
    first, second = (panel.review(quick, env={"GEMINI_MODEL": name}) for name in "ab")
    assert (first.verdict, second.verdict, second["reused"]) == ("pass", "pass", False)
    assert (panel.calls, second["usage"]["calls"]) == ([1], 0)


def test_three_reviews_at_once_run_once_pay_once_and_say_that_they_wait(quick, panel, tmp_path):
    runs, go = tmp_path / "runs", tmp_path / "go"
    test = f"echo run >> {runs}; until [ -e {go} ]; do sleep 0.05; done"
    panel.settings = f'[checks]\ntest = "{test}"\n'
    panel.says("openai", GO, before="sleep 0.5")
    command = [*SAYSO, "review", "--json", "--author", "human", "--config", panel.config]
    logs = [tmp_path / f"log{n}" for n in range(3)]
    started = []
    for log in logs:
        with log.open("w") as errors:
            started.append(
                subprocess.Popen(command, cwd=quick.root, stdout=subprocess.PIPE, stderr=errors)
            )
    while sum("sayso: waiting for another check" in log.read_text() for log in logs) < 2:
        assert all(run.poll() is None for run in started)
        time.sleep(0.05)
    go.touch()
    reports = [json.loads(run.communicate()[0]) for run in started]

    assert {(report["id"], report["verdict"]) for report in reports} == {(reports[0]["id"], "pass")}
    assert (runs.read_text().count("run"), panel.calls) == (len(reports[0]["cells"]), [1])


def test_code_that_is_edited_during_a_run_gets_no_pass(quick, panel, tmp_path):
    panel.says("openai", GO, before=f"echo 'LATE = 1' >> {quick.root}/till.py")
    before = (quick.root / "till.py").read_bytes()

    report = panel.review(quick)

    assert report.verdict == "unverified"
    assert "till.py changed during the run" in report.check("change")["summary"]
    assert quick.sayso("show", report["id"], "--json").json["verdict"] == "unverified"
    quick.write({"till.py": before})
    assert (panel.review(quick).verdict, panel.calls) == ("pass", [1])
    assert quick.sayso("show", report["id"], "--json").json["verdict"] == "pass"


def test_a_log_or_a_note_that_is_written_during_a_run_is_only_named(quick, panel, tmp_path):
    (where := tmp_path / "where").write_text(str(quick.root))  # a command's own paths would move
    writes = f"cd $(cat {where}); echo 1 | tee -a dev.log NOTES.md out.txt"
    panel.settings = f'[checks]\ntest = "{writes}"'
    quick.write({"dev.log": "0\n", "out.txt": ""})

    report = quick.check("--config", panel.config)

    assert report.verdict == "pass"
    assert report["not_checked"][0]["what"] == "NOTES.md, dev.log, out.txt"


def test_links_that_lead_in_circles_are_followed_once(tmp_path, monkeypatch):
    (tmp_path / "library.py").touch()
    (tmp_path / "again").symlink_to(".")
    monkeypatch.setattr(stamps, "MAX_FILES", 1)
    assert stamps.stamp([f"{tmp_path}/"], []) is not None
