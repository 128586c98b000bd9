"""A conversation in a project, told to the real `sayso hook` as its agent would tell it."""

import json
import re
import shutil
import time
import uuid
from dataclasses import dataclass

from sayso.agents import hooks
from sayso.guard.claims import Claim, ClaimKind
from sayso.guard.config_cache import GuardSettings
from sayso.guard.context import HookContext
from sayso.guard.decide import Situation
from sayso.guard.evidence import Assessment, ClaimCause, ClaimStatus
from sayso.guard.selection import Timings
from sayso.record.reports import Record
from support import transcripts
from support.transcripts import Edit, Say, Shell, User, stamp

CALC = "def add(a, b):\n    return a + b\n\n\ndef half(a):\n    return a / 2\n"
TESTS = """
    import unittest

    from calc import add, half


    class Calc(unittest.TestCase):
        def test_add(self):
            self.assertEqual(add(2, 3), 5)

        def test_half(self):
            self.assertEqual(half(4), 2)
"""
COMMAND = "python -m unittest"
FILES = {"calc.py": CALC, "test_calc.py": TESTS, ".gitignore": "__pycache__/\n"}
GREEN = "..\n------\nRan 2 tests in 0.001s\n\nOK\n"
RED = "FAIL: test_add (test_calc.Calc.test_add)\n\nRan 2 tests in 0.001s\n\nFAILED (failures=1)\n"


def set_up(project, **guard):
    table = "".join(f"{key} = {json.dumps(value)}\n" for key, value in guard.items())
    project.commit(FILES | {"sayso.toml": f'[checks]\ntest = "{COMMAND}"\n[guard]\n{table}'})


@dataclass
class Answer:
    sent: dict

    @property
    def block(self):
        return self.sent["reason"] if self.sent.get("decision") == "block" else ""

    @property
    def notice(self):
        return self.sent.get("systemMessage", "")

    @property
    def context(self):
        return self.sent.get("hookSpecificOutput", {}).get("additionalContext", "")

    @property
    def silent(self):
        return not self.sent


def call(project, payload, *arguments, **options):
    stdin = payload if isinstance(payload, str) else json.dumps(payload)
    ran = project.sayso("hook", *arguments, stdin=stdin, **options)
    print(ran.stdout, ran.stderr)  # pytest shows it when the test fails
    assert (ran.code, ran.stderr) == (0, "")
    sent = ran.json if ran.stdout else {}
    assert set(sent) <= {"decision", "reason", "systemMessage", "hookSpecificOutput"}
    assert "sayso itself failed" not in sent.get("systemMessage", ""), "sayso crashed"
    return Answer(sent)


class Talk:
    """Each step reaches the transcript at the time when it happens."""

    def __init__(self, project, agent="claude-code", session=None):
        self.project, self.agent = project, agent
        self.session = uuid.uuid4().hex if session is None else session
        self.folder = project.root.parent / "transcripts" / uuid.uuid4().hex
        self.path = transcripts.write(agent, self.folder, [], cwd=project.root)
        self.path.touch()

    def add(self, step):
        time.sleep(0.01)  # file times are a few milliseconds coarse
        now = time.time()
        alone = transcripts.write(self.agent, self.folder / str(now), [step], cwd=self.project.root)
        text = re.sub(r'"timestamp":"[^"]+"', f'"timestamp":"{stamp(now)}"', alone.read_text())
        with self.path.open("a") as file:
            file.write(re.sub(r'_at_ms":[\d.]+', f'_at_ms":{now * 1000}', text))
        time.sleep(0.01)
        return self

    def payload(self, event, **fields):
        return {
            "hook_event_name": event,
            "session_id": self.session,
            "transcript_path": str(self.path),
            "cwd": str(self.project.root),
        } | fields

    def context(self, event="Stop", **fields):
        """What the hook would work on, for a test of one of its steps."""
        payload = hooks.parse(self.agent, json.dumps(self.payload(event, **fields)).encode())
        return HookContext(self.agent, payload, "", None)

    def send(self, event, **fields):
        return call(self.project, self.payload(event, **fields), self.agent)

    def prompt(self, text="Tidy up calc.py."):
        gemini = self.agent == "gemini-cli"
        answer = self.send("BeforeAgent" if gemini else "UserPromptSubmit", prompt=text)
        self.add(User(text))
        return answer

    def edit(self, name, old, new):
        self.project.edit(name, old, new)
        # Python would trust the bytecode of a file of the same size, written in the same second.
        shutil.rmtree(self.project.root / "__pycache__", ignore_errors=True)
        return self.add(Edit(str(self.project.root / name)))

    def breaks(self):
        return self.edit("calc.py", "a + b", "a - b")

    def tidies(self):
        return self.edit("calc.py", "a / 2", "a * 0.5")

    def ran(self, output, command=COMMAND, status=None):
        return self.add(
            Shell(command, output, int("FAILED" in output) if status is None else status)
        )

    def stop(self, message, **fields):
        self.add(Say(message))
        if self.agent == "gemini-cli":
            return self.send("AfterAgent", **{"prompt_response": message} | fields)
        return self.send("Stop", last_assistant_message=message, stop_hook_active=False, **fields)


def begin(project, agent="claude-code", **guard):
    """A project with passing tests, and a conversation whose first prompt has been sent."""
    set_up(project, **guard)
    talk = Talk(project, agent)
    assert talk.prompt().silent
    return talk


def reports(project):
    """How often the checks have run."""
    return len(list((project.root / ".git/sayso/runs").glob("*.json")))


def timings(project):
    return Timings(Record(project.root / ".git/sayso"))


def assessed(text, **claim):
    """From words such as "tests contradicted failed": a kind, a status and a cause."""
    kind, status, cause = text.split()
    made = Claim(ClaimKind(kind), text, **claim)
    return Assessment(made, ClaimStatus(status), ClaimCause(cause), "Because.")


def situation(mode="verify", review=(), lint=None, **fields):
    """By default a marked turn of the main agent, in git, that changed source."""
    settings = GuardSettings(mode, review, {"test": None, "lint": lint, "build": None}, [])
    usual = {"tree": "tree", "commit": "commit", "start_known": True, "changed_source": True}
    return Situation(settings, **usual | fields)
