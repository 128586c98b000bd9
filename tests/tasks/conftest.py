import pytest

from support.tasks import Team


@pytest.fixture
def team(project, tmp_path):
    return Team.create(project, tmp_path / "team")
