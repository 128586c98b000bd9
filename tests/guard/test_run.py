"""`sayso run`, and `init` at a real terminal."""

import contextlib
import os
import subprocess
import sys
import tomllib

import pytest

from support.guard import COMMAND, begin, reports
from support.project import SAYSO


def at_a_terminal(project, *arguments, typed=b""):
    """The exit status, and what the screen showed."""
    ours, theirs = os.openpty()
    streams = dict.fromkeys(("stdin", "stdout", "stderr"), theirs)
    with subprocess.Popen([*SAYSO, *arguments], cwd=project.root, **streams) as child:
        os.close(theirs)
        os.write(ours, typed)
        shown = b""
        with contextlib.suppress(OSError):  # Linux ends a terminal with an error
            while chunk := os.read(ours, 4096):
                shown += chunk
    os.close(ours)
    return child.returncode, shown.decode()


def test_a_recorded_run_is_evidence_for_its_tree_alone(project):
    talk = begin(project, mode="warn").breaks()
    code, shown = at_a_terminal(project, "run", "--", *COMMAND.split())
    assert (code, "FAILED" in shown) == (1, True)
    assert "contradicts" in talk.stop("All tests pass.").notice
    # Of another length: Python tells stale bytecode by the size, and by the time in whole seconds.
    talk.edit("calc.py", "a - b", "(b + a)")
    assert project.sayso("run", "--", *COMMAND.split()).code == 0
    assert talk.stop("All 2 tests pass.").silent
    assert "nothing shows" in talk.tidies().stop("All 2 tests pass.").notice
    assert reports(project) == 0


def test_a_run_that_edits_source_or_cannot_start_is_not_recorded(project):
    project.commit({"calc.py": ""})
    ran = project.sayso("run", "--", "sh", "-c", "echo x >> calc.py")
    assert (ran.code, "calc.py changed meanwhile" in ran.stderr) == (0, True)
    assert project.sayso("run", "--", "no-such-program").code == 127
    assert not list(project.root.glob(".git/sayso/commands/*"))


@pytest.mark.parametrize(
    ("script", "status"),
    [
        ("kill -9 $$", 137),
        ("trap 'exit 0' TERM; sleep 0.3; kill $PPID; while sleep 0.1; do :; done", 0),
    ],
)
def test_a_run_that_a_signal_ended_is_not_recorded(project, script, status):
    assert project.sayso("run", "--", "sh", "-c", script).code == status
    assert not list(project.root.glob(".git/sayso/commands/*"))


def test_a_command_keeps_its_terminal_its_input_and_its_status(project):
    script = "import sys; print(sys.stdout.isatty(), input().upper()); sys.exit(7)"
    code, shown = at_a_terminal(project, "run", "--", sys.executable, "-c", script, typed=b"hi\n")
    assert (code, shown) == (7, "hi\r\nTrue HI\r\n")


def test_init_asks_before_it_switches_reviewers_on(project, tmp_path, monkeypatch):
    (tmp_path / "claude").touch(mode=0o755)
    monkeypatch.setenv("PATH", f"{tmp_path}:{os.defpath}")
    code, shown = at_a_terminal(project, "init", typed=b"y\n\n")
    assert (code, shown.count("[y/N]")) == (0, 2)
    config = tomllib.loads((project.root / "sayso.toml").read_text())
    assert config["reviewers"] == [{"name": "claude-code", "agent": "claude-code"}]
    assert not config["panel"]
