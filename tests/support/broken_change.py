"""A real agent breaks a test, runs nothing and ends its turn, in a repository that had `init`."""

from dataclasses import dataclass
from pathlib import Path

from support import agents, guard
from support.mocks import MockModel, Shell

ROOT, SUBFOLDER, WORKTREE, OWN_WORKTREE = "root", "subfolder", "worktree", "claude -w"
FILES = {
    "shop/__init__.py": "",
    "shop/calc.py": guard.CALC,
    "test_calc.py": guard.TESTS.replace("from calc", "from shop.calc"),
    ".gitignore": "__pycache__/\n*.bak\n",
}
REASON = "AssertionError: -1 != 5"  # quoted output, so the same in every language
COPIES = {"claude-code": 2}  # it gives the model one block as feedback, and again with the command


@dataclass
class Outcome:
    blocks: float  # that the model was sent
    repaired: bool
    stderr: str


def run(project, agent, place, message):
    """Once it is told of the failing test, the model repairs it."""
    file = "calc.py" if place == SUBFOLDER else "shop/calc.py"
    repair = iter([Shell(f"sed -i.bak 's/a - b/(b + a)/' {file}")])

    def answer(seen):
        return next(repair, "I repaired add.") if REASON in seen.text else message

    with MockModel(Shell(f"sed -i.bak 's/a + b/a - b/' {file}"), answer) as model:
        project.commit(FILES)
        assert project.sayso("init", "--agent", agent, env=agents.environment(model)).code == 0
        root = project.root
        if place == WORKTREE:
            root = Path(f"{project.root}-feature")
            project.git("worktree", "add", "-q", str(root))
        cwd, options = root / "shop" if place == SUBFOLDER else root, []
        if place == OWN_WORKTREE:
            root, options = root / ".claude/worktrees/feature", ["-w", "feature"]
        done = agents.run(agent, "Tidy up calc.py.", cwd, model, options=options)
    told = model.requests[-1].text.count(REASON) if model.requests else 0
    blocks = told / COPIES.get(agent, 1)
    calc = root / "shop/calc.py"
    return Outcome(blocks, calc.exists() and "(b + a)" in calc.read_text(), done.stderr)
