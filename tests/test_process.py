import contextlib
import os
import random
import string
import sys

import psutil
import pytest

from sayso import process


def run(command, tmp_path, **options):
    return process.run(command, cwd=tmp_path, env=os.environ, **{"timeout": 60, **options})


def test_a_command_that_reads_stdin_sees_its_end(tmp_path):
    assert run("cat; echo done", tmp_path).output == "done\n"


def test_a_flood_keeps_its_two_ends(tmp_path):
    flood = "print('first'); print('x' * 50_000_000); print('last')"
    output = run([sys.executable, "-c", flood], tmp_path, keep=1000).output
    assert output.startswith("first") and output.endswith("last\n") and len(output) < 2100


def test_a_child_that_leaves_the_group_and_holds_the_pipe_is_ended(tmp_path):
    daemon = "import subprocess as s; print(s.Popen(['sleep', '600'], start_new_session=True).pid)"
    pid = int(run([sys.executable, "-c", daemon], tmp_path).output)
    with contextlib.suppress(psutil.NoSuchProcess):
        assert psutil.Process(pid).status() in (psutil.STATUS_ZOMBIE, psutil.STATUS_DEAD)


def test_a_timeout_is_not_ok_whatever_the_exit_status(tmp_path):
    done = run("trap 'exit 0' TERM; sleep 600", tmp_path, timeout=0.2)
    assert done.timed_out and not done.ok


@pytest.mark.parametrize(
    "value",
    [
        "test",
        "x",
        "sk-test",
        "sk-ant-dummy-123",
        "FAKE_KEY",
        "not-needed",
        "sk-" + "x" * 48,
        "EMPTY",
    ],
)
def test_a_dummy_key_reaches_the_projects_commands(monkeypatch, value):
    monkeypatch.setenv("OPENAI_API_KEY", value)
    assert process.project_environment()["OPENAI_API_KEY"] == value
    assert "OPENAI_API_KEY" not in process.withheld_keys()


def test_a_random_key_is_withheld_whatever_it_starts_with(monkeypatch):
    chance = random.Random(1)
    alphabets = (string.ascii_letters + string.digits, "0123456789abcdef", string.ascii_lowercase)
    for _ in range(200):
        start = chance.choice(["", "sk-", "sk-test-", "sk-None-", "ghp_", "AIza"])
        rest = chance.choices(chance.choice(alphabets), k=chance.randint(32, 100))
        monkeypatch.setenv("OPENAI_API_KEY", start + "".join(rest))
        assert "OPENAI_API_KEY" in process.withheld_keys()
