"""Asking one reviewer, with a scripted model behind it."""

import time

import pytest

from sayso.config import schema
from sayso.llm import ModelClient, PromptRequest
from support import agents
from support.mocks import MockModel

GO = '{"vote": "go"}'
SCHEMA = {
    "type": "object",
    "properties": {"vote": {"type": "string"}},
    "required": ["vote"],
    "additionalProperties": False,
}


@pytest.fixture
def model(monkeypatch):
    """A `MockModel`, to which the whole environment points."""
    with MockModel(GO) as mock:
        agents.point_at(monkeypatch, mock)
        yield mock


@pytest.fixture
def copy(tmp_path):
    """A reviewer's copy of a project."""
    return plant(tmp_path / "copy", {"cart.py": "total -= discount\n"})


def plant(folder, files):
    for name, text in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_text(text)
    return folder


def reviewer(**config):
    return ModelClient(schema.ReviewerConfig(name="second", **config))


def request(directory, prompt="Review this.", *, seconds=150, **fields):
    deadline = time.monotonic() + seconds
    return PromptRequest(prompt=prompt, directory=directory, deadline=deadline, **fields)
