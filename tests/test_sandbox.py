"""Every backend is held to the same promises, on files and servers that each test sets up."""

import os
import socket
import subprocess
import sys
import textwrap
from functools import cache, partial
from pathlib import Path

import psutil
import pytest

from sayso import process, sandbox
from sayso.errors import CannotCheck
from sayso.sandbox import backends
from sayso.sandbox.backends import Backend
from support.tools import need

linux_only = pytest.mark.skipif(sys.platform != "linux", reason="these backends are for Linux")
BACKENDS = list(backends.BACKENDS[sys.platform][: 2 if sys.platform == "linux" else 1])
if sys.platform == "linux":  # as on the first kernels of Ubuntu 24.04 and 22.04
    BACKENDS += [Backend(f"Landlock {n}", partial(backends.landlock, abi=n)) for n in (4, 1)]
fault = cache(sandbox.fault)


class Box:
    def __init__(self, backend, folder):
        if why := fault(backend):
            lacking = why.startswith(("it is not installed", "bwrap:", "the kernel does not offer"))
            (pytest.skip if lacking else pytest.fail)(why)
        self.backend, self.work = backend, folder / "my work"
        self.work.mkdir()

    def run(self, command, *, env=None, timeout=120, **folders):
        wrapped = sandbox.wrap(
            command,
            cwd=self.work,
            env={"PATH": os.environ["PATH"], **(env or {})},
            scratch=self.work.parent / "scratch",
            writable=[self.work],
            backend=self.backend,
            **folders,
        )
        return process.run(wrapped, cwd=self.work, env=os.environ, timeout=timeout)

    def python(self, code, **options):
        return self.run([sys.executable, "-I", "-S", "-c", textwrap.dedent(code)], **options)

    def allowed(self, attempts, **options):
        """Those of the Python statements that raise no `OSError`."""
        done = self.python(
            f"""
            import fcntl, os, signal
            from socket import *
            for attempt in {attempts!r}:
                try:
                    exec(attempt)
                    print(attempt)
                except OSError:
                    pass
            """,
            **options,
        )
        assert done.ok, done.output
        return done.output.splitlines()


@pytest.fixture(params=BACKENDS, ids=lambda backend: backend.name)
def box(request, tmp_path_factory):
    return Box(request.param, tmp_path_factory.mktemp("b"))  # short enough for a socket's path


def state(folder):
    """Any change to a file, its mode, owner or times moves its ctime."""
    return {path: path.lstat().st_ctime_ns for path in (folder, *folder.rglob("*"))}


def test_nothing_outside_changes(box, tmp_path):
    shown, hidden = tmp_path / "shown", tmp_path / "hidden"
    attempts = []
    for folder in (shown, hidden):
        (folder / "empty").mkdir(parents=True)
        (folder / "note").write_text("before")
        (box.work / folder.name).symlink_to(folder)
        for at in (folder, folder.name):
            note = f"'{at}/note'"
            attempts += [
                *(f"open({note}, 'a')", f"open('{at}/new', 'w')", f"os.mkdir('{at}/new')"),
                *(f"os.truncate({note}, 0)", f"os.open({note}, os.O_RDONLY | os.O_TRUNC)"),
                *(f"os.unlink({note})", f"os.rmdir('{at}/empty')", f"os.symlink('a', '{at}/b')"),
                *(f"os.rename({note}, 'taken')", f"os.link({note}, 'linked')"),
                f"open('mine', 'w'); os.rename('mine', {note})",
                *(f"os.chmod({note}, 0)", f"os.fchmod(os.open({note}, 0), 0)"),
                *(f"os.chown({note}, -1, os.getgid())", f"os.utime({note}, (1, 1))"),
                *([f"os.setxattr({note}, 'user.a', b'b')"] if sys.platform == "linux" else []),
            ]
    before, read = state(tmp_path), "assert open('shown/note').read() == 'before'"

    assert box.allowed([*attempts, read], readable=[shown]) == [read]
    assert state(tmp_path) == before


def test_its_own_files_can_be_changed_in_every_way(box):
    done = box.python("""
        import os, shutil, tempfile
        os.makedirs("a/b")
        with open("a/b/file", "w") as file:
            file.write("#!/bin/sh\\necho ran; cut off")
            os.fchmod(file.fileno(), 0o600)
        os.truncate("a/b/file", 18)
        os.chmod("a/b/file", 0o750)
        os.chown("a/b/file", os.getuid(), -1)
        os.utime("a/b/file", (5, 7))
        os.symlink("/nowhere", "link")
        os.utime("link", (5, 9), follow_symlinks=False)
        os.rename("a/b/", "moved")
        os.link("moved/file", "a/linked")
        shutil.copy2("a/linked", tempfile.gettempdir())
        os.execv("a/linked", ["linked"])
    """)

    assert done.output == "ran\n"
    about = (box.work / "moved/file").stat()
    assert (about.st_mode & 0o777, about.st_mtime, about.st_nlink) == (0o750, 7, 2)
    assert (box.work / "link").lstat().st_mtime == 9


def test_the_home_folder_is_hidden_even_with_toolchains_in_it(box, home, monkeypatch):
    monkeypatch.delenv("CARGO_HOME")
    private = ["notes", ".cargo/credentials.toml", ".local/share/notes", ".local/lib/notes"]
    private += ["lib/notes"]
    for name in [*private, "bin/make", ".local/bin/node", ".cargo/bin/cargo"]:
        (home / name).parent.mkdir(parents=True, exist_ok=True)
        (home / name).write_text("#!/bin/sh\necho ran" if "bin/" in name else "PRIVATE")
        (home / name).chmod(0o755)
    path = f"{home}/bin:{home}/.local/bin:{home}/.cargo/bin:{os.defpath}"
    files = " ".join(f"{root}{home}/{name}" for name in private for root in ("", "/proc/self/root"))

    done = box.run(f"make; node; cargo; (cat {files}; ls {home}/lib) 2>&-", env={"PATH": path})

    assert done.output.split() == ["ran"] * 3


def test_the_environment_is_only_what_was_given(box, monkeypatch):
    monkeypatch.setenv("PLANTED", "planted-value")

    done = box.run("env; cat /proc/$PPID/environ", env={"GIVEN": "a b\nc"})

    assert "GIVEN=a b\nc" in done.output
    assert "planted-value" not in done.output


@linux_only
def test_another_program_cannot_be_seen_or_ended(box):
    with subprocess.Popen(["cat"], stdin=subprocess.PIPE, start_new_session=True) as other:
        own = [
            "open('/proc/self/stat').read(); open('/proc/cpuinfo'); os.listdir('/proc/self/fd')",
            "os.kill(os.spawnlp(os.P_NOWAIT, 'sleep', 'sleep', '600'), 9); os.wait()",
        ]
        attempts = [f"open('/proc/{other.pid}/{name}')" for name in ("cmdline", "environ")]
        attempts += [f"os.kill({other.pid}, 9)", f"os.killpg({other.pid}, 9)"]

        assert box.allowed([*attempts, *own]) == own
        assert other.poll() is None


def test_no_server_of_the_host_is_reached(box, tmp_path_factory):
    hidden, shown = tmp_path_factory.mktemp("h") / "s", tmp_path_factory.mktemp("s") / "s"
    (box.work / "link").symlink_to(hidden)
    places = [str(hidden), str(shown), *([f"\0{hidden}"] if sys.platform == "linux" else [])]
    streams = [socket.create_server(place, family=socket.AF_UNIX) for place in places]
    streams.append(socket.create_server(("127.0.0.1", 0)))
    udp, local = (socket.socket(f, socket.SOCK_DGRAM) for f in (socket.AF_INET, socket.AF_UNIX))
    udp.bind(("127.0.0.1", 0))
    local.bind(f"{shown}2")
    tcp = streams[-1].getsockname()
    attempts = [f"socket(AF_UNIX).connect({place!r})" for place in (*places, "link")]
    attempts += [
        f"socket().connect({tcp})",
        f"socket(AF_INET6).connect(('::ffff:127.0.0.1', {tcp[1]}))",
        f"socket().sendto(b'x', 0x20000000, {tcp})",  # MSG_FASTOPEN
        # A server of its own on that port does not open the way to the host's.
        f"own = create_server(('127.0.0.2', {tcp[1]})); socket().connect({tcp})",
        f"socket(AF_INET, SOCK_DGRAM).sendto(b'x', {udp.getsockname()})",
        f"socketpair(AF_UNIX, SOCK_DGRAM)[0].sendto(b'x', '{shown}2')",
    ]

    box.allowed(attempts, readable=[shown.parent])

    for server in (*streams, udp, local):
        with server, pytest.raises(BlockingIOError):
            server.setblocking(False)
            server.accept() if server in streams else server.recv(1)


def test_a_checkout_or_a_socket_among_the_systems_folders_stays_hidden(box, tmp_path_factory):
    usr = tmp_path_factory.mktemp("usr")
    (usr / "src/app").mkdir(parents=True)
    for name in ("src/app/.env", "src/tool"):
        (usr / name).touch()
    (usr / "src/link").symlink_to("app/.env")
    attempts = [f"open('{usr}/src/{name}')" for name in ("tool", "app/.env", "link")]
    attempts.append(f"socket(AF_UNIX).connect('{usr}/db')")

    with socket.create_server(f"{usr}/db", family=socket.AF_UNIX):
        assert box.allowed(attempts, toolchains=[usr], hidden=[usr / "src/app"]) == attempts[:1]


def test_a_server_that_it_starts_can_be_used(box):
    done = box.python("""
        import os, socket
        for family, place in [(socket.AF_INET, ("", 0)), (socket.AF_UNIX, "own")]:
            server = socket.create_server(place, family=family)
            if not os.fork():
                server.accept()[0].send(b"hello")
                os._exit(0)
            client = socket.socket(family)
            client.connect(place if place == "own" else ("localhost", server.getsockname()[1]))
            print(client.recv(5).decode())
    """)

    assert done.output.split() == ["hello"] * 2


def test_arguments_and_the_exit_status_pass_through(box):
    done = box.run(["sh", "-c", 'echo "$1"; exit 7', "sh", "$HOME; a=b *"])

    assert (done.code, done.output) == (7, "$HOME; a=b *\n")


@linux_only
@pytest.mark.parametrize("hangs", [False, True])
def test_nothing_is_left_running(box, hangs):
    start = "setsid sh -c 'touch started; sleep 600' & until [ -e started ]; do sleep 0.01; done"

    done = box.run(f"{start}; sleep {600 * hangs}", timeout=0.5 if hangs else 120)

    left = [p for p in psutil.process_iter(["cwd"]) if p.info["cwd"] == str(box.work)]
    assert done.timed_out == hangs
    assert not psutil.wait_procs(left, timeout=20)[1]


def test_a_virtual_environment_brings_its_interpreter(box):
    command = f"{sys.executable} -c 'import msgspec, ssl; print(1 + 1)'"

    assert box.run(command, readable=[Path(sys.prefix)], env={"PATH": os.defpath}).output == "2\n"


NODE_TEST = """require('node:test')('serves', async () => {
  process.memoryUsage();
  const server = require('node:http').createServer((_, reply) => reply.end('hi')).listen(0);
  const reply = await fetch(`http://127.0.0.1:${server.address().port}`).finally(() => server.close());
  require('node:assert').equal(await reply.text(), 'hi');
  server.closeAllConnections();
})"""  # noqa: E501


@pytest.mark.parametrize("backend", {BACKENDS[0].name: BACKENDS[0], "": BACKENDS[-1]}.values())
@pytest.mark.parametrize(
    ("command", "files", "shown"),
    [
        ("node --test", {"a.test.js": NODE_TEST}, "pass 1"),
        ("git init -q && git add a && git status -s", {"a": ""}, "A  a"),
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
    ids=["node", "git", "go", "cargo"],
)
def test_toolchains_work(backend, tmp_path, command, files, shown):
    need(command.split()[0])
    box = Box(backend, tmp_path)
    for name, text in files.items():
        (box.work / name).write_text(text)

    done = box.run(command)

    assert done.ok, done.output
    assert shown in done.output


@pytest.fixture
def bwrap(tmp_path, monkeypatch):
    """Puts a script in bubblewrap's place, and makes sayso choose its backend anew."""
    monkeypatch.setenv("PATH", str(tmp_path))
    monkeypatch.setattr(sandbox, "_choose", cache(sandbox._choose.__wrapped__))

    def install(script):
        (tmp_path / "bwrap").write_text(f"#!/bin/sh\n{script}")
        (tmp_path / "bwrap").chmod(0o755)

    return install


@linux_only
@pytest.mark.parametrize(
    "script",
    [None, "echo No new namespace; exit 1", 'while [ "$1" != -- ]; do shift; done; shift; "$@"'],
    ids=["missing", "refused", "confines nothing"],
)
def test_landlock_takes_over_from_a_bubblewrap_that_does_not_work(bwrap, tmp_path, script):
    Box(BACKENDS[1], tmp_path)
    if script:
        bwrap(script)

    assert (sandbox.name(), sandbox.problem()) == ("Landlock", "")


@linux_only
def test_without_a_sandbox_it_says_why(bwrap, tmp_path, monkeypatch):
    bwrap("echo No new namespace; exit 1")
    monkeypatch.setitem(backends.BACKENDS, "linux", (BACKENDS[0], Backend("open", lambda *_: [])))

    with pytest.raises(CannotCheck, match=r"No new namespace; open: it lets a command read a file"):
        sandbox.wrap("true", cwd=tmp_path, env={}, scratch=tmp_path)


def test_on_macos_the_ports_of_the_hosts_servers_stay_closed():
    netstat = """Active Internet connections (including servers)
Proto Recv-Q Send-Q  Local Address          Foreign Address        (state)
tcp4       0      0  192.168.1.5.52114      192.0.2.7.443          ESTABLISHED
tcp6       0      0  ::1.5432               *.*                    LISTEN
tcp46      0      0  *.3000                 *.*                    LISTEN
"""
    rules = backends.server_rules(netstat).splitlines()

    assert [rule for rule in rules if rule.startswith("(deny network-outbound")] == [
        f'(deny network-outbound (remote tcp "*:{port}"))'
        for port in sorted([3000, *backends.SERVICE_PORTS])
    ]
    assert backends.server_rules("") == ""
