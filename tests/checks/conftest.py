import contextlib

import pytest

from support.project import Project
from support.scenes import Scenes

_made = []


@pytest.fixture
def scenes(tmp_path_factory):
    """One repository serves every test, and is made with the first one's home folder."""
    if not _made:
        _made.append(Scenes(Project.create(tmp_path_factory.mktemp("scenes") / "project").root))
    return _made[0]


@pytest.fixture
def context_of(scenes):
    """Gives the `Context` of `scenes.change(files, *edits)`."""
    with contextlib.ExitStack() as stack:
        yield lambda *change, **options: stack.enter_context(scenes.context(*change, **options))
