import os
import shutil

import pytest
from hypothesis import HealthCheck, settings

from sayso import sandbox, translation
from sayso.guard.background import Background
from sayso.record.locate import locate
from support import shop as shop_files
from support.project import Project
from support.tools import SEARCH_PATH, missing

settings.register_profile(
    "seeded",
    derandomize=True,
    database=None,
    deadline=None,
    max_examples=100,
    suppress_health_check=[HealthCheck.too_slow, HealthCheck.function_scoped_fixture],
)
settings.load_profile("seeded")

# Whatever the developer's locale, sayso speaks English unless a test asks for another language.
os.environ["LANGUAGE"] = "en"
translation.use("en")

# Toolchains and their caches are found through the real home folder.
_TOOLCHAINS = {
    "CARGO_HOME": "~/.cargo",
    "RUSTUP_HOME": "~/.rustup",
    "PYENV_ROOT": "~/.pyenv",
    "GOCACHE": "~/.cache/go-build",
}
_PERSONAL = ("GIT_", "XDG_", "SAYSO_", "CLAUDE", "CODEX", "GEMINI", "ANTHROPIC", "OPENAI", "GITHUB")
_COLOUR_AND_VENV = ("CI", "NO_COLOR", "FORCE_COLOR", "COLUMNS", "VIRTUAL_ENV", "CONDA_PREFIX")


@pytest.fixture(autouse=True)
def home(tmp_path_factory, monkeypatch):
    """Every test has its own home folder, and none of the developer's settings or keys."""
    for name, default in _TOOLCHAINS.items():
        monkeypatch.setenv(name, os.environ.get(name, os.path.expanduser(default)))
    for name in list(os.environ):
        if name.startswith(_PERSONAL) or name in _COLOUR_AND_VENV:
            monkeypatch.delenv(name)
    # Compiling sayso anew in each of its many processes would take longer than the tests.
    monkeypatch.delenv("PYTHONDONTWRITEBYTECODE", raising=False)
    folder = tmp_path_factory.mktemp("home")
    (folder / ".gitconfig").write_text("[user]\nname = Test\nemail = test@example.com\n")
    monkeypatch.setenv("HOME", str(folder))
    for kind, place in {"CONFIG": ".config", "CACHE": "cache", "STATE": ".local/state"}.items():
        monkeypatch.setenv(f"XDG_{kind}_HOME", str(folder / place))
    monkeypatch.setenv("GIT_CONFIG_NOSYSTEM", "1")
    monkeypatch.setenv("PATH", SEARCH_PATH)
    yield folder
    shutil.rmtree(folder / "cache", ignore_errors=True)  # snapshots would fill the disk


@pytest.fixture
def has_sandbox():
    if why := sandbox.problem():
        missing(why)


@pytest.fixture
def project(tmp_path):
    """An empty git repository on the branch `main`."""
    made = Project.create(tmp_path / "project")
    yield made
    if (made.root / ".git/sayso/guard/jobs").is_dir():
        Background(locate(str(made.root))).cancel()


@pytest.fixture
def shop(project, monkeypatch):
    """A small pytest project, committed."""
    # The plugins of sayso's own tests would double the time of each of its runs.
    monkeypatch.setenv("PYTEST_DISABLE_PLUGIN_AUTOLOAD", "1")
    project.commit(shop_files.FILES)
    return project
