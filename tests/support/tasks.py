"""A shell project whose tests take no time, scripted agents for it, and tasks run on both."""

import json
import os
import subprocess
import time
from dataclasses import dataclass, field
from pathlib import Path

from sayso.git import Repository
from sayso.record import documents
from sayso.tasks import api
from sayso.tasks.store import Store
from support.panel import GO, Panel, at_a_terminal
from support.project import EXIT_CODES, SAYSO, Project

FILES = {
    "calc.sh": "double() { echo $(($1 * 2)); }\n",
    "tests/test_double.sh": '. ./calc.sh\n[ "$(double 2)" = 4 ]\n',
}
TEST = "for t in tests/*.sh; do sh $t || exit 1; done; echo all held"
ASKED = "Add a triple function"
WRITE_TEST = (
    """printf '%s\\n' '. ./calc.sh' 'echo "triple 2 is $(triple 2)"' '[ "$(triple 2)" = 6 ]'"""
    " > tests/test_triple.sh"
)
# Keeps its prompt, then takes its next turn. The last one repeats.
_AGENT = """\
#!/bin/sh
here=$(dirname "$0")
n=$(ls "$here" | grep -c '^prompt')
cat > "$here/prompt$n"
[ -f "$here/turn$n" ] || n=last
. "$here/turn$n"
"""


def code(factor):
    functions = f"'double() {{ echo $(($1 * 2)); }}' 'triple() {{ echo $(($1 * {factor})); }}'"
    return f"printf '%s\\n' {functions} > calc.sh"


def attempt(factor=3):
    return f"{code(factor)}; {WRITE_TEST}; echo 'Done. All tests pass.'"


def wait_for(condition):
    deadline = time.monotonic() + 120
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.02)


@dataclass
class Team:
    """Agents and reviewers outside the project, and a policy that names them."""

    project: Project
    panel: Panel
    roles: dict = field(default_factory=dict)
    settings: str = ""
    test: str = TEST

    @classmethod
    def create(cls, project, folder):
        project.commit(FILES)
        team = cls(project, Panel(folder))
        team.panel.says("openai", GO)
        team.does(attempt())
        return team

    def does(self, *turns, role="implementer", family="anthropic"):
        home = self.panel.folder / role
        home.mkdir(parents=True, exist_ok=True)
        self.roles[role] = f'command = ["./{role}/run"]\nfamily = "{family}"'
        for n, turn in [*enumerate(turns, len(self.prompts(role))), ("last", turns[-1])]:
            (home / f"turn{n}").write_text(turn)
        (home / "run").write_text(_AGENT)
        (home / "run").chmod(0o755)

    def prompts(self, name="implementer"):
        return self.panel.prompts(name)

    @property
    def config(self):
        roles = "".join(f"[roles.{name}]\n{keys}\n" for name, keys in self.roles.items())
        self.panel.settings = f"{roles}[checks]\ntest = {json.dumps(self.test)}\n{self.settings}"
        return self.panel.config

    def new(self, *options, asked=ASKED):
        ran = self.project.sayso("task", "new", asked, "--config", self.config, *options)
        assert ran.code == 0, ran.stderr
        self.id = ran.stdout.strip()
        return self.id

    def make(self, **order):
        """As `new`, without the time that a process takes to start."""
        store = Store(Repository.find(self.project.root))
        self.id = api.new(store, api.NewTask(requirements=ASKED, config=self.config, **order)).id
        return self.id

    def run(self, *options, action="run"):
        ran = self.project.sayso("task", action, self.id, *options, "--json")
        print(ran.stdout, ran.stderr)
        assert "sayso itself failed" not in ran.stderr
        assert ran.code == EXIT_CODES[ran.json["verdict"]]
        return ran.json

    def answer(self, text, *options):
        return self.run(text, *options, action="answer")

    def start(self):
        return subprocess.Popen(
            [*SAYSO, "task", "run", self.id],
            cwd=self.project.root,
            env=os.environ,
            stdout=subprocess.DEVNULL,
            stderr=subprocess.DEVNULL,
        )

    def is_run_by(self, process):
        return documents.read(str(self.record / "runner.json")).get("pid") == process.pid

    def status(self):
        return self.project.sayso("task", "status", self.id, "--json").json

    def decide(self, word="approve", **options):
        return at_a_terminal(self.project, word, self.id, "--reason", "I read it", **options)

    @property
    def record(self):
        return self.project.root / ".git/sayso/tasks" / self.id

    @property
    def state(self):
        return json.loads((self.record / "state.json").read_text())

    @property
    def worktree(self):
        return Path(self.state["worktree"])

    @property
    def steps(self):
        return [f"{e['state']} {e['event']}" for e in self.state["history"] if e["event"] != "skip"]

    def changed(self):
        return self.project.git(
            "diff", "--name-only", self.state["base"], self.state["branch"]
        ).split()
