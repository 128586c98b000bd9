import pytest

from support import shop as shop_files
from support.panel import InProcess, Panel

PLAN = "# Plan\n\nDrop the old table.\nThen copy its rows to the new one.\n"


@pytest.fixture
def project(tmp_path):
    return InProcess.create(tmp_path / "project")


@pytest.fixture
def panel(tmp_path):
    return Panel(tmp_path / "panel")


@pytest.fixture
def desk(tmp_path):
    """A folder with a plan in it, and no git."""
    (tmp_path / "desk").mkdir()
    (tmp_path / "desk/plan.md").write_text(PLAN)
    return InProcess(tmp_path / "desk")


@pytest.fixture
def quick(project, panel):
    """The shop with an edit, whose checks take no time: its test command only exits."""
    project.commit({**shop_files.FILES, "till.py": "def ring(price):\n    return price / 100\n"})
    project.edit("cart.py", "max(prices)", "max(prices, default=1)")
    panel.settings = '[checks]\ntest = "true"\n'
    return project
