import pytest

from support.panel import InProcess, Panel


@pytest.fixture
def project(tmp_path):
    return InProcess.create(tmp_path / "project")


@pytest.fixture
def panel(tmp_path):
    return Panel(tmp_path / "panel")


@pytest.fixture
def calibrate(project, panel):
    return lambda *args: project.sayso("calibrate", "--config", panel.config, *args)
