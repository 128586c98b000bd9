"""The panel's parts in memory, for table tests: a change, and reviewers whose words are given."""

import difflib
import json
from dataclasses import replace

from sayso.agents.headless import Answer, Billing
from sayso.config.schema import PanelConfig, ReviewerConfig
from sayso.llm import Description, ModelClient
from sayso.panel.ask import Asker
from sayso.panel.diff import PromptFile, Shown
from sayso.panel.prompt import Brief
from sayso.panel.repro_result import ReproResult, ReproStatus
from sayso.panel.reviewer_session import ReviewerSession
from sayso.record.decisions import Dismissal
from sayso.report import Answered, Finding, Repro, Review, Severity, Vote

TEST = Repro("test_it.py", "def test_it(): ...\n")
_READY = Description(
    name="",
    family=None,
    model="",
    recipient="",
    billing=Billing.LOCAL,
    notes=(),
    not_isolated=(),
    problem="",
    prompt_tokens=100_000,
)


def described(name, **fields):
    """Its family is its name, unless given."""
    return replace(_READY, **{"name": name, "family": name, **fields})


class Scripted(ModelClient):
    """Gives its replies in turn, and repeats the last."""

    def __init__(self, name, replies, **settings):
        super().__init__(ReviewerConfig(name, **(settings or {"command": ("true",)})))
        self.replies, self.requests = replies, []

    def ask(self, request):
        reply = self.replies[min(len(self.requests), len(self.replies) - 1)]
        self.requests.append(request)
        if isinstance(reply, Answer):
            return reply
        return Answer(text=reply if isinstance(reply, str) else json.dumps(reply), calls=1)


def reviewer(name, *replies, **fields):
    return ReviewerSession(Scripted(name, replies), described(name, **fields), ("security",), 60)


def prompts(session):
    return [request.prompt for request in session.reviewer.requests]


def shown(path, old, new):
    old, new = old.splitlines(), new.splitlines()
    edits = [op for op in difflib.SequenceMatcher(None, old, new).get_opcodes() if op[0] != "equal"]
    removed, added = ({n + 1 for op in edits for n in range(*op[at : at + 2])} for at in (1, 3))
    return Shown(path, new, old, frozenset(added), frozenset(removed))


class Files:
    """A `ReviewInput`, from the old and the new text of each file."""

    withheld = ()

    def __init__(self, texts, kind="change"):
        self.kind, self._all = kind, {path: shown(path, *two) for path, two in texts.items()}
        self.changed = {path: file for path, file in self._all.items() if file.old != file.new}
        self.pieces = [PromptFile(p, p, "\n".join(f.hunks())) for p, f in self.changed.items()]

    def read(self, path):
        return self._all.get(path)

    def copy_to(self, folder):
        pass


SHOP = {"cart.py": ("rate = 1\n", "rate = 2\n"), "till.py": ("cents = 100\n",) * 2}


def asker(texts=SHOP, kind="change", requirements=(), earlier=(), panel=None, **fields):
    brief = Brief(
        reviewed=Files(texts, kind),
        panel=panel or PanelConfig(),
        requirements=requirements,
        earlier=earlier,
    )
    return Asker(brief=brief, **fields)


def running(head, base="NO_FAULT"):
    """Stands for the sandbox: every test ends so, by the name of a `ReproStatus`."""
    return lambda _, on_base: ReproResult(ReproStatus[base if on_base else head], "why")


def found(source="a", subject="x = 1", **fields):
    usual = {"severity": Severity.BLOCKING, "message": "Wrong.", "rule": "review", "path": "a.py"}
    return Finding(source=source, subject=subject, **{"reviewers": (source,), **usual, **fields})


def dismissed(*findings):
    return {f.id: Dismissal(finding=f, reason="Meant.", by="me", created="") for f in findings}


def review(vote, name="a", earlier=(), requirements=(), family=None):
    """`earlier` and `requirements` are pairs of an item and an answer."""
    return Review(
        reviewer=name,
        family=family or name,
        lens="",
        vote=Vote(vote),
        earlier=tuple(Answered(*each) for each in earlier),
        requirements=tuple(Answered(*each) for each in requirements),
    )
