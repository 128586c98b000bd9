import os
import socket
import subprocess
import sys
from pathlib import Path

import pytest

from sayso import process, sandbox
from sayso.errors import CannotCheck
from support.tools import need


@pytest.fixture
def work(tmp_path):
    if sys.platform == "linux":
        need("bwrap")
    if why := sandbox.problem():
        pytest.skip(why)
    (tmp_path / "my work").mkdir()
    return tmp_path / "my work"


def run(command, work, *, readable=(), env=None, timeout=120):
    wrapped = sandbox.wrap(
        command,
        cwd=work,
        env={"PATH": os.environ["PATH"], **(env or {})},
        scratch=work.parent / "scratch",
        writable=[work],
        readable=readable,
    )
    return process.run(wrapped, cwd=work, env=os.environ, timeout=timeout)


def test_only_the_given_folders_change(work, tmp_path):
    shown, locked, beside = tmp_path / "shown", work / "locked", tmp_path / "beside.txt"
    for folder in (shown, locked):
        folder.mkdir()
        (folder / "note").write_text("before")

    script = f"cat {shown}/note >copy; echo x | tee {shown}/note locked/note {beside}"
    run(script, work, readable=[shown, locked])

    assert (work / "copy").read_text() == "before"
    assert (shown / "note").read_text() == (locked / "note").read_text() == "before"
    assert not beside.exists()


def test_the_home_folder_is_hidden_even_with_toolchains_in_it(work, home, monkeypatch):
    monkeypatch.delenv("CARGO_HOME")
    private = ["notes", ".cargo/credentials.toml", ".local/share/notes", ".local/lib/notes"]
    for name in [*private, "lib/notes", "bin/make", ".local/bin/node", ".cargo/bin/cargo"]:
        (home / name).parent.mkdir(parents=True, exist_ok=True)
        (home / name).write_text("#!/bin/sh\necho ran" if "bin/" in name else "PRIVATE")
        (home / name).chmod(0o755)
    path = f"{home}/bin:{home}/.local/bin:{home}/.cargo/bin:{os.defpath}"

    done = run(f"make; node; cargo; grep -rs PRIVATE {home}", work, env={"PATH": path})

    assert done.output.split() == ["ran"] * 3


def test_the_environment_is_only_what_was_given(work, monkeypatch):
    monkeypatch.setenv("PLANTED", "planted-value")

    done = run("env; cat /proc/[0-9]*/environ", work, env={"GIVEN": "a b\nc"})

    assert "GIVEN=a b\nc" in done.output
    assert "planted-value" not in done.output


@pytest.mark.parametrize("family", ["AF_INET", "AF_UNIX"])
def test_a_server_on_the_host_cannot_be_reached(work, tmp_path_factory, family):
    place = str(tmp_path_factory.mktemp("s") / "s")
    with socket.socket(getattr(socket, family)) as server:
        server.bind(("127.0.0.1", 0) if family == "AF_INET" else place)
        server.listen()
        connect = f"import socket; socket.socket(socket.{family}).connect({server.getsockname()!r})"

        assert subprocess.run([sys.executable, "-c", connect], check=False).returncode == 0
        inside = run([sys.executable, "-c", connect], work)

    assert "Traceback" in inside.output
    assert not inside.ok


def test_arguments_and_the_exit_status_pass_through(work):
    done = run(["sh", "-c", 'echo "$1"; exit 7', "sh", "$HOME; a=b *"], work)

    assert (done.code, done.output) == (7, "$HOME; a=b *\n")


def test_a_command_that_hangs_is_ended(work):
    assert run("sleep 600 & sleep 600", work, timeout=0.5).timed_out


def test_a_virtual_environment_brings_its_interpreter(work):
    (work / "test_sum.py").write_text("def test_sum():\n    assert 1 + 1 == 2\n")

    command = f"{sys.executable} -m pytest -q"
    done = run(command, work, readable=[Path(sys.prefix)], env={"PATH": os.defpath})

    assert "1 passed" in done.output


@pytest.mark.parametrize(
    ("command", "files", "shown"),
    [
        ("node --test", {"a.test.js": "require('node:test')('adds', () => {})"}, "pass 1"),
        (
            # A package without imports: the standard library takes long to build in a new cache.
            "go build -v .",
            {"go.mod": "module built\n", "a.go": "package a\nfunc One() int { return 1 }\n"},
            "built",
        ),
        (
            "cargo test --offline --lib",
            {
                "Cargo.toml": '[package]\nname = "a"\nedition = "2021"\n[lib]\npath = "a.rs"\n',
                "a.rs": "#[test]\nfn adds() {}\n",
            },
            "1 passed",
        ),
    ],
    ids=["node", "go", "cargo"],
)
def test_toolchains_work(work, command, files, shown):
    need(command.split()[0])
    for name, text in files.items():
        (work / name).write_text(text)

    done = run(command, work)

    assert done.ok, done.output
    assert shown in done.output


@pytest.mark.skipif(sys.platform != "linux", reason="bubblewrap is for Linux")
@pytest.mark.parametrize(
    ("bwrap", "why"),
    [(None, "not installed"), ("#!/bin/sh\necho No new namespace; exit 1", "No new namespace")],
)
def test_without_a_sandbox_it_says_why(tmp_path, monkeypatch, bwrap, why):
    if bwrap:
        (tmp_path / "bwrap").write_text(bwrap)
        (tmp_path / "bwrap").chmod(0o755)
    monkeypatch.setenv("PATH", str(tmp_path))
    monkeypatch.setattr(sandbox, "problem", sandbox.problem.__wrapped__)

    with pytest.raises(CannotCheck, match=why):
        sandbox.wrap("true", cwd=tmp_path, env={}, scratch=tmp_path)
