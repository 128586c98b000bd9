"""The record's typed files, and the limits on how many stay."""

import os
import time

import msgspec
import pytest

from sayso.errors import CannotCheck
from sayso.record import pruning
from sayso.record.store import JsonStore


class Note(msgspec.Struct):
    text: str


@pytest.mark.parametrize("value", [Note("é"), [Note("a")]])
def test_what_is_written_is_read_back(tmp_path, value):
    store = JsonStore(tmp_path / "notes", Note | list[Note])
    store.write("1.json", value, "")
    assert list(store.readable("*.json")) == [value]


@pytest.mark.parametrize(
    ("content", "remedy"),
    [
        (b"", "Redo it."),
        (b'{"text": 1}', "Redo it."),
        (b'{"text": "\xff"}', "Redo it."),
        (b"[" * 100_000, "Redo it."),
        (b'{"schema": 2, "text": "fits"}', "Upgrade"),
        (b'{"schema": 2, "text": ["does not fit"]}', "Upgrade"),
    ],
    ids=["empty", "wrong type", "not UTF-8", "deep", "later", "later and different"],
)
def test_a_file_that_cannot_be_read_is_named_or_skipped(tmp_path, content, remedy):
    store = JsonStore(tmp_path, Note, "Redo it.")
    for name in "13":
        store.write(f"{name}.json", Note(name), "")
    (tmp_path / "2.json").write_bytes(content)

    assert list(store.readable("*.json")) == [Note("3"), Note("1")]
    with pytest.raises(CannotCheck, match=rf"2\.json.*{remedy}"):
        store.read(tmp_path / "2.json")


def test_a_failed_write_says_what_was_lost(tmp_path):
    (tmp_path / "notes").touch()
    with pytest.raises(CannotCheck, match=r"^Not noted\."):
        JsonStore(tmp_path / "notes", Note).write("1.json", Note(""), "Not noted.")


@pytest.mark.parametrize(
    ("limit", "left"),
    [
        ((3, pruning.ANY, pruning.ANY), "012"),
        ((9, 25, pruning.ANY), "01"),
        ((9, pruning.ANY, 1.5 * pruning.DAY), "01"),
        ((0, 0, 0), "0"),  # a run may still need the youngest
    ],
    ids=["count", "size", "age", "grace"],
)
def test_each_limit_removes_the_oldest_files_of_its_pattern(tmp_path, monkeypatch, limit, left):
    monkeypatch.setattr(pruning, "LIMITS", {"a/*": limit, "b/*": (0, 0, 0)})
    for folder in "ab":
        (tmp_path / folder).mkdir()
        for days in range(4):
            (file := tmp_path / f"{folder}/.{days}").write_bytes(b"x" * 10)
            os.utime(file, (time.time() - days * pruning.DAY,) * 2)

    pruning.prune(tmp_path, "a/*")

    assert sorted(os.listdir(tmp_path / "a")) == [f".{days}" for days in left]
    assert len(os.listdir(tmp_path / "b")) == 4
    pruning.prune(tmp_path)
    assert os.listdir(tmp_path / "b") == [".0"]
