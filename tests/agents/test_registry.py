"""An agent is one package and one line in `AGENTS`."""

import ast
import re
import subprocess
import sys
from pathlib import Path

import pytest

import sayso
from sayso import paths, process
from sayso.agents import AGENTS
from sayso.agents.base import STOP
from sayso.agents.headless import Headless
from sayso.checks.config_changes import steers_the_gate
from sayso.llm import families
from sayso.llm.withheld import is_withheld

SOURCE = Path(sayso.__file__).parent
TABLE = "agents/__init__.py"
# These words also name a vendor's models and its API, which are no agent.
EXCEPTIONS = {
    "llm/families.py": "the names of models, as in a commit's credits",
    "llm/endpoint.py": "Google's API is called Gemini",
    "checks/secret_values.py": "the variables that hold a key of that API",
    "guard/claims/phrases/en.txt": "the names by which a message quotes another model",
}
every_agent = pytest.mark.parametrize("agent", AGENTS.values(), ids=AGENTS)


def code_of(text):
    """Without comments and docstrings, which may name an agent to give a reason."""
    tree = ast.parse(text)
    for node in ast.walk(tree):
        if isinstance(node, ast.Expr) and isinstance(node.value, ast.Constant):
            node.value.value = ""
    return ast.unparse(tree)


def names(agent, text):
    words = "|".join(map(re.escape, (agent.name, agent.title, agent.program, agent.key_prefix)))
    return bool(re.search(words, text, re.IGNORECASE))


def files_that_name(agent):
    for file in SOURCE.rglob("*"):
        text = file.read_text("utf-8") if file.suffix in (".py", ".txt", ".md") else ""
        if names(agent, text) and names(agent, code_of(text) if file.suffix == ".py" else text):
            yield file.relative_to(SOURCE).as_posix()


def test_no_agent_is_named_outside_its_package_and_the_table():
    outside = {
        path
        for agent in AGENTS.values()
        for path in files_that_name(agent)
        if not path.startswith(f"agents/{agent.name.replace('-', '_')}/")
    }
    assert outside == {TABLE, *EXCEPTIONS}


@pytest.mark.parametrize(
    ("code", "found"),
    [
        ('if agent == "codex": pass', True),
        ('FOLDERS = (".codex",)', True),
        ('text = f"{x} CODEX_HOME"', True),
        ("from sayso.agents.codex import headless", True),
        ("is_codex = True", True),
        ('def f():\n    """Codex needs it."""', False),
        ("x = 1  # Codex needs it", False),
    ],
)
def test_what_counts_as_naming_an_agent(code, found):
    assert names(AGENTS["codex"], code_of(code)) == found


@every_agent
def test_an_agents_package_has_all_its_parts(agent):
    needed = {*Headless.__annotations__, *(name for name in vars(Headless) if name[0] != "_")}
    assert needed <= set(vars(agent.headless))
    assert {"read", "conversations"} <= set(vars(agent.transcript))
    assert STOP in agent.events.values()


@every_agent
def test_the_other_packages_know_an_agent_from_its_entry(agent):
    settings, instructions = f"{agent.folder}/{agent.hooks_file}", f"{agent.instructions}.md"
    assert steers_the_gate(settings)
    assert paths.is_tool_file(settings) and paths.is_tool_file(instructions)
    assert is_withheld(agent.folder, folder=True) and is_withheld(instructions, folder=False)
    assert process.is_key(f"{agent.key_prefix}_API_KEY")
    assert families.normalise(agent.name) == agent.family and families.is_known(agent.family)


def test_the_table_loads_nothing_that_a_lower_layer_or_the_hook_cannot_afford():
    code = "import sys; old = set(sys.modules); import sayso.agents; print(*set(sys.modules) - old)"
    loaded = set(subprocess.check_output([sys.executable, "-c", code], text=True).split())
    packages = {f"sayso.agents.{name.replace('-', '_')}" for name in AGENTS}
    assert {name for name in loaded if name.partition(".")[0] not in sys.stdlib_module_names} == {
        *("sayso", "sayso.agents", "sayso.agents.base"),
        *packages,
    }
    assert not loaded & {"dataclasses", "typing", "pathlib", "re"}
