"""The hook's process: what it reads, how it explains a failure, and how it keeps its time."""

import errno
import io
import subprocess
import sys

import pytest

from sayso.agents.hooks import BadPayload
from sayso.errors import CannotCheck
from sayso.guard import hook
from sayso.guard.messages import say
from support.guard import RED, Talk, assessed, call
from support.project import Project


@pytest.mark.parametrize(
    ("error", "remedy"),
    [
        (BadPayload("stdin is empty"), "sayso init"),
        (KeyboardInterrupt(), "sayso check"),
        (OSError(errno.EMFILE, "Too many"), "ulimit -n"),
        (OSError(errno.ELOOP, "A loop"), "the folder exists"),
        (ValueError("odd"), "SAYSO_DEBUG=1"),
    ],
)
def test_a_failure_is_explained_with_its_remedy(error, remedy, capsys):
    assert remedy in hook.explain(error)
    assert not capsys.readouterr().err


def test_only_a_crash_has_a_traceback(monkeypatch, capsys):
    monkeypatch.setenv("SAYSO_DEBUG", "1")
    assert hook.explain(CannotCheck("Fetch it.")) == "Fetch it."
    hook.explain(ValueError("odd"))
    assert capsys.readouterr().err == "ValueError: odd\n"


def test_a_payload_is_bounded_and_never_awaited_from_a_terminal(monkeypatch):
    stdin = io.TextIOWrapper(io.BytesIO(b"{}{}"))
    monkeypatch.setattr(hook, "MAX_PAYLOAD_BYTES", 1)
    monkeypatch.setattr(sys, "stdin", stdin)
    with pytest.raises(BadPayload):
        hook.read_payload()
    stdin.isatty = lambda: True
    assert hook.read_payload() == b""
    monkeypatch.setattr(sys, "stdin", None)
    assert hook.read_payload() == b""


def test_a_named_config_and_its_phrases_hold_outside_git(tmp_path):
    folder = Project(tmp_path)
    folder.write({"own.toml": '[guard]\nmode = "warn"\nphrases = ["team.txt"]\n'})
    folder.write({"team.txt": "[tests]\nthe canary sings\n"})
    talk = Talk(folder).ran(RED)
    for message in ("All tests pass.", "The canary sings."):
        payload = talk.payload("Stop", last_assistant_message=message)
        assert message in call(folder, payload, talk.agent, "--config", "own.toml").notice


def test_english_stands_in_for_a_language_with_no_sentences():
    text = "tests contradicted failed"
    assert say([assessed(text, language="xx")], "block") == say([assessed(text)], "block")


def test_work_past_its_time_is_interrupted_so_that_it_can_clear_up():
    script = """if True:
        import os, time
        from sayso.guard.watchdog import Watchdog
        try:
            Watchdog(lambda: os._exit(1)).allow(-10)
            while True:
                time.sleep(0.01)
        except KeyboardInterrupt:
            os._exit(0)
    """
    assert subprocess.run([sys.executable, "-c", script], check=False).returncode == 0
